// A check's result as a flat list of messages, which is what a terminal, CI systems and review pages all
// show. Each leads with its cause, then says what that costs, then how to clear it.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "checker/check/result.hpp"

namespace memcontract::report {

using check::Level;

std::string_view level_name(Level level);

/// The rule of a message about something that could not be measured.
inline constexpr std::string_view inconclusive_rule = "inconclusive";

/// Something that costs more because of a message's cause.
struct Effect {
  const check::Finding* finding = nullptr;
  std::string text;
};

/// It points into the result.
struct Message {
  Level level = Level::error;
  std::string rule;
  std::string subject;
  std::string target;
  check::Remark headline;
  int changed_line = 0;  ///< of the field that did it, if one did; otherwise the headline's
  int subject_line = 0;  ///< where the subject itself is
  bool is_about_type = false;
  std::vector<std::string> releases;
  std::string other_releases;  ///< "the same holds for release 1.1 (was 12)", or nothing
  std::optional<Bytes>
      growth;            ///< in heap where that is known, and against the release that it is largest for
  bool is_loss = false;  ///< `growth` is what a heap no longer gives
  std::vector<check::Remark> details;
  std::vector<Effect> effects;
  std::vector<std::string> help;  ///< ways to avoid it
  const contract::Waiver* waiver = nullptr;
  std::vector<std::string>
      steps;  ///< that accept it, in order; the last writes `proposals`, if there are any
  std::vector<std::string> proposals;  ///< entries of `waivers`
  std::string accept_command;          ///< a warning has one too; empty if no waiver would cover it
  const check::Finding* script_finding = nullptr;  ///< itself or an effect, whose witness is a script
  check::Origin origin = check::Origin::unknown;
  std::string identity;  ///< unique in its list, and the same when lines, sizes or releases change
};

enum class InheritedWarnings { counted, shown };

/// One message for each cause, with what follows from it as its effects, and one for each problem. Within a
/// level, those that a change brought come first.
std::vector<Message> messages_by_cause(const check::CheckResult& result,
                                       InheritedWarnings inherited = InheritedWarnings::counted);

/// One message for each rule and subject, for tools that track findings from run to run.
std::vector<Message> messages_by_subject(const check::CheckResult& result);

/// A warning on the line of each new waiver.
std::vector<Message> approval_messages(const check::CheckResult& result);

/// Everything below the headline, a line each.
std::string message_body(const Message& message);

/// "because of it, 2 types and 4 apps cost more".
std::string effects_heading(const Message& message);

/// "3 of 40 types checked against releases 1.0, 1.1".
std::string coverage_text(const check::TargetSummary& target);

/// "233 held, 1 grew, 57 not covered".
std::string ledger_text(const check::TargetSummary& target);
/// "3,012 scripts run beside release 1.0: 0 dearer, 12 cheaper".
std::string scripts_tally_text(const check::ScriptTally& tally);

/// "the contract holds".
std::string_view verdict_meaning(check::Verdict verdict);

/// The warnings that are of `unproved-change`.
std::size_t count_unproved(const std::vector<Message>& messages);

/// "1 error, 2 warnings", or nothing.
std::string tally_text(const std::vector<Message>& messages, const check::CheckResult& result);

/// Gives a result's file as a path from the top of the repository; empty if it is not in there.
using Locator = std::function<std::string(const std::string& file)>;

/// Where a CI system should show a message. One with no place in the repository goes to the contract.
check::Remark anchor_of(const Message& message, const check::CheckResult& result, const Locator& locate);

/// The headline with the target where there are several, and with its place where the anchor is elsewhere.
std::string title_of(const Message& message, const check::CheckResult& result, const Locator& locate);

}  // namespace memcontract::report
