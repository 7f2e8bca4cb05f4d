// Which functions a call can reach, and which of them can reach themselves. It is worked out on demand, from
// the APIs down, and it stops at root allocators.
#pragma once

#include <deque>
#include <map>

#include "checker/extract/code/allocators.hpp"

namespace memcontract {

using RootCalls = std::map<CodeRef, const RootAllocator*>;

/// Functions that can all reach each other; or one function.
struct Component {
  std::vector<CodeRef> functions;
  bool recursive = false;
  bool matters = false;  ///< it can reach an allocation, or code that cannot be followed
};

class CallGraph {
 public:
  /// `targets` is the contract's `calls`.
  CallGraph(const Program& program, const RootCalls& roots, const std::vector<CallTargets>& targets);

  /// The functions of the build that a call can run; nothing for an indirect call that may go anywhere.
  [[nodiscard]] std::optional<std::vector<CodeRef>> callees(CodeRef call);
  const Component& component(CodeRef function);

  /// The functions that a name means: any function if it is exact, and those that other files can call if it
  /// is a pattern, unless `all`.
  [[nodiscard]] std::vector<CodeRef> functions_named(std::string_view pattern, bool all) const;

 private:
  struct Visit {
    std::size_t number = 0;
    std::size_t lowest = 0;
    const Component* component = nullptr;
    bool matters = false;
    bool calls_itself = false;
  };

  const Program& program_;
  const RootCalls& roots_;
  const std::vector<CallTargets>& targets_;
  std::map<const CallTargets*, std::vector<CodeRef>> named_targets_;
  std::map<CodeRef, Visit> visits_;
  std::deque<Component> components_;
};

}  // namespace memcontract
