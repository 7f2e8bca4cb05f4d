#include "checker/extract/cache/cache.hpp"

#include <fmt/core.h>

#include "checker/extract/binary.hpp"
#include "checker/extract/cache/sealed_file.hpp"
#include "checker/support/files.hpp"
#include "checker/support/watch.hpp"

namespace memcontract::extract {

template <class Archive>
void serialize(Archive& archive, DebugType& x) {
  archive(x.type, x.system);
}

template <class Archive>
void serialize(Archive& archive, CachedProbe& x) {
  archive(x.abi, x.types, x.opaque_aliases, x.depends_on_place);
}

template <class Archive>
void serialize(Archive& archive, CachedUnit& x) {
  archive(x.inputs, x.stored_scan, x.code_digest, x.stored_code, x.probes);
}

template <class Archive>
void serialize(Archive& archive, CachedToolchain& x) {
  archive(x.inputs, x.toolchain, x.library);
}

Cache::Cache(fs::path file, const std::string& root, Place place)
    : workspace(root), inputs(workspace), file_(std::move(file)), scans_(file_.native() + "-scans") {
  load(place);
  dirty = inputs.revalidate(/*compares_namesakes=*/place == Place::own);
  for (const auto& [key, unit] : units) {
    if (!unit.probes.empty() && !inputs.unchanged(unit.inputs)) were_probed.insert(key);
  }
  drop_outdated();
  load_scans();
}

void Cache::load_scans() {
  for (auto& [key, unit] : units) {
    auto bytes = scans_.read(unit.stored_scan);
    unit.scanned = bytes.has_value();
    if (bytes) unit.scan = from_binary<Scan>(std::move(*bytes));
  }
  std::erase_if(units, [](const auto& entry) { return !entry.second.scanned; });
}

bool Cache::load_code(CachedUnit& unit) const {
  if (unit.code.empty()) unit.code = scans_.read(unit.stored_code).value_or("");
  return !unit.code.empty();
}

std::optional<std::string> Cache::facts(support::Digest key) const {
  return key == facts_key_ ? scans_.read(stored_facts_) : std::nullopt;
}

void Cache::keep_facts(support::Digest key, std::string bytes) {
  facts_key_ = key;
  facts_ = std::move(bytes);
  stored_facts_ = {};
  dirty = true;
}

void Cache::store_scans() {
  std::int64_t in_use = stored_facts_.size;
  for (const auto& [key, unit] : units) in_use += unit.stored_scan.size + unit.stored_code.size;
  const bool mostly_waste = scans_.size() > 2 * in_use;
  if (mostly_waste && facts_.empty()) facts_ = scans_.read(stored_facts_).value_or("");
  if (mostly_waste) scans_.clear();
  for (auto& [key, unit] : units) {
    if (mostly_waste || unit.stored_scan.size == 0) unit.stored_scan = scans_.append(to_binary(unit.scan));
    if (mostly_waste || unit.stored_code.size == 0)
      unit.stored_code = load_code(unit) ? scans_.append(unit.code) : BlobRef{};
  }
  if (mostly_waste || stored_facts_.size == 0) stored_facts_ = scans_.append(facts_);
}

void Cache::load(Place place) {
  std::optional<std::string> bytes = read_sealed(file_);
  if (!bytes) return;
  std::istringstream stream(std::move(*bytes));
  std::string root;
  cereal::BinaryInputArchive{stream}(root, inputs, toolchains, units, types, type_digests_, facts_key_,
                                     stored_facts_);
  if (root == workspace.root()) return;
  inputs.move_from(Workspace(root));
  toolchains.clear();
  if (place == Place::mirror) return;
  for (auto& [key, unit] : units)
    std::erase_if(unit.probes, [](const auto& probe) { return probe.second.depends_on_place; });
}

void Cache::drop_outdated() {
  const auto outdated = [&](const auto& entry) { return !inputs.unchanged(entry.second.inputs); };
  std::erase_if(toolchains, outdated);
  std::erase_if(units, outdated);
}

support::Index Cache::add_type(const DebugType& type) {
  for (auto known = static_cast<support::Index>(type_index_.size()); known < types.size(); ++known)
    type_index_[type_digests_[known]] = known;
  const auto [entry, added] = type_index_.try_emplace(support::digest_of(to_binary(type)), types.size());
  if (added) {
    types.push_back(type);
    type_digests_.push_back(entry->first);
  }
  return entry->second;
}

void Cache::save() {
  if (file_.empty()) return support::spoil_watch();
  if (!dirty) return;
  const auto unused = [](const auto& entry) { return !entry.second.used; };
  std::erase_if(toolchains, unused);
  std::erase_if(units, unused);
  std::vector<std::vector<support::Index>*> lists;
  lists.reserve(toolchains.size() + units.size());
  for (auto& [key, toolchain] : toolchains) lists.push_back(&toolchain.inputs);
  for (auto& [key, unit] : units) lists.push_back(&unit.inputs);
  inputs.keep_only(lists);
  inputs.record(start_);
  drop_outdated();
  store_scans();

  std::vector<DebugType> kept;
  std::vector<support::Digest> kept_digests;
  std::vector<support::Index> renumbered(types.size(), support::no_index);
  for (auto& [key, unit] : units) {
    for (auto& [plain_keys, probe] : unit.probes) {
      for (support::Index& type : probe.types) {
        if (renumbered[type] == support::no_index) {
          renumbered[type] = kept.size();
          kept.push_back(std::move(types[type]));
          kept_digests.push_back(type_digests_[type]);
        }
        type = renumbered[type];
      }
    }
  }
  std::ostringstream stream;
  cereal::BinaryOutputArchive{stream}(workspace.root(), inputs, toolchains, units, kept, kept_digests,
                                      facts_key_, stored_facts_);
  write_sealed(file_, std::move(stream).str());
}

fs::path cache_beside(const fs::path& database) {
  return database.parent_path() / ".memcontract" / "cache";
}

fs::path user_cache_for(const fs::path& database) {
  const char* caches = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (caches == nullptr && home == nullptr) return {};
  const fs::path folder = caches != nullptr && *caches == '/'
                              ? fs::path(caches)
                              : fs::path(home == nullptr ? "/" : home) / ".cache";
  return folder / "memcontract" / fmt::format("{:016x}", support::digest_of(database.native()));
}

}  // namespace memcontract::extract
