// Text that a reader will paste somewhere: commands, waivers and grants, each with a button that copies it.
/* global el, prose, codeParts */
/* exported copyable, advice */

/** A page that a CI server shows over plain HTTP has no clipboard object, and copies its selection instead. */
async function copyTextOf(node) {
  try {
    await navigator.clipboard.writeText(node.textContent);
    return true;
  } catch {
    getSelection().selectAllChildren(node);
    return document.execCommand("copy");
  }
}

function copyable(text) {
  const block = el("pre", text);
  const button = el("button.copy", { "aria-live": "polite", click: copy, blur: () => (button.textContent = "Copy") }, "Copy");
  async function copy() {
    button.textContent = (await copyTextOf(block)) ? "Copied" : "Selected";
  }
  return el("div.copyable", block, button);
}

/** Our advice puts code between backticks. A whole command or contract entry gets a line of its own to copy. */
function advice(text) {
  const isWorthCopying = (code) => code.startsWith("memcontract ") || /: [{[]/.test(code);
  const parts = codeParts(text);
  return parts.map((part, index) => {
    const isCode = index % 2 === 1;
    if (isCode) return isWorthCopying(part) ? copyable(part) : el("code.quoted", part);
    const followsBlock = index > 0 && isWorthCopying(parts[index - 1]);
    return prose(followsBlock ? part.replace(/^[,;:] /, "") : part);
  });
}
