// A function that clang refused is known only by the names in its text.
#include <fmt/core.h>

#include <algorithm>

#include "checker/code/first_uses.hpp"
#include "checker/code/limits.hpp"
#include "checker/compare/findings.hpp"

namespace memcontract::compare {
namespace {

/// Whether a function that clang refused names one that can allocate.
bool may_allocate(const Findings& found, support::Index unread) {
  return std::ranges::any_of(found.builds.graph(Side::now).calls(unread), [&](const code::Call& call) {
    const code::Symbol& callee = found.builds.symbol(Side::now, call.targets.front());
    const code::RootAllocator* root = found.builds.graph(Side::now).roots.named(callee.name, std::nullopt);
    return found.builds.graph(Side::now).effects(call.targets.front()).allocates ||
           (root != nullptr && root->allocates());
  });
}

/// An unchanged function that clang refused may still get another size from one that it calls.
void add_unread_caller(Findings& found, support::Index function) {
  if (!may_allocate(found, function)) return;
  const code::Symbol& symbol = found.builds.symbol(Side::now, function);
  const auto returns_number = [](const code::Symbol& callee) {
    return std::ranges::any_of(callee.instructions, [&](const code::Instruction& x) {
      return x.op == code::Op::leave && x.operand_count > 0 &&
             !callee.instructions[callee.operands(x).front()].is_pointer;
    });
  };
  std::vector<support::Index> changed;
  for (support::Index index = 0; index < found.in_scope.size(); ++index) {
    if (found.builds.symbol(Side::now, index).is_defined() && found.builds.runs_otherwise(Side::now, index))
      changed.push_back(index);
  }
  const std::vector<support::Index> distances =
      code::calls_until(found.builds.graph(Side::now), std::move(changed));
  for (const code::Call& call : found.builds.graph(Side::now).calls(function)) {
    const code::Symbol& callee = found.builds.symbol(Side::now, call.targets.front());
    if (!returns_number(callee) || distances[call.targets.front()] > code::limits::near_calls) continue;
    found.add_doubt({{symbol.name, symbol.file, static_cast<int>(symbol.refusal_line)},
                     fmt::format("may take a size from {}(), which runs changed code", callee.name),
                     "clang cannot read it: " + symbol.refusal});
  }
}

void add_unread(Findings& found, support::Index function) {
  const code::Symbol& symbol = found.builds.symbol(Side::now, function);
  const Unknown change({symbol.name, symbol.file, static_cast<int>(symbol.refusal_line)}, "changed",
                       "clang cannot read it: " + symbol.refusal);
  const support::Index twin = found.builds.matching.counterpart(Side::now, function);
  if (may_allocate(found, function)) {
    found.changes.unread.push_back(change);
  } else if (!found.builds.graph(Side::now).calls(function).empty() && twin != support::no_index &&
             found.builds.symbol(Side::then, twin).is_defined()) {
    found.add_doubt(change);
  }
}

}  // namespace

void add_unread_findings(Findings& found) {
  for (support::Index function = 0; function < found.in_scope.size(); ++function) {
    const code::Symbol& symbol = found.builds.symbol(Side::now, function);
    if (!found.in_scope[function] || !symbol.is_function() || !symbol.is_defined() || symbol.is_read())
      continue;
    if (found.builds.matching.is_changed(Side::now, function)) {
      add_unread(found, function);
    } else if (!symbol.in_library) {
      add_unread_caller(found, function);
    }
  }
}

}  // namespace memcontract::compare
