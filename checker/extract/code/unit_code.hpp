// What one source file's code says about sizes: its calls, and how their integer arguments are computed.
//
// Nothing here depends on the contract or on another file, so it can be cached per file; allocators and
// wrappers are worked out later, across files. The lists are flat and refer to each other by index, so that a
// cache of thousands of files loads with a few copies.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "checker/support/hash.hpp"

namespace memcontract {

using Index = std::uint32_t;
constexpr Index no_index = ~Index{0};

enum class Op : Index {
  constant,   ///< `value`
  size_of,    ///< of type `a`; `value` is libclang's figure
  offset_of,  ///< of the member named `b` in type `a`; `value` is libclang's figure
  parameter,  ///< number `a` of function `b`
  variable,  ///< a run-time value called `a`, made from expression `b` if any; `value` is 1 if a loop changes
             ///< it
  load,      ///< from the place named `a`: a global, or `record.member`
  result,    ///< of call `a`
  choice,    ///< `a` or `b`; `value` is the expression that picks `a`, or no_index
  other,     ///< some function of `a` and `b`
  by_macro,  ///< `a`, which a SIZEOF macro gave for the type whose size is `b`
  // The rest apply to `a` and `b`.
  add,
  subtract,
  multiply,
  divide,
  remainder,
  shift_left,
  shift_right,
  bit_and,
  bit_or,
  less,
  equal,
};

struct Expression {
  Op op = Op::constant;
  Index a = no_index;
  Index b = no_index;
  std::int64_t value = 0;
};

struct CallSite {
  Index function = 0;  ///< the caller
  Index name = 0;      ///< as written: a function, or the member or variable that holds a pointer to one
  Index symbol = 0;    ///< the function's unique name, or the place that holds the pointer
  Index file = 0;
  Index line = 0;
  Index first_argument = 0;
  Index argument_count = 0;
  bool indirect = false;
};

/// A call, or a place where two ways through a function meet. Its predecessors come before it in the list.
struct FlowStep {
  Index call = no_index;
  Index before = no_index;
  Index other = no_index;
  Index loop = no_index;  ///< the innermost one around it
};

/// A counter that runs from `start` until it reaches `end`, both expressions.
struct Loop {
  Index outer = no_index;
  Index line = 0;
  Index start = no_index;
  Index end = no_index;
  std::int64_t step = 0;    ///< 0: the count is not known
  std::int64_t lowest = 0;  ///< that the counter can hold
  std::int64_t highest = 0;
  bool exact = false;       ///< it ends only at `end` itself
  bool runs_first = false;  ///< the body comes before the test
};

struct FunctionCode {
  Index name = 0;
  Index symbol = 0;
  Index file = 0;
  Index line = 0;
  Index result = no_index;  ///< an expression, if it returns an integer
  Index first_step = 0;
  Index step_count = 0;
  bool local = false;             ///< other files cannot call this copy
  bool offered = false;           ///< a header declares it
  bool pushes_arguments = false;  ///< it is variadic, or takes an aggregate by value
  bool unread = false;            ///< libclang had errors in its file
};

/// A size written to a place in memory.
struct StoredSize {
  Index place = 0;
  Index expression = 0;
  bool constant = false;  ///< the initialiser of a constant, so a load gives exactly this
};

/// A function's address written to a place in memory.
struct StoredFunction {
  Index place = 0;
  Index symbol = 0;
};

/// A record as libclang knows it; the compiler's layout of it is found by name and place.
struct SeenType {
  Index name = 0;
  Index file = 0;
  Index line = 0;
  std::int64_t size = 0;
  Digest fingerprint = 0;
};

struct UnitCode {
  std::string name_text;         ///< all names, end to end
  std::vector<Index> name_ends;  ///< where each one ends
  std::vector<Expression> expressions;
  std::vector<Index> arguments;  ///< expressions; no_index where the argument is not an integer
  std::vector<CallSite> calls;
  std::vector<FunctionCode> functions;
  std::vector<FlowStep> steps;
  std::vector<Loop> loops;
  std::vector<StoredSize> stored_sizes;
  std::vector<StoredFunction> stored_functions;
  std::vector<SeenType> types;

  [[nodiscard]] std::string_view name(Index index) const {
    const Index start = index == 0 ? 0 : name_ends[index - 1];
    return {name_text.data() + start, name_ends[index] - start};
  }
  /// The expression of a call's argument, counted from 0, or no_index.
  [[nodiscard]] Index argument(const CallSite& call, Index number) const {
    return number < call.argument_count ? arguments[call.first_argument + number] : no_index;
  }
};

}  // namespace memcontract
