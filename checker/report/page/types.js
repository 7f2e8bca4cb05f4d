// The list of types, the largest changes, and links to a type.
/* global report, el, amount, bytes, counted, growth, place, pagedTable, lazyDetails, section, byteMaps, fieldTable */
/* exported allTypes, changedTypes, changeText, typeAt, typeLink, typeMaps, typesSection, changesSection, showLinkedType, targetColumn */

const severalTargets = report.targets.length > 1;
const targetColumn = severalTargets && { title: "Target", cell: (item) => item.target, key: (item) => item.target };

/** A type's `history` has its earlier layouts that differ, the one that it grew most from first. */
const allTypes = report.targets.flatMap((target) =>
  target.types.map((type) => {
    const [past] = type.history;
    type.target = target.name;
    type.change = past?.change ?? "";
    type.formerNames = [...new Set(type.history.map((each) => each.name).filter(Boolean))];
    type.was = past?.layout?.size;
    type.isCompared = type.change !== "not compared";
    type.growth = past && type.isCompared ? (type.layout?.size ?? 0) - (type.was ?? 0) : 0;
    type.holes = (type.layout?.holes ?? []).reduce((sum, [, bits]) => sum + bits, 0) / 8;
    return type;
  }));

const changeOrder = ["grew", "shrank", "changed", "renamed", "added", "removed", "not compared", ""];
allTypes.sort((a, b) =>
  changeOrder.indexOf(a.change) - changeOrder.indexOf(b.change) || Math.abs(b.growth) - Math.abs(a.growth) ||
  b.covered - a.covered || (b.layout?.size ?? 0) - (a.layout?.size ?? 0));

/** Whatever the kind of change, the largest comes first. */
const changedTypes = allTypes.filter((type) => type.change).sort((a, b) => Math.abs(b.growth) - Math.abs(a.growth));

const renamedTypes = changedTypes.filter((type) => type.formerNames.length > 0);

const typesByName = new Map();
for (const type of allTypes) {
  for (const name of new Set([type.name, type.subject, ...type.aliases])) {
    if (!typesByName.has(name)) typesByName.set(name, []);
    typesByName.get(name).push(type);
  }
}

/** What tells types of one name apart, from the steadiest to the least steady. */
const typeMarks = { file: (type) => type.file, function: (type) => type.function, line: (type) => type.line, size: (type) => type.layout?.size };

/** `marks` choose among namesakes. One that fits none of them is passed over, since lines move. */
function typeAt(name, target, marks = {}) {
  const namesakes = typesByName.get(name) ?? renamedTypes.filter((type) => type.formerNames.includes(name));
  let named = namesakes.filter((type) => !target || type.target === target);
  for (const [mark, valueOf] of Object.entries(typeMarks)) {
    const fitting = named.filter((type) => mark in marks && String(valueOf(type)) === String(marks[mark]));
    if (fitting.length > 0) named = fitting;
  }
  return named[0];
}

/** A link names no more than it must, so that it also works in the next report. */
function typeAddress(type) {
  const link = new URLSearchParams({ type: type.name });
  if (severalTargets) link.set("target", type.target);
  for (const [mark, valueOf] of Object.entries(typeMarks)) {
    const found = typeAt(type.name, type.target, Object.fromEntries(link));
    if (valueOf(found) !== valueOf(type)) link.set(mark, valueOf(type));
  }
  return `#${link}`;
}

function typeLink(type, text = el("code", type.name)) {
  // A second click on one link changes no address, and must still show the type.
  return el("a", { href: typeAddress(type), click: () => setTimeout(showLinkedType) }, text);
}

/** The address names the type that was opened last, so that a reload or a copy of it shows that one. */
function noteOpened(type, isOpen) {
  if (isOpen) history.replaceState(null, "", typeAddress(type));
  else if (location.hash === typeAddress(type)) history.replaceState(null, "", "#types");
}

function pastTitle({ releases }) {
  if (releases.length === 0) return "Old";
  return `Release${releases.length > 1 ? "s" : ""} ${releases.join(", ")}`;
}

function typeMaps(type, past = type.history[0]) {
  const title = report.kind === "check" ? "This build" : past ? "New" : type.name;
  return byteMaps(past?.layout, type.layout, past?.pairs ?? [], [past && pastTitle(past) + (past.name ? `, as ${past.name}` : ""), title]);
}

function siteList(sites) {
  const first = 20;
  const list = (some) => el("ul", some.map((site) => el("li", place(site), " ", site.message)));
  const rest = sites.slice(first);
  return [list(sites.slice(0, first)), rest.length > 0 && lazyDetails("details", `and ${amount(rest.length)} more`, () => list(rest))];
}

function typeDetails(type) {
  const drawing = el("div");
  const draw = (past) => drawing.replaceChildren(...typeMaps(type, past), fieldTable(past?.layout, type.layout, past?.pairs));
  draw(type.history[0]);
  const choice = type.history.length > 1 && el("label", "Compare with ",
    el("select", { change: (event) => draw(type.history[event.target.selectedIndex]) }, type.history.map((past) => el("option", pastTitle(past)))));
  const otherNames = type.aliases.filter((alias) => alias !== type.name && alias !== `${type.kind} ${type.name}`);
  const facts = [
    type.function ? `${type.kind} in ${type.function}()` : type.kind,
    `aligned to ${(type.layout ?? type.history[0].layout).align}`,
    !type.isCompared && "only one build shows it, and the other was not measured in full",
    otherNames.length > 0 && `also called ${otherNames.join(", ")}`,
    type.formerNames.length > 0 && `was called ${type.formerNames.join(", ")}`,
    type.budget !== undefined && `budget ${bytes(type.budget)}`,
    type.frozen && "frozen",
    type.unconfirmed && "the compiler did not confirm this layout",
  ];
  const cause = typeAt(type.history[0]?.cause, type.target);
  return [
    el("div.tools", el("span", facts.filter(Boolean).join("; ")), cause && el("span", "grew because it holds ", typeLink(cause)), choice, typeLink(type, "Link to this type")),
    drawing,
    type.sites.length > 0 && [el("h3", "Allocated at"), siteList(type.sites)],
  ];
}

function alignmentChange(type) {
  const [was, now] = [type.history[0]?.layout?.align, type.layout?.align];
  return was && now && was !== now && `, alignment ${was} → ${now}`;
}

function changeText(type) {
  const { change, formerNames } = type;
  const renaming = formerNames.length > 0 && [change === "renamed" ? " from " : ", renamed from ", el("code.name", formerNames.join(", "))];
  return [change, renaming, alignmentChange(type)].filter(Boolean);
}

function typeColumns() {
  const compared = report.kind !== "snapshot";
  const figure = (title, key, cell = amount) => ({ title, number: true, key, cell: (type) => cell(key(type)) });
  return [
    { title: "Type", cell: (type) => [type.name, type.function && el("span.faint", ` in ${type.function}()`)], key: (type) => type.name },
    targetColumn,
    compared && { title: "Change", cell: changeText, key: (type) => String(changeOrder.indexOf(type.change)) },
    compared && figure("Was", (type) => type.was),
    figure("Size", (type) => type.layout?.size),
    compared && figure("Growth", (type) => type.growth, growth),
    figure("Holes", (type) => Math.floor(type.holes), (holes) => holes > 0 && amount(holes)),
    { title: report.kind === "check" ? "Covered" : "Allocated", cell: (type) => type.covered && "yes", key: (type) => String(!type.covered) },
    { title: "Where", leads: true, cell: place, key: (type) => `${type.file}:${type.line}` },
  ];
}

function searchText(type) {
  const fieldNames = () => (type.layout?.fields ?? []).map(([name]) => name);
  type.search ??= [type.kind, type.name, type.subject, ...type.aliases, ...type.formerNames, type.file, type.function, ...fieldNames()].join("\n").toLowerCase();
  return type.search;
}

/** What a link can do to the list of types. It is unset on a page without types. */
let typeList;

function typesSection() {
  if (allTypes.length === 0) return null;
  const list = pagedTable(typeColumns(), allTypes, { open: typeDetails, toggled: noteOpened });
  const search = el("input", { id: "search", type: "search", placeholder: "Search types, fields and files  ( / )", "aria-label": "Search types", input: filter });
  const scopes = { "All types": () => true, [report.kind === "check" ? "Covered" : "Allocated"]: (type) => type.covered };
  if (report.kind !== "snapshot") scopes.Changed = (type) => type.change;
  const scope = el("select", { "aria-label": "Which types", change: filter }, Object.keys(scopes).map((name) => el("option", name)));
  const count = el("span.faint", { role: "status" }, `${amount(allTypes.length)} in all`);
  let isFilteredByLink = false;

  function show(found) {
    list.show(found);
    count.textContent = `${amount(found.length)} of ${amount(allTypes.length)}`;
  }

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    isFilteredByLink = false;
    show(allTypes.filter((type) => scopes[scope.value](type) && words.every((word) => searchText(type).includes(word))));
  }

  function searchFor(text) {
    search.value = text;
    scope.selectedIndex = 0;
  }

  typeList = {
    showOnly(type) {
      searchFor(type.name);
      show([type]);
      isFilteredByLink = true;
      list.openFirst().focus({ preventScroll: true });
    },
    showMissing(name) {
      searchFor("");
      filter();
      isFilteredByLink = true;
      count.textContent = `This report has no type called '${name}'. It has ${counted(allTypes.length, "other")}.`;
    },
    leaveLink() {
      if (!isFilteredByLink) return;
      searchFor("");
      filter();
    },
  };
  return section("types", "Types", el("div.tools", search, scope, count), list.node);
}

function showLinkedType() {
  if (!typeList) return;
  const link = new URLSearchParams(location.hash.slice(1));
  if (!link.has("type")) return typeList.leaveLink();
  const type = typeAt(link.get("type"), link.get("target"), Object.fromEntries(link));
  if (type) typeList.showOnly(type);
  else typeList.showMissing(link.get("type"));
  document.getElementById("types").scrollIntoView();
}

function changesSection() {
  if (changedTypes.length === 0) return null;
  const columns = typeColumns().map((column) => column && { ...column, key: null });
  const list = pagedTable(columns, changedTypes, { open: typeDetails, toggled: noteOpened, page: 10 });
  if (report.kind === "diff") list.openFirst();
  return section("changes", "Largest changes", list.node);
}
