#include "checker/apps/suspects.hpp"

#include <algorithm>

namespace memcontract::apps {

Suspects::Suspects(const Engine& engine, const std::vector<ChangedBlock>& changes)
    : engine_(engine), changes_(changes), runs_(changes.size()), dearer_runs_(changes.size()) {
  for (const support::Index caller : engine.image().reached()) {
    for (const code::Instruction& x : engine.symbol(caller).instructions) {
      if (x.op == code::Op::address) callers_.emplace(x.value, caller);
    }
  }
}

void Suspects::count(const std::vector<support::Index>& reached, bool is_dearer) {
  for (const support::Index change : reached) {
    ++runs_[change];
    if (is_dearer) ++dearer_runs_[change];
  }
}

const std::map<support::Index, int>& Suspects::distances_to(const std::string& function) {
  const auto [entry, is_new] = distances_.try_emplace(function);
  std::map<support::Index, int>& distances = entry->second;
  if (!is_new) return distances;
  std::vector<support::Index> pending;
  for (const support::Index index : engine_.image().reached()) {
    if (engine_.symbol(index).name == function && distances.emplace(index, 0).second)
      pending.push_back(index);
  }
  for (std::size_t next = 0; next < pending.size(); ++next) {
    for (auto [caller, end] = callers_.equal_range(pending[next]); caller != end; ++caller) {
      if (distances.emplace(caller->second, distances[pending[next]] + 1).second)
        pending.push_back(caller->second);
    }
  }
  return distances;
}

const ChangedBlock* Suspects::likeliest(const std::vector<support::Index>& reached,
                                        const std::string& taker) {
  if (reached.empty()) return nullptr;
  const std::map<support::Index, int>& distances = distances_to(taker);
  const auto merit = [&](support::Index change) {
    // The square of Ochiai's coefficient, without the count of dearer scripts, which is the same for all.
    const double fit = 1.0 * dearer_runs_[change] * dearer_runs_[change] / std::max(runs_[change], 1);
    // A collector visits whatever was added, and so fits well without being the cause. It calls no taker,
    // though.
    constexpr int far = 8;
    const auto found = distances.find(changes_[change].block.function);
    const int distance = found == distances.end() ? 3 * far : std::min(found->second, far);
    constexpr double renumbered_weight = 0.001;
    return std::pair((changes_[change].is_renumbered ? renumbered_weight : 1) * fit / (far + distance),
                     !changes_[change].is_only_entry);
  };
  return &changes_[std::ranges::max(reached, {}, merit)];
}

}  // namespace memcontract::apps
