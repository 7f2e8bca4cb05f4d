// allocation-grew. It settles every site, by the outcome that the comparison of code gave it. A site that the
// comparison did not reach stays unsettled, and so stops the check.
#include "checker/check/advice.hpp"
#include "checker/check/code_changes.hpp"
#include "checker/check/rules/catalogue.hpp"
#include "checker/check/site_growth.hpp"
#include "checker/check/type_verdict.hpp"

namespace memcontract::check::rules {
namespace {

/// Sites are compared as if no type had grown.
const Type* grown_type_in(const Release& release, const Allocation& site) {
  for (const TypeUse& use : site.uses) {
    const Type* type = release.now.snapshot().find(use.type);
    if (type != nullptr && cause_of_dearer_type(release, *type)) return type;
  }
  return nullptr;
}

std::optional<Judgement> judge_site(const Release& release, const Allocation& site) {
  if (auto uncovered = left_out(release, site)) return uncovered;
  const compare::CodeChanges& changes = release.changes;
  Judgement judgement = {Basis::unchanged};
  if (!release.has_code()) {
    judgement = release.has_other_reader() ? compare::of_two_readers() : Release::never_measured();
  } else if (!changes.is_unchanged) {
    const auto found = changes.site_outcomes.find(place_of(site));
    if (found == changes.site_outcomes.end()) return std::nullopt;
    judgement = found->second;
  }
  const Type* grown = judgement.outcome <= Outcome::not_covered ? grown_type_in(release, site) : nullptr;
  if (grown != nullptr) return Judgement{Outcome::grew, fmt::format("'{}' grew", grown->name)};
  if (judgement.outcome == Outcome::held && site.reads_private_data) return depends_on_private_data();
  return judgement;
}

void report_allocator(const Release& release, const compare::AllocatorGrowth& growth, Ledger& ledger) {
  const auto& [function, file, line] = growth.place;
  Finding finding = finding_at(
      {file, line,
       fmt::format("{}() takes {} of its heap for a request of {}, and took {} in release {}", function,
                   bytes_text(growth.cost.now), growth.request, growth.cost.then, release.name)},
      function);
  finding.about = ItemKind::site;
  finding.release = release.name;
  finding.was = finding.cost_was = growth.cost.then;
  finding.now = finding.cost_now = growth.cost.now;
  finding.details = {
      {.message =
           "the allocator itself takes more, as with a larger header or a canary, so all of its blocks can"}};
  ledger.report(std::move(finding),
                {{RuleId::allocation_grew, {function}, {rise_figure(growth.cost.now - growth.cost.then)}}});
}

void compare_sites(const Release& release, Ledger& ledger) {
  for (const compare::AllocatorGrowth& growth : release.changes.allocators)
    report_allocator(release, growth, ledger);
  for (const compare::SiteGrowth& growth : release.changes.sites) {
    if (!is_reportable(release, growth)) continue;
    Finding finding = site_finding(release, growth);
    const Cover cover = {.own = *finding.cause->decision};
    ledger.report(std::move(finding), cover);
  }
  for (const Allocation& site : release.now.snapshot().allocations) {
    if (auto judgement = judge_site(release, site)) ledger.settle(&site, std::move(*judgement));
  }
  for (const Allocation* site : sites_left_behind(release)) {
    const bool is_gone = release.changes.gone_sites.contains(place_of(*site));
    ledger.settle(site, is_gone ? Judgement{Outcome::gone}
                                : Judgement{Outcome::not_covered,
                                            "this build does not measure it, though the release did"});
  }
}

}  // namespace

const Rule allocation_grew = {
    .id = RuleId::allocation_grew,
    .name = "allocation-grew",
    .severity = Severity::error,
    .summary = "A site asks for more than in a supported release, though no type grew.",
    .details = R"(
A size is followed through macros, variables, branches, small functions, rounding, and constants in structs
and tables. If it is read from a field, what the code stores there is compared too. Sites are matched by
function and size, never by line, and each call of a wrapper is a site. A larger header or a canary in the
allocator itself is growth for every block.
)",
    .why = "An app that makes this request gets less for the rest of its work.",
    .example = {.change = R"(
@@ main.c
-void* list_new(size_t n) { return malloc(4 * n); }
+void* list_new(size_t n) { return malloc(4 * n + 16); }
)",
                .message = "list_new() asks for 20 bytes when n is 1, and asked for 4 in release 1.0"},
    .advice =
        "On the input that the finding gives, the request is larger. Ask for the old size, or for the "
        "larger\n"
        "one only where a new feature needs it.",
    .compare_release = compare_sites};

}  // namespace memcontract::check::rules
