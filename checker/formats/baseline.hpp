// A baseline's files, in both directions: `TARGET.json`, which a reviewer reads, and the code file beside it.
// Older formats are migrated as they are read, so nothing outside this folder knows a version.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "checker/model/baseline.hpp"

namespace memcontract::formats {

/// The code file that is written beside a baseline.
std::filesystem::path code_file_of(const std::filesystem::path& baseline_file);
/// That and those of older formats.
std::vector<std::filesystem::path> possible_code_files(const std::filesystem::path& baseline_file);

/// The baseline that a code file belongs to; nothing for any other file.
std::optional<std::filesystem::path> baseline_beside(const std::filesystem::path& code_file);

/// What a reviewer reads. It changes only where a promise or a cost does.
std::string baseline_text(const model::Baseline& baseline);
/// Whether freezing a release again has changed nothing that it is held to.
bool has_same_promises_and_costs(const model::Baseline& was, const model::Baseline& now);
/// Git stores once what it has in common with `base`, the bytes of another code file. That may be empty.
std::string code_file_bytes(const model::Baseline& baseline, const std::string& base);

/// Where a baseline's files are read from.
struct Shelf {
  std::function<std::optional<std::string>(const std::filesystem::path&)> read;
  std::function<std::string(const std::filesystem::path&)> name_of;
};

/// These throw InputError, which names the file, if it is no baseline that this version can read.
model::Baseline read_baseline(const std::filesystem::path& file, const Shelf& shelf);
/// From the disk, on all cores.
std::vector<model::Baseline> read_baselines(const std::vector<std::filesystem::path>& files);

/// Reads a snapshot file, or the snapshot inside a baseline.
model::Snapshot read_snapshot_or_baseline(const std::filesystem::path& file);

}  // namespace memcontract::formats
