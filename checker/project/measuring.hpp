// Measures a build, with a progress line.
#pragma once

#include "checker/extract/measure.hpp"

namespace memcontract::project {

model::Snapshot measure_with_progress(extract::MeasureRequest request, const std::string& label);

model::Snapshot measure_target(const contract::Contract& contract, const contract::Target& target,
                               extract::Configurations configurations = extract::Configurations::built);

}  // namespace memcontract::project
