// The plan of `pad`.
#pragma once

#include "checker/formats/json_file.hpp"
#include "checker/model/padding_plan.hpp"
#include "checker/report/text.hpp"

namespace memcontract::report {

/// One sentence, without its full stop.
std::string padding_answer(const model::PaddingPlan& plan);
/// The reserve, what was verified, and the notes; a sentence or two each.
std::vector<std::string> padding_summary(const model::PaddingPlan& plan);
std::string padding_text(const model::PaddingPlan& plan, Verbosity verbosity);
formats::Json padding_data(const model::PaddingPlan& plan);
std::string padding_json(const model::PaddingPlan& plan);

/// What `--remove` does to these files.
std::string removal_text(const std::vector<std::string>& files, bool is_written);
std::string removal_json(const std::vector<std::string>& files, bool is_written);

}  // namespace memcontract::report
