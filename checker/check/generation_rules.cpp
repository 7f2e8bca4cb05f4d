// Padding at allocation: apps pay the size promised to their generation.
#include <fmt/core.h>

#include <algorithm>

#include "checker/check/rules.hpp"
#include "checker/diff/fields.hpp"

namespace memcontract::check {
namespace {

std::optional<Bytes> promise_to(const contract::TypePromise& promise, const std::string& generation) {
  if (promise.generations.empty()) return promise.budget;
  const auto found = promise.generations.find(generation);
  return found == promise.generations.end() ? std::nullopt : std::optional(found->second);
}

bool is_raised(const contract::TypePromise& was, const contract::TypePromise& now,
               const std::string& generation) {
  const auto size = promise_to(now, generation);
  return !size || size > promise_to(was, generation);
}

void report_raised(const Release& release, const diff::TypePair& pair, const contract::TypePromise& was,
                   const contract::TypePromise& now, const std::string& generation, Ledger& ledger) {
  const Remark place = ledger.at(now.position, "");
  Finding finding{.rule = "budget-raised",
                  .subject = release.now.subject(*pair.now),
                  .release = release.name,
                  .was = promise_to(was, generation),
                  .now = promise_to(now, generation),
                  .file = place.file,
                  .line = place.line};
  finding.message =
      finding.now
          ? fmt::format("the size of '{}' for {} rose from {} to {} since release {}", finding.subject,
                        generation, *finding.was, support::bytes_text(*finding.now), release.name)
          : fmt::format("'{}' has lost the {} that release {} promised to {}", finding.subject,
                        support::bytes_text(*finding.was), release.name, generation);
  finding.help = {"keep the promise, and give the larger size to a new generation"};
  const Release::Allowance& allowance = release.allowance(pair, ledger);
  const bool covered = finding.now && *finding.now <= allowance.size;
  const Claim claim{release.now.waiver_subjects(*pair.now), finding.now.value_or(pair.now->size)};
  ledger.report(std::move(finding), claim,
                covered ? allowance.waivers : std::vector<const contract::Waiver*>{});
}

}  // namespace

std::string raised_generation(const contract::TypePromise& was, const contract::TypePromise& now) {
  for (const auto& [generation, size] : was.generations) {
    if (is_raised(was, now, generation)) return generation;
  }
  return {};
}

void check_generations(const Release& release, Ledger& ledger) {
  for (const diff::TypePair& pair : release.types.pairs()) {
    const contract::TypePromise* was = release.then.terms(*pair.was).budgeted;
    const contract::TypePromise* now = was == nullptr ? nullptr : release.now.terms(*pair.now).budgeted;
    if (now == nullptr) continue;
    for (const auto& [generation, size] : was->generations) {
      // check_promises() speaks for the smallest promise, which is the budget.
      const bool is_budget = size == was->budget && promise_to(*now, generation) == now->budget;
      if (!is_budget && is_raised(*was, *now, generation))
        report_raised(release, pair, *was, *now, generation, ledger);
    }
  }
}

void check_raw_allocations(const Build& build, Ledger& ledger) {
  for (const model::Type& type : build.snapshot().types) {
    const contract::TypePromise* entry = build.terms(type).budgeted;
    if (entry == nullptr || entry->pad != contract::Pad::at_allocation) continue;
    std::set<std::pair<std::string_view, int>> reported;
    for (const model::Allocation* site : build.paid_sites(type)) {
      const auto is_raw = [&](const model::TypeUse& use) {
        const bool counts = use.fixed != 0 || use.per_item != 0 || site->type == type.name;
        return use.type == type.ref() && use.member.empty() && counts && !use.promised && !use.exact;
      };
      if (std::ranges::none_of(site->uses, is_raw) || !reported.emplace(site->file, site->line).second)
        continue;
      const std::string c_name = (std::ranges::count(type.aliases, entry->type) != 0
                                      ? ""
                                      : std::string(model::kind_name(type.kind)) + " ") +
                                 entry->type;
      Finding finding{.rule = "raw-allocation",
                      .subject = entry->key,
                      .now = type.size,
                      .file = site->file,
                      .line = site->line};
      finding.message =
          fmt::format("{}() allocates '{}' with its true size, not with the size that apps were promised",
                      site->function, entry->key);
      finding.help = {
          fmt::format(
              "write MEMCONTRACT_SIZEOF({0}, {1}), or MEMCONTRACT_SIZEOF_EXACT({0}, {1}) in system code",
              entry->key, c_name),
          "if it is written so, compile the file with `-include` of the output of `memcontract header`"};
      Claim claim{build.waiver_subjects(type)};
      claim.subjects.push_back(site->function);
      ledger.report(std::move(finding), claim);
    }
  }
}

}  // namespace memcontract::check
