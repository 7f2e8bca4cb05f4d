// Turns the integer expressions of one function or initialiser into the expressions of UnitCode. Local
// variables are replaced by what was assigned to them, and sizes of records stay symbolic, because libclang's
// figure for them may not be the compiler's.
#pragma once

#include "checker/extract/scan/code_writer.hpp"

namespace memcontract {

/// A loop, other than `do { ... } while (0)`.
bool is_loop(const SyntaxTree& tree, Index node);

class ExpressionReader {
 public:
  /// `function` indexes UnitCode::functions. `calls` gives each call node its index in UnitCode::calls.
  ExpressionReader(const SyntaxTree& tree, CodeWriter& writer, Index function = no_index,
                   std::unordered_map<Index, Index> calls = {});

  Index read(Index node);
  /// The value that an assignment, of any kind, leaves behind.
  Index assigned_value(Index node);
  /// The size of a type, symbolic if it is made of records.
  Index size_of_type(CXType type);

  /// The variable or member in memory that a node names, past any subscripts. Null for a plain local.
  [[nodiscard]] CXCursor place_of(Index node) const;
  /// The operand that a node assigns to, or no_index.
  [[nodiscard]] Index assigned_operand(Index node) const;
  /// The one write between two nodes to the plain local that a node names; no_index unless there is just one.
  [[nodiscard]] Index only_write(Index variable, Index first, Index end) const;
  /// What that local holds when a loop's first round begins.
  Index value_on_entry(Index variable, Index loop);

 private:
  struct Local {
    std::vector<Index> writes;  ///< nodes, in order
    bool escapes = false;       ///< its address is taken
  };

  Index read_once(Index node);
  Index read_reference(Index node);
  /// With `entering`, the use is a loop, whose own writes have not run yet.
  Index read_local(CXCursor declaration, Index use, bool entering = false);
  Index read_unary(Index node);
  Index read_binary(Index node, CXBinaryOperatorKind kind, Index a, Index b);
  Index read_size_of(Index node);
  Index read_offset_of(Index node);
  Index offset_of(CXType record, CXCursor member);
  Index read_named_constant(CXCursor declaration);
  [[nodiscard]] bool always_runs_before(Index write, Index use) const;
  [[nodiscard]] Index outermost_loop(Index node, Index inside) const;

  const SyntaxTree& tree_;
  CodeWriter& writer_;

  std::unordered_map<Index, Index> calls_;
  CursorMap<Local> locals_;
  CursorMap<Index> parameters_;
  std::vector<Index> labels_;
  Index first_repeated_ = no_index;           ///< the earliest label that a later goto jumps back to
  std::unordered_map<Index, Index> known_;    ///< the value of each node
  std::unordered_map<Index, Index> written_;  ///< what each write leaves behind
};

}  // namespace memcontract
