// What a check ran beside a release, in the form that its JSON and its page share.
#pragma once

#include "checker/check/result.hpp"
#include "checker/formats/json_file.hpp"

namespace memcontract::report {

formats::Json script_tally_json(const check::ScriptTally& tally);
formats::Json fit_json(const check::FitSummary& fit);

}  // namespace memcontract::report
