// Amounts against their values, and waiver files of each format.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <random>

#include "checker/check/measures.hpp"
#include "checker/compare/amounts.hpp"
#include "checker/support/files.hpp"
#include "contract/waivers_file.hpp"
#include "contract/waivers_v1.hpp"

namespace memcontract::contract {
namespace {

using check::beyond;
using compare::is_within;

Contract with_waivers(const std::string& text) {
  Contract contract = parse_contract("version: 1\ntargets: {watch: {build: b}}\nreserve: {total: 4 KiB}",
                                     "memcontract.yaml", "/", check::known_rules());
  add_waivers(text, "waivers.yaml", check::known_rules(), contract);
  return contract;
}

std::string golden(const char* name) {
  return support::read_file(fs::path(MEMCONTRACT_GOLDEN) / name);
}

TEST_CASE("an amount is within another only if no input makes it larger") {
  std::seed_seq seed = {22};
  std::mt19937 random(seed);
  struct Formula {
    std::array<unsigned, 4> times;
    [[nodiscard]] std::string text() const {
      return fmt::format("h * w * {} + h * {} + w * {} + {}", times[0], times[1], times[2], times[3]);
    }
    [[nodiscard]] Bytes at(Bytes w, Bytes h) const {
      return times[0] * w * h + times[1] * h + times[2] * w + times[3];
    }
  };
  const auto any = [&] {
    Formula formula = {};
    for (unsigned& times : formula.times) times = 1 + random() % 2;
    return formula;
  };
  for (int round = 0; round < 60; ++round) {
    const Formula amount = any();
    const Formula accepted = any();
    bool is_ever_larger = false;
    for (const Bytes w : {0, 1, 1000}) {
      for (const Bytes h : {0, 1, 1000})
        is_ever_larger = is_ever_larger || amount.at(w, h) > accepted.at(w, h);
    }
    CHECK(is_within(amount.text(), accepted.text()) == !is_ever_larger);
  }
}

TEST_CASE("an amount may be renamed or made rarer, and nothing else") {
  CHECK(is_within("count * 2", "n * 2"));
  CHECK(is_within("s->used - 1", "s->length"));
  CHECK(is_within("8 when n != 0 and ready() == 1", "8 when n != 0"));
  CHECK_FALSE(is_within("8", "8 when n != 0"));
  CHECK_FALSE(is_within("8 when n < 100", "8 when n < 10"));
  CHECK_FALSE(is_within("n * n * 2", "n * 2"));
  CHECK_FALSE(is_within("n / 2", "n / 4"));
  CHECK_FALSE(is_within("n - 1", "n - 2"));
  CHECK(is_within("min(max(n, 8), 128)", "n < 8 ? 8 : min(n, 255)"));
  CHECK_FALSE(is_within("min(n, 70000)", "min(n, 65536)"));
  CHECK_FALSE(is_within("(n + 1) << 2", "(n + 2) << 1"));
  CHECK_FALSE(is_within("h * 4 + w", "h + w * 4"));
  CHECK_FALSE(is_within("chart_new()", "label_new()"));
}

TEST_CASE("each accepted figure stands for one that is measured") {
  const std::vector<Figure> accepted = {{"keeps", "64"}, {"keeps", "8"}};
  const auto left = [&](const std::vector<Measured>& measured) { return beyond(accepted, measured).size(); };
  CHECK(left({{{"keeps", "4"}}, {{"takes", "60"}}}) == 0);
  CHECK(left({{{"keeps", "16"}}, {{"keeps", "16"}}}) == 1);
  CHECK(left({{{"leaks", "8"}}}) == 1);
}

TEST_CASE("a waivers file of format 1 reads whole") {
  const Contract contract = with_waivers(golden("waivers-v1.yaml"));
  REQUIRE(contract.waivers.size() == 7);
  CHECK(contract.reserve.grant("1.0") == 2576 + 400);
  CHECK(contract.waivers[1].ceilings->apps == 512);
  CHECK(contract.waivers[1].ceilings->releases == std::vector<std::string>{"1.0", "1.1"});
  CHECK(contract.waivers[2].subject == "make");
  CHECK(contract.waivers[2].ceilings->per_item == 4);
  CHECK(contract.waivers[3].ceilings->by == 128);
  CHECK(contract.waivers[5].ceilings->sites == 2);
  CHECK(contract.waivers[5].ceilings->total == 8);
  CHECK(contract.waivers[6].ceilings->down_to == 65536);
}

TEST_CASE("a waivers file of format 2 reads whole, and is written the same") {
  const std::string text = golden("waivers-v2.yaml");
  const Contract contract = with_waivers(text);
  REQUIRE(contract.waivers.size() == 8);
  CHECK(contract.reserve.grant("1.1") == 16);
  std::vector<WaiverEdit> edits;
  for (const Waiver& waiver : contract.waivers) edits.insert(edits.begin(), {{waiver.position}, waiver});
  CHECK(edited_waivers(contract, text, edits, check::known_rules()) == text);
}

}  // namespace
}  // namespace memcontract::contract
