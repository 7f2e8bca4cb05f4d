// Telling from its status alone that a file has not changed.
#pragma once

#include <sys/stat.h>

#include <string>

#include "checker/support/hash.hpp"

namespace memcontract::support {

/// Changes whenever a file is written or replaced.
Digest status_digest(const struct stat& status);
/// 0 if there is no such file.
Digest file_status(const std::string& path);

/// Now, by the clock that stamps files.
timespec file_clock();
/// Whether a file's time stamp may have been made at `start` or later.
bool not_before(const timespec& time, const timespec& start);

}  // namespace memcontract::support
