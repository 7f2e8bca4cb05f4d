// Puts the macros around a struct, and takes them away again. Nothing but insertions is made: a line of its
// own, or else a macro and one blank. So they can be found and undone without clang, to the byte.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "checker/extract/declarations.hpp"

namespace memcontract::pad {

struct Wrap {
  const extract::Declaration* declaration = nullptr;
  std::string key;
  std::filesystem::path header;  ///< the key's own
};

/// The declarations are all in this text.
std::string wrapped(std::string text, const std::vector<Wrap>& wraps);

/// Unchanged unless the file includes the key's own header.
std::string unwrapped(std::string text, const std::filesystem::path& file, const std::string& key,
                      const std::filesystem::path& header);

}  // namespace memcontract::pad
