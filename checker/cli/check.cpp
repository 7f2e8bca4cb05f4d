#include "checker/cli/baselines_folder.hpp"
#include "checker/cli/console.hpp"
#include "checker/report/json.hpp"
#include "checker/report/text.hpp"

namespace memcontract {

Exit run_check(const Options& options) {
  const Contract contract = load_contract(options.contract_file());
  std::vector<TargetInput> inputs;
  for (const Target* target : select_targets(contract, options.target))
    inputs.push_back(gather_target(contract, *target));
  const CheckResult result = check(contract, inputs, options.no_baseline);
  emit(options, options.format == "json" ? check_json(result) : check_text(result));
  if (result.verdict == Verdict::pass) return Exit::ok;
  return result.verdict == Verdict::fail ? Exit::violated : Exit::inconclusive;
}

}  // namespace memcontract
