// What every later step may assume of a Program, whoever wrote its bytes.
#include <algorithm>

#include "checker/code/encoding.hpp"

namespace memcontract::code {
namespace {

class Validator {
 public:
  Validator(const Program& program, const Symbol& symbol) : program_(program), symbol_(symbol) {}

  void run() const {
    require(symbol_.kind <= SymbolKind::variable && symbol_.linkage <= Linkage::local, "kind");
    require(symbol_.is_function() || symbol_.blocks.empty(), "kind");
    require(symbol_.place < program_.places.size(), "place");
    check_blocks();
    check_loops();
    for (support::Index index = 0; index < symbol_.instructions.size(); ++index) check_instruction(index);
    for (const ComputedValue& part : symbol_.computed)
      require(has_value(part.instruction) && part.place < program_.places.size(), "initial value");
    std::uint64_t end = 0;
    for (const DataPart& part : symbol_.private_parts) {
      require(part.offset >= end && !part.files.empty(), "private part");
      end = std::uint64_t{part.offset} + part.length;
      require(end <= symbol_.size && end <= symbol_.bytes.size(), "private part");
    }
  }

 private:
  void require(bool holds, const char* what) const {
    if (!holds) throw DamagedCode("'" + symbol_.name + "' has an impossible " + what);
  }

  [[nodiscard]] bool has_value(support::Index index) const {
    return index < symbol_.instructions.size() && symbol_.instructions[index].bits > 0;
  }

  void check_blocks() const {
    for (support::Index index = 0; index < symbol_.blocks.size(); ++index) {
      const Block& block = symbol_.blocks[index];
      const support::Index last = symbol_.last_of(index);
      require(block.first <= last && last < symbol_.instructions.size(), "block");
      require(block.dominator < std::max<support::Index>(index, 1), "dominator");
      require(block.loop == support::no_index || block.loop < symbol_.loops.size(), "loop");
      for (support::Index at = block.first; at <= last; ++at)
        require(ends_block(symbol_.instructions[at].op) == (at == last), "end of a block");
    }
  }

  void check_loops() const {
    for (support::Index index = 0; index < symbol_.loops.size(); ++index) {
      const Loop& loop = symbol_.loops[index];
      require(loop.header < symbol_.blocks.size() && loop.test < symbol_.blocks.size(), "loop");
      require(loop.outer == support::no_index || loop.outer < index, "loop");
      require(loop.limit == support::no_index || has_value(loop.limit), "loop");
    }
  }

  [[nodiscard]] bool has_right_operands(const Instruction& x) const {
    const support::Index count = x.operand_count;
    if (x.op == Op::opaque) return true;
    if (x.op == Op::stack_slot) return count <= 1;
    if (x.op < Op::stack_slot || x.op == Op::unreachable) return count == 0;
    if (x.op == Op::load || x.op == Op::result || x.op == Op::jump) return count == 1;
    if (is_cast(x.op) || x.op == Op::leading_zeros) return count == 1;
    if (x.op == Op::store || is_arithmetic(x.op)) return count == 2;
    if (x.op == Op::phi || x.op == Op::branch) return count >= 2 && count % 2 == 0;
    if (x.op == Op::select) return count == 3;
    if (x.op == Op::native) return count == 1 || count == 2;
    return x.op == Op::call ? count >= 1 : x.op == Op::leave;
  }

  [[nodiscard]] bool has_right_value(const Instruction& x) const {
    if (x.op == Op::address) return x.value < program_.symbols.size();
    if (x.op == Op::opaque) return x.value <= symbol_.assembly.size();
    if (x.op == Op::type_size) return x.value < program_.sizes.size();
    if (x.op == Op::load || x.op == Op::store) return x.value < program_.places.size();
    return x.op != Op::native || x.value <= static_cast<std::uint64_t>(Native::bit_reverse);
  }

  void check_instruction(support::Index index) const {
    const Instruction& x = symbol_.instructions[index];
    const bool gives_nothing = x.op == Op::store || ends_block(x.op);
    require(x.bits <= 64 && (x.op == Op::call || gives_nothing == (x.bits == 0)), "width");
    require(has_right_operands(x) && has_right_value(x), "instruction");
    const bool is_parameter = x.op == Op::parameter;
    require(is_parameter == (index < symbol_.parameters.size()) && (!is_parameter || x.value == index),
            "parameter");
    const bool needs_no_execution = x.op <= Op::opaque || x.op == Op::select || is_arithmetic(x.op);
    require(needs_no_execution || index >= symbol_.first_executed(), "constant");
    for (std::size_t position = 0; position < x.operand_count; ++position) {
      const support::Index operand = symbol_.operands(x)[position];
      if (is_block_operand(x.op, position)) {
        require(operand < symbol_.blocks.size(), "jump");
      } else {
        require(has_value(operand) && (x.op == Op::phi || operand < index), "operand");
        require(x.op != Op::result || symbol_.instructions[operand].op == Op::call, "result");
      }
    }
  }

  const Program& program_;
  const Symbol& symbol_;
};

}  // namespace

void validate(const Program& program) {
  const int bits = program.pointer_bits;
  if (program.places.empty() || (bits != 16 && bits != 32 && bits != 64))
    throw DamagedCode("it is no program");
  // It becomes a flag of clang's.
  if (program.target.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") != std::string::npos)
    throw DamagedCode("its target is no triple");
  for (const Symbol& symbol : program.symbols) {
    if (symbol.parameters.size() > symbol.first_executed()) throw DamagedCode("a parameter is missing");
    Validator(program, symbol).run();
  }
}

}  // namespace memcontract::code
