#include "checker/accept/origins.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/code/program.hpp"
#include "checker/project/base_sources.hpp"
#include "checker/runs/runs.hpp"

namespace memcontract::accept {
namespace {

using check::Finding;
using check::ItemKind;
using check::Origin;

/// Without all that is run outside the machine, which would only see today's firmware.
contract::Contract on_machine_alone(contract::Contract contract) {
  std::erase_if(contract.workloads, std::not_fn(&contract::Workload::is_on_machine));
  if (contract.prices && !contract.prices->run.empty()) contract.prices.reset();
  contract.field_traces.clear();
  for (contract::Target& target : contract.targets) target = target.unlinked();
  return contract;
}

/// The base is not linked, so this stands for its static RAM.
Bytes variable_bytes(const model::Snapshot& snapshot) {
  Bytes bytes = 0;
  for (const code::Symbol& symbol :
       snapshot.code ? snapshot.code->program().symbols : std::vector<code::Symbol>())
    bytes += symbol.is_function() || symbol.is_constant ? 0 : symbol.size;
  return bytes;
}

bool is_measured_in(const check::TargetInput& base, const Finding& finding) {
  if (finding.about == ItemKind::app) return base.apps_run.contains(finding.subject);
  if (finding.about == ItemKind::price) return base.snapshot.prices.has_value();
  if (finding.about == ItemKind::heap) return base.snapshot.find_heap(finding.subject) != nullptr;
  return finding.about != ItemKind::static_ram;
}

void compare_with_base(Finding& finding, const check::CheckResult& base) {
  finding.origin = Origin::brought;
  for (const Finding& had : base.findings) {
    if (std::tie(had.rule, had.subject, had.release) !=
        std::tie(finding.rule, finding.subject, finding.release))
      continue;
    const std::vector<contract::Figure> figures(had.figures.begin(), had.figures.end());
    const bool is_as_grave = (had.severity == contract::Severity::note && !had.waiver) <=
                             (finding.severity == contract::Severity::note);
    if (is_as_grave && check::beyond(figures, finding.figures).empty()) finding.origin = Origin::inherited;
    if (finding.inherited_figures.empty()) {
      finding.inherited_figures = figures;
      finding.inherited_growth = had.growth().value_or(0);
    }
  }
}

}  // namespace

void find_origins(const Base& base, const contract::Contract& contract, const check::TargetInput& today,
                  check::CheckResult& result) {
  std::vector<Finding*> findings;
  bool is_worth_knowing = false;
  for (Finding& finding : result.findings) {
    if (finding.target != today.target->name || finding.rule == check::RuleId::contract_loosened) continue;
    findings.push_back(&finding);
    is_worth_knowing =
        is_worth_knowing || check::level_of(finding) <= check::Level::warning || !result.new_waivers.empty();
  }
  if (!is_worth_knowing || !today.snapshot.problems.empty()) return;
  const auto give_up = [&](const std::string& reason) {
    result.notes.push_back(
        {today.target->name,
         {.message =
              fmt::format("all warnings are shown, since what {} had is not known: {}", base.name, reason)}});
  };
  project::BaseSources sources(base.commit, contract, today.snapshot);
  if (!sources.changed_build_file().empty())
    return give_up(sources.changed_build_file() + " may change the build");
  // Another contract can make an error of what the base's code did, but no doubt.
  std::erase_if(findings, [&](const Finding* finding) {
    return !base.has_same_contract && finding->rule != check::RuleId::unproved_change &&
           finding->rule != check::RuleId::new_allocation && finding->rule != check::RuleId::new_heap_type;
  });
  if (findings.empty()) return;
  if (!sources.has_changes()) {
    for (Finding* finding : findings) finding->origin = Origin::inherited;
    return;
  }
  std::optional<model::Snapshot> snapshot = sources.measure(*today.target);
  if (!snapshot) return give_up("its sources cannot be read with today's commands");
  const contract::Contract unlinked = on_machine_alone(contract);
  std::vector<check::TargetInput> inputs = {
      {.target = contract::select_targets(unlinked, today.target->name).front(),
       .snapshot = std::move(*snapshot),
       .baselines = today.baselines}};
  if (!today.scripts.empty() || !today.apps_run.empty() || today.snapshot.prices)
    runs::run_for_check(unlinked, {}, inputs.front());
  const check::CheckResult had = check::check(unlinked, inputs);
  for (Finding* finding : findings) {
    if (is_measured_in(inputs.front(), *finding)) compare_with_base(*finding, had);
    if (finding->about == ItemKind::static_ram &&
        variable_bytes(today.snapshot) <= variable_bytes(inputs.front().snapshot))
      finding->origin = Origin::inherited;
  }
}

}  // namespace memcontract::accept
