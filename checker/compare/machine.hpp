// Runs one build's code on given inputs, and writes down how each decision and each size follows from them.
//
// The run itself always goes by plain numbers, so what it finds really happens with those inputs. Where it
// cannot keep up the terms, it says that it is loose: it can then still find growth, but no longer rule it
// out. Requests never fail. Instructions are in machine.cpp, memory in machine_memory.cpp, and whatever has
// no code to run, the heap above all, in machine_calls.cpp.
#pragma once

#include "checker/compare/run.hpp"
#include "checker/compare/sizes.hpp"

namespace memcontract::compare {

class Machine {
 public:
  Machine(World& world, Side side, const Scenario& scenario, const Assignment& values);

  Run run(std::size_t step_count);

 private:
  using Values = std::vector<Value>;

  /// Thrown when the firmware would crash, assert or hang.
  struct Crash {};
  /// Thrown when a task or `main` has gone round its endless loop often enough, or exits.
  struct Settled {};
  /// Thrown when the run cannot go on; Run::cut_short says why.
  struct CutShort {};

  struct Frame {
    support::Index function = 0;
    const code::Symbol& symbol;
    Values values;
    Values extra_arguments;
    std::map<support::Index, Values> results;  ///< of calls that return several scalars
  };

  struct Object {
    enum class Kind { variable, stack, block, outside };
    Kind kind = Kind::stack;
    std::int64_t size = 0;
    Contents contents;
    bool is_fixed = false;
    bool is_freed = false;
    /// From this offset on, it was written at a place or for a length that depends on inputs.
    std::int64_t loose_from = Contents::reach;
    Total cost;                                  ///< of a block
    support::Index request = support::no_index;  ///< of a block
  };

  /// Memory whose contents are inputs.
  struct Origin {
    support::Digest identity = 0;
    std::string label;
    InputKind kind = InputKind::memory;
    bool is_pointer = false;  ///< the label is that of a pointer to it, and not its own
    bool is_one_sided = false;
    int indirections = 0;
  };

  struct Location {
    Object* object = nullptr;
    std::int64_t offset = 0;
    /// Set if the offset depends on inputs: the part of it that does not.
    std::optional<std::int64_t> fixed_part;
  };

  // Steps and instructions.
  void run_constructors();
  void run_step(const Step& step);
  Value argument(const Step& step, support::Index function, support::Index parameter);
  void lay_out_container(support::Index pointer, const code::Parameter& parameter);
  Values call_function(support::Index function, const Values& arguments);
  support::Index next_block(Frame& frame, support::Index at);
  void enter_block(Frame& frame, support::Index from, support::Index to);
  void execute(Frame& frame, support::Index at);
  const Value& operand(Frame& frame, support::Index instruction);
  Value compute(Frame& frame, const code::Instruction& x);
  void spend(std::int64_t steps);
  [[noreturn]] void cut(std::string reason);

  // Values.
  static Value number(int bits, std::uint64_t value) {
    return {.number = value & code::all_ones(bits), .bits = bits};
  }
  Value from_term(Term term);
  Term term_of(const Value& value);
  Value apply(code::Op op, int bits, const Value& a, const Value& b = {});
  Value resize(const Value& value, int bits) {
    return value.bits == bits ? value : apply(code::Op::zero_extend, bits, value);
  }
  Value choose(const Value& condition, const Value& if_true, const Value& if_false);
  bool decide(const Value& condition, support::Index option = 0);
  void require(const Value& condition);
  Value input(support::Index index, int bits);
  Value reading(support::Digest source, const std::string& label, const code::Instruction& x);

  // Memory.
  std::uint64_t address_of(support::Index symbol);
  [[nodiscard]] support::Index function_at(const Value& address) const;
  std::uint64_t add_object(Object object);
  std::pair<std::uint64_t, Object*> object_at(std::uint64_t address);
  Object& outside_object(support::Index pointer);
  Cell input_cell(Origin origin);
  Value without_choices(Value address);
  [[nodiscard]] Term outside_pointer(Term address) const;
  Location locate(const Value& pointer);
  void note_read(const Location& at);
  bool enumerate_offset(Location& at, const Value& address, int bits);
  Value load(const Value& address, const code::Instruction& x);
  Value read(const Location& at, const code::Instruction& x);
  Value read_cell(const Cell& cell, const code::Instruction& x);
  Value read_initial(const Cell& cell);
  Value withheld_byte(support::Index variable, std::int64_t offset, bool is_of_text);
  Value read_input(const Cell& cell, const code::Instruction& x);
  Value string_end(support::Index origin);
  void store(const Value& address, const Value& value);
  void write(const Value& address, const std::vector<Cell>& cells, const Value& length);
  Value string_length(const Value& address);
  std::uint64_t variadic_area(const Frame& frame);

  // Calls.
  Values call(Frame& frame, support::Index at);
  Values call_target(support::Index target, const Values& arguments, const code::Instruction& x);
  Values call_pointer(const code::Call& call, const Value& pointer, const Values& arguments,
                      const code::Instruction& x);
  std::optional<Value> call_primitive(const std::string& name, const Values& arguments);
  void note_started_task(const code::Symbol& callee, const Values& arguments);
  void run_started_tasks();
  Value call_sourceless(support::Index function, const Values& arguments, const code::Instruction& x);
  void run_later(support::Index function, Values arguments);
  Value call_root(const code::RootAllocator& root, const Values& arguments);
  Value allocate(const code::RootAllocator& root, const Value& size);
  Object* release(const code::RootAllocator& root, const Value& pointer);
  void note_peak();
  [[nodiscard]] std::vector<code::CodeRef> innermost_calls() const;

  World& world_;
  Terms& terms_;
  const Side side_;
  const Scenario& scenario_;
  const code::Program& program_;
  const code::CallGraph& graph_;
  const int pointer_bits_;
  code::Valuation value_of_;
  Run run_;

  std::vector<code::CodeRef> calls_;  ///< the instruction that each active function is at
  Values handles_;                    ///< by step, what it made
  bool may_settle_ = false;           ///< an endless loop here is a task's, and no hang
  int later_depth_ = 0;
  struct StartedTask {
    support::Index function;
    Value argument;
  };
  std::optional<std::vector<StartedTask>> started_tasks_;  ///< set while start-up code is being judged
  bool stops_at_endless_loop_ = false;
  std::int64_t steps_left_ = 0;
  Total live_;
  bool is_rising_ = false;  ///< the step's last peak is the total as it is now
  std::unordered_set<Term> decided_;
  std::map<support::Digest, int> readings_;  ///< by source
  /// By the calls that led there: an inline function that reads a register for many callers is no loop.
  std::map<std::vector<code::CodeRef>, int> read_here_;

  std::map<std::uint64_t, Object> objects_;   ///< by address
  std::map<support::Index, Object> outside_;  ///< by the input that points there
  std::vector<Origin> origins_;
  std::uint64_t stack_end_ = 0;
  std::uint64_t heap_end_ = 0;
};

/// Where a run puts things. On 32 bits and more, this is far from any device's registers.
struct AddressSpace {
  std::uint64_t symbols;
  std::uint64_t stack;
  std::uint64_t heap;
  std::uint64_t end;
  std::uint64_t gap;  ///< around each object, for headers and for types that are given a smaller size

  static AddressSpace of(int pointer_bits) {
    if (pointer_bits == 16)
      return {.symbols = 0x4000, .stack = 0x8000, .heap = 0xa000, .end = 0xff00, .gap = 8};
    return {
        .symbols = 0x6100'0000, .stack = 0x6800'0000, .heap = 0x6a00'0000, .end = 0x7f00'0000, .gap = 4096};
  }
};

}  // namespace memcontract::compare
