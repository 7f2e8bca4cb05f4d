#include "checker/extract/cache/cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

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
  archive(x.abi, x.types, x.opaque_aliases, x.depends_on_place, x.split_files);
}

template <class Archive>
void serialize(Archive& archive, CachedUnit& x) {
  archive(x.family, x.macro_flags, x.inputs, x.stored_scan, x.code_digest, x.stored_code, x.probes);
}

template <class Archive>
void serialize(Archive& archive, CachedToolchain& x) {
  archive(x.inputs, x.toolchain, x.library);
}

template <class Archive>
void serialize(Archive& archive, Outline& x) {
  archive(x.place, x.code, x.lines, x.macros.words, x.prototypes.words);
  archive_blocks(archive, x.macros.entries, x.prototypes.entries);
}

namespace {

/// Writes the entries that pass a test, so that they are read as a map.
template <class Entry, class Test>
void write_entries(cereal::BinaryOutputArchive& archive, const std::map<support::Digest, Entry>& all,
                   const Test& test) {
  archive(cereal::make_size_tag(static_cast<cereal::size_type>(std::ranges::count_if(all, test))));
  for (const auto& entry : all) {
    if (test(entry)) archive(entry.first, entry.second);
  }
}

std::string bytes_of(const std::optional<Outline>& outline) {
  return outline ? to_binary(*outline) : "";
}

}  // namespace

Cache::Cache(fs::path file, const std::string& root, Place place)
    : workspace(root), inputs(workspace), file_(std::move(file)), scans_(file_.native() + "-scans") {
  load(place);
  dirty = inputs.revalidate(/*compares_namesakes=*/place == Place::own);
  std::erase_if(toolchains, [&](const auto& entry) { return !inputs.unchanged(entry.second.inputs); });
  find_edits();
  set_aside_outdated_units();
  load_scans(units);
  load_scans(edited_units);
}

std::optional<Outline> Cache::outline(support::Digest content) const {
  const auto found = outlines_.find(content);
  if (found == outlines_.end()) return std::nullopt;
  std::string bytes = scans_.read(found->second.stored).value_or(found->second.bytes);
  return bytes.empty() ? std::nullopt : std::optional(from_binary<Outline>(std::move(bytes)));
}

void Cache::find_edits() {
  for (support::Index input = 0; input < inputs.size(); ++input) {
    const auto before = inputs.was_rewritten(input) ? outline(inputs.content(input)) : std::nullopt;
    if (!before) continue;
    const std::string text = support::read_file(inputs.path(input));
    const auto after = outline_of(text, inputs.place_of(input, text));
    if (auto edit = after ? Edit::between(*before, *after) : std::nullopt)
      edits.emplace(input, std::move(*edit));
  }
}

void Cache::set_aside_outdated_units() {
  const auto keeps_code = [&](support::Index input) {
    return inputs.unchanged(input) || edits.contains(input);
  };
  for (auto entry = units.begin(); entry != units.end();) {
    if (inputs.unchanged(entry->second.inputs)) {
      ++entry;
      continue;
    }
    auto outdated = units.extract(entry++);
    if (!outdated.mapped().probes.empty()) were_probed.insert(outdated.key());
    if (std::ranges::all_of(outdated.mapped().inputs, keeps_code)) edited_units.insert(std::move(outdated));
  }
}

support::Digest Cache::keep_flags(const std::string& directives) {
  const support::Digest place = workspace.place_of(directives);
  const auto [entry, is_new] = outlines_.try_emplace(support::Hasher().add(place).add(directives).digest());
  if (is_new) entry->second.bytes = bytes_of(outline_of(directives, place));
  return entry->first;
}

std::optional<Edit> Cache::edit_between(support::Digest before, support::Digest after) const {
  const auto from = outline(before);
  const auto to = outline(after);
  return from && to ? Edit::between(*from, *to) : std::nullopt;
}

void Cache::load_scans(std::map<support::Digest, CachedUnit>& of) const {
  for (auto& [key, unit] : of) {
    auto bytes = scans_.read(unit.stored_scan);
    unit.scanned = bytes.has_value();
    if (bytes) unit.scan = from_binary<Scan>(std::move(*bytes));
  }
  std::erase_if(of, [](const auto& entry) { return !entry.second.scanned; });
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

void Cache::compact_blobs() {
  std::int64_t in_use = stored_facts_.size;
  for (const auto& [key, unit] : units) in_use += unit.stored_scan.size + unit.stored_code.size;
  for (const auto& [content, outline] : outlines_) in_use += outline.stored.size;
  if (scans_.size() <= 2 * in_use) return;
  if (facts_.empty()) facts_ = scans_.read(stored_facts_).value_or("");
  stored_facts_ = {};
  for (auto& [key, unit] : units) {
    load_code(unit);
    unit.stored_scan = unit.stored_code = {};
  }
  for (auto& [content, outline] : outlines_)
    outline = {.bytes = scans_.read(outline.stored).value_or(outline.bytes)};
  scans_.clear();
}

void Cache::load(Place place) {
  std::optional<std::string> bytes = read_sealed(file_);
  if (!bytes) return;
  std::istringstream stream(std::move(*bytes));
  std::string root;
  cereal::BinaryInputArchive{stream}(root, inputs, toolchains, units, types, type_digests_, facts_key_,
                                     stored_facts_, outlines_);
  for (const auto& [key, cached] : toolchains)
    features[cached.toolchain.identity] = cached.toolchain.features;
  if (root == workspace.root()) return;
  inputs.move_from(Workspace(root));
  toolchains.clear();
  if (place == Place::mirror) return;
  for (auto& [key, unit] : units)
    std::erase_if(unit.probes, [](const auto& probe) { return probe.second.depends_on_place; });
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

void Cache::record_inputs() {
  inputs.record(start_, [&](support::Index input, std::string_view text) {
    const auto [entry, is_new] = outlines_.try_emplace(inputs.content(input));
    if (is_new) entry->second.bytes = bytes_of(outline_of(text, inputs.place_of(input, text)));
  });
}

void Cache::write() {
  const auto is_current = [&](const auto& entry) { return inputs.unchanged(entry.second.inputs); };
  const auto is_finished = [&](const auto& entry) { return entry.second.scanned && is_current(entry); };
  for (auto& entry : units) {
    CachedUnit& unit = entry.second;
    if (unit.stored_scan.size == 0 && is_finished(entry))
      unit.stored_scan = scans_.append(to_binary(unit.scan));
    if (unit.stored_code.size == 0 && is_finished(entry)) unit.stored_code = scans_.append(unit.code);
  }
  for (auto& [content, outline] : outlines_) {
    if (!outline.bytes.empty()) outline = {.stored = scans_.append(outline.bytes)};
  }
  if (stored_facts_.size == 0) stored_facts_ = scans_.append(facts_);
  std::ostringstream stream;
  cereal::BinaryOutputArchive archive(stream);
  archive(workspace.root(), inputs);
  write_entries(archive, toolchains, is_current);
  write_entries(archive, units, is_finished);
  archive(types, type_digests_, facts_key_, stored_facts_, outlines_);
  write_sealed(file_, std::move(stream).str());
}

void Cache::checkpoint() {
  if (file_.empty()) return;
  record_inputs();
  write();
}

void Cache::drop_unused_types() {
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
  types = std::move(kept);
  type_digests_ = std::move(kept_digests);
}

void Cache::drop_unused_outlines() {
  std::unordered_set<support::Digest> in_use;
  for (support::Index input = 0; input < inputs.size(); ++input) in_use.insert(inputs.content(input));
  for (const auto& [key, unit] : units) in_use.insert(unit.macro_flags);
  std::erase_if(outlines_, [&](const auto& entry) { return !in_use.contains(entry.first); });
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
  record_inputs();
  if (!inputs.are_all_trusted()) support::spoil_watch();
  drop_unused_types();
  drop_unused_outlines();
  compact_blobs();
  write();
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
