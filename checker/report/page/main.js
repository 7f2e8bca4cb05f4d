// Builds the page, in the order of a reviewer's questions. This file comes last.
/* global el, answerHeader, approvalsSection, findingsSection, appsSection, actionsSection, changesSection, heapsSection,
   pricesSection, replaysSection, roomSection, apisSection, ramSection, coverageSection, notesSection, typesSection,
   scriptsSection, waiversSection, outputSection, filesSection, historySection, planSection, leftAloneSection,
   showLinkedType, onKey, keysHelp, restoreTheme, switchTheme */

/** Each gives its section, or nothing if the report has no data for it. */
const sectionBuilders = [
  approvalsSection,
  findingsSection,
  appsSection,
  actionsSection,
  scriptsSection,
  waiversSection,
  outputSection,
  changesSection,
  heapsSection,
  pricesSection,
  replaysSection,
  planSection,
  leftAloneSection,
  filesSection,
  roomSection,
  historySection,
  apisSection,
  ramSection,
  coverageSection,
  notesSection,
  typesSection,
];

/** Paper cannot be unfolded, so findings and advice are opened for it, and closed again afterwards. */
function unfoldForPrint() {
  const unfolded = [];
  for (let folded; (folded = document.querySelector(":is(#findings, #actions) details:not([open])")); ) {
    folded.open = true;
    folded.dispatchEvent(new Event("toggle"));
    unfolded.push(folded);
  }
  window.addEventListener("afterprint", () => unfolded.forEach((node) => (node.open = false)), { once: true });
}

function buildPage() {
  restoreTheme();
  const sections = sectionBuilders.map((build) => build()).filter(Boolean);
  const links = sections.map((part) => el("a", { href: `#${part.id}` }, part.firstChild.textContent));
  const main = el("main", sections);
  document.getElementById("plain").replaceWith(
    answerHeader(), el("nav", links, el("button", { id: "theme", click: switchTheme }, "Light or dark")), main, keysHelp(main));
  document.addEventListener("keydown", onKey);
  window.addEventListener("hashchange", showLinkedType);
  window.addEventListener("beforeprint", unfoldForPrint);
  showLinkedType();
}

buildPage();
