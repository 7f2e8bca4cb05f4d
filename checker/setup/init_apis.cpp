#include "checker/setup/init_apis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "checker/extract/source_paths.hpp"
#include "contract/names.hpp"
#include "contract/source.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::setup {
namespace {

/// A project with no folder of public headers has its functions listed one by one, up to this many.
constexpr std::size_t most_api_lines = 40;

using Headers = std::set<std::string>;

bool path_has(const std::string& path, const std::regex& words) {
  return std::regex_search(contract::lower_case(path), words);
}

bool is_private_header(const std::string& path) {
  static const std::regex words(
      R"((^|[/_.-])(private|priv|prv|internals?|impl|details?|tests?)[/_.-]|_(p|int)\.h)");
  return path_has(path, words);
}

bool is_vendored(const std::string& path) {
  static const std::regex folders(
      "(^|/)(third[_-]?party|3rdparty|vendor|extern(al)?|_?deps|middlewares|drivers|cmsis|hal)/");
  return path_has(path, folders);
}

bool is_in_public_folder(const std::string& path) {
  static const std::regex folders("(^|/)(includes?|inc|api|sdk|public)/");
  return path_has(path, folders);
}

std::string folder_of(const std::string& path) {
  return path.substr(0, path.rfind('/') + 1);
}

/// With its final slash; empty for the project's own folder.
std::string common_folder(const std::set<std::string>& files) {
  const auto [end, other] = std::ranges::mismatch(*files.begin(), *files.rbegin());
  return folder_of(std::string(files.begin()->begin(), end));
}

bool is_named_by(const contract::Platform& platform, const std::string& header) {
  return std::ranges::any_of(platform.api_headers, [&](const std::string& pattern) {
    return contract::path_matches(pattern, header) || contract::path_matches("**/" + pattern, header);
  });
}

struct HeaderChoice {
  Headers all;        ///< that declare a function of the project
  Headers published;  ///< by a platform, or by the name of their folder
  Headers unsorted;   ///< the project's own, where it has no such folder
};

HeaderChoice choose_headers(const model::Snapshot& snapshot, const BuildSurvey& survey) {
  HeaderChoice choice;
  for (const model::Api& api : snapshot.apis) {
    if (!model::is_outside_project(api.file)) choice.all.insert(api.headers.begin(), api.headers.end());
  }
  std::erase_if(choice.all, model::is_outside_project);
  Headers own = choice.all;
  std::erase_if(own, is_private_header);
  const Headers candidates = own;
  for (const contract::Platform& platform : survey.platforms) {
    std::set<std::string> files = survey.platform_files.at(platform.name);
    if (files.empty() || platform.api_headers.empty()) continue;
    for (const std::string& header : candidates) {
      if (!is_named_by(platform, header)) continue;
      choice.published.insert(header);
      files.insert(header);
    }
    // The platform has said which of its headers are public, so the others are not.
    std::erase_if(own, [folder = common_folder(files)](const std::string& header) {
      return header.starts_with(folder);
    });
  }
  std::erase_if(own, is_vendored);
  if (std::ranges::none_of(own, is_in_public_folder)) choice.unsorted = own;
  std::ranges::copy_if(own, std::inserter(choice.published, choice.published.end()), is_in_public_folder);
  return choice;
}

/// The pattern of the outermost folder in which all headers are public, or else the header itself.
std::string pattern_for(const std::string& header, const HeaderChoice& choice) {
  for (std::size_t end = header.find('/'); end != std::string::npos; end = header.find('/', end + 1)) {
    const std::string folder = header.substr(0, end + 1);
    const auto count_in = [&](const Headers& headers) {
      return std::ranges::count_if(headers,
                                   [&](const std::string& each) { return each.starts_with(folder); });
    };
    if (is_in_public_folder(folder) && count_in(choice.published) == count_in(choice.all))
      return folder + "**";
  }
  return header;
}

std::string headers_yaml(const HeaderChoice& choice) {
  Headers patterns;
  for (const std::string& header : choice.published) patterns.insert(pattern_for(header, choice));
  std::string text = "api_headers:\n";
  for (const std::string& pattern : patterns) text += fmt::format("  - {}\n", contract::yaml_text(pattern));
  return text;
}

std::string api_line(const model::Api& api) {
  return fmt::format("  {}: {{}}    # {}\n", contract::yaml_text(api.name),
                     api.bounded ? fmt::format("at most {} bytes", api.bytes) : "unbounded");
}

}  // namespace

ProposedApis proposed_apis(const model::Snapshot& snapshot, const BuildSurvey& survey) {
  const HeaderChoice choice = choose_headers(snapshot, survey);
  std::size_t published = 0;
  std::vector<const model::Api*> declared;
  std::vector<const model::Api*> undeclared;
  for (const model::Api& api : snapshot.apis) {
    const bool is_allocator = std::ranges::binary_search(snapshot.coverage.allocators, api.name);
    if (model::is_outside_project(api.file) || api.name == "main" || is_allocator) continue;
    const auto is_in = [&](const Headers& headers) {
      return std::ranges::any_of(api.headers,
                                 [&](const std::string& header) { return headers.contains(header); });
    };
    if (is_in(choice.published))
      ++published;
    else if (is_in(choice.unsorted))
      declared.push_back(&api);
    if (choice.all.empty()) undeclared.push_back(&api);
  }

  if (declared.size() > most_api_lines)
    std::erase_if(declared, [](const model::Api* api) { return api->footprint < 0 && !api->frees; });
  if (declared.size() > most_api_lines)
    std::erase_if(declared, [](const model::Api* api) { return api->bytes == 0; });
  if (declared.size() > most_api_lines) declared.clear();

  std::string text =
      "\n# The heap that one call of these functions can take must not grow. Keep those that apps call.\n";
  if (!choice.published.empty()) text += headers_yaml(choice);
  if (!declared.empty()) {
    text += "apis:\n";
    for (const model::Api* api : declared) text += api_line(*api);
  } else if (!undeclared.empty() && undeclared.size() <= most_api_lines) {
    text += "# apis:\n";
    for (const model::Api* api : undeclared) text += "# " + api_line(*api);
  } else if (choice.published.empty()) {
    text += "# api_headers: [\"sdk/*.h\"]    # or `api_list: FILE`, with one name a line\n";
  }
  return {text, published + declared.size()};
}

}  // namespace memcontract::setup
