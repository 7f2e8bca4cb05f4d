#include "checker/setup/vendored.hpp"

#include <algorithm>
#include <regex>

#include "checker/support/watch.hpp"
#include "contract/source.hpp"

namespace memcontract::setup {
namespace {

bool is_repository_or_licensed(const fs::path& folder) {
  static const std::regex marker(R"(\.git|(licen[sc]e|copying)(\.(md|txt|rst|lesser))?)", std::regex::icase);
  std::error_code unreadable;
  return std::ranges::any_of(fs::directory_iterator(support::watched_listing(folder), unreadable),
                             [](const fs::directory_entry& entry) {
                               return std::regex_match(entry.path().filename().native(), marker);
                             });
}

bool has_usual_name(const std::string& name) {
  static const std::regex names(
      "third[_-]?party|3rdparty|vendor|extern(al)?|_?deps|libdeps|managed_components|middlewares|cmsis");
  return std::regex_match(name, names);
}

/// `duktape`, `duktape-2.7.0` and `FreeRTOS-Kernel`, but not `lua_bindings`.
bool is_named_after(const std::string& platform, const std::string& name) {
  static const std::regex edition(R"(([_-]?v?\d.*|[_-](kernel|master|main|src))?)");
  return name.starts_with(platform) && std::regex_match(name.substr(platform.size()), edition);
}

}  // namespace

VendoredFolders::VendoredFolders(fs::path root, const std::vector<contract::Platform>& platforms,
                                 std::set<std::string> main_files)
    : root_(std::move(root)), main_files_(std::move(main_files)) {
  for (const contract::Platform& platform : platforms) platform_names_.push_back(platform.name);
}

std::string VendoredFolders::around(const std::string& file) const {
  for (std::size_t end = file.find('/'); end != std::string::npos; end = file.find('/', end + 1)) {
    const auto [folder, is_new] = known_.try_emplace(file.substr(0, end + 1));
    if (is_new) folder->second = is_vendored(folder->first);
    if (folder->second) return folder->first;
  }
  return "";
}

bool VendoredFolders::holds_main(const std::string& folder) const {
  return std::ranges::any_of(main_files_, [&](const std::string& file) { return file.starts_with(folder); });
}

bool VendoredFolders::is_vendored(const std::string& folder) const {
  if (holds_main(folder)) return false;
  const std::string name = contract::lower_case(fs::path(folder).parent_path().filename().native());
  const auto names_it = [&](const std::string& platform) { return is_named_after(platform, name); };
  return has_usual_name(name) || std::ranges::any_of(platform_names_, names_it) ||
         is_repository_or_licensed(root_ / folder);
}

}  // namespace memcontract::setup
