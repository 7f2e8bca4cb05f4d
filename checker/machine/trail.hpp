// The values of a traced run, and how each decision follows from the inputs.
//
// The run always goes by plain numbers, so what it finds really happens with those inputs. Where a term
// cannot be kept up, the value is loose: the run can then still show growth, but no longer rule it out.
#pragma once

#include <map>
#include <set>
#include <unordered_set>

#include "checker/machine/inputs.hpp"
#include "checker/machine/machine.hpp"
#include "checker/machine/traced_build.hpp"

namespace memcontract::machine {

struct Value {
  Word number = 0;
  code::Term term = nullptr;  ///< null: it does not depend on any input
  int bits = 0;
  /// It depends on inputs in a way that `term` does not show, so a run says nothing sure about other inputs.
  bool is_loose = false;

  [[nodiscard]] bool depends_on_inputs() const { return term != nullptr || is_loose; }
};

using Values = std::vector<Value>;

inline Value plain_value(int bits, Word number) {
  return {.number = number & code::all_ones(bits), .bits = bits};
}

/// Thrown when the firmware would crash, assert or hang.
struct Crash {};

/// A condition that held in a run.
struct Decision {
  code::Term condition = nullptr;
  code::CodeRef place;
  support::Index option = 0;  ///< which of an instruction's several tests it is
  bool outcome = false;       ///< of the test as the code has it
  bool is_assumed = false;  ///< the run would have crashed otherwise, so the other outcome is of no interest
};

/// What a traced run met.
struct Trace {
  std::vector<Decision> decisions;
  std::set<support::Index> inputs;  ///< all that it read
  /// By an input that code without source gave, a digest of the arguments that it was an answer to.
  std::map<support::Index, support::Digest> questions;
  code::TermList formatted;                ///< the conditions that shaped its texts, and are no decisions
  std::set<double> real_bounds;            ///< the fixed numbers that it compared loose real ones with
  std::set<support::Index> type_sizes;     ///< the entries of Program::sizes that it used
  std::set<std::string> unknown;           ///< the functions without source or model that it called
  std::set<std::string> given_blocks;      ///< those of them that were handed a block, and may free it
  std::set<std::string> unfinished_tasks;  ///< those that it started and could not follow to their loops
  std::string gap;  ///< the first thing that it could not follow; empty if there is none
  bool met_interpreter = false;
  bool entered_change = false;
  bool is_loose = false;  ///< a decision or a size depends on a loose value
  bool reads_state = false;
};

/// What a traced run starts from.
struct Start {
  const TracedBuild& build;
  Machine& machine;  ///< of the build's image
  Inputs& inputs;
  SymbolAddresses& addresses;
  code::Valuation value_of;
  std::function<Word(support::Index)> type_size;  ///< by the entry of Program::sizes
  /// Variables have any contents at all, and not their initial ones.
  bool is_in_any_state = false;
  bool is_release = false;
};

/// Something outside the build that can give another value each time.
struct Source {
  support::Digest identity = 0;
  std::string label;
  support::Digest question = 0;  ///< see Trace::questions
  InputKind kind = InputKind::environment;
};

/// Decisions that no search is to follow.
struct Skipped {
  code::TermList conditions;
  bool is_loose = false;
};

class Trail {
 public:
  Trail(Start from, Trace& into);

  /// Throws Stop if the run has not so many left.
  void spend(std::int64_t steps);
  /// Voids any proof. The reason is a whole clause.
  void leave_gap(std::string reason);
  /// From here on, sources outside the build give new inputs.
  void begin_call();
  /// The innermost calls in progress, as far as the graph has their functions. The innermost comes last.
  [[nodiscard]] std::vector<code::CodeRef> calls(std::size_t most = limits::kept_calls) const;

  [[nodiscard]] Value word(Word number) const { return plain_value(pointer_bits, number); }
  Value from_term(code::Term term);
  code::Term term_of(const Value& value);
  Value apply(code::Op op, int bits, const Value& a, const Value& b = {});
  Value resize(const Value& value, int bits) {
    return value.bits == bits ? value : apply(code::Op::zero_extend, bits, value);
  }
  Value equal(const Value& a, Word b) { return apply(code::Op::equal, 1, a, plain_value(a.bits, b)); }
  Value less(const Value& a, const Value& b) { return apply(code::Op::less, 1, a, b); }
  Value choose(const Value& condition, const Value& if_true, const Value& if_false);
  /// Notes that a value is used as a real number, for which no terms are kept.
  void note_real(const Value& value);

  bool decide(const Value& condition, support::Index option = 0);
  /// Throws Crash unless it holds.
  void require(const Value& condition);
  void require_not_zero(const Value& value) { require(less(plain_value(value.bits, 0), value)); }

  Value input(support::Index index, int bits);
  /// The next value of a source, for an instruction.
  Value reading(const Source& source, const code::Instruction& x);
  /// Another one each time, and the same in both builds.
  support::Digest next_identity(support::Digest source);

  Start start;
  Trace& trace;
  code::Terms& terms;
  const int pointer_bits;
  std::optional<Skipped> skipped;  ///< while it is set, decisions go there and not into the trace

 private:
  void record(const Value& condition, support::Index option, bool is_assumed);
  [[nodiscard]] bool is_apart(const Value& pointer, const Value& own) const;

  std::unordered_set<code::Term> decided_;
  int call_count_ = 0;
  std::map<support::Digest, int> readings_;  ///< by source
  /// By the calls that led there: an inline function that reads a register for many callers is no loop.
  std::map<std::vector<code::CodeRef>, int> read_here_;
};

}  // namespace memcontract::machine
