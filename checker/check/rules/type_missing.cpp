// type-missing. An entry of the contract that matches nothing guards nothing, whether it names a type or a
// function.
#include "checker/check/advice.hpp"
#include "checker/check/groups.hpp"
#include "checker/check/rules/catalogue.hpp"
#include "contract/names.hpp"

namespace memcontract::check::rules {
namespace {

void report_missing(Remark remark, const std::string& name, std::vector<std::string> help, Ledger& ledger) {
  Finding finding = finding_at(std::move(remark), name);
  finding.help = std::move(help);
  ledger.report(std::move(finding), {{RuleId::type_missing, {name}}});
}

std::string missing_type_help(const Build& build, const Releases& releases, const TypePromise& promise) {
  if (const auto namesakes = build.types_called(promise.type); !namesakes.empty()) {
    return fmt::format("'{}' is declared in {}, which `file: {}` does not match", promise.type,
                       namesakes.front()->file, promise.file);
  }
  for (auto release = releases.rbegin(); release != releases.rend(); ++release) {
    for (const Type* old : release->then.types_called(promise.type)) {
      const auto pairs = release->types.pairs_of_was(*old);
      if (pairs.empty() || !promise_names(promise, *old)) continue;
      return fmt::format(
          "it seems to be called '{0}' now; rename the entry to `{0}` and add `was: {1}` to it",
          pairs.front().now->name, promise.type);
    }
  }
  std::vector<std::string> names;
  for (const Type& type : build.snapshot().types) {
    names.push_back(type.name);
    names.insert(names.end(), type.aliases.begin(), type.aliases.end());
  }
  if (const auto close = contract::closest_name(promise.type, names))
    return fmt::format("did you mean '{}'?", *close);
  return "if the type was renamed, rename the entry and add `was:`; if it is gone, remove the entry";
}

bool names_any_type(const Build& build, const TypePromise& promise) {
  const auto is_named = [&](const Type& type) { return promise_names(promise, type); };
  if (promise.is_pattern()) return std::ranges::any_of(build.snapshot().types, is_named);
  return std::ranges::any_of(build.types_called(promise.type),
                             [&](const Type* type) { return is_named(*type); });
}

bool is_of_other_program(const Build& build, const std::string& name) {
  const auto& is_named_there = build.snapshot().provenance.is_named_in_other_programs;
  return is_named_there && is_named_there(name);
}

/// Whether a release's APIs in those headers lie in sources that are not in the linked program.
bool is_header_of_other_program(const Build& build, const Releases& releases, const std::string& pattern) {
  const model::Link* link = build.snapshot().code ? build.snapshot().code->link.get() : nullptr;
  const auto is_elsewhere = [&](const Api& api) {
    const auto is_meant = [&](const std::string& header) { return contract::path_matches(pattern, header); };
    return link->other_sources.contains(api.file) && std::ranges::any_of(api.headers, is_meant);
  };
  return link != nullptr && std::ranges::any_of(releases, [&](const Release& release) {
           return std::ranges::any_of(release.then.snapshot().apis, is_elsewhere);
         });
}

void note_other_program(const std::string& name, Position position, Ledger& ledger) {
  ledger.note(
      ledger.at(position, fmt::format("not covered, because it is not in the linked program: '{}'", name)));
}

void check_type_entries(const CurrentBuild& build, const Releases& releases, Ledger& ledger) {
  for (const TypePromise& promise : build.promises()) {
    // Such a pattern protects nothing, and a build without its debugging types is normal.
    const bool only_leaves_out =
        promise.is_pattern() && promise.internal && !promise.budget && !promise.frozen;
    if (only_leaves_out || names_any_type(build, promise)) continue;
    if (is_of_other_program(build, promise.type)) {
      note_other_program(promise.key, promise.position, ledger);
      continue;
    }
    Remark remark =
        ledger.at(promise.position, fmt::format("'{}' matches no type in the build", promise.type));
    // The type may be in the very file that could not be read.
    if (!build.snapshot().problems.empty()) {
      ledger.problem(std::move(remark));
      continue;
    }
    std::vector<std::string> help = {missing_type_help(build, releases, promise)};
    if (!build.snapshot().coverage.sources) help.emplace_back(unused_types_hint);
    report_missing(std::move(remark), promise.key, std::move(help), ledger);
  }
}

void check_function_entries(const CurrentBuild& build, const Releases& releases, Ledger& ledger) {
  const Snapshot& snapshot = build.snapshot();
  std::vector<std::string> unused;
  const auto report = [&](const std::string& name, std::string_view key, Position position) {
    if (snapshot.provenance.unused_functions.contains(name) && key != "stack") {
      unused.push_back(name);
      return;
    }
    if (key == "api_headers" ? is_header_of_other_program(build, releases, name)
                             : is_of_other_program(build, name))
      return note_other_program(name, position, ledger);
    report_missing(
        ledger.at(position,
                  fmt::format("'{}' under `{}` matches no function that the build defines", name, key)),
        name, {}, ledger);
  };
  const auto names_none = [](const contract::ApiPromise& entry, const auto& functions) {
    return std::ranges::none_of(
        functions, [&](const auto& function) { return contract::name_matches(entry.key, function.name); });
  };
  for (const contract::ApiPromise& entry : build.contract.apis) {
    if (snapshot.find_api(entry.key) == nullptr && names_none(entry, snapshot.apis))
      report(entry.key, "apis", entry.position);
  }
  for (const contract::PathPattern& entry : build.contract.api_headers) {
    const auto is_declared_there = [&](const Api& api) {
      return std::ranges::any_of(api.headers, [&](const std::string& header) {
        return contract::path_matches(entry.pattern, header);
      });
    };
    if (std::ranges::none_of(snapshot.apis, is_declared_there))
      report(entry.pattern, "api_headers", entry.position);
  }
  for (const contract::CallTargets& entry : build.contract.calls) {
    for (const std::string& name : snapshot.unmatched) {
      if (name == entry.caller || std::ranges::count(entry.callees, name) > 0)
        report(name, "calls", entry.position);
    }
  }
  for (const contract::ApiPromise& entry : build.target.stack) {
    if (names_none(entry, snapshot.stacks)) report(entry.key, "stack", entry.position);
  }
  if (!unused.empty()) {
    ledger.note(
        {.message = fmt::format("not covered, because they are inline and nothing in the build uses them: {}",
                                fmt::join(unused, ", "))});
  }
}

void check_group_members(const contract::Rework& group, const TypeCounts& counts, const Build& build,
                         std::string_view where, Ledger& ledger) {
  for (const auto& [name, count] : counts) {
    if (!build.types_called(name).empty()) continue;
    report_missing(
        ledger.at(group.position,
                  fmt::format("'{}' in group '{}' matches no type in {}", name, group.name, where)),
        name, {"correct the name, or remove the group if no supported release is older than its rework"},
        ledger);
  }
}

void check_group_entries(const CurrentBuild& build, const Releases& releases, Ledger& ledger) {
  for (const contract::Rework& group : build.contract.groups) {
    if (build.snapshot().problems.empty()) check_group_members(group, group.now, build, "the build", ledger);
    const auto is_new = [&](const auto& entry) { return !group.was.contains(entry.first); };
    const auto knows_group = [&](const Release& release) {
      return has_all(release.then, group.was) ||
             (has_all(release.then, group.now) && std::ranges::any_of(group.now, is_new));
    };
    if (!releases.empty() && std::ranges::none_of(releases, knows_group))
      check_group_members(group, group.was, releases.back().then, "release " + releases.back().name, ledger);
  }
}

void check_entries(const CurrentBuild& build, const Releases& releases, Ledger& ledger) {
  check_type_entries(build, releases, ledger);
  // A file that could not be read may be the one that defines a function.
  if (build.snapshot().coverage.sources && build.snapshot().problems.empty())
    check_function_entries(build, releases, ledger);
  check_group_entries(build, releases, ledger);
}

}  // namespace

const Rule type_missing = {.id = RuleId::type_missing,
                           .name = "type-missing",
                           .severity = Severity::error,
                           .summary = "A name in the contract matches nothing in the build.",
                           .details = R"(
That goes for `types`, `apis`, `calls`, `groups` and `stack`, but not for a pattern that only sets
`tier: internal`.
)",
                           .why = "The contract would seem to promise something that nothing checks.",
                           .example = {.change = R"(
@@ main.c
 struct timer { int due; };
 void* timer_new(void) { return malloc(sizeof(struct timer)); }
@@ memcontract.yaml
+types: {timre: 16}
)",
                                       .message = "'timre' matches no type in the build"},
                           .advice = "Correct the name, give a renamed type `was: OLD`, or remove the entry.",
                           .check_target = check_entries};

}  // namespace memcontract::check::rules
