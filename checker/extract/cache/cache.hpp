// What earlier runs learned about each file of one build. The index is one file, replaced whole, so two runs
// at once cannot mix their writes; a damaged one, or one from another build of this program, is ignored.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>

#include "checker/extract/build/toolchain.hpp"
#include "checker/extract/cache/blob_store.hpp"
#include "checker/extract/cache/inputs.hpp"
#include "checker/extract/cache/outline.hpp"
#include "checker/extract/dwarf/types.hpp"
#include "checker/extract/scan.hpp"
#include "checker/support/file_status.hpp"

namespace memcontract::extract {

struct CachedProbe {
  model::Abi abi;
  std::vector<support::Index> types;  ///< into Cache::types
  OpaqueAliases opaque_aliases;
  bool depends_on_place = false;      ///< it is dropped when the workspace moves
  std::set<std::string> split_files;  ///< as in DebugTypes
};

struct CachedUnit {
  support::Digest family = 0;       ///< equal for files that are compiled alike, but for `-D` and `-U`
  support::Digest macro_flags = 0;  ///< from Cache::keep_flags()
  std::vector<support::Index> inputs;
  Scan scan;
  BlobRef stored_scan;
  std::string code;  ///< encoded; empty until it is loaded
  support::Digest code_digest = 0;
  BlobRef stored_code;
  bool scanned = false;
  std::map<Words, CachedProbe> probes;  ///< by the keys whose padding was off
  bool used = false;                    ///< in this run; the others are not saved
};

struct CachedToolchain {
  std::vector<support::Index> inputs;
  Toolchain toolchain;
  std::string library;  ///< the models of libraries, lowered for its target; empty until they are needed
  bool used = false;
};

class Cache {
 public:
  /// Loads the cache and drops everything whose inputs have changed.
  /// A mirror stands for the project in its own place, so a layout that depends on a path is kept.
  enum class Place { own, mirror };
  Cache(std::filesystem::path file, const std::string& root, Place place = Place::own);

  /// Does nothing if nothing changed, or if the file cannot be written. The cache is of no use afterwards.
  void save();
  /// Writes what is known so far, in case the run does not get to save().
  void checkpoint();
  support::Index add_type(const DebugType& type);
  [[nodiscard]] support::Digest type_digest(support::Index type) const { return type_digests_[type]; }
  /// Whether the translation unit has its code now.
  bool load_code(CachedUnit& unit) const;
  /// What was last worked out from the code of all files together, if that was under this key.
  [[nodiscard]] std::optional<std::string> facts(support::Digest key) const;
  void keep_facts(support::Digest key, std::string bytes);
  /// Remembers the outline of a command line's macros, and gives their digest.
  support::Digest keep_flags(const std::string& directives);
  /// From one such digest to another.
  [[nodiscard]] std::optional<Edit> edit_between(support::Digest before, support::Digest after) const;

  const Workspace workspace;
  InputFiles inputs;
  std::map<support::Digest, CachedToolchain> toolchains;
  /// Toolchain::features by identity, which outlast a toolchain that has to be asked again.
  std::map<support::Digest, std::map<std::string, std::string>> features;
  std::map<support::Digest, CachedUnit> units;
  std::map<support::Index, Edit> edits;                ///< of the inputs that changed, and kept their code
  std::map<support::Digest, CachedUnit> edited_units;  ///< outdated by `edits` alone; they are not saved
  std::vector<DebugType> types;
  std::set<support::Digest>
      were_probed;  ///< dropped units that had a probe, and will most likely need one again
  bool dirty = false;

 private:
  struct StoredOutline {
    BlobRef stored;
    std::string bytes;  ///< until it is stored

    template <class Archive>
    void serialize(Archive& archive) {
      archive(stored);
    }
  };

  void load(Place place);
  void find_edits();
  void set_aside_outdated_units();
  void load_scans(std::map<support::Digest, CachedUnit>& of) const;
  [[nodiscard]] std::optional<Outline> outline(support::Digest content) const;
  void record_inputs();
  void drop_unused_types();
  void drop_unused_outlines();
  void compact_blobs();
  void write();

  std::filesystem::path file_;
  BlobStore scans_;
  support::Digest facts_key_ = 0;
  BlobRef stored_facts_;
  std::string facts_;                                  ///< those of this run
  std::map<support::Digest, StoredOutline> outlines_;  ///< by the digest of their texts
  timespec start_ = support::file_clock();
  std::vector<support::Digest> type_digests_;
  std::unordered_map<support::Digest, support::Index> type_index_;
};

/// The usual place of the cache: in the build folder.
std::filesystem::path cache_beside(const std::filesystem::path& database);
/// In the user's cache folder, for a compile database that lies among the sources. Empty if there is none.
std::filesystem::path user_cache_for(const std::filesystem::path& database);

}  // namespace memcontract::extract
