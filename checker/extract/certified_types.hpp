// The types of a build, from as few compilations as can vouch for them all.
#pragma once

#include "checker/code/program.hpp"
#include "checker/extract/source_build.hpp"
#include "checker/extract/witnesses.hpp"

namespace memcontract::extract {

/// For each layout, some of the Compilation::variants that have it.
using VariantsByType = std::map<model::TypeRef, std::set<std::string>>;

class CertifiedTypes {
 public:
  /// Probes the witnesses of a scanned build.
  CertifiedTypes(SourceBuild& build, const Cache& cache);

  /// The compiler's layout of a type that clang saw in a file, or null.
  [[nodiscard]] const model::Type* find(const SourceFile& file, const code::TypeSize& seen) const;
  /// Equal for builds in which find() gives the same answers.
  [[nodiscard]] support::Digest digest() const;
  [[nodiscard]] std::vector<DebugType>& all() { return types_.all(); }
  /// Gives each layout of a type that has several its `objects`: its witness's, and those that take its size.
  void name_objects(const VariantsByType& taking_size);
  /// Adds the ABI to the snapshot, or a problem if the files are not all for one.
  void report_abi(model::Snapshot& snapshot) const;

 private:
  void probe_witnesses(Witnesses::Choice choice);
  [[nodiscard]] bool has_type_called(const std::string& name) const;
  void merge_probes();
  void find_moved_fields();
  [[nodiscard]] int padding_depth(const SourceFile& file, const model::Type& type) const;

  SourceBuild& build_;
  const Cache& cache_;
  Witnesses witnesses_;
  TypeSet types_;
  std::vector<std::size_t> merged_;      ///< for each of the cache's types, its index in `types_`
  std::vector<SourceFile*> first_seen_;  ///< for each of `types_`
  /// For each witness that has been asked about, its types by their names without scopes and arguments.
  mutable std::unordered_map<const SourceFile*, std::multimap<std::string_view, const model::Type*>> by_name_;
};

}  // namespace memcontract::extract
