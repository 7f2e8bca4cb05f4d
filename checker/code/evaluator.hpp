// The values of a function as terms over its parameters, without running it.
//
// Branches that join become choices, small functions are looked into, and constants are read from variables
// that never change. Whatever else a value depends on becomes a variable that is named after its origin, so
// that the same code gives the same term in another build. Overflow is taken not to happen.
#pragma once

#include "checker/code/call_graph.hpp"
#include "checker/code/terms.hpp"

namespace memcontract::code {

/// A value that some store, or a variable's initial value, can have put where a term loads from.
struct Feed {
  CodeRef origin;
  Term value = nullptr;  ///< over the parameters of the function that stores it
};

class Evaluator {
 public:
  explicit Evaluator(const CallGraph& calls);

  Term value(CodeRef ref);
  TermList arguments(CodeRef call);
  /// What must hold for a block to run. Conditions that are too intricate are left out.
  TermList guards(support::Index function, support::Index block);
  Term edge_condition(support::Index function, support::Index from, support::Index to);

  /// Puts arguments in the place of parameters. With the call, a local struct that only it sees is looked
  /// into.
  Rewriter binder(TermList arguments, std::optional<CodeRef> call = std::nullopt);
  /// What a term of a function comes to in each of its callers, in their order.
  const TermList& in_callers(Term term, support::Index function);
  /// The term with the size of each type filled in.
  Term with_sizes(Term term) { return sizes_(term); }
  /// The bytes that a call of a root allocator asks for, with what its alignment can add.
  Term request(const RootAllocator& root, const TermList& arguments);
  /// What may have been stored where a load reads. Nothing if there are more stores than that.
  std::vector<Feed> feeds(Term load, std::size_t most_stores);

  /// The term as text, with the names that it has in `function`.
  [[nodiscard]] std::string text(Term term, support::Index function) const;
  /// The stack slot that a variable of Source::slot stands for.
  static CodeRef slot_of(Term variable);

  const CallGraph& graph;
  const Program& program;
  Terms terms;

 private:
  Term evaluate(CodeRef ref);
  Term evaluate_arithmetic(CodeRef ref);
  Term evaluate_phi(CodeRef ref);
  Term evaluate_call(CodeRef ref);
  Term computed(CodeRef ref);
  Term result_of(support::Index function);
  Term condition_between(support::Index function, support::Index dominator, support::Index block);
  const std::vector<std::vector<support::Index>>& predecessors(support::Index function);

  Term load(Term address, support::Index place, int bits, std::optional<CodeRef> call);
  Term string_length(Term address);
  Term initial_value(support::Index variable, std::uint64_t offset, int bits);
  Term table_entry(support::Index variable, Term offset, int bits);
  Term local_value(CodeRef slot, std::uint64_t offset, int bits, CodeRef call);
  std::vector<Feed> feeds_of_slot(CodeRef slot);
  [[nodiscard]] std::string variable_text(Term variable, support::Index function) const;
  [[nodiscard]] std::string slot_text(CodeRef slot) const;
  [[nodiscard]] std::string computed_text(Term variable, support::Index function) const;

  /// By function, or no_index for any, and by the value of a Source::computed.
  std::map<std::pair<support::Index, std::uint64_t>, CodeRef> computed_at_;
  std::vector<TermList> values_;  ///< by symbol and instruction
  std::unordered_map<support::Index, Term> results_;
  std::unordered_map<support::Index, std::vector<std::vector<support::Index>>> predecessors_;
  std::map<std::tuple<support::Index, support::Index, support::Index>, Term> conditions_;
  std::map<std::pair<support::Index, Term>, TermList> in_callers_;
  Rewriter sizes_;
  int depth_ = 0;
};

/// The `value` of a Source::result that stands for the length of a string.
constexpr std::uint64_t string_length_result = support::no_index - 1;

}  // namespace memcontract::code
