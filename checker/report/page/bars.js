// The picture with which a page opens: bars of bytes on one scale, with a line where there is a limit.
/* global el, amount */
/* exported barChart, barRows */

/**
 * A bar is `{label, size, text, earlier, given, over, needsMore}`. One without a size has only its text. `given` draws a
 * line, and with `over` what lies beyond the line is hatched. `needsMore` ends the bar in an arrow.
 */
function barRow({ label, size, text = amount(size), earlier, given, over, needsMore }, most) {
  const share = (length) => `${((100 * Math.max(0, length)) / most).toFixed(3)}%`;
  const hasLimit = given !== undefined;
  if (size === undefined) return [el("span.bars-label", label), el("span.unmeasured.faint", text)];
  return [
    el("span.bars-label", label),
    el("span.track", { role: "img", "aria-label": `${amount(size)}${hasLimit ? ` of ${amount(given)}` : ""}` },
      el(earlier ? "span.bar.earlier" : "span.bar", { style: `width:${share(size)}` }),
      over && size > given && el("span.beyond", { style: `left:${share(given)};width:${share(size - given)}` }),
      needsMore && el("span.needs-more", { style: `left:${share(size)}` }),
      hasLimit && el("span.given", { style: `left:${share(given)}` })),
    el("span.number", text),
  ];
}

/** Groups of `{title, bars}` on one scale. */
function barRows(groups) {
  const most = Math.max(1, ...groups.flatMap((group) => group.bars).flatMap((bar) => [bar.size ?? 0, bar.given ?? 0]));
  return el("div.bars", groups.map(({ title, bars }) => [title && el("div.bars-title", title), bars.map((bar) => barRow(bar, most))]));
}

/**
 * Draws the first few items, and links to the `rest`. `group(item)` is `{title, bars}`, with or without a title. `limit`
 * says what the lines are.
 */
function barChart({ caption, items, group = (item) => item, limit, rest }) {
  const mostGroups = 5;
  if (items.length === 0) return null;
  const shown = items.slice(0, mostGroups).map(group);
  const bars = shown.flatMap((each) => each.bars);
  const key = (kind, words) => el("span", el(`span.swatch.${kind}`), words);
  return el("figure",
    el("figcaption.faint", caption),
    barRows(shown),
    el("div.legend",
      bars.some((bar) => bar.given !== undefined) && key("given", limit),
      bars.some((bar) => bar.over && bar.size > bar.given) && key("beyond", "beyond it"),
      bars.some((bar) => bar.needsMore) && key("needs-more", "it needs more than that"),
      items.length > mostGroups && el("a", { href: rest }, `and ${amount(items.length - mostGroups)} more`)));
}
