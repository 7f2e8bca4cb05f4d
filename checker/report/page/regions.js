// What apps are given: each heap beside the release that gave most, and each region of RAM, then and now.
/* global report, el, amount, bytes, growth, table, section, targetColumn, onTarget */
/* exported heapsSection */

const partTitle = (part) => (part.kind === "heap" ? `heap '${part.name}'` : part.name);

/** For a heap, more is better. */
function gain(number) {
  return number ? el(number > 0 ? "span.less" : "span.more", number > 0 ? "+" : "−", amount(Math.abs(number))) : "";
}

function regionBar(title, parts, first, size) {
  const share = (length) => `${((100 * length) / size).toFixed(3)}%`;
  const block = (part) =>
    el(`span.bytes.ram-${part.kind}`, { style: `left:${share(part.address - first)};width:${share(part.size)}`, title: `${partTitle(part)}: ${bytes(part.bytes)}` },
      part.size > size / 12 && el("span", partTitle(part)));
  const words = parts.map((part) => `${partTitle(part)} ${bytes(part.bytes)}`).join(", ");
  return [el("div", title), el("div.lanes.region", { role: "img", "aria-label": `${title}: ${words}` }, parts.map(block))];
}

function regionTable(region, past) {
  const rows = new Map();
  for (const [side, parts] of [["now", region.parts], ["was", past?.parts ?? []]]) {
    for (const part of parts.filter((each) => each.bytes > 0)) {
      const key = partTitle(part);
      if (!rows.has(key)) rows.set(key, { ...part, now: 0, was: 0 });
      rows.get(key)[side] += part.bytes;
    }
  }
  return table([
    { title: "Part", cell: (row) => el("code", partTitle(row)) },
    past && { title: `Release ${past.releases.at(-1)}`, number: true, cell: (row) => amount(row.was) },
    { title: "Now", number: true, cell: (row) => amount(row.now) },
    past && { title: "Change", number: true, cell: (row) => (row.kind === "heap" ? gain : growth)(row.now - row.was) },
  ].filter(Boolean), [...rows.values()].sort((a, b) => a.address - b.address));
}

function regionDrawing(region, target) {
  const parts = [region, ...region.past].flatMap((side) => side.parts);
  const first = parts.reduce((least, part) => Math.min(least, part.address), region.address);
  const size = parts.reduce((most, part) => Math.max(most, part.address + part.size), region.address + region.size) - first;
  return el("figure",
    el("figcaption", el("b", onTarget(target.name), region.name), `: ${bytes(size)} from 0x${first.toString(16)}`),
    region.past.map((past) => regionBar(`Release ${past.releases.join(", ")}`, past.parts, first, size)),
    regionBar("This build", region.parts, first, size),
    regionTable(region, region.past.at(-1)));
}

function heapsSection() {
  const heaps = report.targets.flatMap((target) => target.heaps.map((heap) => ({ ...heap, target: target.name })));
  const regions = report.targets.flatMap((target) => target.regions.map((region) => regionDrawing(region, target)));
  if (heaps.length + regions.length === 0) return null;
  const compared = heaps.some((heap) => heap.release);
  const columns = [
    { title: "Heap", cell: (heap) => [el("code", heap.name), " ", el("span.faint", heap.source)] },
    targetColumn,
    { title: "Counted in", cell: (heap) => (heap.item ? el("code", heap.item) : "bytes") },
    compared && { title: "Most in a release", number: true, cell: (heap) => heap.release && `${amount(heap.was)} (${heap.release})` },
    { title: "Now", number: true, cell: (heap) => (heap.now === null ? "set at run time" : amount(heap.now)) },
    compared && { title: "Change", number: true, cell: (heap) => heap.release && heap.now !== null && gain(heap.now - heap.was) },
  ];
  return section("heaps", "Heaps and RAM", heaps.length > 0 && table(columns.filter(Boolean), heaps), regions);
}
