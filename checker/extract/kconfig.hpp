// The Kconfig options of a build, from the header that Zephyr, ESP-IDF or PebbleOS generates for them. They
// only explain findings, so nothing here can fail a measurement. Options that hold text are never kept:
// passwords are among them.
#pragma once

#include "checker/model/snapshot.hpp"
#include "checker/support/files.hpp"

namespace memcontract::extract {

/// Sets `options` and `provenance.options_used_at`, from `provenance.files_read`.
void add_kconfig_options(const fs::path& root, model::Snapshot& snapshot);

}  // namespace memcontract::extract
