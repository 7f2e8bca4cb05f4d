// What one function does to the heap, as a list of events, each with the condition under which it happens.
//
// All paths are read at once, so the work grows with the function's length and not with its paths. A loop is
// read as one round that is repeated. A callee is an event with a summary, unless the reader is asked to
// follow it.
//
//     char *s = malloc(64);                    take 64 bytes      always
//     if (read_name(s) < 0) return;
//     free(s);                                 release them       when read_name() >= 0
#pragma once

#include "checker/code/limits.hpp"
#include "checker/code/steering.hpp"
#include "checker/code/unknowns.hpp"

namespace memcontract::code {

/// Sizes, counts and their sums are all this wide.
inline constexpr int size_bits = 32;

/// What is taken or released.
struct Resource {
  enum class Kind : std::uint8_t { block, cell, reference };

  Kind kind = Kind::block;
  std::string_view item;     ///< the type of a cell
  support::Digest pool = 0;  ///< all heaps of bytes are one here; heap-changed tells them apart
  Bytes count = 1;
  Bytes least = 0;  ///< bytes that it takes at least, in all; for cells, their count
  Holder holder;
  const RootAllocator* root = nullptr;  ///< of a block
  bool is_of_named_pool = false;        ///< as a slab's block is, and an engine's value is not

  [[nodiscard]] bool is_block() const { return kind == Kind::block; }
};

inline constexpr Resource a_reference = {.kind = Resource::Kind::reference, .pool = 1, .least = 1};

/// What a call of a function does on every path on which it succeeds, and what more it may do.
struct Summary {
  /// A set of parameters. Those past the 64th are never in one.
  using Parameters = std::uint64_t;
  static constexpr Parameters parameter(std::size_t number) {
    return number < 64 ? Parameters{1} << number : 0;
  }

  std::optional<Resource> result;  ///< it hands this to its caller
  bool is_result_sure = false;     ///< whenever the result is not null
  bool is_never_null = false;      ///< while no request fails
  std::optional<Resource> kept;
  std::optional<Resource> released;  ///< something that it was not given, but found in memory
  Parameters passes_on = 0;          ///< its result is this one, or null
  Parameters retains = 0;
  Parameters releases = 0;
  Parameters needs = 0;    ///< `kept` and `released` hold only if these are not null
  Resource of_parameters;  ///< what `retains` and `releases` count
  Bytes scratch = 0;       ///< the most that it surely takes and gives back

  Parameters may_release = 0;
  int keep_distance = LiveCalls::far;     ///< in calls that branch, to something that it may keep
  int release_distance = LiveCalls::far;  ///< to something older that it may release
  bool tends_heap = false;                ///< it is near code that works on a heap and is no listed allocator
  bool is_exact = false;                  ///< it does nothing to a heap but what the sure parts say
};

struct Event {
  enum class Kind : std::uint8_t {
    take,
    release,
    call,   ///< whatever a callee may do beyond the takes and releases that its summary is sure of
    store,  ///< of a value that steers a heap
  };

  Kind kind = Kind::take;
  Condition when = always;
  Term repeats = nullptr;  ///< how often the loops around it go round
  CodeRef at;              ///< in the innermost function that is the project's, and was not only looked into
  support::Digest what = 0;                   ///< events that do the same agree in this, and in `values`
  support::Digest detail = 0;                 ///< tells like events apart, to find the one that is new
  std::string name;                           ///< of the callee, the place or what is released
  support::Index callee = support::no_index;  ///< that it sums up
  support::Digest through = 0;  ///< the callee at `at`, if it happens inside one that was looked into
  bool may_be_skipped = false;  ///< it is in a loop that may not go round at all, though `repeats` is 1

  // Of a take or a release.
  Resource resource;
  Term object = nullptr;  ///< null if only a callee knows it
  Term bytes = nullptr;
  bool is_sure = true;    ///< it does happen, and is no mere possibility
  bool is_exact = false;  ///< `bytes` is all of it, and no lower bound

  /// The arguments that steer, or what is stored. For a pointer, it is what it points to.
  TermList values;
  Steers steers;
  bool is_callback = false;  ///< it stores a function's address, and `summary` is that function's
  bool is_index = false;     ///< the value is where a store puts a block

  // Of a call.
  Summary summary;
  Term result = nullptr;
  TermList objects;            ///< what each argument points into
  bool is_unknown = false;     ///< the callee has no source
  bool reports_error = false;  ///< by its name, the function that the author calls throws or makes an error
  support::Digest other_numbers = 0;  ///< the constant arguments that are not known to steer

  [[nodiscard]] bool may_release_argument(Term argument) const {
    for (std::size_t i = 0; i < objects.size(); ++i) {
      if (objects[i] == argument && (is_unknown || (summary.may_release & Summary::parameter(i)) != 0))
        return true;
    }
    return false;
  }
};

/// An object's address is returned, stored, or passed to a callee that may store it.
struct Handover {
  enum class Way : std::uint8_t { result, store, call };

  Term object = nullptr;
  Way way = Way::result;
  support::Digest to = 0;

  bool operator==(const Handover&) const = default;
};

/// Where a function makes a test.
struct Test {
  CodeRef at;
  std::string accessor;  ///< that it calls for it; empty if none

  bool operator==(const Test&) const = default;
};

struct Flow {
  std::vector<Event> events;
  std::vector<Handover> handovers;
  Condition returns = never;
  Condition raises = never;  ///< it ends in a longjmp or a throw
  Condition halts = never;   ///< a `switch` leads to a fatal error; an assertion leaves no trace at all
  TermList results;
  TermList parameters;
  std::map<Term, Condition> reads_through;  ///< by parameter
  std::map<Term, Test> tests;               ///< those that it makes itself
  /// Those of the callees that were only looked into, with the one that it calls; and each of those calls.
  std::map<Term, support::Digest> callee_tests;
  std::multiset<support::Digest> looked_into;
  std::map<Term, std::string_view> records;  ///< that objects were read as
  bool reads_new_state = false;              ///< see FlowRequest::is_new_state
  std::string gap;                           ///< why some paths are missing; empty if none are
};

/// What the things of one build are called, so that they agree with those of another.
struct Identities {
  std::vector<support::Digest> symbols;
  std::vector<support::Digest> places;
  std::vector<bool> has_twin_symbol;
  std::vector<bool> has_twin_place;
  std::vector<Bytes> sizes;  ///< by entry of Program::sizes
};

/// What a reader is told of a callee.
struct Callee {
  enum class Reading : std::uint8_t {
    summed_up,
    looked_into,  ///< it is unchanged, so its lines and its conditions are not the author's
    followed,     ///< it counts as part of its caller
  };

  Reading reading = Reading::summed_up;
  const Steering* steering = nullptr;  ///< null: nothing steers
  support::Index steered_as = 0;       ///< the function that `steering` knows it as
};

/// How a function is to be read.
struct FlowRequest {
  LiveCalls& live;
  const Sites& sites;
  const Identities& identities;
  Unknowns& unknowns;
  std::function<Callee(support::Index)> callee;
  std::function<Summary(support::Index)> summary;
  /// Whether a store to a place, by its identity, is an event. May be empty.
  std::function<Steers(support::Digest)> steers;
  /// By parameter, which of the other version's it is, or no_index. Empty: each is itself.
  std::vector<support::Index> parameters;
  /// The number that stands for a constant which names a case or a line. May be empty.
  std::function<std::uint64_t(const Symbol&, const Instruction& user, const Instruction& constant)> relabel;
  /// Whether a variable is new and only one function's, so that at its first call it has its initial value.
  /// May be empty.
  std::function<bool(support::Index)> is_new_state;
  bool is_first_call = false;
  /// Whether a field is to be read as 0. May be empty.
  std::function<bool(support::Index place)> is_unset;
  bool requests_can_fail = false;
  std::int64_t most_steps = limits::flow_steps;
};

/// Throws LimitReached.
Flow read_flow(const FlowRequest& request, support::Index function);

/// Whether a function is so small that it is read as part of its callers.
bool is_accessor(const LiveCalls& live, support::Index function);

}  // namespace memcontract::code
