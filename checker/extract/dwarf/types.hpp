// The types of DWARF units, in the snapshot's terms. Probes and users' ELF files both come through here,
// which is why snapshots of the two kinds agree.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "checker/extract/source_paths.hpp"
#include "checker/model/snapshot.hpp"
#include "checker/support/hash.hpp"

namespace memcontract::extract {

/// A struct of this name holds a pointer to a type and an array as long as that type's alignment.
constexpr std::string_view alignment_marker_prefix = "__memcontract_align_";

struct DebugType {
  model::Type type;
  bool system = false;
};

/// Types, each layout of each declaration once.
class TypeSet {
 public:
  /// The type's index. Adding it again only adds its aliases.
  std::size_t add(const DebugType& added);

  [[nodiscard]] std::vector<DebugType>& all() { return types_; }
  [[nodiscard]] const std::vector<DebugType>& all() const { return types_; }

 private:
  std::vector<DebugType> types_;
  std::unordered_map<support::Digest, std::size_t> index_;
};

/// (tag, typedef) for typedefs of types that are incomplete where the typedef stands.
using OpaqueAliases = std::set<std::pair<std::string, std::string>>;

struct DebugTypes {
  model::Abi abi;
  TypeSet types;
  OpaqueAliases opaque_aliases;
  std::vector<std::string> spellings;  ///< how source can name the project's types that have no marker
  std::set<std::string> split_files;   ///< those of a type and of its member, where the two differ
  std::size_t units = 0;               ///< that describe types
  std::vector<std::string> faults;     ///< units that could not be read, and why
};

/// How the firmware's own DWARF is read, unlike a probe's: some units are passed over, types get `seen_in`,
/// and a member of a class that its unit only declares is left for complete_members().
struct FirmwareReading {
  std::function<bool(const std::string& source)> wants_unit;
};

/// The size in the `record` of such a member, whose own sizes count the class as one byte.
constexpr Bytes undescribed_size = -1;

/// Sizes those members from the units that describe their classes. A type keeps `certified` if that succeeds.
std::vector<DebugType> complete_members(TypeSet types);

/// Gives each type the typedefs that name it from where it is incomplete.
void add_opaque_aliases(std::vector<DebugType>& types, const OpaqueAliases& aliases);

}  // namespace memcontract::extract
