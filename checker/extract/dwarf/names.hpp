// What the types of one unit are called. DWARF names a type only by its tag, so typedefs, namespaces and
// first uses are gathered in one walk before any layout is read.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "checker/extract/dwarf/die.hpp"
#include "checker/extract/dwarf/types.hpp"

namespace memcontract::extract {

struct NamedRecord {
  Die die;
  std::string name;  ///< empty for an anonymous member
  std::string function;
  std::vector<std::string> aliases;
  bool tagged = false;
  Die marker_array;  ///< as long as the type's alignment, if a probe has a marker for it
};

class TypeNames {
 public:
  /// Adds the unit's entries. Units that refer to each other are all added before finish().
  void add_unit(const Die& unit);
  void finish();

  /// The complete records, in the order of their entries.
  [[nodiscard]] const std::vector<NamedRecord>& records() const { return records_; }
  [[nodiscard]] const NamedRecord* find(const Die& record) const;
  /// (typedef entry, its name, tag) for typedefs of incomplete types.
  struct Opaque {
    Die die;
    std::string alias;
    std::string tag;
  };
  [[nodiscard]] const std::vector<Opaque>& opaque() const { return opaque_; }
  [[nodiscard]] bool saw_types() const { return saw_types_; }
  [[nodiscard]] bool cxx() const { return cxx_; }

  /// The name with its namespaces and classes.
  [[nodiscard]] std::string qualified(const Die& die) const;
  /// The type as C declares it, such as `void (*)(int)`.
  [[nodiscard]] std::string spell(const Die& type, const std::string& declarator = {}) const;

 private:
  struct Scope {
    std::string prefix;
    std::string function;
    bool cxx = false;
  };
  struct Use {
    Die die;
    std::string name;
  };

  void walk(const Die& parent, const Scope& scope);
  void add_record(const Die& die, const Scope& scope);
  void name_members_of(const Die& record, const std::string& outer);
  NamedRecord* unnamed_behind(Die type);
  NamedRecord* entry(const Die& record);

  std::vector<NamedRecord> records_;
  std::unordered_map<const void*, std::size_t> index_;
  std::unordered_map<const void*, std::string> scoped_;  ///< names with a namespace or class before them
  std::vector<Use> typedefs_;
  std::vector<Die> variables_;
  std::vector<Die> markers_;
  std::vector<Opaque> opaque_;
  bool cxx_ = false;
  bool saw_types_ = false;
};

/// The lengths of an array's dimensions; -1 where none is stated.
std::vector<std::int64_t> array_lengths(const Die& array);

}  // namespace memcontract::extract
