// The top of each page: its answer in one sentence, and one picture.
/* global report, el, amount, growth, barChart, needsChart, planChart, traceChart, findingTitle, allTypes, changedTypes, typeLink,
   changeText, scriptsChart, prose, onTarget */
/* exported answerHeader */

function thenAndNow(label, was, now) {
  const bar = (size) => (size === undefined ? { text: "absent" } : { size });
  return [{ label, earlier: true, ...bar(was) }, { label: report.kind === "check" ? "This build" : "New", ...bar(now) }];
}

const costWords = {
  type: "size of one", site: "one request", api: "heap in one call", price: "heap for one", stack: "stack", "static-ram": "static RAM",
};

/** What was found to cost more than in a release, the largest first. */
function costsChart() {
  const costs = (report.costs ?? []).filter((cost) => cost.release && cost.now > cost.was && cost.about in costWords && cost.rule.endsWith("-grew"));
  const group = (cost) => ({
    title: [
      cost.level === "waived" && el("span.badge.waived", "waived"), el("b", onTarget(cost.target), cost.subject),
      el("span.faint", ` ${cost.priced && cost.about === "type" ? "heap for one" : costWords[cost.about]} `), growth(cost.now - cost.was),
    ],
    bars: thenAndNow(`Release ${cost.release}`, cost.was, cost.now),
  });
  return barChart({ caption: "What costs more, in bytes.", items: costs, group, rest: "#findings" });
}

/** A heap that shrank hurts apps whose own figures have not moved. */
function shrunkHeapsChart() {
  const heaps = report.targets.flatMap((target) => target.heaps.map((heap) => ({ ...heap, target: target.name })));
  const shrunk = heaps.filter((heap) => heap.release && heap.now !== null && heap.now < heap.was);
  const group = (heap) => ({
    title: [el("b", onTarget(heap.target), `heap '${heap.name}'`), " ", el("span.more", `−${amount(heap.was - heap.now)}`), el("span.faint", ` ${heap.item || "bytes"}`)],
    bars: thenAndNow(`Release ${heap.release}`, heap.was, heap.now),
  });
  return barChart({ caption: "What apps are given.", items: shrunk, group, rest: "#heaps" });
}

function largestTypesChart() {
  const present = allTypes.filter((type) => type.layout);
  const covered = present.filter((type) => type.covered);
  const types = (covered.length > 0 ? covered : present).sort((a, b) => b.layout.size - a.layout.size);
  const which = covered.length === 0 ? "" : report.kind === "check" ? " covered" : " allocated";
  const group = (type) => ({ bars: [{ label: [onTarget(type.target), typeLink(type)], size: type.layout.size }] });
  return barChart({ caption: `The largest${which} types: the size of one, in bytes.`, items: types, group, rest: "#types" });
}

function changedTypesChart() {
  const group = (type) => ({
    title: [typeLink(type), el("span.faint", " ", changeText(type), " "), growth(type.growth)],
    bars: thenAndNow("Old", type.was, type.layout?.size),
  });
  const items = changedTypes.filter((type) => type.isCompared);
  return barChart({ caption: "The largest changes: the size of one, in bytes.", items, group, rest: "#changes" });
}

function replayChart() {
  const group = (heap) => {
    const limit = { given: heap.size || undefined, over: !heap.fits };
    return {
      title: report.replays.length > 1 && el("b", heap.name),
      bars: [
        { label: "Live peak", size: heap.live_peak, ...limit },
        heap.failed_requests > 0 && { label: "Smallest heap", text: "not known, since requests failed" },
        heap.failed_requests === 0 && heap.need > 0 && { label: "Smallest heap", size: heap.need, ...limit },
        heap.size > 0 && { label: "Its heap", size: heap.size, earlier: true },
      ].filter(Boolean),
    };
  };
  const items = [...(report.replays ?? [])].sort((a, b) => a.fits - b.fits);
  const caption = "Bytes. The live peak counts blocks with their headers and rounding; the smallest heap that passed also holds the gaps between them.";
  return barChart({ caption, items, group, limit: "the heap's size", rest: "#replays" });
}

/** Losses come first. Where no heap and no app shows one, the things that cost more stand for it. */
function checkPicture() {
  const [heaps, apps] = [shrunkHeapsChart(), needsChart()];
  const hurtsAnApp = [...(report.apps ?? []), ...(report.fits ?? [])].some((app) => app.outcome === "grew");
  const charts = [heaps, !heaps && !hurtsAnApp && costsChart(), apps, scriptsChart()].filter(Boolean);
  return charts.length > 0 ? charts : largestTypesChart();
}

const pictures = {
  check: checkPicture,
  diff: () => changedTypesChart() ?? largestTypesChart(),
  snapshot: largestTypesChart,
  heap: () => traceChart(report.apps[0]),
  run: () => traceChart(report.apps[0]),
  replay: replayChart,
  padding: planChart,
};

function answerHeader() {
  const tone = report.is_conditional ? "conditional" : report.verdict;
  const mark = { pass: "✓ ", conditional: "! ", fail: "✗ ", inconclusive: "? " }[tone];
  const [gravest] = report.messages ?? [];
  const needsReading = gravest && tone !== "pass" && !["waived", "note"].includes(gravest.level);
  const caveat = ({ text, section }) => el("p.caveat", el("a", { href: `#${section}` }, prose(text)));
  return el("header", { class: tone },
    el("h1", mark, report.headline),
    needsReading && el("p.lead", el("a", { href: "#findings" }, findingTitle(gravest))),
    report.summary.map((line) => el("p", report.kind === "run" ? line : prose(line))),
    report.caveats?.map(caveat),
    pictures[report.kind]?.());
}
