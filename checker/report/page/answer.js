// The top of each page: its answer in one sentence, and one picture.
/* global report, el, amount, growth, barChart, needsChart, planChart, traceChart, findingTitle, allTypes, changedTypes, typeLink */
/* exported answerHeader */

const thenAndNow = (label, was, now) => [{ label, size: was, earlier: true }, { label: report.kind === "check" ? "This build" : "New", size: now }];

const costWords = {
  type: "size of one", site: "one request", api: "heap in one call", price: "heap for one", stack: "stack", "static-ram": "static RAM",
};

/** What was found to cost more than in a release, the largest first. */
function costsChart() {
  const costs = (report.costs ?? []).filter((cost) => cost.release && cost.now > cost.was && cost.about in costWords && cost.rule.endsWith("-grew"));
  const group = (cost) => ({
    title: [el("b", cost.subject), el("span.faint", ` ${cost.priced && cost.about === "type" ? "heap for one" : costWords[cost.about]} `), growth(cost.now - cost.was)],
    bars: thenAndNow(`Release ${cost.release}`, cost.was, cost.now),
  });
  return barChart({ caption: "What costs more, in bytes. No app was run.", items: costs, group, rest: "#findings" });
}

/** A heap that shrank hurts apps whose own figures have not moved. */
function shrunkHeapsChart() {
  const shrunk = report.targets.flatMap((target) => target.heaps).filter((heap) => heap.release && heap.now !== null && heap.now < heap.was);
  const group = (heap) => ({
    title: [el("b", `heap '${heap.name}'`), " ", el("span.more", `−${amount(heap.was - heap.now)}`), el("span.faint", ` ${heap.item || "bytes"}`)],
    bars: thenAndNow(`Release ${heap.release}`, heap.was, heap.now),
  });
  return barChart({ caption: "What apps are given.", items: shrunk, group, rest: "#heaps" });
}

function largestTypesChart() {
  const present = allTypes.filter((type) => type.layout);
  const covered = present.filter((type) => type.covered);
  const types = (covered.length > 0 ? covered : present).sort((a, b) => b.layout.size - a.layout.size);
  const which = covered.length === 0 ? "" : report.kind === "check" ? " covered" : " allocated";
  const group = (type) => ({ bars: [{ label: typeLink(type), size: type.layout.size }] });
  return barChart({ caption: `The largest${which} types: the size of one, in bytes.`, items: types, group, rest: "#types" });
}

function changedTypesChart() {
  const group = (type) => ({
    title: [typeLink(type), el("span.faint", ` ${type.change} `), growth(type.growth)],
    bars: thenAndNow("Old", type.was ?? 0, type.layout?.size ?? 0),
  });
  return barChart({ caption: "The largest changes: the size of one, in bytes.", items: changedTypes, group, rest: "#changes" });
}

function replayChart() {
  const group = (heap) => {
    const limit = { given: heap.size || undefined, over: !heap.fits };
    return {
      title: report.replays.length > 1 && el("b", heap.name),
      bars: [
        { label: "Live peak", size: heap.live_peak, ...limit },
        heap.need > 0 && { label: "Smallest heap", size: heap.need, ...limit },
        heap.size > 0 && { label: "Its heap", size: heap.size, earlier: true },
      ].filter(Boolean),
    };
  };
  const items = [...(report.replays ?? [])].sort((a, b) => a.fits - b.fits);
  const caption = "Bytes. The live peak counts blocks with their headers and rounding; the smallest heap that passed also holds the gaps between them.";
  return barChart({ caption, items, group, limit: "the heap's size", rest: "#replays" });
}

function checkPicture() {
  const heaps = shrunkHeapsChart();
  const apps = needsChart();
  return apps || heaps ? [apps, heaps] : costsChart() ?? largestTypesChart();
}

const pictures = {
  check: checkPicture,
  diff: () => changedTypesChart() ?? largestTypesChart(),
  snapshot: largestTypesChart,
  heap: () => traceChart(report.apps[0]),
  replay: replayChart,
  padding: planChart,
};

function answerHeader() {
  const mark = { pass: "✓ ", fail: "✗ ", inconclusive: "? " }[report.verdict];
  const [gravest] = report.messages ?? [];
  const blocksMerge = gravest && report.verdict !== "pass";
  return el("header", { class: report.verdict },
    el("h1", mark, report.headline),
    blocksMerge && el("p.lead", el("a", { href: "#findings" }, findingTitle(gravest))),
    report.summary.map((line) => el("p", line)),
    pictures[report.kind]?.());
}
