#include "checker/heap/difference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "checker/heap/wrappers.hpp"

namespace memcontract::heap {
namespace {

/// Only the commonest sizes propose steps, which keeps the search linear.
constexpr std::size_t proposing_sizes = 24;
constexpr std::size_t most_listed_sizes = 3;

struct Pile {
  std::int64_t blocks = 0;
  Bytes bytes = 0;

  /// Removes some blocks, and gives their bytes.
  Bytes take(std::int64_t count) {
    const Bytes taken = count == blocks ? bytes : bytes / blocks * count;
    blocks -= count;
    bytes -= taken;
    return taken;
  }
};

using Piles = std::map<Bytes, Pile>;  ///< by size

struct Subject {
  bool one_kind = false;  ///< a type or a function, and not a mixture of everything
  Piles was;
  Piles now;
};

/// Which two piles may be taken for the same blocks, before and after a change of size.
enum class Pairing { any_counts, equal_counts };

std::vector<Bytes> commonest_sizes(const Piles& piles) {
  std::vector<Bytes> sizes;
  for (const auto& [size, pile] : piles) {
    if (size != model::BlockGroup::mixed_sizes && pile.blocks > 0) sizes.push_back(size);
  }
  std::ranges::stable_sort(sizes, std::greater(), [&](Bytes size) { return piles.at(size).blocks; });
  sizes.resize(std::min(sizes.size(), proposing_sizes));
  return sizes;
}

/// Calls `pair(old pile, new pile, blocks)` for the blocks that a change of size by `step` would explain.
template <class Pair>
void pair_up(Subject& subject, Bytes step, Pairing pairing, Pair pair) {
  for (auto& [size, was] : subject.was) {
    const auto now = subject.now.find(size + step);
    if (now == subject.now.end() || size == model::BlockGroup::mixed_sizes ||
        now->first == model::BlockGroup::mixed_sizes)
      continue;
    const std::int64_t blocks = std::min(was.blocks, now->second.blocks);
    if (blocks > 0 && (pairing == Pairing::any_counts || was.blocks == now->second.blocks))
      pair(was, now->second, blocks);
  }
}

/// The step that explains the most blocks, the smallest among equals; 0 if none explains any.
Bytes likeliest_step(Subject& subject, Pairing pairing) {
  std::set<Bytes> steps = {0};
  const std::vector<Bytes> new_sizes = commonest_sizes(subject.now);
  for (const Bytes was : commonest_sizes(subject.was)) {
    for (const Bytes now : new_sizes) steps.insert(now - was);
  }
  Bytes best = 0;
  std::int64_t most = 0;
  for (const Bytes step : steps) {
    std::int64_t explained = 0;
    pair_up(subject, step, pairing, [&](Pile&, Pile&, std::int64_t blocks) { explained += blocks; });
    if (explained > most || (explained == most && std::abs(step) < std::abs(best))) {
      best = step;
      most = explained;
    }
  }
  return best;
}

PeakPart take_step(const std::string& name, Subject& subject, Bytes step, Pairing pairing) {
  PeakPart part{.subject = name, .kind = PeakPart::Kind::resized, .step = step};
  pair_up(subject, step, pairing, [&](Pile& was, Pile& now, std::int64_t blocks) {
    part.blocks += blocks;
    part.bytes += now.take(blocks) - was.take(blocks);
  });
  return part;
}

void explain_subject(const std::string& name, Subject& subject, std::vector<PeakPart>& parts) {
  const auto keep = [&](PeakPart part) {
    if (part.bytes != 0 || (part.step != 0 && part.blocks > 0)) parts.push_back(std::move(part));
  };
  if (const Bytes step = likeliest_step(subject, Pairing::any_counts); step != 0 && subject.one_kind) {
    keep(take_step(name, subject, step, Pairing::any_counts));
  } else if (step != 0) {
    keep(take_step(name, subject, likeliest_step(subject, Pairing::equal_counts), Pairing::equal_counts));
  }
  keep(take_step(name, subject, 0, Pairing::any_counts));
  // Among the rest, only an equal count is evidence that the same blocks changed size.
  for (std::size_t i = 0; i < most_listed_sizes; ++i) {
    keep(take_step(name, subject, likeliest_step(subject, Pairing::equal_counts), Pairing::equal_counts));
  }

  Piles rest = subject.now;
  for (const auto& [size, was] : subject.was) {
    rest[size].blocks -= was.blocks;
    rest[size].bytes -= was.bytes;
  }
  std::erase_if(rest, [](const auto& entry) { return entry.second.bytes == 0; });
  const bool listed = rest.size() <= most_listed_sizes && !rest.contains(model::BlockGroup::mixed_sizes);
  PeakPart mixed{.subject = name};
  for (const auto& [size, pile] : rest) {
    if (listed)
      keep({.subject = name,
            .kind = PeakPart::Kind::counted,
            .blocks = pile.blocks,
            .size = size,
            .bytes = pile.bytes});
    mixed.blocks += pile.blocks;
    mixed.bytes += pile.bytes;
  }
  if (!listed) keep(mixed);
}

std::int64_t blocks_in(const Piles& piles) {
  std::int64_t blocks = 0;
  for (const auto& [size, pile] : piles) blocks += pile.blocks;
  return blocks;
}

/// Whether each pile is there again with one change of size, and they are too many for chance.
bool all_changed_alike(const Piles& gone, const Piles& arrived) {
  constexpr std::int64_t fewest_blocks = 8;
  if (gone.size() != arrived.size() || blocks_in(gone) < fewest_blocks) return false;
  const Bytes step = arrived.begin()->first - gone.begin()->first;
  return std::ranges::equal(gone, arrived, [&](const auto& was, const auto& now) {
    return now.first - was.first == step && now.second.blocks == was.second.blocks;
  });
}

/// How many blocks speak for `arrived` being `gone` under another name: all if they changed alike, or those
/// that kept their size if that is most of both, and otherwise none.
std::int64_t blocks_in_common(const Piles& gone, const Piles& arrived) {
  if (all_changed_alike(gone, arrived)) return blocks_in(gone);
  std::int64_t kept = 0;
  for (const auto& [size, pile] : gone) {
    if (const auto twin = arrived.find(size); twin != arrived.end())
      kept += std::min(pile.blocks, twin->second.blocks);
  }
  const std::int64_t most = std::max(blocks_in(gone), blocks_in(arrived));
  return kept * 2 > most ? kept : 0;
}

/// A function or type that was renamed shows as one that lost all its blocks and one that gained them. Each
/// such pair becomes one subject, under its new name.
void follow_renames(std::map<std::string, Subject>& subjects) {
  std::vector<Subject*> arrived;
  for (auto& [name, subject] : subjects) {
    if (subject.one_kind && subject.was.empty()) arrived.push_back(&subject);
  }
  for (auto& [name, gone] : subjects) {
    if (!gone.one_kind || !gone.now.empty() || arrived.empty()) continue;
    const Piles& lost = gone.was;
    const auto evidence = [&](const Subject* other) { return blocks_in_common(lost, other->now); };
    const auto likeliest = std::ranges::max_element(arrived, {}, evidence);
    if (evidence(*likeliest) == 0) continue;
    (*likeliest)->was = std::exchange(gone.was, {});
    arrived.erase(likeliest);
  }
}

/// When a call moves to a function that has blocks already, one function loses just what another gains.
void cancel_moves(std::vector<PeakPart>& parts) {
  const auto is_count_of_a_function = [](const PeakPart& part) {
    return part.kind == PeakPart::Kind::counted && part.subject.ends_with("()") && part.blocks != 0;
  };
  for (PeakPart& lost : parts) {
    if (!is_count_of_a_function(lost) || lost.blocks > 0) continue;
    const auto gained = std::ranges::find_if(parts, [&](const PeakPart& part) {
      return is_count_of_a_function(part) && part.blocks == -lost.blocks && part.size == lost.size &&
             part.bytes == -lost.bytes;
    });
    if (gained != parts.end()) *gained = lost = {};
  }
  std::erase_if(parts, [](const PeakPart& part) { return part.subject.empty(); });
}

}  // namespace

std::vector<PeakPart> explain_peak(const model::HeapSummary& was, const model::HeapSummary& now) {
  // Addresses and lines move from build to build. Functions compare only if both sides have them.
  const auto has_functions = [](const model::HeapSummary& summary) {
    return summary.at_peak.empty() ||
           std::ranges::any_of(summary.at_peak,
                               [](const model::BlockGroup& group) { return !group.function.empty(); });
  };
  const bool by_function = has_functions(was) && has_functions(now);
  std::map<std::string, Subject> subjects;
  Bytes unexplained = now.live_peak - was.live_peak;
  for (const auto side : {&Subject::was, &Subject::now}) {
    for (const model::BlockGroup& group : (side == &Subject::was ? was : now).at_peak) {
      // A wrapper's blocks are of every kind, and its name would only send the reader to the wrong place.
      const bool named = by_function && !group.function.empty() && !is_allocator_wrapper(group.function);
      Subject& subject = subjects[!group.type.empty() ? group.type
                                  : named             ? group.function + "()"
                                                      : "untyped blocks"];
      subject.one_kind = !group.type.empty() || named;
      Pile& pile = (subject.*side)[group.size];
      pile.blocks += group.blocks;
      pile.bytes += group.bytes;
    }
  }
  follow_renames(subjects);
  std::vector<PeakPart> parts;
  for (auto& [name, subject] : subjects) explain_subject(name, subject, parts);
  cancel_moves(parts);
  for (const PeakPart& part : parts) unexplained -= part.bytes;
  // A stored summary may have been edited.
  if (unexplained != 0) parts.push_back({.subject = "unlisted blocks", .bytes = unexplained});
  std::ranges::stable_sort(parts, std::greater(), [](const PeakPart& part) { return std::abs(part.bytes); });
  return parts;
}

std::string part_text(const PeakPart& part) {
  const auto plural = [](std::int64_t count) { return std::abs(count) == 1 ? "" : "s"; };
  const std::string more_blocks =
      fmt::format("{} block{}", support::signed_number(part.blocks), plural(part.blocks));
  std::string cause = more_blocks + " of mixed sizes";
  Bytes product = part.bytes;
  if (part.kind == PeakPart::Kind::resized) {
    cause = fmt::format("{} byte{} x {}", support::signed_number(part.step), plural(part.step),
                        support::grouped_number(part.blocks));
    product = part.step * part.blocks;
  } else if (part.kind == PeakPart::Kind::counted) {
    cause = fmt::format("{} x {} byte{}", more_blocks, support::grouped_number(part.size), plural(part.size));
    product = part.size * part.blocks;
  } else if (part.blocks == 0) {
    cause = "other sizes";
  }
  return fmt::format("{}: {} live at the peak = {}{}", part.subject, cause,
                     support::signed_number(part.bytes),
                     product == part.bytes ? "" : " with the allocator's overhead");
}

}  // namespace memcontract::heap
