// Static RAM and stack. Growth only warns: ordinary development adds variables and locals all the time.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "checker/check/rules.hpp"
#include "checker/diff/fields.hpp"
#include "contract/names.hpp"

namespace memcontract::check {
namespace {

/// What takes more RAM in `now`, most first. With an empty `was`, that is what takes most.
std::vector<Remark> ram_details(const model::StaticRam& was, const model::StaticRam& now) {
  constexpr std::size_t most = 8;
  using Sizes = std::pair<Bytes, Bytes>;
  std::map<std::string, Sizes> sizes;
  for (const auto& [ram, side] : {std::pair(&was, &Sizes::first), std::pair(&now, &Sizes::second)}) {
    for (const model::RamSection& section : ram->sections) {
      Bytes rest = section.size;
      for (const model::RamSymbol& symbol : section.symbols) {
        // A function's static variables get a number that changes with the code around them.
        const std::string name = symbol.name.substr(0, symbol.name.find('.', 1));
        sizes[fmt::format("'{}'{}", name, symbol.file.empty() ? "" : " of " + symbol.file)].*side +=
            symbol.size;
        rest -= symbol.size;
      }
      sizes["what no symbol covers in " + section.name].*side += std::max(rest, Bytes{0});
    }
  }
  std::vector<std::pair<std::string, Sizes>> grown;
  std::ranges::copy_if(sizes, std::back_inserter(grown),
                       [](const auto& s) { return s.second.second > s.second.first; });
  std::ranges::stable_sort(grown, {}, [](const auto& s) { return s.second.first - s.second.second; });
  std::vector<Remark> details;
  for (const auto& [what, size] : std::span(grown).first(std::min(most, grown.size()))) {
    details.push_back({.message = fmt::format("{} takes {}{}", what, support::bytes_text(size.second),
                                              size.first > 0 ? fmt::format(", and took {}", size.first)
                                              : was.sections.empty() ? ""
                                                                     : ", and is new")});
  }
  if (grown.size() > most) details.push_back({.message = fmt::format("and {} more", grown.size() - most)});
  return details;
}

const model::Stack* find_stack(const model::Snapshot& snapshot, const std::string& name) {
  const auto found = std::ranges::find(snapshot.stacks, name, &model::Stack::name);
  return found == snapshot.stacks.end() ? nullptr : &*found;
}

Finding stack_finding(const char* rule, const model::Stack& stack, Bytes was) {
  Finding finding = {.rule = rule, .subject = stack.name, .was = was, .now = stack.bytes};
  finding.file = stack.path.front().file;
  finding.line = stack.path.front().line;
  for (const model::StackFrame& frame : stack.path) {
    finding.details.push_back(
        {frame.file, frame.line,
         fmt::format("{}() takes {}{}", frame.function, support::bytes_text(frame.bytes),
                     frame.file.empty() ? ", as `library_stack` says" : "")});
  }
  return finding;
}

std::vector<Remark> unbounded_causes(const model::Stack& stack) {
  constexpr std::size_t most = 5;
  std::vector<Remark> causes;
  for (const model::Problem& cause : std::span(stack.unbounded).first(std::min(most, stack.unbounded.size())))
    causes.push_back({cause.file, cause.line, cause.message});
  if (!stack.unknown.empty()) {
    causes.push_back({.message = fmt::format(
                          "the build has no source for {}; give the stack of each under `library_stack`",
                          fmt::join(stack.unknown, ", "))});
  }
  return causes;
}

void check_stack_budget(const model::Stack& stack, const Limit& limit, Ledger& ledger) {
  if (stack.bytes > limit.budget) {
    Finding finding = stack_finding("over-budget", stack, limit.budget);
    finding.message = fmt::format("{}() can take {}{} of stack, {} over its budget of {}", stack.name,
                                  stack.bounded ? "" : "at least ", support::bytes_text(stack.bytes),
                                  stack.bytes - limit.budget, limit.budget);
    finding.details.push_back(ledger.at(limit.position, "the budget is set here"));
    ledger.report(std::move(finding), {{stack.name}, stack.bytes});
  }
  for (Remark& cause : unbounded_causes(stack)) {
    cause.message =
        fmt::format("the stack of {}() has a budget, but is unbounded: {}", stack.name, cause.message);
    ledger.problem(cause.file.empty() ? ledger.at(limit.position, cause.message) : cause);
  }
}

void check_ram_budget(const model::StaticRam& ram, const Limit& limit, const Releases& releases,
                      Ledger& ledger) {
  if (ram.bytes <= limit.budget) return;
  const auto within = std::ranges::find_if(releases.rbegin(), releases.rend(), [&](const Release& release) {
    const auto& then = release.then.snapshot().static_ram;
    return then && then->bytes <= limit.budget;
  });
  const Remark place = ledger.at(limit.position, "");
  ledger.report(
      {.rule = "over-budget",
       .subject = limit.subject,
       .was = limit.budget,
       .now = ram.bytes,
       .file = place.file,
       .line = place.line,
       .message = fmt::format("static RAM takes {}, {} over its budget of {}", support::bytes_text(ram.bytes),
                              ram.bytes - limit.budget, limit.budget),
       .details = ram_details(
           within == releases.rend() ? model::StaticRam{} : *within->then.snapshot().static_ram, ram)},
      {{limit.subject}, ram.bytes});
}

}  // namespace

void check_ram_growth(const Release& release, const contract::Target& target, Ledger& ledger) {
  const model::Snapshot& then = release.then.snapshot();
  const model::Snapshot& now = release.now.snapshot();
  if (now.static_ram && target.static_ram && !then.static_ram) {
    ledger.note({.message = fmt::format("not covered, because release {} did not measure it: static RAM",
                                        release.name)});
  } else if (now.static_ram && target.static_ram && now.static_ram->bytes > then.static_ram->bytes) {
    const Remark place = ledger.at(target.static_ram->position, "");
    ledger.report(
        {.rule = "static-ram-grew",
         .subject = static_ram_subject,
         .release = release.name,
         .was = then.static_ram->bytes,
         .now = now.static_ram->bytes,
         .file = place.file,
         .line = place.line,
         .message = fmt::format("static RAM grew from {} to {} since release {}", then.static_ram->bytes,
                                support::bytes_text(now.static_ram->bytes), release.name),
         .details = ram_details(*then.static_ram, *now.static_ram)},
        {{static_ram_subject}, now.static_ram->bytes});
  }
  for (const model::Stack& stack : now.stacks) {
    const model::Stack* was = find_stack(then, stack.name);
    if (was == nullptr) {
      ledger.note(
          {.message = fmt::format("not covered, because release {} did not measure it: the stack of {}()",
                                  release.name, stack.name)});
      continue;
    }
    const bool lost_bound = was->bounded && !stack.bounded;
    if (stack.bytes <= was->bytes && !lost_bound) continue;
    Finding finding = stack_finding("stack-grew", stack, was->bytes);
    finding.release = release.name;
    finding.message = fmt::format("{}() can take {} of stack, and took {} in release {}", stack.name,
                                  lost_bound ? "an unbounded amount" : support::bytes_text(stack.bytes),
                                  was->bytes, release.name);
    if (lost_bound) finding.details = unbounded_causes(stack);
    ledger.report(std::move(finding), {{stack.name}, stack.bytes});
  }
}

void check_ram_promises(const Build& build, const contract::Target& target, const Releases& releases,
                        const std::vector<Limit>& limits, Ledger& ledger) {
  const model::Snapshot& snapshot = build.snapshot();
  if (target.static_ram && !snapshot.static_ram) {
    ledger.problem(ledger.at(
        target.static_ram->position,
        fmt::format("static RAM is read from the linked program; give target '{}' an `elf`", target.name)));
  }
  for (const Limit& limit : limits) {
    if (limit.kind == "static-ram" && snapshot.static_ram)
      check_ram_budget(*snapshot.static_ram, limit, releases, ledger);
    if (limit.kind == "stack") check_stack_budget(*find_stack(snapshot, limit.subject), limit, ledger);
  }
  for (const contract::ApiPromise& entry : target.stack) {
    if (!snapshot.coverage.sources)
      return ledger.problem(
          ledger.at(entry.position, "stack is measured from sources, and this target has no `build`"));
    const auto named = [&](const model::Stack& stack) {
      return contract::name_matches(entry.key, stack.name);
    };
    if (snapshot.problems.empty() && std::ranges::none_of(snapshot.stacks, named))
      report_missing_name(entry.key, "stack", entry.position, ledger);
  }
}

}  // namespace memcontract::check
