#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "checker/check/build.hpp"
#include "checker/cli/builds.hpp"
#include "checker/cli/console.hpp"
#include "checker/report/words.hpp"
#include "checker/support/files.hpp"
#include "contract/error.hpp"

namespace memcontract {
namespace {

/// The allocated types, those with the most sites first.
std::vector<const Type*> heap_types(const Snapshot& snapshot) {
  const Target plain;
  const std::vector<Allocator> no_allocators;
  const Build build(snapshot, plain.types, plain.heap, no_allocators);
  std::vector<const Type*> types;
  for (const Type& type : snapshot.types) {
    if (!build.sites(type).empty() && (types.empty() || types.back()->name != type.name))
      types.push_back(&type);
  }
  std::ranges::stable_sort(types, std::greater{},
                           [&](const Type* type) { return build.sites(*type).size(); });
  return types;
}

std::string first_contract(const std::string& target, const fs::path& build,
                           const std::vector<const Type*>& types) {
  constexpr std::size_t most_examples = 8;
  std::string examples = types.empty() ? "#   my_type: 24\n" : "";
  for (std::size_t i = 0; i < std::min(most_examples, types.size()); ++i) {
    examples += fmt::format("#   {}: {}\n", yaml_text(types[i]->name), types[i]->size);
  }
  return fmt::format(R"(# Nothing may cost more heap than it did in a supported release.
# `memcontract baseline RELEASE` freezes a release, and `memcontract check` holds the build to all of them.
version: 1
targets:
  {}:
    build: {}
    # Name the allocator, so that growth which its rounding absorbs passes:
    # {}
    # heap: newlib-nano

# Types passed to malloc, calloc, realloc or new are covered without being listed. Add your own allocators:
# allocators:
#   app_alloc: {{size: 1}}    # which argument is the size

# A budget also caps a type's sizeof. `{{budget: 32, pad: struct}}` pays for room to grow into.
# types:
{})",
                     yaml_text(target), yaml_text(build.string()), fmt::join(heap_model_names(), ", "),
                     examples);
}

}  // namespace

Exit run_init(const Options& options) {
  Options to_file = options;
  if (to_file.output.empty()) to_file.output = options.contract_file();
  const fs::path file = to_file.output;
  if (fs::is_regular_file(file) && !fs::is_empty(file) && !options.force) {
    throw InputError(file.string() + ": it exists already; --force replaces it");
  }
  const std::string target = options.target.empty() ? "firmware" : options.target;
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.'; };
  if (!std::ranges::all_of(target, plain) || target.starts_with('.')) {
    throw InputError(
        fmt::format("'{}' cannot name a target: use letters, digits, '_', '-' and '.'", printable(target)));
  }
  const fs::path root = fs::is_other(file) ? fs::current_path() : fs::absolute(file).parent_path();
  const Snapshot snapshot = measure_folder(root, options.build);
  const std::vector<const Type*> types = heap_types(snapshot);
  emit(to_file, first_contract(target, fs::proximate(fs::absolute(options.build), root), types));
  tell(fmt::format("Wrote {}: the build allocates {} of its {}. Next: memcontract baseline RELEASE\n",
                   file.string(), types.size(), count_text(snapshot.types.size(), "type")));
  return tell_problems(snapshot);
}

}  // namespace memcontract
