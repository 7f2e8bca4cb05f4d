#pragma once

#include <set>

#include "checker/extract/code/program.hpp"
#include "checker/extract/code/size_form.hpp"

namespace memcontract {

/// The sizes that an expression may have.
using SizeForms = std::vector<SizeForm>;

/// One activation of a function. Arguments are only evaluated when a size turns out to need them.
struct Frame {
  Index unit = 0;
  Digest identity = 0;
  Frame* caller = nullptr;  ///< without one, a parameter is a variable
  Index call = no_index;    ///< in the caller's file
  int depth = 0;
  bool is_site = false;  ///< the call is the allocation site that is being described
  std::unordered_map<Index, SizeForms> known;

  /// The frame in which one of this function's calls runs a callee.
  Frame enter(Index call_index, CodeRef callee) {
    return {callee.unit, Hasher().add(identity).add(call_index).add(callee.unit).digest(), this, call_index,
            depth};
  }
};

class Evaluator {
 public:
  explicit Evaluator(const Program& program) : program_(program) {}

  const SizeForms& evaluate(Frame& frame, Index expression);
  /// Every pairing of the two.
  static SizeForms apply(Op op, const SizeForms& a, const SizeForms& b, Digest identity);

  /// Types that are in a size but that the compiler did not describe: (unit, type).
  [[nodiscard]] const std::set<CodeRef>& unconfirmed() const { return unconfirmed_; }

 private:
  SizeForms evaluate_once(Frame& frame, Index index, Digest identity);
  SizeForms argument(const Frame& frame, Index number);
  SizeForm type_form(CodeRef expression);
  SizeForms sized_by_macro(Frame& frame, const Expression& e);
  SizeForms choose(Frame& frame, const Expression& choice, Digest identity);
  SizeForms result_of(Frame& frame, Index call, Digest identity);
  SizeForms load(Frame& frame, std::string_view place, Digest identity);
  const SizeForm& stored_types(std::string_view place);
  [[nodiscard]] std::vector<CodeRef> stored_expressions(std::string_view place) const;
  /// The types whose sizes can reach any of these expressions.
  SizeForm feeding_types(std::vector<CodeRef> pending);

  const Program& program_;
  std::unordered_map<std::string_view, SizeForm> stored_types_;
  std::map<CodeRef, SizeForm> passed_types_;
  std::set<CodeRef> unconfirmed_;
};

}  // namespace memcontract
