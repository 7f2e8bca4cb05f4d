#include "checker/check/script_costs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/check/advice.hpp"
#include "checker/check/script_words.hpp"
#include "checker/check/site_growth.hpp"
#include "checker/check/type_verdict.hpp"

namespace memcontract::check {
namespace {

using model::DearerScript;
using model::EnginePlace;
using support::grouped_number;

constexpr const char* scripts_subject = "scripts";
constexpr const char* leak_subject = "leaking scripts";

using CausePointer = std::shared_ptr<const Cause>;
using Scripts = std::vector<const DearerScript*>;

/// With larger blocks, the same requests can have their peak at another moment, when other blocks are live.
enum class MoreBlocks { allowed, refused };

/// A grown type or request, as it shows at one place.
struct Explanation {
  CausePointer cause;
  Bytes each = 0;    ///< the most that it adds to a block
  double share = 0;  ///< and of the bytes of an array
};

class ScriptJudge {
 public:
  ScriptJudge(const Release& release, const model::ScriptComparison& runs, const Ledger& ledger)
      : release_(release), runs_(runs), ledger_(ledger) {
    for (const Allocation& site : release.now.snapshot().allocations) sites_.emplace(site.function, &site);
  }

  std::vector<Report> reports() {
    std::map<std::string, Explained> by_cause;
    Scripts others;
    for (const DearerScript& script : runs_.dearer) {
      std::map<CausePointer, Bytes> shares;
      const bool is_explained =
          script.leak == 0 &&
          explains(script.peak, script.asks_as_often ? MoreBlocks::allowed : MoreBlocks::refused, shares) &&
          explains(script.kept, MoreBlocks::refused, shares);
      if (!is_explained || shares.empty()) {
        others.push_back(&script);
        continue;
      }
      const auto largest = std::ranges::max_element(
          shares, {}, [](const auto& share) { return std::pair(share.second, share.first->key); });
      Explained& group = by_cause[largest->first->key];
      group.cause = largest->first;
      group.scripts.push_back(&script);
      for (const auto& [cause, bytes] : shares) group.causes.emplace(cause->key, cause);
    }
    std::vector<Report> reports;
    const Explained* commonest = nullptr;
    for (const auto& [key, group] : by_cause) {
      reports.push_back(report_of_explained(group));
      if (commonest == nullptr || group.scripts.size() > commonest->scripts.size()) commonest = &group;
    }
    if (others.empty()) return reports;
    // A larger struct moves a collector's thresholds, which a few scripts feel beyond its own bytes.
    const bool follows_cause = commonest != nullptr && others.size() < commonest->scripts.size();
    reports.push_back(
        report_of_others(others, follows_cause ? commonest->cause : grown_request_behind(*others.front())));
    return reports;
  }

 private:
  struct Explained {
    CausePointer cause;
    std::map<std::string, CausePointer> causes;  ///< all that have a share, by key
    Scripts scripts;
  };

  void add_type(const Type& type, std::int64_t fixed, bool is_in_array, Explanation& found) const {
    // What the allocator's rounding can add beyond the bytes themselves.
    const Bytes unit = std::max<Bytes>(release_.now.heap().unit, 8);
    const CausePointer cause = cause_of_dearer_type(release_, type);
    for (const TypePair& pair : cause ? release_.types.pairs_of_now(type) : std::span<const TypePair>()) {
      const Bytes growth = pair.now->size - pair.was->size;
      if (growth <= 0) continue;
      found.cause = cause;
      found.each = std::max(found.each, support::round_up(growth * std::max<std::int64_t>(fixed, 1), unit));
      if (is_in_array)
        found.share =
            std::max(found.share, static_cast<double>(growth) / static_cast<double>(pair.now->size));
    }
  }

  const Explanation& explanation_of(support::Index place_index) {
    const auto [entry, is_new] = explanations_.try_emplace(place_index);
    Explanation& found = entry->second;
    if (!is_new) return found;
    const EnginePlace& place = runs_.places[place_index];
    bool is_listed = false;
    for (auto [site, end] = sites_.equal_range(place.name); site != end; ++site) {
      if (site->second->type != place.type) continue;
      is_listed = true;
      for (const TypeUse& use : site->second->uses) {
        if (const Type* type = release_.now.snapshot().find(use.type))
          add_type(*type, use.fixed, use.per_item != 0 || use.fixed == 0, found);
      }
    }
    // A driver names the type of a pool's cells, of which a block may be several.
    for (const Type* type :
         is_listed ? std::span<const Type* const>() : release_.now.types_called(place.type))
      add_type(*type, 1, true, found);
    const CausePointer request = cause_of_larger_request(release_, place.name);
    if (request) found = {.cause = request, .share = 1};
    return found;
  }

  /// Whether the grown types and requests account for all of a rise.
  bool explains(const model::ScriptFigure& figure, MoreBlocks more_blocks,
                std::map<CausePointer, Bytes>& shares) {
    Bytes explained = 0;
    for (const model::HeldChange& change : figure.changes) {
      const Explanation& found = explanation_of(change.place);
      if (!found.cause) continue;
      Bytes bytes =
          found.each * change.blocks_now + static_cast<Bytes>(found.share * static_cast<double>(change.now));
      const bool has_extra_blocks =
          more_blocks == MoreBlocks::refused && change.blocks_now > change.blocks_was;
      if (has_extra_blocks) {
        bytes = std::min(bytes, change.now * change.blocks_was / change.blocks_now - change.was);
      } else if (change.blocks_was != 0 && (change.blocks_now == change.blocks_was || found.share == 1)) {
        bytes = std::min(bytes, change.now - change.was * change.blocks_now / change.blocks_was);
      }
      if (bytes <= 0) continue;
      explained += bytes;
      shares[found.cause] += bytes;
    }
    return explained >= figure.rise();
  }

  /// One that goes through the function whose blocks rose most. That function serves other callers too, so
  /// the request is the cause without accounting for the bytes.
  [[nodiscard]] CausePointer grown_request_behind(const DearerScript& script) const {
    const std::vector<model::HeldChange>& changes = told_figure(script).changes;
    for (const compare::SiteGrowth& growth : release_.changes.sites) {
      const Allocation& site = growth.now.front();
      const std::string holder = changes.empty() ? "" : runs_.places[changes.front().place].name;
      if (holder != site.function && (holder != site.via || holder.empty())) continue;
      if (CausePointer cause = cause_of_larger_request(release_, site.function)) return cause;
    }
    return nullptr;
  }

  [[nodiscard]] Remark holder_remark(const model::HeldChange& change) const {
    const EnginePlace& place = runs_.places[change.place];
    const std::string of_type = place.type.empty() ? "" : fmt::format(" of '{}'", place.type);
    const std::string blocks = support::count_text(change.blocks_now, "block") + of_type;
    return {
        place.file, place.line,
        fmt::format(
            "{} holds {}, in {}{}", place.name.empty() ? "the driver" : place.name + "()",
            more_bytes(change.now - change.was), blocks,
            change.blocks_now == change.blocks_was ? "" : fmt::format(", and had {}", change.blocks_was))};
  }

  [[nodiscard]] std::string tally_text() const {
    std::string text = fmt::format(
        "of {} scripts, {} dearer and {} cheaper", grouped_number(static_cast<Bytes>(runs_.scripts)),
        runs_.dearer.size() == 1 ? "1 is" : grouped_number(std::ssize(runs_.dearer)) + " are",
        grouped_number(static_cast<Bytes>(runs_.cheaper)));
    if (runs_.other_result > 0)
      text += fmt::format("; {} another result",
                          runs_.other_result == 1 ? "1 gives" : fmt::format("{} give", runs_.other_result));
    return text;
  }

  static const DearerScript& dearest_of(const Scripts& scripts) {
    return *std::ranges::max(scripts, {}, &DearerScript::rise);
  }

  [[nodiscard]] Finding finding_for(const DearerScript& script, const Scripts& scripts) const {
    const model::ScriptFigure& figure = told_figure(script);
    Finding finding = {.about = ItemKind::script,
                       .subject = script.leak > 0 ? leak_subject : scripts_subject,
                       .release = release_.name,
                       .was = figure.was,
                       .now = figure.now,
                       .witness = model::Witness{.script = script.text}};
    finding.message = script.leak > 0 ? fmt::format("{} {}, and kept none in release {}",
                                                    script_label(script), rise_text(script), release_.name)
                                      : fmt::format("{} {} than in release {} ({} -> {})",
                                                    script_label(script), rise_text(script), release_.name,
                                                    grouped_number(figure.was), grouped_number(figure.now));
    constexpr std::size_t most_holders = 2;
    for (const model::HeldChange& change :
         std::span(figure.changes).first(std::min(most_holders, figure.changes.size()))) {
      if (change.now > change.was) finding.details.push_back(holder_remark(change));
    }
    if (runs_.start_rise > 0)
      finding.details.push_back(
          {.message = fmt::format("the engine's start keeps {}, which every script pays",
                                  more_bytes(runs_.start_rise))});
    const DearerScript& dearest = dearest_of(scripts);
    if (dearest.rise() > script.rise())
      finding.details.push_back(
          {.message = fmt::format("the dearest is {}, which {}", script_label(dearest), rise_text(dearest))});
    finding.details.push_back({.message = tally_text()});
    return finding;
  }

  /// `total` keeps a waiver for one script's rise from covering a later rise of all the others.
  static Measure measure_of(const Finding& finding, const Scripts& scripts) {
    Bytes total = 0;
    for (const DearerScript* script : scripts)
      total +=
          std::max<Bytes>(script->peak.rise(), 0) + std::max<Bytes>(script->kept.rise(), 0) + script->leak;
    return {RuleId::price_grew,
            {finding.subject},
            {rise_figure(dearest_of(scripts).rise()), rise_figure(total, contract::label::total)}};
  }

  [[nodiscard]] Report report_of_explained(const Explained& group) const {
    Finding finding = finding_for(*group.scripts.front(), group.scripts);
    finding.cause = group.cause;
    if (group.scripts.size() > 1) {
      finding.message += fmt::format(
          ", and {} more, by up to {} bytes",
          group.scripts.size() == 2 ? "1 other script needs"
                                    : grouped_number(std::ssize(group.scripts) - 1) + " other scripts need",
          grouped_number(dearest_of(group.scripts).rise()));
    }
    std::vector<Measure> decisions;
    decisions.reserve(group.causes.size());
    for (const auto& [key, cause] : group.causes) decisions.push_back(*cause->decision);
    const Measure own = {.rule = RuleId::price_grew,
                         .subjects = {"scripts of " + group.cause->subject},
                         .figures = {rise_figure(dearest_of(group.scripts).rise())}};
    const Cover cover = ledger_.cover_through(own, std::move(decisions), release_.name);
    return {std::move(finding), cover};
  }

  [[nodiscard]] Report report_of_others(const Scripts& scripts, const CausePointer& cause) const {
    const auto leaking =
        std::ranges::find_if(scripts, [](const DearerScript* script) { return script->leak > 0; });
    const DearerScript& script = leaking != scripts.end() ? **leaking : *scripts.front();
    Finding finding = finding_for(script, scripts);
    if (script.suspect != support::no_index) {
      const EnginePlace& place = runs_.places[script.suspect];
      finding.file = place.file;
      finding.line = place.line;
      finding.details.insert(
          finding.details.begin(),
          {.message = place.is_variable
                          ? fmt::format("it uses '{}', which has changed", place.name)
                          : fmt::format("it runs this line of {}(), which has changed", place.name)});
    }
    const Measure own = measure_of(finding, scripts);
    finding.states_cause = !cause || script.leak > 0;
    finding.cause = finding.states_cause ? std::make_shared<const Cause>(Cause{.kind = CauseKind::code,
                                                                               .key = scripts_subject,
                                                                               .subject = finding.subject,
                                                                               .remark = finding.remark(),
                                                                               .details = finding.details,
                                                                               .decision = own})
                                         : cause;
    return {std::move(finding), {own}};
  }

  const Release& release_;
  const model::ScriptComparison& runs_;
  const Ledger& ledger_;
  std::multimap<std::string_view, const Allocation*> sites_;
  std::map<support::Index, Explanation> explanations_;
};

const std::vector<Report>& dearer_scripts(const Release& release, const Ledger& ledger) {
  if (!release.script_reports)
    release.script_reports = ScriptJudge(release, *release.scripts(), ledger).reports();
  return *release.script_reports;
}

/// One line, against the newest release alone: what older ones add to it has shipped.
void note_what_scripts_left(const Release& release, Ledger& ledger) {
  const model::ScriptComparison& runs = *release.scripts();
  if (!release.untried.empty()) {
    std::vector<std::string> names;
    names.reserve(release.untried.size());
    for (const EnginePlace& function : release.untried) names.push_back(function.name + "()");
    ledger.note({release.untried.front().file, release.untried.front().line,
                 fmt::format("not covered, because no script runs them with its old result: changes in {}",
                             first_few(names))});
  }
  if (!runs.met.empty() && !ledger.contract().engine.start.empty())
    ledger.note({.message = fmt::format("scripts met what cannot be run, and it answered neutrally: {}",
                                        first_few(runs.met))});
}

}  // namespace

void judge_scripts(const Release& release, Ledger& ledger) {
  const model::ScriptComparison* runs = release.scripts();
  if (runs == nullptr) return;
  for (const auto& [finding, cover] : dearer_scripts(release, ledger)) ledger.report(finding, cover);
  if (10 * (runs->other_result + runs->unfinished) > 9 * runs->scripts) {
    ledger.problem({.message = fmt::format("hardly any script gives the result that it gave in release {}, "
                                           "so their costs cannot be compared; "
                                           "`memcontract run --built-in` shows what they do",
                                           release.name)});
  }
}

std::shared_ptr<const Cause> cause_of_dearer_scripts(const Release& release, const Ledger& ledger) {
  const model::ScriptComparison* runs = release.scripts();
  if (runs == nullptr || runs->dearer.empty()) return nullptr;
  const Finding& last = dearer_scripts(release, ledger).back().finding;
  return last.states_cause ? last.cause : nullptr;
}

void report_unrun_scripts(const CurrentBuild& build, const Releases& releases, Ledger& ledger) {
  if (!build.contract.has_engine(build.target) || releases.empty()) return;
  if (releases.back().scripts() != nullptr) note_what_scripts_left(releases.back(), ledger);
  std::set<std::string> told;
  for (const auto& [release, runs] : build.input.scripts) {
    if (runs.failure.empty() || !told.insert(runs.failure).second) continue;
    const Position place = build.contract.engine.position.line != 0
                               ? build.contract.engine.position
                               : build.contract.engine_platform()->position;
    if (runs.fails_the_check) ledger.problem(ledger.at(place, runs.failure));
    if (!runs.fails_the_check)
      ledger.note(ledger.at(place, "scripts are not covered, because " + runs.failure));
  }
  const auto has_run = [](const Release& release) { return release.scripts() != nullptr; };
  if (std::ranges::all_of(releases, has_run)) return;
  for (const char* subject : {scripts_subject, leak_subject}) ledger.waivers().excuse(subject);
  const auto can_run = [](const Release& release) { return release.then.snapshot().can_run(); };
  if (build.input.scripts.empty() && build.snapshot().problems.empty() && build.snapshot().coverage.sources &&
      std::ranges::any_of(releases, can_run))
    ledger.skip("the scripts");
}

}  // namespace memcontract::check
