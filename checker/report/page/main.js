// The verdict, the findings and the keys. This file comes last, and builds the page.
/* global report, el, growth, place, lazyDetails, section, typeAt, typeLink, typeMaps, typesSection, changesSection,
   roomSection, showLinkedType, apisSection, ramSection, heapsSection, pricesSection, historySection, appsSection, replaysSection */

/** Our advice puts commands between backticks. */
const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? el("code", part) : part));

function findingBody(message) {
  const type = message.about_type && typeAt(message.subject, message.target, message.file);
  const effect = ({ subject, text }) => {
    const grown = typeAt(subject, message.target);
    return el("li", grown ? typeLink(grown, text) : text);
  };
  const effects = () => el("ul", message.effects.map(effect));
  return [
    el("p", place(message), el("span.faint", ` [${message.rule}]`), message.releases.length > 0 && ` against ${message.releases.join(", ")}`,
      type && [" · ", typeLink(type, "all about this type")]),
    el("ul", message.details.map((detail) => el("li", detail.message, " ", place(detail)))),
    type && typeMaps(type, type.history.find((past) => past.releases.some((release) => message.releases.includes(release)))),
    message.effects.length > 0 && lazyDetails("details", message.effects_heading.replace(/^b/, "B"), effects, message.effects.length <= 5),
    message.help.map((help) => el("p", el("b", "Way out: "), withCode(help))),
    message.steps.length > 0 && [el("p", el("b", "To accept it:")), el("ol", message.steps.map((step) => el("li", withCode(step))))],
    message.proposals.length > 0 && el("pre", message.proposals.join("\n")),
  ];
}

function findingCard(message, open) {
  const summary = [
    el("span.badge", message.level), report.targets.length > 1 && message.target && `${message.target}: `, message.message, " ",
    growth(message.growth, " bytes"), message.reason && el("span.faint", ` Reason: ${message.reason}`),
  ];
  return lazyDetails(`details.card.${message.level}`, summary, () => findingBody(message), open);
}

function findingsSection() {
  const { messages = [] } = report;
  if (messages.length === 0) return null;
  const first = 12;
  const rest = () => messages.slice(first).map((message) => findingCard(message));
  // The largest error is open, and so is the largest that has bytes to show.
  const errors = messages.filter((message) => message.level === "error");
  const opened = [errors[0], errors.find((message) => message.about_type && typeAt(message.subject, message.target))];
  return section("findings", "Findings", messages.slice(0, first).map((message) => findingCard(message, opened.includes(message))),
    messages.length > first && lazyDetails("details", `${messages.length - first} more`, rest));
}

function approvalsSection() {
  const { new_waivers: waivers = [] } = report;
  const card = (waiver) => el("div.card.approve", el("span.badge", "approve"), waiver.scope, " ", place(waiver), el("p", `Reason: ${waiver.reason}`));
  return waivers.length > 0 && section("approvals", "New waivers", waivers.map(card));
}

function notesSection() {
  const { notes = [] } = report;
  return notes.length > 0 && section("notes", "Notes", el("ul", notes.map((note) => el("li", place(note), " ", note.message))));
}

function switchTheme() {
  const { dataset } = document.documentElement;
  const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = dark ? "light" : "dark";
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
  const typing = event.target.matches("input");
  const onRow = event.target.matches(".opener");
  const step = { ArrowDown: (typing || onRow) && 1, ArrowUp: onRow && -1, j: !typing && 1, k: !typing && -1 }[event.key];
  let next;
  if (step) {
    const side = step > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
    const stops = [...document.querySelectorAll(".opener, .card > summary")]
      .filter((stop) => stop.checkVisibility() && event.target.compareDocumentPosition(stop) & side);
    next = stops.at(step > 0 ? 0 : -1);
  } else if (event.key === "/" && !typing) {
    next = document.getElementById("search");
    next?.select();
  }
  if (!next) return;
  next.focus();
  event.preventDefault();
}

function buildPage() {
  const sections = [approvalsSection, findingsSection, changesSection, heapsSection, appsSection, pricesSection, replaysSection, roomSection, historySection, apisSection, ramSection, notesSection, typesSection]
    .map((build) => build())
    .filter(Boolean);
  const mark = { pass: "✓ ", fail: "✗ ", inconclusive: "? " }[report.verdict];
  document.getElementById("plain").replaceWith(
    el("header", { class: report.verdict }, el("h1", mark, report.headline), report.summary.map((line) => el("p", line))),
    el("nav", sections.map((part) => el("a", { href: `#${part.id}` }, part.firstChild.textContent)), el("button", { id: "theme", click: switchTheme }, "Light or dark")),
    el("main", sections),
    el("p.faint", "Keys: / searches, j and k move between rows, Enter opens one. Sizes are bytes."));
  document.addEventListener("keydown", onKey);
  window.addEventListener("hashchange", showLinkedType);
  showLinkedType();
}

buildPage();
