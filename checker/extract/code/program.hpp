// The code of all files, linked: who defines a function, who calls it, and what is stored where.
#pragma once

#include <functional>
#include <span>
#include <unordered_map>

#include "checker/extract/code/unit_code.hpp"
#include "checker/model/snapshot.hpp"

namespace memcontract {

/// An index into one of the lists of one file.
struct CodeRef {
  Index unit = 0;
  Index index = 0;

  auto operator<=>(const CodeRef&) const = default;
};

class Program {
 public:
  /// Gives the compiler's layout of one of a unit's types, or null.
  using TypeFinder = std::function<const Type*(Index unit, const SeenType& seen)>;

  Program(std::vector<const UnitCode*> units, TypeFinder find_type);

  [[nodiscard]] Index size() const { return units_.size(); }
  [[nodiscard]] const UnitCode& unit(Index index) const { return *units_[index]; }
  [[nodiscard]] const CallSite& call(CodeRef ref) const { return units_[ref.unit]->calls[ref.index]; }
  [[nodiscard]] const FunctionCode& function(CodeRef ref) const {
    return units_[ref.unit]->functions[ref.index];
  }
  [[nodiscard]] const Expression& expression(CodeRef ref) const {
    return units_[ref.unit]->expressions[ref.index];
  }
  [[nodiscard]] const Type* type(CodeRef ref) const {
    return find_type_(ref.unit, units_[ref.unit]->types[ref.index]);
  }

  [[nodiscard]] std::span<const FlowStep> steps(CodeRef ref) const {
    return std::span(units_[ref.unit]->steps).subspan(function(ref).first_step, function(ref).step_count);
  }

  /// The functions that a symbol means in one file: its own, or else every other file's.
  [[nodiscard]] std::vector<CodeRef> definitions(Index unit, std::string_view symbol) const;
  /// The calls that reach a function, directly or through a place that its address is stored in.
  [[nodiscard]] std::vector<CodeRef> callers(CodeRef function) const;
  /// The calls whose callee, function or pointer, has this symbol.
  [[nodiscard]] std::vector<CodeRef> calls_of(std::string_view symbol) const;
  /// The calls through places that hold the address of the function with this symbol.
  [[nodiscard]] std::vector<CodeRef> indirect_calls_of(std::string_view symbol) const;
  /// Entries of UnitCode::stored_sizes.
  [[nodiscard]] std::vector<CodeRef> stores(std::string_view place) const {
    return stored_sizes_.find(place);
  }

 private:
  /// References by name: one sorted list, which is several times quicker to build than a hash table.
  class NameIndex {
   public:
    void add(std::string_view name, CodeRef ref) { entries_.emplace_back(digest_of(name), ref); }
    void finish();
    [[nodiscard]] std::vector<CodeRef> find(std::string_view name) const;

   private:
    std::vector<std::pair<Digest, CodeRef>> entries_;
  };

  std::vector<const UnitCode*> units_;
  TypeFinder find_type_;
  NameIndex functions_;
  NameIndex calls_;
  NameIndex stored_sizes_;
  NameIndex stored_functions_;
};

}  // namespace memcontract
