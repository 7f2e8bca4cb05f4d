// The scripts that were run on a release's engine and on this build's: how many cost more or less, which moved most, and
// which changed lines they reached.
/* global report, el, amount, counted, growth, place, table, pagedTable, lazyDetails, section, copyable, prose, onTarget */
/* exported scriptsSection, scriptsChart, witnessBlock */

const figureWords = { peak: "peak", kept: "kept", leak: "kept by each run" };

/** The newest release comes first. */
const scriptTallies = [...(report.scripts ?? [])].reverse();

function witnessBlock({ script, release }) {
  return el("div.witness", el("h3", "The script that shows it"), copyable(script),
    el("p.faint", prose("Save it, and `memcontract run FILE` shows what holds its peak. Add "), el("code.quoted", `--release ${release}`), " to see what did then."));
}

function tallyTitle(tally) {
  return [onTarget(tally.target), `${counted(tally.run, "script")} run beside release ${tally.release}`];
}

function tallyBar(tally) {
  const level = tally.run - tally.dearer - tally.cheaper - tally.other_result - tally.unfinished;
  const shares = [
    { kind: "dearer", words: "dearer", count: tally.dearer, isAlwaysTold: true },
    { kind: "cheaper", words: "cheaper", count: tally.cheaper, isAlwaysTold: true },
    { kind: "level", words: "the same", count: level },
    { kind: "other", words: "with another result", count: tally.other_result },
    { kind: "unfinished", words: "not compared", count: tally.unfinished },
  ].filter((share) => share.count > 0 || share.isAlwaysTold);
  const stretch = ({ kind, count }) => count > 0 && el(`span.share.${kind}`, { style: `flex-grow:${count}` });
  const key = ({ kind, words, count }) => el("span", el(`span.swatch.share.${kind}`), el("b", amount(count)), ` ${words}`);
  return el("figure.tally", el("figcaption.faint", tallyTitle(tally)), el("div.shares", { "aria-hidden": true }, shares.map(stretch)), el("div.legend", shares.map(key)));
}

/** For each target, the release beside which most scripts are dearer. */
function scriptsChart() {
  const worstFirst = scriptTallies.filter((tally) => tally.run > 0).sort((a, b) => b.dearer - a.dearer);
  const worst = worstFirst.filter((tally) => tally === worstFirst.find((other) => other.target === tally.target));
  return worst.length > 0 ? worst.map(tallyBar) : null;
}

function scriptCostsTable(title, costs, count, release) {
  const columns = [
    { title: "Script", cell: (cost) => [cost.name, copyable(cost.script)] },
    { title: "Figure", cell: (cost) => (cost.runs_out ? "peak, until it ran out of memory" : figureWords[cost.figure]) },
    { title: `Release ${release}`, number: true, cell: (cost) => amount(cost.was) },
    { title: "This build", number: true, cell: (cost) => amount(cost.now) },
    { title: "Change", number: true, cell: (cost) => growth(cost.now - cost.was) },
  ];
  return costs.length > 0 && [el("h3", title, count > costs.length && `: ${costs.length} of ${amount(count)}`), table(columns, costs)];
}

const changedName = (change) => el("code.name", change.variable ?? `${change.function}()`);

function reachedTable(reached) {
  const figure = (title, key) => ({ title, number: true, key, cell: (change) => amount(key(change)) });
  const columns = [
    { title: "Change in", cell: (change) => [changedName(change), " ", place(change)] },
    figure("Reached by", (change) => change.scripts),
    figure("Of them dearer", (change) => change.dearer),
  ];
  const dearerShare = (change) => change.dearer / change.scripts;
  const sorted = [...reached].sort((a, b) => b.dearer - a.dearer || dearerShare(b) - dearerShare(a));
  return reached.length > 0 && [el("h3", "Changed lines that scripts reached"), pagedTable(columns, sorted, { page: 8 }).node];
}

function unreachedTable(unreached) {
  const columns = [{ title: "Change in", cell: (change) => [changedName(change), " ", place(change)] }];
  return unreached.length > 0 && [
    el("h3", "Changes that no script reached"),
    el("p.faint", prose("No script ran these with its old result, so they are not covered. One under `engine.scripts` can cover them.")),
    pagedTable(columns, unreached, { page: 8 }).node,
  ];
}

function tallyBody(tally) {
  return [
    tally.run > 0 && tallyBar(tally),
    el("div.dearest", scriptCostsTable("The dearest", tally.dearest, tally.dearer, tally.release)),
    el("div.cheapest", scriptCostsTable("The cheapest", tally.cheapest, tally.cheaper, tally.release)),
    el("div.reached", reachedTable(tally.reached)),
    el("div.unreached", unreachedTable(tally.not_reached)),
    tally.met.length > 0 && el("p.faint", `These cannot be run, and answered neutrally: ${tally.met.join(", ")}.`),
  ];
}

function scriptsSection() {
  if (scriptTallies.length === 0) return null;
  const [newest, ...others] = scriptTallies;
  const folded = (tally) => lazyDetails("details.card", [tallyTitle(tally), `: ${amount(tally.dearer)} dearer, ${amount(tally.cheaper)} cheaper`], () => tallyBody(tally));
  return section("scripts", "Scripts", el("p.faint", "Bytes of heap, the engine's start included. What a script keeps is still live once garbage is collected."),
    tallyBody(newest), others.map(folded));
}
