#include "checker/check/check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/check/rules.hpp"

namespace memcontract::check {
namespace {

std::string abi_text(const model::Abi& abi) {
  return fmt::format("{} with {}-byte pointers, {}-endian", abi.architecture, abi.pointer_size,
                     abi.big_endian ? "big" : "little");
}

void check_releases_present(const TargetInput& input, bool baseline_optional, Ledger& ledger) {
  const contract::Target& target = *input.target;
  for (const OtherRelease& release : input.other_releases) {
    const auto stray = std::ranges::find_if(release.targets, [&](const std::string& name) {
      return std::ranges::count(ledger.contract().targets, name, &contract::Target::name) == 0;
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
  if (input.baselines.empty() && !baseline_optional) {
    ledger.problem(
        ledger.at(target.position,
                  fmt::format("target '{}' has no baseline of a supported release; freeze one with "
                              "`memcontract baseline RELEASE`, or check budgets alone with --no-baseline",
                              target.name)));
  }
}

void tell_elf_limits(const Build& build, const TargetSummary& summary, Ledger& ledger) {
  const model::Snapshot& snapshot = build.snapshot();
  if (summary.covered_types > 0) {
    ledger.note({.message = "an ELF file shows no allocation sites: only types that the contract names or a "
                            "release covered are checked, and by their exact size"});
  } else if (snapshot.problems.empty()) {
    ledger.problem({.message =
                        "no type is covered, because an ELF file shows no allocation sites; name types "
                        "under `types` (`\"*\": {}` names them all), or give the target a `build`"});
  }
  if (std::ranges::any_of(snapshot.types, [](const model::Type& type) { return type.padding.has_value(); })) {
    ledger.note(
        {.message = "an ELF file does not show every field that padding moved; that needs a `build`"});
  }
}

TargetSummary survey(const Build& build, Ledger& ledger) {
  const model::Snapshot& snapshot = build.snapshot();
  for (const model::Problem& problem : snapshot.problems)
    ledger.problem({problem.file, problem.line, problem.message});
  for (const model::Problem& function : snapshot.unread)
    ledger.note({function.file, function.line, "not covered, because clang cannot read " + function.message});
  TargetSummary summary = {
      .heap = build.heap().name, .types = snapshot.types.size(), .sources = snapshot.coverage.sources};
  for (const model::Type& type : snapshot.types) {
    const bool covered = build.covers(type);
    summary.covered_types += covered ? 1 : 0;
    if (type.certified) continue;
    if (const Terms terms = build.terms(type); covered || terms.budget() || terms.frozen) {
      ledger.problem(
          {type.file, type.line,
           fmt::format("the compiler did not confirm the layout of '{}'{}", type.name,
                       summary.sources
                           ? ""
                           : ": it holds a class that the debug information only declares; build with "
                             "-femit-class-debug-always (GCC) or -fstandalone-debug (Clang)")});
    }
  }
  summary.apis = snapshot.apis.size();
  summary.bounded_apis = std::ranges::count(snapshot.apis, true, &model::Api::bounded);
  summary.known_sites = std::ranges::count(snapshot.allocations, true, &model::Allocation::known);
  summary.unknown_sites = snapshot.allocations.size() - summary.known_sites;
  if (!summary.sources) {
    tell_elf_limits(build, summary, ledger);
  } else if (summary.covered_types == 0 && snapshot.problems.empty()) {
    ledger.note({.message = "no type is covered: name types under `types`, or list the firmware's allocator "
                            "under `allocators`"});
  }
  return summary;
}

std::vector<RamUse> ram_in_use(const model::Snapshot& snapshot, const std::vector<Limit>& limits) {
  std::vector<RamUse> uses;
  const auto add = [&](const char* kind, const std::string& subject, Bytes bytes, bool bounded) {
    const Limit* limit = find_limit(limits, kind, subject);
    uses.push_back(
        {kind, subject, bytes, bounded, limit != nullptr ? std::optional(limit->budget) : std::nullopt});
  };
  if (snapshot.static_ram) add("static-ram", static_ram_subject, snapshot.static_ram->bytes, true);
  for (const model::Stack& stack : snapshot.stacks) add("stack", stack.name, stack.bytes, stack.bounded);
  return uses;
}

TargetSummary check_target(const TargetInput& input, bool baseline_optional, Ledger& ledger) {
  const contract::Target& target = *input.target;
  ledger.begin_target(target.name);
  const Build build(input.snapshot, target.types, target.heap, ledger.contract().allocators);
  TargetSummary summary = survey(build, ledger);
  summary.name = target.name;
  check_releases_present(input, baseline_optional, ledger);

  Releases releases;
  prove::CodeComparer comparer(input.snapshot, ledger.contract(), target.heap);
  for (const Baseline& baseline : input.baselines) {
    // A build of which nothing could be read has no ABI to compare.
    if (input.snapshot.types.empty() && !input.snapshot.problems.empty()) break;
    if (std::string mismatch = baseline_mismatch(baseline, target, input.snapshot); !mismatch.empty()) {
      ledger.problem({baseline.file, 0, std::move(mismatch)});
      continue;
    }
    Release& release = releases.emplace_back(baseline, build);
    for (const contract::Rework& group : ledger.contract().groups) {
      if (is_before_rework(group, release.then, build)) release.reworks.push_back(&group);
    }
    compare_code(release, comparer);
    summary.releases.push_back(baseline.release);
  }
  const std::vector<Limit> limits = limits_of(ledger.contract(), target, input.snapshot);
  for (const Release& release : releases) {
    check_growth(release, ledger);
    if (release.code) {
      check_code(release, ledger);
    } else {
      check_linear_sites(release, ledger);
      check_api_requests(release, ledger);
    }
    check_apis_kept(release, ledger);
    check_ram_growth(release, target, ledger);
    check_limits_kept(release, limits, ledger);
    check_frozen(release, ledger);
    check_promises(release, ledger);
    check_generations(release, ledger);
    check_coverage(release, ledger);
  }
  check_padding(build, ledger);
  check_raw_allocations(build, ledger);
  check_budgets(build, releases, ledger);
  check_api_promises(build, limits, ledger);
  check_ram_promises(build, target, releases, limits, ledger);
  check_groups(build, releases, ledger);
  summary.apps = check_workloads(input, releases, ledger);
  summary.room = room_left(build, releases);
  summary.ram = ram_in_use(input.snapshot, limits);
  return summary;
}

void check_waivers_used(const std::vector<TargetSummary>& checked, bool against_ref, Ledger& ledger) {
  const contract::Contract& contract = ledger.contract();
  ledger.begin_target("");
  const auto report = [&](const contract::Waiver& waiver) {
    const bool in_view = waiver.target.empty()
                             ? checked.size() == contract.targets.size()
                             : std::ranges::count(checked, waiver.target, &TargetSummary::name) != 0;
    if (ledger.is_used(waiver) || !in_view || (waiver.rule == "contract-loosened" && !against_ref)) return;
    const Remark place = ledger.at(waiver.position, "");
    Finding finding = {
        .rule = "waiver-unused",
        .subject = waiver.subject,
        .file = place.file,
        .line = place.line,
        .message = fmt::format("the {} waiver for '{}' covers nothing", waiver.rule, waiver.subject),
        .help = {"remove it, so that it cannot hide a later change"}};
    for (const std::string& release : waiver.releases) {
      const auto has = [&](const TargetSummary& target) {
        return std::ranges::count(target.releases, release) != 0;
      };
      if (std::ranges::none_of(checked, has))
        finding.details.push_back({.message = release + " is no supported release"});
    }
    ledger.report(std::move(finding), {{waiver.subject}});
  };
  // A waiver of this very rule is used only by the findings about the others.
  for (const bool own_rule : {false, true}) {
    for (const contract::Waiver& waiver : contract.waivers) {
      if ((waiver.rule == "waiver-unused") == own_rule) report(waiver);
    }
  }
}

}  // namespace

std::string baseline_mismatch(const Baseline& baseline, const contract::Target& target,
                              const model::Snapshot& snapshot) {
  if (baseline.target != target.name) {
    return fmt::format("this baseline is of target '{}', not '{}'", baseline.target, target.name);
  }
  if (baseline.snapshot.abi != snapshot.abi) {
    return fmt::format("release {} is of another ABI: it was built for {}, and this build for {}",
                       baseline.release, abi_text(baseline.snapshot.abi), abi_text(snapshot.abi));
  }
  if (!baseline.snapshot.problems.empty()) {
    return fmt::format("release {} was not measured in full: {}", baseline.release,
                       baseline.snapshot.problems.front().message);
  }
  return {};
}

CheckResult check(const contract::Contract& contract, const std::vector<TargetInput>& inputs,
                  bool baseline_optional, const std::function<void(Ledger&)>& report_loosenings) {
  Ledger ledger(contract);
  if (report_loosenings) report_loosenings(ledger);
  std::vector<TargetSummary> targets;
  targets.reserve(inputs.size());
  for (const TargetInput& input : inputs) targets.push_back(check_target(input, baseline_optional, ledger));
  ledger.begin_target("");
  check_reserve(ledger);
  // What could not be measured may be what a waiver is for.
  if (!ledger.has_problems()) check_waivers_used(targets, report_loosenings != nullptr, ledger);
  CheckResult result = ledger.finish();
  result.targets = std::move(targets);
  return result;
}

}  // namespace memcontract::check
