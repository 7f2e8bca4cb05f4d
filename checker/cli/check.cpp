// `check`: gathers each target's build, baselines and apps, and turns the verdict into reports and an exit
// code. The verdict itself is made in checker/check.
#include <algorithm>

#include "checker/cli/against.hpp"
#include "checker/cli/baselines_folder.hpp"
#include "checker/cli/builds.hpp"
#include "checker/cli/reports.hpp"
#include "checker/cli/workloads.hpp"
#include "checker/report/ci.hpp"
#include "checker/report/html.hpp"
#include "checker/report/json.hpp"
#include "checker/report/text.hpp"
#include "checker/support/files.hpp"

namespace memcontract::cli {
namespace {

/// A result names the contract and its baselines from the current folder, and sources from the contract's.
report::Locator repository_paths(const contract::Contract& contract) {
  fs::path top = work_tree_of(contract.root);
  if (top.empty()) top = fs::current_path();
  return [&contract, top, known = std::map<std::string, std::string>()](const std::string& file) mutable {
    const auto [entry, added] = known.try_emplace(file);
    if (!added || file.empty()) return entry->second;
    for (const fs::path& base :
         {file == contract.file ? fs::current_path() : contract.root, fs::current_path()}) {
      std::error_code missing;
      const std::string path = support::project_path(fs::canonical(base / file, missing), top);
      if (!missing) return entry->second = path.starts_with('/') ? "" : path;
    }
    return entry->second;
  };
}

}  // namespace

Exit run_check(const CheckOptions& options) {
  contract::Contract contract = contract::load_contract(options.contract.file_or_default());
  std::optional<Against> against;
  if (!options.against.empty()) contract = against.emplace(contract, options).enforced();
  std::vector<check::TargetInput> inputs;
  for (const contract::Target* target : use_named_build(contract, options.contract.target, options.build))
    inputs.push_back(gather_target(contract, *target));
  for (check::TargetInput& input : inputs) {
    if (!options.skip.empty()) break;
    measure_workloads(contract, input);
    predict_field_traces(contract, input);
  }
  const check::CheckResult result = against ? against->check(contract, inputs, options.no_baseline)
                                            : check::check(contract, inputs, options.no_baseline);
  const report::Locator locate = repository_paths(contract);
  emit_reports(
      options.output, "text",
      {{"text", [&](report::Colour) { return report::check_text(result); }},
       {"json", [&](report::Colour) { return report::check_json(result); }},
       {"markdown", [&](report::Colour) { return report::check_markdown(result); }},
       {"html", [&](report::Colour) { return report::check_html(result, contract, inputs); }},
       {"sarif", [&](report::Colour) { return report::check_sarif(result, locate, program_version); }},
       {"junit", [&](report::Colour) { return report::check_junit(result, locate); }},
       {"github", [&](report::Colour) { return report::check_github(result, locate); }},
       {"gitlab", [&](report::Colour) { return report::check_gitlab(result, locate); }}});
  if (result.verdict == check::Verdict::pass) return Exit::ok;
  return result.verdict == check::Verdict::fail ? Exit::violated : Exit::inconclusive;
}

}  // namespace memcontract::cli
