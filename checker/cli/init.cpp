// `init`: measures a build and writes a first contract for it. It replaces a contract only with `--force`.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "checker/check/build.hpp"
#include "checker/cli/builds.hpp"
#include "checker/cli/console.hpp"
#include "checker/cli/init_apis.hpp"
#include "checker/cli/init_budgets.hpp"
#include "checker/cli/traces.hpp"
#include "checker/report/words.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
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

std::string example_budgets(const std::vector<const model::Type*>& types) {
  constexpr std::size_t most_examples = 8;
  std::string text =
      "# A budget also caps a type's sizeof. `{budget: 32, pad: struct}` pays for room to grow into.\n# "
      "types:\n";
  if (types.empty()) text += "#   my_type: 24\n";
  for (std::size_t i = 0; i < std::min(most_examples, types.size()); ++i) {
    text += fmt::format("#   {}: {}\n", contract::yaml_text(types[i]->name), types[i]->size);
  }
  return text;
}

std::string first_contract(const std::string& target, const std::string& build, const std::string& heap) {
  return fmt::format(R"(# Nothing may cost more heap than it did in a supported release.
# `memcontract baseline RELEASE` freezes a release, and `memcontract check` holds the build to all of them.
version: 1
targets:
  {}:
{}    # Name the allocator, so that growth which its rounding absorbs passes:
    # {}
    {}

# Leave out what the build compiles but no device runs:
# exclude: [tests]

# Types that reach malloc, new or the allocator of a JS engine or RTOS are covered without being listed, also
# through wrappers. Add any other root allocator:
# allocators:
#   app_alloc: {{size: 1}}    # which argument is the size

)",
                     contract::yaml_text(target), build, fmt::join(contract::heap_model_names(), ", "),
                     heap.empty() ? "# heap: newlib-nano" : "heap: " + heap);
}

std::string first_elf_contract(const std::string& target, const std::string& build) {
  return fmt::format(R"(# No type may be larger than it was in a supported release.
# `memcontract baseline RELEASE` freezes a release, and `memcontract check` holds the build to all of them.
version: 1
targets:
  {}:
{}
# An ELF file does not show which types are allocated, so only those named here are covered.
# Narrow the pattern to the heap's types, or exempt others: `"debug_*": {{tier: internal}}`.
types:
  "*": {{}}
)",
                     contract::yaml_text(target), build);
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
  const model::Snapshot snapshot = measure_named(root, options.build, {"*"});
  if (options.build.database.empty()) {
    emit(to_file, first_elf_contract(target, build_keys(options.build, root)));
    tell(fmt::format("Wrote {}: it covers the build's {}. Next: memcontract baseline RELEASE\n",
                     file.string(), support::count_text(snapshot.types.size(), "type")));
    return tell_problems(snapshot);
  }
  const std::vector<const model::Type*> types = heap_types(snapshot);
  const ProposedBudgets budgets = options.headroom.empty() || types.empty()
                                      ? ProposedBudgets{example_budgets(types)}
                                      : proposed_budgets(types, heap, headroom);
  emit(to_file, first_contract(target, build_keys(options.build, root), options.heap_model) + budgets.yaml +
                    proposed_apis(snapshot));
  tell(budgets.summary);
  tell(fmt::format("Wrote {}: the build allocates {} of its {}. Next: memcontract baseline RELEASE\n",
                   file.string(), types.size(), support::count_text(snapshot.types.size(), "type")));
  return tell_problems(snapshot);
}

}  // namespace memcontract::cli
