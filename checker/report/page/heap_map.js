// Where a replayed heap's blocks lie at its peak, and the holes between them.
/* global report, el, svg, amount, bytes, pagedTable, section */
/* exported replaysSection */

const mapShape = { width: 1000, left: 72, row: 18, gap: 4, mostRows: 32 };

/** `used` is a list of `[start, size]` in order. A heap that fills from both ends leaves its middle untouched. */
function holesOf(used) {
  return used.slice(1).map(([next], index) => {
    const start = used[index][0] + used[index][1];
    return { start, size: next - start };
  });
}

function heapMap(heap, holes) {
  const { width, left, row, gap, mostRows } = mapShape;
  const [lastStart, lastSize] = heap.used.at(-1);
  const end = Math.max(heap.high_water, lastStart + lastSize);
  const perRow = 2 ** Math.max(8, Math.ceil(Math.log2(end / mostRows)));
  const rows = Math.ceil(end / perRow);
  const x = (offset) => (left + ((width - left) * offset) / perRow).toFixed(2);
  const outline = (start, size) => {
    let path = "";
    for (let index = Math.floor(start / perRow); index * perRow < start + size; index++) {
      const from = Math.max(0, start - index * perRow);
      path += `M${x(from)},${index * (row + gap)}H${x(Math.min(perRow, start + size - index * perRow))}v${row}H${x(from)}z`;
    }
    return path;
  };
  const words = `${amount(heap.used.length)} runs of blocks with ${amount(holes.length)} holes between them, in rows of ${bytes(perRow)}`;
  const key = (kind, text) => el("span", svg("svg", { width: 30, height: 12 }, svg("path", { class: kind, d: "M1,1H25V11H1z" })), text);
  return el("figure",
    el("figcaption", `At the peak: ${words}.`),
    svg("svg", { class: "chart", viewBox: `0 -1 ${width + 1} ${rows * (row + gap)}`, role: "img", "aria-label": words },
      Array.from({ length: rows }, (_, index) => svg("text", { x: left - 8, y: index * (row + gap) + 13, "text-anchor": "end" }, amount(index * perRow))),
      svg("path", { class: "free", d: outline(0, end) }),
      svg("path", { class: "taken", d: heap.used.map(([start, size]) => outline(start, size)).join("") })),
    el("div.legend", key("taken", "blocks, with their headers"), key("free", "free, or the allocator's own")));
}

function replayBody(heap) {
  const holes = holesOf(heap.used).sort((a, b) => b.size - a.size);
  const figure = (title, key) => ({ title, number: true, key, cell: (hole) => amount(key(hole)) });
  return [
    el("h3", `${heap.name ? `Heap ${heap.name}` : "The heap"}, on ${heap.model}`),
    el("ul", heap.facts.trim().split("\n").map((line) => el("li", line.trim()))),
    heap.used.length > 0 && heapMap(heap, holes),
    holes.length > 0 && [
      el("h3", `Holes: ${bytes(holes.reduce((sum, hole) => sum + hole.size, 0))}`),
      el("div.sides", pagedTable([figure("Offset", (hole) => hole.start), figure("Bytes", (hole) => hole.size)], holes, { page: 8 }).node),
    ],
  ];
}

function replaysSection() {
  const { replays = [] } = report;
  return replays.length > 0 && section("replays", "Fragmentation", replays.map(replayBody));
}
