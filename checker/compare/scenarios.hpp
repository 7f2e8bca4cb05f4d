// The sequences of calls that an API is tried in.
//
// What an API takes can depend on what came before it: on the object that it is given, on the module's state,
// and on its own earlier calls. Evidence must come from a state that can occur, so states are only ever
// brought about by calling other APIs, from the firmware's start.
#pragma once

#include "checker/compare/run.hpp"

namespace memcontract::compare {

/// An API that both builds have, or a part of the start-up code.
struct Entry {
  Both<support::Index> function;  ///< as in Step
  bool is_start_up = false;
  bool reaches_change = false;
  bool is_near_change = false;
};

struct Trial {
  Scenario scenario;
  int most_runs = 0;
  bool has_writers = false;  ///< other APIs bring about its state
};

class Scenarios {
 public:
  Scenarios(const Builds& builds, const std::vector<Entry>& entries);

  /// The entry alone, after whatever it cannot do without. The first is the plainest.
  [[nodiscard]] std::vector<Trial> single_calls(const Entry& entry) const;
  [[nodiscard]] static Trial from_any_state(const Entry& entry);
  /// The entry again and again, and after the APIs that write what it reads.
  [[nodiscard]] std::vector<Trial> sequences(const Entry& entry) const;
  /// Other APIs after it, which feel what it leaves allocated.
  [[nodiscard]] std::vector<Trial> with_later_calls(const Entry& entry) const;
  /// Whether an API that changed writes something that it reads.
  [[nodiscard]] bool reads_changed_state(const Entry& entry) const;

 private:
  class Builder;

  /// Fields, variables and kinds of objects, each as a number. Sorted.
  struct Accesses {
    std::vector<support::Digest> reads;
    std::vector<support::Digest> writes;
    std::size_t functions = 0;
  };

  [[nodiscard]] Accesses own_accesses(support::Index function) const;
  [[nodiscard]] const code::Symbol& symbol(const Entry& entry) const {
    return builds_.symbol(Side::now, entry.function.now);
  }
  [[nodiscard]] const Accesses& accesses(const Entry& entry) const {
    return accesses_[&entry - entries_.data()];
  }
  [[nodiscard]] std::vector<const Entry*> writers_for(const Entry& entry) const;
  [[nodiscard]] const Entry* ender_of(const std::string& record) const;
  [[nodiscard]] std::vector<const Entry*> makers_of(const std::string& record) const;

  const Builds& builds_;
  const std::vector<Entry>& entries_;
  std::vector<Accesses> accesses_;                                            ///< by entry
  std::unordered_map<support::Digest, std::vector<support::Index>> writers_;  ///< entries
  std::map<std::string, std::vector<const Entry*>> makers_;
};

}  // namespace memcontract::compare
