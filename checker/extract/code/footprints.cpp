#include "checker/extract/code/footprints.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/extract/code/call_graph.hpp"
#include "checker/extract/code/loop_rounds.hpp"

namespace memcontract {
namespace {

constexpr int deepest_call = 500;
/// Past this many sets of arguments, a function's parameters stay open, which makes it unbounded.
constexpr std::size_t most_contexts = 512;

/// Whether all that a footprint depends on is settled, or some of it is a parameter.
struct Outcome {
  int footprint = -1;
  bool open = false;
};

class FootprintFinder {
 public:
  FootprintFinder(const Program& program, const Sites& sites, const MeasureRequest& request,
                  Snapshot& snapshot)
      : program_(program),
        sites_(sites),
        request_(request),
        footprints_(snapshot.footprints),
        graph_(program, sites.roots, request.calls),
        evaluator_(program) {}

  std::vector<Api> apis() {
    std::map<std::string_view, std::vector<CodeRef>> functions;
    for (const std::string& pattern : request_.apis) {
      for (const CodeRef ref : graph_.functions_named(pattern, false)) functions[name_of(ref)].push_back(ref);
    }
    std::vector<Api> found;
    for (auto& [name, definitions] : functions) {
      // A function that other files can call is meant, rather than a static one of the same name.
      const auto is_local = [&](CodeRef ref) { return program_.function(ref).local; };
      if (!std::ranges::all_of(definitions, is_local)) std::erase_if(definitions, is_local);
      std::ranges::sort(definitions);
      definitions.erase(std::unique(definitions.begin(), definitions.end()), definitions.end());
      found.push_back(api_of(definitions));
    }
    return found;
  }

  /// The names in `calls` that match no function.
  std::vector<std::string> missing_call_names() {
    std::vector<std::string> missing;
    for (const CallTargets& entry : request_.calls) {
      if (graph_.functions_named(entry.caller, true).empty()) missing.push_back(entry.caller);
      std::ranges::copy_if(entry.callees, std::back_inserter(missing), [&](const std::string& name) {
        return graph_.functions_named(name, true).empty();
      });
    }
    return missing;
  }

 private:
  [[nodiscard]] std::string_view name_of(CodeRef function) const {
    return program_.unit(function.unit).name(program_.function(function).name);
  }

  [[nodiscard]] Footprint start(CodeRef ref) const {
    const FunctionCode& function = program_.function(ref);
    return {std::string(name_of(ref)), std::string(program_.unit(ref.unit).name(function.file)),
            static_cast<int>(function.line)};
  }

  Api api_of(const std::vector<CodeRef>& definitions) {
    // Overloads, and weak definitions, are alternatives.
    Footprint any = start(definitions.front());
    for (const CodeRef function : definitions)
      add_callee(any.parts, open_footprint(function).footprint, any.line);
    any.bytes = choose_largest(any.parts);
    Api api{.name = any.function,
            .file = any.file,
            .line = any.line,
            .offered = program_.function(definitions.front()).offered};
    api.footprint = any.parts.size() == 1 ? any.parts.front().callee : finish(std::move(any));
    if (api.footprint >= 0) {
      api.bytes = footprints_[api.footprint].bytes;
      api.bounded = footprints_[api.footprint].bounded;
    }
    return api;
  }

  int finish(Footprint footprint) {
    if (footprint.parts.empty()) return -1;
    footprint.bounded = std::ranges::all_of(footprint.parts, [&](const FootprintPart& part) {
      return part.unbounded.empty() && (part.callee < 0 || footprints_[part.callee].bounded);
    });
    footprints_.push_back(std::move(footprint));
    return static_cast<int>(footprints_.size()) - 1;
  }

  /// Of parts that exclude each other, marks the largest as counted and gives its bytes.
  static Bytes choose_largest(std::span<FootprintPart> parts) {
    if (parts.empty()) return 0;
    FootprintPart& largest = *std::ranges::max_element(parts, {}, &FootprintPart::bytes);
    largest.counted = true;
    return largest.bytes;
  }

  void add_callee(std::vector<FootprintPart>& parts, int footprint, int line) {
    if (footprint >= 0)
      parts.push_back({.line = line, .bytes = footprints_[footprint].bytes, .callee = footprint});
  }

  void add_request(std::vector<FootprintPart>& parts, Allocation size, const RootAllocator& root,
                   int line) const {
    const auto listed = std::ranges::find(request_.allocators, root.name, &Allocator::name);
    if (listed != request_.allocators.end() && listed->internal) return;
    const HeapModel& heap =
        listed != request_.allocators.end() && listed->heap ? *listed->heap : request_.heap;
    FootprintPart part{.line = line,
                       .bytes = heap.cost((size.fixed + size.round_to - 1) / size.round_to * size.round_to)};
    if (!size.known || size.per_item != 0) part.unbounded = "a size that is known only at run time";
    // A type that only feeds a length is the business of its site.
    std::erase_if(size.uses, [&](const TypeUse& use) {
      return size.per_item != 0 && use.fixed == 0 && use.per_item == 0 && use.type.name != size.type;
    });
    part.request = Allocation{.allocator = root.name,
                              .type = size.type,
                              .fixed = size.fixed,
                              .per_item = size.per_item,
                              .round_to = size.round_to,
                              .known = size.known,
                              .uses = size.known ? size.uses : std::vector<TypeUse>{}};
    parts.push_back(std::move(part));
  }

  /// The alternatives of one call. Sets `open` if they depend on the parameters of the frame's function.
  void add_call(std::vector<FootprintPart>& parts, Frame& frame, Index index, const Component* within,
                bool& open) {
    const CodeRef ref{frame.unit, index};
    const CallSite& call = program_.call(ref);
    const int line = static_cast<int>(call.line);
    if (const auto root = sites_.roots.find(ref); root != sites_.roots.end()) {
      for (const SizeForm& form : requested_size(program_, evaluator_, frame, index, *root->second)) {
        open = open || form.from_parameter;
        add_request(parts, describe_size(form), *root->second, line);
      }
      return;
    }
    const auto callees = graph_.callees(ref);
    if (!callees) {
      parts.push_back(
          {.line = line,
           .unbounded = fmt::format("an indirect call through {}", program_.unit(ref.unit).name(call.name)),
           .indirect = true});
      return;
    }
    for (const CodeRef callee : *callees) {
      const Component& component = graph_.component(callee);
      if (!component.matters) continue;
      if (component.recursive) {
        add_recursive_call(parts, ref, component, &component == within);
      } else {
        add_callee(parts, called_footprint(frame, index, callee, open), line);
      }
    }
  }

  /// The sizes that a call passes into recursion are known from its sites.
  void add_recursive_call(std::vector<FootprintPart>& parts, CodeRef ref, const Component& component,
                          bool from_within) {
    const int line = static_cast<int>(program_.call(ref).line);
    const std::size_t first = parts.size();
    for (auto [site, end] = sites_.through_wrappers.equal_range(ref); site != end; ++site) {
      add_request(parts, site->second.first, *site->second.second, line);
    }
    if (from_within) return;
    add_callee(parts, recursive_footprint(component), line);
    // Both the recursion and the largest size count.
    if (parts.size() > first + 1 && parts.back().callee >= 0) {
      const CodeRef caller{ref.unit, program_.call(ref).function};
      Footprint both = start(caller);
      both.function = program_.unit(ref.unit).name(program_.call(ref).name);
      both.parts.assign(parts.begin() + static_cast<std::ptrdiff_t>(first), parts.end());
      parts.resize(first);
      both.bytes = saturated(both.parts.back().bytes +
                             choose_largest(std::span(both.parts).first(both.parts.size() - 1)));
      both.parts.back().counted = true;
      add_callee(parts, finish(std::move(both)), line);
    }
  }

  int called_footprint(Frame& frame, Index index, CodeRef callee, bool& open) {
    const Outcome general = open_footprint(callee);
    if (!general.open) return general.footprint;
    const UnitCode& code = program_.unit(frame.unit);
    Hasher arguments;
    bool informative = false;
    std::vector<Digest> variables;  // two arguments made of one variable can cancel
    for (Index i = 0; i < code.calls[index].argument_count; ++i) {
      const Index argument = code.argument(code.calls[index], i);
      if (argument == no_index) continue;
      for (const SizeForm& form : evaluator_.evaluate(frame, argument)) {
        open = open || form.from_parameter;
        informative = informative || !form.is_bare();
        arguments.add(i)
            .add(form.fixed)
            .add(form.per_item())
            .add(form.round_to)
            .add(form.irreducible)
            .add(form.source.empty());
        for (const auto& [variable, stride] : form.strides) {
          arguments.add(std::ranges::find(variables, variable) - variables.begin());
          variables.push_back(variable);
        }
        for (const FormUse& use : form.uses) arguments.add(use.type->name).add(use.fixed).add(use.per_item);
      }
    }
    auto& contexts = contexts_[callee];
    if (const auto known = contexts.find(arguments.digest()); known != contexts.end()) return known->second;
    if (!informative || contexts.size() >= most_contexts) return general.footprint;
    Frame inner = frame.enter(index, callee);
    return contexts[arguments.digest()] = follow(callee, inner).footprint;
  }

  Outcome open_footprint(CodeRef function) {
    const Component& component = graph_.component(function);
    if (!component.matters) return {};
    if (component.recursive) return {recursive_footprint(component)};
    if (const auto known = open_.find(function); known != open_.end()) return known->second;
    Frame frame{function.unit};
    const Outcome outcome = follow(function, frame);
    return open_[function] = outcome;
  }

  /// Takes the costliest way through a function's steps.
  Outcome follow(CodeRef function, Frame& frame) {
    Footprint footprint = start(function);
    if (depth_ >= deepest_call) {
      footprint.parts.push_back(
          {.line = footprint.line,
           .unbounded = fmt::format("calls that nest more than {} deep", deepest_call)});
      return {finish(std::move(footprint))};
    }
    ++depth_;
    const std::span<const FlowStep> steps = program_.steps(function);
    const Index first_step = program_.function(function).first_step;
    std::vector<Bytes> totals(steps.size());
    std::vector<std::size_t> first_part(steps.size() + 1);
    const auto total_at = [&](Index step) { return step == no_index ? 0 : totals[step - first_step]; };
    bool open = false;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (steps[i].call != no_index) add_call(footprint.parts, frame, steps[i].call, nullptr, open);
      if (footprint.parts.size() > first_part[i])
        repeat(footprint.parts, first_part[i], frame, steps[i].loop, open);
      first_part[i + 1] = footprint.parts.size();
      Bytes own = 0;
      for (std::size_t part = first_part[i]; part < first_part[i + 1]; ++part)
        own = std::max(own, footprint.parts[part].bytes);
      totals[i] = saturated(std::max(total_at(steps[i].before), total_at(steps[i].other)) + own);
    }
    --depth_;
    Index step = totals.empty()
                     ? no_index
                     : first_step + static_cast<Index>(std::ranges::max_element(totals) - totals.begin());
    footprint.bytes = total_at(step);
    while (step != no_index) {
      const std::size_t i = step - first_step;
      choose_largest(std::span(footprint.parts).subspan(first_part[i], first_part[i + 1] - first_part[i]));
      step = total_at(steps[i].other) > total_at(steps[i].before) ? steps[i].other : steps[i].before;
    }
    add_unread(footprint.parts, function);
    return {finish(std::move(footprint)), open};
  }

  void add_unread(std::vector<FootprintPart>& parts, CodeRef ref) const {
    const FunctionCode& function = program_.function(ref);
    if (function.unread)
      parts.push_back(
          {.line = static_cast<int>(function.line), .unbounded = "code that libclang cannot read"});
  }

  /// Multiplies the parts from `first` on by the loops around them.
  void repeat(std::vector<FootprintPart>& parts, std::size_t first, Frame& frame, Index loop, bool& open) {
    for (; loop != no_index; loop = program_.unit(frame.unit).loops[loop].outer) {
      const Loop& around = program_.unit(frame.unit).loops[loop];
      const auto rounds = loop_rounds(around, evaluator_, frame, open);
      if (rounds == 0) return parts.resize(first);
      for (FootprintPart& part : std::span(parts).subspan(first)) {
        part.bytes = saturated(part.bytes, rounds.value_or(1));
        part.times = saturated(part.times, rounds.value_or(1));
        if (rounds || part.indirect) continue;
        part.repeats = true;
        part.unbounded = fmt::format("a loop of unknown count, from line {}", around.line);
      }
    }
  }

  int recursive_footprint(const Component& component) {
    if (const auto known = recursive_.find(&component); known != recursive_.end()) return known->second;
    Footprint whole = start(component.functions.front());
    for (const CodeRef function : component.functions) {
      Footprint member = start(function);
      Frame frame{function.unit};
      bool open = false;
      for (const FlowStep& step : program_.steps(function)) {
        if (step.call == no_index) continue;
        const std::size_t first = member.parts.size();
        add_call(member.parts, frame, step.call, &component, open);
        member.bytes = saturated(member.bytes + choose_largest(std::span(member.parts).subspan(first)));
      }
      add_unread(member.parts, function);
      if (component.functions.size() == 1) {
        whole = std::move(member);
        break;
      }
      whole.bytes = saturated(whole.bytes + member.bytes);
      add_callee(whole.parts, finish(std::move(member)), whole.line);
    }
    for (FootprintPart& part : whole.parts) {
      part.repeats = true;
      part.counted = part.counted || component.functions.size() > 1;
    }
    if (!whole.parts.empty()) {
      const std::size_t others = component.functions.size() - 1;
      whole.parts.insert(whole.parts.begin(),
                         {.line = whole.line,
                          .unbounded = others == 0 ? "recursion"
                                                   : fmt::format("recursion, with {} other function{}",
                                                                 others, others == 1 ? "" : "s")});
    }
    return recursive_[&component] = finish(std::move(whole));
  }

  const Program& program_;
  const Sites& sites_;
  const MeasureRequest& request_;
  std::vector<Footprint>& footprints_;
  CallGraph graph_;
  Evaluator evaluator_;
  int depth_ = 0;
  std::map<CodeRef, Outcome> open_;
  std::map<CodeRef, std::map<Digest, int>> contexts_;
  std::map<const Component*, int> recursive_;
};

/// Drops the footprints that were only worked out on the way, with open parameters.
void keep_reached(Snapshot& snapshot) {
  std::vector<int> renumbered(snapshot.footprints.size(), -1);
  for (const Api& api : snapshot.apis) {
    if (api.footprint >= 0) renumbered[api.footprint] = 0;
  }
  for (std::size_t i = renumbered.size(); i-- > 0;) {
    for (const FootprintPart& part : snapshot.footprints[i].parts) {
      if (renumbered[i] == 0 && part.callee >= 0) renumbered[part.callee] = 0;
    }
  }
  std::vector<Footprint> kept;
  for (std::size_t i = 0; i < renumbered.size(); ++i) {
    if (renumbered[i] < 0) continue;
    renumbered[i] = static_cast<int>(kept.size());
    for (FootprintPart& part : kept.emplace_back(std::move(snapshot.footprints[i])).parts) {
      if (part.callee >= 0) part.callee = renumbered[part.callee];
    }
  }
  for (Api& api : snapshot.apis) {
    if (api.footprint >= 0) api.footprint = renumbered[api.footprint];
  }
  snapshot.footprints = std::move(kept);
}

}  // namespace

void find_footprints(const Program& program, const Sites& sites, const MeasureRequest& request,
                     Snapshot& snapshot) {
  FootprintFinder finder(program, sites, request, snapshot);
  snapshot.apis = finder.apis();
  snapshot.coverage.apis = request.apis;
  snapshot.unmatched = finder.missing_call_names();
  keep_reached(snapshot);
}

}  // namespace memcontract
