// `accept`: writes the state of each cause into the waivers file. It never touches the contract, and writes
// nothing if the check could not measure something that no waiver settles.
#include <fmt/format.h>

#include <algorithm>

#include "checker/accept/choice.hpp"
#include "checker/accept/merging.hpp"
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

std::string written_text(const accept::Choice& choice, const fs::path& file) {
  std::string text;
  if (!choice.accepted.empty())
    text += fmt::format("Wrote {} to {}:\n", support::count_text(choice.accepted.size(), "waiver"),
                        file.string());
  for (const contract::Waiver& waiver : choice.accepted)
    text += fmt::format("  {}\n", contract::waiver_sentence(waiver));
  if (!choice.pruned.empty())
    text += fmt::format("Removed {} from {}:\n", support::count_text(choice.pruned.size(), "waiver"),
                        file.string());
  for (const contract::Waiver& waiver : choice.pruned)
    text += fmt::format("  {}\n", contract::waiver_sentence(waiver));
  if (choice.rewritten > 0)
    text += fmt::format("Rewrote {} of the earlier format, with what is measured today.\n",
                        support::count_text(choice.rewritten, "waiver"));
  if (std::ranges::any_of(choice.accepted,
                          [](const contract::Waiver& waiver) { return !waiver.grants.empty(); }))
    text += "The grant is part of the generated header, so build again.\n";
  return text;
}

}  // namespace

Exit run_accept(const AcceptOptions& options) {
  if (!options.prune || !options.reason.empty() || !options.subjects.empty()) require_reason(options.reason);
  const bool sees_everything = options.check.skip.empty() && options.check.shard.empty();
  if (options.prune && !sees_everything)
    throw InputError("--prune has to see every run, so it takes no --skip or --shard");
  const Checking checking(options.check);
  const check::CheckResult& result = checking.result();
  if (result.problems.size() > (options.reason.empty() ? 0 : result.settlements.size())) {
    tell_problems(result);
    tell("memcontract: nothing was accepted, because the check could not measure everything\n");
    return Exit::inconclusive;
  }
  const accept::Choice choice = accept::choose(
      {options.subjects, options.reason, options.prune, options.without_grant, sees_everything}, result,
      checking.contract());
  std::string text;
  if (!choice.edits.empty()) {
    const fs::path file = contract::waivers_file_of(checking.contract().file);
    const std::string old_bytes = fs::exists(file) ? support::read_file(file) : "";
    const std::string new_bytes =
        contract::edited_waivers(checking.contract(), old_bytes, choice.edits, check::known_rules());
    support::defer_interrupts();
    support::write_file(file, new_bytes);
    text = written_text(choice, file);
    if (const fs::path attributes = accept::ask_git_for_union(file); !attributes.empty())
      text += fmt::format("Commit {} too: it lets branches that both accept something merge.\n",
                          attributes.string());
  } else if (choice.remaining.empty()) {
    text = options.reason.empty() ? "Nothing to remove: every waiver is needed\n"
                                  : "Nothing to accept: the contract holds\n";
  }
  emit({}, report::printable(text + choice.remaining));
  return choice.remaining.empty() ? Exit::ok : Exit::violated;
}

}  // namespace memcontract::cli
