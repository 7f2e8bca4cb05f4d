// `accept`: writes the waiver that a check proposes for each cause. It never touches the contract, and writes
// nothing if the check could not measure everything.
#include <fmt/format.h>

#include <algorithm>

#include "checker/accept/choice.hpp"
#include "checker/cli/checking.hpp"
#include "checker/cli/console.hpp"
#include "checker/report/words.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/scratch.hpp"
#include "contract/source.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::cli {
namespace {

void require_reason(const std::string& reason) {
  if (reason.find_first_not_of(" \t\r\n") == std::string::npos || contract::is_placeholder(reason))
    throw InputError("--reason is for a reviewer: say why apps can bear the change");
  if (!contract::is_utf8(reason)) throw InputError("--reason is not UTF-8 text");
}

/// What no waiver can do for the causes, a line each.
std::string remaining_text(const accept::Causes& causes, const check::CheckResult& result) {
  std::string text;
  for (const check::CauseGroup* group : causes) {
    for (const std::string& step : group->steps) text += fmt::format("still to do: {}\n", step);
    if (!group->steps.empty() || !group->proposals.empty()) continue;
    const check::Finding& finding = result.findings[group->leader];
    text += fmt::format("{}no waiver can accept this: {}\n", report::place_text(finding.file, finding.line),
                        finding.message);
  }
  return text;
}

}  // namespace

Exit run_accept(const AcceptOptions& options) {
  require_reason(options.reason);
  const Checking checking(options.check);
  const check::CheckResult& result = checking.result();
  if (!result.problems.empty()) {
    tell_problems(result);
    tell("memcontract: nothing was accepted, because the check could not measure everything\n");
    return Exit::inconclusive;
  }
  const accept::Causes causes = accept::chosen_causes(result, options.subjects);
  const std::vector<contract::Waiver> waivers = accept::waivers_for(causes, result, options.reason);
  std::string text = causes.empty() ? "Nothing to accept: the contract holds\n" : "";
  if (!waivers.empty()) {
    const fs::path file = contract::waivers_file_of(checking.contract().file);
    const std::string old_bytes = fs::exists(file) ? support::read_file(file) : "";
    const std::string new_bytes =
        contract::with_waivers(checking.contract(), old_bytes, waivers, check::known_rules());
    support::defer_interrupts();
    support::write_file(file, new_bytes);
    text += fmt::format("Wrote {} to {}:\n", support::count_text(waivers.size(), "waiver"), file.string());
    for (const contract::Waiver& waiver : waivers)
      text += fmt::format("  {}\n", contract::waiver_yaml(waiver));
    if (std::ranges::any_of(waivers, [](const contract::Waiver& waiver) { return waiver.grant > 0; }))
      text += "The grant is part of the generated header, so build again.\n";
  }
  const std::string remaining = remaining_text(causes, result);
  emit({}, report::printable(text + remaining));
  return remaining.empty() ? Exit::ok : Exit::violated;
}

}  // namespace memcontract::cli
