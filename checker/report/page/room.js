// How much of each type's budget is left, and which fields took the rest from release to release.
/* global report, el, amount, pagedTable, meter, section, typeAt, typeLink, targetColumn */
/* exported roomSection */

const padWords = { struct: "padded in the struct", allocation: "padded at allocation", none: "a cap" };

function budgetText(room) {
  const promises = Object.entries(room.generations).map(([generation, size]) => `${generation} ${amount(size)}`);
  return padWords[room.pad] + (promises.length > 0 ? `: ${promises.join(", ")}` : "");
}

function roomLeftCell(step) {
  const mostFields = 3;
  if (step?.left === undefined) return null;
  const fields = step.fields.slice(0, mostFields).join(", ") + (step.fields.length > mostFields ? ", …" : "");
  return [step.left < 0 ? el("span.more", `${amount(-step.left)} over`) : amount(step.left), fields && el("span.faint", ` after ${fields}`)];
}

function roomSection() {
  const rooms = report.targets.flatMap((target) => target.room.map((room) => ({ ...room, target: target.name })));
  if (rooms.length === 0) return null;
  const releases = [...new Set(report.targets.flatMap((target) => target.releases)), ""];
  const stepIn = (room, release) => room.steps.find((step) => step.release === release);
  const name = (room) => {
    const type = typeAt(room.subject, room.target);
    return type ? typeLink(type, el("code", room.subject)) : room.subject;
  };
  const columns = [
    { title: "Type", cell: name, key: (room) => room.subject },
    targetColumn,
    { title: "Used now", cell: (room) => [meter(room.steps.at(-1).used, room.budget), `${amount(room.steps.at(-1).used)} of ${amount(room.budget)}`] },
    { title: "Budget", leads: true, cell: budgetText },
    ...releases.map((release) => ({
      title: release ? `Left in ${release}` : "Left now",
      number: true,
      cell: (room) => roomLeftCell(stepIn(room, release)),
      key: (room) => stepIn(room, release)?.left,
    })),
  ];
  return section("room", "Room left", pagedTable(columns, rooms, { page: 15 }).node);
}
