// Each app's heap over its run, old against new, and what was live at the peak.
/* global report, el, svg, amount, bytes, growth, table, pagedTable, lazyDetails, meter, section, typeAt, typeLink */
/* exported appsSection */

const plot = { width: 1000, height: 250, left: 64, right: 12, top: 16, bottom: 34 };

/** About five round values from 0 up to `most`. */
function ticks(most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, most / 5)));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => most / size <= 6);
  return Array.from({ length: Math.floor(most / step) + 1 }, (_, index) => index * step);
}

/** A point is `[event, live peak, high water]` of the stretch that ends there. `runs` has the old one first. */
function heapChart(app, runs) {
  const events = Math.max(1, ...runs.map(({ run }) => run.timeline.at(-1)?.[0] ?? 0));
  const most = 1.08 * Math.max(1, app.budget ?? 0, ...runs.flatMap(({ run }) => [run.live_peak, run.high_water]));
  const x = (event) => plot.left + ((plot.width - plot.left - plot.right) * event) / events;
  const y = (size) => plot.top + (plot.height - plot.top - plot.bottom) * (1 - size / most);
  const level = (kind, size) => svg("line", { class: kind, x1: x(0), x2: x(events), y1: y(size), y2: y(size) });
  const label = (left, top, anchor, text) => svg("text", { x: left, y: top, "text-anchor": anchor }, text);
  const steps = (run, column) => `M${x(0)},${y(0)}` + run.timeline.map((point) => `V${y(point[column]).toFixed(1)}H${x(point[0]).toFixed(1)}`).join("");

  const lines = runs.flatMap(({ kind, title, run }) => [
    { kind, words: `${title}: live`, path: steps(run, 1) },
    run.high_water > 0 && { kind: `${kind} high-water`, words: `${title}: high water`, path: steps(run, 2) },
  ]).filter(Boolean);
  const { now } = app;
  const peakAt = now.timeline.find((point) => point[1] === now.live_peak)?.[0] ?? 0;
  let labelled = -Infinity;
  const marks = (app.marks ?? []).filter((mark) => x(mark.event) - labelled > 90 && (labelled = x(mark.event)));
  const words = runs.map(({ title, run }) => `${title}: live peak ${bytes(run.live_peak)}, high water ${bytes(run.high_water)}`).join("; ");
  const chart = svg("svg", { class: "chart", viewBox: `0 0 ${plot.width} ${plot.height}`, role: "img", "aria-label": words },
    ticks(most).map((size) => [level("grid", size), label(x(0) - 6, y(size) + 4, "end", amount(size))]),
    ticks(events).map((event) => label(x(event), y(0) + 15, event > 0.97 * events ? "end" : "middle", amount(event))),
    label(x(events / 2), plot.height - 3, "middle", "bytes, over the run's allocations and frees"),
    marks.map((mark) => [
      svg("line", { class: "mark", x1: x(mark.event), x2: x(mark.event), y1: plot.top, y2: y(0) }),
      label(x(mark.event), plot.top - 4, mark.event > 0.9 * events ? "end" : "start", mark.name.slice(0, 14)),
    ]),
    app.budget !== undefined && [level("budget", app.budget), label(x(0) + 6, y(app.budget) - 5, "start", `budget ${amount(app.budget)}`)],
    lines.map(({ kind, path }) => svg("path", { class: kind, d: path })),
    svg("circle", { class: "peak", cx: x(peakAt), cy: y(now.live_peak), r: 4 }, svg("title", {}, `live peak: ${bytes(now.live_peak)}`)),
    (app.failures ?? []).map((failure) => label(x(failure.event), y(failure.live) + 4, "middle", "✗")));
  const key = (kind, text) => el("span", svg("svg", { width: 34, height: 10 }, svg("path", { class: kind, d: "M0,5H30" })), text);
  return el("figure", chart, el("div.legend", lines.map((line) => key(line.kind, line.words)), app.budget !== undefined && key("budget", "budget"),
    el("span", "● live peak"), app.failures?.length > 0 && el("span", "✗ failed request")));
}

/** `view` names a list of `[name, blocks, bytes]` in each run. */
function sharesTable(app, was, view, title) {
  const rows = new Map();
  for (const [side, run] of [["now", app.now], ["was", was]]) {
    for (const [name, blocks, size] of run?.[view] ?? []) {
      if (!rows.has(name)) rows.set(name, { name, blocks: 0, now: 0, was: 0 });
      rows.get(name)[side] = size;
      if (side === "now") rows.get(name).blocks = blocks;
    }
  }
  const name = (row) => {
    const type = view === "by_type" && typeAt(row.name, app.target);
    return type ? typeLink(type) : row.name ? el("code", row.name) : el("span.faint", "(unknown)");
  };
  const figure = (heading, key, cell = amount) => ({ title: heading, number: true, key, cell: (row) => cell(key(row)) });
  const columns = [
    { title, cell: name, key: (row) => row.name },
    figure("Blocks", (row) => row.blocks),
    was && figure("Was", (row) => row.was),
    figure("Bytes", (row) => row.now),
    was && figure("Growth", (row) => row.now - row.was, growth),
  ];
  return pagedTable(columns, [...rows.values()].sort((a, b) => b.now - b.was - (a.now - a.was) || b.now - a.now), { page: 8 }).node;
}

function runFigures(app, runs) {
  const [was, now] = runs.length > 1 ? runs : [null, runs[0]];
  return table([
    { title: "Measure", cell: ([words]) => words },
    ...runs.map(({ title, run }) => ({ title, number: true, cell: ([, key]) => amount(run[key]) })),
    was && { title: "Growth", number: true, cell: ([, key]) => growth(now.run[key] - was.run[key]) },
    app.budget !== undefined && {
      title: "Budget", number: true, cell: ([, key]) => key === "high_water" && [meter(now.run.high_water, app.budget), amount(app.budget)],
    },
  ].filter(Boolean), [["Live peak", "live_peak"], ["High water", "high_water"], ["Failed requests", "failed_requests"]]);
}

function appDrawing(app, past) {
  const runs = [
    past && { kind: "was", title: `Release ${past.release}`, run: past.run },
    { kind: "now", title: report.kind === "heap" ? "This run" : "This build", run: app.now },
  ].filter(Boolean);
  const views = [["by_type", "Type"], ["by_site", "Call site"], ["by_size", "Size of a request"]]
    .filter(([view]) => app.now[view].some(([name]) => name))
    .slice(0, 2);
  return [
    heapChart(app, runs),
    runFigures(app, runs),
    past?.grant > 0 && el("p", `Apps built for ${past.release} get a grant of ${bytes(past.grant)}.`),
    views.length > 0 && el("h3", "Live at the peak"),
    el("div.sides.wide", views.map(([view, title]) => sharesTable(app, past?.run, view, title))),
  ].filter(Boolean);
}

/** A list of the trace's own, such as its scenarios: `{title, columns, rows}`. */
function traceList({ title, columns, rows }) {
  const shown = columns.map((heading, index) => {
    const number = typeof rows[0][index] === "number";
    return { title: heading, number, key: (row) => row[index], cell: (row) => (number ? amount(row[index]) : row[index]) };
  });
  return [el("h3", title), pagedTable(shown, rows, { page: 8 }).node];
}

function appBody(app) {
  const drawing = el("div", appDrawing(app, app.past[0]));
  const redraw = (event) => drawing.replaceChildren(...appDrawing(app, app.past[event.target.selectedIndex]));
  return [
    app.now.problems.map((problem) => el("p.inconclusive", el("span.badge", "incomplete"), problem)),
    app.past.length > 1 && el("label", "Compare with ", el("select", { change: redraw }, app.past.map((past) => el("option", `release ${past.release}`)))),
    drawing,
    (app.lists ?? []).filter((list) => list.rows.length > 0).map(traceList),
  ];
}

function appsSection() {
  const { apps = [] } = report;
  if (apps.length === 0) return null;
  if (report.kind === "heap") return section("apps", "Heap over time", appBody(apps[0]));
  for (const app of apps) {
    app.past.sort((a, b) => a.run.live_peak - b.run.live_peak);
    app.growth = app.now.live_peak - (app.past[0]?.run ?? app.now).live_peak;
  }
  apps.sort((a, b) => b.growth - a.growth);
  const summary = (app) => [
    report.targets.length > 1 && `${app.target}: `, app.name,
    el("span.faint", ` live peak ${amount(app.now.live_peak)}, high water ${amount(app.now.high_water)} `), growth(app.growth, " bytes"),
  ];
  return section("apps", "Apps", apps.map((app, index) => lazyDetails("details.card", summary(app), () => appBody(app), index === 0)));
}
