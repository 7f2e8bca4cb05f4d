#include "checker/diff/matching.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "checker/diff/declarations.hpp"

namespace memcontract::diff {
namespace {

using Declarations = std::vector<Declaration*>;

struct Candidates {
  Declarations was;
  Declarations now;
};

std::string field_signature(const Declaration& declaration) {
  std::string text(model::kind_name(declaration.type().kind));
  for (const model::Field& field : declaration.type().fields) text.append("\n").append(field.name);
  return text;
}

std::string sized_signature(const Declaration& declaration) {
  return field_signature(declaration) + '\n' + std::to_string(declaration.type().size);
}

std::size_t shared_fields(const Declaration& a, const Declaration& b) {
  std::unordered_set<std::string_view> names;
  for (const model::Field& field : a.type().fields) names.insert(field.name);
  return std::ranges::count_if(
      b.type().fields, [&](const model::Field& f) { return !f.name.empty() && names.contains(f.name); });
}

bool share_allocator(const Declaration& a, const Declaration& b) {
  return std::ranges::any_of(a.allocators,
                             [&](std::string_view name) { return b.allocators.contains(name); });
}

/// How much speaks for `now` being `was` under another name; 0 if too little.
std::size_t rename_evidence(const Declaration& was, const Declaration& now) {
  // What is only ever a member of another type has no block of its own that could have grown.
  const bool was_only_a_member = was.type().name.find('.') != std::string::npos && was.allocators.empty();
  if (was_only_a_member && !now.allocators.empty()) return 0;
  const std::size_t shared = shared_fields(was, now);
  const std::size_t old_count = was.type().fields.size();
  const bool same_file = was.type().file == now.type().file;
  const bool same_site = share_allocator(was, now);
  const bool mostly_kept = shared >= 2 && shared * 2 > old_count && shared * 2 >= now.type().fields.size();
  const bool all_kept = shared >= 2 && shared == old_count && same_file;
  if (!mostly_kept && !all_kept && !(same_site && shared > 0)) return 0;
  constexpr std::size_t site_weight = 1 << 20;
  return (same_site ? site_weight : 0) + 2 * shared + (same_file ? 1 : 0);
}

class Matcher {
 public:
  Matcher(const model::Snapshot& was, const model::Snapshot& now)
      : was_(declarations_of(was)), now_(declarations_of(now)) {}

  void match_names() {
    const auto name = [](const Declaration& d) { return d.type().name + '\n'; };
    match_unique([&](const Declaration& d) { return name(d) + d.type().file + '\n' + d.type().function; });
    match_unique([&](const Declaration& d) { return name(d) + d.type().file; });
    match_unique(
        [&](const Declaration& d) { return name(d) + d.type().file.substr(d.type().file.rfind('/') + 1); });
    match_in_order([&](const Declaration& d) { return name(d) + sized_signature(d); });
    for (const auto& [key, group] : unmatched_by(name)) {
      if (group.was.empty() || group.now.empty()) continue;
      for (Declaration* now : group.now) match(*most_alike(*now, group.was), *now);
      for (Declaration* was : group.was) {
        if (!was->matched) match(*was, *most_alike(*was, group.now));
      }
    }
  }

  /// Follows `was:` entries, typedefs that now mean another struct, and namesakes that merged or split.
  void match_other_names(const FormerNames& former_names) {
    std::unordered_map<std::string_view, Candidates> called;
    for_each_name(was_, [&](std::string_view name, Declaration& d) { called[name].was.push_back(&d); });
    for_each_name(now_, [&](std::string_view name, Declaration& d) { called[name].now.push_back(&d); });
    std::vector<std::pair<Declaration*, Declaration*>> found;
    for (const auto& [name, group] : called) {
      if (group.was.size() == 1 && group.now.size() == 1) {
        if (group.was[0]->type().name != group.now[0]->type().name)
          found.emplace_back(group.was[0], group.now[0]);
        continue;
      }
      const auto same_site = [&](Declaration* was, Declaration* now) {
        if (share_allocator(*was, *now)) found.emplace_back(was, now);
      };
      for (Declaration* was : group.was) {
        if (!was->matched) std::ranges::for_each(group.now, [&](Declaration* now) { same_site(was, now); });
      }
      for (Declaration* now : group.now) {
        if (!now->matched) std::ranges::for_each(group.was, [&](Declaration* was) { same_site(was, now); });
      }
    }
    for (Declaration& now : now_) {
      for (const std::string& name : former_names ? former_names(now.type()) : std::vector<std::string>{}) {
        Declarations olds = called.contains(name) ? called.at(name).was : Declarations{};
        const auto left = [](const Declaration* d) { return !d->matched; };
        // Where both types live on under their own names, that build came after the rename.
        if (now.matched || std::ranges::any_of(olds, left)) std::erase_if(olds, std::not_fn(left));
        if (!olds.empty()) found.emplace_back(most_alike(now, olds), &now);
      }
    }
    for (const auto& [was, now] : found) match(*was, *now);
  }

  void recognise_renames() {
    // A field name that this many types share, such as `next`, says nothing and would make this quadratic.
    constexpr std::size_t too_common = 32;
    std::unordered_map<std::string, Declarations> by_clue;
    for (Declaration& was : was_) {
      if (was.matched) continue;
      for (std::string& clue : clues(was)) by_clue[std::move(clue)].push_back(&was);
    }
    struct Guess {
      std::size_t evidence;
      Declaration* was;
      Declaration* now;
    };
    std::vector<Guess> guesses;
    for (Declaration& now : now_) {
      if (now.matched) continue;
      std::set<Declaration*> candidates;
      for (const std::string& clue : clues(now)) {
        const auto found = by_clue.find(clue);
        if (found == by_clue.end() || found->second.size() > too_common) continue;
        candidates.insert(found->second.begin(), found->second.end());
      }
      for (Declaration* was : candidates) {
        const std::size_t evidence = rename_evidence(*was, now);
        const std::size_t identical = sized_signature(*was) == sized_signature(now) ? 1 : 0;
        if (evidence > 0) guesses.push_back({2 * evidence + identical, was, &now});
      }
    }
    std::ranges::stable_sort(guesses, std::greater{}, &Guess::evidence);
    for (const Guess& guess : guesses) {
      if (!guess.was->matched && !guess.now->matched) match(*guess.was, *guess.now);
    }
    match_in_order([](const Declaration& d) { return d.type().file + '\n' + sized_signature(d); });
  }

  std::vector<TypePair> finish() {
    std::ranges::sort(pairs_, {}, [](const TypePair& pair) { return std::pair(pair.now, pair.was); });
    pairs_.erase(std::ranges::unique(pairs_).begin(), pairs_.end());
    return std::move(pairs_);
  }

 private:
  using Key = std::function<std::string(const Declaration&)>;

  static std::vector<std::string> clues(const Declaration& declaration) {
    std::vector<std::string> found;
    for (const model::Field& field : declaration.type().fields) {
      found.push_back(field.name);
      found.push_back(declaration.type().file + '\n' + field.name);
    }
    for (const std::string_view function : declaration.allocators)
      found.push_back(std::string(function) + "()");
    return found;
  }

  static Declaration* most_alike(const Declaration& one, const Declarations& others) {
    if (others.size() == 1) return others.front();
    return *std::ranges::max_element(others, {}, [&](const Declaration* other) {
      return std::tuple(share_allocator(one, *other), shared_fields(one, *other),
                        one.type().file == other->type().file);
    });
  }

  static void for_each_name(std::vector<Declaration>& all,
                            const std::function<void(std::string_view, Declaration&)>& visit) {
    for (Declaration& declaration : all) {
      std::set<std::string_view> names = {declaration.type().name};
      for (const auto& layout : declaration.layouts) {
        names.insert(layout.type->aliases.begin(), layout.type->aliases.end());
      }
      for (const std::string_view name : names) visit(name, declaration);
    }
  }

  std::unordered_map<std::string, Candidates> unmatched_by(const Key& key) {
    std::unordered_map<std::string, Candidates> groups;
    for (Declaration& was : was_) {
      if (!was.matched) groups[key(was)].was.push_back(&was);
    }
    for (Declaration& now : now_) {
      if (!now.matched) groups[key(now)].now.push_back(&now);
    }
    return groups;
  }

  void match_unique(const Key& key) {
    for (const auto& [text, group] : unmatched_by(key)) {
      if (group.was.size() == 1 && group.now.size() == 1) match(*group.was[0], *group.now[0]);
    }
  }

  void match_in_order(const Key& key) {
    for (const auto& [text, group] : unmatched_by(key)) {
      if (group.was.size() != group.now.size()) continue;
      for (std::size_t i = 0; i < group.was.size(); ++i) match(*group.was[i], *group.now[i]);
    }
  }

  void match(Declaration& was, Declaration& now) {
    was.matched = now.matched = true;
    pair_layouts(was, now, pairs_);
  }

  std::vector<Declaration> was_;
  std::vector<Declaration> now_;
  std::vector<TypePair> pairs_;
};

}  // namespace

std::vector<TypePair> match_types(const model::Snapshot& was, const model::Snapshot& now,
                                  const FormerNames& former_names) {
  Matcher matcher(was, now);
  matcher.match_names();
  matcher.match_other_names(former_names);
  // Between readers of different kinds, a type that only one has is no sign of a rename.
  if (was.coverage.sources == now.coverage.sources) matcher.recognise_renames();
  return matcher.finish();
}

}  // namespace memcontract::diff
