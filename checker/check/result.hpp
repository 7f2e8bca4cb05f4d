// What a check found. It owns its text and points into nothing, so that any renderer can take it as it is.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "checker/model/heap_summary.hpp"
#include "checker/model/witness.hpp"
#include "contract/contract.hpp"

namespace memcontract::check {

struct Remark {
  std::string file;  ///< may be empty
  int line = 0;
  std::string message;
};

/// The one change behind several findings.
struct Cause {
  std::string subject;
  Remark remark;
  std::vector<Remark> details;
  std::vector<std::string> help;
};

struct Finding {
  std::string rule;
  contract::Severity severity = contract::Severity::error;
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
  std::vector<Remark> details;               ///< the fields and sites behind it
  std::vector<std::string> help;             ///< ways out other than a waiver
  std::optional<model::Witness> witness;     ///< the input that shows it
  std::shared_ptr<const Cause> cause;        ///< set if it only follows from a change elsewhere
  std::optional<contract::Waiver> waiver;    ///< the one that covers it; the severity is then `note`
  std::optional<contract::Waiver> proposal;  ///< one that would
};

struct TargetRemark {
  std::string target;
  Remark remark;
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
  std::string kind;  ///< "static-ram" or "stack"
  std::string subject;
  Bytes bytes = 0;
  bool bounded = true;
  std::optional<Bytes> budget;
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
  std::vector<RamUse> ram;
  std::vector<AppSummary> apps;
};

enum class Verdict { pass, fail, inconclusive };

struct CheckResult {
  Verdict verdict = Verdict::inconclusive;
  std::string contract_file;
  std::vector<Finding> findings;       ///< gravest first, then largest
  std::vector<TargetRemark> problems;  ///< why nothing can pass
  std::vector<TargetRemark> notes;     ///< what was not covered
  std::vector<TargetSummary> targets;
  std::string against;                        ///< the git ref whose contract was enforced too, if any
  std::vector<contract::Waiver> new_waivers;  ///< those that allow more than that ref's did
};

}  // namespace memcontract::check
