#include "checker/setup/init_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include <map>
#include "checker/report/words.hpp"
#include "checker/setup/init_allocators.hpp"

namespace memcontract::setup {
namespace {

using support::count_text;

std::string few_names(std::vector<std::string> names) {
  constexpr std::size_t most_shown = 4;
  const std::size_t more = names.size() - std::min(names.size(), most_shown);
  names.resize(names.size() - more);
  return fmt::format("{}{}", fmt::join(names, ", "), more == 0 ? "" : fmt::format(" and {} more", more));
}

std::string problem_line(const model::Problem& problem) {
  return report::place_text(problem.file, problem.line) +
         problem.message.substr(0, problem.message.find('\n'));
}

std::string program_line(const NamedBuild& build, const model::Snapshot& snapshot) {
  if (build.elf.empty()) return {};
  const model::Link* link = snapshot.code ? snapshot.code->link.get() : nullptr;
  const std::size_t others = link == nullptr ? 0 : link->other_objects.size();
  return fmt::format(
      "{}{}{}", fmt::join(build.elf, ", "),
      others == 0 ? "" : fmt::format(", without {} of the database", count_text(others, "object file")),
      build.other_programs.empty() ? "" : "; --elf chooses another: " + few_names(build.other_programs));
}

/// One for each allocator that others take from, with those others.
std::vector<std::string> allocator_lines(const std::vector<model::AllocatorInUse>& in_use) {
  using Evidence = model::AllocatorInUse::Evidence;
  std::map<std::pair<std::string, std::string>, std::vector<std::string>> by_source;
  for (const model::AllocatorInUse& allocator : in_use) {
    const model::AllocatorInUse& source =
        *std::ranges::find(in_use, allocator.source, &model::AllocatorInUse::name);
    const std::string model =
        source.evidence == Evidence::none
            ? "no heap model is shown"
            : fmt::format("{}, by {}", source.model.text(),
                          source.evidence == Evidence::run ? "a run of its code" : "its symbols");
    const bool takes_from_other = allocator.source != allocator.name || source.is_of_c_library;
    const std::string origin = source.is_of_c_library ? "the C library" : source.name;
    by_source[{model, takes_from_other ? " from " + origin : ""}].push_back(allocator.name);
  }
  std::vector<std::string> lines;
  lines.reserve(by_source.size());
  for (const auto& [key, names] : by_source)
    lines.push_back(fmt::format("{}{}: {}", few_names(names), key.second, key.first));
  return lines;
}

std::vector<std::string> heap_lines(const model::Snapshot& snapshot) {
  constexpr std::size_t most_shown = 6;
  std::vector<model::Heap> heaps = snapshot.heaps;
  std::ranges::stable_sort(heaps, std::greater{}, &model::Heap::bytes);
  std::vector<std::string> lines;
  for (const model::Heap& heap : heaps) {
    const std::string size = heap.is_open_ended      ? "its start is held"
                             : !heap.formula.empty() ? heap.formula + " bytes"
                             : heap.is_pool()
                                 ? fmt::format("{} of {}", support::grouped_number(heap.items()), heap.item)
                                 : support::grouped_number(heap.bytes) + " bytes";
    lines.push_back(fmt::format("{}: {}, {}", heap.name, size, heap.source));
  }
  if (lines.size() > most_shown + 1) {
    lines.resize(most_shown);
    lines.push_back(fmt::format("and {} smaller ones", heaps.size() - most_shown));
  }
  return lines;
}

std::string missing_heap_line(const NamedBuild& build) {
  if (!build.elf.empty())
    return "the size of any heap, since the code shows no bound; say under `heaps` where it is";
  return "the size of any heap; " +
         (build.other_programs.empty()
              ? "build first, or name the linked program with --elf"
              : "name the linked program with --elf: " + few_names(build.other_programs));
}

std::vector<std::string> what_is_left_out(const NamedBuild& build, const Covered& covered,
                                          const model::Snapshot& snapshot, const BuildSurvey& survey) {
  std::vector<std::string> lines;
  if (covered.types == 0)
    lines.emplace_back("types, since none reaches an allocator; list yours under `allocators`");
  if (const auto names = own_allocator_names(survey, code::OwnAllocator::Evidence::shape); !names.empty())
    lines.push_back(fmt::format("what may be allocators too: {}; see `allocators`", few_names(names)));
  if (covered.apis.count == 0)
    lines.emplace_back("APIs, since no header looks public; name them with `api_headers`");
  if (!covered.apis.left_out.empty()) lines.push_back("as APIs: " + covered.apis.left_out);
  for (const contract::Platform& platform : survey.platforms) {
    if (!platform.driver.empty() && survey.platform_files.at(platform.name).empty())
      lines.push_back(
          fmt::format("changes inside {}, since the database has none of its sources", platform.name));
  }
  if (covered.heaps == 0) lines.push_back(missing_heap_line(build));
  for (const FoundHeap& heap : survey.heaps) {
    if (!heap.is_held())
      lines.push_back(fmt::format("the heap '{}', since {}; see `heaps`", heap.promise.name, heap.doubt));
  }
  if (!snapshot.unread.empty())
    lines.push_back(count_text(snapshot.unread.size(), "function") + " that clang cannot read");
  if (!snapshot.other_languages.empty())
    lines.push_back(count_text(snapshot.other_languages.size(), "file") + " in other languages");
  return lines;
}

}  // namespace

std::string init_summary(const fs::path& file, const NamedBuild& build, const Covered& covered,
                         const model::Snapshot& snapshot, const BuildSurvey& survey) {
  std::string text = fmt::format("Wrote {}.\n", file.string());
  const auto add = [&](std::string_view label, const std::string& line) {
    if (!line.empty()) text += fmt::format("  {:13}{}\n", label, line);
  };
  std::vector<std::string> platforms;
  platforms.reserve(survey.platforms.size());
  for (const contract::Platform& platform : survey.platforms) platforms.push_back(platform.name);
  const auto add_all = [&](std::string_view label, const std::vector<std::string>& lines) {
    for (const std::string& line : lines) add(std::exchange(label, ""), line);
  };
  add("Program:", program_line(build, snapshot));
  add("Platforms:", fmt::format("{}", fmt::join(platforms, ", ")));
  add_all("Allocators:", allocator_lines(survey.allocators_in_use));
  add_all("Heaps:", heap_lines(snapshot));
  add("APIs:", covered.apis.chosen);
  add("Covered:",
      fmt::format("{} of its {}, {}, {}, {}", covered.types, count_text(snapshot.types.size(), "type"),
                  count_text(covered.sites, "allocation site"), count_text(covered.apis.count, "API"),
                  count_text(covered.heaps, "heap")));
  add_all("Not covered:", what_is_left_out(build, covered, snapshot, survey));
  return report::printable(text + "Next: memcontract baseline RELEASE\n");
}

std::string why_unreadable(const model::Snapshot& snapshot) {
  std::vector<model::Problem> missing = snapshot.problems;
  std::erase_if(missing, [](const model::Problem& problem) {
    return problem.message.find(model::missing_file_advice) == std::string::npos;
  });
  // A few files that no build makes, such as another board's, are for the contract to exclude.
  constexpr std::size_t tolerated_share = 10;
  const bool lacks_header =
      std::ranges::any_of(missing, [](const model::Problem& problem) { return problem.line != 0; });
  const bool is_unbuilt = lacks_header || missing.size() * tolerated_share > snapshot.coverage.files.size();
  return is_unbuilt ? problem_line(missing.front()) : "";
}

std::string why_nothing_is_covered(const model::Snapshot& snapshot, const BuildSurvey& survey) {
  if (!snapshot.problems.empty()) return problem_line(snapshot.problems.front());
  const auto names = own_allocator_names(survey, code::OwnAllocator::Evidence::shape);
  return fmt::format(
      "it would cover nothing, since the build shows no allocation and no public header{}",
      names.empty() ? ""
                    : fmt::format("; if {}() is an allocator, write one that lists it under `allocators`",
                                  names.front()));
}

}  // namespace memcontract::setup
