#include "checker/compare/run.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "checker/compare/sizes.hpp"
#include "checker/machine/shadow.hpp"
#include "checker/support/parallel.hpp"

namespace memcontract::compare {
namespace {

using machine::Value;
using support::no_index;

machine::TracedBuild traced_build(const Builds& builds, Side side) {
  const Matching& matching = builds.matching;
  const code::Program& program = builds.program(side);
  std::vector<machine::SymbolIdentity> symbols;
  for (support::Index index = 0; index < program.symbols.size(); ++index) {
    const support::Index twin = matching.counterpart(side, index);
    symbols.push_back({.number = matching.identity(side, index),
                       .twin = twin == no_index ? nullptr : &builds.symbol(other(side), twin),
                       .is_changed = builds.runs_otherwise(side, index)});
  }
  std::vector<machine::PlaceIdentity> places(program.places.size());
  for (support::Index index = 0; index < places.size(); ++index) {
    const support::Index twin = matching.place_counterpart(side, index);
    places[index].number = matching.place_identity(side, index);
    if (twin == no_index) {
      places[index].shift.reset();
    } else if (side == Side::now) {
      places[index].shift =
          std::int64_t{builds.program(Side::then).places[twin].offset} - program.places[index].offset;
    }
  }
  return {builds.graph(side), builds.library, std::move(symbols), std::move(places)};
}

/// Makes the calls of a scenario, and prices what they take.
class Runner final : machine::HeapMeter {
 public:
  Runner(World& world, Side side, const Scenario& scenario, const Assignment& values)
      : world_(world),
        side_(side),
        scenario_(scenario),
        shadow_({.build = world.machines.build(side),
                 .machine = world.machines.of(side, world.thread),
                 .inputs = world.inputs,
                 .addresses = world.addresses,
                 .value_of = world.solver.valuation(values),
                 .type_size = [&world, side](support::Index entry) { return type_size(world, side, entry); },
                 .is_in_any_state = scenario.from_any_state,
                 .is_release = side == Side::then},
                world.steps().run, *this, run_),
        trail_(shadow_.trail) {}

  Run run(std::size_t step_count) {
    const Total nothing{.term = world_.terms.constant(total_bits(trail_.pointer_bits), 0)};
    live_ = nothing;
    try {
      if (!scenario_.from_any_state && scenario_.steps.front().function[side_] != no_index) {
        shadow_.run_constructors();
        live_ = nothing;
        run_.reads_state = false;
      }
      for (const Step& step : std::span(scenario_.steps).first(step_count)) run_step(step);
    } catch (const machine::Crash&) {
      // The release sets the inputs that an app may give.
      if (side_ == Side::now) trail_.leave_gap("it crashes on an input that the release takes");
    } catch (const machine::Stop& stop) {
      trail_.leave_gap(fmt::format("it {}", stop.what()));
    }
    world_.budget.spend(shadow_.steps_used());
    return std::move(run_);
  }

 private:
  static machine::Word type_size(const World& world, Side side, support::Index entry) {
    const bool is_of_library = entry >= world.builds.program(side).sizes.size();
    return is_of_library ? world.machines.build(side).image.program.sizes[entry].value
                         : size_value(world.builds, side, entry, world.sizes);
  }

  void run_step(const Step& step) {
    run_.steps.push_back({.before = live_, .peaks = {live_}, .after = live_});
    is_rising_ = true;
    trail_.begin_call();
    Value made = trail_.word(0);
    try {
      if (step.function[side_] == no_index) {
        shadow_.run_constructors();
      } else {
        made = call_api(step);
      }
    } catch (const machine::Escape&) {
      trail_.leave_gap("it can end in a longjmp() or a throw");
    }
    handles_.push_back(made);
    run_.steps.back().after = live_;
    run_.steps.back().is_finished = true;
  }

  /// Gives what it made.
  Value call_api(const Step& step) {
    using Role = machine::Shadow::Role;
    const code::Symbol& symbol = world_.builds.symbol(side_, step.function[side_]);
    machine::Values arguments;
    for (support::Index parameter = 0; parameter < symbol.parameters.size(); ++parameter)
      arguments.push_back(argument(step, parameter));
    const Role role = !is_start_up(symbol) ? Role::api
                      : step.is_subject    ? Role::start_up_with_tasks
                                           : Role::start_up;
    const Value result = shadow_.call(step.function[side_], arguments, role);
    // A function that makes an object may hand it back through a pointer.
    const auto output =
        std::ranges::find_if(symbol.parameters, [](const auto& each) { return each.pointee.ends_with('*'); });
    if (!symbol.returned_record.empty() || output == symbol.parameters.end()) return result;
    return shadow_.memory.load(arguments[output - symbol.parameters.begin()],
                               {.bits = static_cast<std::uint8_t>(trail_.pointer_bits), .is_pointer = true});
  }

  Value argument(const Step& step, support::Index parameter) {
    const code::Symbol& symbol = world_.builds.symbol(side_, step.function[side_]);
    const code::Parameter& declared = symbol.parameters[parameter];
    const code::Instruction& x = symbol.instructions[parameter];
    const support::Index identity = world_.builds.parameter_identity(side_, step.function[side_], parameter);
    if (const auto handle = step.handles.find(identity);
        handle != step.handles.end() && handle->second < handles_.size()) {
      run_.steps.back().arguments.push_back(no_index);
      const Value object = trail_.resize(handles_[handle->second], trail_.pointer_bits);
      trail_.require_not_zero(object);  // an app does not go on with an object that it failed to get
      return trail_.resize(declared.pointee.ends_with('*') ? shadow_.pointer_to(object) : object, x.bits);
    }
    // The object that an app keeps for a module is the same in all its calls.
    const bool is_own_object = parameter == 0 && !declared.pointee.empty() &&
                               !declared.pointee.ends_with('*') && declared.pointee != "void" &&
                               !declared.pointee.starts_with("std::") && declared.name != "return";
    const std::vector<code::Parameter>& todays =
        world_.builds.symbol(Side::now, step.function.now).parameters;
    support::Hasher name;
    if (is_own_object) {
      name.add((todays.empty() ? declared : todays.front()).pointee);
    } else {
      name.add(step.function.now)
          .add(step.arguments)
          .add(identity)
          .add(identity == no_index ? declared.name : "");
    }
    const std::uint64_t usual = x.bits == 1 ? 1 : 1 + step.arguments;
    const support::Index index = world_.inputs.find(name.digest(), x.bits, [&] {
      return Input{.label = declared.name.empty() ? fmt::format("argument {}", parameter + 1) : declared.name,
                   .kind = scenario_.from_any_state ? InputKind::state : InputKind::argument,
                   .is_pointer = x.is_pointer,
                   .is_real = x.is_real,
                   .usual = x.is_real ? code::from_real(static_cast<double>(usual), x.bits) : usual,
                   .is_one_sided = identity == no_index};
    });
    run_.steps.back().arguments.push_back(index);
    if (x.is_pointer) shadow_.memory.lay_out_container(index, declared);
    return trail_.input(index, x.bits);
  }

  Total cost_of(const code::RootAllocator& root, const Value& size) {
    const contract::HeapModel heap = world_.builds.heap_of(root);
    run_.sizes.push_back(trail_.term_of(size));
    run_.is_loose = run_.is_loose || size.is_loose;
    return {heap.cost(static_cast<Bytes>(std::min<std::uint64_t>(size.number, machine::Object::reach))),
            heap_cost(world_.terms, heap, run_.sizes.back())};
  }

  support::Index took(const code::RootAllocator& root, const Value& size) override {
    const std::vector<code::CodeRef> calls = trail_.calls(machine::limits::traced_call_depth);
    const auto is_running = [&](code::CodeRef call) { return std::ranges::count(calls, call) > 0; };
    const auto leads_here = [&](const auto& path) { return std::ranges::all_of(path, is_running); };
    if (root.internal || std::ranges::any_of(world_.builds.code[side_]->sites.arena_paths, leads_here))
      return no_index;
    Total cost = cost_of(root, size);
    if (std::ranges::any_of(world_.levelled[side_], is_running))
      cost = {1, world_.terms.constant(cost.term->bits, 1)};
    run_.requests.push_back(
        {.cost = cost, .calls = trail_.calls(), .step = static_cast<support::Index>(run_.steps.size())});
    live_ = {live_.bytes + cost.bytes, world_.terms.add(live_.term, cost.term)};
    if (!run_.steps.empty()) note_peak(run_.steps.back().peaks);
    trail_.spend(40 + std::ssize(live_.term->operands) + std::ssize(calls));
    return run_.requests.size() - 1;
  }

  void note_peak(std::vector<Total>& peaks) {
    // With nothing freed since the last request, that was no peak.
    if (is_rising_) peaks.pop_back();
    add_peak(world_.terms, peaks, live_);
    is_rising_ = peaks.back().term == live_.term;
    trail_.spend(20 * std::ssize(peaks));
  }

  void lower(const Total& cost) {
    is_rising_ = false;
    live_ = {live_.bytes - cost.bytes, world_.terms.subtract(live_.term, cost.term)};
  }

  void gave_back(support::Index request) override {
    run_.requests[request].is_freed = true;
    run_.requests[request].freed_by = trail_.calls();
    lower(run_.requests[request].cost);
  }

  void gave_back_foreign(const code::RootAllocator& root, const Value& size) override {
    run_.outside_frees.push_back(trail_.calls());
    lower(cost_of(root, size));
  }

  World& world_;
  const Side side_;
  const Scenario& scenario_;
  Run run_;
  machine::Shadow shadow_;
  machine::Trail& trail_;
  machine::Values handles_;  ///< by step, what it made
  Total live_;
  bool is_rising_ = false;  ///< the step's last peak is the total as it is now
};

}  // namespace

Machines::Machines(const Builds& both)
    : builds(both),
      traced_{traced_build(both, Side::then), traced_build(both, Side::now)},
      by_thread_(support::core_count()) {}

machine::Machine& Machines::of(Side side, std::size_t thread) {
  std::optional<machine::Machine>& own = by_thread_[thread][side];
  return own ? *own : own.emplace(traced_[side].image, nullptr);
}

void add_peak(Terms& terms, std::vector<Total>& peaks, const Total& peak) {
  const auto is_never_above = [&](const Total& one, const Total& other) {
    return one.bytes <= other.bytes && exceeds(terms, one.term, other.term)->is(0);
  };
  if (std::ranges::any_of(peaks, [&](const Total& known) { return is_never_above(peak, known); })) return;
  std::erase_if(peaks, [&](const Total& known) { return is_never_above(known, peak); });
  peaks.push_back(peak);
}

Run run_scenario(World& world, Side side, const Scenario& scenario, std::size_t step_count,
                 const Assignment& values) {
  return Runner(world, side, scenario, values).run(step_count);
}

}  // namespace memcontract::compare
