// `pad`: shows a verified plan of padding, and with `--write` applies it or takes it out again.
#include "checker/cli/builds.hpp"
#include "checker/cli/console.hpp"
#include "checker/cli/reports.hpp"
#include "checker/pad/planner.hpp"
#include "checker/report/html.hpp"
#include "checker/report/padding.hpp"
#include "checker/support/error.hpp"

namespace memcontract::cli {
namespace {

std::vector<std::string> names_of_changed(const contract::Contract& contract,
                                          const pad::FileChanges& changes) {
  std::vector<std::string> names;
  for (const auto& [file, bytes] : changes) names.push_back(file.lexically_relative(contract.root));
  return names;
}

Exit remove_padding(const contract::Contract& contract, const PadOptions& options) {
  if (!options.allow.empty() || !options.headroom.empty() || !options.traces.empty() ||
      !options.contract.target.empty())
    throw InputError(
        "--remove plans nothing and is for all targets, so it takes no --allow, --headroom, --trace or "
        "--target");
  if (options.output.format == "html" ||
      std::ranges::count(options.output.reports, "html", &ReportFile::format) > 0)
    throw InputError("HTML shows a plan, and --remove makes none");
  const pad::FileChanges changes = pad::unpadded_project(contract, options.types);
  const std::vector<std::string> files = names_of_changed(contract, changes);
  if (options.write) pad::write_changes(contract, changes);
  emit_reports(options.output, "text",
               {{"text", [&](report::Colour) { return report::removal_text(files, options.write); }},
                {"json", [&](report::Colour) { return report::removal_json(files, options.write); }}});
  return Exit::ok;
}

}  // namespace

Exit run_pad(const PadOptions& options) {
  pad::PlanRequest request = {.names = options.types,
                              .traces = {options.traces.begin(), options.traces.end()}};
  if (!options.allow.empty()) request.allow = pad::read_allowance(options.allow);
  if (!options.headroom.empty()) request.headroom = pad::read_headroom(options.headroom);
  requested_reports(options.output, "text");
  const fs::file_time_type started = fs::file_time_type::clock::now();
  contract::Contract contract = read_contract(options.contract);
  if (options.remove) return remove_padding(contract, options);
  const std::string name = one_target(contract, options.contract.target, options.build).name;
  const contract::Target& target = *use_named_build(contract, name, options.build).front();
  const model::Snapshot today = pad::measure_for_plan(contract, target);
  if (tell_problems(today) != Exit::ok) return Exit::inconclusive;
  const pad::ContractText text(contract, support::read_file(contract.file));
  pad::Planned planned = pad::plan_padding(contract, text, target, today, request);
  const pad::FileChanges changes = pad::changes_for(contract, text, planned);
  model::PaddingPlan& plan = planned.plan;
  plan.changed_files = names_of_changed(contract, changes);
  plan.is_written = options.write;
  if (options.write) {
    pad::require_unedited_since(started, changes);
    pad::write_changes(contract, changes);
  }
  const report::Verbosity verbosity = options.verbose ? report::Verbosity::verbose : report::Verbosity::brief;
  emit_reports(options.output, "text",
               {{"text", [&](report::Colour) { return report::padding_text(plan, verbosity); }},
                {"json", [&](report::Colour) { return report::padding_json(plan); }},
                {"html", [&](report::Colour) { return report::padding_html(plan); }}});
  return Exit::ok;
}

}  // namespace memcontract::cli
