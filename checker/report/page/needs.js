// Each app's need against what it is given, then and now. Runs with `fit` give a true need; a trace gives high water.
/* global report, el, amount, counted, growth, pagedTable, barChart, targetColumn, outcomeBadge, onTarget, prose */
/* exported needsChart, fitsTable, unmeasuredText */

const sameApp = (a, b) => a.name === b.name && a.target === b.target;
const appTitle = (app) => [outcomeBadge(app), el("b", onTarget(app.target), app.name)];
const hasFailed = (fit) => fit.failed_at !== null;
const shortfallOf = (fit) => (hasFailed(fit) ? fit.failed_at - fit.safe_heap : -1);
const unmeasuredText = (why) => ["not measured: ", prose(why)];

function fitText(fit) {
  if (fit.unmeasured) return unmeasuredText(fit.unmeasured);
  if (hasFailed(fit)) return `fails on ${amount(fit.failed_at)}`;
  return fit.sizes === 0 ? "not run again, since it is the release's own program" : `ran from ${amount(fit.safe_heap + fit.grant)}`;
}

/** Of the releases that ran the app, the one whose apps are given least. */
function tightestRelease(app) {
  const given = (past) => past.run.high_water + past.grant;
  return app.past.reduce((least, past) => (given(past) < given(least) ? past : least), app.past[0]);
}

function tracedNeed(app) {
  if (!app.now) return { app, excess: 0, title: appTitle(app), bars: [{ label: "This build", text: unmeasuredText(app.problems.join("; ")) }] };
  const past = tightestRelease(app);
  const { high_water: size, live_peak: live, failed_requests: failed } = app.now;
  const more = [app.budget !== undefined && `, budget ${amount(app.budget)}`, failed > 0 && [", ", el("span.more", `ran out of memory ${counted(failed, "time")}`)]];
  if (!past) {
    const bars = [{ label: "This build", size, given: app.budget, over: true, needsMore: failed > 0 }];
    return { app, excess: 0, bars, title: [appTitle(app), el("span.faint", " high water", more)] };
  }
  const given = past.run.high_water + past.grant;
  const change = (words, by) => [words, growth(by) || "unchanged"];
  return {
    app,
    excess: size - given,
    title: [appTitle(app), el("span.faint", change(" high water ", size - past.run.high_water),
      change(", live peak ", live - past.run.live_peak), past.grant > 0 && `, grant ${amount(past.grant)}`, more)],
    bars: [
      { label: `Release ${past.release}`, size: past.run.high_water, earlier: true },
      { label: "This build", size, given, over: app.outcome === "grew", needsMore: failed > 0 },
    ],
  };
}

/** This build is tried from what it is given upward, so its bar ends there, or at the largest heap on which it failed. */
function fitNeed(fit) {
  const given = fit.safe_heap + fit.grant;
  const tried = fit.sizes > 0 && { size: fit.failed_at ?? given, given, over: hasFailed(fit), needsMore: hasFailed(fit) };
  return {
    app: fit,
    excess: shortfallOf(fit),
    title: [appTitle(fit), el("span.faint", " heap that it runs on", fit.grant > 0 && `, with a grant of ${amount(fit.grant)}`)],
    bars: [
      { label: `Release ${fit.release}`, size: fit.safe_heap, text: `ran from ${amount(fit.safe_heap)}`, earlier: true },
      { label: "This build", text: fitText(fit), ...tried },
    ],
  };
}

const worstFits = () => [...(report.fits ?? [])].sort((a, b) => shortfallOf(b) - shortfallOf(a));

function needsChart() {
  const fits = worstFits().filter((fit, index, all) => all.findIndex((other) => sameApp(other, fit)) === index);
  const traced = (report.apps ?? []).filter((app) => !fits.some((fit) => sameApp(fit, app)));
  const gravity = (need) => ["unproved", "grew"].indexOf(need.app.outcome);
  const items = [...fits.map(fitNeed), ...traced.map(tracedNeed)].sort((a, b) => gravity(b) - gravity(a) || b.excess - a.excess);
  const caption = [
    "Bytes of heap for each app.",
    fits.length > 0 && " An app with fit was run on heaps of many sizes, from what it is given upward.",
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
    report.fits.some((fit) => fit.grant > 0) && { title: "Grant", number: true, cell: (fit) => amount(fit.grant), key: (fit) => fit.grant },
    { title: "This build", cell: (fit) => el(hasFailed(fit) ? "span.more" : "span", fitText(fit)), key: shortfallOf },
  ];
  return [
    el("p.faint", "Heap sizes in bytes. Each app is tried on a sample of sizes, from its release's safe heap plus the grant upward."),
    pagedTable(columns, worstFits(), { page: 10 }).node,
  ];
}
