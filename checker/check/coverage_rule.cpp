#include <fmt/format.h>

#include <algorithm>

#include "checker/check/advice.hpp"
#include "checker/check/price.hpp"
#include "checker/check/rules.hpp"

namespace memcontract::check {
namespace {

/// Whether a type's absence from a build's snapshot means that the build has no such type.
bool would_have_measured(const Build& build, const model::Type& type) {
  return build.snapshot().coverage.sources && !build.excludes(type.file) && !type.file.starts_with('/') &&
         !build.excludes(type.seen_in);
}

void report_new_heap_type(const Release& release, const model::Type& type, const model::Allocation& site,
                          Ledger& ledger) {
  Finding finding = {.rule = "new-heap-type",
                     .subject = release.now.subject(type),
                     .release = release.name,
                     .now = type.size,
                     .file = site.file,
                     .line = site.line};
  if (site.known) finding.cost_now = Price::of(site, release.now.heap_of(site)).cost(1);
  finding.message = fmt::format("{}() allocates '{}' ({}), which release {} did not allocate", site.function,
                                finding.subject, support::bytes_text(type.size), release.name);
  ledger.report(std::move(finding), {release.now.waiver_subjects(type)});
}

/// In an ELF file, a type that is gone looks like one that grew and is no longer used by name.
void doubt_absent_type(const Release& release, const model::Type& type, Ledger& ledger) {
  const Terms terms = release.now.terms(type);
  // An exact entry is reported as missing, and the unnamed type of a member goes with its holder.
  if (terms.internal || (terms.entry != nullptr && !terms.entry->is_pattern()) ||
      (type.name.find('.') != std::string::npos && release.then.sites(type).empty())) {
    return;
  }
  const Claim claim = {release.then.waiver_subjects(type)};
  const std::string message =
      fmt::format("'{}', which release {} covered, is not in the ELF file", type.name, release.name);
  if (ledger.waiver_for("type-missing", claim, release.name) != nullptr) {
    ledger.report({.rule = "type-missing",
                   .subject = type.name,
                   .release = release.name,
                   .was = type.size,
                   .file = type.file,
                   .line = type.line,
                   .message = message},
                  claim);
  } else {
    ledger.problem({type.file, type.line,
                    fmt::format("{}: {}. If it is gone, waive type-missing for '{}'", message,
                                unused_types_hint, claim.subjects.front())});
  }
}

void note_types(const std::set<std::string>& names, const std::string& what, Ledger& ledger) {
  constexpr std::size_t most = 8;
  if (names.empty()) return;
  const std::vector<std::string> shown(
      names.begin(), std::next(names.begin(), static_cast<int>(std::min(most, names.size()))));
  ledger.note(
      {.message = fmt::format("not covered, because {}: {}{}", what, fmt::join(shown, ", "),
                              names.size() > most ? fmt::format(" and {} more", names.size() - most) : "")});
}

}  // namespace

void check_coverage(const Release& release, Ledger& ledger) {
  std::set<std::string> unmeasured_then;
  std::set<std::string> unsearched_then;
  for (const model::Type& type : release.now.snapshot().types) {
    if (!release.now.covers(type) || release.is_reworked(nullptr, &type)) continue;
    const auto pairs = release.types.pairs_of_now(type);
    if (pairs.empty() && !would_have_measured(release.then, type)) {
      unmeasured_then.insert(type.name);
      continue;
    }
    const auto sites = release.now.paid_sites(type);
    const auto allocated_then = [&](const diff::TypePair& pair) {
      return !release.paid_sites_then(*pair.was).empty();
    };
    if (sites.empty() || std::ranges::any_of(pairs, allocated_then)) continue;
    const auto site =
        std::ranges::find_if(sites, [&](const model::Allocation* s) { return release.then.would_list(*s); });
    const auto unread = [](const diff::TypePair& pair) { return !pair.was->unread_use.empty(); };
    if (site != sites.end() && std::ranges::none_of(pairs, unread)) {
      report_new_heap_type(release, type, **site, ledger);
    } else {
      unsearched_then.insert(type.name);
    }
  }
  std::set<std::string> unmeasured_now;
  for (const model::Type& type : release.then.snapshot().types) {
    if (!release.types.pairs_of_was(type).empty() || !release.then.covers(type) ||
        would_have_measured(release.now, type)) {
      continue;
    }
    if (release.now.snapshot().coverage.sources || release.now.excludes(type.file)) {
      unmeasured_now.insert(type.name);
    } else {
      doubt_absent_type(release, type, ledger);
    }
  }
  note_types(unmeasured_then, "release " + release.name + " did not measure them", ledger);
  note_types(unsearched_then, "release " + release.name + " did not look for their allocations", ledger);
  note_types(unmeasured_now, "this build does not measure them, though release " + release.name + " did",
             ledger);
  if (release.then.heap() == contract::HeapModel{} && release.now.heap() != contract::HeapModel{}) {
    ledger.note({.message = fmt::format(
                     "release {} has no heap model, so growth since then is not absorbed by rounding",
                     release.name)});
  }
}

}  // namespace memcontract::check
