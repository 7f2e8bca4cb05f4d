#include "checker/extract/scan/loop_counts.hpp"

#include <algorithm>

namespace memcontract {
namespace {

/// A test of the form `counter < bound`, with either order of operands or none for the bound.
struct LoopTest {
  Index counter = no_index;  ///< a node: the variable, or an increment of it
  Index bound = no_index;    ///< a node; none means 0
  CXBinaryOperatorKind comparison = CXBinaryOperator_NE;
};

CXBinaryOperatorKind mirrored(CXBinaryOperatorKind kind) {
  // clang-format off
  switch (kind) {
    case CXBinaryOperator_LT: return CXBinaryOperator_GT;
    case CXBinaryOperator_GT: return CXBinaryOperator_LT;
    case CXBinaryOperator_LE: return CXBinaryOperator_GE;
    case CXBinaryOperator_GE: return CXBinaryOperator_LE;
    default: return kind;
  }
  // clang-format on
}

/// The tests of which any one ends the loop.
void list_tests(const SyntaxTree& tree, Index node, std::vector<LoopTest>& tests) {
  node = tree.unwrap(node);
  if (tree.kind(node) != CXCursor_BinaryOperator) {
    tests.push_back({node});
    return;
  }
  const auto kind = clang_getCursorBinaryOperatorKind(tree.cursor(node));
  const Index left = node + 1;
  const Index right = tree.last_child(node);
  if (kind == CXBinaryOperator_LAnd) {
    list_tests(tree, left, tests);
    list_tests(tree, right, tests);
  } else if (kind >= CXBinaryOperator_LT && kind <= CXBinaryOperator_NE && kind != CXBinaryOperator_EQ) {
    tests.insert(tests.end(), {{tree.unwrap(left), right, kind}, {tree.unwrap(right), left, mirrored(kind)}});
  }
}

/// What `i++`, `i -= 2` and their kind add; 0 for any other write.
std::int64_t step_of(const SyntaxTree& tree, Index write) {
  const CXCursor cursor = tree.cursor(write);
  if (cursor.kind == CXCursor_UnaryOperator) {
    const auto kind = clang_getCursorUnaryOperatorKind(cursor);
    return kind == CXUnaryOperator_PostInc || kind == CXUnaryOperator_PreInc ? 1 : -1;
  }
  const auto kind = clang_getCursorBinaryOperatorKind(cursor);
  if (kind != CXBinaryOperator_AddAssign && kind != CXBinaryOperator_SubAssign) return 0;
  const std::int64_t amount = constant_value(tree.cursor(tree.last_child(write))).value_or(0);
  return kind == CXBinaryOperator_AddAssign ? amount : -amount;
}

/// Whether a write in the body is a statement of its own that no `continue` or `goto` can pass over.
bool runs_every_round(const SyntaxTree& tree, Index body, Index write) {
  for (Index at = body; at < write; ++at) {
    if (tree.kind(at) == CXCursor_ContinueStmt || tree.kind(at) == CXCursor_GotoStmt) return false;
  }
  return write == body || (tree.parent(write) == body && tree.kind(body) == CXCursor_CompoundStmt);
}

}  // namespace

Loop count_loop(const SyntaxTree& tree, Index node, ExpressionReader& expressions, CodeWriter& writer) {
  const std::vector<Index> parts = tree.children(node);
  const CXCursorKind kind = tree.kind(node);
  if (kind == CXCursor_CXXForRangeStmt || parts.size() != (kind == CXCursor_ForStmt ? 4 : 2)) return {};
  const Index condition = parts[kind == CXCursor_WhileStmt ? 0 : 1];
  const Index body = kind == CXCursor_DoStmt ? parts.front() : parts.back();
  const Index first_repeated = kind == CXCursor_ForStmt ? condition : node;

  std::vector<LoopTest> tests;
  list_tests(tree, condition, tests);
  for (const auto& [counter, bound, comparison] : tests) {
    const bool steps_in_test =
        tree.kind(counter) == CXCursor_UnaryOperator && expressions.assigned_operand(counter) != no_index;
    const Index variable = steps_in_test ? tree.unwrap(counter + 1) : counter;
    const Index write = expressions.only_write(variable, first_repeated, tree.end(node));
    if (write == no_index) continue;
    const bool in_increment =
        kind == CXCursor_ForStmt &&
        (write == parts[2] ||
         (tree.parent(write) == parts[2] &&
          clang_getCursorBinaryOperatorKind(tree.cursor(parts[2])) == CXBinaryOperator_Comma));
    if (steps_in_test ? write != counter
                      : !in_increment && !(tree.contains(body, write) && runs_every_round(tree, body, write)))
      continue;

    Loop loop{.step = step_of(tree, write),
              .exact = comparison == CXBinaryOperator_NE,
              .runs_first = kind == CXCursor_DoStmt};
    const bool up = comparison == CXBinaryOperator_LT || comparison == CXBinaryOperator_LE;
    if (loop.step == 0 || (!loop.exact && up != (loop.step > 0))) continue;
    const auto plus = [&](Index expression, std::int64_t amount) {
      return amount == 0 ? expression : writer.emit({Op::add, expression, writer.constant(amount)});
    };
    // A test sees the counter after a prefix step, and before a postfix one.
    const auto step_kind = clang_getCursorUnaryOperatorKind(tree.cursor(write));
    const bool postfix = steps_in_test && step_kind <= CXUnaryOperator_PostDec;
    const std::int64_t lead =
        loop.runs_first ? (postfix ? -loop.step : 0) : (steps_in_test && !postfix ? loop.step : 0);
    loop.start = plus(expressions.value_on_entry(variable, node), lead);
    const int inclusive = comparison == CXBinaryOperator_LE ? 1 : comparison == CXBinaryOperator_GE ? -1 : 0;
    loop.end = plus(bound == no_index ? writer.constant(0) : expressions.read(bound), inclusive);

    // The counter must be able to get there: `for (uint8_t i = 0; i < 300; i++)` never ends.
    const CXType type = canonical_type(tree.cursor(variable));
    const int bits = 8 * static_cast<int>(std::min<long long>(clang_Type_getSizeOf(type), 4));
    const bool is_signed = type.kind >= CXType_Char_S && type.kind <= CXType_Int128;
    const bool compared_signed =
        bound == no_index || canonical_type(tree.cursor(bound)).kind >= CXType_Char_S;
    if (type.kind == CXType_Bool || type.kind == CXType_Enum) {
      loop.highest = type.kind == CXType_Enum ? 127 : 1;
    } else {
      loop.lowest = is_signed && compared_signed ? -(std::int64_t{1} << (bits - 1)) : 0;
      loop.highest = (std::int64_t{1} << (is_signed ? bits - 1 : bits)) - 1;
    }
    return loop;
  }
  return {};
}

}  // namespace memcontract
