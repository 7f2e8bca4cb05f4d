#pragma once

#include <filesystem>
#include <string>

#include "checker/model/baseline.hpp"

namespace memcontract::model {

/// Gives the bytes of the file with a baseline's code, or throws InputError.
using CodeReader = std::function<std::string()>;

std::string baseline_text(const Baseline& baseline);

/// Throws InputError, which names the file, if it is no baseline that this version can read.
Baseline read_baseline(const std::filesystem::path& file);
/// Files with the same text are parsed once, and the others on all cores.
std::vector<Baseline> read_baselines(const std::vector<std::filesystem::path>& files);
Baseline parse_baseline(const std::string& text, const std::string& name, const CodeReader& read_code);

/// Reads a snapshot file, or the snapshot inside a baseline.
Snapshot read_snapshot_or_baseline(const std::filesystem::path& file);

}  // namespace memcontract::model
