// `accept`: writes the waiver that a check proposes for each cause. It never touches the contract, and writes
// nothing if the check could not measure everything.
#include <fmt/format.h>

#include <algorithm>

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

using Causes = std::vector<const check::CauseGroup*>;

void require_reason(const std::string& reason) {
  if (reason.find_first_not_of(" \t\r\n") == std::string::npos || contract::is_placeholder(reason))
    throw InputError("--reason is for a reviewer: say why apps can bear the change");
  if (!contract::is_utf8(reason)) throw InputError("--reason is not UTF-8 text");
}

/// A cause goes by its own subject, and by that of anything that it made grow and that is no cause itself.
std::vector<std::string> subjects_of(const check::CauseGroup& group, const check::CheckResult& result) {
  std::vector<std::string> subjects = {group.cause->subject, result.findings[group.leader].subject};
  for (const check::Repeated& effect : group.effects)
    subjects.push_back(result.findings[effect.first].subject);
  for (const contract::Waiver& proposal : group.proposals) subjects.push_back(proposal.subject);
  return subjects;
}

bool is_open_cause(const std::string& subject, const check::CheckResult& result) {
  return std::ranges::any_of(result.causes, [&](const check::CauseGroup& group) {
    return group.level <= check::Level::warning && group.cause->subject == subject;
  });
}

/// Every error, or the errors and warnings that the subjects name.
Causes chosen_causes(const check::CheckResult& result, const std::vector<std::string>& subjects) {
  Causes chosen;
  std::vector<std::string> unmatched = subjects;
  std::vector<std::string> open;
  for (const check::CauseGroup& group : result.causes) {
    if (group.level > check::Level::warning) continue;
    std::vector<std::string> own = subjects_of(group, result);
    std::erase_if(own, [&](const std::string& subject) {
      return subject != group.cause->subject && is_open_cause(subject, result);
    });
    const auto is_own = [&](const std::string& subject) { return std::ranges::count(own, subject) > 0; };
    if (subjects.empty() ? group.level == check::Level::error : std::ranges::any_of(subjects, is_own))
      chosen.push_back(&group);
    std::erase_if(unmatched, is_own);
    open.push_back(group.cause->subject);
  }
  if (unmatched.empty()) return chosen;
  throw InputError(fmt::format("the check has no open finding about {}{}",
                               contract::in_quotes(unmatched.front()),
                               open.empty() ? "" : contract::suggestion(unmatched.front(), open)));
}

/// An API that two causes made grow proposes both of their waivers, and each is its own cause's to write.
std::vector<contract::Waiver> waivers_for(const Causes& causes, const check::CheckResult& result,
                                          const std::string& reason) {
  std::vector<contract::Waiver> waivers;
  for (const check::CauseGroup* group : causes) {
    for (contract::Waiver waiver : group->proposals) {
      const auto is_its_cause = [&](const check::CauseGroup* chosen) {
        return chosen->cause->subject == waiver.subject;
      };
      const auto is_left_open = [&](const check::CauseGroup& other) {
        return other.level == check::Level::error && other.cause->subject == waiver.subject;
      };
      if (std::ranges::none_of(causes, is_its_cause) && std::ranges::any_of(result.causes, is_left_open))
        continue;
      waiver.reason = reason;
      if (std::ranges::count(waivers, contract::waiver_yaml(waiver), contract::waiver_yaml) == 0)
        waivers.push_back(std::move(waiver));
    }
  }
  return waivers;
}

/// What no waiver can do for the causes, a line each.
std::string remaining_text(const Causes& causes, const check::CheckResult& result) {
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
  const Causes causes = chosen_causes(result, options.subjects);
  const std::vector<contract::Waiver> waivers = waivers_for(causes, result, options.reason);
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
