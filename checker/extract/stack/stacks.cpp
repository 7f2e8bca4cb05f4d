#include "checker/extract/stack/stacks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <span>
#include <unordered_map>
#include <utility>

#include "contract/names.hpp"

namespace memcontract::extract {
namespace {

/// On 32-bit ARM, GCC leaves the argument registers that a function pushes out of its frame's size.
constexpr Bytes arm_argument_registers = 16;

/// A function as it was compiled: inlining and cloning make these differ from the source's functions.
struct StackNode {
  model::StackFrame frame;
  const UnitFrames* unit = nullptr;  ///< null: it has no source
  const CompiledFrame* compiled = nullptr;
  bool unknown = false;
  bool shared = false;  ///< other files can call it
  enum class State { fresh, open, done } state = State::fresh;
  std::vector<StackNode*> callees;
  std::vector<model::Problem> unbounded;
  StackNode* deepest = nullptr;
  Bytes depth = 0;
  const StackNode* reached_from = nullptr;  ///< the entry point whose causes are being gathered
};

std::string_view without_file(std::string_view symbol) {
  return symbol.substr(symbol.rfind(':') + 1);
}

/// Finds the source function that a line belongs to.
class FunctionPlaces {
 public:
  explicit FunctionPlaces(const std::vector<SourceFunction>& functions) {
    for (const SourceFunction& function : functions) sorted_.push_back(&function);
    std::ranges::stable_sort(sorted_, {}, place);
  }

  /// Of several that start on one line, `likely` wins.
  [[nodiscard]] const SourceFunction* find(std::string_view file, support::Index line,
                                           std::string_view likely) const {
    const auto after = std::ranges::upper_bound(sorted_, std::pair(file, line), {}, place);
    if (after == sorted_.begin() || place(after[-1]).first != file) return nullptr;
    for (const SourceFunction* f : std::ranges::equal_range(sorted_, place(after[-1]), {}, place)) {
      if (f->name == likely) return f;
    }
    return after[-1];
  }

 private:
  static std::pair<std::string_view, support::Index> place(const SourceFunction* function) {
    return {function->file, function->line};
  }

  std::vector<const SourceFunction*> sorted_;
};

class StackGraph {
 public:
  StackGraph(const std::vector<UnitFrames>& units, const MeasureRequest& request, const model::Abi& abi)
      : request_(request), arm_(abi.architecture == "arm") {
    for (const UnitFrames& unit : units) {
      places_.try_emplace(&unit, unit.functions);
      for (const CompiledFrame& frame : unit.frames->frames) add(unit, frame);
    }
  }

  std::vector<model::Stack> stacks() {
    std::map<std::string, std::vector<StackNode*>> entries;
    for (StackNode& node : nodes_) {
      const contract::ApiPromise* entry = contract::promise_for(request_.stack, node.frame.function);
      if (entry != nullptr) entries[node.frame.function].push_back(&node);
    }
    std::vector<model::Stack> stacks;
    stacks.reserve(entries.size());
    for (const auto& [name, copies] : entries) stacks.push_back(stack_of(name, copies));
    return stacks;
  }

 private:
  void add(const UnitFrames& unit, const CompiledFrame& frame) {
    const std::string_view title = unit.frames->names[frame.symbol];
    const std::string_view symbol = without_file(title);
    const std::string& file = unit.frames->names[frame.file];
    // A clone is called f.part.0, f.isra.0 or the like.
    std::string_view name = symbol.substr(0, symbol.find('.'));
    const SourceFunction* source = places_.at(&unit).find(file, frame.line, name);
    const bool here = source != nullptr && source->line == frame.line;
    if (here && name.starts_with("_Z")) name = source->name;
    const Bytes pushed = arm_ && (!here || source->pushes_arguments) ? arm_argument_registers : 0;
    StackNode& node = nodes_.emplace_back(StackNode{
        {std::string(name), file, static_cast<int>(frame.line), frame.bytes + pushed}, &unit, &frame});
    node.shared = title == symbol || (here && !source->is_local);  // the second is a weak function
    by_symbol_.emplace(symbol, &node);
  }

  /// A weak function may be replaced by another file's, so every candidate counts.
  std::vector<StackNode*> definitions(const UnitFrames* unit, std::string_view symbol) {
    std::vector<StackNode*> found;
    for (auto [entry, end] = by_symbol_.equal_range(symbol); entry != end; ++entry) {
      StackNode* node = entry->second;
      if (node->unit == unit && !node->shared) return {node};
      if (node->shared) found.push_back(node);
    }
    std::ranges::sort(found, {}, [](const StackNode* node) { return node->unit; });
    return found;
  }

  void add_callee(StackNode& caller, std::string_view symbol) {
    std::vector<StackNode*> found = definitions(caller.unit, symbol);
    // The complete constructor or destructor of a class is an alias of the base one.
    for (const char* complete : {"C1", "D1"}) {
      const std::size_t at = symbol.rfind(complete);
      if (found.empty() && symbol.starts_with("_ZN") && at != std::string_view::npos)
        found = definitions(caller.unit, std::string(symbol).replace(at + 1, 1, "2"));
    }
    if (found.empty()) {
      const auto [entry, added] = libraries_.try_emplace(std::string(symbol));
      if (added) {
        const contract::ApiPromise* given = contract::promise_for(request_.library_stack, symbol);
        entry->second = {.frame = {entry->first, "", 0, given != nullptr ? *given->budget : 0},
                         .unknown = given == nullptr};
      }
      found = {&entry->second};
    }
    caller.callees.insert(caller.callees.end(), found.begin(), found.end());
  }

  void add_indirect_callees(StackNode& caller, const FrameCall& call) {
    const std::string& file = caller.unit->frames->names[call.file];
    const SourceFunction* source = places_.at(caller.unit).find(file, call.line, caller.frame.function);
    const std::string name(source != nullptr ? source->name : caller.frame.function);
    bool listed = false;
    for (const contract::CallTargets& entry : request_.calls) {
      if (!contract::name_matches(entry.caller, name)) continue;
      listed = true;
      for (const std::string& pattern : entry.callees) {
        const auto [named, added] = named_.try_emplace(pattern);
        for (std::size_t i = 0; added && i < nodes_.size(); ++i) {
          if (contract::name_matches(pattern, nodes_[i].frame.function)) named->second.push_back(&nodes_[i]);
        }
        caller.callees.insert(caller.callees.end(), named->second.begin(), named->second.end());
        if (named->second.empty()) add_callee(caller, pattern);
      }
    }
    if (!listed) {
      caller.unbounded.push_back(
          {file, static_cast<int>(call.line),
           fmt::format("{}() makes an indirect call; `calls` can name its targets", name)});
    }
  }

  static void tell_unbounded(StackNode& node, std::string_view cause) {
    node.unbounded.push_back(
        {node.frame.file, node.frame.line, fmt::format("{}() {}", node.frame.function, cause)});
  }

  void open(StackNode& node) {
    node.state = StackNode::State::open;
    if (node.unit == nullptr) return;
    if (node.compiled->dynamic)
      tell_unbounded(node, "has a dynamic frame: alloca, or an array of variable length");
    if (node.unit->link_time) tell_unbounded(node, "is built with -flto, so the linker decides its frame");
    const Frames& frames = *node.unit->frames;
    for (const FrameCall& call :
         std::span(frames.calls).subspan(node.compiled->first_call, node.compiled->call_count)) {
      if (call.symbol == support::no_index) {
        add_indirect_callees(node, call);
      } else {
        add_callee(node, without_file(frames.names[call.symbol]));
      }
    }
  }

  /// Depth first. A call back into an open function is recursion, and adds nothing.
  void measure(StackNode& start) {
    if (start.state != StackNode::State::fresh) return;
    open(start);
    for (std::vector<std::pair<StackNode*, std::size_t>> levels = {{&start, 0}}; !levels.empty();) {
      auto& [node, next] = levels.back();
      if (next == node->callees.size()) {
        node->depth =
            model::saturated(node->frame.bytes + (node->deepest != nullptr ? node->deepest->depth : 0));
        node->state = StackNode::State::done;
        levels.pop_back();
        continue;
      }
      StackNode& callee = *node->callees[next];
      if (callee.state == StackNode::State::fresh) {
        open(callee);
        levels.emplace_back(&callee, 0);
        continue;
      }
      if (callee.state == StackNode::State::open) {
        tell_unbounded(*node, fmt::format("calls {}() by recursion", callee.frame.function));
      } else if (!callee.unknown && (node->deepest == nullptr || callee.depth > node->deepest->depth)) {
        node->deepest = &callee;
      }
      ++next;
    }
  }

  model::Stack stack_of(const std::string& name, const std::vector<StackNode*>& copies) {
    constexpr std::size_t most_causes = 20;
    for (StackNode* copy : copies) measure(*copy);
    const StackNode* worst = std::ranges::max(copies, {}, &StackNode::depth);
    model::Stack stack = {name, worst->depth};
    for (const StackNode* node = worst; node != nullptr; node = node->deepest)
      stack.path.push_back(node->frame);

    std::vector<StackNode*> reached = copies;
    for (StackNode* copy : copies) copy->reached_from = worst;
    std::set<model::Problem> told;
    for (std::size_t i = 0; i < reached.size(); ++i) {
      const StackNode& node = *reached[i];
      if (node.unknown) stack.unknown.push_back(node.frame.function);
      for (const model::Problem& cause : node.unbounded) {
        if (told.size() < most_causes && told.insert(cause).second) stack.unbounded.push_back(cause);
      }
      for (StackNode* callee : node.callees) {
        if (std::exchange(callee->reached_from, worst) != worst) reached.push_back(callee);
      }
    }
    std::ranges::sort(stack.unknown);
    stack.bounded = stack.unbounded.empty() && stack.unknown.empty();
    return stack;
  }

  const MeasureRequest& request_;
  bool arm_;
  std::deque<StackNode> nodes_;
  std::map<const UnitFrames*, FunctionPlaces> places_;
  std::unordered_multimap<std::string_view, StackNode*> by_symbol_;
  std::map<std::string, StackNode> libraries_;
  std::map<std::string, std::vector<StackNode*>> named_;
};

}  // namespace

std::vector<model::Stack> find_stacks(const std::vector<UnitFrames>& units, const MeasureRequest& request,
                                      const model::Abi& abi) {
  return StackGraph(units, request, abi).stacks();
}

}  // namespace memcontract::extract
