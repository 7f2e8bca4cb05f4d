// `check`: turns the verdict into reports and an exit code. The verdict itself is made in checker/check.
#include "checker/cli/builds.hpp"
#include "checker/cli/check_memory.hpp"
#include "checker/cli/checking.hpp"
#include "checker/cli/console.hpp"
#include "checker/cli/reports.hpp"
#include "checker/report/ci.hpp"
#include "checker/report/html.hpp"
#include "checker/report/json.hpp"
#include "checker/report/text.hpp"
#include "checker/support/files.hpp"
#include "checker/support/watch.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::cli {
namespace {

/// A result names the contract and its baselines from the current folder, and sources from the contract's.
report::Locator repository_paths(const contract::Contract& contract) {
  fs::path top = support::work_tree_of(contract.root);
  if (top.empty()) top = fs::current_path();
  return [&contract, top, known = std::map<std::string, std::string>()](const std::string& file) mutable {
    const auto [entry, added] = known.try_emplace(file);
    if (!added || file.empty()) return entry->second;
    for (const fs::path& base :
         {file == contract.file || file == contract::waivers_file_of(contract.file) ? fs::current_path()
                                                                                    : contract.root,
          fs::current_path()}) {
      std::error_code missing;
      const std::string path =
          support::project_path(fs::canonical(support::watched(base / file), missing), top);
      if (!missing) return entry->second = path.starts_with('/') ? "" : path;
    }
    return entry->second;
  };
}

std::vector<explain::BuildHistory> histories_of(const Checking& checking) {
  std::vector<explain::BuildHistory> histories;
  histories.reserve(checking.inputs().size());
  for (std::size_t i = 0; i < checking.inputs().size(); ++i)
    histories.push_back(
        explain::history_of(checking.contract(), checking.inputs()[i], checking.result().targets[i]));
  return histories;
}

std::vector<explain::TargetTrends> trends_of(const Checking& checking) {
  std::vector<explain::TargetTrends> trends;
  trends.reserve(checking.inputs().size());
  for (const check::TargetInput& input : checking.inputs())
    trends.push_back(explain::trends_of(checking.contract(), input.target->name, input.baselines));
  return trends;
}

CheckOutput check_and_render(const CheckOptions& options, contract::Contract contract,
                             const std::vector<RequestedReport>& reports) {
  const Checking checking(options.check, std::move(contract));
  const check::CheckResult& result = checking.result();
  const report::Locator locate = repository_paths(checking.contract());
  const report::Verbosity verbosity = options.verbose ? report::Verbosity::verbose : report::Verbosity::brief;
  const Renderers renderers = {
      {"text", [&](report::Colour) { return report::check_text(result, verbosity); }},
      {"json", [&](report::Colour) { return report::check_json(result); }},
      {"markdown", [&](report::Colour) { return report::check_markdown(result); }},
      {"html",
       [&](report::Colour) {
         return report::check_html(result, histories_of(checking), trends_of(checking));
       }},
      {"sarif", [&](report::Colour) { return report::check_sarif(result, locate, program_version); }},
      {"junit", [&](report::Colour) { return report::check_junit(result, locate); }},
      {"github", [&](report::Colour) { return report::check_github(result, locate); }},
      {"gitlab", [&](report::Colour) { return report::check_gitlab(result, locate); }}};
  CheckOutput output{exit_code_of(result.verdict)};
  for (const RequestedReport& report : reports)
    output.reports.push_back(renderers.at(report.format)(report.colour));
  return output;
}

}  // namespace

Exit run_check(const CheckOptions& options) {
  const std::vector<RequestedReport> reports = requested_reports(options.output, "text");
  support::begin_watch();
  contract::Contract contract = read_contract(options.check.contract);
  const CheckMemory memory(options, reports, contract);
  std::optional<CheckOutput> output = memory.recall();
  if (!output) {
    output = check_and_render(options, std::move(contract), reports);
    memory.remember(*output);
  }
  for (std::size_t i = 0; i < reports.size(); ++i) emit({.file = reports[i].file}, output->reports[i]);
  return output->exit;
}

}  // namespace memcontract::cli
