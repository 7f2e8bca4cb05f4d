// A cache file ends in a digest of its bytes and of a key. One that is damaged, or that was written under
// another key or by another build of this program, reads as missing.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "checker/support/hash.hpp"

namespace memcontract::extract {

std::optional<std::string> read_sealed(const std::filesystem::path& file, support::Digest key = 0);

/// A file that cannot be written only costs time, so that is no error.
void write_sealed(const std::filesystem::path& file, std::string bytes, support::Digest key = 0);

}  // namespace memcontract::extract
