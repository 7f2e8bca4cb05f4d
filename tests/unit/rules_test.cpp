// Each rule, on made-up snapshots: a change that breaks it, and the nearest one that does not.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <random>

#include "checker/accept/loosenings.hpp"
#include "checker/check/accounts.hpp"
#include "checker/check/check.hpp"
#include "checker/formats/readers.hpp"
#include "checker/support/files.hpp"
#include "contract/waivers_file.hpp"
#include "contract/yaml.hpp"
#include "tests/unit/made_up.hpp"
#include "tests/unit/made_up_code.hpp"

namespace memcontract::made_up {
namespace {

using model::Snapshot;

contract::Contract contract_with(const std::string& keys) {
  return contract::parse_contract("version: 1\ntargets: {watch: {build: build}}\n" + keys, "memcontract.yaml",
                                  "/", check::known_rules());
}

/// A build and the keys of its contract.
struct Version {
  Snapshot snapshot;
  std::string keys;
};

struct Checked {
  check::CheckResult result;

  /// "error type-grew t, warning new-allocation make", gravest first.
  [[nodiscard]] std::string findings() const {
    std::vector<std::string> lines;
    lines.reserve(result.findings.size());
    for (const check::Finding& finding : result.findings) {
      const std::string_view level = finding.waiver ? "waived" : contract::severity_name(finding.severity);
      lines.push_back(fmt::format("{} {} {}", level, check::rule_of(finding.rule).name, finding.subject));
    }
    return fmt::format("{}", fmt::join(lines, ", "));
  }

  [[nodiscard]] std::string outcome(check::ItemKind kind, const std::string& subject) const {
    std::vector<std::string_view> outcomes;
    for (const check::Account& account : result.targets.front().ledger) {
      if (account.kind == kind && account.subject == subject)
        outcomes.push_back(model::outcome_name(account.judgement.outcome));
    }
    return fmt::format("{}", fmt::join(outcomes, ", "));
  }

  [[nodiscard]] std::string proposals() const {
    std::vector<std::string> lines;
    for (const check::CauseGroup& group : result.causes)
      std::ranges::transform(group.proposals, std::back_inserter(lines), contract::waiver_yaml);
    return fmt::format("{}", fmt::join(lines, "\n"));
  }

  /// The findings with their causes, the proposals, and every outcome.
  [[nodiscard]] std::string decisions() const {
    std::string text = findings() + proposals();
    for (const check::Finding& finding : result.findings) text += finding.cause->key;
    for (const check::Account& account : result.targets.front().ledger)
      text += model::outcome_name(account.judgement.outcome);
    return text;
  }
};

/// It also requires that the order in which the rules run changes nothing.
Checked checked(const Version& was, const Version& now, std::vector<replay::Prediction> predictions = {}) {
  const contract::Contract then = contract_with(was.keys);
  const contract::Contract today = contract_with(now.keys);
  model::Baseline baseline = model::freeze(then, then.targets[0], was.snapshot);
  baseline.release = "1.0";
  check::TargetInput input = {today.targets.data(), now.snapshot, {baseline}};
  if (!predictions.empty()) input.predictions["1.0"] = std::move(predictions);
  Checked in_order = {check::check(today, {input})};
  std::vector<const check::Rule*> rules(check::all_rules().rbegin(), check::all_rules().rend());
  std::mt19937 random(1);
  for (int round = 0; round < 4; ++round) {
    CHECK(Checked{check::check(today, {input}, {.rules = rules})}.decisions() == in_order.decisions());
    std::ranges::shuffle(rules, random);
  }
  return in_order;
}

Checked unchanged(const Version& version) {
  return checked(version, version);
}

/// The type `t` with a 4-byte field for each letter, allocated in make().
Snapshot allocating(const std::string& letters) {
  const model::Type type = words("t", letters);
  Snapshot snapshot = snapshot_of({type}, {allocation(type)});
  snapshot.asserted = {"t"};
  return snapshot;
}

model::Allocation buffer(const std::string& function, Bytes fixed, Bytes per_item = 0) {
  return {.file = "a.c",
          .line = 3,
          .function = function,
          .allocator = "malloc",
          .fixed = fixed,
          .per_item = per_item};
}

/// Each app has `blocks` blocks of the type at its peak.
Snapshot with_apps(Snapshot snapshot, const std::vector<std::string>& names, std::int64_t blocks) {
  const Bytes size = snapshot.types.front().size;
  for (const std::string& name : names) {
    snapshot.workloads.push_back(
        {.name = name,
         .heap = {.complete = true,
                  .live_peak = size * blocks,
                  .high_water = size * blocks,
                  .at_peak = {{.type = "t", .size = size, .blocks = blocks, .bytes = size * blocks}}}});
  }
  return snapshot;
}

constexpr const char* two_apps = "workloads: {clock: {run: [clock]}, game: {run: [game]}}\n";

TEST_CASE("the rules are listed in the order of their ids, and each says what to do") {
  for (std::size_t index = 0; index < check::all_rules().size(); ++index) {
    const check::Rule& rule = *check::all_rules()[index];
    CHECK(static_cast<std::size_t>(rule.id) == index);
    CHECK(check::find_rule(rule.name) == &rule);
    CHECK_FALSE(rule.advice.empty());
  }
  CHECK(check::all_rules().back()->id == check::RuleId::waiver_unused);
}

TEST_CASE("the ledger refuses to close while something has no outcome") {
  const model::Type judged = words("judged", "a");
  const model::Type skipped = words("skipped", "a");
  check::Accounts accounts;
  accounts.open("1.0", {&judged, &skipped});
  accounts.settle(&judged, {model::Outcome::grew});
  accounts.settle(&judged, {model::Basis::unchanged});
  CHECK_THROWS_WITH_AS(accounts.close(), "no rule judged the type 'skipped' against release 1.0",
                       check::UnbalancedLedger);
  const model::Type stranger = words("stranger", "a");
  CHECK_THROWS_AS(accounts.settle(&stranger, {model::Outcome::gone}), check::UnbalancedLedger);
  accounts.open("1.0", {&judged});
  accounts.settle(&judged, {model::Outcome::gone});
  accounts.close();
  CHECK(accounts.take().front().judgement.outcome == model::Outcome::grew);
}

TEST_CASE("a build in which nothing is covered is inconclusive, unless a release covered something") {
  const Snapshot nothing = snapshot_of({words("t", "a")});
  CHECK(unchanged({nothing}).result.verdict == check::Verdict::inconclusive);
  CHECK(unchanged({nothing}).outcome(check::ItemKind::type, "t") == "not covered");
  const Checked last_site_gone = checked({allocating("a")}, {nothing});
  CHECK(last_site_gone.result.verdict == check::Verdict::pass);
}

TEST_CASE("type-grew") {
  CHECK(checked({allocating("ab")}, {allocating("a")}).outcome(check::ItemKind::type, "t") == "held");
  const Checked grown = checked({allocating("a")}, {allocating("ab")});
  CHECK(grown.findings() == "error type-grew t");
  CHECK(grown.outcome(check::ItemKind::type, "t") == "grew");
  CHECK(grown.outcome(check::ItemKind::site, "make") == "grew");
  const std::string waiver = "waivers: [{rule: type-grew, subject: t, up_to: 8, reason: More.}]";
  CHECK(checked({allocating("a")}, {allocating("ab"), waiver}).findings() == "waived type-grew t");
  CHECK(checked({allocating("a")}, {allocating("abc"), waiver}).findings() == "error type-grew t");
}

TEST_CASE("type-grew has one cause and one waiver for a type and the structs that contain it") {
  const auto nested = [](const std::string& letters) {
    const model::Type inner = words("inner", letters);
    const model::Type left = record("left", {holding("x", inner)});
    const model::Type right = record("right", {holding("y", inner), scalar("z", 4)});
    return snapshot_of({inner, left, right},
                       {allocation(left, "make_left"), allocation(right, "make_right")});
  };
  const Checked grown = checked({nested("a")}, {nested("ab")});
  REQUIRE(grown.result.causes.size() == 1);
  CHECK(grown.result.causes[0].effects.size() == 2);
  CHECK(grown.outcome(check::ItemKind::type, "inner") == "grew");
  CHECK(checked({nested("a")}, {nested("ab"), "waivers:\n" + grown.proposals()}).result.verdict ==
        check::Verdict::pass);
}

TEST_CASE("a grown type that goes to what looks like an allocator is inconclusive") {
  const auto build = [](const std::string& letters) {
    Snapshot snapshot = snapshot_of({words("t", letters)}, {buffer("other", 8)});
    snapshot.unlisted = {{.type = snapshot.types[0].ref(), .allocator = "os_get", .argument = 1}};
    return snapshot;
  };
  CHECK(unchanged({build("a")}).result.verdict == check::Verdict::pass);
  CHECK(checked({build("a")}, {build("ab")}).result.verdict == check::Verdict::inconclusive);
  CHECK(checked({build("a")}, {build("ab"), "types: {t: {tier: internal}}"}).result.verdict ==
        check::Verdict::pass);
}

TEST_CASE("allocation-grew") {
  const auto asking_for = [](const Function& function, const std::string& keys = "") {
    return Version{compiled({function}), keys};
  };
  CHECK(checked(asking_for({"f", {{64}}}), asking_for({"f", {{60}}})).findings().empty());
  CHECK(checked(asking_for({"f", {{64}}}), asking_for({"renamed", {{64}}})).findings().empty());
  const Version was = asking_for({"f", {{8, 4}}});
  const Checked grown = checked(was, asking_for({"f", {{24, 4}}}));
  CHECK(grown.findings() == "error allocation-grew f");
  CHECK(grown.proposals().find("* 4 + 24\"}") != std::string::npos);
  const std::string waiver =
      "waivers: [{rule: allocation-grew, subject: f, up_to: 24 + 4 * n, reason: A header.}]";
  CHECK(checked(was, asking_for({"f", {{24, 4}}}, waiver)).findings() == "waived allocation-grew f");
  // With one item this is no larger than what was accepted, and with many it is.
  CHECK(checked(was, asking_for({"f", {{8, 20}}}, waiver)).findings() == "error allocation-grew f");
}

TEST_CASE("api-grew and new-allocation") {
  const auto with_requests = [](std::size_t count) {
    return Version{compiled({{"open", std::vector<Request>(count, {8})}}, {"open"}), "apis: {open: {}}"};
  };
  CHECK(unchanged(with_requests(2)).outcome(check::ItemKind::api, "open") == "held");
  CHECK(checked(with_requests(3), with_requests(2)).findings().empty());
  const Checked grown = checked(with_requests(2), with_requests(3));
  CHECK(grown.findings() == "error api-grew open, warning new-allocation open");
  CHECK(grown.outcome(check::ItemKind::api, "open") == "grew");
}

TEST_CASE("new-heap-type") {
  const model::Type type = words("t", "a");
  const Checked added = checked({snapshot_of({type}, {buffer("f", 8)})},
                                {snapshot_of({type}, {buffer("f", 8), allocation(type)})});
  CHECK(added.findings() == "warning new-heap-type t");
  CHECK(added.outcome(check::ItemKind::type, "t") == "new");
}

TEST_CASE("what another reader gave for the same source is never a finding, and an edit still is") {
  const auto read = [](const std::vector<Function>& functions, int reader) {
    Version version = {compiled(functions, {"f"}), "apis: {f: {}}"};
    version.snapshot.code->is_of_other_reader = reader != 0;
    return version;
  };
  const Version was = read({{"f", {{8}}, 100}}, 1);
  for (const std::vector<Request>& requests : {std::vector<Request>{{16}}, {{8}, {8}}, {{8, 4}}}) {
    const Checked misread = checked(was, read({{"f", requests, 100}}, 0));
    CHECK(misread.findings() == "warning baseline-outdated 1.0");
    CHECK(misread.outcome(check::ItemKind::api, "f") == "not covered");
    CHECK(checked(was, read({{"f", requests, 101}}, 0)).result.verdict == check::Verdict::fail);
  }
  CHECK(checked(was, read({{"f", {{8}}, 100}, {"other", {}, 102}}, 0)).findings().empty());
}

TEST_CASE("what another reader measured is set aside, with one warning") {
  const contract::Contract contract = contract_with("stack: {main: {}}\n" + std::string(two_apps));
  const auto measured = [](Bytes stack, std::int64_t blocks) {
    Snapshot snapshot = with_apps(allocating("ab"), {"clock", "game"}, blocks);
    snapshot.stacks = {{.name = "main", .bytes = stack, .path = {{"main", "a.c", 1, stack}}}};
    return snapshot;
  };
  const auto findings = [&](const formats::Readers& readers) {
    model::Baseline baseline = model::freeze(contract, contract.targets[0], measured(64, 10));
    baseline.release = "1.0";
    formats::set_aside_other_readings(baseline, readers);
    return Checked{check::check(contract, {{contract.targets.data(), measured(72, 11), {baseline}}})}
        .findings();
  };
  CHECK(findings(formats::todays_readers) ==
        "error workload-grew clock, error workload-grew game, warning stack-grew main");
  CHECK(findings({}) == "warning baseline-outdated 1.0");
}

TEST_CASE("group-grew") {
  const auto only = [](const model::Type& type) {
    return snapshot_of({type}, {allocation(type, "make_" + type.name)});
  };
  const Version was = {only(words("old", "abcd"))};
  const Snapshot now = only(words("part", "xy", "b.h"));
  CHECK(checked(was, {now, "groups: {g: {was: {old: 1}, now: {part: 2}}}"}).findings() ==
        "note group-grew g");
  const Checked grown = checked(was, {now, "groups: {g: {was: {old: 1}, now: {part: 3}}}"});
  CHECK(grown.findings() == "error group-grew g");
  CHECK(grown.outcome(check::ItemKind::type, "part") == "grew");
}

TEST_CASE("heap-shrank") {
  const auto giving = [](Bytes bytes, Bytes item_size = 0, const std::string& keys = "") {
    Snapshot snapshot = allocating("a");
    snapshot.heaps = {{.name = "h", .source = "the array h", .bytes = bytes, .item_size = item_size}};
    return Version{snapshot, "heaps: {h: {symbol: h, margin: 8}}\n" + keys};
  };
  CHECK(checked(giving(1000), giving(2000)).outcome(check::ItemKind::heap, "h") == "held");
  CHECK(checked(giving(1000), giving(992)).findings().empty());
  const Checked shrunk = checked(giving(1000), giving(991));
  CHECK(shrunk.findings() == "error heap-shrank h");
  CHECK(shrunk.outcome(check::ItemKind::heap, "h") == "grew");
  const std::string waiver = "waivers:\n" + shrunk.proposals();
  CHECK(checked(giving(1000), giving(991, 0, waiver)).result.verdict == check::Verdict::pass);
  CHECK(checked(giving(1000), giving(990, 0, waiver)).result.verdict == check::Verdict::fail);
  CHECK(checked(giving(1000, 4), giving(1000, 8)).findings() == "error heap-shrank h");
  CHECK(checked(giving(1000, 8), giving(500, 4)).findings().empty());
  CHECK(checked({allocating("a")}, giving(10)).outcome(check::ItemKind::heap, "h") == "not covered");
  CHECK(checked(giving(10), {allocating("a")}).outcome(check::ItemKind::heap, "h") == "gone");
}

TEST_CASE("price-grew") {
  const auto priced = [](Bytes start, Bytes each, Bytes first_use, const std::string& inexact = "") {
    Snapshot snapshot = allocating("a");
    snapshot.prices = {
        .inexact = inexact,
        .prices = {{.name = "start", .first_use = {start, start}},
                   {.name = "bound", .each = {each, each}, .first_use = {first_use, first_use}}}};
    return Version{snapshot, "prices: {run: [run, '{script}']}"};
  };
  CHECK(checked(priced(200, 24, 0), priced(200, 24, 0)).outcome(check::ItemKind::price, "bound") == "held");
  CHECK(checked(priced(200, 24, 0), priced(200, 64, 0)).findings() == "error price-grew bound");
  CHECK(checked(priced(200, 24, 0), priced(208, 24, 0)).findings() == "error price-grew start");
  CHECK(checked(priced(200, 24, 0), priced(200, 64, 0, "garbage")).findings() == "warning price-grew bound");
  // What is now made on first use was made at the start.
  CHECK(checked(priced(200, 24, 0), priced(150, 24, 50)).findings().empty());
  CHECK(checked(priced(200, 24, 0), priced(150, 24, 51)).findings() == "error price-grew bound");
  CHECK(checked({allocating("a")}, priced(200, 24, 0)).outcome(check::ItemKind::price, "bound") ==
        "not covered");
}

TEST_CASE("static-ram-grew and stack-grew") {
  const auto using_ram = [](Bytes ram, Bytes stack) {
    Snapshot snapshot = allocating("a");
    snapshot.static_ram = {.bytes = ram};
    snapshot.stacks = {
        {.name = "task", .bytes = stack, .path = {{.function = "task", .file = "a.c", .bytes = stack}}}};
    return Version{snapshot, "static_ram: {}\nstack: {task: {}}"};
  };
  CHECK(checked(using_ram(100, 40), using_ram(96, 32)).findings().empty());
  CHECK(checked(using_ram(100, 40), using_ram(104, 40)).findings() == "warning static-ram-grew static_ram");
  CHECK(checked(using_ram(100, 40), using_ram(100, 48)).findings() == "warning stack-grew task");
}

TEST_CASE("workload-grew follows the type that explains it, and one waiver clears both") {
  const Version was = {with_apps(allocating("a"), {"clock", "game"}, 100), two_apps};
  const Snapshot now = with_apps(allocating("ab"), {"clock", "game"}, 100);
  const Checked grown = checked(was, {now, two_apps});
  CHECK(grown.result.findings.size() == 3);
  CHECK(grown.result.causes.size() == 1);
  CHECK(grown.result.causes[0].endangered_apps == std::vector<std::string>{"clock", "game"});
  const auto verdict = [&](const std::string& keys) {
    return checked(was, {now, two_apps + keys}).result.verdict;
  };
  CHECK(verdict("waivers: [{rule: type-grew, subject: t, accepted: {bytes: 8, apps: 400}, reason: So.}]") ==
        check::Verdict::pass);
  CHECK(verdict("waivers: [{rule: type-grew, subject: t, up_to: 8, apps: 400, reason: So.}]") ==
        check::Verdict::pass);
  CHECK(verdict("waivers: [{rule: type-grew, subject: t, up_to: 8, reason: No word of apps.}]") ==
        check::Verdict::fail);
  CHECK(verdict("waivers: [{rule: type-grew, subject: t, up_to: 8, apps: 399, reason: Too low.}]") ==
        check::Verdict::fail);

  const std::string reserve = "reserve: {total: 400}\n";
  const std::string granting = checked(was, {now, two_apps + reserve}).proposals();
  CHECK(granting.find(R"(accepted: 4 to 8, since: "1.0", grants: {"1.0": 400},)") != std::string::npos);
  CHECK(verdict(reserve + "waivers:\n" + granting) == check::Verdict::pass);
}

TEST_CASE("apps that grew for no known reason are one cause") {
  const Version was = {with_apps(allocating("a"), {"clock", "game"}, 100), two_apps};
  const Snapshot now = with_apps(allocating("a"), {"clock", "game"}, 110);
  const Checked grown = checked(was, {now, two_apps});
  CHECK(grown.findings() == "error workload-grew clock, error workload-grew game");
  REQUIRE(grown.result.causes.size() == 1);
  CHECK(grown.result.causes[0].proposals.size() == 1);
  CHECK(checked(was, {now, two_apps + ("reserve: {total: 1 KiB}\nwaivers:\n" + grown.proposals())})
            .result.verdict == check::Verdict::pass);
  CHECK(checked(was, {allocating("a"), two_apps}).outcome(check::ItemKind::app, "game") == "not covered");
}

TEST_CASE("predicted-growth") {
  const Version same = {allocating("a")};
  CHECK(checked(same, same, {{.trace = "traces/game"}}).findings().empty());
  CHECK(checked(same, same, {{.trace = "traces/game", .shortfall = 8}}).findings() ==
        "warning predicted-growth game");
}

TEST_CASE("layout-changed") {
  const std::string keys = "types: {t: {frozen: true}}";
  CHECK(checked({allocating("ab"), keys}, {allocating("ax"), keys}).findings().empty());
  CHECK(checked({allocating("ab"), keys}, {allocating("ba"), keys}).findings() == "error layout-changed t");
}

TEST_CASE("budget-raised") {
  const Version was = {allocating("a"), "types: {t: 8}"};
  CHECK(checked(was, {allocating("a"), "types: {t: 4}"}).findings().empty());
  CHECK(checked(was, {allocating("a"), "types: {t: 12}"}).findings() == "error budget-raised t");
  CHECK(checked(was, {allocating("a")}).findings() == "error budget-raised t");
  CHECK(checked({compiled({{"open", {{8}}}}, {"open"}), "apis: {open: 8}"},
                {compiled({{"open", {{8}}}}, {"open"}), "apis: {open: 16}"})
            .findings() == "error budget-raised open");
}

TEST_CASE("over-budget") {
  CHECK(unchanged({allocating("ab"), "types: {t: 8}"}).findings().empty());
  CHECK(unchanged({allocating("ab"), "types: {t: 4}"}).findings() == "error over-budget t");
  CHECK(unchanged({compiled({{"open", {{8}, {8}}}}, {"open"}), "apis: {open: 15}"}).findings() ==
        "error over-budget open");
}

TEST_CASE("padding-missing and padding-moved-field") {
  const auto padded = [](std::optional<model::Padding> padding) {
    Version version = {allocating("ab"), "types: {t: {budget: 8, pad: struct}}"};
    version.snapshot.types[0].padding = std::move(padding);
    return unchanged(version).findings();
  };
  CHECK(padded(model::Padding{.key = "t", .budget = 8, .used = 8}).empty());
  CHECK(padded(std::nullopt) == "error padding-missing t");
  CHECK(padded(model::Padding{.key = "t", .budget = 4, .used = 4}) == "error padding-missing t");
  CHECK(padded(model::Padding{.key = "t", .budget = 8, .used = 8, .moved = {{"b", 8}}}) ==
        "error padding-moved-field t");
}

TEST_CASE("raw-allocation") {
  Version version = {allocating("a"), "types: {t: {budget: 8, pad: allocation}}"};
  CHECK(unchanged(version).findings() == "error raw-allocation t");
  version.snapshot.allocations[0].uses[0].promised = true;
  CHECK(unchanged(version).findings().empty());
}

TEST_CASE("type-missing and assert-missing") {
  CHECK(unchanged({allocating("a"), "types: {other: {}}"}).findings() == "error type-missing other");
  CHECK(unchanged({allocating("a"), "apis: {other: {}}"}).findings() == "error type-missing other");
  Version version = {allocating("a"), "types: {t: 8}"};
  CHECK(unchanged(version).findings().empty());
  version.snapshot.asserted.clear();
  CHECK(unchanged(version).findings() == "warning assert-missing t");
}

TEST_CASE("reserve-exceeded") {
  CHECK(unchanged({allocating("a"), "reserve: {total: 64, grants: {\"1.0\": 64}}"}).findings().empty());
  CHECK(unchanged({allocating("a"), "reserve: {total: 64, grants: {\"1.0\": 65}}"}).findings() ==
        "error reserve-exceeded 1.0");
}

TEST_CASE("waiver-unused and waiver-unexplained") {
  const auto waiver = [](const std::string& reason) {
    return "waivers: [{rule: type-grew, subject: t, up_to: 8, reason: " + reason + "}]";
  };
  CHECK(unchanged({allocating("a"), waiver("More.")}).findings() == "warning waiver-unused t");
  CHECK(checked({allocating("a")}, {allocating("ab"), waiver("Say why here.")}).findings() ==
        "warning waiver-unexplained t, waived type-grew t");
}

TEST_CASE("contract-loosened takes a key that it does not know for a loosening") {
  const auto findings = [](const std::string& added) {
    const contract::Contract then = contract_with("");
    contract::Contract now = then;
    now.document = contract::yaml::parse(
        contract::decode_source("version: 1\ntargets: {watch: {build: build}}\n" + added, "now"));
    const accept::Loosenings loosenings(then, now, "main");
    return Checked{
        check::check(loosenings.enforced(), {},
                     {.report_loosenings = std::bind_front(&accept::Loosenings::report, &loosenings)})}
        .findings();
  };
  CHECK(findings("types: {t: {frozen: true}}").empty());
  CHECK(findings("future: 1") == "error contract-loosened future");
  CHECK(findings("types: {t: {frozen: true, future: 1}}") == "error contract-loosened types.t.future");
}

}  // namespace
}  // namespace memcontract::made_up
