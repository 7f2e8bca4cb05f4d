// The plan of `pad`: for each type, the room that it buys beside what apps pay for it.
/* global report, el, amount, pagedTable, section, place */
/* exported planChart, planSection, leftAloneSection, filesSection */

/** Room runs to the left of each name, and price to the right, each on its own scale. */
function planChart() {
  const mostTypes = 8;
  const { types, apps } = report.plan;
  if (types.length === 0) return null;
  const priceOf = (type) => (apps.length > 0 ? type.prices[0] : type.block_price);
  const payer = apps.length > 0 ? apps[0].name : "one block";
  const shown = [...types].sort((a, b) => priceOf(b) - priceOf(a) || b.room - a.room).slice(0, mostTypes);
  const side = (kind, valueOf) => {
    const most = Math.max(1, ...shown.map(valueOf));
    return (type) =>
      el(`span.plan-side.${kind}`, { role: "img", "aria-label": `${kind}: ${amount(valueOf(type))} bytes` },
        valueOf(type) > 0 && el("span.plan-bar", { style: `width:calc((100% - 3.5em) * ${(valueOf(type) / most).toFixed(4)})` }),
        el("span.number", amount(valueOf(type))));
  };
  const [room, price] = [side("room", (type) => type.room), side("price", priceOf)];
  return el("figure",
    el("figcaption.faint", `Room against its price for ${payer}, in bytes; the dearest first. Each side has its own scale.`),
    el("div.plan",
      el("b.plan-side.room", "Room"), el("span.plan-gap"), el("b.plan-side.price", "Price"),
      shown.map((type) => [el("code", type.name), room(type), price(type)])),
    types.length > mostTypes && el("a", { href: "#plan" }, `and ${amount(types.length - mostTypes)} more`));
}

const planFigure = (title, key) => ({ title, number: true, key, cell: (item) => amount(key(item)) });

function payingAppsTable(apps) {
  const columns = [
    { title: "App", cell: (app) => app.name, key: (app) => app.name },
    planFigure("Peak", (app) => app.peak),
    { ...planFigure("Pays", (app) => app.price), cell: (app) => `${app.measured ? "" : "about "}${amount(app.price)}` },
    { title: "Share", number: true, cell: (app) => `${app.percent.toFixed(2)}%`, key: (app) => app.percent },
    { title: "From", cell: (app) => (app.measured ? "a run of the padded build" : "its counts") },
  ];
  return pagedTable(columns, apps, { page: 10 }).node;
}

/** With what one app pays for each type, and the dearest first. */
function plannedTypesTable({ types, apps }, appIndex) {
  const appPrice = (type) => type.prices[appIndex] ?? 0;
  const columns = [
    { title: "Type", cell: (type) => [el("code", type.name), " ", el("span.faint", type.kept)], key: (type) => type.name },
    planFigure("Size", (type) => type.size),
    planFigure("Budget", (type) => type.budget),
    planFigure("Room", (type) => type.room),
    planFigure("A block pays", (type) => type.block_price),
    apps.length > 0 && planFigure("The app pays", appPrice),
  ];
  return pagedTable(columns, [...types].sort((a, b) => appPrice(b) - appPrice(a) || b.block_price - a.block_price), { page: 15 }).node;
}

function planSection() {
  if (!report.plan?.types.length) return null;
  const { apps } = report.plan;
  const types = el("div", plannedTypesTable(report.plan, 0));
  const change = (event) => types.replaceChildren(plannedTypesTable(report.plan, event.target.selectedIndex));
  const choice = el("div.tools", el("label", "Prices for ", el("select", { change }, apps.map((app) => el("option", app.name)))));
  return section("plan", "The plan", apps.length > 0 && [payingAppsTable(apps), choice], types);
}

function filesSection() {
  if (!report.plan?.files.length) return null;
  const { files, written } = report.plan;
  return section("files", written ? "Files written" : "Files to write", pagedTable([{ title: "File", cell: (file) => place({ file }) }], files, { page: 10 }).node);
}

function leftAloneSection() {
  if (!report.plan?.left_alone.length) return null;
  const counts = new Map();
  for (const { reason } of report.plan.left_alone) counts.set(reason, (counts.get(reason) ?? 0) + 1);
  const rarestFirst = [...report.plan.left_alone].sort((a, b) => counts.get(a.reason) - counts.get(b.reason));
  const columns = [
    { title: "Type", cell: (type) => [el("code", type.name), " ", place(type)], key: (type) => type.name },
    { title: "Why", cell: (type) => type.reason, key: (type) => type.reason },
  ];
  return section("left-alone", "Left alone", pagedTable(columns, rarestFirst, { page: 20 }).node);
}
