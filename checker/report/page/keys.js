// The keyboard: `/` searches, and `j` and `k` or the arrows move between the rows and cards that open.
/* global el */
/* exported onKey, keysHelp */

const keyStops = ".opener, .card > summary";

function neighbourStop(from, step) {
  const side = step > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const stops = [...document.querySelectorAll(keyStops)].filter((stop) => stop.checkVisibility() && from.compareDocumentPosition(stop) & side);
  return stops.at(step > 0 ? 0 : -1);
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select")) return;
  const typing = event.target.matches("input");
  const onRow = event.target.matches(".opener");
  const step = { ArrowDown: (typing || onRow) && 1, ArrowUp: onRow && -1, j: !typing && 1, k: !typing && -1 }[event.key];
  let next;
  if (step) {
    next = neighbourStop(event.target, step);
  } else if (event.key === "/" && !typing) {
    next = document.getElementById("search");
    next?.select();
    next?.scrollIntoView(); // to the top, since its results are below it
  }
  if (!next) return;
  next.focus();
  event.preventDefault();
}

/** Names only the keys that do something on this page. */
function keysHelp(main) {
  const keys = [main.querySelector("#search") && "/ searches", main.querySelector(keyStops) && "j and k move between rows, Enter opens one"].filter(Boolean);
  return el("p.faint.keys", keys.length > 0 && `Keys: ${keys.join(", ")}. `, "Sizes are bytes.");
}
