// The list of types, the largest changes, and the room that is left.
/* global report, el, amount, bytes, growth, place, pagedTable, meter, section, byteMaps, fieldTable */
/* exported allTypes, typeAt, typeLink, typeMaps, typesSection, changesSection, roomSection, showLinkedType, targetColumn */

const severalTargets = report.targets.length > 1;
const targetColumn = severalTargets && { title: "Target", cell: (item) => item.target, key: (item) => item.target };

/** A type's `history` has its earlier layouts that differ, the one that it grew most from first. */
const allTypes = report.targets.flatMap((target) =>
  target.types.map((type) => {
    const [past] = type.history;
    type.target = target.name;
    type.change = past?.change ?? "";
    type.was = past?.layout?.size;
    type.growth = past ? (type.layout?.size ?? 0) - (type.was ?? 0) : 0;
    type.holes = (type.layout?.holes ?? []).reduce((sum, [, bits]) => sum + bits, 0) / 8;
    return type;
  }));

const changeOrder = ["grew", "shrank", "changed", "renamed", "added", "removed", ""];
allTypes.sort((a, b) =>
  changeOrder.indexOf(a.change) - changeOrder.indexOf(b.change) || Math.abs(b.growth) - Math.abs(a.growth) ||
  b.covered - a.covered || (b.layout?.size ?? 0) - (a.layout?.size ?? 0));

const typesByName = new Map();
for (const type of allTypes) {
  for (const name of new Set([type.name, type.subject, ...type.aliases])) {
    if (!typesByName.has(name)) typesByName.set(name, []);
    typesByName.get(name).push(type);
  }
}

function typeAt(name, target, file) {
  const named = (typesByName.get(name) ?? []).filter((type) => !target || type.target === target);
  return named.find((type) => type.file === file) ?? named[0];
}

/** A link names no more than it must, so that it also works in the next report. */
function typeLink(type, text = el("code", type.name)) {
  const link = new URLSearchParams({ type: type.name });
  if (severalTargets) link.set("target", type.target);
  if (typeAt(type.name, type.target) !== type) link.set("file", type.file);
  // A second click on one link changes no address, and must still show the type.
  return el("a", { href: `#${link}`, click: () => setTimeout(showLinkedType) }, text);
}

function pastTitle({ releases }) {
  if (releases.length === 0) return "Old";
  return `Release${releases.length > 1 ? "s" : ""} ${releases.join(", ")}`;
}

function typeMaps(type, past = type.history[0]) {
  const title = report.kind === "check" ? "This build" : past ? "New" : type.name;
  return byteMaps(past?.layout, type.layout, past?.pairs ?? [], [past && pastTitle(past), title]);
}

function typeDetails(type) {
  const drawing = el("div");
  const draw = (past) => drawing.replaceChildren(...typeMaps(type, past), fieldTable(past?.layout, type.layout, past?.pairs));
  draw(type.history[0]);
  const choice = type.history.length > 1 && el("label", "Compare with ",
    el("select", { change: (event) => draw(type.history[event.target.selectedIndex]) }, type.history.map((past) => el("option", pastTitle(past)))));
  const facts = [
    `${type.kind}, aligned to ${type.align}`,
    type.aliases.length > 0 && `also called ${type.aliases.join(", ")}`,
    type.budget !== undefined && `budget ${bytes(type.budget)}`,
    type.frozen && "frozen",
    type.unconfirmed && "the compiler did not confirm this layout",
  ];
  const cause = typeAt(type.history[0]?.cause, type.target);
  return [
    el("div.tools", el("span", facts.filter(Boolean).join("; ")), cause && el("span", "grew because it holds ", typeLink(cause)), choice, typeLink(type, "Link to this type")),
    drawing,
    type.sites.length > 0 && [el("h3", "Allocated at"), el("ul", type.sites.map((site) => el("li", place(site), " ", site.message)))],
  ];
}

function typeColumns() {
  const compared = report.kind !== "snapshot";
  const figure = (title, key, cell = amount) => ({ title, number: true, key, cell: (type) => cell(key(type)) });
  return [
    { title: "Type", cell: (type) => type.name, key: (type) => type.name },
    targetColumn,
    compared && { title: "Change", cell: (type) => type.change, key: (type) => String(changeOrder.indexOf(type.change)) },
    compared && figure("Was", (type) => type.was),
    figure("Size", (type) => type.layout?.size),
    compared && figure("Growth", (type) => type.growth, growth),
    figure("Holes", (type) => Math.floor(type.holes), (holes) => holes > 0 && amount(holes)),
    { title: report.kind === "check" ? "Covered" : "Allocated", cell: (type) => type.covered && "yes", key: (type) => String(!type.covered) },
    { title: "Where", cell: place, key: (type) => `${type.file}:${type.line}` },
  ];
}

function searchText(type) {
  type.search ??= [type.name, type.subject, ...type.aliases, type.file, ...(type.layout?.fields ?? []).map(([name]) => name)].join("\n").toLowerCase();
  return type.search;
}

let showTypes;

function typesSection() {
  if (allTypes.length === 0) return null;
  const list = pagedTable(typeColumns(), allTypes, { open: typeDetails });
  const search = el("input", { id: "search", type: "search", placeholder: "Search types, fields and files  ( / )", "aria-label": "Search types", input: () => showTypes() });
  const scopes = { "All types": () => true, [report.kind === "check" ? "Covered" : "Allocated"]: (type) => type.covered };
  if (report.kind !== "snapshot") scopes.Changed = (type) => type.change;
  const scope = el("select", { "aria-label": "Which types", change: () => showTypes() }, Object.keys(scopes).map((name) => el("option", name)));
  const count = el("span.faint", { role: "status" }, `${amount(allTypes.length)} in all`);
  showTypes = (only) => {
    if (only) search.value = only.name;
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = (type) => scopes[scope.value](type) && words.every((word) => searchText(type).includes(word));
    const found = only ? [only] : allTypes.filter(matches);
    list.show(found);
    count.textContent = `${amount(found.length)} of ${amount(allTypes.length)}`;
  };
  return section("types", "Types", el("div.tools", search, scope, count), list.node);
}

function showLinkedType() {
  const link = new URLSearchParams(location.hash.slice(1));
  const type = typeAt(link.get("type"), link.get("target"), link.get("file"));
  if (!type) return;
  showTypes(type);
  const opener = document.querySelector("#types .opener");
  opener.click();
  opener.focus({ preventScroll: true });
  document.getElementById("types").scrollIntoView();
}

function changesSection() {
  const changed = allTypes.filter((type) => type.change).slice(0, 10);
  if (changed.length === 0) return null;
  const { node } = pagedTable(typeColumns().map((column) => column && { ...column, key: null }), changed, { open: typeDetails });
  if (report.kind === "diff") node.querySelector(".opener").click();
  return section("changes", "Largest changes", node);
}

function roomSection() {
  const rooms = report.targets.flatMap((target) => target.room.map((room) => ({ ...room, target: target.name })));
  if (rooms.length === 0) return null;
  const releases = [...new Set(report.targets.flatMap((target) => target.releases)), ""];
  const stepIn = (room, release) => room.steps.find((step) => step.release === release);
  const leftCell = (step) => step?.left !== undefined && [
    step.fields.length > 0 && el("span.faint", `spent on ${step.fields.slice(0, 3).join(", ")}${step.fields.length > 3 ? ", …" : ""}: `),
    step.left < 0 ? el("span.more", `${amount(-step.left)} over`) : amount(step.left),
  ];
  const name = (room) => {
    const type = typeAt(room.subject, room.target);
    return type ? typeLink(type, el("code", room.subject)) : room.subject;
  };
  const columns = [
    { title: "Type", cell: name, key: (room) => room.subject },
    targetColumn,
    { title: "Used now", cell: (room) => [meter(room.steps.at(-1).used, room.budget), `${amount(room.steps.at(-1).used)} of ${amount(room.budget)}`] },
    { title: "Budget", cell: (room) => (room.padded ? "padded" : "a cap") },
    ...releases.map((release) => ({
      title: release ? `Left in ${release}` : "Left now",
      number: true,
      cell: (room) => leftCell(stepIn(room, release)),
      key: (room) => stepIn(room, release)?.left,
    })),
  ];
  return section("room", "Room left", pagedTable(columns, rooms, { page: 15 }).node);
}
