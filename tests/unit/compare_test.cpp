// A function against its former self. Random pairs are held to what stepping through both shows.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <random>

#include "checker/compare/changed_functions.hpp"
#include "tests/unit/written_code.hpp"

namespace memcontract::written {
namespace {

compare::FunctionVerdicts verdicts_on(const std::vector<Body>& then, const std::vector<Body>& now) {
  const auto was = analysis_of(then);
  const auto is = analysis_of(now);
  const compare::Matching matching(was->program, is->program);
  const contract::HeapModel heap;
  const code::Program library;
  const compare::Builds builds = {
      .code = {was.get(), is.get()}, .matching = matching, .heap = heap, .library = library};
  compare::FunctionPairs pairs(builds, {});
  return compare::compare_changed_functions(builds, pairs, {}, [](Index) { return true; });
}

/// Of the first function: "proved", "doubt", or what costs more and where.
std::string answer(const std::vector<Body>& then, const std::vector<Body>& now) {
  const compare::Verdict verdict = verdicts_on(then, now).at(first_own).verdict;
  const auto* more = std::get_if<compare::More>(&verdict);
  if (more == nullptr) return is_proved(verdict) ? "proved" : "doubt";
  return fmt::format("line {} {}: {} bytes, {} cells", more->place.line, more->change,
                     more->bytes.now - more->bytes.then, more->cells);
}

TEST_CASE("one more take or one less release is More, at the line that changed") {
  const Body scratch = [](Function& f) { f.release(f.take(64)); };
  CHECK(answer({scratch}, {[](Function& f) { f.release(f.take(64)), f.take(8); }}) ==
        "line 4 keeps one more block from malloc(): 8 bytes, 0 cells");
  const Body returns_early = [](Function& f) {
    const Index block = f.take(64);
    f.if_zero(Function::a, [] {}, /*returns=*/true);
    f.release(block);
  };
  CHECK(answer({scratch}, {returns_early}) ==
        "line 3 no longer frees what it gets from malloc(): 64 bytes, 0 cells");
}

TEST_CASE("a test of the request's own result, and two blocks that become a smaller one, are proved") {
  const Body checks = [](Function& f) {
    const Index block = f.take(64);
    f.if_zero(block, [] {}, /*returns=*/true);
    f.release(block);
  };
  CHECK(answer({[](Function& f) { f.release(f.take(64)); }}, {checks}) == "proved");
  CHECK(answer({[](Function& f) { f.take(40), f.take(40); }}, {[](Function& f) { f.take(72); }}) == "proved");
}

TEST_CASE("a take under another test is a doubt, since one test may follow from the other") {
  const auto under = [](Index tested) { return [=](Function& f) { f.if_zero(tested, [&] { f.take(8); }); }; };
  CHECK(answer({under(Function::a)}, {under(Function::b)}) == "doubt");
}

TEST_CASE("cells and references are counted, and bytes do not make up for them") {
  const Body balanced = [](Function& f) { f.call(cell_unlock, f.call(cell_new, Function::a)), f.take(100); };
  CHECK(answer({balanced}, {[](Function& f) { f.call(cell_new, Function::a); }}) ==
        "line 2 no longer releases what it gets from cell_new(): 0 bytes, 1 cells");
  const Body locks = [&](Function& f) { f.call(cell_lock, Function::p), balanced(f); };
  CHECK(answer({balanced}, {locks}) == "line 2 keeps one more reference from cell_lock(): 0 bytes, 1 cells");
  CHECK(answer({balanced}, {[&](Function& f) { locks(f), f.call(cell_unlock, Function::p); }}) == "proved");
}

TEST_CASE("a free that moves to the only caller is proved, and one that is dropped is not") {
  const Body frees = [](Function& f) { f.release(Function::a); };
  const Body nothing = [](Function&) {};
  const Body leaves_it = [](Function& f) { f.call(first_own, f.take(16)); };
  const Body frees_it = [](Function& f) {
    const Index block = f.take(16);
    f.call(first_own, block);
    f.release(block);
  };
  CHECK(answer({frees, leaves_it}, {nothing, frees_it}) == "proved");
  CHECK(answer({frees, leaves_it}, {nothing, leaves_it}).starts_with("line 1 no longer frees a"));
}

/// A block, with the tests of `a` and `b` under which it is taken and released: none, `a == 0` or `b == 0`.
struct Use {
  Index bytes = 0;
  int taken_if = 0;
  bool is_released = false;
  bool is_released_at_once = false;
};

Body body_of(const std::vector<Use>& uses) {
  return [=](Function& f) {
    std::vector<Index> held;
    for (const Use& use : uses) {
      const auto take = [&] {
        const Index block = f.take(use.bytes);
        if (use.is_released && (use.is_released_at_once || use.taken_if != 0))
          f.release(block);
        else if (use.is_released)
          held.push_back(block);
      };
      use.taken_if == 0 ? take() : f.if_zero(use.taken_if - 1, take);
    }
    for (const Index block : held) f.release(block);
  };
}

/// The peak and what is kept, where the bits of `zeros` say which of `a` and `b` are 0.
std::pair<Index, Index> cost_of(const std::vector<Use>& uses, unsigned zeros) {
  Index live = 0;
  Index peak = 0;
  Index kept = 0;
  for (const Use& use : uses) {
    if (use.taken_if != 0 && (zeros & use.taken_if) == 0) continue;
    peak = std::max(peak, live += use.bytes);
    if (use.is_released && (use.is_released_at_once || use.taken_if != 0)) live -= use.bytes;
    if (!use.is_released) kept += use.bytes;
  }
  return {peak, kept};
}

TEST_CASE("a random edit is proved only if no input costs more, and More only if one does") {
  std::mt19937 random(1);
  const auto draw = [&] {
    return Use{static_cast<Index>(8 * (1 + random() % 4)), static_cast<int>(random() % 3), random() % 3 != 0,
               random() % 2 == 0};
  };
  std::array<int, std::variant_size_v<compare::Verdict>> answers{};
  for (int round = 0; round < 150; ++round) {
    std::vector<Use> then = {draw(), draw(), draw()};
    std::vector<Use> now = then;
    now[random() % 3] = draw();
    if (round % 3 == 0) std::swap(now[0], now[2]);
    bool costs_more = false;
    for (unsigned zeros = 0; zeros < 4; ++zeros)
      costs_more = costs_more || cost_of(now, zeros).first > cost_of(then, zeros).first ||
                   cost_of(now, zeros).second > cost_of(then, zeros).second;
    for (const auto& [function, own] : verdicts_on({body_of(then)}, {body_of(now)})) {
      CAPTURE(round);
      CHECK(!(costs_more && is_proved(own.verdict)));
      CHECK(!(!costs_more && std::holds_alternative<compare::More>(own.verdict)));
      ++answers.at(own.verdict.index());
    }
  }
  CHECK(answers[0] > 30);  // NoMore
  CHECK(answers[2] > 30);  // More
}

}  // namespace
}  // namespace memcontract::written
