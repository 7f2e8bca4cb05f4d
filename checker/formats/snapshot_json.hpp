// A snapshot as JSON, in both directions. The format is released, so what an earlier version wrote must stay
// readable. Reading refuses numbers that later arithmetic could not take.
#pragma once

#include <string>

#include "checker/formats/json_file.hpp"
#include "checker/model/snapshot.hpp"

namespace memcontract::formats {

Json snapshot_to_json(const model::Snapshot& snapshot);

/// Throws InputError, which names `origin`, if the value is no snapshot that this version can read.
model::Snapshot snapshot_from_json(const Json& json, const std::string& origin);

}  // namespace memcontract::formats
