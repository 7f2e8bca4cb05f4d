// A DWARF entry as a value, with the few questions that we ask of one.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string_view>

namespace memcontract::extract {

/// Debug information that is damaged, or in a form that we cannot read.
class DwarfError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Die {
 public:
  Die() = default;
  explicit Die(const Dwarf_Die& die) : die_(die) {}

  explicit operator bool() const { return die_.addr != nullptr; }
  [[nodiscard]] const void* id() const { return die_.addr; }
  [[nodiscard]] Dwarf_Die* get() const { return &die_; }
  [[nodiscard]] int tag() const { return *this ? dwarf_tag(&die_) : 0; }
  [[nodiscard]] bool has(unsigned attribute) const { return dwarf_hasattr(&die_, attribute) != 0; }
  [[nodiscard]] bool is_record() const {
    const int kind = tag();
    return kind == DW_TAG_structure_type || kind == DW_TAG_union_type || kind == DW_TAG_class_type;
  }

  [[nodiscard]] std::string_view name() const;
  /// Nothing if the attribute is absent or not a constant.
  [[nodiscard]] std::optional<std::int64_t> number(unsigned attribute) const;
  /// The entry that an attribute refers to, in a type unit if it is there; false if there is none.
  [[nodiscard]] Die follow(unsigned attribute) const;
  [[nodiscard]] Die type() const { return follow(DW_AT_type); }
  /// This type without const, volatile and the like.
  [[nodiscard]] Die unqualified() const;
  /// The same, and without typedefs.
  [[nodiscard]] Die bare() const;

  /// Returns where the children end, if there are any and a mark ends them.
  template <class Visit>
  const unsigned char* for_children(const Visit& visit) const {  // NOLINT(modernize-use-nodiscard)
    Dwarf_Die next{};
    int status = dwarf_child(&die_, &next);
    while (status == 0) {
      const Die child(next);
      visit(child);
      status = dwarf_siblingof(child.get(), &next);
    }
    if (status < 0) throw DwarfError(dwarf_errmsg(-1));
    return static_cast<const unsigned char*>(next.addr);
  }

 private:
  mutable Dwarf_Die die_{};  // libdw caches the abbreviation in it
};

/// Counts one level of recursion through entries, which damage can make endless.
class DieDepth {
 public:
  DieDepth();
  DieDepth(const DieDepth&) = delete;
  DieDepth& operator=(const DieDepth&) = delete;
  ~DieDepth();
};

}  // namespace memcontract::extract
