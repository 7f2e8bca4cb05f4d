#include "checker/accept/choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "checker/check/advice.hpp"
#include "checker/report/words.hpp"
#include "checker/support/error.hpp"
#include "contract/source.hpp"

namespace memcontract::accept {
namespace {

using contract::Waiver;
using Causes = std::vector<const check::CauseGroup*>;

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
  for (const Waiver& settlement : result.settlements) std::erase(unmatched, settlement.subject);
  if (unmatched.empty()) return chosen;
  throw InputError(fmt::format("the check has no open finding about {}{}",
                               contract::in_quotes(unmatched.front()),
                               open.empty() ? "" : contract::suggestion(unmatched.front(), open)));
}

/// An API that two causes made grow proposes both of their waivers, and each is its own cause's to write.
bool is_anothers(const Waiver& waiver, const Causes& chosen, const check::CheckResult& result) {
  const auto is_its_cause = [&](const check::CauseGroup* group) {
    return group->cause->subject == waiver.subject;
  };
  const auto is_left_open = [&](const check::CauseGroup& other) {
    return other.level == check::Level::error && other.cause->subject == waiver.subject;
  };
  return std::ranges::none_of(chosen, is_its_cause) && std::ranges::any_of(result.causes, is_left_open);
}

Waiver without_grants(Waiver waiver) {
  Bytes lack = 0;
  for (const auto& [release, bytes] : std::exchange(waiver.grants, {})) lack = std::max(lack, bytes);
  if (lack > 0) waiver.accepted.push_back({std::string(contract::label::apps), std::to_string(lack)});
  return waiver;
}

std::string with_reason(const std::string& earlier, const std::string& next) {
  if (earlier.empty() || contract::is_placeholder(earlier)) return next;
  return earlier.find(next) != std::string::npos ? earlier : fmt::format("{} Then: {}", earlier, next);
}

class Chooser {
 public:
  Chooser(const Request& request, const check::CheckResult& result, const contract::Contract& contract)
      : request_(request), result_(result), contract_(contract) {}

  Choice choose() {
    if (!request_.reason.empty()) accept_causes();
    for (const check::WaiverUse& use : result_.waiver_uses) take_over(use);
    for (auto& [key, edit] : edits_) {
      Waiver& waiver = *edit.added;
      if (is_new_.contains(key)) {
        waiver.reason = with_reason(waiver.reason, request_.reason);
        choice_.accepted.push_back(waiver);
      }
      choice_.edits.push_back(std::move(edit));
    }
    return std::move(choice_);
  }

 private:
  void add(const Waiver& waiver) {
    is_new_.insert(check::decision_key(waiver));
    edits_.try_emplace(check::decision_key(waiver), contract::WaiverEdit{.added = waiver});
  }

  void accept_causes() {
    const Causes causes = chosen_causes(result_, request_.subjects);
    for (const check::CauseGroup* group : causes) {
      const bool endangers_apps = !group->endangered_apps.empty();
      for (const std::string& step :
           endangers_apps&& request_.lets_apps_fail ? std::vector<std::string>() : group->steps)
        choice_.remaining += fmt::format("still to do: {}\n", step);
      const check::Finding& finding = result_.findings[group->leader];
      if (group->steps.empty() && group->proposals.empty())
        choice_.remaining += fmt::format("{}no waiver can accept this: {}\n",
                                         report::place_text(finding.file, finding.line), finding.message);
      if (endangers_apps && !request_.lets_apps_fail) {
        choice_.remaining += fmt::format(
            "'{}' is not accepted, since these apps could then run out of memory: {}; --without-grant "
            "accepts that\n",
            group->cause->subject, check::first_few(group->endangered_apps, most_apps_named));
        continue;
      }
      for (const Waiver& waiver : group->proposals) {
        if (!is_anothers(waiver, causes, result_)) add(endangers_apps ? without_grants(waiver) : waiver);
      }
    }
    for (const Waiver& settlement : result_.settlements) {
      if (request_.subjects.empty() || std::ranges::count(request_.subjects, settlement.subject) > 0)
        add(settlement);
    }
  }

  /// Whether today's states are all that a waiver covers, and it covers them.
  [[nodiscard]] bool can_be_rewritten(const check::WaiverUse& use) const {
    const bool sees_its_targets =
        !use.waiver.target.empty() || result_.targets.size() == contract_.targets.size();
    return use.waiver.ceilings && !use.states.empty() && !use.falls_short && !use.raises_budget &&
           sees_its_targets && request_.saw_everything;
  }

  /// A waiver whose causes are written anew passes its reason and its grants on.
  void take_over(const check::WaiverUse& use) {
    const Waiver& old = use.waiver;
    const bool is_in_file = old.file != contract_.file;
    const auto is_new = [&](const Waiver& state) { return is_new_.contains(check::decision_key(state)); };
    const bool is_accepted_again = !use.states.empty() && std::ranges::all_of(use.states, is_new) &&
                                   (!old.target.empty() || contract_.targets.size() == 1);
    if (request_.prunes && use.is_needless) {
      if (is_in_file) {
        choice_.edits.push_back({{old.position}});
        choice_.pruned.push_back(old);
      } else {
        choice_.remaining +=
            fmt::format("still to do: remove the waiver at {}:{}, which no supported release needs\n",
                        old.file, old.position.line);
      }
    }
    if (!is_in_file || (!is_accepted_again && !can_be_rewritten(use))) return;
    choice_.rewritten += is_accepted_again ? 0 : 1;
    for (const Waiver& state : use.states) {
      contract::WaiverEdit& edit =
          edits_.try_emplace(check::decision_key(state), contract::WaiverEdit{.added = state}).first->second;
      edit.added->reason = with_reason(edit.added->reason, old.reason);
      if (&state != &use.states.front()) continue;
      edit.replaced.push_back(old.position);
      for (const auto& [release, bytes] : old.grants) {
        if (!contract_.retired.contains(release)) edit.added->grants[release] += bytes;
      }
    }
  }

  static constexpr std::size_t most_apps_named = 12;

  const Request& request_;
  const check::CheckResult& result_;
  const contract::Contract& contract_;
  std::map<check::DecisionKey, contract::WaiverEdit> edits_;
  std::set<check::DecisionKey> is_new_;
  Choice choice_;
};

}  // namespace

Choice choose(const Request& request, const check::CheckResult& result, const contract::Contract& contract) {
  return Chooser(request, result, contract).choose();
}

}  // namespace memcontract::accept
