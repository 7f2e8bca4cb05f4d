#include "checker/extract/code/call_graph.hpp"

#include <algorithm>
#include <array>

#include "contract/names.hpp"

namespace memcontract {

constexpr auto recorder_functions =
    std::to_array<std::string_view>({"memcontract_allocated", "memcontract_freed", "memcontract_resized",
                                     "memcontract_note", "memcontract_drain", "memcontract_flush"});

CallGraph::CallGraph(const Program& program, const RootCalls& roots, const std::vector<CallTargets>& targets)
    : program_(program), roots_(roots), targets_(targets) {}

std::vector<CodeRef> CallGraph::functions_named(std::string_view pattern, bool all) const {
  const std::string_view start = pattern.substr(0, pattern.find('*'));
  all = all || start == pattern;
  std::vector<CodeRef> found;
  for (Index unit = 0; unit < program_.size(); ++unit) {
    const UnitCode& code = program_.unit(unit);
    for (Index i = 0; i < code.functions.size(); ++i) {
      const std::string_view name = code.name(code.functions[i].name);
      if (name.starts_with(start) && (all || code.functions[i].offered || !code.functions[i].local) &&
          name_matches(pattern, name)) {
        found.push_back({unit, i});
      }
    }
  }
  return found;
}

std::optional<std::vector<CodeRef>> CallGraph::callees(CodeRef ref) {
  const UnitCode& code = program_.unit(ref.unit);
  const CallSite& call = code.calls[ref.index];
  if (roots_.contains(ref)) return std::vector<CodeRef>{};
  // The recorder calls its port through a pointer, and a port must not allocate.
  if (std::ranges::count(recorder_functions, code.name(call.name)) != 0) return std::vector<CodeRef>{};
  if (!call.indirect) return program_.definitions(ref.unit, code.name(call.symbol));
  std::optional<std::vector<CodeRef>> found;
  for (const CallTargets& entry : targets_) {
    if (!name_matches(entry.caller, code.name(code.functions[call.function].name))) continue;
    const auto [named, added] = named_targets_.try_emplace(&entry);
    for (const std::string& pattern : added ? entry.callees : std::vector<std::string>{}) {
      std::ranges::copy(functions_named(pattern, true), std::back_inserter(named->second));
    }
    if (!found) found.emplace();
    found->insert(found->end(), named->second.begin(), named->second.end());
  }
  return found;
}

// Tarjan's algorithm, with a stack of its own: call chains can be longer than ours.
const Component& CallGraph::component(CodeRef start) {
  struct Level {
    CodeRef function;
    Visit* visit;
    std::vector<CodeRef> callees;
  };
  std::vector<Level> levels;
  std::vector<std::pair<CodeRef, Visit*>> open;
  const auto enter = [&](CodeRef function) {
    const std::size_t number = visits_.size();
    Level& level = levels.emplace_back(Level{function, &(visits_[function] = {number, number})});
    open.emplace_back(function, level.visit);
    level.visit->matters = program_.function(function).unread;
    for (const FlowStep& step : program_.steps(function)) {
      if (step.call == no_index) continue;
      const auto reached = callees({function.unit, step.call});
      level.visit->matters = level.visit->matters || !reached || roots_.contains({function.unit, step.call});
      if (reached) level.callees.insert(level.callees.end(), reached->begin(), reached->end());
    }
  };
  if (!visits_.contains(start)) enter(start);
  while (!levels.empty()) {
    Level& level = levels.back();
    Visit& visit = *level.visit;
    if (!level.callees.empty()) {
      const auto callee = visits_.find(level.callees.back());
      if (callee == visits_.end()) {
        enter(level.callees.back());
        continue;
      }
      const Visit& other = callee->second;
      visit.matters = visit.matters || (other.component != nullptr && other.component->matters);
      visit.calls_itself = visit.calls_itself || &other == &visit;
      if (other.component == nullptr) visit.lowest = std::min(visit.lowest, other.lowest);
      level.callees.pop_back();
      continue;
    }
    if (visit.lowest == visit.number) {
      Component& component = components_.emplace_back();
      for (; visit.component == nullptr; open.pop_back()) {
        component.functions.push_back(open.back().first);
        component.matters = component.matters || open.back().second->matters;
        open.back().second->component = &component;
      }
      component.recursive = component.functions.size() > 1 || visit.calls_itself;
      std::ranges::sort(component.functions);
    }
    levels.pop_back();
  }
  return *visits_.at(start).component;
}

}  // namespace memcontract
