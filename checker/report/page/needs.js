// Each app's need against what it is given, then and now. Runs with `fit` give a true need; a trace gives high water.
/* global report, el, amount, growth, pagedTable, barChart, targetColumn */
/* exported needsChart, fitsTable */

const sameApp = (a, b) => a.name === b.name && a.target === b.target;
const appTitle = (app) => el("b", report.targets.length > 1 && `${app.target}: `, app.name);
const outcomeBadge = ({ outcome }) => el(`span.badge.${{ grew: "error", held: "pass" }[outcome] ?? "warning"}`, outcome);
const shortfallOf = (fit) => (fit.failed_at === undefined ? -1 : fit.failed_at - fit.safe_heap);

function fitText(fit) {
  if (fit.failed_at !== undefined) return `fails on ${amount(fit.failed_at)}`;
  return fit.outcome === "held" || fit.outcome === "grew" ? "no failure found" : "not run";
}

/** Of the releases that ran the app, the one whose apps are given least. */
function tightestRelease(app) {
  const given = (past) => past.run.high_water + past.grant;
  return app.past.reduce((least, past) => (given(past) < given(least) ? past : least), app.past[0]);
}

function tracedNeed(app) {
  const past = tightestRelease(app);
  const { high_water: size, live_peak: live } = app.now;
  const budget = app.budget !== undefined && `, budget ${amount(app.budget)}`;
  if (!past) {
    const bars = [{ label: "This build", size, given: app.budget, over: true }];
    return { app, excess: 0, bars, title: [outcomeBadge(app), appTitle(app), el("span.faint", " high water", budget)] };
  }
  const given = past.run.high_water + past.grant;
  const change = (words, by) => [words, growth(by) || "unchanged"];
  return {
    app,
    excess: size - given,
    title: [outcomeBadge(app), appTitle(app), el("span.faint", change(" high water ", size - past.run.high_water),
      change(", live peak ", live - past.run.live_peak), past.grant > 0 && `, grant ${amount(past.grant)}`, budget)],
    bars: [
      { label: `Release ${past.release}`, size: past.run.high_water, earlier: true },
      { label: "This build", size, given, over: app.outcome === "grew" },
    ],
  };
}

/** The data has a release's grant only beside the traces of its apps. Without it no line is drawn. */
function fitNeed(fit) {
  const pasts = (report.apps ?? []).filter((app) => app.target === fit.target).flatMap((app) => app.past);
  const grant = pasts.find((past) => past.release === fit.release)?.grant;
  const given = grant === undefined ? undefined : fit.safe_heap + grant;
  const hasFailed = fit.failed_at !== undefined;
  return {
    app: fit,
    excess: shortfallOf(fit),
    title: [outcomeBadge(fit), appTitle(fit), el("span.faint", " heap that it runs on")],
    bars: [
      { label: `Release ${fit.release}`, size: fit.safe_heap, text: `runs from ${amount(fit.safe_heap)}`, earlier: true },
      { label: "This build", size: fit.failed_at ?? (fit.outcome === "held" ? given ?? fit.safe_heap : 0), text: fitText(fit), given, over: hasFailed },
    ],
  };
}

const worstFits = () => [...(report.fits ?? [])].sort((a, b) => shortfallOf(b) - shortfallOf(a));

function needsChart() {
  const fits = worstFits().filter((fit, index, all) => all.findIndex((other) => sameApp(other, fit)) === index);
  const traced = (report.apps ?? []).filter((app) => !fits.some((fit) => sameApp(fit, app)));
  const grew = (need) => need.app.outcome === "grew";
  const items = [...fits.map(fitNeed), ...traced.map(tracedNeed)].sort((a, b) => grew(b) - grew(a) || b.excess - a.excess);
  const caption = [
    "Bytes of heap for each app.",
    fits.length > 0 && " An app with fit was run on heaps of many sizes, which shows what it needs.",
    traced.length > 0 && " High water is how far a run reached into a roomy heap; the app may also run on less.",
  ];
  const hasRelease = fits.length > 0 || traced.some((app) => app.past.length > 0);
  const limit = hasRelease ? "given: the release's figure plus its grant, or with no release the budget" : "budget";
  return barChart({ caption, items, limit, rest: "#apps" });
}

function fitsTable() {
  const columns = [
    { title: "App", cell: (fit) => el("code.name", fit.name), key: (fit) => fit.name },
    targetColumn,
    { title: "Release", cell: (fit) => fit.release },
    { title: "Ran then from", number: true, cell: (fit) => amount(fit.safe_heap), key: (fit) => fit.safe_heap },
    { title: "This build", number: true, cell: (fit) => el(fit.failed_at === undefined ? "span" : "span.more", fitText(fit)), key: shortfallOf },
  ];
  return [
    el("p.faint", "Heap sizes in bytes. Each app is tried on a sample of sizes, from its release's safe heap plus the grant upward."),
    pagedTable(columns, worstFits(), { page: 10 }).node,
  ];
}
