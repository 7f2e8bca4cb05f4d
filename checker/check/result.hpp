// What a check found. It owns its text and points into nothing, so that any renderer can take it as it is.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "checker/check/measures.hpp"
#include "checker/model/baseline.hpp"
#include "checker/model/heap_summary.hpp"
#include "checker/model/outcome.hpp"
#include "checker/model/scripts.hpp"
#include "checker/model/witness.hpp"
#include "contract/contract.hpp"

namespace memcontract::check {

struct Remark {
  std::string file;  ///< may be empty
  int line = 0;
  std::string message;
};

/// A cause has one waiver.
using DecisionKey = std::tuple<std::string, std::string, std::string>;
inline DecisionKey decision_key(const contract::Waiver& waiver) {
  return {waiver.rule, waiver.subject, waiver.target};
}

/// Under `--against`, whether the ref had a finding too.
enum class Origin { unknown, brought, inherited };

enum class CauseKind {
  type,        ///< a type grew, most often by a field
  code,        ///< a line asks for more, or for something new
  heap_model,  ///< the allocator takes more for the same requests
  apps,        ///< apps need more, and nothing else that was found explains it
  other,       ///< the finding is its own cause
};

/// The one change behind a finding, or behind several.
struct Cause {
  CauseKind kind = CauseKind::other;
  std::string key;  ///< equal for all findings of one change in one target
  std::string subject;
  Remark remark;
  std::vector<Remark> details;
  std::vector<std::string> help;    ///< ways to avoid the cost
  std::optional<Remark> field;      ///< the one that did it, with which a report leads; it is among `details`
  std::optional<Measure> decision;  ///< what a waiver of the change records
};

/// What a finding is about, which decides how a list of a cause's effects names it.
enum class ItemKind { type, site, api, function, heap, price, script, app, stack, static_ram, file, other };

std::string_view item_kind_name(ItemKind kind);

struct Finding {
  RuleId rule{};
  contract::Severity severity = contract::Severity::error;
  ItemKind about = ItemKind::other;
  std::string subject;
  std::string target;
  std::string release;  ///< empty if the rule needs none
  std::optional<Bytes> was;
  std::optional<Bytes> now;
  std::optional<Bytes> cost_was;
  std::optional<Bytes> cost_now;
  std::string file;
  int line = 0;
  std::string message;
  std::vector<Remark> details;    ///< the fields and sites behind it
  std::vector<std::string> help;  ///< ways out other than a waiver
  /// Edits to the contract that accepting it takes, beside the waiver.
  std::vector<std::string> steps;
  std::optional<model::Witness> witness;    ///< the input that shows it
  std::shared_ptr<const Cause> cause;       ///< never null in a result
  bool states_cause = false;                ///< its message is the cause's, and no consequence of it
  bool is_estimate = false;                 ///< its figures are not exact, so it is a warning at most
  std::optional<contract::Waiver> waiver;   ///< the one that covers it; the severity is then `note`
  std::vector<contract::Waiver> proposals;  ///< those that would
  std::vector<Measured> figures;
  bool endangers_app = false;  ///< accepting it as things are would let an app run out of memory
  std::string payer;           ///< of a type: the function that allocates it
  Origin origin = Origin::unknown;
  std::vector<contract::Figure> inherited_figures;
  Bytes inherited_growth = 0;  ///< what the ref had of growth()

  [[nodiscard]] Remark remark() const { return {file, line, message}; }
  /// What it costs apps: in heap where that is known, and for a heap what it lost.
  [[nodiscard]] std::optional<Bytes> growth() const;
};

/// Gravest first. No finding is `inconclusive`; reports give that level to problems.
enum class Level { error, inconclusive, warning, waived, note };

Level level_of(const Finding& finding);

/// A finding, with those that say the same against other releases. They index CheckResult::findings.
struct Repeated {
  std::size_t first = 0;
  std::vector<std::size_t> repeats;
};

/// One cause with all that it costs: what a reader sees as one finding, and decides on once.
struct CauseGroup {
  std::shared_ptr<const Cause> cause;
  std::string target;
  Level level = Level::error;    ///< the gravest of its findings'
  std::size_t leader = 0;        ///< the first finding of that level
  std::optional<Repeated> head;  ///< unset if the cause breaks no rule itself
  std::vector<Repeated> effects;
  std::vector<std::string> help;
  std::vector<std::string> steps;
  std::vector<contract::Waiver> proposals;
  std::vector<std::string> endangered_apps;
};

/// One line of the ledger.
struct Account {
  ItemKind kind = ItemKind::other;
  std::string subject;
  std::string file;
  int line = 0;
  model::Judgement judgement = {model::Outcome::unproved};
  std::vector<std::string> releases;  ///< those against which it has that outcome; empty if it is held
};

struct TargetRemark {
  std::string target;
  Remark remark;
};

/// What a check made of one waiver.
struct WaiverUse {
  contract::Waiver waiver;
  std::vector<contract::Waiver> states;  ///< today's, of the causes that it is about
  bool is_needless = false;
  bool falls_short = false;    ///< of one of those states
  bool raises_budget = false;  ///< it lets a budget rise, which those states would not
};

/// How much of a type's budget is free, and how the rest was spent.
struct Room {
  struct Step {
    std::string release;  ///< empty: this build
    Bytes used = 0;
    std::optional<Bytes> left;        ///< unset if it had no budget
    std::vector<std::string> fields;  ///< those that are new or larger since the step before
  };
  std::string subject;
  Bytes budget = 0;
  bool padded = false;      ///< releases paid for the room, so it can be spent
  std::vector<Step> steps;  ///< oldest first, and this build last
};

/// Static RAM, or the stack of one entry point.
struct RamUse {
  model::LimitKind kind = model::LimitKind::stack;
  std::string subject;
  Bytes bytes = 0;
  bool bounded = true;
  std::optional<Bytes> budget;
};

/// One heap on this build, and on the releases that measured it.
struct HeapUse {
  model::Heap now;
  std::vector<std::pair<std::string, model::Heap>> releases;  ///< oldest first
};

/// One workload on this build, and on the releases that measured it.
struct AppSummary {
  struct Shipped {
    std::string release;
    Bytes grant = 0;
    model::HeapSummary heap;
  };
  std::string name;
  std::optional<Bytes> budget;
  model::HeapSummary heap;
  std::vector<Shipped> releases;  ///< oldest first
};

/// An app whose safe heap a release recorded, and what came of running it on this build.
struct FitSummary {
  std::string name;
  std::string release;
  Bytes safe_heap = 0;
  Bytes grant = 0;
  std::size_t sizes = 0;  ///< tried from the safe heap plus the grant up; none on the release's own program
  std::optional<Bytes> failed_at;  ///< the largest of them that failed
  std::string unmeasured;          ///< why nothing is known of it on this build; empty if it is
};

/// The figure of a script that tells best how its cost moved.
struct ScriptCost {
  enum class Figure { peak, kept, leak };

  std::string script;
  std::string name;  ///< of its file or its built-in app; may be empty
  Figure figure = Figure::peak;
  Bytes was = 0;
  Bytes now = 0;
  bool runs_out = false;  ///< of memory, so it needs more than `now`
};

std::string_view figure_name(ScriptCost::Figure figure);

/// The scripts that were run beside one release.
struct ScriptTally {
  std::string release;
  std::size_t scripts = 0;
  std::size_t dearer = 0;
  std::size_t cheaper = 0;
  std::size_t other_result = 0;
  std::size_t unfinished = 0;
  std::vector<model::EnginePlace> untried;
  std::vector<std::string> met;
  std::vector<ScriptCost> dearest;  ///< a few, and the largest change first
  std::vector<ScriptCost> cheapest;
  std::vector<model::ReachedChange> reached;
};

/// Where a baseline that another version of memcontract wrote falls short.
struct Lapse {
  std::string file;
  std::vector<std::string> measures;       ///< that cannot be compared, such as "scripts"
  std::vector<std::string> functions;      ///< that differ, with no evidence that their source does
  std::vector<std::string> exposed_files;  ///< private ones, whose strings or bytes it holds
};

/// What was looked at for one target.
struct TargetSummary {
  std::string name;
  std::string heap;
  std::vector<std::string> releases;  ///< oldest first
  std::size_t types = 0;
  std::size_t covered_types = 0;
  std::size_t known_sites = 0;
  std::size_t unknown_sites = 0;
  std::size_t apis = 0;
  std::size_t bounded_apis = 0;
  bool sources = true;  ///< false: read from ELF files, which show no sites
  std::vector<Room> room;
  std::vector<HeapUse> heaps;
  std::vector<RamUse> ram;
  std::vector<AppSummary> apps;
  std::vector<FitSummary> fits;
  std::map<std::string, Bytes> grants;  ///< by release, for those that have one
  std::vector<ScriptTally> scripts;     ///< oldest first; none where the engine is unchanged
  std::map<std::string, Lapse> lapses;  ///< by release
  std::vector<Account> ledger;          ///< each thing of this build or of a release, once
};

enum class Verdict { pass, fail, inconclusive };

struct CheckResult {
  Verdict verdict = Verdict::inconclusive;
  std::string contract_file;
  std::vector<Finding> findings;              ///< gravest first, then largest
  std::vector<CauseGroup> causes;             ///< likewise; each finding belongs to one
  std::vector<TargetRemark> problems;         ///< why nothing can pass
  std::vector<contract::Waiver> settlements;  ///< one for each problem that a waiver settles
  std::vector<TargetRemark> notes;            ///< what was not covered
  std::vector<TargetRemark> skipped;          ///< what was not run, such as "the prices"; each has a note too
  std::vector<TargetSummary> targets;
  std::vector<WaiverUse> waiver_uses;         ///< in the contract's order
  std::string against;                        ///< the git ref whose contract was enforced too, if any
  std::vector<contract::Waiver> new_waivers;  ///< those that allow more than that ref's did
  /// The flags that make `accept` see what this check saw, each a word of the command line.
  std::vector<std::string> flags;
};

}  // namespace memcontract::check
