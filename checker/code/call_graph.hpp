// Where each call can go, and what follows from that: who can allocate, and who is recursive.
//
// A call through a pointer goes to the functions that the contract's `calls` names; or else to those that
// flow there through fields, variables and parameters; or else to every function of its type whose address is
// taken.
#pragma once

#include <map>
#include <unordered_map>

#include "checker/code/allocators.hpp"
#include "checker/code/memory_uses.hpp"

namespace memcontract::code {

/// How the targets of a call were found.
enum class Resolution : std::uint8_t {
  direct,
  flow,
  listed,   ///< under `calls`
  by_type,  ///< a guess that leaves none out, as is that for a virtual call
  unknown,
};

struct Call {
  support::Index instruction = 0;
  Resolution resolution = Resolution::direct;
  const RootAllocator* root = nullptr;  ///< with one, there are no targets
  std::vector<support::Index> targets;
  std::vector<support::Index>
      callbacks;  ///< functions that it hands to code without source, or starts as tasks
};

/// Functions that can all reach each other.
struct Component {
  std::vector<support::Index> functions;
  bool is_recursive = false;
};

/// What a function can do, itself or through its calls and callbacks.
struct Effects {
  bool allocates = false;  ///< from a heap that apps pay for
  bool frees = false;
  bool reaches_interpreter = false;
  bool calls_unknown = false;  ///< code that has no source and no model, or that clang refused
};

class CallGraph {
 public:
  CallGraph(const Program& program, const RootAllocators& roots,
            const std::vector<contract::CallTargets>& listed);

  /// In the order of their instructions.
  [[nodiscard]] const std::vector<Call>& calls(support::Index function) const { return calls_[function]; }
  [[nodiscard]] const Call& call(CodeRef ref) const;
  /// Every call that can reach the function, or that hands it over as a callback.
  [[nodiscard]] const std::vector<CodeRef>& callers(support::Index function) const {
    return callers_[function];
  }
  [[nodiscard]] const Effects& effects(support::Index function) const { return effects_[function]; }
  /// The functions that run before main().
  [[nodiscard]] const std::vector<support::Index>& constructors() const { return constructors_; }
  /// Callees come before their callers.
  [[nodiscard]] const std::vector<Component>& components() const { return components_; }
  [[nodiscard]] support::Index component_of(support::Index function) const { return component_of_[function]; }
  [[nodiscard]] bool is_recursive(support::Index function) const {
    return components_[component_of_[function]].is_recursive;
  }
  /// Whether it is part of so large a recursion of direct calls that it can only be an interpreter.
  [[nodiscard]] bool is_interpreter(support::Index function) const { return in_interpreter_[function]; }
  /// Whether it is part of an interpreter, or called from one.
  [[nodiscard]] bool serves_interpreter(support::Index function) const {
    return serves_interpreter_[function];
  }
  /// Whether it has no code that can be followed, and is not known to leave the heap alone.
  [[nodiscard]] bool is_unknown(support::Index function) const { return unknown_[function]; }
  /// The functions, with all that they can reach, each once.
  [[nodiscard]] std::vector<support::Index> reach(std::vector<support::Index> functions) const;
  /// The functions with source that a name or pattern means. A pattern means only those that other files can
  /// call, unless `Scope::all` is given.
  enum class Scope { callable, all };
  [[nodiscard]] std::vector<support::Index> functions_named(std::string_view pattern, Scope scope) const;
  static constexpr const char* unnamed_callee = "a pointer";
  /// What a call goes through: a function, a field, a variable or a parameter.
  [[nodiscard]] std::string callee_name(CodeRef ref) const;
  [[nodiscard]] bool is_virtual(CodeRef ref) const;

  const Program& program;
  const RootAllocators& roots;
  const MemoryUses memory;

 private:
  void add_direct_call(support::Index function, Call& call);
  void resolve_indirect_call(CodeRef ref, Call& call, const std::vector<contract::CallTargets>& listed);
  [[nodiscard]] std::vector<support::Index> functions_flowing_to(CodeRef value) const;
  [[nodiscard]] std::string pointer_name(CodeRef ref) const;
  void find_components();
  void find_effects();

  std::vector<std::vector<Call>> calls_;
  std::vector<std::vector<CodeRef>> callers_;
  std::vector<support::Index> constructors_;
  std::vector<support::Index> by_name_;
  std::map<std::uint32_t, std::vector<support::Index>> by_signature_;
  std::vector<Effects> effects_;
  std::vector<Component> components_;
  std::vector<support::Index> component_of_;
  std::vector<bool> in_interpreter_;
  std::vector<bool> serves_interpreter_;
  std::vector<bool> unknown_;
};

}  // namespace memcontract::code
