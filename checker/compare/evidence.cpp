#include "checker/compare/evidence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "checker/support/units.hpp"

namespace memcontract::compare {
namespace {

model::NamedValue named_value(const World& world, const Assignment& values, support::Index index,
                              std::string name) {
  const Input& input = world.inputs[index];
  const std::uint64_t number = world.solver.valuation(values)(input.term);
  if (input.is_pointer) return {.name = name, .text = number == 0 ? "NULL" : name};
  const int bits = input.term->bits;
  if (input.is_real)
    return {.name = name,
            .text = bits == 32 ? fmt::to_string(static_cast<float>(code::to_real(number, bits)))
                               : fmt::to_string(code::to_real(number, bits))};
  return {.name = std::move(name),
          .value = bits >= 32 ? code::as_signed(number, bits) : static_cast<std::int64_t>(number)};
}

model::Witness witness_of(const World& world, const Excess& excess) {
  model::Witness witness;
  std::set<support::Index> arguments;
  for (std::size_t i = 0; i < excess.scenario.steps.size(); ++i) {
    const Step& step = excess.scenario.steps[i];
    if (step.function.now == support::no_index) continue;
    const code::Symbol& function = world.builds.symbol(Side::now, step.function.now);
    model::WitnessCall& call = witness.calls.emplace_back(model::WitnessCall{.function = function.name});
    const std::vector<support::Index>& given = excess.runs.now.steps[i].arguments;
    for (support::Index parameter = 0; parameter < given.size(); ++parameter) {
      const std::string& own = function.parameters[parameter].name;
      const std::string name = own.empty() ? fmt::format("argument {}", parameter + 1) : own;
      arguments.insert(given[parameter]);
      if (own == "return" || own == "this") continue;
      call.arguments.push_back(given[parameter] == support::no_index
                                   ? model::NamedValue{.name = name, .text = name}
                                   : named_value(world, excess.values, given[parameter], name));
    }
  }
  // The bytes that match private data are as made up as those.
  const bool matches_private_data = std::ranges::any_of(
      excess.deciding, [&](Term term) { return world.inputs[term->value].kind == InputKind::withheld; });
  for (const Term term : excess.deciding) {
    const Input& input = world.inputs[term->value];
    if (matches_private_data && input.kind == InputKind::memory && input.label.ends_with(']')) continue;
    const model::NamedValue value = input.kind == InputKind::withheld
                                        ? model::NamedValue{.name = input.label, .text = "matched"}
                                        : named_value(world, excess.values, term->value, input.label);
    const bool goes_without_saying = value.text == value.name || (input.usual == 'a' && value.value == 'a');
    if (!arguments.contains(term->value) && !goes_without_saying &&
        std::ranges::count(witness.inputs, value) == 0)
      witness.inputs.push_back(value);
  }
  return witness;
}

/// The requests of one run that have none of the same size and fate in the other, the largest first.
std::vector<const Request*> unmatched(const Run& run, const Run& other) {
  std::multiset<std::pair<Bytes, bool>> others;
  for (const Request& request : other.requests) others.emplace(request.cost.bytes, request.is_freed);
  std::vector<const Request*> found;
  for (const Request& request : run.requests) {
    if (others.extract({request.cost.bytes, request.is_freed}).empty()) found.push_back(&request);
  }
  std::ranges::stable_sort(found, std::greater{}, [](const Request* request) { return request->cost.bytes; });
  return found;
}

/// How a value is worked out, in a form that two builds share.
void add_shape(support::Hasher& shape, const Builds& builds, Side side, code::CodeRef value, int depth) {
  const code::Symbol& function = builds.symbol(side, value.symbol);
  const code::Instruction& x = function.instructions[value.instruction];
  shape.add(static_cast<int>(x.op));
  if (x.op == code::Op::constant || x.op == code::Op::parameter) shape.add(x.value);
  if (x.op == code::Op::type_size) shape.add(builds.program(side).sizes[x.value].value);
  if (x.op == code::Op::address) shape.add(builds.matching.identity(side, x.value));
  for (std::size_t position = 0; depth > 0 && position < x.operand_count; ++position) {
    if (!code::is_block_operand(x.op, position))
      add_shape(shape, builds, side, {value.symbol, function.operands(x)[position]}, depth - 1);
  }
}

/// Whether the other build's function makes a call as often, and with the same arguments.
bool is_call_as_it_was(const Builds& builds, Side side, code::CodeRef call) {
  const auto shape_of = [&](Side own, code::CodeRef each) {
    support::Hasher shape;
    add_shape(shape, builds, own, each, code::limits::depth_of_blamed_argument);
    return shape.digest();
  };
  const support::Digest wanted = shape_of(side, call);
  const auto count_in = [&](Side own, support::Index function) {
    return std::ranges::count_if(builds.graph(own).calls(function), [&](const code::Call& each) {
      return shape_of(own, {function, each.instruction}) == wanted;
    });
  };
  const support::Index twin = builds.matching.counterpart(side, call.symbol);
  return twin != support::no_index && count_in(side, call.symbol) == count_in(other(side), twin);
}

/// As an allocator's wrapper does.
bool hands_on_parameter(const code::Symbol& function, support::Index call) {
  return std::ranges::any_of(function.arguments(call),
                             [&](support::Index argument) { return argument < function.parameters.size(); });
}

/// The innermost call in the project's code that differs, or else one in a function that changed.
code::CodeRef responsible_call(const Builds& builds, Side side, const std::vector<code::CodeRef>& calls) {
  const auto rank = [&](code::CodeRef call) {
    const code::Symbol& function = builds.symbol(side, call.symbol);
    const bool is_kept =
        side == Side::now || builds.matching.counterpart(side, call.symbol) != support::no_index;
    const bool is_changed = !function.in_library && builds.matching.is_changed(side, call.symbol);
    const bool differs = is_changed && !is_call_as_it_was(builds, side, call);
    return std::tuple(!function.in_library && is_kept, differs, is_changed,
                      is_changed && !differs && !hands_on_parameter(function, call.instruction));
  };
  return *std::ranges::max_element(calls.rbegin(), calls.rend(), {}, rank);
}

/// A function that changed, and through which the release freed more blocks than this build does; or
/// no_index.
support::Index function_that_freed(const Builds& builds, const Both<Run>& runs) {
  std::map<support::Index, int> surplus;  // by today's function
  for (const Side side : both_sides) {
    std::vector<std::vector<code::CodeRef>> frees = runs[side].outside_frees;
    for (const Request& request : runs[side].requests) frees.push_back(request.freed_by);
    for (const std::vector<code::CodeRef>& calls : frees) {
      if (calls.empty()) continue;
      const support::Index function = responsible_call(builds, side, calls).symbol;
      if (builds.matching.is_changed(side, function))
        surplus[side == Side::now ? function : builds.matching.counterpart(side, function)] +=
            side == Side::then ? 1 : -1;
    }
  }
  const auto most = std::ranges::max_element(surplus, {}, [](const auto& entry) { return entry.second; });
  return most != surplus.end() && most->second > 0 ? most->first : support::no_index;
}

}  // namespace

CodePlace place_of(const Builds& builds, code::CodeRef ref) {
  const code::Symbol& symbol = builds.symbol(Side::now, ref.symbol);
  return {.function = symbol.name, .file = symbol.file, .line = builds.line(Side::now, ref)};
}

More describe_excess(const World& world, const Excess& excess) {
  const Both<Run>& runs = excess.runs;
  const std::size_t steps = excess.scenario.steps.size();
  More growth{.bytes = {peak_of(runs.then, steps), peak_of(runs.now, steps)},
              .witness = witness_of(world, excess)};
  std::vector<const Request*> added = unmatched(runs.now, runs.then);
  const std::vector<const Request*> gone = unmatched(runs.then, runs.now);
  const auto is_of_subject = [&](const Request* request) {
    return request->step > 0 && excess.scenario.steps[request->step - 1].is_subject;
  };
  std::ranges::stable_partition(added, is_of_subject);
  const auto total = [](const Run& run) {
    return std::transform_reduce(run.requests.begin(), run.requests.end(), Bytes{0}, std::plus{},
                                 [](const Request& request) { return request.cost.bytes; });
  };
  if (const support::Index function = function_that_freed(world.builds, runs);
      function != support::no_index && total(runs.now) <= total(runs.then)) {
    growth.place = place_of(world.builds, {function, support::no_index});
    growth.change = "no longer frees a block that it freed in the release";
    return growth;
  }
  if (added.empty() || added.front()->calls.empty()) {
    const support::Index subject =
        std::ranges::find_if(excess.scenario.steps, &Step::is_subject)->function.now;
    if (subject != support::no_index) growth.place = place_of(world.builds, {subject, support::no_index});
    growth.change = "makes the same requests, but frees a block later or not at all";
    return growth;
  }
  const Request& request = *added.front();
  growth.place = place_of(world.builds, responsible_call(world.builds, Side::now, request.calls));
  const auto is_smaller = [&](const Request* old) { return old->cost.bytes <= request.cost.bytes; };
  const auto old = std::ranges::find_if(gone, is_smaller);
  const std::string taken = support::bytes_text(request.cost.bytes);
  if (old == gone.end()) {
    growth.change = fmt::format("takes {} here that the release did not", taken);
  } else if ((*old)->cost.bytes < request.cost.bytes) {
    growth.change = fmt::format("takes {} here, where the release took {}", taken, (*old)->cost.bytes);
  } else {
    growth.change = fmt::format("takes {} here that the release freed, and this build does not", taken);
  }
  return growth;
}

}  // namespace memcontract::compare
