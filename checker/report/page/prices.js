// The price of each JavaScript operation, beside the newest release's that has one.
/* global report, el, amount, growth, pagedTable, section, onTarget */
/* exported pricesSection */

function priceTable(list) {
  const rise = (price, key) => (price.was ? price[key] - price.was[key] : 0);
  const keys = list.estimate ? ["each", "first_use"] : ["each", "first_use", "transient"];
  const largestRise = (price) => Math.max(...keys.map((key) => rise(price, key)));
  const titles = { each: "Each", first_use: "First use", transient: "While making it" };
  const figure = (key) => ({
    title: titles[key], number: true, key: (price) => price[key],
    cell: (price) => (rise(price, key) ? [`${amount(price.was[key])} → ${amount(price[key])} `, growth(rise(price, key))] : amount(price[key])),
  });
  const columns = [
    { title: "Operation", cell: (price) => price.what, key: (price) => price.what },
    { title: "Probe", cell: (price) => el("code", price.name), key: (price) => price.name },
    ...keys.map(figure),
  ];
  return [
    el("p", onTarget(list.target), `Bytes of heap, by the model ${list.model}`,
      list.release ? `, with what changed since release ${list.release}.` : ".", list.inexact && ` They are not exact: ${list.inexact}.`),
    pagedTable(columns, [...list.prices].sort((a, b) => largestRise(b) - largestRise(a)), { page: 12 }).node,
    list.absent.length > 0 && el("p.faint", `The engine lacks: ${list.absent.join(", ")}.`),
  ];
}

function pricesSection() {
  const lists = report.targets.map((target) => target.prices).filter(Boolean);
  return lists.length > 0 && section("prices", "Prices", lists.map(priceTable));
}
