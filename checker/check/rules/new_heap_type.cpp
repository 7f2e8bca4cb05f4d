// new-heap-type. It settles every type that only one of the two builds has, and tells what is new or gone
// from what one of them merely did not measure.
#include <algorithm>

#include "checker/check/advice.hpp"
#include "checker/check/code_changes.hpp"
#include "checker/check/engine_doubts.hpp"
#include "checker/check/new_site.hpp"
#include "checker/check/rules/catalogue.hpp"
#include "checker/diff/price.hpp"

namespace memcontract::check::rules {
namespace {

/// Whether a type's absence from a build's snapshot means that the build has no such type.
bool would_have_measured(const Build& build, const Type& type) {
  return build.snapshot().coverage.sources && !build.excludes(type.file) &&
         !model::is_outside_project(type.file) && !build.excludes(type.seen_in);
}

class OneSidedTypes {
 public:
  OneSidedTypes(const Release& release, Ledger& ledger) : release_(release), ledger_(ledger) {}

  void settle_all() {
    for (const Type& type : release_.now.snapshot().types) {
      if (auto judgement = judge_type_of_today(type)) ledger_.settle(&type, std::move(*judgement));
    }
    for (const Type& type : release_.then.snapshot().types) {
      if (release_.types.pairs_of_was(type).empty()) ledger_.settle(&type, judge_type_of_release(type));
    }
    note(unmeasured_then_, "release " + release_.name + " did not measure them");
    note(unsearched_then_, "release " + release_.name + " did not look for their allocations");
    note(unmeasured_now_, "this build does not measure them, though release " + release_.name + " did");
    if (release_.then.heap() == HeapModel{} && release_.now.heap() != HeapModel{}) {
      ledger_.note({.message = fmt::format(
                        "release {} has no heap model, so growth since then is not absorbed by rounding",
                        release_.name)});
    }
  }

 private:
  /// Unset for a type that is as it was, in this respect; type-grew has settled those.
  std::optional<Judgement> judge_type_of_today(const Type& type) {
    const auto pairs = release_.types.pairs_of_now(type);
    const auto was_allocated = [&](const TypePair& pair) {
      return !release_.paid_sites_then(*pair.was).empty();
    };
    if (std::ranges::any_of(pairs, was_allocated)) return std::nullopt;
    const Sites sites = release_.now.covers(type) ? release_.now.paid_sites(type) : Sites();
    if (!pairs.empty() && sites.empty()) return std::nullopt;
    if (!release_.now.covers(type) && !release_.now.is_inside_covered(type))
      return release_.now.not_covered(type);
    if (release_.is_reworked(nullptr, &type)) return Judgement{Outcome::added};
    if (pairs.empty() && !would_have_measured(release_.then, type)) {
      if (release_.now.covers(type)) unmeasured_then_.insert(type.name);
      return Release::never_measured();
    }
    if (sites.empty()) return Judgement{Outcome::added};
    if (release_.has_other_reader())
      return pairs.empty() ? std::optional(Judgement{Outcome::added}) : std::nullopt;
    const auto site = std::ranges::find_if(sites, [&](const Allocation* s) {
      return release_.then.would_list(*s) && !was_made_then(*s, type, pairs);
    });
    const auto was_unread = [](const TypePair& pair) { return !pair.was->unread_use.empty(); };
    if (site == sites.end() || std::ranges::any_of(pairs, was_unread)) {
      unsearched_then_.insert(type.name);
      return pairs.empty() ? std::optional(Judgement{Outcome::added}) : std::nullopt;
    }
    if (!is_left_to_scripts(release_, (*site)->function, (*site)->file)) report(type, **site);
    return Judgement{Outcome::added};
  }

  /// Whether the release made the request too, though none of its sites is known by this type. The type may
  /// have been paired with a namesake, or the allocator's name learnt since with other arguments.
  [[nodiscard]] bool was_made_then(const Allocation& site, const Type& type,
                                   std::span<const TypePair> pairs) const {
    const auto is_for_namesake = [&](const Allocation& was) {
      return was.function == site.function && !release_.then.is_internal(was) &&
             std::ranges::any_of(was.uses, [&](const TypeUse& use) { return use.type.name == type.name; });
    };
    const auto outcome = release_.changes.site_outcomes.find(place_of(site));
    const bool is_as_it_was = outcome != release_.changes.site_outcomes.end() &&
                              outcome->second.outcome == Outcome::held && !pairs.empty();
    return release_.changes.is_unchanged || is_as_it_was ||
           std::ranges::any_of(release_.then.snapshot().allocations, is_for_namesake);
  }

  Judgement judge_type_of_release(const Type& type) {
    if (would_have_measured(release_.now, type)) return {Outcome::gone};
    Judgement unmeasured = {Outcome::not_covered, "this build does not measure it, though the release did"};
    if (!release_.then.covers(type)) return unmeasured;
    if (release_.now.snapshot().coverage.sources || release_.now.excludes(type.file)) {
      unmeasured_now_.insert(type.name);
      return unmeasured;
    }
    return doubt_absent_type(type);
  }

  void report(const Type& type, const Allocation& site) {
    Finding finding = {.about = ItemKind::type,
                       .subject = release_.now.subject(type),
                       .release = release_.name,
                       .now = type.size,
                       .file = site.file,
                       .line = site.line,
                       .cause = new_site_cause(release_, site),
                       .states_cause = true};
    if (site.known) finding.cost_now = diff::Price::of(site, release_.now.heap_of(site)).cost(1);
    finding.message = fmt::format("{}() allocates '{}' ({}), which release {} did not allocate",
                                  site.function, finding.subject, bytes_text(type.size), release_.name);
    ledger_.report(std::move(finding), {.own = {RuleId::new_heap_type,
                                                release_.now.waiver_subjects(type),
                                                {size_figure(std::nullopt, type.size)}},
                                        .waived_with = apis_above(release_, site)});
  }

  /// In an ELF file, a type that is gone looks like one that grew and is no longer used by name.
  Judgement doubt_absent_type(const Type& type) {
    Judgement absent = {Outcome::unproved, "it is not in the ELF file"};
    const Promised promised = release_.now.promised(type);
    if (promised.internal) return {Outcome::not_covered, "`tier: internal` leaves it out"};
    const bool is_reported_as_missing = promised.is_named() && !promised.entry->is_pattern();
    const bool goes_with_its_container =
        type.name.find('.') != std::string::npos && release_.then.sites(type).empty();
    if (is_reported_as_missing || goes_with_its_container) return absent;
    const Measure measure = {RuleId::type_missing, release_.then.waiver_subjects(type)};
    const std::string message =
        fmt::format("'{}', which release {} covered, is not in the ELF file", type.name, release_.name);
    if (ledger_.waiver_for(measure, release_.name) == nullptr) {
      ledger_.problem({type.file, type.line,
                       fmt::format("{}: {}. If it is gone, waive type-missing with `memcontract accept`",
                                   message, unused_types_hint)},
                      measure, release_.name);
      return absent;
    }
    Finding finding = finding_at({type.file, type.line, message}, type.name);
    finding.release = release_.name;
    finding.was = type.size;
    ledger_.report(std::move(finding), {measure});
    return {Outcome::gone};
  }

  void note(const std::set<std::string>& names, const std::string& reason) {
    constexpr std::size_t most = 8;
    if (names.empty()) return;
    ledger_.note({.message = fmt::format("not covered, because {}: {}", reason,
                                         first_few({names.begin(), names.end()}, most))});
  }

  const Release& release_;
  Ledger& ledger_;
  std::set<std::string> unmeasured_then_;
  std::set<std::string> unsearched_then_;
  std::set<std::string> unmeasured_now_;
};

void settle_one_sided_types(const Release& release, Ledger& ledger) {
  OneSidedTypes(release, ledger).settle_all();
}

}  // namespace

const Rule new_heap_type = {
    .id = RuleId::new_heap_type,
    .name = "new-heap-type",
    .severity = Severity::warning,
    .summary = "A type is allocated that a release did not allocate.",
    .why = "Old apps pay for it if something that they already call makes one.",
    .example = {.change = R"(
@@ main.c
 void* timer_new(void) { return malloc(8); }
+struct alarm { int due; };
+void* alarm_new(void) { return malloc(sizeof(struct alarm)); }
)",
                .message = "alarm_new() allocates 'alarm' (4 bytes), which release 1.0 did not allocate"},
    .advice =
        "That is fine in a new API. If an old API allocates it, old apps pay: list that API under `apis`.",
    .compare_release = settle_one_sided_types};

}  // namespace memcontract::check::rules
