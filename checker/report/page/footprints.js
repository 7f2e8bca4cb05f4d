// What one call of each API can take from the heap, and the static RAM and stacks.
/* global report, el, amount, bytes, growth, place, pagedTable, lazyDetails, meter, section, typeAt, typeLink, targetColumn,
   outcomeBadge, prose */
/* exported apisSection, ramSection */

/** Footprints share their callees, so a branch is built only when it is opened. */
function footprintTree(footprints, index, target, depth = 0) {
  const { file, parts } = footprints[index];
  return el("ul.tree", parts.map((part) => {
    const type = typeAt(part.type, target);
    const figure = part.bytes === undefined ? "?" : part.counted ? amount(part.bytes) : `(${amount(part.bytes)})`;
    const line = [
      el("b", { title: part.counted ? undefined : "On a cheaper branch, so it does not count" }, figure),
      part.text, type && [" for ", typeLink(type)], " ", place({ file, line: part.line }),
    ];
    if (part.callee < 0) return el("li", line);
    const branch = () => footprintTree(footprints, part.callee, target, depth + 1);
    return el("li", lazyDetails("details", line, branch, depth < 3 && parts.length <= 6));
  }));
}

/** A function without source, or a change that could not be judged, may take more than was counted. */
const isInDoubt = (api) => api.unknown?.length > 0 || api.outcome === "unproved";

function boundText(api) {
  if (api.bounded && !isInDoubt(api)) return amount(api.bytes);
  return el("span.wraps", `${api.bounded ? "" : "unbounded, "}${amount(api.bytes)} known`);
}

function boundSentence(api) {
  if (!api.bounded) return "no bound";
  return isInDoubt(api) ? `${bytes(api.bytes)} known, and it may take more` : `at most ${bytes(api.bytes)}`;
}

/** What has gone out of sight is no saving. */
function apiGrowth(api) {
  const change = api.was ? api.bytes - api.was.bytes : 0;
  return change < 0 && (isInDoubt(api) || !api.bounded) ? 0 : change;
}

function apiDetails(api) {
  const side = (title, version, footprints) =>
    el("figure", el("figcaption", el("b", title), `: ${boundSentence(version)}`),
      version.outcome === "unproved" && version.reason && el("p", prose(`It is unproved, because ${version.reason}.`)),
      version.unknown.length > 0 && el("p", `It calls functions without source, such as ${version.unknown.join(", ")}.`),
      version.footprint >= 0 && footprintTree(footprints, version.footprint, api.target),
      version.footprint < 0 && version.bounded && !isInDoubt(version) && version.bytes === 0 && el("p.faint", "It allocates nothing."));
  const { was, owner } = api;
  if (!was) return side(`${api.name}()`, api, owner.footprints);
  return el("div.sides", side(was.release ? `Release ${was.release}` : "Old", was, owner.past_footprints[was.release]), side("Now", api, owner.footprints));
}

function apisSection() {
  const apis = report.targets.flatMap((owner) =>
    owner.apis.map((api) => ({ ...api, owner, target: owner.name, growth: apiGrowth(api) })));
  if (apis.length === 0) return null;
  apis.sort((a, b) => b.growth - a.growth || b.bytes - a.bytes);
  const compared = apis.some((api) => api.was);
  const columns = [
    { title: "Function", cell: (api) => `${api.name}()`, key: (api) => api.name },
    targetColumn,
    report.kind === "check" && { title: "Outcome", cell: (api) => api.outcome && outcomeBadge(api), key: (api) => api.outcome ?? "" },
    compared && { title: "Was", number: true, cell: (api) => api.was && boundText(api.was) },
    { title: "Heap in one call", number: true, cell: boundText, key: (api) => api.bytes },
    compared && { title: "Growth", number: true, cell: (api) => growth(api.growth), key: (api) => api.growth },
    report.kind === "check" && { title: "Budget", number: true, cell: (api) => amount(api.budget) },
    { title: "Where", cell: place },
  ];
  const list = pagedTable(columns, apis, { open: apiDetails, page: 15 });
  if (apis[0].growth > 0) list.openFirst();
  const filter = (event) => list.show(apis.filter((api) => api.name.toLowerCase().includes(event.target.value.trim().toLowerCase())));
  const search = apis.length > 15 && el("div.tools", el("input", { type: "search", placeholder: "Search functions", "aria-label": "Search functions", input: filter }));
  return section("apis", "API footprints", el("p.faint", "The most bytes of heap that one call can take, with all that it calls."), search, list.node);
}

function ramSection() {
  const uses = report.targets.flatMap((target) => target.ram.map((use) => ({ ...use, target: target.name })));
  if (uses.length === 0) return null;
  const partColumns = [
    { title: "Part", cell: (part) => el("code", part.name), key: (part) => part.name },
    { title: "Bytes", number: true, cell: (part) => amount(part.bytes), key: (part) => part.bytes },
    { title: "Where", cell: place },
  ];
  const columns = [
    { title: "What", cell: (use) => use.name },
    targetColumn,
    { title: "Bytes", number: true, cell: boundText },
    { title: "Budget", number: true, cell: (use) => use.budget !== undefined && [meter(use.bytes, use.budget), amount(use.budget)] },
  ];
  const open = (use) => pagedTable(partColumns, use.parts, { page: 15 }).node;
  return section("ram", "Static RAM and stacks", pagedTable(columns, uses, { open, page: 15 }).node);
}
