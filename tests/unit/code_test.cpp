// Conditions against truth tables, and the summaries of small functions.
#include <doctest/doctest.h>

#include <bitset>
#include <random>

#include "checker/code/names.hpp"
#include "checker/code/summaries.hpp"
#include "tests/unit/written_code.hpp"

namespace memcontract::written {
namespace {

code::Summary summary_of(const std::vector<Body>& bodies) {
  const auto analysis = analysis_of(bodies);
  const std::size_t count = analysis->program.symbols.size();
  code::Identities identities = {
      .places = {0}, .has_twin_symbol = std::vector(count, true), .has_twin_place = {true}};
  for (std::size_t index = 0; index < count; ++index) identities.symbols.push_back(index);
  code::LiveCalls live(analysis->graph, {});
  return code::Summaries(live, analysis->sites, identities).of(count - 1);
}

TEST_CASE("two conditions have one number exactly if they hold for the same values") {
  // Each of x and y is 0, 1, 2 or any other number, and each is tested for the first three.
  using Table = std::bitset<16>;
  code::Terms terms;
  code::Conditions conditions(terms);
  std::vector<std::pair<code::Condition, Table>> made = {{code::never, Table()}, {code::always, ~Table()}};
  for (const unsigned input : {0U, 1U}) {
    for (const unsigned number : {2U, 0U, 1U}) {
      Table table;
      for (unsigned row = 0; row < table.size(); ++row) table[row] = (row >> 2 * input & 3) == number;
      made.emplace_back(conditions.of(terms.equal(terms.variable(code::Source::input, 8, input),
                                                  terms.constant(8, number))),
                        table);
    }
  }
  std::mt19937 random(1);
  std::map<unsigned long, code::Condition> by_table;
  for (int round = 0; round < 2000; ++round) {
    const auto [a, of_a] = made[random() % made.size()];
    const auto [b, of_b] = made[random() % made.size()];
    made.push_back(round % 3 == 0   ? std::pair(conditions.both(a, b), of_a & of_b)
                   : round % 3 == 1 ? std::pair(conditions.either(a, b), of_a | of_b)
                                    : std::pair(conditions.without(a, b), of_a & ~of_b));
    const auto [condition, table] = made.back();
    REQUIRE(by_table.try_emplace(table.to_ulong(), condition).first->second == condition);
    REQUIRE(conditions.both(conditions.given(a, b), b) == conditions.both(a, b));
    const unsigned row = random() % table.size();
    code::Valuation value_of([&](code::Term input) { return row >> 2 * input->value & 3; });
    REQUIRE((value_of(conditions.term(condition)) != 0) == table[row]);
  }
  CHECK(by_table.size() > 100);
}

TEST_CASE("a summary is sure only of what happens on every path") {
  const code::Summary maker = summary_of({[](Function& f) { f.take(8), f.leave(f.take(24)); }});
  CHECK(maker.result.value_or(code::Resource()).least == 24);
  CHECK(maker.kept.value_or(code::Resource()).least == 8);
  CHECK(maker.is_result_sure);

  const code::Summary lazy = summary_of({[](Function& f) { f.if_zero(Function::a, [&] { f.take(8); }); }});
  CHECK(!lazy.kept);
  CHECK(lazy.keep_distance == 1);

  const code::Summary scratch = summary_of({[](Function& f) { f.release(f.take(64)); }});
  CHECK(scratch.scratch == 64);
  CHECK(scratch.keep_distance == code::LiveCalls::far);
}

TEST_CASE("a summary goes through callees, and says which parameter is released") {
  const Body drop = [](Function& f) { f.call(cell_unlock, Function::a); };
  const code::Summary sure = summary_of({drop, [](Function& f) { f.call(first_own, Function::p); }});
  CHECK(sure.releases == code::Summary::parameter(Function::p));
  CHECK(sure.is_exact);
  const code::Summary unsure = summary_of(
      {drop, [](Function& f) { f.if_zero(Function::b, [&] { f.call(first_own, Function::p); }); }});
  CHECK(unsure.releases == 0);
  CHECK(unsure.may_release == code::Summary::parameter(Function::p));
}

TEST_CASE("template arguments are taken out of a name, and an operator is left in") {
  CHECK(code::without_template_arguments("Traits<Pair<1, 2>>::make<int>") == "Traits::make");
  CHECK(code::without_template_arguments("std::map<int, int>::operator<") == "std::map::operator<");
}

}  // namespace
}  // namespace memcontract::written
