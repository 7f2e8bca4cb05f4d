// A function decoded for execution. The stored form is made for analysis and spends an instruction on every
// address, comparison and cast; here the common pairs are one step, and operands are registers of the call.
// Constants are registers too, which stay filled in between calls. In a traced image nothing is joined, and
// each instruction has the register of its own number.
#pragma once

#include <cstdint>
#include <vector>

#include "checker/machine/image.hpp"

namespace memcontract::machine {

// Each kind of step, with what its four fields are:
//   v  a register that it writes, and does nothing else      r  a register that it reads
//   w  a register that it writes                             t  the distance to a step that may come next
//   .  a number, or nothing
// clang-format off
#define MEMCONTRACT_STEPS(STEP)                                                                                  \
  STEP(move, "vr..")             STEP(select, "vrrr")                                                            \
  STEP(add32, "vrr.")            STEP(subtract32, "vrr.")       STEP(multiply32, "vrr.")                         \
  STEP(add64, "vrr.")            STEP(subtract64, "vrr.")       STEP(multiply64, "vrr.")                         \
  STEP(index32, "vrr.")          /* b + c * d */                                                                 \
  STEP(bit_and, "vrr.")          STEP(bit_or, "vrr.")           STEP(bit_xor, "vrr.")                            \
  STEP(shift_left32, "vrr.")     STEP(shift_left64, "vrr.")     STEP(shift_right, "vrr.")                        \
  STEP(signed_shift_right32, "vrr.")                            STEP(extract, "vr.r") /* b >> c & d */           \
  STEP(equal, "vrr.")            STEP(unequal, "vrr.")          STEP(less, "vrr.")                               \
  STEP(signed_less32, "vrr.")    STEP(sign_extend, "vr.r")      /* from c bits; d is the mask */                 \
  STEP(float_add64, "vrr.")      STEP(float_subtract64, "vrr.") STEP(float_multiply64, "vrr.")                   \
  STEP(float_less64, "vrr.")     STEP(float_equal64, "vrr.")                                                     \
  STEP(arithmetic, "vrr.")       STEP(native, "vrr.")           /* any other; d is an Operation */               \
  /* The address is b + c, and d is the instruction. */                                                          \
  STEP(load8, "wr..")            STEP(load16, "wr..")           STEP(load32, "wr..")                             \
  STEP(load64, "wr..")           STEP(load, "wr..")                                                              \
  STEP(store8, "rr..")           STEP(store16, "rr..")          STEP(store32, "rr..")                            \
  STEP(store64, "rr..")          STEP(store, "rr..")                                                             \
  STEP(stack_slot, "wr..")       STEP(own_copy, "wr..")         /* of c bytes at b */                            \
  STEP(variadic_area, "w...")    STEP(raised, "w...")           STEP(opaque, "w...")                             \
  STEP(trace, "....")            /* hands instruction d to the Tracer */                                         \
  /* Function b gets c arguments: those of the step after it, and any that were passed before it. */             \
  STEP(call, "w...")             STEP(call_pointer, "wr..")     STEP(arguments, "rrrr")                          \
  STEP(pass, "r...")             STEP(result, "w...")           /* scalar number c */                            \
  STEP(jump, "..t.")             STEP(move_jump, "wrt.")                                                         \
  STEP(if_equal, "rrtt")         STEP(if_less, "rrtt")          STEP(if_signed_less32, "rrtt")                   \
  STEP(if_no_bits, "rrtt")                                                                                       \
  STEP(switch_table, "r...")     STEP(switch_search, "r...")    /* c is a Switch */                              \
  STEP(leave, "r...")            STEP(unreachable, "....")                                                       \
  STEP(watched, "....")          /* stands in for the first step of a block until that is reached */
// clang-format on

enum class Kind : std::uint16_t {
#define MEMCONTRACT_STEP(name, fields) name,
  MEMCONTRACT_STEPS(MEMCONTRACT_STEP)
#undef MEMCONTRACT_STEP
};

struct Step {
  Kind kind = Kind::unreachable;
  std::uint16_t cost = 0;  ///< of a step that can lead elsewhere: how many there were since the last such one
  std::uint32_t a = 0;
  std::uint32_t b = 0;
  std::uint32_t c = 0;
  std::uint32_t d = 0;
};

/// An operation of any width, in one field.
struct Operation {
  std::uint8_t number = 0;  ///< a code::Op or a code::Native
  std::uint8_t operand_bits = 0;
  std::uint16_t result_bits = 0;
};

struct Switch {
  Word first = 0;                      ///< of a table: the value of its first target
  std::vector<Word> values;            ///< of a search, sorted
  std::vector<std::uint32_t> targets;  ///< distances; the last is the default
};

/// So many arguments are always copied, which is faster than counting them.
inline constexpr std::uint32_t direct_arguments = 4;

struct Routine {
  std::vector<Step> steps;
  std::vector<Switch> switches;
  std::vector<Word> registers;             ///< as a call begins; the parameters come first
  std::vector<std::uint32_t> block_steps;  ///< where each block begins
  std::uint32_t parameter_count = 0;
  bool is_variadic = false;
};

/// The function must have code.
Routine decode(const Image& image, const code::Symbol& function);

}  // namespace memcontract::machine
