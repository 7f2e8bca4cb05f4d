#include "checker/cli/init_apis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "checker/extract/source_paths.hpp"
#include "checker/report/words.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::cli {
namespace {

/// Up to this many are listed one by one, and no more lines than this are written.
constexpr std::size_t most_api_lines = 40;

std::string api_line(const std::string& key, const std::vector<const model::Api*>& apis) {
  const model::Api& largest =
      *std::ranges::max(apis, {}, [](const model::Api* api) { return std::pair(!api->bounded, api->bytes); });
  const std::string figure = largest.bounded ? fmt::format("at most {} bytes", largest.bytes) : "unbounded";
  return fmt::format("  {}: {{}}    # {}{}\n", contract::yaml_text(key),
                     apis.size() == 1 ? "" : support::count_text(apis.size(), "function") + ", ", figure);
}

}  // namespace

std::string proposed_apis(const model::Snapshot& snapshot) {
  // Public means that one of the project's headers declares it. Without any such, all are only suggested.
  const auto is_own = [](const model::Api& api) {
    return !extract::is_outside_project(api.file) && api.name != "main";
  };
  const bool has_public =
      std::ranges::any_of(snapshot.apis, [&](const model::Api& api) { return is_own(api) && api.offered; });
  std::map<std::string, std::vector<const model::Api*>> entries;
  for (const model::Api& api : snapshot.apis) {
    if (is_own(api) && api.offered == has_public) entries[api.name].push_back(&api);
  }
  if (entries.size() > most_api_lines) {
    for (const auto& [name, apis] : std::exchange(entries, {})) {
      const auto end = name.find_first_of("_:", name.find_first_not_of('_'));
      entries[end == std::string::npos ? name : name.substr(0, end + 1) + '*'].push_back(apis.front());
    }
  }
  std::vector<std::pair<std::string, std::vector<const model::Api*>>> lines(entries.begin(), entries.end());
  if (lines.size() > most_api_lines) {
    std::ranges::stable_sort(lines, std::greater{}, [](const auto& line) {
      const auto allocates = [](const model::Api* api) { return api->bytes > 0; };
      return std::pair(std::ranges::any_of(line.second, allocates), line.second.size());
    });
    lines.resize(most_api_lines);
    std::ranges::sort(lines);
  }

  const char* const off = has_public ? "" : "# ";
  std::string text = fmt::format(
      "\n# The heap that one call of these functions can take must not grow. Keep those that apps "
      "call.\n{}apis:\n",
      off);
  if (lines.empty()) text += "#   \"timer_*\": {}\n";
  for (const auto& [key, apis] : lines)
    text += off + api_line(apis.size() == 1 ? apis.front()->name : key, apis);
  if (entries.size() > lines.size())
    text += fmt::format("  # {} more are left out.\n", entries.size() - lines.size());
  return text;
}

}  // namespace memcontract::cli
