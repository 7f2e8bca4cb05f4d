#include "checker/check/site_growth.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/check/causes.hpp"
#include "checker/diff/requests.hpp"

namespace memcontract::check {
namespace {

/// Whether the site only spells out the element type of a tail that was widened, which is that type's
/// finding.
bool grew_with_a_tail(const Release& release, const compare::SiteGrowth& growth) {
  if (growth.was.size() != 1 || growth.now.size() != 1 || !growth.now.front().known) return false;
  const Allocation& site = growth.now.front();
  const diff::UngrownRequest ungrown = diff::without_type_growth(release.types, site);
  const bool counts_no_type =
      std::ranges::all_of(site.uses, [](const TypeUse& use) { return use.per_item == 0; });
  return counts_no_type && !ungrown.is_inexact && ungrown.request.per_item < site.per_item &&
         !diff::asks_for_more(growth.was.front(), ungrown.request);
}

Measured figure_of(const Release& release, const compare::SiteGrowth& growth,
                   const compare::GrownRequest& request) {
  Measured figure = {{"asks", request.now,
                      contract::number_in(request.now) ? contract::number_in(request.was) : std::nullopt}};
  // Or a small request could grow up to what was accepted of a large one.
  const auto requests = std::ranges::count(release.then.snapshot().allocations, growth.was.front().function,
                                           &Allocation::function);
  if (requests > std::ssize(growth.was)) figure = {{"asks instead of " + request.was, request.now}};
  figure.by_length = request.by_length;
  if (&request != &growth.requests.front()) return figure;
  const auto is_constant = [](const Allocation& form) { return form.known && form.per_item == 0; };
  figure.growth = diff::size_with_one_item(largest_form(growth)) -
                  diff::size_with_one_item(std::ranges::max(growth.was, {}, diff::size_with_one_item));
  figure.has_lost_bound =
      std::ranges::all_of(growth.was, is_constant) && !std::ranges::all_of(growth.now, is_constant);
  return figure;
}

/// A function has one waiver, which holds each of its requests that grew.
Measure measure_of(const Release& release, const compare::SiteGrowth& growth) {
  const std::string& function = largest_form(growth).function;
  Measure measure = {RuleId::allocation_grew, {function, growth.was.front().function}};
  for (const compare::SiteGrowth& each : release.changes.sites) {
    if (largest_form(each).function != function || !is_reportable(release, each)) continue;
    for (const compare::GrownRequest& request : each.requests)
      measure.figures.emplace_back(figure_of(release, each, request)).is_of_sibling = &each != &growth;
  }
  return measure;
}

}  // namespace

const Allocation& largest_form(const compare::SiteGrowth& growth) {
  return *std::ranges::max_element(growth.now, {}, diff::size_with_one_item);
}

std::optional<Judgement> left_out(const Release& release, const Allocation& site) {
  if (!site.arena_of.empty()) return Judgement{Basis::proved, "it gives apps a heap, and is judged as one"};
  if (release.now.is_internal(site))
    return Judgement{Outcome::not_covered, "its allocator is `tier: internal`"};
  if (release.now.is_of_internal_type(site))
    return Judgement{Outcome::not_covered, "its type is `tier: internal`"};
  if (site.unlinked) return not_linked();
  if (site.beyond_apis) return Judgement{Outcome::not_covered, "no API reaches it", "scope: all"};
  if (!release.both_read(site.file)) return Judgement{Outcome::not_covered, "`exclude` left its file out"};
  return std::nullopt;
}

bool is_reportable(const Release& release, const compare::SiteGrowth& growth) {
  return !left_out(release, largest_form(growth)) && !grew_with_a_tail(release, growth);
}

std::shared_ptr<const Cause> cause_of_larger_request(const Release& release, const std::string& function) {
  for (const compare::SiteGrowth& growth : release.changes.sites) {
    if (largest_form(growth).function == function && is_reportable(release, growth))
      return site_finding(release, growth).cause;
  }
  return nullptr;
}

Finding site_finding(const Release& release, const compare::SiteGrowth& growth) {
  const Allocation& site = largest_form(growth);
  const HeapModel& heap = release.now.heap_of(site);
  Finding finding{.about = ItemKind::site,
                  .subject = site.function,
                  .release = release.name,
                  .was = growth.bytes_was,
                  .now = growth.bytes_now,
                  .cost_was = heap.cost(growth.bytes_was),
                  .cost_now = heap.cost(growth.bytes_now),
                  .file = site.file,
                  .line = site.line,
                  .witness = growth.witness,
                  .states_cause = true};
  const std::string inputs = model::inputs_text(growth.witness);
  finding.message =
      fmt::format("{}() asks for {}{}{}, and asked for {} in release {}", site.function,
                  bytes_text(growth.bytes_now), diff::for_type(site), inputs, growth.bytes_was, release.name);
  if (!inputs.empty() && growth.text_now != growth.text_was)
    finding.details.push_back(
        {.message = fmt::format("the size is {}, and was {}", growth.text_now, growth.text_was)});
  if (!site.via.empty())
    finding.details.push_back(
        {.message = fmt::format("the size reaches {}() through {}()", site.allocator, site.via)});

  finding.cause = line_cause({.subject = site.function,
                              .remark = finding.remark(),
                              .details = finding.details,
                              .decision = measure_of(release, growth)});
  return finding;
}

}  // namespace memcontract::check
