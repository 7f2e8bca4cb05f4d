// The parameters, results and fields that decide what is taken from a heap, found by working back from the
// requests and from the conditions around them.
//
// A function that takes and releases as it did can still cost more, by what it hands on: a larger capacity, a
// flag that makes another function allocate, one more count of a reference. Nearly every value in a firmware
// has some bearing on its heap, so this stops early, and what lies further is left to runs.
#pragma once

#include "checker/code/live_calls.hpp"

namespace memcontract::code {

/// What a value decides. For a pointer, it is what the pointer points to that does.
struct Steers {
  bool size = false;
  bool choice = false;           ///< whether, or how often, a block is taken or released
  bool is_tested_there = false;  ///< of a place: the function that takes or releases reads it for that choice

  [[nodiscard]] bool any() const { return size || choice; }
};

class Steering {
 public:
  Steering(const LiveCalls& live, const Sites& sites);

  [[nodiscard]] Steers parameter(support::Index function, std::size_t number) const;
  /// What the function writes through a parameter.
  [[nodiscard]] Steers output(support::Index function, std::size_t number) const;
  [[nodiscard]] Steers result(support::Index function) const { return results_[function]; }
  [[nodiscard]] Steers place(support::Index place) const { return places_[graph_.memory.group_of(place)]; }

 private:
  /// A value that was found to steer.
  struct Lead {
    CodeRef value;
    bool Steers::* what = nullptr;
    int hops = 0;  ///< through memory, so far
    /// So many results deep. Their calls have had their own arguments followed, so the other callers of its
    /// function are not concerned.
    int callees = 0;
    bool is_at_allocator = false;  ///< it is in a condition of a site or a free, in that very function
  };

  void start_from(support::Index function, const std::set<CodeRef>& site_calls);
  void add_conditions(support::Index function, support::Index block, Lead lead);
  void add(Lead lead, support::Index function, support::Index instruction);
  void follow(const Lead& lead);
  void follow_call(const Lead& lead);
  void follow_load(const Lead& lead);
  void follow_writes_to(const Lead& lead);

  const LiveCalls& live_;
  const CallGraph& graph_;
  std::vector<Lead> pending_;
  std::set<std::tuple<CodeRef, bool, int, int, bool>> seen_;
  std::map<CodeRef, Steers> parameters_;
  std::map<CodeRef, Steers> outputs_;
  std::vector<Steers> results_;
  std::vector<Steers> places_;  ///< by group
};

}  // namespace memcontract::code
