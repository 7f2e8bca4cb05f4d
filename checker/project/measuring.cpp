#include "checker/project/measuring.hpp"

#include "checker/report/status.hpp"

namespace memcontract::project {

model::Snapshot measure_with_progress(extract::MeasureRequest request, const std::string& label) {
  report::ProgressLine progress(label);
  request.progress = [&](std::string_view stage, std::size_t done, std::size_t total) {
    progress.show(stage, done, total);
  };
  return extract::measure(request);
}

model::Snapshot measure_target(const contract::Contract& contract, const contract::Target& target,
                               extract::Configurations configurations) {
  extract::MeasureRequest request = extract::request_for(contract, target);
  request.selection.configurations = configurations;
  return measure_with_progress(std::move(request), target.name + ": ");
}

}  // namespace memcontract::project
