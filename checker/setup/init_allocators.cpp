#include "checker/setup/init_allocators.hpp"

#include <fmt/format.h>

#include "contract/waivers_file.hpp"

namespace memcontract::setup {
namespace {

using Evidence = code::OwnAllocator::Evidence;

std::string allocator_yaml(const contract::Allocator& allocator) {
  std::vector<std::string> parts;
  for (const auto& [key, argument] : {std::pair("size", allocator.size),
                                      {"count", allocator.count},
                                      {"string", allocator.string},
                                      {"frees", allocator.frees},
                                      {"output", allocator.output}}) {
    if (argument != 0) parts.push_back(fmt::format("{}: {}", key, argument));
  }
  if (allocator.heap) parts.push_back("heap: " + allocator.heap->text());
  return fmt::format("{}: {{{}}}", contract::yaml_text(allocator.name), fmt::join(parts, ", "));
}

}  // namespace

std::string proposed_heap_model(const BuildSurvey& survey) {
  if (survey.heap != contract::HeapModel())
    return fmt::format("    heap: {}    # growth that this allocator's rounding absorbs passes\n",
                       survey.heap.text());
  std::string text = "    # Name the allocator, so that growth which its rounding absorbs passes:";
  constexpr std::size_t names_per_line = 7;
  const std::vector<std::string> names = contract::heap_model_names();
  for (std::size_t i = 0; i < names.size(); ++i)
    text += (i % names_per_line == 0 ? "\n    #   " : ", ") + names[i];
  return text + "\n    # heap: NAME\n";
}

std::string proposed_platforms(const BuildSurvey& survey) {
  std::vector<std::string> names;
  names.reserve(survey.platforms.size());
  for (const contract::Platform& platform : survey.platforms)
    names.push_back(contract::yaml_text(platform.key));
  if (names.empty()) return "";
  const auto is_engine = [](const contract::Platform& platform) { return !platform.driver.empty(); };
  constexpr std::string_view engine_hint =
      "\n# Each check runs scripts on the engine. To measure your bindings too, name the function that adds "
      "them:\n"
      "# engine: {start: FUNCTION}\n";
  return fmt::format("\nplatforms: [{}]\n{}", fmt::join(names, ", "),
                     std::ranges::any_of(survey.platforms, is_engine) ? engine_hint : "");
}

std::string proposed_allocators(const BuildSurvey& survey) {
  constexpr std::size_t most_suggestions = 5;
  std::string listed;
  std::string suggested;
  std::size_t suggestions = 0;
  std::set<std::string> frees;
  for (const code::OwnAllocator& own : survey.own_allocators) {
    const std::string line =
        allocator_yaml(own.allocator) +
        (own.types == 0 ? ""
                        : fmt::format("    # given the size of {}", support::count_text(own.types, "type")));
    if (own.evidence == Evidence::shape) {
      if (++suggestions <= most_suggestions) suggested += fmt::format("#   {}\n", line);
      continue;
    }
    listed += fmt::format("  {}\n", line);
    for (const contract::Allocator& free : own.frees) {
      if (frees.insert(free.name).second) listed += fmt::format("  {}\n", allocator_yaml(free));
    }
  }
  for (const contract::Allocator& allocator : survey.other_heaps)
    listed += fmt::format("  {}\n", allocator_yaml(allocator));
  if (listed.empty() && suggested.empty()) suggested = "#   app_alloc: {size: 1}\n";
  if (suggestions > 0)
    suggested.insert(0, "# These turn a size into a pointer too. List those that take it from a heap:\n");
  return fmt::format(
      "\n# Types that reach malloc, new or a platform's allocator are covered without being listed, also "
      "through\n"
      "# wrappers. Here go the firmware's own allocators, each with the argument that is its "
      "size.\n{}allocators:\n{}{}",
      listed.empty() ? "# " : "", listed, suggested);
}

std::vector<std::string> own_allocator_names(const BuildSurvey& survey, Evidence evidence) {
  std::vector<std::string> names;
  for (const code::OwnAllocator& own : survey.own_allocators) {
    if (own.evidence == evidence) names.push_back(own.allocator.name);
  }
  return names;
}

}  // namespace memcontract::setup
