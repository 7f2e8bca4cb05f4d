// `init`: measures a build and writes a first contract for it. It replaces a contract only with `--force`,
// and never writes one that covers nothing.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "checker/check/build.hpp"
#include "checker/check/rule.hpp"
#include "checker/cli/builds.hpp"
#include "checker/cli/console.hpp"
#include "checker/cli/init_allocators.hpp"
#include "checker/cli/init_apis.hpp"
#include "checker/cli/init_budgets.hpp"
#include "checker/cli/init_heaps.hpp"
#include "checker/cli/init_summary.hpp"
#include "checker/cli/traces.hpp"
#include "checker/report/words.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "contract/platform.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::cli {
namespace {

/// The allocated types, those with the most sites first.
std::vector<const model::Type*> heap_types(const model::Snapshot& snapshot) {
  const contract::Target plain;
  const std::vector<contract::Allocator> no_allocators;
  const check::Build build(snapshot, plain.types, plain.heap, no_allocators, {});
  std::vector<const model::Type*> types;
  for (const model::Type& type : snapshot.types) {
    if (build.sites(type).empty()) continue;
    if (types.empty() || types.back()->name != type.name) types.push_back(&type);
    if (type.size > types.back()->size) types.back() = &type;
  }
  std::ranges::stable_sort(types, std::greater{},
                           [&](const model::Type* type) { return build.sites(*type).size(); });
  return types;
}

/// The types of the build that its platforms keep in pools.
std::vector<std::string> pooled_types(const model::Snapshot& snapshot, const BuildSurvey& survey,
                                      const std::vector<const model::Type*>& allocated) {
  std::vector<std::string> names;
  for (const contract::Platform& platform : survey.platforms) {
    std::ranges::copy_if(platform.types, std::back_inserter(names), [&](const std::string& name) {
      const auto is_it = [&](const model::Type& type) { return check::promise_names({.type = name}, type); };
      return std::ranges::any_of(snapshot.types, is_it) &&
             std::ranges::none_of(allocated, [&](const model::Type* type) { return is_it(*type); });
    });
  }
  return names;
}

std::string pooled_types_yaml(const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names)
    text += fmt::format("  {}: {{}}    # its platform keeps it in a pool\n", contract::yaml_text(name));
  return text;
}

std::string example_budgets(const std::vector<const model::Type*>& types,
                            const std::vector<std::string>& pooled) {
  constexpr std::size_t most_examples = 8;
  std::string text = fmt::format(
      "\n# A budget also caps a type's sizeof. `{{budget: 32, pad: struct}}` pays for room to grow "
      "into.\n{}types:\n{}",
      pooled.empty() ? "# " : "", pooled_types_yaml(pooled));
  if (types.empty()) text += "#   my_type: 24\n";
  for (std::size_t i = 0; i < std::min(most_examples, types.size()); ++i) {
    text += fmt::format("#   {}: {}\n", contract::yaml_text(types[i]->name), types[i]->size);
  }
  return text;
}

std::string first_contract(const std::string& target, const std::string& build, const BuildSurvey& survey) {
  return fmt::format(R"(# Nothing may cost more heap than it did in a supported release.
# `memcontract baseline RELEASE` freezes a release, and `memcontract check` holds the build to all of them.
version: 1
targets:
  {}:
{}{}{}
# Leave out what the build compiles but no device runs:
# exclude: [tests]
{})",
                     contract::yaml_text(target), build, proposed_heap_model(survey),
                     proposed_platforms(survey), proposed_allocators(survey));
}

std::string first_elf_contract(const std::string& target, const std::string& build,
                               const BuildSurvey& survey) {
  return fmt::format(R"(# No type may be larger than it was in a supported release.
# `memcontract baseline RELEASE` freezes a release, and `memcontract check` holds the build to all of them.
version: 1
targets:
  {}:
{}{}
# An ELF file does not show which types are allocated, so only those named here are covered.
# Narrow the pattern to the heap's types, or exempt others: `"debug_*": {{tier: internal}}`.
types:
  "*": {{}}
)",
                     contract::yaml_text(target), build, proposed_platforms(survey));
}

/// The target's `build` and `elf` keys.
std::string build_keys(const BuildFlags& build, const fs::path& root) {
  const auto path = [&](const std::string& name) {
    return contract::yaml_text(fs::proximate(fs::absolute(name), root));
  };
  std::string text = build.database.empty() ? "" : fmt::format("    build: {}\n", path(build.database));
  if (build.elf.size() == 1) return text + fmt::format("    elf: {}\n", path(build.elf.front()));
  if (!build.elf.empty()) text += "    elf:\n";
  for (const std::string& file : build.elf) text += fmt::format("      - {}\n", path(file));
  return text;
}

/// Measures the build as a draft contract sees it, with every function and header for an API.
model::Snapshot measure_draft(const std::string& text, const fs::path& file, const fs::path& root) {
  contract::Contract draft =
      contract::parse_contract(text, file.string(), fs::weakly_canonical(root), check::known_rules());
  draft.apis = {{"*"}};
  draft.api_headers = {{"**"}};
  return measure_target(draft, draft.targets.front());
}

}  // namespace

Exit run_init(const InitOptions& options) {
  if (!options.build.given()) throw InputError("init needs a build: name it with -p (--build) or --elf");
  OutputFlags to_file = options.output;
  if (to_file.file.empty()) to_file.file = options.contract.file_or_default();
  const fs::path file = to_file.file;
  if (fs::is_regular_file(file) && !fs::is_empty(file) && !options.force) {
    throw InputError(file.string() + ": it exists already; --force replaces it");
  }
  const std::string target = options.contract.target.empty() ? "firmware" : options.contract.target;
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.'; };
  if (!std::ranges::all_of(target, plain) || target.starts_with('.')) {
    throw InputError(fmt::format("'{}' cannot name a target: use letters, digits, '_', '-' and '.'",
                                 report::printable(target)));
  }
  const contract::HeapModel heap = chosen_heap_model(options.heap_model);
  const int headroom = options.headroom.empty() ? 0 : read_headroom(options.headroom);
  if (!options.headroom.empty() && options.build.database.empty())
    throw InputError(
        "--headroom needs a build (-p), since an ELF file does not show which types are allocated");
  const fs::path root = fs::is_other(file) ? fs::current_path() : fs::absolute(file).parent_path();
  std::vector<contract::Platform> own_platforms = read_own_platforms(options.platform_files, root);
  const model::Snapshot plain_build = measure_named(root, options.build);
  if (const std::string why = why_unreadable(plain_build); !why.empty()) return refuse_contract(why);
  const BuildSurvey survey = survey_build(plain_build, options.build, std::move(own_platforms),
                                          options.heap_model.empty() ? std::nullopt : std::optional(heap));
  const std::string keys = build_keys(options.build, fs::weakly_canonical(root));
  if (options.build.database.empty()) {
    if (plain_build.types.empty())
      return refuse_contract(
          "the ELF file describes no type; compile with -g, or name a compile database with -p");
    emit(to_file,
         first_elf_contract(target, keys, survey) + proposed_heaps(options.build, survey, plain_build).yaml);
    tell(fmt::format("Wrote {}: it covers the build's {}. Next: memcontract baseline RELEASE\n",
                     file.string(), support::count_text(plain_build.types.size(), "type")));
    return tell_problems(plain_build);
  }

  const std::string head = first_contract(target, keys, survey);
  const model::Snapshot snapshot = measure_draft(head, file, root);
  const std::vector<const model::Type*> types = heap_types(snapshot);
  const std::vector<std::string> pooled = pooled_types(snapshot, survey, types);
  ProposedBudgets budgets{example_budgets(types, pooled)};
  if (!options.headroom.empty() && !types.empty()) {
    budgets = proposed_budgets(types, survey.heap, headroom);
    budgets.yaml = '\n' + budgets.yaml + pooled_types_yaml(pooled);
  }
  const ProposedApis apis = proposed_apis(snapshot, survey);
  const ProposedHeaps heaps = proposed_heaps(options.build, survey, snapshot);
  const Covered covered{.types = types.size() + pooled.size(),
                        .sites = snapshot.allocations.size(),
                        .apis = apis.count,
                        .heaps = heaps.names.size()};
  if (covered.is_nothing()) return refuse_contract(why_nothing_is_covered(snapshot, survey));
  emit(to_file, head + heaps.yaml + budgets.yaml + apis.yaml);
  tell(budgets.summary + init_summary(file, covered, snapshot, survey));
  return tell_problems(snapshot);
}

}  // namespace memcontract::cli
