#include "checker/extract/witnesses.hpp"

#include <algorithm>
#include <queue>
#include <set>
#include <unordered_set>

namespace memcontract::extract {
namespace {

/// A toolchain with no types still needs a witness, for its ABI.
constexpr support::Digest no_type = 0;

template <class Visit>
void visit_fingerprints(const SourceFile& file, const Visit& visit) {
  visit(no_type, no_type ^ file.toolchain->identity);
  for (const support::Digest type : file.unit->scan.fingerprints)
    visit(type, type ^ file.toolchain->identity);
}

}  // namespace

Witnesses::Witnesses(std::vector<SourceFile>& files, Choice choice) {
  std::vector<SourceFile*> scanned;
  for (SourceFile& file : files) {
    if (!file.failure) scanned.push_back(&file);
  }
  add_needed(scanned, choice);
  add_greedily(scanned);
  std::ranges::sort(all_);
}

void Witnesses::add(SourceFile& file) {
  all_.push_back(&file);
  visit_fingerprints(file, [&](support::Digest, support::Digest key) {
    const SourceFile*& witness = sightings_.at(key).witness;
    if (witness == nullptr) witness = &file;
  });
}

/// A file is needed if no other sees one of its types. Where a declaration has several layouts, findings name
/// the witness of each and releases are matched by it, so that is the first file by name.
void Witnesses::add_needed(std::vector<SourceFile*>& files, Choice choice) {
  std::unordered_map<support::Digest, std::set<support::Digest>> layouts;  // by declaration
  for (SourceFile* file : files) {
    visit_fingerprints(*file, [&](support::Digest type, support::Digest key) {
      const auto [entry, is_first] = sightings_.try_emplace(key, Sighting{file});
      entry->second.is_shared = !is_first;
      if (is_first) layouts[type & declaration_bits].insert(type);
    });
  }
  std::unordered_set<const SourceFile*> needed;
  for (const auto& [key, sighting] : sightings_) {
    const support::Digest type = key ^ sighting.first->toolchain->identity;
    if (!sighting.is_shared || layouts.at(type & declaration_bits).size() > 1) needed.insert(sighting.first);
  }
  for (SourceFile* file : files) {
    const bool is_asked_for = choice == Choice::all_cxx && file->compilation->cxx;
    if (is_asked_for || file->unit->scan.doubtful || needed.contains(file)) add(*file);
  }
}

std::size_t Witnesses::count_unseen(const SourceFile& file) const {
  std::size_t count = 0;
  visit_fingerprints(file, [&](support::Digest, support::Digest key) {
    if (sightings_.at(key).witness == nullptr) ++count;
  });
  return count;
}

/// Takes the file that sees the most types without a witness, again and again. A count can only fall, so only
/// the one at the top of the queue has to be fresh.
void Witnesses::add_greedily(const std::vector<SourceFile*>& files) {
  if (std::ranges::all_of(sightings_, [](const auto& entry) { return entry.second.witness != nullptr; }))
    return;
  using Offer = std::pair<std::size_t, SourceFile*>;
  const auto is_worse = [](const Offer& a, const Offer& b) {
    return a.first != b.first ? a.first < b.first : a.second > b.second;
  };
  std::priority_queue<Offer, std::vector<Offer>, decltype(is_worse)> offers;
  const auto offer = [&](std::size_t count, SourceFile* file) {
    if (count > 0) offers.emplace(count, file);
  };
  for (SourceFile* file : files) offer(count_unseen(*file), file);
  while (!offers.empty()) {
    const auto [offered, file] = offers.top();
    offers.pop();
    const std::size_t count = count_unseen(*file);
    if (count == offered) {
      add(*file);
    } else {
      offer(count, file);
    }
  }
}

const SourceFile* Witnesses::of(const SourceFile& file, support::Digest fingerprint) const {
  if (std::binary_search(all_.begin(), all_.end(), &file, std::less<const SourceFile*>())) return &file;
  return sightings_.at(fingerprint ^ file.toolchain->identity).witness;
}

}  // namespace memcontract::extract
