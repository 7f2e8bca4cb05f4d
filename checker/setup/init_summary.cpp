#include "checker/setup/init_summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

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

std::vector<std::string> what_is_left_out(const Covered& covered, const model::Snapshot& snapshot,
                                          const BuildSurvey& survey) {
  std::vector<std::string> lines;
  if (covered.types == 0)
    lines.emplace_back("types, since none reaches an allocator; list yours under `allocators`");
  if (const auto names = own_allocator_names(survey, code::OwnAllocator::Evidence::shape); !names.empty())
    lines.push_back(fmt::format("what may be allocators too: {}; see `allocators`", few_names(names)));
  if (covered.apis == 0)
    lines.emplace_back("APIs, since no header looks public; name them with `api_headers`");
  if (covered.heaps == 0)
    lines.emplace_back("the size of any heap; name the linked program with --elf, or list `heaps`");
  if (!snapshot.unread.empty())
    lines.push_back(count_text(snapshot.unread.size(), "function") + " that clang cannot read");
  if (!snapshot.other_languages.empty())
    lines.push_back(count_text(snapshot.other_languages.size(), "file") + " in other languages");
  return lines;
}

}  // namespace

std::string init_summary(const fs::path& file, const Covered& covered, const model::Snapshot& snapshot,
                         const BuildSurvey& survey) {
  std::string text = fmt::format("Wrote {}.\n", file.string());
  const auto add = [&](std::string_view label, const std::string& line) {
    if (!line.empty()) text += fmt::format("  {:13}{}\n", label, line);
  };
  std::vector<std::string> platforms;
  platforms.reserve(survey.platforms.size());
  for (const contract::Platform& platform : survey.platforms) platforms.push_back(platform.name);
  add("Platforms:", fmt::format("{}", fmt::join(platforms, ", ")));
  add("Allocators:", few_names(own_allocator_names(survey, code::OwnAllocator::Evidence::name_or_code)));
  add("Covered:",
      fmt::format("{} of its {}, {}, {}, {}", covered.types, count_text(snapshot.types.size(), "type"),
                  count_text(covered.sites, "allocation site"), count_text(covered.apis, "API"),
                  count_text(covered.heaps, "heap")));
  std::string_view label = "Not covered:";
  for (const std::string& line : what_is_left_out(covered, snapshot, survey))
    add(std::exchange(label, ""), line);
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
