// api-grew. It settles every API. An API that only grew through types and sites shares their causes and their
// waivers; the comparison has shown that it takes no more without them.

#include "checker/check/causes.hpp"
#include "checker/check/code_changes.hpp"
#include "checker/check/rules/catalogue.hpp"
#include "checker/check/site_growth.hpp"
#include "checker/check/told_findings.hpp"
#include "checker/check/type_growth.hpp"
#include "contract/names.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::check::rules {
namespace {

std::string growth_message(const Release& release, const compare::ApiGrowth& growth) {
  const model::Witness& witness = growth.witness;
  return fmt::format("{} takes {}{}, and took {} in release {}",
                     witness.calls.empty() ? "running the global constructors" : model::calls_text(witness),
                     bytes_text(growth.now), model::inputs_text(witness), growth.was, release.name);
}

/// A cause of an API's growth, with the waivers that accept it; none if it is not accepted.
struct Contribution {
  std::shared_ptr<const Cause> cause;
  WaiverList waivers;
};

/// For each grown site, what it contributes to any API above it; unset where allocation-grew does not report
/// it.
using SiteContributions = std::vector<std::optional<Contribution>>;

SiteContributions site_contributions(const Release& release, const Ledger& ledger) {
  SiteContributions all;
  for (const compare::SiteGrowth& site : release.changes.sites) {
    std::optional<Contribution>& own = all.emplace_back();
    if (!is_reportable(release, site)) continue;
    const std::shared_ptr<const Cause> cause = site_finding(release, site).cause;
    const Waiver* waiver = ledger.waiver_for(*cause->decision, release.name);
    own = {cause, waiver != nullptr ? WaiverList{waiver} : WaiverList()};
  }
  return all;
}

class ApiReporter {
 public:
  ApiReporter(const Release& release, const SiteContributions& sites, const compare::ApiGrowth& growth,
              Ledger& ledger)
      : release_(release),
        sites_(sites),
        growth_(growth),
        ledger_(ledger),
        was_(release.then.snapshot().find_api(growth.api.function)),
        now_(release.now.snapshot().find_api(growth.api.function)) {}

  void report() {
    const Remark responsible = {growth_.responsible.file, growth_.responsible.line,
                                fmt::format("{}() {}", growth_.responsible.function, growth_.what)};
    Finding finding{.about = ItemKind::api,
                    .subject = growth_.api.function,
                    .release = release_.name,
                    .was = growth_.was,
                    .now = growth_.now,
                    .cost_was = growth_.was,
                    .cost_now = growth_.now,
                    .file = growth_.api.file,
                    .line = growth_.api.line,
                    .message = growth_message(release_, growth_),
                    .details = {responsible},
                    .witness = growth_.witness};
    if (now_ != nullptr)
      finding.help = {fmt::format("`memcontract explain {}` shows who allocates what", now_->name)};
    const std::vector<Contribution> contributions = types_and_sites();
    const Cover cover =
        contributions.empty() ? blame_line(finding, responsible) : blame(finding, contributions);
    ledger_.report(std::move(finding), cover);
  }

 private:
  /// A waiver holds what the run took. What else could grow beneath it is held by the functions that changed.
  [[nodiscard]] Measure measure_for(const std::string& function) const {
    const bool has_bounds = was_ != nullptr && now_ != nullptr;
    Measure measure = {RuleId::api_grew,
                       names_of(release_, function),
                       {rise_figure(growth_.own_growth > 0 ? growth_.own_growth : growth_.now - growth_.was),
                        rise_figure(has_bounds ? now_->bytes - was_->bytes : 0, "bound")}};
    measure.figures.front().has_lost_bound = has_bounds && was_->bounded && !now_->bounded;
    measure.figures.back().is_implied = true;
    return measure;
  }

  [[nodiscard]] Measure own_measure() const {
    Measure measure = measure_for(growth_.api.function);
    const Bytes peak = std::max(growth_.now, now_ != nullptr ? now_->bytes : 0);
    measure.figures.emplace_back(size_figure(peak, peak)).kind = Measured::Kind::aside;
    return measure;
  }

  [[nodiscard]] std::vector<Contribution> types_and_sites() const {
    std::vector<Contribution> contributions;
    for (const std::size_t index : growth_.sites) {
      if (!sites_[index]) return {};
      contributions.push_back(*sites_[index]);
    }
    for (const model::TypeRef& ref : growth_.types) {
      for (const TypePair& pair : release_.types.pairs_of_now(*release_.now.snapshot().find(ref)))
        contributions.push_back(type_contribution(pair));
    }
    return contributions;
  }

  /// A type that is padded at allocation costs what it is promised, which its waiver has to reach too.
  [[nodiscard]] Contribution type_contribution(const TypePair& pair) const {
    const std::shared_ptr<const Cause> cause = growth_cause(release_, pair);
    if (!release_.now.promised(*pair.now).is_padded_at_allocation())
      return {cause, release_.waivers_of_size(pair, ledger_)};
    WaiverList waivers = release_.waivers_of_promises(pair, ledger_);
    if (!waivers.empty() || release_.now.promised(*pair.now).budget() <= pair.now->size)
      return {cause, std::move(waivers)};
    Cause with_promises = *cause;
    with_promises.decision = release_.promises_of(pair);
    return {std::make_shared<Cause>(std::move(with_promises)), {}};
  }

  Cover blame(Finding& finding, const std::vector<Contribution>& contributions) const {
    Cover cover = {.own = own_measure(), .decisions = std::vector<Measure>()};
    for (const auto& [cause, waivers] : contributions) {
      cover.inherited.insert(cover.inherited.end(), waivers.begin(), waivers.end());
      if (!waivers.empty()) continue;
      if (cover.decisions->empty()) finding.cause = cause;
      cover.decisions->push_back(*cause->decision);
    }
    if (!cover.decisions->empty()) cover.inherited.clear();
    if (!finding.cause) finding.cause = contributions.front().cause;
    return cover;
  }

  /// A line that several APIs feel is accepted once, by the most that it adds to any of them.
  Cover blame_line(Finding& finding, const Remark& responsible) const {
    Cover cover =
        ledger_.cover_through(own_measure(), measure_for(growth_.responsible.function), release_.name);
    const auto is_same_line = [&](const compare::ApiGrowth& other) {
      return other.responsible == growth_.responsible;
    };
    if (cover.inherited.empty() && std::ranges::count_if(release_.changes.apis, is_same_line) == 1)
      cover.decisions = {own_measure()};
    finding.cause = line_cause({.subject = growth_.responsible.function,
                                .remark = responsible,
                                .help = finding.help,
                                .decision = cover.decisions->front()});
    return cover;
  }

  const Release& release_;
  const SiteContributions& sites_;
  const compare::ApiGrowth& growth_;
  Ledger& ledger_;
  const Api* was_;
  const Api* now_;
};

bool is_listed(const Snapshot& snapshot, const std::string& name) {
  return std::ranges::any_of(snapshot.coverage.apis, [&](const std::string& pattern) {
    return contract::name_matches(pattern, name);
  });
}

bool would_be_listed(const Snapshot& snapshot, const Api& api) {
  return is_listed(snapshot, api.name) || std::ranges::any_of(api.headers, [&](const std::string& header) {
           return contract::any_path_matches(snapshot.coverage.api_headers, header);
         });
}

void settle_apis_of_today(const Release& release, Ledger& ledger) {
  const Snapshot& then = release.then.snapshot();
  const compare::CodeChanges& changes = release.changes;
  std::size_t unmeasured = 0;
  for (const Api& api : release.now.snapshot().apis) {
    if (api.reads_private_data) ledger.settle(&api, depends_on_private_data());
    if (api.unlinked) {
      ledger.settle(&api, not_linked());
    } else if (const auto found = changes.api_outcomes.find(api.name); found != changes.api_outcomes.end()) {
      ledger.settle(&api, found->second);
    } else if (changes.is_unchanged && then.find_api(api.name) != nullptr) {
      ledger.settle(&api, {Basis::unchanged});
    } else if (release.has_other_reader() && (!release.has_code() || would_be_listed(then, api))) {
      ledger.settle(&api, compare::of_two_readers());
    } else if (would_be_listed(then, api)) {
      ledger.settle(&api, {Outcome::added});
    } else {
      ledger.settle(&api, Release::never_measured());
      ++unmeasured;
    }
  }
  if (unmeasured > 0) {
    ledger.note(
        {.message = fmt::format("not covered, because release {} did not measure them: {} of the APIs",
                                release.name, unmeasured)});
  }
}

void settle_apis_of_release(const Release& release, Ledger& ledger) {
  for (const Api* api : apis_left_behind(release)) {
    if (release.has_other_reader() && !release.has_code()) {
      ledger.settle(api, compare::of_two_readers());
      continue;
    }
    const auto successor = release.changes.unlisted_apis.find(api->name);
    const bool still_has_code = successor != release.changes.unlisted_apis.end();
    const bool is_gone = release.changes.gone_apis.contains(api->name) ||
                         (!still_has_code && is_listed(release.now.snapshot(), api->name));
    if (is_gone) {
      ledger.settle(api, {Outcome::gone});
      continue;
    }
    const std::string& name = still_has_code ? successor->second : api->name;
    const std::string reason = name == api->name
                                   ? "no entry of `apis` matches it any more"
                                   : fmt::format("it is now {}(), which no entry of `apis` matches", name);
    ledger.settle(
        api, {Outcome::not_covered, reason, fmt::format("apis: {{{}: {{}}}}", contract::yaml_text(name))});
    if (is_listed(release.now.snapshot(), api->name))
      ledger.note({api->file, 0,
                   fmt::format("{}() of release {} is not covered: {}", api->name, release.name, reason)});
  }
}

void compare_apis(const Release& release, Ledger& ledger) {
  const SiteContributions sites = site_contributions(release, ledger);
  for (const compare::ApiGrowth& growth : release.changes.apis)
    ApiReporter(release, sites, growth, ledger).report();
  settle_apis_of_today(release, ledger);
  settle_apis_of_release(release, ledger);
}

}  // namespace

const Rule api_grew = {
    .id = RuleId::api_grew,
    .name = "api-grew",
    .severity = Severity::error,
    .summary = "On some input, an API takes more heap than in a supported release.",
    .details = R"(
An API that reaches changed code is run on both builds, while a solver looks for inputs with a higher peak.
`main`, `app_main`, global constructors and the tasks that they start are checked without being listed.

- Inputs are arguments, the app's memory, registers, clocks, and what assembly and functions without source
  give. Inputs that crash the release or overflow a size are skipped.
- State comes only from real calls: the API alone, up to 70 times, after its module's `init`, and after up
  to two APIs that write what it reads. Objects come from the APIs that return their type.
- Frees count, requests never fail, and an app's callbacks and internal allocators cost nothing. A task that
  is passed to a library runs once, through three rounds of an endless loop.
- If every path was explored and none takes more, doubts that only such APIs reach are settled. That never
  clears an error, so listing an API cannot weaken a verdict.
- The search is limited by steps and not by time, and each API has its own, so the verdict is the same on
  any machine with the same Z3.

libc, libstdc++'s containers, FreeRTOS, CMSIS-RTOS2 and Zephyr have models for builds without their source.
These use default configurations, so they show that a queue grew, but not to the byte.
)",
    .why = "Apps call these functions, so what one call takes is part of what the release promised.",
    .example = {.change = R"(
@@ main.c
 void draw(void* row);
 void menu_draw(void) {
   void* title = malloc(40);
   draw(title);
-  free(title);
   void* row = malloc(60);
   draw(row);
+  free(title);
   free(row);
 }
@@ memcontract.yaml
 apis: {menu_draw: {}}
)",
                .message = "menu_draw() takes 100 bytes, and took 60 in release 1.0"},
    .advice =
        "The finding gives calls and inputs that show it, and the line responsible. Allocate less, free\n"
        "sooner, or take the block from an allocator that is `tier: internal`.",
    .compare_release = compare_apis};

}  // namespace memcontract::check::rules
