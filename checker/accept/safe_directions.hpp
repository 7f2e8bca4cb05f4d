// How each clause of a contract may change without guarding less, and how any other change is undone.
#pragma once

#include "checker/accept/clauses.hpp"

namespace memcontract::accept {

/// Bits, of which a kind has any number.
enum Direction : unsigned { appear = 1, vanish = 2, fall = 4, rise = 8 };

/// An entry to put back as the ref has it.
struct Undoing {
  const contract::Contract& ref;
  contract::Contract& enforced;
  const std::string& target;
  const std::string& name;
};

struct SafeDirections {
  ClauseKind kind;
  const char* what;  ///< with a place for the subject
  unsigned may;
  /// Null where the ref's entry could name a program, since nothing that the ref names is ever run.
  void (*undo)(const Undoing&) = nullptr;
};

const SafeDirections& safe_directions(ClauseKind kind);

}  // namespace memcontract::accept
