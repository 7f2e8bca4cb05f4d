// Functions with branches, written instruction by instruction, for the parts that read and compare them.
#pragma once

#include "checker/code/analysis.hpp"
#include "checker/code/encoding.hpp"
#include "contract/platform.hpp"

namespace memcontract::written {

using code::Op;
using support::Index;

/// The symbols that every program starts with.
enum Known : std::uint8_t { malloc_symbol, free_symbol, cell_new, cell_lock, cell_unlock, first_own };

/// `void *name(int a, int b, void *p)`. Each statement has a line of its own, from 2 on.
class Function {
 public:
  static constexpr Index a = 0;
  static constexpr Index b = 1;
  static constexpr Index p = 2;

  explicit Function(const std::string& name)
      : symbol_{.linkage = code::Linkage::external,
                .link_name = name,
                .name = name,
                .file = "a.c",
                .line = 1,
                .parameters = {{.name = "a"}, {.name = "b"}, {.name = "p"}}} {
    for (const Index number : {a, b, p})
      add({.op = Op::parameter, .bits = 32, .is_pointer = number == p, .value = number});
    for (Index number = 0; number < numbers; ++number) add({.op = Op::constant, .bits = 32, .value = number});
    for (Index symbol = 0; symbol <= first_own; ++symbol)
      add({.op = Op::address, .bits = 32, .value = symbol});
    begin_block(0);
  }

  static Index number(Index value) { return 3 + value; }

  Index call(Index symbol, Index argument) {
    ++line_;
    return add({.op = Op::call, .bits = 32, .is_pointer = true}, {number(numbers) + symbol, argument});
  }
  Index take(Index bytes) { return call(malloc_symbol, number(bytes)); }
  void release(Index block) { call(free_symbol, block); }
  void leave(Index result = number(0)) { add({.op = Op::leave}, {result}); }

  /// `if (value == 0) body`. A body that returns must be given `returns`.
  void if_zero(Index value, const std::function<void()>& body, bool returns = false) {
    ++line_;
    const auto test = static_cast<Index>(symbol_.blocks.size() - 1);
    add({.op = Op::branch}, {value, 0, number(0), test + 1});
    const std::size_t otherwise = symbol_.operand_list.size() - 3;
    begin_block(test);
    body();
    const auto after = static_cast<Index>(symbol_.blocks.size());
    returns ? leave() : void(add({.op = Op::jump}, {after}));
    symbol_.operand_list[otherwise] = after;
    begin_block(test);
  }

  [[nodiscard]] const code::Symbol& symbol() const { return symbol_; }

 private:
  static constexpr Index numbers = 129;

  Index add(code::Instruction x, const std::vector<Index>& operands = {}) {
    x.line = line_;
    x.first_operand = symbol_.operand_list.size();
    x.operand_count = operands.size();
    symbol_.operand_list.insert(symbol_.operand_list.end(), operands.begin(), operands.end());
    symbol_.instructions.push_back(x);
    return symbol_.instructions.size() - 1;
  }
  void begin_block(Index dominator) {
    symbol_.blocks.push_back(
        {.first = static_cast<Index>(symbol_.instructions.size()), .dominator = dominator});
  }

  code::Symbol symbol_;
  Index line_ = 1;
};

using Body = std::function<void(Function&)>;

/// Its own functions are `f0`, `f1` and so on. The first can be called as `first_own`.
inline std::unique_ptr<code::Analysis> analysis_of(const std::vector<Body>& bodies) {
  code::Program program;
  for (const char* name : {"malloc", "free", "cell_new", "cell_lock", "cell_unlock"})
    program.symbols.push_back({.link_name = name, .name = name});
  for (const Body& body : bodies) {
    Function function("f" + std::to_string(program.symbols.size() - first_own));
    body(function);
    if (function.symbol().instructions.back().op != Op::leave ||
        function.symbol().blocks.back().first == function.symbol().instructions.size())
      function.leave();
    program.symbols.push_back(function.symbol());
  }
  code::validate(program);
  std::vector<contract::Allocator> allocators = contract::known_allocators({});
  allocators.push_back({.name = "cell_new", .size = 0, .item = "cell"});
  allocators.push_back({.name = "cell_lock", .size = 0, .retains = 1});
  allocators.push_back({.name = "cell_unlock", .size = 0, .releases = 1});
  return std::make_unique<code::Analysis>(program, code::Program(), allocators,
                                          std::vector<contract::CallTargets>());
}

}  // namespace memcontract::written
