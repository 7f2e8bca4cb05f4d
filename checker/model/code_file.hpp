// The file beside a baseline that holds the release's code, and the trees under its APIs.
//
// Nobody reads these in a review, so they are packed: gzip around a protocol buffer whose field 1 is the
// encoded program and whose field 2 is the footprints as JSON. The baseline names the program's digest, so a
// file that belongs to another release is noticed. It is only unpacked when the code has changed since.
#pragma once

#include <filesystem>
#include <string>

#include "checker/model/snapshot.hpp"

namespace memcontract::model {

/// `watch.json` has `watch.code.gz` beside it.
std::filesystem::path code_file_of(const std::filesystem::path& baseline_file);

/// The snapshot must have code.
std::string pack_code(const Snapshot& snapshot);

/// Gives a snapshot the code in a file's bytes. Its functions throw InputError if the bytes are damaged.
void attach_code(Snapshot& snapshot, support::Digest digest, std::string packed, const std::string& name);

}  // namespace memcontract::model
