// The line markers of preprocessed text, which decide the file and line that the compiler gives to each type.
#pragma once

#include <string>
#include <vector>

namespace memcontract::extract {

struct MarkedText {
  std::string text;
  std::vector<std::string> files;  ///< those that its line markers name, absolute
};

/// Points the markers of preprocessed text at real files. An amalgamation such as duktape.c uses `#line` to
/// name the files that it was made from, and a finding must not send anyone to a file that is not there.
MarkedText resolve_line_markers(std::string_view preprocessed, const std::string& folder);

}  // namespace memcontract::extract
