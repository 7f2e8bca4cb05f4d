#include "checker/check/survey.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/check/advice.hpp"
#include "checker/check/room.hpp"
#include "checker/check/script_tally.hpp"

namespace memcontract::check {
namespace {

std::size_t covered_types(const Build& build) {
  return std::ranges::count_if(build.snapshot().types, [&](const Type& type) { return build.covers(type); });
}

void report_unconfirmed_layouts(const CurrentBuild& build, Ledger& ledger) {
  const std::string_view remedy =
      build.snapshot().coverage.sources
          ? ""
          : ": it holds a class that the debug information only declares; build with "
            "-femit-class-debug-always (GCC) or -fstandalone-debug (Clang)";
  for (const Type& type : build.snapshot().types) {
    if (type.certified) continue;
    const Promised promised = build.promised(type);
    if (build.covers(type) || promised.budget() || promised.frozen) {
      ledger.problem({type.file, type.line,
                      fmt::format("the compiler did not confirm the layout of '{}'{}", type.name, remedy)});
    }
  }
}

void report_limits_of_elf(const CurrentBuild& build, Ledger& ledger) {
  const Contract& contract = build.contract;
  if (covered_types(build) > 0) {
    ledger.note({.message = "an ELF file shows no allocation sites: only types that the contract names or a "
                            "release covered are checked, and by their exact size"});
  }
  if (std::ranges::any_of(build.snapshot().types, [](const Type& type) { return type.padding.has_value(); }))
    ledger.note(
        {.message = "an ELF file does not show every field that padding moved; that needs a `build`"});
  if (!contract.apis.empty() || !contract.api_headers.empty())
    ledger.problem(ledger.at(
        contract.apis.empty() ? contract.api_headers.front().position : contract.apis.front().position,
        "APIs are measured from sources, and this target has no `build`"));
  if (!build.target.stack.empty())
    ledger.problem(ledger.at(build.target.stack.front().position,
                             "stack is measured from sources, and this target has no `build`"));
}

void report_unmeasured_apps(const CurrentBuild& build, Ledger& ledger) {
  std::size_t skipped = 0;
  for (const contract::Workload* workload : build.workloads()) {
    const model::WorkloadRun* run = build.snapshot().find_workload(workload->name);
    if (!build.has_run(*workload)) {
      ledger.waivers().excuse(workload->name);
      ledger.waivers().excuse(std::string(contract::all_apps));
      ++skipped;
    } else if (run != nullptr && !run->heap.complete) {
      ledger.problem(
          ledger.at(workload->position, fmt::format("workload '{}' was not measured in full: {}",
                                                    workload->name, fmt::join(run->heap.problems, "; "))));
    }
  }
  if (skipped > 0) ledger.skip(fmt::format("{} of the workloads", skipped));
}

void report_skipped_heaps(const CurrentBuild& build, Ledger& ledger) {
  if (!build.snapshot().problems.empty()) return;
  for (const contract::HeapPromise& heap : build.target.heaps) {
    if (build.snapshot().find_heap(heap.name) != nullptr) continue;
    ledger.waivers().excuse(heap.name);
    ledger.skip(fmt::format("heap '{}'", heap.name), "its run was skipped");
  }
}

void report_link(const CurrentBuild& build, Ledger& ledger) {
  const Snapshot& snapshot = build.snapshot();
  const auto unlinked = std::ranges::count_if(snapshot.allocations, &Allocation::unlinked);
  if (const auto& found = snapshot.provenance.found_elf; !found.empty() && unlinked > 0) {
    ledger.note({.message = fmt::format("not covered, because {} beside the database lacks their code: {}",
                                        found.filename().string(),
                                        support::count_text(unlinked, "allocation site"))});
  }
  for (const model::AllocatorInUse& allocator : snapshot.provenance.allocators) {
    if (!allocator.refutes_contract) continue;
    ledger.note(ledger.at(
        build.target.position,
        fmt::format(
            "sizes for {}() are compared exactly, since it charges for growth that its heap model absorbs; "
            "its blocks follow `heap: {}`",
            allocator.name, allocator.model.text())));
  }
}

void report_inexact_prices(const CurrentBuild& build, Ledger& ledger) {
  const contract::Prices* promise = build.contract.prices_of(build.target);
  const std::optional<model::PriceList>& prices = build.snapshot().prices;
  if (promise == nullptr) return;
  if (prices && !prices->inexact.empty())
    ledger.note(ledger.at(promise->position, "a higher price is only a warning, since " + prices->inexact));
  if (prices || !build.snapshot().problems.empty()) return;
  ledger.skip("the prices");
  for (const Waiver& waiver : build.contract.waivers) {
    if (waiver.rule == rule_of(RuleId::price_grew).name) ledger.waivers().use(waiver);
  }
}

bool covers_something(const Build& build) {
  const Snapshot& snapshot = build.snapshot();
  const auto is_paid = [&](const Allocation& site) {
    return !build.is_internal(site) && !site.is_out_of_scope() && !build.is_of_internal_type(site);
  };
  const auto is_held = [&](const Type& type) {
    const Promised promised = build.promised(type);
    return build.covers(type) || promised.budget() || promised.frozen;
  };
  return !snapshot.apis.empty() || !snapshot.stacks.empty() ||
         std::ranges::any_of(snapshot.allocations, is_paid) || std::ranges::any_of(snapshot.types, is_held);
}

std::string nothing_covered_text(const CurrentBuild& build) {
  if (!build.snapshot().coverage.sources) {
    return "no type is covered, because an ELF file shows no allocation sites; name types under `types` "
           "(`\"*\": {}` names them all), or give the target a `build`";
  }
  const std::string text = std::string(nothing_covered) + "; ";
  if (const auto& calls = build.snapshot().unlisted; !calls.empty())
    return text + fmt::format("{} looks like an allocator: add `{}`", callee_text(calls.front()),
                              allocator_entry(calls.front()));
  return text + "list the firmware's allocator under `allocators`, or name types under `types`";
}

std::vector<RamUse> ram_in_use(const CurrentBuild& build) {
  std::vector<RamUse> uses;
  if (const auto& ram = build.snapshot().static_ram)
    uses.push_back(
        {.kind = LimitKind::static_ram, .subject = model::static_ram_subject, .bytes = ram->bytes});
  for (const model::Stack& stack : build.snapshot().stacks)
    uses.push_back(
        {.kind = LimitKind::stack, .subject = stack.name, .bytes = stack.bytes, .bounded = stack.bounded});
  for (RamUse& use : uses) {
    if (const Limit* limit = model::find_limit(build.limits, use.kind, use.subject))
      use.budget = limit->budget;
  }
  return uses;
}

std::vector<HeapUse> heaps_given(const CurrentBuild& build, const Releases& releases) {
  std::vector<HeapUse> heaps;
  for (const model::Heap& heap : build.snapshot().heaps) {
    HeapUse& use = heaps.emplace_back(HeapUse{heap});
    for (const Release& release : releases) {
      if (const model::Heap* was = release.heap_then(heap)) use.releases.emplace_back(release.name, *was);
    }
  }
  return heaps;
}

std::vector<AppSummary> apps_that_ran(const CurrentBuild& build, const Releases& releases) {
  std::vector<AppSummary> apps;
  for (const contract::Workload* workload : build.workloads()) {
    const model::WorkloadRun* run = build.snapshot().find_workload(workload->name);
    if (run == nullptr) continue;
    AppSummary& app = apps.emplace_back(AppSummary{workload->name, workload->budget, run->heap});
    for (const Release& release : releases) {
      const model::WorkloadRun* was = release.then.snapshot().find_workload(workload->name);
      if (run->heap.complete && was != nullptr && was->heap.complete)
        app.releases.push_back({release.name, build.contract.reserve.grant(release.name), was->heap});
    }
  }
  return apps;
}

std::string why_unscanned(const CurrentBuild& build, const contract::Workload& workload) {
  if (!build.has_run(workload)) return "it was skipped";
  if (!workload.fit) return "it no longer has `fit`";
  const model::WorkloadRun* run = build.snapshot().find_workload(workload.name);
  if (run != nullptr && !run->heap.complete) return fmt::format("{}", fmt::join(run->heap.problems, "; "));
  const auto failure = build.input.fit_failures.find(workload.name);
  return failure != build.input.fit_failures.end() ? failure->second : "the build was not measured in full";
}

std::vector<FitSummary> fits_beside(const Release& release) {
  std::vector<FitSummary> fits;
  for (const contract::Workload* workload : release.now.workloads()) {
    const model::Fit* was = release.then.snapshot().find_fit(workload->name);
    if (was == nullptr) continue;
    FitSummary& fit = fits.emplace_back(FitSummary{workload->name, release.name, was->safe_heap});
    fit.grant = release.now.contract.reserve.grant(release.name);
    if (const AppScan* scan = release.scan_of(*workload)) {
      fit.sizes = scan->sizes;
      fit.failed_at = scan->failed_at;
    } else {
      fit.unmeasured = why_unscanned(release.now, *workload);
    }
  }
  return fits;
}

/// A compiler's headers, a system's packages and memcontract's recorder are outside the repository too, and
/// are no secret.
bool is_published(const CurrentBuild& build, const std::string& file) {
  const std::string path = (build.contract.root / file).lexically_normal();
  const bool is_packaged =
      path.starts_with("/usr/share/") || path.find("/runtime-stub/") != std::string::npos;
  if (is_packaged && model::is_outside_project(file)) return true;
  return std::ranges::any_of(build.snapshot().provenance.toolchain_folders,
                             [&](const std::string& folder) { return path.starts_with(folder + '/'); });
}

std::optional<Lapse> lapse_of(const Release& release) {
  const CurrentBuild& build = release.now;
  Lapse lapse = {.file = release.baseline.file, .measures = release.baseline.set_aside};
  const Snapshot& then = release.then.snapshot();
  if (build.contract.has_engine(build.target) && then.coverage.sources && !then.can_run())
    lapse.measures.emplace_back("scripts");
  for (const compare::CodePlace& place : release.changes.set_aside) {
    if (release.both_read(place.file)) lapse.functions.push_back(place.function + "()");
  }
  std::ranges::copy_if(release.changes.exposed_files, std::back_inserter(lapse.exposed_files),
                       [&](const std::string& file) { return !is_published(build, file); });
  const bool is_whole = lapse.measures.empty() && lapse.functions.empty() && lapse.exposed_files.empty();
  return is_whole ? std::nullopt : std::optional(std::move(lapse));
}

void report_private_sizes(const CurrentBuild& build, Ledger& ledger) {
  if (build.snapshot().provenance.is_git_silent) ledger.note({.message = std::string(git_is_silent)});
  std::set<std::string> functions;
  for (const Allocation& site : build.snapshot().allocations) {
    if (site.reads_private_data) functions.insert(site.function + "()");
  }
  for (const Api& api : build.snapshot().apis) {
    if (api.reads_private_data) functions.insert(api.name + "()");
  }
  if (functions.empty()) return;
  ledger.note(
      {.message = "not covered, because only the length of private data is kept: what it decides in " +
                  first_few({functions.begin(), functions.end()}, 1)});
}

}  // namespace

void report_unmeasured(const CurrentBuild& build, Ledger& ledger) {
  const Snapshot& snapshot = build.snapshot();
  for (const model::Problem& problem : snapshot.problems)
    ledger.problem({problem.file, problem.line, problem.message});
  for (const model::Problem& function : snapshot.unread)
    ledger.note({function.file, function.line, "not covered, because clang cannot read " + function.message});
  report_unconfirmed_layouts(build, ledger);
  if (!snapshot.coverage.sources) report_limits_of_elf(build, ledger);
  if (build.target.static_ram && !snapshot.static_ram) {
    ledger.problem(
        ledger.at(build.target.static_ram->position,
                  fmt::format("static RAM is read from the linked program; give target '{}' an `elf`",
                              build.target.name)));
  }
  for (const auto& [file, line, message] : build.input.notes) ledger.note({file, line, message});
  report_private_sizes(build, ledger);
  report_unmeasured_apps(build, ledger);
  report_skipped_heaps(build, ledger);
  report_link(build, ledger);
  report_inexact_prices(build, ledger);
}

void report_missing_baselines(const TargetInput& input, Purpose purpose, Ledger& ledger) {
  const Target& target = *input.target;
  for (const OtherRelease& release : input.other_releases) {
    const auto stray = std::ranges::find_if(release.targets, [&](const std::string& name) {
      return std::ranges::count(ledger.contract().targets, name, &Target::name) == 0;
    });
    const std::string text =
        fmt::format("release {} has no baseline for target '{}'", release.name, target.name);
    if (stray == release.targets.end()) {
      ledger.note({.message = text});
    } else {
      ledger.problem(
          ledger.at(target.position,
                    fmt::format("{}, but one for '{}', which the contract lacks; if the target was renamed, "
                                "rename its files and the \"target\" in them, or else retire the release",
                                text, *stray)));
    }
  }
  if (input.baselines.empty() && purpose == Purpose::gate) {
    ledger.problem(
        ledger.at(target.position,
                  fmt::format("target '{}' has no baseline of a supported release; freeze one with "
                              "`memcontract baseline RELEASE`, or check budgets alone with --no-baseline",
                              target.name)));
  }
}

void report_nothing_covered(const CurrentBuild& build, const Releases& releases, Purpose purpose,
                            Ledger& ledger) {
  if (!build.snapshot().problems.empty() || covers_something(build)) return;
  // An ELF file cannot show that the last allocation has gone, as sources can.
  const bool has_sources = build.snapshot().coverage.sources;
  const auto covered_then = [](const Release& release) { return covers_something(release.then); };
  const bool holds_ram_or_apps = build.target.static_ram || !build.target.heaps.empty() ||
                                 !build.workloads().empty() || !build.contract.engine.driver.empty() ||
                                 build.contract.prices_of(build.target) != nullptr;
  const bool counts_cells =
      has_sources && std::ranges::any_of(build.contract.allocators, &contract::Allocator::counts_cells);
  if (holds_ram_or_apps || counts_cells || (has_sources && std::ranges::any_of(releases, covered_then)))
    return;
  if (purpose == Purpose::freeze && has_sources) {
    ledger.note({.message = nothing_covered_text(build)});
  } else {
    ledger.problem({.message = nothing_covered_text(build)});
  }
}

TargetSummary summarise(const CurrentBuild& build, const Releases& releases) {
  const Snapshot& snapshot = build.snapshot();
  TargetSummary summary = {.name = build.target.name,
                           .heap = build.heap().name,
                           .types = snapshot.types.size(),
                           .covered_types = covered_types(build),
                           .apis = snapshot.apis.size(),
                           .sources = snapshot.coverage.sources,
                           .room = room_left(build, releases),
                           .heaps = heaps_given(build, releases),
                           .ram = ram_in_use(build),
                           .apps = apps_that_ran(build, releases)};
  summary.bounded_apis = std::ranges::count_if(snapshot.apis, &Api::bounded);
  summary.known_sites = std::ranges::count_if(snapshot.allocations, &Allocation::known);
  summary.unknown_sites = snapshot.allocations.size() - summary.known_sites;
  for (const Release& release : releases) {
    summary.releases.push_back(release.name);
    if (auto lapse = lapse_of(release)) summary.lapses[release.name] = std::move(*lapse);
    if (const Bytes grant = build.contract.reserve.grant(release.name); grant > 0)
      summary.grants[release.name] = grant;
    std::ranges::move(fits_beside(release), std::back_inserter(summary.fits));
    if (auto tally = tally_of_scripts(release)) summary.scripts.push_back(std::move(*tally));
  }
  return summary;
}

}  // namespace memcontract::check
