#include "checker/extract/build/line_markers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <optional>

#include "checker/support/files.hpp"

namespace memcontract::extract {
namespace {

struct Marker {
  long line = 0;
  std::string_view name;   ///< as quoted, escapes included
  std::string_view flags;  ///< the rest of the line
};

/// Reads `12 "name" flags` from the start of the text.
std::optional<Marker> read_marker(std::string_view text) {
  text = text.substr(0, text.find('\n'));
  Marker marker;
  const auto open = text.find('"');
  const auto close = text.rfind('"');
  if (open == close || std::from_chars(text.begin(), text.end(), marker.line).ec != std::errc()) return {};
  marker.name = text.substr(open + 1, close - open - 1);
  marker.flags = text.substr(close + 1);
  return marker;
}

/// Clang writes bytes outside ASCII as three octal digits.
std::string unescaped(std::string_view name) {
  std::string plain;
  for (std::size_t at = 0; at < name.size(); ++at) {
    unsigned char byte = name[name[at] == '\\' && at + 1 < name.size() ? ++at : at];
    const bool escaped = at > 0 && name[at - 1] == '\\' && at + 3 <= name.size();
    if (escaped && std::from_chars(&name[at], &name[at] + 3, byte, 8).ptr == &name[at] + 3) at += 2;
    plain += static_cast<char>(byte);
  }
  return plain;
}

/// Where the lines of made-up files really are.
class LineDirectives {
 public:
  void add_file(std::string_view name, const std::string& path) { unread_.emplace_back(name, path); }

  std::optional<Marker> real_place(const Marker& marker) {
    for (const auto& [name, path] : unread_) read(name, support::read_file(path));
    unread_.clear();
    const auto after = starts_.upper_bound({std::string(marker.name), marker.line});
    if (after == starts_.begin() || std::prev(after)->first.first != marker.name) return {};
    const auto& [made_up, real] = *std::prev(after);
    return Marker{real.line + marker.line - made_up.second, real.name, marker.flags};
  }

 private:
  void read(std::string_view name, std::string_view text) {
    long line = 1;
    std::size_t counted = 0;
    for (auto at = text.find("#line "); at != std::string_view::npos; at = text.find("#line ", at + 1)) {
      line += std::count(text.begin() + counted, text.begin() + at, '\n');
      counted = at;
      if (const auto marker = read_marker(text.substr(at + 6)))
        starts_[{std::string(marker->name), marker->line}] = {line + 1, name};
    }
  }

  std::vector<std::pair<std::string_view, std::string>> unread_;
  std::map<std::pair<std::string, long>, Marker> starts_;
};

}  // namespace

MarkedText resolve_line_markers(std::string_view preprocessed, const std::string& folder) {
  MarkedText result;
  LineDirectives directives;
  std::map<std::string_view, bool> exists;
  std::size_t copied = 0;
  for (auto at = preprocessed.find("# "); at != std::string_view::npos;
       at = preprocessed.find("# ", at + 1)) {
    const auto marker =
        at == 0 || preprocessed[at - 1] == '\n' ? read_marker(preprocessed.substr(at + 2)) : std::nullopt;
    if (!marker || marker->name.starts_with('<')) continue;
    const auto [known, added] = exists.try_emplace(marker->name);
    if (added) {
      const std::string path = fs::path(folder) / unescaped(marker->name);
      std::error_code error;
      known->second = fs::is_regular_file(path, error);
      if (known->second) directives.add_file(marker->name, result.files.emplace_back(path));
    }
    if (const auto real = known->second ? std::nullopt : directives.real_place(*marker)) {
      result.text += preprocessed.substr(copied, at - copied);
      result.text += fmt::format("# {} \"{}\"", real->line, real->name);
      copied = marker->flags.data() - preprocessed.data();
    }
  }
  result.text += preprocessed.substr(copied);
  return result;
}

}  // namespace memcontract::extract
