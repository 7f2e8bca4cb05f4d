#include "checker/machine/trail.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace memcontract::machine {
namespace {

using code::Op;
using code::Term;

constexpr std::int64_t steps_to_make_a_term = 12;

}  // namespace

Trail::Trail(Start from, Trace& into)
    : start(std::move(from)),
      trace(into),
      terms(start.inputs.terms),
      pointer_bits(start.build.image.program.pointer_bits) {}

void Trail::spend(std::int64_t steps) {
  start.machine.spend(steps);
  if (start.machine.steps_left() < 0) throw Stop("does not end within the limit of steps");
}

void Trail::leave_gap(std::string reason) {
  if (trace.gap.empty()) trace.gap = std::move(reason);
}

void Trail::begin_call() {
  ++call_count_;
  readings_.clear();
  read_here_.clear();
}

std::vector<code::CodeRef> Trail::calls(std::size_t most) const {
  std::vector<code::CodeRef> found;
  for (std::size_t outward = 0; outward < start.machine.depth() && found.size() < most; ++outward) {
    const code::CodeRef call = start.machine.caller(outward);
    if (start.build.is_in_graph(call.symbol)) found.push_back(call);
  }
  std::ranges::reverse(found);
  return found;
}

Term Trail::term_of(const Value& value) {
  return value.term != nullptr ? value.term : terms.constant(value.bits, value.number);
}

Value Trail::from_term(Term term) {
  return {.number = start.value_of(term), .term = term->is_constant() ? nullptr : term, .bits = term->bits};
}

/// What an app passes in is never one of the objects that the run has made.
bool Trail::is_apart(const Value& pointer, const Value& own) const {
  const AddressSpace& space = start.build.space;
  const bool is_from_outside = pointer.term != nullptr && pointer.term->is(code::Source::input) &&
                               start.inputs[pointer.term->value].is_pointer;
  const bool may_be_in_state = start.is_in_any_state && space.is_of_symbol(own.number);
  return is_from_outside && own.term == nullptr && space.holds(own.number) && !may_be_in_state;
}

Value Trail::apply(Op op, int bits, const Value& a, const Value& b) {
  Value result{.number = calculate(op, {a.bits, bits}, a.number, b.number & code::all_ones(a.bits)),
               .bits = bits,
               .is_loose = a.is_loose || b.is_loose};
  if (a.term == nullptr && b.term == nullptr) return result;
  if (op == Op::equal && (is_apart(a, b) || is_apart(b, a))) return plain_value(bits, 0);
  spend(steps_to_make_a_term);
  const Term term = terms.apply(op, bits, term_of(a), b.bits == 0 ? nullptr : term_of(b));
  const bool is_too_large =
      term->depth > limits::deepest_term || std::ssize(term->operands) > limits::deepest_term;
  if (!term->is_constant() && !is_too_large) result.term = term;
  result.is_loose = result.is_loose || is_too_large;
  return result;
}

Value Trail::choose(const Value& condition, const Value& if_true, const Value& if_false) {
  Value chosen = resize(condition.number != 0 ? if_true : if_false, if_true.bits);
  chosen.is_loose = chosen.is_loose || condition.is_loose;
  if (condition.term == nullptr) return chosen;
  spend(steps_to_make_a_term);
  const Term term = terms.select(condition.term, term_of(if_true), term_of(if_false));
  const bool is_too_large = term->depth > limits::deepest_term;
  chosen.term = term->is_constant() || is_too_large ? nullptr : term;
  chosen.is_loose = chosen.is_loose || if_true.is_loose || if_false.is_loose || is_too_large;
  return chosen;
}

void Trail::note_real(const Value& value) {
  if (value.term == nullptr) return;
  // `-x` and `fabs(x)` only change a bit.
  const bool has_other_sign = value.term->is(Op::bit_xor) || value.term->is(Op::bit_and);
  const Term bare = has_other_sign ? value.term->operands.front() : value.term;
  if (bare->is(code::Source::input)) start.inputs[bare->value].is_real = true;
}

void Trail::record(const Value& condition, support::Index option, bool is_assumed) {
  if (condition.term == nullptr) return;
  const bool holds = condition.number != 0;
  const Term fact = holds ? condition.term : terms.negate(condition.term);
  if (!decided_.insert(fact).second) return;
  trace.decisions.push_back({.condition = fact,
                             .place = start.machine.caller(0),
                             .option = option,
                             .outcome = holds,
                             .is_assumed = is_assumed});
}

bool Trail::decide(const Value& condition, support::Index option) {
  if (skipped) {
    skipped->is_loose = skipped->is_loose || condition.is_loose;
    if (condition.term != nullptr) skipped->conditions.push_back(condition.term);
  } else {
    trace.is_loose = trace.is_loose || condition.is_loose;
    record(condition, option, /*is_assumed=*/false);
  }
  return condition.number != 0;
}

void Trail::require(const Value& condition) {
  if (condition.number != 0) return record(condition, 0, /*is_assumed=*/true);
  skipped.reset();
  decide(condition);
  throw Crash();
}

Value Trail::input(support::Index index, int bits) {
  trace.inputs.insert(index);
  return resize(from_term(start.inputs[index].term), bits);
}

support::Digest Trail::next_identity(support::Digest source) {
  return support::Hasher().add(source).add(call_count_).add(readings_[source]++).digest();
}

Value Trail::reading(const Source& source, const code::Instruction& x) {
  if (const int count = ++read_here_[calls()]; count > limits::readings_in_one_place && !x.is_pointer) {
    constexpr std::array<Word, 3> answers = {0, ~Word{0}, 1};
    return {
        .number = answers[count % answers.size()] & code::all_ones(x.bits), .bits = x.bits, .is_loose = true};
  }
  const auto find = [&](int ordinal, support::Index first) {
    const support::Digest identity =
        support::Hasher().add(source.identity).add(call_count_).add(ordinal).digest();
    return start.inputs.find(identity, x.bits, [&] {
      return Input{
          .label = ordinal == 0 ? source.label : fmt::format("{} (reading {})", source.label, ordinal + 1),
          .kind = source.kind,
          .is_pointer = x.is_pointer,
          .usual = 0,
          .indirections = ordinal,
          .first_reading = first};
    });
  };
  const support::Index index = find(readings_[source.identity]++, find(0, support::no_index));
  if (source.question != 0) trace.questions[index] = source.question;
  return input(index, x.bits);
}

}  // namespace memcontract::machine
