// The values that a function does not work out itself, each known by where it comes from.
//
// Two versions of a function are read into one table. A value is the same in both exactly if its origin is:
// the same parameter, the same field of the same thing, or the same function given the same arguments. So a
// value whose source changed is another unknown, and so is all that follows from it.
#pragma once

#include "checker/code/conditions.hpp"

namespace memcontract::code {

/// What keeps a block's address: a field or a variable, or else the record that a pointer is declared with.
struct Holder {
  support::Digest identity = 0;  ///< 0: there is none
  bool is_place = false;
};

struct Unknown {
  std::string name;            ///< as the source would have it
  support::Digest kind = 0;    ///< equal for all readings of one field, and all results of one function
  Holder holder;               ///< of a pointer
  Term same_object = nullptr;  ///< of a result that is null or one of the arguments
  support::Index parameter = support::no_index;
  bool is_pointer = false;
  bool is_never_null = false;
  bool is_one_sided = false;  ///< the other build has no such field, parameter or function
};

/// One of the values that a term can have.
struct Alternative {
  Condition when = always;
  Term value = nullptr;
};

class Unknowns {
 public:
  explicit Unknowns(std::size_t most_condition_nodes = limits::condition_nodes);
  Unknowns(const Unknowns&) = delete;
  Unknowns& operator=(const Unknowns&) = delete;

  /// If it is new, `describe` gives its Unknown.
  template <class Describe>
  Term find(Source source, int bits, support::Hasher identity, const Describe& describe) {
    const auto [entry, added] = known_.try_emplace(identity.add(static_cast<int>(source)).add(bits).digest());
    if (added) {
      Unknown described = describe();
      entry->second = terms.variable(source, bits, all_.size());
      all_.push_back(std::move(described));
    }
    return entry->second;
  }
  /// One that stands for a term which is not looked into.
  Term stand_in(Term term, support::Hasher identity);
  [[nodiscard]] const Unknown& operator[](Term variable) const { return all_[variable->value]; }

  /// A distance that a layout decides. It is kept apart, so that a field that moves is still that field.
  Term layout_distance(int bits, std::uint64_t bytes);
  /// The same in both builds, wherever their layouts put things.
  Term without_layout(Term term) { return without_layout_(term); }
  /// What it is in its own build.
  Term with_layout(Term term) { return with_layout_(term); }

  /// What a pointer points into: an unknown, or else the pointer itself.
  Term object_of(Term pointer);
  /// A term without its outer choices. Those that cannot occur `when` it is used are left out.
  std::vector<Alternative> alternatives(Term term, Condition when);
  /// The opposite: one term that has each value under its condition, given that one of them holds.
  Term merge(std::vector<Alternative> options);
  Term is_null(Term value);

  [[nodiscard]] std::string text(Term term);
  [[nodiscard]] std::string text(Turn turn);

  Terms terms;
  Conditions conditions;

 private:
  Term drop_layout(Term sum, Rewriter& rewrite);

  std::deque<Unknown> all_ = {{.name = "1"}};  ///< the first is the unit of layout distances
  std::unordered_map<support::Digest, Term> known_;
  Rewriter without_layout_;
  Rewriter with_layout_;
};

}  // namespace memcontract::code
