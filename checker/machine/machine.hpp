// Runs stored code, exactly and the same on every host. The code reaches nothing but the machine's own memory
// and the primitives that it is given: there are no files, no network and no real clock.
//
// What cannot be run answers neutrally and is noted: a function without source and assembly give 0, and an
// access outside memory that is volatile, or at a fixed address, is to a hardware register. Anything else
// that goes wrong stops the run.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "checker/machine/convention.hpp"
#include "checker/machine/routine.hpp"
#include "checker/machine/tracer.hpp"

namespace memcontract::machine {

class Machine;

/// Those that a call did not give are 0, up to `least_arguments`.
using Arguments = std::span<const Word>;
inline constexpr std::size_t least_arguments = 8;

/// A function that the host carries out. It may throw Stop.
using Primitive = std::function<Word(Machine&, Arguments)>;

/// A block of a function.
struct BlockRef {
  support::Index function = 0;
  support::Index block = 0;

  auto operator<=>(const BlockRef&) const = default;
};

class Machine {
 public:
  /// For a function that has no source or that the image replaces; empty leaves it to the C library.
  using FindPrimitive = std::function<Primitive(const code::Symbol&)>;

  struct Register {
    Word value = 0;
    int reads = 0;  ///< since it last changed
  };

  /// All that one call can leave for the next.
  struct State {
    Memory::State memory;
    std::map<Address, Register> hardware;
  };

  Machine(const Image& laid_out, FindPrimitive find_primitive);

  /// Runs a function to its end, within so many steps. Throws Stop, after which only restore() is of use.
  Word call(support::Index function, Arguments arguments, std::int64_t most_steps);

  // For a traced image.
  /// Begins a run, which the tracer must outlive.
  void begin_trace(Tracer& tracer, std::int64_t most_steps);
  /// Runs a function above the calls in progress, which stay as they are however it ends. Throws Escape if a
  /// jump or an exception leaves it.
  Word call_within(support::Index function, Arguments arguments);
  void allow_steps(std::int64_t steps) { steps_left_ = steps; }
  /// Of the running function, by instruction.
  [[nodiscard]] Word* registers() const { return top_->registers->values; }
  Address take_stack(Word bytes);

  void save(State& state) const;
  void restore(const State& state);

  /// From now on, and again after each restore(), notes the first time that each of these is reached.
  void watch(const std::vector<BlockRef>& blocks);
  /// Those since the last restore().
  [[nodiscard]] const std::vector<BlockRef>& reached() const { return reached_; }
  /// What has answered neutrally since the last restore(): "f()", "hardware at 0x40000000" or "assembly in
  /// f()".
  [[nodiscard]] const std::set<std::string>& met() const { return met_; }
  [[nodiscard]] std::int64_t steps_left() const { return steps_left_; }

  // For primitives.
  [[nodiscard]] std::size_t depth() const { return top_ - frames_.data(); }
  /// The call that is in progress, `outward` calls from the innermost. It must not be more than depth(). The
  /// host's own has no_index for a function.
  [[nodiscard]] code::CodeRef caller(std::size_t outward) const;
  /// Charges for work that is worth so many steps.
  void spend(Word steps);
  void set_jump(Word buffer);
  void long_jump(Word buffer);
  /// Leaves calls until one has a landing pad.
  void unwind();
  void restore_stack(Word address);

  const Image& image;
  Memory memory;

 private:
  /// The registers of a call. One that is not in use is in its function's list of spare ones.
  struct Registers {
    Registers* next_spare = nullptr;
    Word* values = nullptr;
    std::vector<Word> storage;
  };

  struct Function {
    Registers* spare = nullptr;
    const Step* entry = nullptr;
    std::uint32_t direct_limit = 0;   ///< a call with fewer arguments than this needs only the direct ones
    std::uint32_t pointer_limit = 0;  ///< the same through a pointer
    std::vector<Slot> slots;          ///< of its parameters, if any is not a plain word
    bool is_prepared = false;
    Routine routine;
    Primitive primitive;  ///< set if it has no routine
    std::vector<std::unique_ptr<Registers>> all_registers;
    std::vector<support::Index> watched_blocks;
    std::map<const Step*, std::pair<support::Index, Kind>>
        watched_steps;  ///< the block, and the step's own kind
  };

  struct Frame {
    Function* function = nullptr;
    Registers* registers = nullptr;
    const Step* at = nullptr;  ///< the call that it is making, or where it has stopped
    Address outer_stack = 0;   ///< before it was called
    std::uint32_t mark = 0;    ///< not 0 once it has called setjmp(), and different in each such call
  };

  struct Jump {
    Frame* frame = nullptr;
    std::uint32_t mark = 0;
    const Step* at = nullptr;
    Address stack = 0;
  };

  /// Until the outermost call returns. The steps that are rare or long are carried out by the functions
  /// below.
  Word execute(const Step* step);
  Function& prepared(support::Index function);
  void arm_watches(Function& function);
  /// These give the step that comes next.
  const Step* enter(Function& callee, std::size_t count, Address outer_stack);
  const Step* make_call(support::Index function);
  void leave_frames_above(const Frame* frame);
  const Step* return_to_caller(Word result);
  void begin(std::int64_t most_steps);
  void drop_spare_registers();
  void require_room_for_call() const;
  void spill_variadic(const Function& callee, std::size_t count);
  void carry_out_rare_step();
  Word read_hardware(Address address);
  /// Throws Stop unless the step's access may be to hardware.
  void require_hardware(Address address, std::string_view verb);
  [[nodiscard]] const code::Symbol& running() const;
  [[nodiscard]] std::string place_text() const;

  FindPrimitive find_primitive_;
  std::vector<Function> functions_;  ///< by symbol
  std::size_t register_bytes_ = 0;
  std::vector<Frame> frames_;  ///< one without a function is the host's, as the first is
  Frame* top_;
  Address stack_ = 0;
  Address variadic_area_ = 0;
  std::int64_t steps_left_ = 0;
  bool is_raised_ = false;
  std::array<Word, limits::arguments> passed_{};
  std::vector<Jump> jumps_;
  std::uint32_t marks_ = 0;
  std::map<Address, Register> hardware_;
  std::vector<BlockRef> reached_;
  std::set<std::string> met_;
  Tracer* tracer_ = nullptr;
};

}  // namespace memcontract::machine
