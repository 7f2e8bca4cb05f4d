// Small builders. Text only ever becomes a text node or an attribute, so no name can turn into markup.
/* exported el, svg, amount, bytes, growth, place, table, pagedTable, lazyDetails, meter, section, report, counted, fitted,
   outcomeBadge */

const report = JSON.parse(document.getElementById("data").textContent);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) node.append(child);
  }
  return node;
}

/** `el("td.number", {title}, children...)`. The attributes may be left out; a function among them is a listener. */
function el(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  return fill(document.createElement(tag), { class: classes.join(" ") || undefined, ...attributes }, rest);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const amountFormat = new Intl.NumberFormat("en-US");
const amount = (number) => (typeof number === "number" ? amountFormat.format(number) : "");
const counted = (number, noun) => `${amount(number)} ${noun}${number === 1 ? "" : "s"}`;
const bytes = (number) => counted(number, "byte");

function growth(number, unit = "") {
  if (!number) return "";
  return el(number > 0 ? "span.more" : "span.less", number > 0 ? "+" : "−", amount(Math.abs(number)), unit);
}

function outcomeBadge({ outcome }) {
  const tone = { grew: "error", held: "pass", unproved: "warning" }[outcome] ?? "note";
  return el(`span.badge.${tone}`, outcome);
}

function place({ file, line }) {
  return file && el("code.faint.place", line ? `${file}:${line}` : file);
}

/**
 * A column is `{title, cell(item), number, leads}`. One with `key(item)` can be sorted by in a paged table. On a narrow
 * screen each row of a wide table becomes a block of labelled cells, in which a cell that `leads` starts a line.
 */
function tableRow(columns, item, attributes = {}) {
  const cell = (column) => el(column.number ? "td.number" : column.leads ? "td.leads" : "td", { "data-title": column.title }, column.cell(item));
  return el("tr", attributes, columns.map(cell));
}

function tableFrame(heads, body) {
  const mostOnAPhone = 4;
  return el("div.scroller", el(heads.length > mostOnAPhone ? "table.stacks" : "table", el("thead", el("tr", heads)), body));
}

function table(columns, items, attributesOf = () => ({})) {
  const heads = columns.map((column) => el(column.number ? "th.number" : "th", column.title));
  return tableFrame(heads, el("tbody", items.map((item) => tableRow(columns, item, attributesOf(item)))));
}

/**
 * A table that draws only its first rows, which keeps 10,000 items quick. With `open`, a row unfolds, and
 * `toggled(item, isOpen)` hears when the reader does that.
 */
function pagedTable(allColumns, items, { open, toggled, page = 50 } = {}) {
  const columns = allColumns.filter(Boolean);
  const body = el("tbody");
  const more = el("button.show-more", { click: () => draw(true) });
  const collator = new Intl.Collator("en", { numeric: true });
  let order = null;
  let shown = [];
  let drawn = 0;

  function toggle(button, item) {
    const row = button.closest("tr");
    const opening = button.getAttribute("aria-expanded") === "false";
    button.setAttribute("aria-expanded", opening);
    if (opening) row.after(el("tr.opened", el("td", { colspan: columns.length }, open(item))));
    else row.nextSibling.remove();
    return opening;
  }

  function opener(item) {
    function click(event) {
      const isOpen = toggle(event.currentTarget, item);
      toggled?.(item, isOpen);
    }
    return el("button.opener", { "aria-expanded": false, click }, columns[0].cell(item));
  }

  function openFirst() {
    const button = body.querySelector(".opener");
    toggle(button, shown[0]);
    return button;
  }

  const cells = open ? [{ cell: opener }, ...columns.slice(1)] : columns;

  function draw(focus) {
    const rows = shown.slice(drawn, drawn + (drawn ? 10 * page : page)).map((item) => tableRow(cells, item));
    body.append(...rows);
    drawn += rows.length;
    more.hidden = drawn === shown.length;
    more.textContent = `Show more (${amount(shown.length - drawn)} left)`;
    if (!focus) return;
    // The button may just have been hidden, so the first new row takes the focus even if it has no control.
    rows[0].tabIndex = -1;
    (rows[0].querySelector("button, a") ?? rows[0]).focus();
  }

  function show(list) {
    shown = [...list];
    if (order) {
      const { key, number } = order.column;
      const compare = number ? (a, b) => (a ?? -1) - (b ?? -1) : collator.compare;
      shown.sort((a, b) => order.direction * compare(key(a), key(b)));
    }
    drawn = 0;
    body.replaceChildren();
    draw(false);
  }

  function sortBy(column, cell) {
    order = { column, direction: order?.column === column ? -order.direction : column.number ? -1 : 1 };
    for (const other of cell.parentNode.children) other.removeAttribute("aria-sort");
    cell.setAttribute("aria-sort", order.direction > 0 ? "ascending" : "descending");
    show(shown);
  }

  const heads = columns.map((column) =>
    el(column.number ? "th.number" : "th",
      column.key ? el("button", { click: (event) => sortBy(column, event.currentTarget.parentNode) }, column.title) : column.title));
  show(items);
  return { node: el("div", tableFrame(heads, body), el("p", more)), show, openFirst };
}

/** Builds its content when it is first opened. */
function lazyDetails(selector, summary, content, open = false) {
  const node = el(selector, el("summary", summary));
  const build = () => node.childElementCount === 1 && node.append(el("div", content()));
  node.addEventListener("toggle", build);
  if (open) {
    node.open = true;
    build();
  }
  return node;
}

function meter(part, whole) {
  const share = whole > 0 ? Math.min(100, (100 * part) / whole) : 0;
  return el("span.meter", { role: "img", "aria-label": `${amount(part)} of ${amount(whole)}` }, el("span", { style: `width:${share}%` }));
}

/** Draws a chart of a fixed height at the width that it gets, so that its text is the same size on every screen. */
function fitted(draw) {
  const [narrowest, widest, margins] = [240, 1100, 64];
  let width = Math.max(narrowest, Math.min(widest, document.documentElement.clientWidth - margins));
  const node = el("div", draw(width));
  new ResizeObserver(() => {
    if (node.clientWidth === 0 || node.clientWidth === width) return;
    width = node.clientWidth;
    node.replaceChildren(draw(width));
  }).observe(node);
  return node;
}

/** A link to it moves the focus there too, so that the keys go on from there. */
function section(id, title, ...content) {
  return el("section", { id, tabindex: -1 }, el("h2", title), content);
}
