#include "checker/setup/header_roles.hpp"

#include <algorithm>
#include <regex>

#include "checker/model/file_names.hpp"
#include "contract/names.hpp"
#include "contract/source.hpp"

namespace memcontract::setup {
namespace {

bool path_has(const std::string& path, const std::regex& words) {
  return std::regex_search(contract::lower_case(path), words);
}

HeaderRole role_by_path(const std::string& path) {
  static const std::regex private_words(
      R"((^|[/_.-])(private|priv|prv|internals?|impl|details?|tests?)[/_.-]|_(p|int)\.h)");
  static const std::regex public_folders("(^|/)(api|sdk|public)/");
  static const std::regex include_folders("(^|/)(includes?|inc)/");
  static const std::regex hardware_folders("(^|/)(drivers|hal)/");
  if (path_has(path, private_words) || path_has(path, hardware_folders)) return HeaderRole::internal;
  if (path_has(path, public_folders)) return HeaderRole::published;
  return path_has(path, include_folders) ? HeaderRole::include_folder : HeaderRole::unsorted;
}

/// With its final slash; empty for the project's own folder.
std::string common_folder(const std::set<std::string>& files) {
  const auto [end, other] = std::ranges::mismatch(*files.begin(), *files.rbegin());
  const std::string start(files.begin()->begin(), end);
  return start.substr(0, start.rfind('/') + 1);
}

bool is_named_by(const contract::Platform& platform, const std::string& header) {
  return std::ranges::any_of(platform.api_headers, [&](const std::string& pattern) {
    return contract::path_matches(pattern, header) || contract::path_matches("**/" + pattern, header);
  });
}

}  // namespace

HeaderRoles::HeaderRoles(const model::Snapshot& snapshot, const BuildSurvey& survey,
                         const VendoredFolders& vendored) {
  for (const model::Api& api : snapshot.apis) {
    for (const std::string& header : api.headers) {
      if (model::is_outside_project(api.file) || model::is_outside_project(header) || roles_.contains(header))
        continue;
      roles_[header] = vendored.around(header).empty() ? role_by_path(header) : HeaderRole::vendored;
    }
  }
  std::set<std::string> of_platforms;
  for (const contract::Platform& platform : survey.platforms) {
    std::set<std::string> files = survey.platform_files.at(platform.name);
    if (files.empty() || platform.api_headers.empty()) continue;
    for (const auto& [header, role] : roles_) {
      if (role >= HeaderRole::internal || !is_named_by(platform, header)) continue;
      of_platforms.insert(header);
      files.insert(header);
    }
    // The platform has said which of its headers are public, so the others are not.
    const std::string folder = common_folder(files);
    for (auto& [header, role] : roles_) {
      if (header.starts_with(folder)) role = std::max(role, HeaderRole::internal);
    }
    platform_paths_.merge(files);
    if (!folder.empty() && !vendored.holds_main(folder)) platform_paths_.insert(folder);
  }
  const bool has_public_folder =
      std::ranges::any_of(roles_, [](const auto& entry) { return entry.second < HeaderRole::unsorted; });
  for (auto& [header, role] : roles_) {
    if (has_public_folder && role == HeaderRole::unsorted) role = HeaderRole::internal;
    if (of_platforms.contains(header)) role = HeaderRole::published;
  }
}

std::optional<HeaderRole> HeaderRoles::of(const model::Api& api) const {
  std::optional<HeaderRole> best;
  for (const std::string& header : api.headers) {
    const auto found = roles_.find(header);
    if (found != roles_.end() && (!best || found->second < *best)) best = found->second;
  }
  return best;
}

std::set<std::string> HeaderRoles::patterns(const std::set<HeaderRole>& roles) const {
  const auto is_all_chosen = [&](const std::string& folder) {
    return std::ranges::all_of(roles_, [&](const auto& entry) {
      return !entry.first.starts_with(folder) || roles.contains(entry.second);
    });
  };
  const auto pattern_for = [&](const std::string& header, HeaderRole role) {
    for (std::size_t end = header.find('/'); end != std::string::npos; end = header.find('/', end + 1)) {
      const std::string folder = header.substr(0, end + 1);
      // A header that is added there later must deserve the same role.
      const bool gives_role = role == HeaderRole::unsorted || role_by_path(folder) < HeaderRole::unsorted;
      if (gives_role && is_all_chosen(folder)) return folder + "**";
    }
    return header;
  };
  std::set<std::string> found;
  for (const auto& [header, role] : roles_) {
    if (roles.contains(role)) found.insert(pattern_for(header, role));
  }
  return found;
}

bool HeaderRoles::is_platform_file(const std::string& file) const {
  return std::ranges::any_of(platform_paths_, [&](const std::string& path) {
    return path.ends_with('/') ? file.starts_with(path) : file == path;
  });
}

}  // namespace memcontract::setup
