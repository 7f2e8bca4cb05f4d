// A firmware's code in single-assignment form: one file as clang lowered it, or all of them linked.
//
// It is LLVM IR reduced to integers. Pointers and floating-point values are integers too, and aggregates are
// split into their scalars. Baselines store it, so it depends on no version of LLVM, on no contract and on no
// machine; the numbers of the enums here are part of that format, and may only be added to.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "checker/model/snapshot.hpp"
#include "checker/support/hash.hpp"
#include "checker/support/index.hpp"

namespace memcontract::code {

enum class Op : std::uint8_t {
  // These have no operands, unless they say so.
  parameter,      ///< number `value`
  constant,       ///< `value`
  layout_offset,  ///< `value`, the distance of a field or of the next record from a pointer
  address,        ///< of symbol `value`
  type_size,      ///< entry `value` of Program::sizes
  undefined,      ///< an uninitialised variable
  opaque,  ///< an operation that is not kept; or, with its inputs, entry `value - 1` of Symbol::assembly
  raised,  ///< whether the call before it threw an exception
  variadic_area,  ///< the address of the arguments beyond the parameters
  stack_slot,     ///< the address of `value` bytes in the frame, or of as many as its operand says

  load,    ///< address; `value` is the place
  store,   ///< address, value; `value` is the place
  call,    ///< callee, arguments; `value` is the signature of an indirect call
  result,  ///< call; the scalar number `value` of what it returns
  phi,     ///< pairs of a block and the value that comes from it
  select,  ///< condition, value if true, value if false

  add,
  subtract,
  multiply,
  divide,
  signed_divide,
  remainder,
  signed_remainder,
  shift_left,
  shift_right,
  signed_shift_right,
  bit_and,
  bit_or,
  bit_xor,
  equal,
  less,
  signed_less,
  multiply_overflows,
  signed_multiply_overflows,
  zero_extend,
  sign_extend,
  truncate,
  leading_zeros,
  native,  ///< `value` is a Native

  // These end a block.
  jump,    ///< block
  branch,  ///< value, default block, then pairs of a constant and its block
  leave,   ///< the scalars that are returned
  unreachable,
};

/// Operations that can be carried out, but that no solver is asked about.
enum class Native : std::uint8_t {
  float_add,
  float_subtract,
  float_multiply,
  float_divide,
  float_less,
  float_equal,
  float_resize,
  from_signed,
  from_unsigned,
  to_signed,
  to_unsigned,
  trailing_zeros,
  count_ones,
  byte_swap,
  bit_reverse,
};

constexpr bool is_arithmetic(Op op) {
  return op >= Op::add && op <= Op::leading_zeros;
}
constexpr bool is_cast(Op op) {
  return op >= Op::zero_extend && op <= Op::truncate;
}
constexpr bool ends_block(Op op) {
  return op >= Op::jump;
}

struct Instruction {
  Op op = Op::constant;
  std::uint8_t bits = 0;  ///< of its value, from 1 to 64; 0 if it has none
  bool is_pointer = false;
  bool is_volatile = false;
  /// It is a floating-point parameter, or a value that is passed as one through a pointer. Processors may
  /// pass those apart, which matters where a function is called through a pointer of another type.
  bool is_real = false;
  support::Index line = 0;
  support::Index first_operand = 0;
  support::Index operand_count = 0;
  std::uint64_t value = 0;
};

/// Blocks are in reverse post-order, so only a loop jumps to an earlier one.
struct Block {
  support::Index first = 0;  ///< its first instruction
  support::Index dominator = 0;
  support::Index loop = support::no_index;  ///< the innermost one around it
};

/// A natural loop. Outer loops come before the ones inside them.
struct Loop {
  support::Index header = 0;
  support::Index outer = support::no_index;
  /// An instruction that gives the most times that block `test` can decide to stay, if that is known.
  support::Index limit = support::no_index;
  support::Index test = 0;
  support::Index line = 0;
  bool endless = false;  ///< nothing leaves it but a failure, as in a task's main loop
};

struct Parameter {
  std::string name;
  std::string pointee;  ///< the record that it points to; followed by `*` if it points to a pointer to one
  support::Index item_size = 0;  ///< if that record is a std::vector
  support::Index copied_bytes =
      0;  ///< if it is the address of a value of which the function gets its own copy
};

/// A part of a variable's initial value that depends on an address or on a type's size.
struct ComputedValue {
  support::Index offset = 0;
  support::Index instruction = 0;
  support::Index place = 0;
};

/// A string or a byte array in a variable's initial value.
struct DataPart {
  support::Index offset = 0;
  support::Index length = 0;
  bool is_text = false;            ///< none of its bytes is 0
  bool is_withheld = false;        ///< Symbol::bytes has other bytes in its place
  std::vector<std::string> files;  ///< that it was written in
};

/// A constant of an enumeration that names a case, and is no quantity.
struct Enumerator {
  std::string name;  ///< qualified in C++
  std::int64_t value = 0;
};

enum class SymbolKind : std::uint8_t { function, variable };

enum class Linkage : std::uint8_t {
  declared,  ///< there is no source for it
  model,     ///< it stands in for a library's function
  weak,      ///< any other definition replaces it; inline functions are weak
  external,
  local,
};

/// A function or a variable.
struct Symbol {
  static constexpr support::Index usual_alignment = 16;
  static constexpr std::uint16_t unlike_any_source = 1;  ///< no source has this `source_digest`

  SymbolKind kind = SymbolKind::function;
  Linkage linkage = Linkage::declared;
  std::string link_name;
  std::string name;  ///< as the source has it, qualified in C++
  std::string file;
  support::Index line = 0;
  bool in_library = false;  ///< it comes from a system header or a model

  /// Those before the first block are the parameters, and values that need no execution: constants, addresses
  /// and arithmetic on them. A variable has only such values.
  std::vector<Instruction> instructions;
  std::vector<support::Index> operand_list;

  std::vector<Block> blocks;
  std::vector<Loop> loops;
  std::vector<Parameter> parameters;
  std::vector<std::string> assembly;    ///< the text and the constraints of each statement
  std::vector<Enumerator> enumerators;  ///< those that its text names, by name
  std::string returned_record;          ///< the record that its result points to
  std::uint32_t signature = 0;          ///< equal for functions of one C type
  bool offered = false;                 ///< a header of the project declares it
  bool is_inline = false;
  bool is_constructor = false;
  bool runs_at_start = false;     ///< before main()
  bool pushes_arguments = false;  ///< it is variadic, or takes an aggregate by value
  /// Why clang refused it. Its instructions then only call the functions that its text names.
  std::string refusal;
  support::Index refusal_line = 0;
  /// Of a function's own tokens, which no reader has a say in; 0 if they are not known. Two that agree by
  /// chance only leave a function not covered.
  std::uint16_t source_digest = 0;

  support::Index size = 0;
  support::Index alignment = 0;  ///< of a variable, if it is above `usual_alignment`
  bool is_constant = false;
  bool is_literal = false;
  std::string bytes;                    ///< of the initial value, without the public zeros at its end
  std::vector<ComputedValue> computed;  ///< by offset
  support::Index place = 0;             ///< of a variable that is no record
  std::vector<DataPart> written_parts;  ///< only in a single file's code
  std::vector<DataPart> private_parts;  ///< by offset; see private_data.hpp
  support::Digest omitted = 0;  ///< of what is not kept: a refused function's text, or a large initial value
  support::Digest omitted_definitions = 0;  ///< of the macros and constants that a refused function names
  /// The object file that defines it, if its source is compiled in several ways.
  std::string object;
  /// The headers of the project that declare it, one a line. Only a single file's code has them.
  std::string headers;

  [[nodiscard]] bool is_function() const { return kind == SymbolKind::function; }
  [[nodiscard]] bool is_defined() const { return linkage != Linkage::declared; }
  /// Whether it is a function whose code can be followed.
  [[nodiscard]] bool is_read() const { return !blocks.empty() && refusal.empty(); }
  [[nodiscard]] std::span<const support::Index> operands(const Instruction& instruction) const {
    return std::span(operand_list).subspan(instruction.first_operand, instruction.operand_count);
  }
  [[nodiscard]] std::span<const support::Index> operands(support::Index instruction) const {
    return operands(instructions[instruction]);
  }
  [[nodiscard]] std::span<const support::Index> arguments(support::Index call) const {
    return operands(call).subspan(1);
  }
  [[nodiscard]] support::Index first_executed() const {
    return blocks.empty() ? static_cast<support::Index>(instructions.size()) : blocks.front().first;
  }
  /// The instruction that ends a block.
  [[nodiscard]] support::Index last_of(support::Index block) const {
    return (block + 1 < blocks.size() ? blocks[block + 1].first
                                      : static_cast<support::Index>(instructions.size())) -
           1;
  }
  [[nodiscard]] support::Index block_of(support::Index instruction) const;
  [[nodiscard]] std::vector<support::Index> successors(support::Index block) const;
  [[nodiscard]] bool dominates(support::Index dominator, support::Index block) const;
  [[nodiscard]] bool loop_contains(support::Index loop, support::Index block) const;
  /// The private part that overlaps these bytes, or null.
  [[nodiscard]] const DataPart* private_part_in(std::uint64_t offset, std::uint64_t length) const;
  /// The symbol that a call names, or no_index if it goes through a pointer.
  [[nodiscard]] support::Index direct_callee(support::Index call) const;
};

/// Whether operand number `position` of an instruction is a block, and not a value.
bool is_block_operand(Op op, std::size_t position);

/// A named part of memory: `record.field`, a variable, or a slot of the virtual tables.
struct Place {
  std::string name;
  support::Index offset = 0;  ///< in its record

  auto operator<=>(const Place&) const = default;
};

/// What put a type's size into the code: plain code, or a SIZEOF macro that gave its promise or its true
/// size.
enum class SizedBy : std::uint8_t {
  code,
  promise,
  exact,
  cookie,   ///< it is no size of the type, but the count that `new[]` keeps before an array of it
  element,  ///< it is the size of one element of the member, an array at the type's end
};

/// One `sizeof` or `offsetof` of a record. In a single file's code the figures are clang's; the linker puts
/// those of the firmware's compiler in their place.
struct TypeSize {
  model::TypeRef type;
  std::string member;  ///< set for an offset and for an element
  Bytes value = 0;
  SizedBy sized_by = SizedBy::code;
  bool certified = false;
  bool in_library = false;
  support::Index line = 0;
  support::Digest fingerprint = 0;

  auto operator<=>(const TypeSize&) const = default;
};

/// Where the files lie that memcontract adds to a program for the machine: drivers and the C library.
inline constexpr std::string_view added_folder = "<memcontract>/";

struct Program {
  int pointer_bits = 32;
  std::string target;  ///< the triple that clang lowered it for
  std::vector<Symbol> symbols;
  std::vector<Place> places = {{}};  ///< the first is memory that has no name
  std::vector<TypeSize> sizes;
};

/// An instruction of a program.
struct CodeRef {
  support::Index symbol = 0;
  support::Index instruction = 0;

  auto operator<=>(const CodeRef&) const = default;
};

}  // namespace memcontract::code
