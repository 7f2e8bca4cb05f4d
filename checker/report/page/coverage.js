// The ledger: how much the check held, and all that it did not, with the reason and the contract line that would hold it.
/* global report, el, place, pagedTable, lazyDetails, section, copyable, prose */
/* exported coverageSection */

function gapCard({ outcome, what, reason, items }) {
  const columns = [
    { title: "Name", cell: (item) => el("code.name", item.subject), key: (item) => item.subject },
    { title: "Where", cell: place, key: (item) => `${item.file}:${item.line}` },
  ];
  const remedies = [...new Set(items.map((item) => item.remedy).filter(Boolean))];
  const body = () => [
    pagedTable(columns, items, { page: 10 }).node,
    remedies.length > 0 && [
      el("p", remedies.length > 1 ? "To hold the first, add this to the contract, and likewise for the others:" : "To hold what is listed, add this to the contract:"),
      copyable(remedies[0]),
    ],
  ];
  const tone = { grew: "error", unproved: "warning" }[outcome] ?? "note";
  return lazyDetails(`details.card.${tone}`, [el("span.badge", outcome), what, reason && el("span.faint", prose(`, because ${reason}`))], body);
}

function coverageSection() {
  const { coverage = [] } = report;
  return coverage.length > 0 && section("coverage", "Coverage", coverage.map(({ summary, gaps }) => [el("p", summary), gaps.map(gapCard)]));
}
