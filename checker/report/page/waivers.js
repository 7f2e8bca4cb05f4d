// What was decided: the waivers that wait for approval, every waiver of the contract with its reason, and the grants.
/* global report, el, amount, place, table, section, prose, onTarget, targetColumn */
/* exported approvalsSection, waiversSection */

function waiverCard(tone, badge, waiver, ...more) {
  return el(`div.card.${tone}`, el("span.badge", badge), el("b", prose(waiver.scope)), " ", place(waiver), el("p.reason", `Reason: ${waiver.reason}`), more);
}

function approvalsSection() {
  const { new_waivers: waivers = [] } = report;
  return waivers.length > 0 && section("approvals", "New waivers", waivers.map((waiver) => waiverCard("approve", "approve", waiver)));
}

function usedWaiverCard(waiver) {
  const covered = waiver.covers.map((finding) => el("li", "It covers: ", onTarget(finding.target), prose(finding.message)));
  const [tone, badge] = waiver.falls_short ? ["warning", "falls short"] : ["note", waiver.is_needless ? "unused" : "waiver"];
  return waiverCard(tone, badge, waiver, covered.length > 0 && el("ul.faint", covered));
}

function grantsTable(grants) {
  const columns = [
    { title: "To the apps of release", cell: (grant) => grant.release },
    targetColumn,
    { title: "Bytes from the reserve", number: true, cell: (grant) => amount(grant.bytes) },
  ];
  return [el("h3", "Grants"), el("div.sides", table(columns.filter(Boolean), grants))];
}

function waiversSection() {
  const { waivers = [], grants = [] } = report;
  if (waivers.length + grants.length === 0) return null;
  return section("waivers", "Waivers and grants", waivers.map(usedWaiverCard), grants.length > 0 && grantsTable(grants));
}
