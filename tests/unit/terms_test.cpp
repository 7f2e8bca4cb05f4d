// Terms simplify as they are made, and Z3 reads them in its own way. Both must agree with plain arithmetic.
#include "checker/code/terms.hpp"

#include <doctest/doctest.h>

#include <array>
#include <random>

#include "checker/compare/sizes.hpp"

namespace memcontract::code {
namespace {

/// A term, and the number that it must be for the inputs of its maker.
struct Sample {
  Term term;
  std::uint64_t number;
};

class RandomTerms {
 public:
  RandomTerms(Terms& terms, unsigned seed) : terms_(terms), random_(seed) {
    for (std::uint64_t& input : inputs) input = number() & all_ones(32);
  }

  Sample make(int bits, int depth) {
    constexpr int op_count = static_cast<int>(Op::leading_zeros) - static_cast<int>(Op::add) + 1;
    if (depth == 0 || random_() % 6 == 0) return leaf(bits);
    const Sample a = make(bits, depth - 1);
    const Sample b = random_() % 8 == 0 ? a : make(bits, depth - 1);
    const auto op = static_cast<Op>(static_cast<int>(Op::add) + random_() % op_count);
    if (is_cast(op)) {
      const Sample narrow = resized(Op::truncate, a, 8);
      return resized(op == Op::truncate ? Op::zero_extend : op, narrow, bits);
    }
    if (op == Op::leading_zeros)
      return {terms_.apply(op, bits, a.term), calculate(op, {bits, bits}, a.number, 0)};
    if (op < Op::equal)
      return {terms_.apply(op, bits, a.term, b.term), calculate(op, {bits, bits}, a.number, b.number)};
    const Sample other = make(bits, depth - 1);
    const bool holds = calculate(op, {bits, 1}, a.number, b.number) != 0;
    return {terms_.select(terms_.apply(op, 1, a.term, b.term), b.term, other.term),
            holds ? b.number : other.number};
  }

  std::array<std::uint64_t, 3> inputs{};

 private:
  std::uint64_t number() {
    const std::array<std::uint64_t, 5> kinds = {random_() % 4, random_() % 40, 1ULL << random_() % 32,
                                                0 - (1ULL << random_() % 8), random_()};
    return kinds[random_() % kinds.size()];
  }

  Sample resized(Op op, const Sample& sample, int bits) {
    return {terms_.apply(op, bits, sample.term), calculate(op, {sample.term->bits, bits}, sample.number, 0)};
  }

  Sample leaf(int bits) {
    const std::size_t which = random_() % (inputs.size() + 2);
    if (which < inputs.size())
      return resized(Op::zero_extend, {terms_.variable(Source::input, 32, which), inputs[which]}, bits);
    const Term constant = terms_.constant(bits, number());
    return {constant, constant->value};
  }

  Terms& terms_;
  std::mt19937_64 random_;
};

TEST_CASE("simplifying a term never changes its value") {
  for (unsigned seed = 0; seed < 3000; ++seed) {
    Terms terms;
    RandomTerms random(terms, seed);
    const Sample sample = random.make(std::array{16, 32, 64}[seed % 3], 4);
    CAPTURE(seed);
    REQUIRE(Valuation([&](Term input) { return random.inputs[input->value]; })(sample.term) == sample.number);
  }
}

TEST_CASE("the solver gives a term the value that a run gives it") {
  for (unsigned seed = 0; seed < 60; ++seed) {
    Terms terms;
    RandomTerms random(terms, seed);
    const Sample sample = random.make(16, 2);
    TermList pinned;
    for (std::size_t i = 0; i < random.inputs.size(); ++i)
      pinned.push_back(
          terms.equal(terms.variable(Source::input, 32, i), terms.constant(32, random.inputs[i])));
    compare::Budget budget(100'000'000);
    compare::Solver solver(terms, budget, [&](std::uint64_t input) { return random.inputs[input]; });
    compare::Assignment values;
    const Term differs = terms.negate(terms.equal(sample.term, terms.constant(16, sample.number)));
    CAPTURE(seed);
    REQUIRE(solver.solve({differs}, pinned, values) == compare::Answer::impossible);
  }
}

TEST_CASE("a heap's price as a term is its price as a number") {
  for (const std::string& name : contract::heap_model_names()) {
    const contract::HeapModel heap = *contract::find_heap_model(name);
    Terms terms;
    const Term cost = compare::heap_cost(terms, heap, terms.variable(Source::input, 32, 0));
    for (Bytes request = 1; request < 100000; request += 1 + request / 100) {
      CAPTURE(name);
      REQUIRE(Valuation([&](Term) { return request; })(cost) == heap.cost(request));
    }
  }
}

}  // namespace
}  // namespace memcontract::code
