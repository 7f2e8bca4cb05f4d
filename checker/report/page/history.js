// How each figure moved from release to release: a bar for each value that it had, and for all padding.
/* global report, el, amount, counted, lazyDetails, section, barRows, onTarget */
/* exported historySection */

/** Releases in a row that have one value share a bar. */
function stretchesOf(values, releases) {
  const stretches = [];
  values.forEach((value, index) => {
    if (stretches.at(-1)?.value !== value) stretches.push({ value, releases: [] });
    stretches.at(-1).releases.push(releases[index]);
  });
  return stretches;
}

function trendBar({ value, releases }) {
  const label = releases.length > 2 ? `${releases[0]} to ${releases.at(-1)}` : releases.join(", ");
  return value === null ? { label, text: "not measured" } : { label, size: value };
}

function paceText({ releases_left: left }) {
  if (left === null) return "";
  return left === 0 ? " At that pace it does not last another release." : ` At that pace it lasts ${counted(left, "more release")}.`;
}

function trendFigure({ target, trend }) {
  const name = trend.kind === "reserve" ? "The reserve" : `${trend.kind} '${trend.name}'`;
  return el("figure", el("figcaption", onTarget(target.name), el("b", name), `, ${trend.counts}.`, paceText(trend)),
    barRows([{ bars: stretchesOf(trend.values, target.releases).map(trendBar) }]));
}

function historySection() {
  const isOwnPage = report.kind === "history";
  const histories = (report.history ?? []).filter((target) => isOwnPage || target.releases.length > 1);
  const hasMoved = ({ trend }) => new Set(trend.values.filter((value) => value !== null)).size > 1;
  const isSteadyPrice = (entry) => entry.trend.kind === "price" && !hasMoved(entry);
  const all = histories.flatMap((target) => target.trends.map((trend) => ({ target, trend })));
  // What can run out comes first, and then what moved.
  const rank = (entry) => (entry.trend.releases_left === null ? (hasMoved(entry) ? 1 : 2) : 0);
  const telling = all.filter((entry) => !isSteadyPrice(entry)).sort((a, b) => rank(a) - rank(b));
  if ((isOwnPage ? all : telling).length === 0) return null;
  const first = 9;
  const rest = [...telling.slice(first), ...all.filter(isSteadyPrice)];
  const grid = (entries) => el("div.trends", entries.map(trendFigure));
  return section("history", "History", grid(telling.slice(0, first)), rest.length > 0 && lazyDetails("details", `${amount(rest.length)} more`, () => grid(rest)));
}
