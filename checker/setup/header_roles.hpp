// What a project's headers are for, as far as their places and its platforms show.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "checker/setup/init_survey.hpp"
#include "checker/setup/vendored.hpp"

namespace memcontract::setup {

/// From the most public to the least.
enum class HeaderRole {
  published,       ///< by a platform, or in a folder such as `sdk`
  include_folder,  ///< which is as often for the firmware's own use
  unsorted,        ///< the project's own, where it has no folder of public headers
  internal,        ///< the others
  vendored,
};

class HeaderRoles {
 public:
  HeaderRoles(const model::Snapshot& snapshot, const BuildSurvey& survey, const VendoredFolders& vendored);

  /// That of the most public header of the project that declares the function, if any does.
  [[nodiscard]] std::optional<HeaderRole> of(const model::Api& api) const;
  /// For `api_headers`: the fewest that match just the headers of these roles.
  [[nodiscard]] std::set<std::string> patterns(const std::set<HeaderRole>& roles) const;
  /// Whether the file is part of a platform whose sources are in the project.
  [[nodiscard]] bool is_platform_file(const std::string& file) const;
  [[nodiscard]] bool is_empty() const { return roles_.empty(); }

 private:
  std::map<std::string, HeaderRole> roles_;  ///< of each header that declares a function of the project
  std::set<std::string> platform_paths_;     ///< files, and folders with their final slash
};

}  // namespace memcontract::setup
