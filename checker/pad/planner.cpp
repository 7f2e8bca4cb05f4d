#include "checker/pad/planner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

#include "checker/pad/choice.hpp"
#include "checker/pad/spending.hpp"
#include "checker/pad/verifier.hpp"
#include "checker/project/baselines_folder.hpp"
#include "checker/project/measuring.hpp"
#include "checker/support/error.hpp"
#include "contract/header.hpp"
#include "contract/source.hpp"

namespace memcontract::pad {
namespace {

constexpr double usual_allowance = 3;
constexpr int usual_headroom = 25;
/// After so many plans that cost more than was reckoned, only free room is bought.
constexpr int most_corrections = 6;

template <class Number>
std::optional<Number> read_percentage(const std::string& text, Number most) {
  Number percent = 0;
  const auto read = std::from_chars(text.data(), text.data() + text.size(), percent);
  std::string rest = read.ptr;
  std::erase(rest, ' ');
  const bool is_percentage = read.ec == std::errc() && (rest.empty() || rest == "%");
  return is_percentage && percent >= 0 && percent <= most ? std::optional(percent) : std::nullopt;
}

/// Heaps, static RAM and stacks play no part in a plan.
contract::Target only_types_of(const contract::Target& target) {
  contract::Target bare = target.unlinked();
  bare.stack.clear();
  return bare;
}

class Planner {
 public:
  Planner(const contract::Contract& contract, const contract::Target& padded, const check::Build& unpadded,
          Trial& trial, const PlanRequest& request)
      : contract_(contract),
        target_(padded),
        trial_(trial),
        sizes_(unpadded),
        records_(extract::find_declarations(extract::request_for(contract, padded))),
        candidates_(sizes_, contract, records_,
                    [&](const std::string& file) { return trial.may_edit(file); }),
        plan_{.target = padded.name, .allow = request.allow, .headroom = request.headroom},
        counts_(sizes_) {
    const std::vector<model::Baseline> supported = project::read_baselines(contract, padded);
    choice_ =
        choose_types(sizes_, candidates_, padded, supported.empty() ? nullptr : &supported.back(), request);
    if (!supported.empty()) newest_release_ = supported.back().release;
    if (!plan_.allow && !plan_.headroom && !choice_.is_only_upkeep) {
      if (request.names.empty()) plan_.allow = usual_allowance;
      if (!request.names.empty()) plan_.headroom = usual_headroom;
    }
    apps_.emplace(contract, padded, unpadded.snapshot(), request.traces, plan_.notes);
    count_blocks();
    read_history();
  }

  Planned plan() {
    Verifier verifier(contract_, sizes_, choice_.candidates, trial_, *apps_);
    Sizing sizing;
    std::optional<Sizing> last;
    for (int corrections = 0;;) {
      sizing = spend({.sizes = sizes_,
                      .candidates = candidates_,
                      .counts = counts_,
                      .updates = updates_,
                      .headroom = plan_.headroom,
                      .limits = limits(),
                      .buys_only_free_room = payers_.empty() || corrections == most_corrections},
                     choice_.open, choice_.kept);
      if (std::optional<Blame> blame = verifier.verify(sizing)) {
        choice_.reject(*blame->type, std::move(blame->reason));
      } else if (!learn_from(verifier.runs, sizing) || corrections == most_corrections) {
        break;
      } else {
        corrections = sizing == last ? most_corrections : corrections + 1;
        last = sizing;
      }
    }
    plan_.files_compiled = trial_.files_compiled();
    plan_.scripts_compared = verifier.scripts_compared();
    return describe(sizing, verifier.runs);
  }

 private:
  /// The contract's own apps and traces set the price. Without any, each script does.
  void count_blocks() {
    const std::vector<App>& all = apps_->all;
    for (const bool wants_workloads : {true, false}) {
      for (std::size_t number = 0; number < all.size(); ++number) {
        const AppRun& run = apps_->unpadded_runs[number];
        if (all[number].is_workload != wants_workloads || !run.has_ended) continue;
        payers_.push_back(number);
        counts_.add_app(run.peak);
      }
      if (!payers_.empty()) return;
    }
  }

  void read_history() {
    contract::Contract with_retired = contract_;
    with_retired.retired.clear();
    std::vector<model::Baseline> releases = project::read_baselines(with_retired, target_);
    if (releases.size() > 1 && contract_.has_engine(target_)) apps_->run_on_releases(releases);
    updates_ = past_updates(sizes_, releases);
  }

  [[nodiscard]] std::optional<std::vector<Bytes>> limits() const {
    if (!plan_.allow) return std::nullopt;
    std::vector<Bytes> most = counts_.peaks();
    for (Bytes& peak : most) peak = static_cast<Bytes>(static_cast<double>(peak) * *plan_.allow / 100);
    return most;
  }

  /// Corrects the counts. True if an app is past its limit, and less could be bought.
  bool learn_from(const std::vector<AppRun>& runs, const Sizing& sizing) {
    const std::optional<std::vector<Bytes>> most = limits();
    std::vector<const Peak*> peaks(payers_.size());
    bool is_too_dear = false;
    for (std::size_t app = 0; app < payers_.size(); ++app) {
      const AppRun& run = runs[payers_[app]];
      if (!run.has_ended) continue;
      peaks[app] = &run.peak;
      is_too_dear = is_too_dear || (most && run.peak.bytes - counts_.peaks()[app] > (*most)[app]);
    }
    counts_.correct(sizing, peaks);
    return is_too_dear &&
           std::ranges::any_of(choice_.open, [&](const Type* type) { return sizing.pads(*type); });
  }

  /// By payer.
  [[nodiscard]] std::vector<model::PayingApp> paying_apps(const Sizing& sizing,
                                                          const std::vector<AppRun>& runs) const {
    const std::vector<Bytes> reckoned = counts_.prices(sizing);
    std::vector<model::PayingApp> paying;
    paying.reserve(payers_.size());
    for (std::size_t app = 0; app < payers_.size(); ++app) {
      const App& payer = apps_->all[payers_[app]];
      const AppRun& run = runs[payers_[app]];
      const Bytes peak = counts_.peaks()[app];
      paying.push_back({.name = payer.name,
                        .script = payer.name.empty() ? payer.script->text : "",
                        .peak = peak,
                        .price = run.has_ended ? run.peak.bytes - peak : reckoned[app],
                        .is_measured = run.has_ended});
    }
    return paying;
  }

  /// Gives the payers that the plan shows: every app, or else two of the thousands of scripts.
  std::vector<std::size_t> add_apps(const std::vector<model::PayingApp>& paying) {
    std::vector<std::size_t> shown(paying.size());
    std::iota(shown.begin(), shown.end(), 0);
    std::ranges::stable_sort(shown, std::greater{}, [&](std::size_t app) { return paying[app].percent(); });
    const bool are_scripts = !shown.empty() && !apps_->all[payers_.front()].is_workload;
    if (are_scripts) shown = {shown.front(), shown[shown.size() / 2]};
    for (const std::size_t app : shown) plan_.apps.push_back(paying[app]);
    if (are_scripts) {
      plan_.apps.front().name = "dearest script";
      plan_.apps.back().name = "median script";
    }
    return shown;
  }

  /// `before` has the padding of its members, and `after` its own too.
  [[nodiscard]] model::PlannedType planned_type(const Type& type, const Sizing& before, const Sizing& after,
                                                const std::vector<std::size_t>& moments) const {
    const auto why_kept = choice_.why_kept.find(&type);
    model::PlannedType planned = {
        .name = type.name,
        .key = choice_.candidates.at(&type).key,
        .file = support::project_path(choice_.candidates.at(&type).declaration->file, contract_.root),
        .line = type.line,
        .size = type.size,
        .budget = sizes_.size(type, after),
        .room = sizes_.size(type, after) - sizes_.used(type, after),
        .growths = static_cast<int>(std::ranges::count_if(
            updates_, [&](const Update& update) { return update.growth.contains(&type); })),
        .kept = why_kept == choice_.why_kept.end() ? "" : why_kept->second,
        .is_paid_for = choice_.released.contains(&type)};
    // The line of a `#line` directive is of no use in the real file.
    if (planned.file != type.file) planned.line = 0;
    for (const Allocation* site : sizes_.sites(type))
      planned.block_price =
          std::max(planned.block_price, sizes_.price(*site, after) - sizes_.price(*site, before));
    std::map<std::size_t, double> rises = counts_.rises(sizes_.enlarged_sites(type), before, after);
    for (const std::size_t moment : moments) planned.prices.push_back(std::llround(rises[moment]));
    return planned;
  }

  [[nodiscard]] std::string why_not_bought(const Type& type) const {
    if (const std::optional<Bytes> budget = sizes_.build.promised(type).budget();
        budget && (*budget <= type.size || *budget % type.align != 0))
      return fmt::format("its budget of {} in the contract leaves no aligned room", *budget);
    if (!plan_.allow) return "no room fits the headroom and the budgets";
    return payers_.empty() ? "its room has a price, and there are no counts"
                           : "its room costs more than is allowed";
  }

  void add_notes() {
    if (plan_.allow && payers_.empty()) {
      plan_.notes.emplace_back(
          "There are no counts, so only free room is bought. Give the contract an engine or `workloads`, or "
          "pass --trace; --headroom needs none.");
    }
    if (plan_.allow && !plan_.apps.empty() && plan_.apps.front().percent() > *plan_.allow)
      plan_.notes.emplace_back("The budgets that are kept cost more than is allowed.");
    if (contract_.targets.size() > 1 && !plan_.types.empty()) {
      plan_.notes.emplace_back(
          "Budgets that differ between targets reach the compiler through `memcontract header` or "
          "memcontract_enforce().");
    }
    const auto is_new_cost = [](const model::PlannedType& type) {
      return type.block_price > 0 && !type.is_paid_for;
    };
    if (!newest_release_.empty() && std::ranges::any_of(plan_.types, is_new_cost)) {
      plan_.notes.push_back(
          fmt::format("Apps of release {} have not paid for this padding, so `check` will fail until you "
                      "`accept` it, with a grant.",
                      newest_release_));
    }
  }

  Planned describe(const Sizing& sizing, const std::vector<AppRun>& runs) {
    const std::vector<model::PayingApp> paying = paying_apps(sizing, runs);
    const std::vector<std::size_t> peak_moments = counts_.peak_moments(sizing);
    std::vector<std::size_t> moments = add_apps(paying);
    for (std::size_t& app : moments) app = peak_moments[app];
    std::vector<const Type*> padded;
    for (const auto& [type, candidate] : choice_.candidates) {
      if (sizing.pads(*type)) padded.push_back(type);
      if (!sizing.pads(*type)) choice_.left_alone[type] = why_not_bought(*type);
    }
    Sizing budgets;
    std::map<const Type*, model::PlannedType> by_name;
    for (const Type* type : sizes_.inner_first(std::move(padded))) {
      const Sizing before = budgets;
      budgets.budgets[type] = sizes_.size(*type, sizing);
      by_name[type] = planned_type(*type, before, budgets, moments);
    }
    Planned planned = {.pointer_size = sizes_.build.snapshot().abi.pointer_size};
    for (auto& [type, entry] : by_name) {
      plan_.types.push_back(std::move(entry));
      planned.declarations.push_back(*choice_.candidates.at(type).declaration);
    }
    for (const auto& [type, reason] : choice_.left_alone)
      plan_.left_alone.push_back(
          {type->name, type->file, type->line, reason, choice_.rejected.contains(type)});
    if (!paying.empty()) {
      const Bytes dearest = std::ranges::max(paying, {}, &model::PayingApp::price).price;
      plan_.reserve = compare_with_reserve(sizes_, counts_, budgets, updates_, dearest);
    }
    add_notes();
    planned.plan = std::move(plan_);
    return planned;
  }

  const contract::Contract& contract_;
  const contract::Target& target_;
  Trial& trial_;
  const Sizes sizes_;
  const extract::RecordsInSource records_;
  const Candidates candidates_;
  model::PaddingPlan plan_;
  Choice choice_;
  std::string newest_release_;
  std::optional<Apps> apps_;
  Counts counts_;
  std::vector<std::size_t> payers_;  ///< for each app of the counts, its number among all
  std::vector<Update> updates_;
};

}  // namespace

int read_headroom(const std::string& text) {
  if (const std::optional<int> percent = read_percentage(text, 1000)) return *percent;
  throw InputError("--headroom takes a whole percentage from 0% to 1000%, not " + contract::in_quotes(text));
}

double read_allowance(const std::string& text) {
  if (const std::optional<double> percent = read_percentage(text, 100.0)) return *percent;
  throw InputError("--allow takes a percentage from 0% to 100%, such as 2.5%, not " +
                   contract::in_quotes(text));
}

model::Snapshot measure_for_plan(const contract::Contract& contract, const contract::Target& target) {
  if (target.build.empty())
    throw InputError(fmt::format("{}: padding needs sources, and target '{}' has no `build`",
                                 contract.file.string(), target.name));
  model::Snapshot build = project::measure_target(contract, only_types_of(target));
  std::erase_if(build.problems, [&](const model::Problem& problem) {
    return std::ranges::count(target.elf, (contract.root / problem.file).lexically_normal()) != 0;
  });
  return build;
}

Planned plan_padding(const contract::Contract& contract, const ContractText& text,
                     const contract::Target& target, const model::Snapshot& today,
                     const PlanRequest& request) {
  const contract::Target bare = only_types_of(target);
  std::set<std::string> keys = contract::keys_with_own_header(contract);
  for (const auto& [key, budget] : text.added().at(target.name)) keys.insert(key);
  Trial trial(contract, bare, today, keys);
  const std::optional<model::Snapshot> switched_off =
      keys.empty() ? std::nullopt : std::optional(trial.measure());
  if (switched_off && !switched_off->problems.empty())
    throw InputError("the build cannot be measured without its padding: " +
                     switched_off->problems.front().message);
  const contract::Target& as_written = *contract::select_targets(text.unpadded(), target.name).front();
  check::Build unpadded(switched_off ? *switched_off : today, as_written.types, target.heap,
                        contract.allocators, contract);
  unpadded.drop_refuted_models(today);
  return Planner(contract, bare, unpadded, trial, request).plan();
}

FileChanges changes_for(const contract::Contract& contract, const ContractText& text,
                        const Planned& planned) {
  std::map<std::string, Budgets> budgets = text.added();
  Budgets& own = budgets[planned.plan.target] = {};
  std::vector<Wrap> wraps;
  for (std::size_t index = 0; index < planned.declarations.size(); ++index) {
    const model::PlannedType& type = planned.plan.types[index];
    own[type.key] = {type.budget, type.name};
    if (planned.declarations[index].key.empty())
      wraps.push_back(
          {&planned.declarations[index], type.key, contract::own_header_file(contract, type.key)});
  }
  return padded_project(contract, text, budgets, wraps, planned.pointer_size);
}

}  // namespace memcontract::pad
