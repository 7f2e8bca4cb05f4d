#include "checker/pad/verifier.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "checker/check/script_words.hpp"
#include "checker/support/error.hpp"
#include "checker/support/sorting.hpp"
#include "contract/header.hpp"

namespace memcontract::pad {
namespace {

/// The macros move lines. A function's sites stay in their order.
void restore_lines(const model::Snapshot& padded, const model::Snapshot& unpadded,
                   std::vector<AppRun>& runs) {
  const auto lines_by_function = [](const model::Snapshot& build) {
    std::map<std::string, std::vector<int>> lines;
    for (const Allocation& site : build.allocations) lines[site.function].push_back(site.line);
    for (auto& [function, own] : lines) support::sort_distinct(own);
    return lines;
  };
  std::map<std::string, std::vector<int>> now = lines_by_function(padded);
  std::map<std::string, std::vector<int>> was = lines_by_function(unpadded);
  for (AppRun& run : runs) {
    for (model::BlockGroup& group : run.peak.blocks) {
      const std::vector<int>& lines = now[group.function];
      const auto line = std::ranges::find(lines, group.line);
      if (line != lines.end() && was[group.function].size() == lines.size())
        group.line = was[group.function][line - lines.begin()];
    }
  }
}

}  // namespace

Verifier::Verifier(const contract::Contract& contract, const Sizes& sizes, const CandidateOf& candidates,
                   Trial& trial, const Apps& apps)
    : contract_(contract), sizes_(sizes), candidates_(candidates), trial_(trial), apps_(apps) {}

std::vector<Wrap> Verifier::wraps_of(const Sizing& plan) const {
  std::vector<Wrap> wraps;
  for (const auto& [type, candidate] : candidates_) {
    if (plan.pads(*type) && candidate.declaration->key.empty())
      wraps.push_back(
          {candidate.declaration, candidate.key, contract::own_header_file(contract_, candidate.key)});
  }
  return wraps;
}

void Verifier::apply(const Sizing& wrapped, const Sizing& padded) {
  std::map<std::string, Bytes> budgets;
  for (const auto& [type, candidate] : candidates_) {
    if (wrapped.pads(*type)) budgets[candidate.key] = padded.pads(*type) ? sizes_.size(*type, padded) : 0;
  }
  trial_.apply(wraps_of(wrapped), budgets);
}

/// The last type of the shortest part of the plan that has a fault.
Blame Verifier::blame(const Sizing& plan, std::string fault, const Test& test) const {
  std::vector<const Type*> types;
  std::ranges::copy_if(candidates_ | std::views::keys, std::back_inserter(types),
                       [&](const Type* type) { return plan.pads(*type); });
  std::size_t sound = 0;
  std::size_t faulty = types.size();
  while (faulty > sound + 1) {
    const std::size_t middle = std::midpoint(sound, faulty);
    Sizing part = plan;
    for (const Type* type : std::span(types).subspan(middle)) part.leave_out(*type);
    std::string found = test(part);
    (found.empty() ? sound : faulty) = middle;
    if (!found.empty()) fault = std::move(found);
  }
  if (faulty == 0)
    throw InputError("no plan can be verified, since a copy of the unchanged sources fails: " + fault);
  return {types[faulty - 1], std::move(fault)};
}

std::string Verifier::difference(std::size_t number, const AppRun& run) const {
  const App& app = apps_.all[number];
  const AppRun& was = apps_.unpadded_runs[number];
  if (!app.script || !was.has_ended) return {};
  const bool has_other_result =
      run.answer != was.answer && !(incomparable_.contains(number) && run.has_ended);
  if (!has_other_result && run.wrong_frees <= was.wrong_frees) return {};
  const std::string name =
      app.name.empty() ? fmt::format("`{}`", check::one_line(app.script->text)) : app.name;
  return has_other_result ? fmt::format("with padding, {} gives another result", name)
                          : fmt::format("with padding, {} frees a block with the wrong size", name);
}

std::vector<std::size_t> Verifier::that_differ(const std::vector<std::size_t>& numbers,
                                               const std::vector<AppRun>& results) const {
  std::vector<std::size_t> differing;
  for (std::size_t index = 0; index < numbers.size(); ++index) {
    if (!difference(numbers[index], results[index]).empty()) differing.push_back(numbers[index]);
  }
  return differing;
}

std::optional<Blame> Verifier::verify_scripts(const Sizing& plan, const model::Snapshot& padded) {
  std::vector<std::size_t> numbers(apps_.all.size());
  std::iota(numbers.begin(), numbers.end(), 0);
  runs = apps_.run(padded, numbers);
  restore_lines(padded, sizes_.build.snapshot(), runs);
  std::vector<std::size_t> differing = that_differ(numbers, runs);
  if (differing.empty()) return std::nullopt;
  // With the macros off, only the lines have moved. That, or a heap at another place, breaks nothing.
  apply(plan, {});
  for (const std::size_t number :
       that_differ(differing, apps_.run(trial_.measure(), differing, Placement::shifted)))
    incomparable_.insert(number);
  differing = that_differ(numbers, runs);
  if (differing.empty()) return std::nullopt;
  const std::size_t witness = std::ranges::min(
      differing, {}, [&](std::size_t number) { return apps_.all[number].script->text.size(); });
  return blame(plan, difference(witness, runs[witness]), [&](const Sizing& part) {
    apply(plan, part);
    return difference(witness, apps_.run(trial_.measure(), {witness}).front());
  });
}

std::optional<Blame> Verifier::verify(const Sizing& plan) {
  apply(plan, plan);
  if (std::string error = trial_.compile_error(); !error.empty()) {
    Blame found = blame(plan, std::move(error), [&](const Sizing& part) {
      apply(part, part);
      return trial_.compile_error(/*only_last=*/true);
    });
    return Blame{found.type, "with padding, it does not compile: " + found.reason};
  }
  const model::Snapshot padded = trial_.measure();
  if (std::string fault = layout_fault(sizes_, plan, padded); !fault.empty()) {
    return blame(plan, std::move(fault), [&](const Sizing& part) {
      apply(plan, part);
      return layout_fault(sizes_, part, trial_.measure());
    });
  }
  return verify_scripts(plan, padded);
}

std::size_t Verifier::scripts_compared() const {
  std::size_t count = 0;
  for (std::size_t number = 0; number < apps_.all.size(); ++number) {
    if (apps_.all[number].script && apps_.unpadded_runs[number].has_ended && !incomparable_.contains(number))
      ++count;
  }
  return count;
}

}  // namespace memcontract::pad
