// api-grew, allocation-grew, new-allocation and unproved-change, for a release that was frozen with its code.
// The comparison has been made already; here its results become findings, and meet the waivers.
#include <fmt/core.h>

#include <algorithm>

#include "checker/check/requests.hpp"
#include "checker/check/rules.hpp"
#include "checker/diff/fields.hpp"

namespace memcontract::check {
namespace {

/// What a SIZEOF macro gave in the release, for the generation to which it now gives `size`.
Bytes released_promise(const Release& release, const diff::TypePair& pair, Bytes size) {
  const contract::TypePromise* was = release.then.terms(*pair.was).budgeted;
  const contract::TypePromise* now = release.now.terms(*pair.now).budgeted;
  if (was == nullptr || now == nullptr) return size;
  if (was->generations.empty() || now->generations.empty()) return now->budget == size ? *was->budget : size;
  Bytes least = size;
  for (const auto& [generation, promised] : now->generations) {
    const auto before = was->generations.find(generation);
    if (promised == size && before != was->generations.end()) least = std::min(least, before->second);
  }
  return least;
}

/// The growth of a type that the type rules judge is theirs to report, however many sites feel it.
Bytes released_size(const Release& release, const code::TypeSize& size) {
  const model::Type* type = size.certified ? release.now.snapshot().find(size.type) : nullptr;
  const auto pairs = type == nullptr ? std::span<const diff::TypePair>() : release.types.pairs_of_now(*type);
  if (pairs.empty() || release.now.sites(*type).empty() || size.sized_by == code::SizedBy::cookie)
    return size.value;
  const diff::TypePair& pair =
      *std::ranges::min_element(pairs, {}, [](const diff::TypePair& each) { return each.was->size; });
  if (size.sized_by == code::SizedBy::promise) return released_promise(release, pair, size.value);
  if (size.member.empty()) return pair.was->size;
  for (const diff::FieldPair& field : diff::match_fields(*pair.was, *pair.now)) {
    if (field.was == nullptr || field.now == nullptr || field.now->name != size.member) continue;
    if (size.sized_by != code::SizedBy::element) return field.was->offset_bits / 8;
    if (field.was->element_size != 0) return field.was->element_size;
  }
  return size.value;
}

bool is_in_both_builds(const Release& release, const std::string& file) {
  return !release.then.excludes(file) && !release.now.excludes(file);
}

std::string witness_message(const Release& release, const prove::ApiGrowth& growth) {
  const std::string calls =
      growth.witness.calls.empty() ? "running the global constructors" : model::calls_text(growth.witness);
  return fmt::format("{} takes {}{}, and took {} in release {}", calls, support::bytes_text(growth.now),
                     model::inputs_text(growth.witness), growth.was, release.name);
}

Remark responsible_remark(const prove::ApiGrowth& growth) {
  return {growth.responsible.file, growth.responsible.line,
          fmt::format("{}() {}", growth.responsible.function, growth.what)};
}

/// A line that several APIs feel, with the first of them as its example.
std::shared_ptr<const Cause> line_cause(const Release& release, const prove::ApiGrowth& example) {
  return std::make_shared<Cause>(
      Cause{.subject = example.responsible.function,
            .remark = responsible_remark(example),
            .details = {{example.api.file, example.api.line, witness_message(release, example)}}});
}

void report_witnessed_growth(const Release& release, const prove::ApiGrowth& growth,
                             std::shared_ptr<const Cause> cause, Ledger& ledger) {
  Finding finding{.rule = "api-grew",
                  .subject = growth.api.function,
                  .release = release.name,
                  .was = growth.was,
                  .now = growth.now,
                  .cost_was = growth.was,
                  .cost_now = growth.now,
                  .file = growth.api.file,
                  .line = growth.api.line,
                  .message = witness_message(release, growth),
                  .details = {responsible_remark(growth)},
                  .witness = growth.witness,
                  .cause = std::move(cause)};
  std::vector<diff::TypePair> types;
  for (const model::TypeRef& ref : growth.types)
    std::ranges::copy(release.types.pairs_of_now(*release.now.snapshot().find(ref)),
                      std::back_inserter(types));
  report_api_growth(release, std::move(finding), types, ledger);
}

/// Whether the site only spells out the element type of a tail that was widened, which is that type's
/// finding.
bool grew_with_a_tail(const Release& release, const prove::SiteGrowth& growth) {
  if (growth.was.size() != 1 || growth.now.size() != 1 || !growth.now.front().known) return false;
  const Ungrown ungrown = without_type_growth(release, growth.now.front());
  const bool counts_no_type = std::ranges::all_of(
      growth.now.front().uses, [](const model::TypeUse& use) { return use.per_item == 0; });
  return counts_no_type && !ungrown.incalculable && ungrown.request.per_item < growth.now.front().per_item &&
         !asks_for_more(release, growth.was.front(), ungrown.request);
}

void report_site_growth(const Release& release, const prove::SiteGrowth& growth, Ledger& ledger) {
  const model::Allocation& site = *std::ranges::max_element(growth.now, {}, size_with_one_item);
  if (!is_in_both_builds(release, site.file) || is_of_internal_type(release.now, site)) return;
  if (grew_with_a_tail(release, growth)) return;
  const contract::HeapModel& heap = release.now.heap_of(site);
  const std::string inputs = model::inputs_text(growth.witness);
  Finding finding{.rule = "allocation-grew",
                  .subject = site.function,
                  .release = release.name,
                  .was = growth.bytes_was,
                  .now = growth.bytes_now,
                  .cost_was = heap.cost(growth.bytes_was),
                  .cost_now = heap.cost(growth.bytes_now),
                  .file = site.file,
                  .line = site.line,
                  .message = fmt::format("{}() asks for {}{}{}, and asked for {} in release {}",
                                         site.function, support::bytes_text(growth.bytes_now), for_type(site),
                                         inputs, growth.bytes_was, release.name),
                  .witness = growth.witness};
  if (!inputs.empty() && growth.text_now != growth.text_was)
    finding.details.push_back(
        {.message = fmt::format("the size is {}, and was {}", growth.text_now, growth.text_was)});
  if (!site.via.empty())
    finding.details.push_back(
        {.message = fmt::format("the size reaches {}() through {}()", site.allocator, site.via)});
  // A ceiling that was granted for a constant size must not cover one that has no end.
  const auto is_constant = [](const model::Allocation& form) { return form.known && form.per_item == 0; };
  const bool lost_bound =
      std::ranges::all_of(growth.was, is_constant) && !std::ranges::all_of(growth.now, is_constant);
  ledger.report(std::move(finding), {{lost_bound ? site.function + ":unbounded" : site.function},
                                     std::max(size_with_one_item(site), growth.bytes_now)});
}

void report_unproved(const Release& release, const prove::UnprovedChange& change, Ledger& ledger) {
  const prove::CodePlace& place = change.place;
  if (!is_in_both_builds(release, place.file)) return;
  ledger.report({.rule = "unproved-change",
                 .subject = place.function,
                 .release = release.name,
                 .file = place.file,
                 .line = place.line,
                 .message = fmt::format("{}() {}; that may cost more than in release {}", place.function,
                                        change.change, release.name),
                 .details = {{.message = change.reason}}},
                {{place.function}});
}

void report_unread(const Release& release, const prove::UnprovedChange& change, Ledger& ledger) {
  const prove::CodePlace& place = change.place;
  if (ledger.waiver_for("unproved-change", {{place.function}}, release.name) != nullptr)
    return report_unproved(release, change, ledger);
  ledger.problem(
      {place.file, place.line,
       fmt::format(
           "{0}() can allocate and has changed since release {1}, but {2}; if it takes no more, waive "
           "unproved-change for '{0}'",
           place.function, release.name, change.reason)});
}

}  // namespace

void compare_code(Release& release, prove::CodeComparer& comparer) {
  const model::Snapshot& then = release.then.snapshot();
  if (!then.code || !release.now.snapshot().code) return;
  release.code =
      comparer.compare(then, [&](const code::TypeSize& size) { return released_size(release, size); });
}

void check_code(const Release& release, Ledger& ledger) {
  const prove::CodeChanges& changes = *release.code;
  std::map<prove::CodePlace, std::vector<const prove::ApiGrowth*>> by_line;
  for (const prove::ApiGrowth& growth : changes.apis) by_line[growth.responsible].push_back(&growth);
  for (const auto& [line, apis] : by_line) {
    const auto cause = apis.size() > 1 ? line_cause(release, *apis.front()) : nullptr;
    for (const prove::ApiGrowth* growth : apis)
      report_witnessed_growth(release, *growth, growth->types.empty() ? cause : nullptr, ledger);
  }
  for (const prove::SiteGrowth& growth : changes.sites) report_site_growth(release, growth, ledger);
  for (const model::Allocation& site : changes.new_sites) {
    if (is_in_both_builds(release, site.file) && !is_of_internal_type(release.now, site))
      report_new_allocation(release, site, ledger);
  }
  // With a file that could not be read at all, the calls into it would only seem to have changed.
  if (!release.now.snapshot().problems.empty()) return;
  for (const prove::UnprovedChange& change : changes.unproved) report_unproved(release, change, ledger);
  for (const prove::UnprovedChange& change : changes.unread) report_unread(release, change, ledger);
}

}  // namespace memcontract::check
