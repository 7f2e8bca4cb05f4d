// The inside of read_flow(). Blocks and values are in flow.cpp, memory in flow_memory.cpp, and calls in
// flow_calls.cpp.
#pragma once

#include "checker/code/flow.hpp"
#include "checker/code/names.hpp"

namespace memcontract::code {

class FlowReader {
 public:
  explicit FlowReader(const FlowRequest& request);
  Flow read(support::Index function);

 private:
  struct Edge {
    support::Index from = 0;
    Condition when = never;
  };

  /// One function that is being read.
  struct Frame {
    support::Index function = 0;
    const Symbol& symbol;
    Frame* caller = nullptr;
    bool is_authors = true;  ///< it is no library's, and was not only looked into
    support::Index at = 0;
    support::Index block = 0;
    TermList values;
    std::vector<std::vector<Edge>> edges;         ///< into each block
    std::vector<support::Digest> finished_loops;  ///< by loop, what decides its end; 0 while it is being read
    std::map<support::Index, TermList> results;   ///< of calls
    std::vector<std::vector<Alternative>> returned;
    Condition returns = never;
  };

  /// Something that was written, or that may have been.
  struct Write {
    enum class Kind : std::uint8_t { value, zeros, copy, unknown };

    Kind kind = Kind::unknown;
    Condition when = always;
    Term object = nullptr;  ///< null: any object that is not a local variable
    Term offset = nullptr;
    std::uint64_t length = 0;                   ///< 0: it is not known
    Term value = nullptr;                       ///< or, for a copy, where it comes from
    support::Index place = 0;                   ///< 0: any
    support::Index callee = support::no_index;  ///< if set, only what that function can write is written
    support::Digest identity = 0;               ///< of what an unknown write puts there
  };

  /// One of the times that the same thing is loaded or called.
  struct Reading {
    support::Digest exactly = 0;
    Condition when = always;
    std::size_t time = 0;  ///< the count of writes before it
    int ordinal = 0;
  };

  struct Access {
    Term address = nullptr;
    support::Index place = 0;
    int bits = 0;
    bool is_pointer = false;
    std::uint64_t element = 0;  ///< a constant index into an array that is a field
  };

  // Blocks and values.
  TermList read_function(Frame& frame, const TermList& arguments);
  void read_region(Frame& frame, support::Index loop);
  void read_loop(Frame& frame, support::Index loop);
  void read_block(Frame& frame, support::Index block);
  void end_block(Frame& frame, support::Index block);
  void add_edge(Frame& frame, support::Index from, support::Index to, Condition when);
  Term phi(Frame& frame, support::Index at);
  support::Digest recurrence(Frame& frame, support::Index at, support::Index loop);
  Term compute(Frame& frame, support::Index at);
  Term value(Frame& frame, support::Index instruction);
  Term operand(Frame& frame, const Instruction& user, std::size_t position);
  Term address_of(support::Index symbol);
  Term size_term(Term value);
  Condition condition_of(Frame& frame, Term truth);
  void add_event(const Frame& frame, Event event);

  // Memory.
  [[nodiscard]] support::Index place_at(Term address, const Instruction& access) const;
  Term load(Frame& frame, const Instruction& x);
  Term read(const Access& access, Condition when, std::size_t time);
  Term initial_value(const Access& access, Term object, Term offset);
  Term unknown_contents(const Access& access, Condition when, const Write* last, std::size_t time);
  [[nodiscard]] bool may_change(const Write& write, const Access& access, Term object, Term offset);
  void store(Frame& frame, const Instruction& x);
  void write(Term address, Write write);
  void forget_what_loop_writes(Frame& frame, support::Index loop, support::Digest end);
  int ordinal_of(support::Digest identity, Reading reading, std::size_t fresh_since);
  support::Digest identity_of(Term value);
  Term contents(Term value, bool with_locals);
  support::Digest initial_contents(support::Index variable, int depth);
  [[nodiscard]] const Symbol* symbol_at(Term address) const;

  // Calls.
  TermList call(Frame& frame, support::Index at);
  TermList follow(Frame& frame, support::Index target, const TermList& arguments, bool is_authors);
  Term use_allocator(Frame& frame, const RootAllocator& root, const TermList& arguments);
  Term request_size(const RootAllocator& root, const TermList& arguments);
  Term string_length(Term address);
  Term use_memory_function(const Symbol& callee, const TermList& arguments);
  TermList sum_up(Frame& frame, const Call& known, support::Index target, const TermList& arguments);
  Summary summary_of(const Call& known, support::Index target);
  void add_sure_events(Frame& frame, const Event& call, const TermList& arguments, Term result);
  void take(const Frame& frame, Event event);
  void release(const Frame& frame, Term pointer, Event event);
  void hand_over(Term pointer, support::Digest to, Holder holder, Handover::Way way);
  [[nodiscard]] bool is_logging(const Frame& frame, const Symbol& callee, const TermList& arguments) const;
  [[nodiscard]] bool is_asserted(const Frame& frame) const;

  const FlowRequest& request_;
  LiveCalls& live_;
  const Program& program_;
  const Identities& identities_;
  Unknowns& unknowns_;
  Terms& terms_;
  Conditions& conditions_;

  Flow flow_;
  Callee outermost_;
  Condition when_ = always;
  std::int64_t steps_ = 0;
  std::size_t depth_ = 0;
  int slots_ = 0;
  bool last_call_may_throw_ = false;
  support::Digest last_call_ = 0;
  std::vector<Write> writes_;
  std::unordered_map<support::Digest, std::vector<Reading>> readings_;
  std::unordered_map<Term, support::Index> symbols_;  ///< by address
};

}  // namespace memcontract::code
