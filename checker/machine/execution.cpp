// The machine's inner loop. Each step jumps straight to the next one's code, which a processor predicts far
// better than one shared `switch`. What the loop needs is in local variables, and goes back into the machine
// around anything that it calls.
#include <algorithm>
#include <bit>
#include <cstring>

#include "checker/code/arithmetic.hpp"
#include "checker/machine/machine.hpp"

namespace memcontract::machine {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are labels and types
#define MEMCONTRACT_RUN goto* code_of[static_cast<std::size_t>(step->kind)]
#define MEMCONTRACT_NEXT \
  ++step;                \
  MEMCONTRACT_RUN
#define MEMCONTRACT_GO(distance)               \
  steps_left -= step->cost;                    \
  if (steps_left < 0) goto out_of_steps;       \
  step += static_cast<std::int32_t>(distance); \
  MEMCONTRACT_RUN
// Two jumps, and no conditional move, so that the next step's address does not wait for the comparison.
#define MEMCONTRACT_BRANCH(condition) \
  if (condition) {                    \
    MEMCONTRACT_GO(step->c);          \
  }                                   \
  MEMCONTRACT_GO(step->d)
#define MEMCONTRACT_GIVE(value) \
  r[step->a] = (value);         \
  MEMCONTRACT_NEXT
#define MEMCONTRACT_CALCULATE(op, operand_bits, result_bits) \
  MEMCONTRACT_GIVE(code::calculate(op, {operand_bits, result_bits}, r[step->b], r[step->c]))
#define MEMCONTRACT_LOAD(Type)                                               \
  {                                                                          \
    const Address offset = static_cast<Address>(r[step->b] + step->c) - low; \
    if (offset >= size) [[unlikely]]                                         \
      goto rare;                                                             \
    Type value;                                                              \
    std::memcpy(&value, bytes + offset, sizeof value);                       \
    MEMCONTRACT_GIVE(value);                                                 \
  }
#define MEMCONTRACT_STORE(Type)                                              \
  {                                                                          \
    const Address offset = static_cast<Address>(r[step->b] + step->c) - low; \
    if (offset >= size) [[unlikely]]                                         \
      goto rare;                                                             \
    const auto value = static_cast<Type>(r[step->a]);                        \
    std::memcpy(bytes + offset, &value, sizeof value);                       \
    MEMCONTRACT_NEXT;                                                        \
  }
#define MEMCONTRACT_LABEL(name, fields) &&name,
// NOLINTEND(bugprone-macro-parentheses)

// Where it begins in a cache line changes its speed by a few percent.
[[gnu::aligned(64)]] Word Machine::execute(const Step* step) {
  using code::Native;
  using code::Op;
  static const void* const code_of[] = {MEMCONTRACT_STEPS(MEMCONTRACT_LABEL)};
  Word* r = nullptr;
  char* bytes = nullptr;
  Address low = 0;
  Address size = 0;
  std::int64_t steps_left = 0;
  support::Index callee_index = 0;

resume:
  r = top_->registers->values;
  bytes = memory.data();
  low = memory.low();
  size = memory.high() - low;
  steps_left = steps_left_;
  MEMCONTRACT_RUN;

  // clang-format off
move:                 MEMCONTRACT_GIVE(r[step->b]);
select:               MEMCONTRACT_GIVE(r[r[step->b] != 0 ? step->c : step->d]);
add32:                MEMCONTRACT_CALCULATE(Op::add, 32, 32);
subtract32:           MEMCONTRACT_CALCULATE(Op::subtract, 32, 32);
multiply32:           MEMCONTRACT_CALCULATE(Op::multiply, 32, 32);
add64:                MEMCONTRACT_CALCULATE(Op::add, 64, 64);
subtract64:           MEMCONTRACT_CALCULATE(Op::subtract, 64, 64);
multiply64:           MEMCONTRACT_CALCULATE(Op::multiply, 64, 64);
index32:              MEMCONTRACT_GIVE(static_cast<std::uint32_t>(r[step->b] + r[step->c] * step->d));
bit_and:              MEMCONTRACT_CALCULATE(Op::bit_and, 64, 64);
bit_or:               MEMCONTRACT_CALCULATE(Op::bit_or, 64, 64);
bit_xor:              MEMCONTRACT_CALCULATE(Op::bit_xor, 64, 64);
shift_left32:         MEMCONTRACT_CALCULATE(Op::shift_left, 32, 32);
shift_left64:         MEMCONTRACT_CALCULATE(Op::shift_left, 64, 64);
shift_right:          MEMCONTRACT_CALCULATE(Op::shift_right, 64, 64);
signed_shift_right32: MEMCONTRACT_CALCULATE(Op::signed_shift_right, 32, 32);
extract:              MEMCONTRACT_GIVE(r[step->b] >> step->c & r[step->d]);
equal:                MEMCONTRACT_CALCULATE(Op::equal, 64, 1);
unequal:              MEMCONTRACT_GIVE(r[step->b] != r[step->c]);
less:                 MEMCONTRACT_CALCULATE(Op::less, 64, 1);
signed_less32:        MEMCONTRACT_CALCULATE(Op::signed_less, 32, 1);
sign_extend:          MEMCONTRACT_GIVE(code::as_signed(r[step->b], static_cast<int>(step->c)) & r[step->d]);
float_add64:          MEMCONTRACT_CALCULATE(Native::float_add, 64, 64);
float_subtract64:     MEMCONTRACT_CALCULATE(Native::float_subtract, 64, 64);
float_multiply64:     MEMCONTRACT_CALCULATE(Native::float_multiply, 64, 64);
float_less64:         MEMCONTRACT_CALCULATE(Native::float_less, 64, 1);
float_equal64:        MEMCONTRACT_CALCULATE(Native::float_equal, 64, 1);
load8:                MEMCONTRACT_LOAD(std::uint8_t)
load16:               MEMCONTRACT_LOAD(std::uint16_t)
load32:               MEMCONTRACT_LOAD(std::uint32_t)
load64:               MEMCONTRACT_LOAD(std::uint64_t)
store8:               MEMCONTRACT_STORE(std::uint8_t)
store16:              MEMCONTRACT_STORE(std::uint16_t)
store32:              MEMCONTRACT_STORE(std::uint32_t)
store64:              MEMCONTRACT_STORE(std::uint64_t)
variadic_area:        MEMCONTRACT_GIVE(variadic_area_);
raised:               MEMCONTRACT_GIVE(std::exchange(is_raised_, false));
result:               MEMCONTRACT_GIVE(passed_[step->c]);
pass:                 passed_[step->c] = r[step->a]; MEMCONTRACT_NEXT;
jump:                 MEMCONTRACT_GO(step->c);
move_jump:            r[step->a] = r[step->b]; MEMCONTRACT_GO(step->c);
if_equal:             MEMCONTRACT_BRANCH(r[step->a] == r[step->b]);
if_less:              MEMCONTRACT_BRANCH(r[step->a] < r[step->b]);
if_signed_less32:     MEMCONTRACT_BRANCH(code::as_signed(r[step->a], 32) < code::as_signed(r[step->b], 32));
if_no_bits:           MEMCONTRACT_BRANCH((r[step->a] & r[step->b]) == 0);
  // clang-format on

arithmetic: {
  const auto operation = std::bit_cast<Operation>(step->d);
  MEMCONTRACT_CALCULATE(static_cast<Op>(operation.number), operation.operand_bits, operation.result_bits);
}

native: {
  const auto operation = std::bit_cast<Operation>(step->d);
  MEMCONTRACT_CALCULATE(static_cast<Native>(operation.number), operation.operand_bits, operation.result_bits);
}

switch_table: {
  const Switch& choice = top_->function->routine.switches[step->c];
  MEMCONTRACT_GO(choice.targets[std::min<Word>(r[step->a] - choice.first, choice.targets.size() - 1)]);
}

switch_search: {
  const Switch& choice = top_->function->routine.switches[step->c];
  const auto found = std::ranges::lower_bound(choice.values, r[step->a]);
  const bool is_case = found != choice.values.end() && *found == r[step->a];
  MEMCONTRACT_GO(is_case ? choice.targets[found - choice.values.begin()] : choice.targets.back());
}

stack_slot:
  if (r[step->b] + 16 > stack_ - std::min(stack_, low) || r[step->b] > size) goto rare;
  stack_ = (stack_ - static_cast<Address>(r[step->b])) & ~Address{15};
  MEMCONTRACT_GIVE(stack_);

call_pointer:
  callee_index = image.function_at(r[step->b]);
  if (callee_index == support::no_index || step->c >= functions_[callee_index].pointer_limit) goto slow_call;
  goto call_index;

call:
  callee_index = step->b;
call_index: {
  steps_left -= step->cost;
  if (steps_left < 0) goto out_of_steps;
  Function& callee = functions_[callee_index];
  Registers* registers = callee.spare;
  Frame* frame = top_;
  if (registers == nullptr || step->c >= callee.direct_limit || frame == &frames_.back()) goto slow_call;
  callee.spare = registers->next_spare;
  Word* given = registers->values;
  given[0] = r[step[1].a];
  given[1] = r[step[1].b];
  given[2] = r[step[1].c];
  given[3] = r[step[1].d];
  frame->at = step;
  frame[1].function = &callee;
  frame[1].registers = registers;
  frame[1].outer_stack = stack_;
  frame[1].mark = 0;
  top_ = frame + 1;
  r = given;
  step = callee.entry;
  MEMCONTRACT_RUN;
}

slow_call:
  top_->at = step;
  steps_left_ = steps_left;
  step = make_call(callee_index);
  goto resume;

leave: {
  const Word value = r[step->a];
  steps_left -= step->cost;
  Frame* frame = top_;
  frame->registers->next_spare = frame->function->spare;
  frame->function->spare = frame->registers;
  stack_ = frame->outer_stack;
  top_ = --frame;
  if (frame->function == nullptr) {
    steps_left_ = steps_left;
    return value;
  }
  r = frame->registers->values;
  r[frame->at->a] = value;
  step = frame->at + 2;
  MEMCONTRACT_RUN;
}

watched:
  top_->at = step;
  carry_out_rare_step();
  MEMCONTRACT_RUN;

load:
store:
own_copy:
opaque:
trace:
arguments:
unreachable:
rare:
  top_->at = step;
  steps_left_ = steps_left;
  carry_out_rare_step();
  ++step;
  goto resume;

out_of_steps:
  top_->at = step;
  steps_left_ = steps_left;
  throw Stop("does not end within the limit of steps");
}

}  // namespace memcontract::machine
