// A check's findings by cause, what to do about each, and the waivers that wait for approval.
/* global report, el, amount, growth, place, lazyDetails, section, typeAt, typeLink, typeMaps, advice, copyable */
/* exported findingsSection, actionsSection, approvalsSection, notesSection, findingTitle */

const findingTitle = (message) => [report.targets.length > 1 && message.target && `${message.target}: `, message.message];

/** Draws the first few at once, and the others when they are asked for. */
function firstCards(messages, card) {
  const first = 12;
  const rest = messages.slice(first);
  return [messages.slice(0, first).map(card), rest.length > 0 && lazyDetails("details", `${amount(rest.length)} more`, () => rest.map(card))];
}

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
    message.waiver && el("p", el("b", "Waiver: "), message.waiver.scope, " ", place(message.waiver)),
    el("ul", message.details.map((detail) => el("li", detail.message, " ", place(detail)))),
    type && typeMaps(type, type.history.find((past) => past.releases.some((release) => message.releases.includes(release)))),
    message.effects.length > 0 && lazyDetails("details", message.effects_heading.replace(/^b/, "B"), effects, message.effects.length <= 5),
  ];
}

function findingCard(message, open) {
  const summary = [
    el("span.badge", message.level), findingTitle(message), " ",
    growth(message.growth, " bytes"), message.waiver && el("span.faint", ` Reason: ${message.waiver.reason}`),
  ];
  return lazyDetails(`details.card.${message.level}`, summary, () => findingBody(message), open);
}

function findingsSection() {
  const { messages = [] } = report;
  if (messages.length === 0) return null;
  // The largest error is open, and so is the largest that has bytes to show.
  const errors = messages.filter((message) => message.level === "error");
  const opened = [errors[0], errors.find((message) => message.about_type && typeAt(message.subject, message.target))];
  return section("findings", errors.length > 0 ? "What caused it" : "Findings", firstCards(messages, (message) => findingCard(message, opened.includes(message))));
}

function actionBody({ help, steps, proposals }) {
  return [
    help.length > 0 && [el("h3", "Ways out"), el("ul", help.map((way) => el("li", advice(way))))],
    steps.length > 0 && [el("h3", "To accept it"), el("ol", steps.map((step) => el("li", advice(step))))],
    proposals.length > 0 && copyable(proposals.join("\n")),
  ];
}

function actionsSection() {
  const hasAdvice = (message) => message.help.length + message.steps.length + message.proposals.length > 0;
  const messages = (report.messages ?? []).filter(hasAdvice);
  const card = (message) => lazyDetails(`details.card.${message.level}`, [el("span.badge", message.level), findingTitle(message)],
    () => actionBody(message), message.level === "error");
  return messages.length > 0 && section("actions", "What to do", firstCards(messages, card));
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
