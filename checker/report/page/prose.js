// The program's sentences as a page sets them: code as code, and figures grouped like those in the tables beside them.
/* global report, el, amount */
/* exported prose, codeParts, onTarget */

const releaseNames = new Set(report.targets.flatMap((target) => target.releases));

/**
 * Words and code in turn. Our own backticks stand at the edges of words. Any others are part of a script or a name, and
 * then the text stays whole.
 */
function codeParts(text) {
  const parts = text.split(/(?<=^|[\s(])`([^`]+)`(?=$|[\s,.;:)])/);
  return parts.some((part) => part.includes("`")) ? [text] : parts;
}

/** Only a number that is a word of its own is a figure. What is quoted is a name, and so is a release. */
function withSetFigures(words) {
  const quotedOrNumber = /(?<!\w)'.*?'(?!\w)|"[^"]*"|(?<=^|[\s(])[1-9]\d{3,11}(?=$|[\s)]|[,.;:](?:\s|$))/g;
  const grouped = (found) => (/^\d/.test(found) && !releaseNames.has(found) ? amount(Number(found)) : found);
  return words.replace(quotedOrNumber, grouped).replace(/(?<=\d) -> (?=\d)/g, " → ");
}

/** A sentence that speaks of no bytes, such as a compiler's, keeps its numbers as they are. */
function prose(text) {
  const parts = codeParts(text);
  const hasLooseCode = parts[0].includes("`");
  const words = /\bbytes\b/.test(text) && !hasLooseCode ? withSetFigures : (part) => part;
  return parts.map((part, index) => (index % 2 === 1 ? el("code.quoted", part) : words(part)));
}

/** "watch: " before the name of something, where there are several targets. */
function onTarget(target) {
  const targets = report.kind === "history" ? report.history : report.targets;
  return targets.length > 1 && target && `${target}: `;
}
