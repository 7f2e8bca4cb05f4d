// How each figure moved from release to release: a small chart for each that moved, and for all padding.
/* global report, el, svg, amount, lazyDetails, section */
/* exported historySection */

const trendPlot = { width: 320, height: 120, side: 8, top: 22, bottom: 24 };

function trendChart(trend, releases) {
  const { width, height, side, top, bottom } = trendPlot;
  const points = trend.values.flatMap((value, index) => (value === null ? [] : [{ value, index }]));
  const values = points.map((point) => point.value);
  const isRoomLeft = trend.kind === "padding" || trend.kind === "reserve";
  const least = Math.min(...values, isRoomLeft ? 0 : Infinity);
  const range = Math.max(...values) - least || 1;
  const x = (index) => side + ((width - 2 * side) * index) / Math.max(1, releases.length - 1);
  const y = (value) => height - bottom - ((height - top - bottom) * (value - least)) / range;
  const words = ({ value, index }) => `${amount(value)} in ${releases[index]}`;
  const ends = points.length > 1 ? [[points[0], "start"], [points.at(-1), "end"]] : [[points[0], "start"]];
  return svg("svg", { class: "chart trend", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": points.map(words).join(", ") },
    isRoomLeft && svg("line", { class: "grid", x1: side, x2: width - side, y1: y(0), y2: y(0) }),
    svg("path", { class: "now", d: `M${points.map(({ value, index }) => `${x(index).toFixed(1)},${y(value).toFixed(1)}`).join("L")}` }),
    points.map((point) => svg("circle", { class: "peak", cx: x(point.index), cy: y(point.value), r: 3 }, svg("title", {}, words(point)))),
    ends.map(([{ value, index }, anchor]) => [
      svg("text", { x: x(index), y: y(value) - 8, "text-anchor": anchor }, amount(value)),
      svg("text", { x: x(index), y: height - 6, "text-anchor": anchor }, releases[index]),
    ]));
}

function paceText({ releases_left: left }) {
  if (left === null) return "";
  return left === 0 ? " At that pace it does not last another release." : ` At that pace it lasts ${left} more ${left === 1 ? "release" : "releases"}.`;
}

function historySection() {
  const histories = (report.history ?? []).filter((target) => target.releases.length > 1);
  const hasMoved = (trend) => new Set(trend.values.filter((value) => value !== null)).size > 1;
  const shown = histories.flatMap((target) =>
    target.trends.filter((trend) => trend.kind !== "price" || hasMoved(trend)).map((trend) => ({ target, trend })));
  if (shown.length === 0) return null;
  // What can run out comes first, and then what moved.
  const rank = ({ trend }) => (trend.releases_left === null ? (hasMoved(trend) ? 1 : 2) : 0);
  shown.sort((a, b) => rank(a) - rank(b));
  const figure = ({ target, trend }) =>
    el("figure", el("figcaption", histories.length > 1 && `${target.name}: `, el("b", trend.kind === "reserve" ? "The reserve" : `${trend.kind} '${trend.name}'`),
      `, ${trend.counts}.`, paceText(trend)), trendChart(trend, target.releases));
  const first = 9;
  return section("history", "History", el("div.trends", shown.slice(0, first).map(figure)),
    shown.length > first && lazyDetails("details", `${shown.length - first} more`, () => el("div.trends", shown.slice(first).map(figure))));
}
