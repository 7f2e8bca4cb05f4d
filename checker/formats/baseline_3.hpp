// Format 3. `TARGET.json` lists what things cost, without places, so that two releases differ only where a
// cost does. The code file has the whole snapshot, and the program.
#pragma once

#include "checker/formats/code_file.hpp"
#include "checker/formats/json_file.hpp"
#include "checker/model/baseline.hpp"

namespace memcontract::formats {

void add_costs(const model::Baseline& baseline, Json& json);
CodeSections code_sections_of(const model::Baseline& baseline);

/// Gives the baseline its snapshot. Throws InputError, or Json::exception for a key that `json` lacks.
void read_format_3(const Json& json, CodeFile file, model::Baseline& baseline);

}  // namespace memcontract::formats
