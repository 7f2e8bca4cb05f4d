#include "checker/check/check.hpp"

#include <doctest/doctest.h>

#include <random>

#include "checker/diff/price.hpp"
#include "checker/model/holes.hpp"
#include "tests/unit/made_up.hpp"
#include "tests/unit/made_up_code.hpp"

namespace memcontract::made_up {
namespace {

struct Firmware {
  contract::Contract contract = {.targets = {{.name = "watch", .heap = {.name = "custom", .unit = 16}}}};

  check::CheckResult check_against(const model::Snapshot& was, const model::Snapshot& now) {
    model::Baseline baseline = model::freeze(contract, contract.targets[0], was);
    baseline.release = "1.0";
    return check::check(contract, {{contract.targets.data(), now, {baseline}}});
  }
};

/// A function for each count, which allocates so many objects of the type at once.
model::Snapshot allocating_objects(const model::Type& type, const std::vector<std::uint64_t>& counts) {
  std::vector<Function> functions;
  functions.reserve(counts.size());
  for (const std::uint64_t count : counts)
    functions.push_back({"make_" + std::to_string(count), {{.objects = count}}});
  return compiled(functions, {}, {type});
}

TEST_CASE("releases sort as versions do") {
  const std::vector<std::string> names = {"0.9", "1.0-rc2", "1.0-rc10", "1.0", "v1.2",
                                          "1.9", "1.9.1",   "1.10",     "10.0"};
  for (std::size_t i = 0; i < names.size(); ++i) {
    for (std::size_t j = 0; j < names.size(); ++j)
      CHECK(model::release_before(names[i], names[j]) == (i < j));
  }
}

TEST_CASE("a costlier length is found whenever trying every length finds one") {
  std::mt19937 random(1);
  const auto upto = [&](int most) { return static_cast<Bytes>(random() % (most + 1)); };
  const auto any_heap = [&] {
    if (upto(5) == 0) return *contract::find_heap_model(upto(1) == 0 ? "esp-idf" : "esp-idf-big");
    return contract::HeapModel{"custom", upto(8), 1 + upto(15), upto(40), upto(3) == 0};
  };
  int absorbed = 0;
  for (int round = 0; round < 1500; ++round) {
    const diff::Price was = {any_heap(), upto(40), upto(4) * 4, Bytes{1} << upto(3)};
    const diff::Price now = {upto(3) == 0 ? any_heap() : was.heap, was.fixed + upto(6),
                             std::max<Bytes>(was.per_item + upto(4) / 4 - upto(4) / 4, 0), was.round_to};
    if (const auto length = diff::costlier_length(was, now)) {
      REQUIRE(now.cost(*length) > was.cost(*length));
      continue;
    }
    ++absorbed;
    bool costlier = false;
    for (int n = 0; n < 3000; ++n) costlier = costlier || now.cost(n) > was.cost(n);
    REQUIRE_FALSE(costlier);
  }
  CHECK(absorbed > 100);
}

TEST_CASE("code that could not be read leaves growth open") {
  const model::Type was = words("t", "a");
  model::Type now = words("t", "ab");
  // A build in which nothing is covered would be inconclusive in any case.
  const model::Type other = words("other", "a");
  const auto unallocated = [&](Firmware firmware) {
    return firmware.check_against(snapshot_of({other, was}, {allocation(other)}),
                                  snapshot_of({other, now}, {allocation(other)}));
  };
  CHECK(unallocated({}).verdict == check::Verdict::pass);
  const auto absorbed = [&] {
    return Firmware().check_against(allocating_objects(was, {1}), allocating_objects(now, {1}));
  };
  CHECK(absorbed().verdict == check::Verdict::pass);
  now.unread_use = "a.c:9";
  CHECK(absorbed().verdict == check::Verdict::inconclusive);
  CHECK(unallocated({}).verdict == check::Verdict::inconclusive);

  Firmware waived;
  waived.contract.waivers = {{.rule = "type-grew", .subject = "t", .accepted = {{"bytes", "8"}}}};
  CHECK(unallocated(waived).verdict == check::Verdict::pass);
}

TEST_CASE("a layout that the compiler did not confirm is neither a pass nor a failure") {
  const model::Type was = words("t", "a");
  for (model::Type now : {was, words("t", "abcdefgh")}) {
    now.certified = false;
    const auto result = Firmware().check_against(snapshot_of({was}, {allocation(was)}),
                                                 snapshot_of({now}, {allocation(now)}));
    CHECK(result.verdict == check::Verdict::inconclusive);
  }
}

TEST_CASE("a site that only this build has is priced with the released sizes") {
  const auto verdict = [](const std::string& before, const std::string& after, bool has_code) {
    model::Snapshot was = allocating_objects(words("t", before), {1});
    if (!has_code) was.code.reset();
    return Firmware().check_against(was, allocating_objects(words("t", after), {1, 2})).verdict;
  };
  for (const bool has_code : {true, false}) {
    CHECK(verdict("a", "ab", has_code) == check::Verdict::pass);
    CHECK(verdict("ab", "abc", has_code) == check::Verdict::fail);
  }
}

TEST_CASE("what a release never measured is not new") {
  const model::Type type = words("t", "ab");
  model::Snapshot elf = snapshot_of({type});
  elf.coverage = {};
  const auto now = snapshot_of({type}, {allocation(type)});
  const check::CheckResult result = Firmware().check_against(elf, now);
  CHECK(result.findings.empty());
  CHECK(result.notes.size() == 1);
  const auto findings = Firmware().check_against(snapshot_of({type}), now).findings;
  CHECK(std::ranges::count(findings, check::RuleId::new_heap_type, &check::Finding::rule) == 1);
}

TEST_CASE("no order is proposed for a layout that plain rules do not give") {
  model::Type type = record("t", {scalar("a", 1), scalar("b", 4), scalar("c", 1)});
  REQUIRE(model::smaller_order(type));
  CHECK(model::smaller_order(type)->size == 8);
  type.fields[2].offset_bits += 16;
  CHECK_FALSE(model::smaller_order(type));
}

}  // namespace
}  // namespace memcontract::made_up
