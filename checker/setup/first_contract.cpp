#include "checker/setup/first_contract.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/check/build.hpp"
#include "checker/check/rule.hpp"
#include "checker/project/measuring.hpp"
#include "checker/setup/init_allocators.hpp"
#include "checker/setup/init_apis.hpp"
#include "checker/setup/init_budgets.hpp"
#include "checker/setup/init_heaps.hpp"
#include "checker/setup/init_summary.hpp"
#include "contract/platform.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::setup {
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
      "\n# A budget also caps a type's sizeof. `memcontract pad` plans padded budgets, which are room to "
      "grow "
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

constexpr std::string_view all_types = R"(
# An ELF file does not show which types are allocated, so only those named here are covered.
# Narrow the pattern to the heap's types, or exempt others: `"debug_*": {tier: internal}`.
types:
  "*": {}
)";

std::string first_elf_contract(const std::string& target, const std::string& build,
                               const BuildSurvey& survey) {
  return fmt::format(R"(# No type may be larger than it was in a supported release.
# `memcontract baseline RELEASE` freezes a release, and `memcontract check` holds the build to all of them.
version: 1
targets:
  {}:
{}{})",
                     contract::yaml_text(target), build, proposed_platforms(survey));
}

/// The target's `build` and `elf` keys.
std::string build_keys(const NamedBuild& build, const fs::path& root) {
  const auto path = [&](const std::string& name) {
    return contract::yaml_text(fs::proximate(fs::absolute(name), root));
  };
  std::string text = build.database.empty() ? "" : fmt::format("    build: {}\n", path(build.database));
  if (build.elf.size() == 1) return text + fmt::format("    elf: {}\n", path(build.elf.front()));
  if (!build.elf.empty()) text += "    elf:\n";
  for (const std::string& file : build.elf) text += fmt::format("      - {}\n", path(file));
  return text;
}

contract::Contract read_draft(const std::string& text, const InitRequest& request) {
  return contract::parse_contract(text, request.file.string(), fs::weakly_canonical(request.root),
                                  check::known_rules());
}

enum class DraftApis { all, as_written };

/// Measures the build as a draft contract sees it, without what is not linked.
model::Snapshot measure_draft(const std::string& text, const InitRequest& request, DraftApis apis) {
  contract::Contract draft = read_draft(text, request);
  if (apis == DraftApis::all) {
    draft.apis = {{"*"}};
    draft.api_headers = {{"**"}};
  }
  model::Snapshot snapshot = project::measure_target(draft, draft.targets.front());
  std::erase_if(snapshot.apis, [](const model::Api& api) { return api.unlinked; });
  std::erase_if(snapshot.allocations, [](const model::Allocation& site) { return site.unlinked; });
  return snapshot;
}

FirstContract for_elf_files(const InitRequest& request, const std::string& keys, const BuildSurvey& survey,
                            const model::Snapshot& snapshot) {
  const auto heaps = static_cast<std::size_t>(std::ranges::count_if(survey.heaps, &FoundHeap::is_held));
  if (snapshot.types.empty() && heaps == 0)
    return {.summary = "the ELF file describes no type; compile with -g, or name a compile database with -p"};
  return {first_elf_contract(request.target, keys, survey) +
              (snapshot.types.empty() ? "" : std::string(all_types)) + proposed_heaps(request.build, survey),
          fmt::format("Wrote {}: it covers the build's {}{}. Next: memcontract baseline RELEASE\n",
                      request.file.string(), support::count_text(snapshot.types.size(), "type"),
                      heaps == 0 ? "" : " and " + support::count_text(heaps, "heap")),
          snapshot};
}

}  // namespace

FirstContract write_first_contract(const InitRequest& request, const model::Snapshot& plain_build) {
  if (const std::string why = why_unreadable(plain_build); !why.empty()) return {.summary = why};
  const BuildSurvey survey = survey_build(plain_build, request.build, request.own_platforms, request.heap);
  const std::string keys = build_keys(request.build, fs::weakly_canonical(request.root));
  if (request.build.database.empty()) return for_elf_files(request, keys, survey, plain_build);

  const std::string head =
      first_contract(request.target, keys, survey) + proposed_heaps(request.build, survey);
  model::Snapshot snapshot = measure_draft(head, request, DraftApis::all);
  const ProposedApis apis = proposed_apis(snapshot, survey, request.root);
  // With -flto every API counts as linked, so the choice of them decides which types and sites do.
  if (snapshot.code->link && snapshot.code->link->is_optimised_as_one)
    snapshot = measure_draft(head + apis.yaml, request, DraftApis::as_written);
  const std::vector<const model::Type*> types = heap_types(snapshot);
  const std::vector<std::string> pooled = pooled_types(snapshot, survey, types);
  ProposedBudgets budgets{example_budgets(types, pooled)};
  if (request.headroom && !types.empty() && snapshot.problems.empty()) {
    budgets = proposed_budgets(read_draft(head + apis.yaml, request), head + apis.yaml, *request.headroom);
    budgets.yaml = '\n' + budgets.yaml + pooled_types_yaml(pooled);
  }
  const Covered covered{.types = types.size() + pooled.size(),
                        .sites = snapshot.allocations.size(),
                        .apis = apis,
                        .heaps = snapshot.heaps.size()};
  if (covered.is_nothing()) return {.summary = why_nothing_is_covered(snapshot, survey)};
  std::string summary =
      budgets.summary + init_summary(request.file, request.build, covered, snapshot, survey);
  return {head + budgets.yaml + apis.yaml, std::move(summary), std::move(snapshot)};
}

}  // namespace memcontract::setup
