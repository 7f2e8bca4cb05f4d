// Where a replayed heap's blocks lie at its peak, and the holes between them.
/* global report, el, svg, amount, bytes, pagedTable, fitted, section */
/* exported replaysSection */

const mapShape = { left: 64, row: 18, gap: 4, mostRows: 32 };

/** `used` is a list of `[start, size]` in order. A heap that fills from both ends leaves its middle untouched. */
function holesOf(used) {
  return used.slice(1).map(([next], index) => {
    const start = used[index][0] + used[index][1];
    return { start, size: next - start };
  });
}

/** A run that does not fit is drawn on a heap with room for anything, with a line where its own heap ends. */
function heapRows(heap, { end, perRow, words, hasLimit }, width) {
  const { left, row, gap } = mapShape;
  const rows = Math.ceil(end / perRow);
  const x = (offset) => (left + ((width - 2 - left) * offset) / perRow).toFixed(2);
  const outline = (start, size) => {
    let path = "";
    for (let index = Math.floor(start / perRow); index * perRow < start + size; index++) {
      const from = Math.max(0, start - index * perRow);
      path += `M${x(from)},${index * (row + gap)}H${x(Math.min(perRow, start + size - index * perRow))}v${row}H${x(from)}z`;
    }
    return path;
  };
  const height = rows * (row + gap) + gap;
  const limitTop = Math.floor(heap.size / perRow) * (row + gap);
  return svg("svg", { class: "chart", height, viewBox: `0 ${-gap} ${width} ${height}`, role: "img", "aria-label": words },
    Array.from({ length: rows }, (_, index) => svg("text", { x: left - 8, y: index * (row + gap) + 13, "text-anchor": "end" }, amount(index * perRow))),
    svg("path", { class: "free", d: outline(0, end) }),
    svg("path", { class: "taken", d: heap.used.map(([start, size]) => outline(start, size)).join("") }),
    hasLimit && svg("path", {
      class: "limit", d: `M${x(0)},${limitTop + row + gap / 2}H${x(heap.size % perRow)}V${limitTop - gap / 2}H${x(perRow)}`,
    }));
}

function heapMap(heap, holes) {
  const [lastStart, lastSize] = heap.used.at(-1);
  const end = Math.max(heap.high_water, lastStart + lastSize);
  const perRow = 2 ** Math.max(8, Math.ceil(Math.log2(end / mapShape.mostRows)));
  const words = `${amount(heap.used.length)} runs of blocks with ${amount(holes.length)} holes between them, in rows of ${bytes(perRow)}`;
  const fillsFromBothEnds = end > heap.high_water;
  const hasLimit = !heap.fits && heap.size < end && !fillsFromBothEnds;
  const key = (kind, text, d = "M1,1H25V11H1z") => el("span", svg("svg", { width: 30, height: 12 }, svg("path", { class: kind, d })), text);
  return el("figure",
    el("figcaption", `At the peak${heap.fits ? "" : ", on a heap with room for anything"}: ${words}.`),
    fitted((width) => heapRows(heap, { end, perRow, words, hasLimit }, width)),
    el("div.legend", key("taken", "blocks, with their headers"), key("free", "free, or the allocator's own"),
      hasLimit && key("limit", `where a heap of ${bytes(heap.size)} ends`, "M1,6H25")));
}

function replayBody(heap) {
  const holes = holesOf(heap.used).sort((a, b) => b.size - a.size);
  const figure = (title, key) => ({ title, number: true, key, cell: (hole) => amount(key(hole)) });
  return [
    el("h3", `${heap.name ? `Heap ${heap.name}` : "The heap"}, on ${heap.model}`),
    el("ul", heap.facts.trim().split("\n").map((line) => el("li", line.trim()))),
    el("p.faint", `This live peak counts each block with the header and rounding of ${heap.model}. That of `, el("code", "heap report"),
      " counts the bytes requested, unless it is given a heap model too."),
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
