// A check's findings by cause, what to do about each, and its notes.
/* global report, el, amount, growth, place, lazyDetails, section, typeAt, typeLink, typeMaps, advice, copyable, prose, codeParts,
   onTarget, witnessBlock */
/* exported findingsSection, actionsSection, notesSection, findingTitle */

/** A problem in a file may be in the compiler's words, which say little without their place. */
function findingTitle(message) {
  const isProblemInFile = message.level === "inconclusive" && message.subject;
  return [onTarget(message.target), isProblemInFile && [place(message), ": "], prose(message.message)];
}

const typeOfMessage = (message) => message.about_type && typeAt(message.subject, message.target, { file: message.file, line: message.subject_line });

/** Draws the first few at once, and the others when they are asked for. */
function firstCards(messages, card) {
  const first = 12;
  const rest = messages.slice(first);
  return [messages.slice(0, first).map(card), rest.length > 0 && lazyDetails("details", `${amount(rest.length)} more`, () => rest.map(card))];
}

function findingBody(message) {
  const type = typeOfMessage(message);
  const effect = ({ type: name, file, line, message: text }) => {
    const grown = typeAt(name, message.target, { file, line });
    return el("li", grown ? typeLink(grown, prose(text)) : prose(text));
  };
  const effects = () => el("ul", message.effects.map(effect));
  return [
    el("p", place(message), el("span.faint", ` [${message.rule}]`), message.releases.length > 0 && ` against ${message.releases.join(", ")}`,
      type && [" · ", typeLink(type, "all about this type")]),
    message.waiver && el("p", el("b", "Waiver: "), prose(message.waiver.scope), " ", place(message.waiver)),
    el("ul", message.details.map((detail) => el("li", prose(detail.message), " ", place(detail)))),
    type && typeMaps(type, type.history.find((past) => past.releases.some((release) => message.releases.includes(release)))),
    message.witness && witnessBlock(message.witness),
    message.effects.length > 0 && lazyDetails("details", message.effects_heading.replace(/^b/, "B"), effects, message.effects.length <= 5),
  ];
}

/** A pool loses items and not bytes, so a loss has no unit. */
function costOfMessage({ growth: size, is_loss: isLoss }) {
  return isLoss ? el("span.more", `−${amount(size)}`) : growth(size, " bytes");
}

function findingCard(message, open) {
  const summary = [
    el("span.badge", message.level), findingTitle(message), " ",
    costOfMessage(message), message.waiver && el("span.faint", ` Reason: ${message.waiver.reason}`),
  ];
  return lazyDetails(`details.card.${message.level}`, summary, () => findingBody(message), open);
}

function findingsSection() {
  const { messages = [] } = report;
  if (messages.length === 0) return null;
  // The largest error or else warning is open, and so is the largest error that has bytes to show.
  const errors = messages.filter((message) => message.level === "error");
  const opened = [errors[0] ?? messages.find((message) => message.level === "warning"), errors.find(typeOfMessage)];
  return section("findings", errors.length > 0 ? "What caused it" : "Findings", firstCards(messages, (message) => findingCard(message, opened.includes(message))));
}

/** What could not be checked says in its own sentence how to go on. */
function commandsIn(message) {
  const isCommand = (part, index) => index % 2 === 1 && part.startsWith("memcontract ");
  return message.level === "inconclusive" ? codeParts(message.message).filter(isCommand) : [];
}

/** A finding with no ways out of its own, and no script to try, has its rule's. */
function waysOut({ help, witness, rule_advice: ruleAdvice }) {
  if (help.length === 0 && (witness || !ruleAdvice)) return null;
  return [el("h3", "Ways out"), el("ul", help.length > 0 ? help.map((way) => el("li", advice(way))) : el("li", prose(ruleAdvice)))];
}

function waysToAccept({ steps, proposals, accept_command: command }) {
  const items = [...steps.map(advice), command && proposals.length === 0 && ["run", copyable(command)]].filter(Boolean);
  return items.length > 0 && [el("h3", "To accept it"), el("ol", items.map((item) => el("li", item))), proposals.length > 0 && copyable(proposals.join("\n"))];
}

function actionsSection() {
  const hasAdvice = (message) => message.rule_advice || message.help.length + message.steps.length + commandsIn(message).length > 0;
  const messages = (report.messages ?? []).filter(hasAdvice);
  const isOpen = (message) => message.level === messages[0].level && (message.level === "error" || message === messages[0]);
  const card = (message) => lazyDetails(`details.card.${message.level}`, [el("span.badge", message.level), findingTitle(message)],
    () => [waysOut(message), waysToAccept(message), commandsIn(message).map(copyable)], isOpen(message));
  return messages.length > 0 && section("actions", "What to do", firstCards(messages, card));
}

function notesSection() {
  const { notes = [] } = report;
  return notes.length > 0 && section("notes", "Notes", el("ul", notes.map((note) => el("li", place(note), " ", prose(note.message)))));
}
