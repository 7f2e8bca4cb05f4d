// The types of DWARF units, in the snapshot's terms. Probes and users' ELF files both come through here,
// which is why snapshots of the two kinds agree.
#pragma once

#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "checker/extract/source_paths.hpp"
#include "checker/model/snapshot.hpp"
#include "checker/support/hash.hpp"

namespace memcontract {

/// A struct of this name holds a pointer to a type and an array as long as that type's alignment.
constexpr std::string_view alignment_marker_prefix = "__memcontract_align_";

struct DebugType {
  Type type;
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
  std::unordered_map<Digest, std::size_t> index_;
};

/// (tag, typedef) for typedefs of types that are incomplete where the typedef stands.
using OpaqueAliases = std::set<std::pair<std::string, std::string>>;

struct DebugTypes {
  Abi abi;
  TypeSet types;
  OpaqueAliases opaque_aliases;
  std::vector<std::string> spellings;  ///< how source can name the project's types, complete or not yet
  std::size_t units = 0;               ///< that describe types
  std::vector<std::string> faults;     ///< units that could not be read, and why
};

/// Gives each type the typedefs that name it from where it is incomplete.
void add_opaque_aliases(std::vector<DebugType>& types, const OpaqueAliases& aliases);

}  // namespace memcontract
