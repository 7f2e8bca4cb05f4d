// A snapshot as JSON, in both directions. The format is released, so what an earlier version wrote must stay
// readable. Reading refuses numbers that later arithmetic could not take.
#pragma once

#include <string>

#include "checker/model/json_file.hpp"
#include "checker/model/snapshot.hpp"

namespace memcontract::model {

enum class FootprintsKept { inside, with_code };

Json snapshot_to_json(const Snapshot& snapshot);

/// Throws InputError, which names `origin`, if the value is no snapshot that this version can read.
Snapshot snapshot_from_json(const Json& json, const std::string& origin,
                            FootprintsKept kept = FootprintsKept::inside);

Json footprints_to_json(const std::vector<Footprint>& footprints);
/// Throws InputError, also if one of the APIs names a footprint that is not there.
std::vector<Footprint> footprints_from_json(const Json& json, const std::vector<Api>& apis,
                                            const std::string& origin);

}  // namespace memcontract::model
