#include "checker/accept/choice.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/support/error.hpp"
#include "contract/source.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::accept {
namespace {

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

}  // namespace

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

}  // namespace memcontract::accept
