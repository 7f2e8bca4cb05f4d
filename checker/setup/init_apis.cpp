#include "checker/setup/init_apis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "checker/code/call_graph.hpp"
#include "checker/code/encoding.hpp"
#include "checker/code/linker.hpp"
#include "checker/model/file_names.hpp"
#include "checker/report/words.hpp"
#include "checker/setup/bindings.hpp"
#include "checker/setup/header_roles.hpp"
#include "contract/platform.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::setup {
namespace {

/// So few functions can be reviewed one by one, and nothing is gained by leaving any out.
constexpr std::size_t few_functions = 40;

/// Why a function is an API, or else why not.
enum class Reason {
  bound,
  exported,
  named_in_table,
  in_chosen_header,
  listed,
  // These leave it out.
  vendored,
  outside,
  internal,
  heap_free,
  undeclared,
};

constexpr bool is_binding(Reason reason) {
  return reason < Reason::in_chosen_header;
}

constexpr bool is_chosen(Reason reason) {
  return reason < Reason::vendored;
}

std::string_view words_of(Reason reason) {
  switch (reason) {
    case Reason::bound:
      return "bound to the engine";
    case Reason::exported:
      return "in export tables";
    case Reason::named_in_table:
      return "named in tables";
    case Reason::in_chosen_header:
      return "in headers";
    case Reason::listed:
      return "from the firmware's own headers";
    case Reason::vendored:
      return "vendored";
    case Reason::outside:
      return "outside the project";
    case Reason::internal:
      return "internal";
    case Reason::heap_free:
      return "that neither allocate nor free";
    case Reason::undeclared:
      return "that no header declares";
  }
  return "";
}

Reason reason_of(Binding::Evidence evidence) {
  if (evidence == Binding::Evidence::named_table) return Reason::named_in_table;
  return evidence == Binding::Evidence::engine ? Reason::bound : Reason::exported;
}

struct Candidate {
  Reason reason = Reason::undeclared;
  std::string file;
  const model::Api* measured = nullptr;  ///< null for a static one, which no pattern matches
  bool uses_heap = false;                ///< it may allocate or free
};

/// By name.
using Candidates = std::map<std::string, Candidate>;

std::set<std::string> files_with_main(const code::Program& program) {
  std::set<std::string> files;
  for (const code::Symbol& symbol : program.symbols) {
    if (symbol.name == "main" && symbol.linkage == code::Linkage::external) files.insert(symbol.file);
  }
  return files;
}

std::vector<contract::Allocator> allocators_of(const BuildSurvey& survey) {
  std::vector<contract::Allocator> allocators = contract::known_allocators({.platforms = survey.platforms});
  for (const code::OwnAllocator& own : survey.own_allocators) {
    if (own.evidence != code::OwnAllocator::Evidence::name_or_code) continue;
    allocators.push_back(own.allocator);
    allocators.insert(allocators.end(), own.frees.begin(), own.frees.end());
  }
  return allocators;
}

class ApiChooser {
 public:
  ApiChooser(const model::Snapshot& snapshot, const code::Program& program, const BuildSurvey& survey,
             const fs::path& root)
      : snapshot_(snapshot),
        vendored_(root, survey.platforms, files_with_main(program)),
        headers_(snapshot, survey, vendored_) {
    const auto is_own = [&](const std::string& file) {
      return !model::is_outside_project(file) && vendored_.around(file).empty() &&
             !headers_.is_platform_file(file);
    };
    const std::vector<Binding> bindings = find_bindings(program, survey.platforms, is_own);
    has_exports_ = std::ranges::any_of(
        bindings, [](const Binding& each) { return each.evidence != Binding::Evidence::named_table; });
    choose_headers(!bindings.empty());
    for (const model::Api& api : snapshot.apis) {
      if (is_candidate(api.name))
        candidates_[api.name] = {reason_by_header(api), api.file, &api, uses_heap(api)};
    }
    if (!bindings.empty()) add_bindings(bindings, program, survey);
  }

  [[nodiscard]] ProposedApis proposal() const {
    const auto count =
        std::ranges::count_if(candidates_, [](const auto& each) { return is_chosen(each.second.reason); });
    return {.yaml = yaml(),
            .count = static_cast<std::size_t>(count),
            .chosen = summary(true),
            .left_out = summary(false)};
  }

 private:
  static bool uses_heap(const model::Api& api) { return api.footprint >= 0 || api.frees; }

  /// An allocator is no API, since all that it takes is what it is asked for.
  [[nodiscard]] bool is_candidate(const std::string& name) const {
    return name != "main" && !std::ranges::binary_search(snapshot_.coverage.allocators, name);
  }

  [[nodiscard]] bool has_few(HeaderRole role, bool (*counts)(const model::Api&)) const {
    const auto count = std::ranges::count_if(snapshot_.apis, [&](const model::Api& api) {
      return is_candidate(api.name) && headers_.of(api) == role && counts(api);
    });
    return static_cast<std::size_t>(count) <= few_functions;
  }

  /// Where the code shows what apps call, a folder's name adds only a few functions. Inner functions are
  /// compared anyway, and as APIs InfiniTime's 500 made the check of one edit three times as slow.
  void choose_headers(bool has_bindings) {
    const auto always = [](const model::Api&) { return true; };
    if (!has_exports_ || has_few(HeaderRole::include_folder, always))
      chosen_roles_.insert(HeaderRole::include_folder);
    if (has_few(HeaderRole::unsorted, always)) {
      listing_ = Listing::all;
    } else if (has_few(HeaderRole::unsorted, uses_heap)) {
      listing_ = Listing::heap_users;
    } else if (!has_bindings) {
      chosen_roles_.insert(HeaderRole::unsorted);
    }
  }

  [[nodiscard]] Reason reason_by_header(const model::Api& api) const {
    const std::optional<HeaderRole> role = headers_.of(api);
    if (role && chosen_roles_.contains(*role)) return Reason::in_chosen_header;
    if (model::is_outside_project(api.file)) return Reason::outside;
    if (role == HeaderRole::vendored || !vendored_.around(api.file).empty()) return Reason::vendored;
    if (!role) return Reason::undeclared;
    if (role != HeaderRole::unsorted || listing_ == Listing::none) return Reason::internal;
    return listing_ == Listing::all || uses_heap(api) ? Reason::listed : Reason::heap_free;
  }

  void add_bindings(const std::vector<Binding>& bindings, const code::Program& program,
                    const BuildSurvey& survey) {
    const code::RootAllocators roots(allocators_of(survey));
    const code::CallGraph graph(program, roots, {});
    for (const auto& [function, evidence] : bindings) {
      const code::Symbol& symbol = program.symbols[function];
      const bool can_be_named = symbol.line != 0 && symbol.name.find_first_of("*(") == std::string::npos;
      const bool has_source = symbol.is_defined() && !symbol.in_library;
      // Every function that other files can call was measured, unless the link dropped it.
      const bool is_dropped = symbol.linkage == code::Linkage::external && !symbol.is_inline &&
                              !candidates_.contains(symbol.name);
      const bool is_outranked = has_exports_ && evidence == Binding::Evidence::named_table;
      if (!can_be_named || !has_source || is_dropped || is_outranked || !is_candidate(symbol.name)) continue;
      Candidate& candidate =
          candidates_.try_emplace(symbol.name, Candidate{.file = symbol.file}).first->second;
      if (candidate.reason == Reason::in_chosen_header) continue;
      const code::Effects& effects = graph.effects(function);
      const bool may_use_heap = effects.allocates || effects.frees || effects.calls_unknown;
      candidate.uses_heap = candidate.uses_heap || may_use_heap;
      candidate.reason = reason_of(evidence);
    }
    if (bindings.size() <= few_functions) return;
    const std::set<std::string> prefixes = common_prefixes();
    for (auto& [name, candidate] : candidates_) {
      const bool needs_own_line = is_binding(candidate.reason) && !is_matched(prefixes, name);
      if (needs_own_line && !candidate.uses_heap) candidate.reason = Reason::heap_free;
    }
    prefixes_ = prefixes;
    for (auto& [name, candidate] : candidates_) {
      if (!is_chosen(candidate.reason) && is_matched(prefixes_, name)) candidate.reason = Reason::listed;
    }
  }

  [[nodiscard]] bool is_matched(const std::set<std::string>& prefixes, const std::string& name) const {
    const auto starts_it = [&](const std::string& prefix) { return name.starts_with(prefix); };
    return candidates_.at(name).measured != nullptr && std::ranges::any_of(prefixes, starts_it);
  }

  /// The shortest beginnings of names, such as `jswrap_`, that are mostly those of bindings. As patterns,
  /// they also cover the bindings that are added later.
  [[nodiscard]] std::set<std::string> common_prefixes() const {
    constexpr std::size_t fewest_bindings = 4;
    // Glue for a library often lies in the library's folder.
    std::set<std::string> glue;
    for (const auto& [name, candidate] : candidates_) {
      if (is_binding(candidate.reason)) glue.insert(candidate.file);
    }
    // An engine's bindings have helpers of like names. An export table is an exact promise.
    const bool is_for_engine = std::ranges::any_of(
        candidates_, [](const auto& each) { return each.second.reason == Reason::bound; });
    const auto is_common = [&](const std::string& prefix) {
      std::size_t bound = 0;
      std::size_t others = 0;
      for (auto at = candidates_.lower_bound(prefix);
           at != candidates_.end() && at->first.starts_with(prefix); ++at) {
        const Candidate& each = at->second;
        const bool is_foreign = each.reason == Reason::vendored || each.reason == Reason::outside;
        if (is_foreign && !glue.contains(each.file)) return false;
        if (each.measured != nullptr) ++(is_binding(each.reason) ? bound : others);
      }
      return bound >= fewest_bindings && (others == 0 || (is_for_engine && bound > others));
    };
    std::set<std::string> prefixes;
    for (const auto& [name, candidate] : candidates_) {
      if (!is_binding(candidate.reason) || candidate.measured == nullptr) continue;
      for (std::size_t end = name.find('_', 1); end != std::string::npos && !is_matched(prefixes, name);
           end = name.find('_', end + 1)) {
        if (is_common(name.substr(0, end + 1))) prefixes.insert(name.substr(0, end + 1));
      }
    }
    return prefixes;
  }

  static std::string api_line(const std::string& name, const Candidate& candidate) {
    const model::Api* api = candidate.measured;
    const std::string remark = api == nullptr ? candidate.file
                               : api->bounded ? fmt::format("at most {} bytes", api->bytes)
                                              : "unbounded";
    return fmt::format("  {}: {{}}    # {}\n", contract::yaml_text(name), remark);
  }

  [[nodiscard]] std::string yaml() const {
    std::string headers;
    for (const std::string& pattern : headers_.patterns(chosen_roles_))
      headers += fmt::format("  - {}\n", contract::yaml_text(pattern));
    std::string names;
    for (const std::string& prefix : prefixes_)
      names += fmt::format("  {}: {{}}\n", contract::yaml_text(prefix + '*'));
    std::vector<std::string> undeclared;
    for (const auto& [name, candidate] : candidates_) {
      if (is_chosen(candidate.reason) && candidate.reason != Reason::in_chosen_header &&
          !is_matched(prefixes_, name))
        names += api_line(name, candidate);
      if (candidate.reason == Reason::undeclared) undeclared.push_back("# " + api_line(name, candidate));
    }
    std::string text =
        "\n# The heap that one call of these functions can take must not grow. Keep those that apps call.\n";
    if (const std::string left_out = summary(false); !left_out.empty())
      text += fmt::format("# Left out: {}.\n", report::printable(left_out));
    if (!headers.empty()) text += "api_headers:\n" + headers;
    if (!names.empty()) return text + "apis:\n" + names;
    if (headers_.is_empty() && !undeclared.empty() && undeclared.size() <= few_functions)
      return fmt::format("{}# apis:\n{}", text, fmt::join(undeclared, ""));
    if (headers.empty())
      text += "# api_headers: [\"sdk/*.h\"]    # or `api_list: FILE`, with one name a line\n";
    return text;
  }

  /// The folders with the most of these functions.
  [[nodiscard]] std::string places_of(Reason reason) const {
    constexpr std::size_t most_places = 3;
    std::map<std::string, std::size_t> counts;
    for (const auto& [name, candidate] : candidates_) {
      if (candidate.reason != reason) continue;
      const std::string library = reason == Reason::vendored ? vendored_.around(candidate.file) : "";
      const fs::path folder = fs::path(library.empty() ? candidate.file : library).parent_path();
      ++counts[folder.empty() ? "." : folder.string()];
    }
    std::vector<std::string> places;
    places.reserve(counts.size());
    for (const auto& [place, count] : counts) places.push_back(place);
    std::ranges::stable_sort(places, std::greater{},
                             [&](const std::string& place) { return counts.at(place); });
    const bool has_more = places.size() > most_places;
    places.resize(std::min(places.size(), most_places));
    return fmt::format(" ({}{})", fmt::join(places, ", "), has_more ? ", ..." : "");
  }

  [[nodiscard]] std::string summary(bool of_chosen) const {
    std::map<Reason, std::size_t> counts;
    for (const auto& [name, candidate] : candidates_) {
      if (is_chosen(candidate.reason) == of_chosen) ++counts[candidate.reason];
    }
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (const auto& [reason, count] : counts) {
      const bool shows_places =
          reason == Reason::vendored || reason == Reason::in_chosen_header || is_binding(reason);
      parts.push_back(fmt::format("{} {}{}", count, words_of(reason), shows_places ? places_of(reason) : ""));
    }
    return fmt::format("{}", fmt::join(parts, "; "));
  }

  /// Which functions of unsorted headers get a line each.
  enum class Listing { none, heap_users, all };

  const model::Snapshot& snapshot_;
  VendoredFolders vendored_;
  HeaderRoles headers_;
  bool has_exports_ = false;  ///< an engine or an export table shows what apps call
  std::set<HeaderRole> chosen_roles_ = {HeaderRole::published};
  Listing listing_ = Listing::none;
  Candidates candidates_;
  std::set<std::string> prefixes_;
};

}  // namespace

ProposedApis proposed_apis(const model::Snapshot& snapshot, const BuildSurvey& survey, const fs::path& root) {
  const code::Program program =
      snapshot.code ? code::with_models(snapshot.code->program(), code::decode(snapshot.code->library))
                    : code::Program();
  return ApiChooser(snapshot, program, survey, root).proposal();
}

}  // namespace memcontract::setup
