#pragma once

#include <string>

#include "checker/model/json_file.hpp"
#include "checker/model/snapshot.hpp"

namespace memcontract {

Json snapshot_to_json(const Snapshot& snapshot);

/// Throws InputError, which names `origin`, if the value is no snapshot that this version can read.
Snapshot snapshot_from_json(const Json& json, const std::string& origin);

}  // namespace memcontract
