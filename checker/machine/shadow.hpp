// Follows the machine through calls of one build on given inputs, and keeps a term beside each value that
// depends on them.
//
// The machine runs the code, with its frames, jumps, exceptions and C library. The shadow answers for all
// that lies outside the build: the heap, on which requests never fail, hardware, assembly and code without
// source. Instructions are in shadow.cpp, calls in shadow_calls.cpp, the host's part of the C library in
// shadow_library.cpp, and allocators in shadow_heap.cpp.
#pragma once

#include "checker/machine/shadow_memory.hpp"

namespace memcontract::machine {

/// Counts what a traced run takes from heaps.
class HeapMeter {
 public:
  HeapMeter() = default;
  HeapMeter(const HeapMeter&) = delete;
  HeapMeter& operator=(const HeapMeter&) = delete;
  virtual ~HeapMeter() = default;

  /// Gives a number for the request, or no_index if it does not count.
  virtual support::Index took(const code::RootAllocator& root, const Value& size) = 0;
  virtual void gave_back(support::Index request) = 0;
  /// A block from before the run.
  virtual void gave_back_foreign(const code::RootAllocator& root, const Value& size) = 0;
};

class Shadow final : Tracer {
 public:
  enum class Role {
    api,
    start_up,             ///< it may end in an endless loop, or in exit()
    start_up_with_tasks,  ///< and the tasks that it starts run up to their endless loops
  };

  Shadow(Start start, std::int64_t steps, HeapMeter& meter, Trace& into);

  // These throw Crash, Escape and Stop. Only after an Escape can the run go on.
  /// Gives the first scalar of the result, or a null pointer.
  Value call(support::Index function, Values arguments, Role role);
  void run_constructors();
  /// A pointer to a variable of the caller's that has this value.
  Value pointer_to(const Value& value);

  [[nodiscard]] std::int64_t steps_used() const { return steps_given_ - machine_.steps_left(); }

  Trail trail;
  ShadowMemory memory;

 private:
  /// Thrown when a task or `main` has gone round its endless loop often enough, or exits.
  struct Settled {};

  /// What a register's number does not say.
  struct Shade {
    code::Term term = nullptr;
    bool is_loose = false;
  };

  struct Frame {
    support::Index function = 0;
    const code::Symbol* symbol = nullptr;
    Word* numbers = nullptr;
    std::vector<Shade> shades;  ///< by instruction
    support::Index block = 0;
    support::Index last_block = 0;
    int endless_rounds = 0;
    Word variadic_area = 0;
    bool is_formatting = false;
  };

  /// Code outside the build.
  struct Asked {
    std::string_view name;  ///< the same in two builds that ask the same code
    // What findings call its result, and the bytes that it writes.
    std::string result;
    std::string written;
    bool is_unknown = false;  ///< nothing says that it leaves variables and blocks alone
  };

  struct StartedTask {
    support::Index function = 0;
    Value argument;
  };

  void trace(support::Index instruction) override;
  Answer call(support::Index instruction) override;
  void entered() override;
  void took_stack(Address address, Word bytes) override;
  void spilled(Address address, int bytes, std::size_t argument) override;

  // Instructions.
  Frame& frame() { return frames_[machine_.depth()]; }
  Value value_of(support::Index instruction);
  Values values_of(std::span<const support::Index> instructions);
  void set(support::Index instruction, const Value& value);
  Value result_of(support::Index instruction);
  Value loose_result(support::Index instruction);
  Value new_slot(Word bytes);
  support::Index next_block(support::Index last);
  void go_to(support::Index block);
  void take_phis();
  void go_round_endless_loop(support::Index loop);
  void leave(support::Index instruction);

  // Calls. Those that give a value give what the call returns.
  void check_entry(support::Index function);
  void run(support::Index function, Values arguments);
  support::Index target_of_input(const code::Call* known, Word pointer);
  Value call_sourceless(support::Index function, const Values& arguments, const code::Instruction& x);
  Value run_assembly(const code::Instruction& x);
  Value answer_from_outside(const Asked& asked, const Values& arguments, const code::Instruction& x);
  void run_later(support::Index function, Values arguments);
  void note_started_task(const code::Symbol& callee, const Values& arguments);
  void run_started_tasks();

  // The host's part of the C library.
  Value serve(support::Index function, Values arguments, const code::Instruction& x);
  void begin_format();
  void end_format();
  Value call_maths(const code::Symbol& function, const Values& arguments, int bits);
  Value read_real(const Primitive& primitive, const Values& arguments, int bits);
  Value write_real(const Primitive& primitive, const Values& arguments, int bits);
  Word call_primitive(const Primitive& primitive, const Values& arguments);
  Value offset_by(const Value& pointer, Word bytes);

  // Allocators.
  Value call_allocator(const code::RootAllocator& root, const Values& arguments);
  Object& allocate(const code::RootAllocator& root, const Value& size);
  Object* release(const code::RootAllocator& root, const Value& pointer);

  const TracedBuild& build_;
  Machine& machine_;
  HeapMeter& meter_;
  std::int64_t steps_given_;
  std::vector<Frame> frames_;  ///< by the machine's depth
  Values passed_;              ///< to the function that is being entered
  Values returned_;            ///< by the last call
  Values incoming_;            ///< to the phis of a block
  Word variadic_area_ = 0;     ///< the last slot since `passed_` was set
  bool may_settle_ = false;    ///< an endless loop here is a task's, and no hang
  bool stops_at_endless_loop_ = false;
  int later_depth_ = 0;
  std::optional<std::vector<StartedTask>> started_tasks_;  ///< set while start-up code is being judged
};

}  // namespace memcontract::machine
