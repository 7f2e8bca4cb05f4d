// Each app's heap over its run, old against new, and what was live at the peak.
/* global report, el, svg, amount, bytes, counted, growth, table, pagedTable, lazyDetails, fitted, meter, section, typeAt, typeLink,
   fitsTable, unmeasuredText, prose, onTarget */
/* exported appsSection, outputSection, traceChart */

const plot = { height: 250, left: 64, right: 12, top: 18, bottom: 36 };
const isPageOfOneRun = report.kind === "heap" || report.kind === "run";

/** A recorder counts frees too, and the machine that runs scripts does not. A check can have apps of both kinds. */
const eventWords = { heap: "events (allocations and frees)", run: "requests" }[report.kind] ?? "events";

function titleOfThisRun(app) {
  if (!isPageOfOneRun) return "This build";
  return app.is_on_roomy_heap ? "On a roomy heap" : "This run";
}

/** The line across a chart: the heap that a script was given, or an app's budget. One far above the run would flatten it. */
function limitOf(app) {
  const farAbove = 4 * Math.max(app.now.live_peak, app.now.high_water);
  if (app.heap <= farAbove) return { words: "its heap", size: app.heap };
  return app.budget !== undefined && { words: "budget", size: app.budget };
}

/** What the two figures of a run count. */
function measuresText({ model }) {
  const priced = model === "exact" ? "as requested, without the allocator's headers and rounding" : `with the headers and rounding of ${model}`;
  return `The live peak is the most bytes in use at once, ${priced}. High water is how far into its heap the run reached, gaps included.`;
}

/** At most `count` round steps from 0 up to `most`. */
function ticks(most, count = 6) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, most / count)));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((size) => most / size <= count);
  return Array.from({ length: Math.floor(most / step) + 1 }, (_, index) => index * step);
}

function chartLines(runs) {
  return runs.flatMap(({ kind, title, run }) => [
    { kind, words: `${title}: live`, run, column: 1 },
    run.high_water > 0 && { kind: `${kind} high-water`, words: `${title}: high water`, run, column: 2 },
  ]).filter(Boolean);
}

/** A point is `[event, live peak, high water]` of the stretch that ends there. `runs` has the old one first. */
function heapPlot(app, runs, width) {
  const events = Math.max(1, ...runs.map(({ run }) => run.timeline.at(-1)?.[0] ?? 0));
  const limit = limitOf(app);
  const most = 1.08 * Math.max(1, limit ? limit.size : 0, ...runs.flatMap(({ run }) => [run.live_peak, run.high_water]));
  const x = (event) => plot.left + ((width - plot.left - plot.right) * event) / events;
  const y = (size) => plot.top + (plot.height - plot.top - plot.bottom) * (1 - size / most);
  const level = (kind, size) => svg("line", { class: kind, x1: x(0), x2: x(events), y1: y(size), y2: y(size) });
  const label = (left, top, anchor, text) => svg("text", { x: left, y: top, "text-anchor": anchor }, text);
  const steps = (run, column) => `M${x(0)},${y(0)}` + run.timeline.map((point) => `V${y(point[column]).toFixed(1)}H${x(point[0]).toFixed(1)}`).join("");

  const { now } = app;
  const peakAt = app.peak_event ?? now.timeline.find((point) => point[1] === now.live_peak)?.[0] ?? 0;
  let labelled = -Infinity;
  const marks = (app.marks ?? []).filter((mark) => x(mark.event) - labelled > 90 && (labelled = x(mark.event)));
  const words = runs.map(({ title, run }) => `${title}: live peak ${bytes(run.live_peak)}, high water ${bytes(run.high_water)}`).join("; ");
  const eventTicks = ticks(events, Math.min(6, Math.floor(width / 100)));
  return svg("svg", { class: "chart", height: plot.height, viewBox: `0 0 ${width} ${plot.height}`, role: "img", "aria-label": words },
    ticks(most).map((size) => [level("grid", size), label(x(0) - 6, y(size) + 4, "end", amount(size))]),
    eventTicks.map((event) => label(x(event), y(0) + 15, x(event) > width - 30 ? "end" : "middle", amount(event))),
    label(x(events / 2), plot.height - 4, "middle", eventWords),
    label(x(0) - 6, plot.top - 7, "end", "bytes"),
    marks.map((mark) => [
      svg("line", { class: "mark", x1: x(mark.event), x2: x(mark.event), y1: plot.top, y2: y(0) }),
      label(x(mark.event), plot.top - 4, x(mark.event) > width - 90 ? "end" : "start", mark.name.slice(0, 14)),
    ]),
    limit && [level("budget", limit.size), label(x(0) + 6, y(limit.size) - 5, "start", `${limit.words} ${amount(limit.size)}`)],
    chartLines(runs).map(({ kind, run, column }) => svg("path", { class: kind, d: steps(run, column) })),
    svg("circle", { class: "peak", cx: x(peakAt), cy: y(now.live_peak), r: 4 }, svg("title", {}, `live peak: ${bytes(now.live_peak)}`)),
    (app.failures ?? []).map((failure) => label(x(failure.event), y(failure.live) + 4, "middle", "✗")));
}

function failuresKey({ failures, now }) {
  return failures.length < now.failed_requests ? `✗ the first ${amount(failures.length)} of ${counted(now.failed_requests, "failed request")}` : "✗ failed request";
}

function heapChart(app, runs) {
  const limit = limitOf(app);
  const key = (kind, text) => el("span", svg("svg", { width: 34, height: 10 }, svg("path", { class: kind, d: "M0,5H30" })), text);
  return el("figure", fitted((width) => heapPlot(app, runs, width)),
    el("div.legend", chartLines(runs).map((line) => key(line.kind, line.words)), limit && key("budget", limit.words),
      el("span", "● live peak"), app.failures?.length > 0 && el("span", failuresKey(app))));
}

const traceChart = (trace) => heapChart(trace, [{ kind: "now", title: titleOfThisRun(trace), run: trace.now }]);

/** The page of a trace has one search box for all of its tables. */
const traceSearch = el("input", { id: "search", type: "search", placeholder: "Search types and call sites  ( / )", "aria-label": "Search types and call sites" });

function searchable(list, rows, textOf) {
  const matches = (row) => textOf(row).toLowerCase().includes(traceSearch.value.trim().toLowerCase());
  if (isPageOfOneRun) traceSearch.addEventListener("input", () => list.show(rows.filter(matches)));
  return list.node;
}

const unnamedShares = { by_type: "(no type)", by_site: "(no call site)", by_size: "(other sizes)" };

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
    if (type) return typeLink(type);
    if (!row.name) return el("span.faint", unnamedShares[view]);
    return view === "by_size" ? amount(Number(row.name)) : el("code.name", row.name);
  };
  const figure = (heading, key, cell = amount) => ({ title: heading, number: true, key, cell: (row) => cell(key(row)) });
  const columns = [
    { title, cell: name, key: (row) => row.name },
    figure("Blocks", (row) => row.blocks),
    was && figure("Was", (row) => row.was),
    figure("Bytes", (row) => row.now),
    was && figure("Growth", (row) => row.now - row.was, growth),
  ];
  const sorted = [...rows.values()].sort((a, b) => b.now - b.was - (a.now - a.was) || b.now - a.now);
  return searchable(pagedTable(columns, sorted, { page: 8 }), sorted, (row) => row.name);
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
    { kind: "now", title: titleOfThisRun(app), run: app.now },
  ].filter(Boolean);
  const views = [["by_type", "Type"], ["by_site", "Call site"], ["by_size", "Size of a request"]]
    .filter(([view]) => app.now[view].some(([name]) => name))
    .slice(0, 2);
  return [
    !isPageOfOneRun && heapChart(app, runs),
    runFigures(app, runs),
    el("p.faint", measuresText(app.now), report.kind === "heap" && " A replay counts the headers and rounding of its own model, so its peak can differ."),
    past?.grant > 0 && el("p", `Apps built for ${past.release} get a grant of ${bytes(past.grant)}.`),
    isPageOfOneRun && el("div.tools", traceSearch),
    views.length > 0 && el("h3", "Live at the peak"),
    el("div.sides.wide", views.map(([view, title]) => sharesTable(app, past?.run, view, title))),
    app.now.has_bare_addresses && el("p.faint", "Some call sites are bare addresses. To see their functions and lines, ",
      prose(isPageOfOneRun ? "name the program that made the trace with `--elf FILE`." : "give the workload or its target an `elf`.")),
    report.kind !== "run" && app.now.by_site.some(([name]) => !name) && el("p.faint",
      "Some blocks have no call site, because the recorder was given none. An engine's adapter, such as Duktape's, records their type instead."),
  ].filter(Boolean);
}

/** A list of the trace's own, such as its scenarios: `{title, columns, rows}`. */
function traceList({ title, columns, rows }) {
  const shown = columns.map((heading, index) => {
    const number = typeof rows[0][index] === "number";
    return { title: heading, number, key: (row) => row[index], cell: (row) => (number ? amount(row[index]) : row[index]) };
  });
  return [el("h3", title), searchable(pagedTable(shown, rows, { page: 8 }), rows, (row) => row.join("\n"))];
}

function appBody(app) {
  const problems = app.problems.map((problem) => el("p.inconclusive", el("span.badge", "incomplete"), prose(problem)));
  if (!app.now) return problems;
  const drawing = el("div", appDrawing(app, app.past[0]));
  const redraw = (event) => drawing.replaceChildren(...appDrawing(app, app.past[event.target.selectedIndex]));
  return [
    problems,
    app.past.length > 1 && el("label", "Compare with ", el("select", { change: redraw }, app.past.map((past) => el("option", `release ${past.release}`)))),
    drawing,
    (app.lists ?? []).filter((list) => list.rows.length > 0).map(traceList),
  ];
}

function appSummary(app) {
  const figures = app.now ? `live peak ${amount(app.now.live_peak)}, high water ${amount(app.now.high_water)}` : unmeasuredText(app.problems.join("; "));
  return [onTarget(app.target), app.name, " ", el("span.faint", figures), " ", growth(app.growth, " bytes live")];
}

function appsSection() {
  const { apps = [], fits = [] } = report;
  if (apps.length + fits.length === 0) return null;
  if (isPageOfOneRun) return section("apps", "What held the heap", appBody(apps[0]));
  for (const app of apps) {
    app.past.sort((a, b) => a.run.live_peak - b.run.live_peak);
    app.growth = app.past.length > 0 ? app.now.live_peak - app.past[0].run.live_peak : 0;
  }
  apps.sort((a, b) => b.growth - a.growth);
  const card = (app, index) => lazyDetails("details.card", appSummary(app), () => appBody(app), index === 0 && app.now);
  const hurtsAny = [...apps, ...fits].some((app) => app.outcome === "grew");
  return section("apps", hurtsAny ? "Which apps it hurts" : "Apps", fits.length > 0 && fitsTable(), apps.map(card));
}

function outputSection() {
  const output = report.apps?.[0].output;
  return output && section("output", "What it printed", el("pre", output));
}
