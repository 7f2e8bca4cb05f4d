// The plan of `pad`: for each type, the room that it buys beside what apps pay for it.
/* global report, el, amount, pagedTable, section, place */
/* exported planChart, planSection, leftAloneSection */

/** Room runs to the left of each name, and price to the right, each on its own scale. */
function planChart() {
  const mostTypes = 40;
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
    el("figcaption.faint", "Room against price, in bytes; the dearest first. Each side has its own scale."),
    el("div.plan",
      el("b.plan-side.room", "Room"), el("span"), el("b.plan-side.price", `Price for ${payer}`),
      shown.map((type) => [room(type), el("code", type.name), price(type)])),
    types.length > mostTypes && el("a", { href: "#plan" }, `and ${amount(types.length - mostTypes)} more`));
}

function planSection() {
  if (!report.plan?.types.length) return null;
  const { types, apps } = report.plan;
  const mostApps = 4;
  const figure = (title, key) => ({ title, number: true, key, cell: (item) => amount(key(item)) });
  const named = { title: "Type", cell: (type) => [el("code", type.name), " ", el("span.faint", type.kept)], key: (type) => type.name };
  const typeColumns = [
    named,
    figure("Size", (type) => type.size),
    figure("Budget", (type) => type.budget),
    figure("Room", (type) => type.room),
    figure("A block pays", (type) => type.block_price),
    ...apps.slice(0, mostApps).map((app, index) => figure(`${app.name} pays`, (type) => type.prices[index])),
  ];
  const appColumns = [
    { title: "App", cell: (app) => app.name, key: (app) => app.name },
    figure("Peak", (app) => app.peak),
    figure("Pays", (app) => app.price),
    { title: "Share", number: true, cell: (app) => `${app.percent.toFixed(2)}%`, key: (app) => app.percent },
    { title: "From", cell: (app) => (app.measured ? "a run of the padded build" : "its counts") },
  ];
  return section("plan", "The plan", apps.length > 0 && pagedTable(appColumns, apps, { page: 10 }).node, pagedTable(typeColumns, types).node);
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
