#include "checker/extract/cache/reuse.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>

#include "checker/extract/cache/moved_lines.hpp"
#include "checker/extract/cache/name_uses.hpp"
#include "checker/support/files.hpp"
#include "checker/support/parallel.hpp"

namespace memcontract::extract {
namespace {

/// An earlier unit, and all that has changed for it.
struct Candidate {
  const WantedUnit* wanted = nullptr;
  const CachedUnit* unit = nullptr;
  std::vector<std::string_view> macros;
  std::vector<support::Index> edited;  ///< inputs
  std::vector<support::Index> texts;   ///< its inputs, and the macros of its flags and its compiler
};

/// With these, code can learn a line or a column that no `__LINE__` gives away.
const std::vector<std::string_view> position_builtins = {"__builtin_LINE", "__builtin_COLUMN",
                                                         "__builtin_source_location"};

/// False if the scan holds something of the edited file that cannot be put right.
bool outlasts(const Edit& edit, const std::string& file, const Scan& scan) {
  const bool is_quoted = std::ranges::binary_search(scan.quoted_files, file) ||
                         std::ranges::binary_search(scan.quoted_files, every_file);
  const bool is_renumbered = edit.moves_lines() && std::ranges::binary_search(scan.numbered_files, file);
  const auto functions = scan.digested_lines.find(file);
  const bool changes_function = functions != scan.digested_lines.end() &&
                                std::ranges::any_of(functions->second, [&](const auto& lines) {
                                  return edit.has_change_between(lines.first, lines.second);
                                });
  return !scan.doubtful && !is_quoted && !is_renumbered && !changes_function;
}

bool may_use_macros(const std::vector<std::string_view>& macros, NameUses& uses,
                    const NameUses::Texts& unit) {
  return std::ranges::any_of(uses.with_dependents(macros, unit), [&](std::string_view name) {
    return uses.is_in_code(name, unit) || uses.count_prototypes(name, unit) > 0 ||
           uses.can_be_pasted(name, unit);
  });
}

bool may_use_prototypes(const Edit& edit, const std::vector<std::string_view>& changed_macros, NameUses& uses,
                        const NameUses::Texts& unit) {
  const auto is_used = [&](std::string_view function) {
    std::vector<std::string_view> macros = uses.with_dependents({function}, unit);
    macros.erase(macros.begin());
    return uses.is_in_code(function, unit) || uses.count_prototypes(function, unit) > 1 ||
           uses.can_be_pasted(function, unit) || may_use_macros(macros, uses, unit);
  };
  // A macro that is gone was one before.
  const auto may_be_macro = [&](const std::string& word) {
    return word != "bool" && (uses.may_be_macro(word, unit) || std::ranges::count(changed_macros, word) > 0);
  };
  return std::ranges::any_of(edit.functions, is_used) ||
         std::ranges::any_of(edit.words_of_prototypes, may_be_macro);
}

class UnitReuse {
 public:
  UnitReuse(Cache& cache, SourcePaths& paths) : cache_(cache), paths_(paths) {
    for (const auto& [key, unit] : cache.units) families_.emplace(unit.family, &unit);
    for (const auto& [key, unit] : cache.edited_units) families_.emplace(unit.family, &unit);
  }

  void propose(const WantedUnit& wanted) {
    const support::Digest flags = cache_.keep_flags(wanted.macro_flags);
    units_[wanted.key] = {.family = wanted.family, .macro_flags = flags};
    for (auto [entry, end] = families_.equal_range(wanted.family); entry != end; ++entry) {
      const CachedUnit& unit = *entry->second;
      Candidate candidate{.wanted = &wanted, .unit = &unit};
      if (!add_flag_changes(flags, candidate) || !add_edits(candidate)) continue;
      candidate.texts = unit.inputs;
      candidate.texts.push_back(number_of(wanted.macro_flags));
      candidate.texts.push_back(number_of(*wanted.toolchain));
      candidates_.push_back(std::move(candidate));
    }
  }

  void decide() {
    NameUses uses(read_vocabularies());
    for (const Candidate& candidate : candidates_) {
      CachedUnit& unit = units_.at(candidate.wanted->key);
      if (unit.scanned) continue;
      if (std::optional<CachedUnit> carried = carry_over(candidate, uses)) {
        carried->macro_flags = unit.macro_flags;
        unit = std::move(*carried);
        cache_.dirty = true;
      }
    }
    cache_.units.merge(units_);
  }

 private:
  bool add_flag_changes(support::Digest flags, Candidate& candidate) {
    const support::Digest former = candidate.unit->macro_flags;
    if (former == flags) return true;
    const auto [edit, is_new] = flag_edits_.try_emplace({former, flags});
    if (is_new) edit->second = cache_.edit_between(former, flags);
    if (edit->second) candidate.macros.assign(edit->second->macros.begin(), edit->second->macros.end());
    return edit->second.has_value();
  }

  bool add_edits(Candidate& candidate) {
    for (const support::Index input : candidate.unit->inputs) {
      const auto edit = cache_.edits.find(input);
      if (edit == cache_.edits.end()) continue;
      if (!outlasts(edit->second, name_of(input), candidate.unit->scan)) return false;
      candidate.edited.push_back(input);
      candidate.macros.insert(candidate.macros.end(), edit->second.macros.begin(), edit->second.macros.end());
    }
    const bool refuses_line_comments =
        std::ranges::count(candidate.wanted->toolchain->clang_flags, "-std=c89") > 0;
    return candidate.edited.empty() || !refuses_line_comments;
  }

  const std::string& name_of(support::Index input) { return paths_.find("", cache_.inputs.path(input)).name; }

  /// Texts that are no files are numbered after the inputs.
  support::Index number_of(const std::string& directives) {
    return directives_.try_emplace(directives, cache_.inputs.size() + directives_.size()).first->second;
  }

  support::Index number_of(const Toolchain& toolchain) {
    const auto [known, is_new] = toolchains_.try_emplace(&toolchain);
    if (is_new) known->second = number_of(macro_directives(toolchain.clang_flags));
    return known->second;
  }

  [[nodiscard]] std::size_t text_count() const { return cache_.inputs.size() + directives_.size(); }

  [[nodiscard]] std::vector<Vocabulary> read_vocabularies() const {
    if (candidates_.empty()) return {};
    std::vector<bool> is_needed(text_count());
    for (const Candidate& candidate : candidates_) {
      for (const support::Index text : candidate.texts) is_needed[text] = true;
    }
    std::vector<Vocabulary> texts(text_count());
    for (const auto& [directives, number] : directives_) texts[number] = Vocabulary(directives);
    support::parallel_for(cache_.inputs.size(), [&](std::size_t input, std::size_t) {
      if (is_needed[input]) texts[input] = Vocabulary(support::read_file(cache_.inputs.path(input)));
    });
    return texts;
  }

  [[nodiscard]] NameUses::Texts mask_of(const std::vector<support::Index>& texts) const {
    NameUses::Texts mask(text_count());
    for (const support::Index text : texts) mask[text] = true;
    return mask;
  }

  std::optional<CachedUnit> carry_over(const Candidate& candidate, NameUses& uses) {
    const NameUses::Texts all = mask_of(candidate.texts);
    const auto is_reached_from = [&](const std::vector<std::string_view>& names,
                                     const NameUses::Texts& code) {
      return std::ranges::any_of(uses.with_dependents(names, all), [&](std::string_view name) {
        return uses.is_in_code(name, code) || uses.count_prototypes(name, code) > 0;
      });
    };
    if (may_use_macros(candidate.macros, uses, all)) return std::nullopt;
    for (const support::Index input : candidate.edited) {
      if (may_use_prototypes(cache_.edits.at(input), candidate.macros, uses, all)) return std::nullopt;
    }
    if (!candidate.edited.empty() && is_reached_from(position_builtins, all)) return std::nullopt;

    CachedUnit unit = *candidate.unit;
    // Clang as the firmware's compiler names a lambda by its line and column.
    if (!candidate.edited.empty() && candidate.wanted->toolchain->clang) unit.probes.clear();
    MovedLines moved;
    for (const support::Index input : candidate.edited) {
      const Edit& edit = cache_.edits.at(input);
      if (!edit.moves_lines()) continue;
      moved.emplace(name_of(input), &edit);
      // The scan knows where clang expands it, but the compiler may take other branches.
      if (is_reached_from({"__LINE__"}, mask_of({input}))) unit.probes.clear();
    }
    return moved.empty() || move_lines(moved, unit, cache_) ? std::optional(std::move(unit)) : std::nullopt;
  }

  Cache& cache_;
  SourcePaths& paths_;
  std::multimap<support::Digest, const CachedUnit*> families_;
  std::map<std::pair<support::Digest, support::Digest>, std::optional<Edit>> flag_edits_;
  std::unordered_map<std::string, support::Index> directives_;
  std::map<const Toolchain*, support::Index> toolchains_;
  std::vector<Candidate> candidates_;
  std::map<support::Digest, CachedUnit> units_;
};

}  // namespace

void add_wanted_units(const std::vector<WantedUnit>& wanted, Cache& cache, SourcePaths& paths) {
  if (wanted.empty()) return;
  UnitReuse reuse(cache, paths);
  for (const WantedUnit& each : wanted) reuse.propose(each);
  reuse.decide();
}

}  // namespace memcontract::extract
