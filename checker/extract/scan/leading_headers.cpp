#include "checker/extract/scan/leading_headers.hpp"

#include <algorithm>
#include <cctype>

#include "checker/support/files.hpp"

namespace memcontract::scan {
namespace {

constexpr std::size_t longest_chain = 16;

/// Takes words and marks from the start of a file, passing over blanks and comments.
class OpeningText {
 public:
  explicit OpeningText(std::string_view text) : text_(text) {}

  std::string_view take() {
    while (true) {
      drop(text_.find_first_not_of(" \t\r\n"));
      if (!text_.starts_with("/*") && !text_.starts_with("//")) break;
      const bool block = text_[1] == '*';
      const auto end = text_.find(block ? "*/" : "\n", 2);
      // A comment that a backslash continues is left for clang.
      const bool continued = text_.substr(0, end).find_last_not_of('\r') == text_.substr(0, end).rfind('\\');
      drop(end == std::string_view::npos || continued ? text_.size() : end + (block ? 2 : 1));
    }
    std::size_t length =
        std::ranges::find_if(text_, [](unsigned char c) { return std::isalnum(c) == 0 && c != '_'; }) -
        text_.begin();
    if (text_.starts_with('"') || text_.starts_with('<')) length = text_.find_first_of("\">\n", 1);
    const std::string_view token = text_.substr(0, std::max<std::size_t>(length, 1));
    drop(token.size());
    return token;
  }

 private:
  void drop(std::size_t count) { text_.remove_prefix(std::min(count, text_.size())); }

  std::string_view text_;
};

/// Empty unless the search can only end at one file.
std::string resolve_include(const extract::ScanRequest& request, const std::string& includer,
                            const std::string& include) {
  const std::string name = include.substr(1);
  std::error_code error;
  const fs::path beside = fs::path(includer).parent_path() / name;
  if (include.front() == '"' && fs::is_regular_file(beside, error)) return beside;
  fs::path found;
  for (std::size_t at = 0; at + 1 < request.flags.size(); ++at) {
    const std::string& flag = request.flags[at];
    const bool is_searched = flag == "-I" || flag == "-isystem" || flag == "-idirafter" ||
                             (flag == "-iquote" && include.front() == '"');
    if (!is_searched) continue;
    const fs::path file = fs::path(request.folder) / request.flags[at + 1] / name;
    if (!fs::is_regular_file(file, error)) continue;
    if (!found.empty() && !fs::equivalent(found, file, error)) return "";
    if (found.empty()) found = file;
  }
  return found;
}

}  // namespace

LeadingHeaders::Opening LeadingHeaders::read_opening(const std::string& file) {
  const std::string bytes = support::read_file(file);
  OpeningText text(bytes);
  Opening opening{fs::path(file).filename()};
  bool guarded = false;
  std::string_view token = text.take();
  while (token == "#") {
    const std::string_view directive = text.take();
    const std::string_view word = text.take();
    if (directive == "include" && (word.starts_with('"') || word.starts_with('<'))) opening.include = word;
    const bool guard = directive == "ifndef" && !guarded && text.take() == "#" && text.take() == "define" &&
                       text.take() == word;
    if (!guard && (directive != "pragma" || word != "once")) break;
    if (guard) opening.guard = word;
    guarded = guarded || guard;
    token = text.take();
    if (guard && token == "1") token = text.take();
  }
  return opening;
}

std::vector<LeadingHeader> LeadingHeaders::of(const extract::ScanRequest& request) {
  std::vector<LeadingHeader> chain;
  std::string file = request.file;
  Opening opening = read_opening(file);
  if (opening.guard != fs::path(file).filename()) return chain;
  while (!opening.include.empty() && chain.size() < longest_chain) {
    file = resolve_include(request, file, opening.include);
    if (file.empty()) break;
    const auto [known, added] = openings_.try_emplace(file);
    if (added) known->second = read_opening(file);
    opening = known->second;
    chain.push_back({file, opening.guard});
  }
  return chain;
}

}  // namespace memcontract::scan
