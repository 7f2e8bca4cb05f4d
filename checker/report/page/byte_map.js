// A type as rows of bytes, and as a table of fields. A layout is `{size, align, fields, holes, padding, block}`.
/* global el, amount, bytes, counted, table */
/* exported byteMaps, fieldTable */

const byteKinds = {
  field: "field",
  "bit-field": "bit-field",
  tail: "flexible tail",
  hole: "hole",
  padding: "contract padding",
  rounding: "allocator rounding",
  overhead: "allocator header",
  changed: "changed: + new, − gone, ~ other",
};
const changeSigns = { added: "+", removed: "−", resized: "~", retyped: "~", renamed: "~" };
const laneHeight = 24;

const fieldOf = ([name, type, start, bits, kind, element]) => ({ name: name || "(unnamed)", type, start, bits, kind, element });
const offsetText = (bits) => (bits % 8 ? `${amount(Math.floor(bits / 8))}:${bits % 8}` : amount(bits / 8));
const bitsText = (bits) => (bits % 8 ? counted(bits, "bit") : bytes(bits / 8));
const sizeText = (field) => (field.kind === "tail" ? `n × ${bytes(field.element)}` : bitsText(field.bits));

/** `changes` maps a field's index to what became of it. */
function spansOf(layout, changes, rowBits) {
  const spans = layout.fields.map(fieldOf).map((field, index) => {
    const change = changes.get(index);
    const sign = changeSigns[change];
    return {
      kind: field.kind,
      start: field.start,
      end: field.start + (field.kind === "tail" ? rowBits - (field.start % rowBits) : field.bits),
      label: (sign ? `${sign} ` : "") + field.name + (field.kind === "tail" ? "[]" : ""),
      title: `${field.type} ${field.name}: ${sizeText(field)} at offset ${offsetText(field.start)}${change ? `, ${change}` : ""}`,
      changed: Boolean(sign),
    };
  });
  const add = (kind, label, start, end) => spans.push({ kind, label, start, end, title: `${byteKinds[kind]}: ${bitsText(end - start)}` });
  for (const [start, bits] of layout.holes) add("hole", "hole", start, start + bits);
  if (layout.padding) add("padding", "padding", layout.padding.used * 8, layout.padding.budget * 8);
  if (layout.block) {
    const { request, header, cost } = layout.block;
    add("padding", "padding", layout.size * 8, request * 8);
    add("rounding", "rounding", request * 8, (cost - header) * 8);
    add("overhead", "header", (cost - header) * 8, cost * 8);
  }
  return spans.filter((span) => span.end > span.start);
}

/** The rows in which a span starts or ends. One row stands for each run between them. */
function rowsToDraw(spans, rowBits) {
  const rows = new Set();
  for (const span of spans) rows.add(Math.floor(span.start / rowBits)).add(Math.floor((span.end - 1) / rowBits));
  const edges = [...rows].sort((a, b) => a - b);
  return edges.flatMap((row, i) => {
    const between = (edges[i + 1] ?? 0) - row - 1;
    return between > 0 ? [{ row }, { row: row + 1, folded: between > 1 }] : [{ row }];
  });
}

/** Spans that overlap, as in a union, get a lane each. */
function drawRow({ row, folded }, spans, rowBits) {
  const first = row * rowBits;
  const lanes = [];
  const boxes = spans.map((span) => {
    const start = Math.max(span.start, first);
    const end = Math.min(span.end, first + rowBits);
    const free = lanes.findIndex((taken) => taken <= start);
    const lane = free < 0 ? lanes.length : free;
    lanes[lane] = end;
    const style = `left:${(100 * (start - first)) / rowBits}%;width:${(100 * (end - start)) / rowBits}%;top:${lane * laneHeight}px`;
    const label = folded ? `⋮ ${span.title}` : span.start < first ? `… ${span.label}` : span.label;
    return el(`div.bytes.${span.kind}${span.changed ? ".changed" : ""}`, { style, title: span.title }, el("span", label));
  });
  return el("div.row", el("div.offset", folded ? "⋮" : amount(first / 8)), el("div.lanes", { style: `height:${lanes.length * laneHeight}px` }, boxes));
}

function drawMap({ title, layout, spans, isRealigned }, rows, rowBits) {
  const waiting = [...spans].sort((a, b) => a.start - b.start).reverse();
  let active = [];
  const drawn = rows.map((entry) => {
    active = active.filter((span) => span.end > entry.row * rowBits);
    while (waiting.at(-1)?.start < (entry.row + 1) * rowBits) active.push(waiting.pop());
    return active.length > 0 && drawRow(entry, active, rowBits);
  });
  const { block } = layout;
  const cost = block && block.cost !== layout.size && el("span.faint", `, ${amount(block.cost)} of heap (${block.heap})`);
  return el("figure.map", el("figcaption", el("b", title), `: ${bytes(layout.size)}`, isRealigned && [", ", el("b", `aligned to ${layout.align}`)], cost), drawn);
}

/** Either layout may be missing. `pairs` are `[old index, new index, change]`, with -1 for none. */
function byteMaps(was, now, pairs, titles) {
  const rowBits = Math.max(was?.size ?? 0, now?.size ?? 0) <= 32 ? 32 : 64;
  const isRealigned = was && now && was.align !== now.align;
  const sides = [was, now]
    .map((layout, side) => {
      const changes = new Map(pairs.filter((pair) => pair[2] !== "none").map((pair) => [pair[side], pair[2]]));
      return layout && { title: titles[side], layout, isRealigned, spans: spansOf(layout, changes, rowBits) };
    })
    .filter(Boolean);
  const spans = sides.flatMap((side) => side.spans);
  const rows = rowsToDraw(spans, rowBits);
  const kinds = new Set(spans.flatMap((span) => (span.changed ? [span.kind, "changed"] : [span.kind])));
  const legend = Object.entries(byteKinds)
    .filter(([kind]) => kinds.has(kind))
    .map(([kind, words]) => el("span", el(`span.bytes.${kind}`), words));
  return [el("div.sides", sides.map((side) => drawMap(side, rows, rowBits))), el("div.legend", legend)];
}

function fieldTable(was, now, pairs) {
  const side = (layout, index, prefix) => {
    const cell = (show) => (pair) => pair[index] >= 0 && show(fieldOf(layout.fields[pair[index]]));
    return [
      { title: prefix ? `${prefix} field` : "Field", leads: true, cell: cell((field) => el("code", el("span.faint", field.type), " ", field.name)) },
      { title: "Offset", number: true, cell: cell((field) => offsetText(field.start)) },
      { title: "Size", number: true, cell: cell(sizeText) },
    ];
  };
  if (!was || !now) return table(side(was ?? now, 0, ""), (was ?? now).fields.map((_, index) => [index]));
  const change = { title: "Change", cell: (pair) => pair[2] !== "none" && pair[2] };
  return table([...side(was, 0, "Old"), ...side(now, 1, "New"), change], pairs, (pair) => ({ class: changeSigns[pair[2]] && "marked" }));
}
