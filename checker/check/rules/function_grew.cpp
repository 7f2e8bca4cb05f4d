// function-grew. It settles every function that changed and has to do with a heap.
#include "checker/check/advice.hpp"
#include "checker/check/causes.hpp"
#include "checker/check/code_changes.hpp"
#include "checker/check/engine_doubts.hpp"
#include "checker/check/rules/catalogue.hpp"
#include "checker/check/script_costs.hpp"
#include "checker/check/site_growth.hpp"
#include "checker/check/told_findings.hpp"

namespace memcontract::check::rules {
namespace {

/// Whether the contract leaves out what is taken at that line.
std::optional<Judgement> left_out_at(const Release& release, const compare::CodePlace& place) {
  if (!release.both_read(place.file)) return Judgement{Outcome::not_covered, "`exclude` left its file out"};
  const auto is_reworked = [&](const Type* type) { return release.is_reworked(nullptr, type); };
  for (const Allocation& site : release.now.snapshot().allocations) {
    if (site.line != place.line || place_of(site) != place) continue;
    if (auto judgement = left_out(release, site)) return judgement;
    if (std::ranges::any_of(release.now.types_called(site.type), is_reworked))
      return Judgement{Outcome::not_covered, "its type's group is judged as a whole"};
  }
  return std::nullopt;
}

Measure measure_of(const Release& release, const compare::More& path) {
  Measure measure = {RuleId::function_grew, names_of(release, path.function),
                     figures_of(path.effects, Certainty::sure)};
  const auto is_cost = [](const Measured& figure) { return figure.kind == Measured::Kind::effect; };
  if (std::ranges::none_of(measure.figures, is_cost))
    measure.figures.push_back(rise_figure(path.bytes.now - path.bytes.then + path.cells, "path"));
  return measure;
}

Finding path_finding(const Release& release, const compare::More& path) {
  const auto items = release.now.types_called(path.item);
  const bool is_in_bytes = path.cells == 0 || !items.empty();
  const Bytes growth = path.cells == 0 ? path.bytes.now - path.bytes.then
                                       : path.cells * (items.empty() ? 1 : items.front()->size);
  // A block whose size is not known counts as one byte.
  const std::string amount =
      is_in_bytes && growth > 1 ? fmt::format(": at least {} more than", bytes_text(growth)) : ", unlike";
  const compare::CodePlace& place = path.place;
  Finding finding = finding_at({place.file, place.line,
                                fmt::format("{}() {}{}{} in release {}", place.function, path.change,
                                            model::inputs_text(path.witness), amount, release.name)},
                               place.function);
  finding.about = ItemKind::function;
  finding.release = release.name;
  finding.was = finding.cost_was = path.bytes.then;
  finding.now = finding.cost_now = path.bytes.then + growth;
  finding.witness = path.witness;
  for (const auto& [where, test] : path.path)
    finding.details.push_back({where.file, where.line, "on the path where " + test});
  finding.states_cause = true;
  finding.cause = line_cause({.subject = place.function,
                              .remark = finding.remark(),
                              .details = finding.details,
                              .decision = measure_of(release, path)});
  return finding;
}

/// A script that pays for the same function is the better evidence, and one cause is one finding.
bool is_told_by_scripts(const Release& release, const compare::CodePlace& place, const Ledger& ledger) {
  const std::shared_ptr<const Cause> cause = cause_of_dearer_scripts(release, ledger);
  return cause && std::ranges::any_of(release.scripts()->places, [&](const model::EnginePlace& each) {
           return each.name == place.function && each.file == cause->remark.file &&
                  each.line == cause->remark.line;
         });
}

void report_as_part(const Release& release, const compare::More& path, const std::string& teller,
                    Ledger& ledger) {
  Measure measure = {RuleId::function_grew, names_of(release, path.function),
                     figures_of(path.effects, Certainty::sure)};
  ledger.report_as_part(path_finding(release, path), std::move(measure), teller);
  report_told_doubts(release, path.function, path.effects, teller, ledger);
}

void compare_functions(const Release& release, Ledger& ledger) {
  std::map<std::string, Judgement> left_out_by_name;
  for (const compare::More& path : release.changes.paths) {
    if (auto judgement = left_out_at(release, path.place)) {
      left_out_by_name.emplace(path.place.function, std::move(*judgement));
      continue;
    }
    if (is_told_by_scripts(release, path.place, ledger)) {
      report_as_part(release, path, cause_of_dearer_scripts(release, ledger)->subject, ledger);
      continue;
    }
    ledger.report(path_finding(release, path), {measure_of(release, path)});
    report_told_doubts(release, path.function, path.effects, path.place.function, ledger);
  }
  for (const auto& [verdict, teller] : release.changes.told) {
    if (const auto* doubt = std::get_if<compare::Unknown>(&verdict)) {
      report_told_doubts(release, doubt->place.function, doubt->effects, teller, ledger);
    } else if (const auto& path = std::get<compare::More>(verdict); !left_out_at(release, path.place)) {
      report_as_part(release, path, teller, ledger);
    }
  }
  for (const compare::ChangedFunction& function : release.changes.functions) {
    const auto uncovered = left_out_by_name.find(function.place.function);
    ledger.settle(&function, uncovered != left_out_by_name.end() ? uncovered->second : function.judgement);
  }
}

/// One line, against the newest release alone: what older ones add to it has shipped.
void note_changes_out_of_reach(const CurrentBuild& /*build*/, const Releases& releases, Ledger& ledger) {
  if (releases.empty()) return;
  const Release& release = releases.back();
  std::vector<std::string> names;
  for (const auto& [place, judgement] : release.changes.functions) {
    if (judgement.outcome == Outcome::not_covered && !release.has_other_reader() &&
        release.both_read(place.file) && !is_left_to_scripts(release, place.function, place.file))
      names.push_back(place.function + "()");
  }
  if (!names.empty())
    ledger.note(
        {.message = "not covered, because their cost could not be followed: changes in " + first_few(names)});
}

}  // namespace

const Rule function_grew = {
    .id = RuleId::function_grew,
    .name = "function-grew",
    .severity = Severity::error,
    .summary = "On a path that a supported release has too, a function takes more or releases less.",
    .details = R"(
Each changed function is compared with its former self on all paths, with no `apis`. A callee counts with
what it surely keeps, retains and releases. Cells and references count like blocks, each in its own pool.

| The edit | Result |
|---|---|
| Every path takes and releases alike, or takes less | Held, by proof |
| Logging, assertions, renumbered enums, a rename, a free that moves to the caller | Held |
| One more take, or one less release, on a path that both versions have | This error |
| A take that only a new parameter, field or `case` leads to | `new-allocation` |
| Other arguments or conditions within three calls of an allocator | `unproved-change` |
| In an engine that is run, another take behind a new test, or one that is given back | `unproved-change`, unless scripts settle it |
| A difference further away, behind a new error test, or that needs a field which only new functions set | Not covered, in one note, unless runs settle it |

A path counts up to a `longjmp` or a throw, and not at all if it halts the firmware.
)",
    .why = "One block that is kept at each call will exhaust any heap.",
    .example = {.change = R"(
@@ main.c
 struct label { char* text; };
 void label_free(struct label* label) {
-  free(label->text);
   free(label);
 }
)",
                .message = "label_free() no longer frees label->text, unlike in release 1.0"},
    .advice =
        "The finding gives the line that changed, and the tests on the way there. Release what is no longer\n"
        "needed, or take the new block only where a new feature is used.",
    .compare_release = compare_functions,
    .check_target = note_changes_out_of_reach};

}  // namespace memcontract::check::rules
