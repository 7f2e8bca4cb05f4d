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

/// One formula that none of the forms exceeds, with n as the longest of their lengths.
std::optional<Excess::Formula> ceiling_of(const std::vector<Allocation>& forms) {
  Excess::Formula ceiling;
  for (const Allocation& form : forms) {
    if (!form.known) return std::nullopt;
    Bytes step = form.strides.empty() ? form.per_item : 0;
    for (const Bytes stride : form.strides) step += stride;
    ceiling.fixed = std::max(ceiling.fixed, form.fixed + (step == 0 ? 0 : form.round_to - 1));
    ceiling.per_item = std::max(ceiling.per_item, step);
  }
  return ceiling;
}

/// What the requests of one function grew by, taken together.
struct JointGrowth {
  std::ptrdiff_t requests = 0;
  Bytes bytes = 0;

  void add(Bytes more) {
    ++requests;
    bytes += more;
  }
};

/// The function's requests that apps pay for and no type sizes, largest first.
std::vector<const Allocation*> plain_requests(const Build& build, const std::string& function) {
  std::vector<const Allocation*> requests;
  for (const Allocation& site : build.snapshot().allocations) {
    if (site.function == function && site.uses.empty() && !build.is_internal(site)) requests.push_back(&site);
  }
  std::ranges::stable_sort(requests, std::greater{},
                           [](const Allocation* site) { return diff::size_with_one_item(*site); });
  return requests;
}

/// Sets the largest against the largest, and so on down. Unset if their number changed.
std::optional<JointGrowth> growth_in_order(const Release& release, const std::string& function) {
  const std::vector<const Allocation*> was = plain_requests(release.then, function);
  const std::vector<const Allocation*> now = plain_requests(release.now, function);
  if (was.size() != now.size()) return std::nullopt;
  JointGrowth growth;
  for (std::size_t i = 0; i < now.size(); ++i) {
    const HeapModel& heap = release.now.heap_of(*now[i]);
    const Bytes size_was = diff::size_with_one_item(*was[i]);
    const Bytes size_now = diff::size_with_one_item(*now[i]);
    if (heap.cost(size_now) > heap.cost(size_was)) growth.add(size_now - size_was);
  }
  return growth;
}

Bytes growth_with_one_item(const compare::SiteGrowth& growth) {
  Bytes was = 0;
  for (const Allocation& form : growth.was) was = std::max(was, diff::size_with_one_item(form));
  return std::max<Bytes>(0, diff::size_with_one_item(largest_form(growth)) - was);
}

/// The matcher may find the fewest that grew: of 1000 and 16 becoming 1004 and 1000, only the 16, to 1004. A
/// waiver for that would leave room for both to grow, so plain sizes are set against each other in order.
JointGrowth joint_growth(const Release& release, const std::string& function) {
  JointGrowth typed;
  JointGrowth plain;
  for (const compare::SiteGrowth& growth : release.changes.sites) {
    const Allocation& site = largest_form(growth);
    if (site.function == function) (site.uses.empty() ? plain : typed).add(growth_with_one_item(growth));
  }
  const JointGrowth in_order = growth_in_order(release, function).value_or(plain);
  return {.requests = typed.requests + std::max(plain.requests, in_order.requests),
          .bytes = typed.bytes + in_order.bytes};
}

/// What an allocation-grew waiver must allow.
Excess excess_of(const Release& release, const compare::SiteGrowth& growth) {
  const Allocation& site = largest_form(growth);
  // A ceiling that was granted for a constant size must not cover one that has no end.
  const auto is_constant = [](const Allocation& form) { return form.known && form.per_item == 0; };
  const bool lost_bound =
      std::ranges::all_of(growth.was, is_constant) && !std::ranges::all_of(growth.now, is_constant);
  const JointGrowth joint = joint_growth(release, site.function);
  const std::optional<int> sites = sites_to_waive(release, site.function, joint.requests);
  return {.rule = RuleId::allocation_grew,
          .subjects = {lost_bound ? site.function + ":unbounded" : site.function},
          .size = std::max(diff::size_with_one_item(site), growth.bytes_now),
          .formula = ceiling_of(growth.now),
          .sites = sites,
          .total = sites ? std::optional(joint.bytes) : std::nullopt};
}

}  // namespace

const Allocation& largest_form(const compare::SiteGrowth& growth) {
  return *std::ranges::max_element(growth.now, {}, diff::size_with_one_item);
}

std::optional<int> sites_to_waive(const Release& release, const std::string& function, std::ptrdiff_t count) {
  const bool has_several = count > 1 || std::ranges::count(release.now.snapshot().allocations, function,
                                                           &Allocation::function) > 1;
  return has_several ? std::optional(static_cast<int>(count)) : std::nullopt;
}

std::optional<Judgement> left_out(const Release& release, const Allocation& site) {
  if (!site.arena_of.empty()) return Judgement{Basis::proved, "it gives apps a heap, and is judged as one"};
  if (release.now.is_internal(site))
    return Judgement{Outcome::not_covered, "its allocator is `tier: internal`"};
  if (release.now.is_of_internal_type(site))
    return Judgement{Outcome::not_covered, "its type is `tier: internal`"};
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
                              .decision = excess_of(release, growth)});
  return finding;
}

}  // namespace memcontract::check
