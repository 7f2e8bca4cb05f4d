#include "checker/extract/code_heaps.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/code/linked_code.hpp"
#include "checker/code/slices.hpp"
#include "checker/machine/trial.hpp"
#include "contract/values.hpp"

namespace memcontract::extract {
namespace {

using code::CodeRef;
using code::Source;
using code::Term;
using machine::Word;
using support::Index;

/// A function that grants this much tests no bound.
constexpr Bytes boundless = 1 << 30;
constexpr int most_callers_up = 8;

/// The number, or the value of the enumerator, that a text names.
std::optional<Word> value_of(const std::string& text, const code::Program& program) {
  if (const std::optional<Bytes> number = contract::as_size(text)) return *number;
  for (const code::Symbol& symbol : program.symbols) {
    const auto found = std::ranges::find(symbol.enumerators, text, &code::Enumerator::name);
    if (found != symbol.enumerators.end()) return found->value;
  }
  return std::nullopt;
}

/// A zeroed record for each pointer, and one number for all others.
std::vector<Word> made_up_arguments(machine::Trial& trial, const code::Symbol& function, Word number) {
  constexpr Word record_bytes = 4096;
  std::vector<Word> arguments(function.parameters.size(), number);
  for (std::size_t position = 0; position < arguments.size(); ++position) {
    if (function.instructions[position].is_pointer) arguments[position] = trial.object(record_bytes);
  }
  return arguments;
}

/// Names a variable that only the linker could place, if the function reaches one.
std::string unplaced_symbol(const code::Program& program, Index function) {
  for (const Index index : code::named_from(program, {function})) {
    const code::Symbol& symbol = program.symbols[index];
    if (!symbol.is_function() && !symbol.is_defined()) return symbol.name;
  }
  return {};
}

}  // namespace

MeasuredHeap CodeHeaps::measure(const contract::HeapPromise& promise) try {
  return promise.source == contract::HeapSource::served ? largest_block(promise.place) : passed_size(promise);
} catch (const machine::Stop& stop) {
  return fmt::format("its code cannot be run, since the firmware {}", stop.what());
}

MeasuredHeap CodeHeaps::largest_block(const std::string& name) {
  std::vector<Index> functions = analysis_.graph.functions_named(name, code::CallGraph::Scope::all);
  std::erase_if(functions, [&](Index function) { return !linked_[function]; });
  if (functions.empty()) return fmt::format("the program has no source of {}()", name);
  const code::Symbol& function = analysis_.program.symbols[functions.front()];
  if (const std::string symbol =
          link_ == nullptr ? unplaced_symbol(analysis_.program, functions.front()) : "";
      !symbol.empty())
    return fmt::format("{}() may use the linker's symbol '{}'; give the target an `elf`", name, symbol);

  machine::Trial trial(analysis_.program, {functions.front()}, link_);
  const Word refusal = code::all_ones(analysis_.program.pointer_bits);
  const auto block_of = [&](Bytes request) -> std::optional<Word> {
    trial.reset();
    const std::optional<Word> block =
        trial.call(functions.front(), made_up_arguments(trial, function, request));
    return block == 0 || block == refusal ? std::nullopt : block;
  };
  const std::optional<Word> first = block_of(1);
  if (!first) return fmt::format("{}() grants nothing when it is run from the start", name);
  // A larger request could wrap round the end of memory.
  auto refused = static_cast<Bytes>(std::min<Word>(boundless, refusal - *first));
  if (block_of(refused)) return fmt::format("{}() tests no bound that can be read", name);
  Bytes granted = 1;
  while (refused - granted > 1) {
    const Bytes request = granted + (refused - granted) / 2;
    (block_of(request) ? granted : refused) = request;
  }
  return model::Heap{.bytes = granted, .address = trial.address_on_device(*block_of(granted))};
}

std::vector<CodeRef> CodeHeaps::linked_calls(Index function) const {
  std::vector<CodeRef> calls = analysis_.graph.callers(function);
  std::erase_if(calls, [&](CodeRef call) {
    const code::Symbol& caller = analysis_.program.symbols[call.symbol];
    return !linked_[call.symbol] || !caller.is_read() || caller.direct_callee(call.instruction) != function;
  });
  return calls;
}

Term CodeHeaps::settled(Term term) {
  code::Evaluator& evaluator = analysis_.evaluator;
  std::set<Term> open_loads;
  code::Rewriter settle(evaluator.terms, [&](Term part, code::Rewriter& inner) -> Term {
    if (part->is(Source::address) && link_ != nullptr) {
      const model::Link::Symbol* placed = link_->find(analysis_.program.symbols[part->value].link_name);
      return placed != nullptr ? evaluator.terms.constant(part->bits, placed->address) : part;
    }
    if (!part->is(Source::load)) return nullptr;
    if (!part->operands.front()->is(Source::address) || !open_loads.insert(part).second) return part;
    // A variable that is 0 until its one store has that store's value wherever it is of use.
    std::vector<code::Feed> feeds = evaluator.feeds(part, 1);
    std::erase_if(feeds, [](const code::Feed& feed) { return feed.value->is(0); });
    const bool has_one_value = feeds.size() == 1 && feeds.front().value->has_only({Source::address}) &&
                               !analysis_.graph.memory.stored_in(part->value).empty();
    return has_one_value ? evaluator.terms.resize(inner(feeds.front().value), part->bits) : part;
  });
  return evaluator.with_sizes(settle(term));
}

void CodeHeaps::add_sizes(Term size, Term start, CodeRef call, int depth, std::vector<Size>& sizes) {
  const Term known = settled(size);
  if (known->is_constant()) {
    const Term address = start != nullptr ? settled(start) : nullptr;
    const bool is_placed = address != nullptr && address->is_constant() && !address->is(0);
    sizes.push_back({.bytes = static_cast<Bytes>(std::min<Word>(known->value, code::all_ones(32))),
                     .address = is_placed ? std::optional(static_cast<Bytes>(address->value)) : std::nullopt,
                     .call = call});
    return;
  }
  const std::vector<CodeRef> callers = size->has(Source::parameter) && depth < most_callers_up
                                           ? linked_calls(call.symbol)
                                           : std::vector<CodeRef>();
  for (const CodeRef caller : callers) {
    code::Rewriter bind = analysis_.evaluator.binder(analysis_.evaluator.arguments(caller), caller);
    const Term bound = bind(size);
    add_sizes(bound, start != nullptr ? bind(start) : nullptr, caller, depth + 1, sizes);
  }
  if (!callers.empty()) return;
  if (size->is(code::Op::select) && depth < most_callers_up) {
    for (const Term option : {size->operands[1], size->operands[2]})
      add_sizes(option, nullptr, call, depth + 1, sizes);
    return;
  }
  sizes.push_back(
      {.formula = analysis_.evaluator.text(analysis_.evaluator.with_sizes(size), call.symbol), .call = call});
}

std::variant<CodeHeaps::Size, std::string> CodeHeaps::run_up_to(CodeRef call,
                                                                const contract::HeapPromise& promise) {
  const contract::HeapArguments& which = promise.arguments;
  const code::Symbol& caller = analysis_.program.symbols[call.symbol];
  machine::StandIns stand_ins = {.watched = promise.place};
  for (const auto& [function, text] : which.given) {
    const std::optional<Word> result = value_of(text, analysis_.program);
    if (!result) return fmt::format("no function names an enumerator '{}'", text);
    stand_ins.results[function] = *result;
  }
  std::vector<Index> wanted;
  for (const int number : {which.start, which.size, which.end}) {
    if (number != 0 && (number != which.start || which.end != 0))
      wanted.push_back(caller.arguments(call.instruction)[number - 1]);
  }
  auto slice = code::slice_for(analysis_.graph, call, wanted, stand_ins.results);
  if (const auto* state = std::get_if<std::string>(&slice)) return "its size depends on " + *state;
  if (link_ == nullptr && !unplaced_symbol(analysis_.program, call.symbol).empty())
    return "it may depend on the linker's symbols; give the target an `elf`";
  stand_ins.code[call.symbol] = std::get<code::Symbol>(std::move(slice));

  machine::Trial trial(analysis_.program, {call.symbol}, link_, std::move(stand_ins));
  const bool has_returned = trial.call(call.symbol, made_up_arguments(trial, caller, 0)).has_value();
  const std::optional<std::vector<Word>>& given = trial.watched_arguments();
  if (!given)
    return fmt::format("{}() does not come to {}(): it {}", caller.name, promise.place,
                       has_returned ? "returns first" : trial.stop());
  if (!trial.met().empty()) return "its size depends on " + *trial.met().begin();
  if (which.size != 0) return Size{.bytes = static_cast<Bytes>(given->at(which.size - 1)), .call = call};
  const Word start = given->at(which.start - 1);
  return Size{.bytes = std::max<Bytes>(static_cast<Bytes>(given->at(which.end - 1) - start), 0),
              .address = trial.address_on_device(start),
              .call = call};
}

Term CodeHeaps::size_given(CodeRef call, const contract::HeapArguments& which) {
  code::Terms& terms = analysis_.evaluator.terms;
  const code::TermList given = analysis_.evaluator.arguments(call);
  if (std::max({which.start, which.size, which.end}) > std::ssize(given)) return nullptr;
  if (which.size == 0)
    return terms.subtract(given[which.end - 1],
                          terms.resize(given[which.start - 1], given[which.end - 1]->bits));
  if (which.member.empty()) return given[which.size - 1];
  const std::vector<code::Place>& places = analysis_.program.places;
  const auto field = std::ranges::find(places, which.member, &code::Place::name);
  if (field == places.end()) return nullptr;
  constexpr int field_bits = 32;
  const int bits = analysis_.program.pointer_bits;
  const Term address =
      terms.add(terms.variable(Source::parameter, bits, which.size - 1), terms.constant(bits, field->offset));
  return analysis_.evaluator.binder(
      given, call)(terms.variable(Source::load, field_bits, field - places.begin(), {address}));
}

MeasuredHeap CodeHeaps::passed_size(const contract::HeapPromise& promise) {
  const contract::HeapArguments& which = promise.arguments;
  const std::vector<code::Symbol>& symbols = analysis_.program.symbols;
  std::vector<Size> sizes;
  for (Index function = 0; function < symbols.size(); ++function) {
    for (const CodeRef call :
         symbols[function].name == promise.place ? linked_calls(function) : std::vector<CodeRef>()) {
      const bool is_meant = which.caller.empty() || which.caller == symbols[call.symbol].name;
      const Term given = is_meant ? size_given(call, which) : nullptr;
      if (given == nullptr) continue;
      std::vector<Size> own;
      add_sizes(given, which.start != 0 ? analysis_.evaluator.arguments(call)[which.start - 1] : nullptr,
                call, 0, own);
      const bool is_known = std::ranges::all_of(own, [](const Size& size) { return size.bytes.has_value(); });
      if (which.member.empty() && (!which.given.empty() || !is_known)) {
        auto run = run_up_to(call, promise);
        if (auto* why = std::get_if<std::string>(&run); why != nullptr && !which.given.empty())
          return std::move(*why);
        if (const Size* size = std::get_if<Size>(&run)) own = {*size};
      }
      std::ranges::move(own, std::back_inserter(sizes));
    }
  }
  // Engines take 0 for their default, or for no limit.
  if (which.size != 0) std::erase_if(sizes, [](const Size& size) { return size.bytes == 0; });
  if (sizes.empty())
    return fmt::format("{} passes no size to {}()",
                       which.caller.empty() ? "the program" : which.caller + "()", promise.place);

  std::ranges::sort(sizes, {}, [](const Size& size) { return std::tie(size.bytes, size.formula); });
  const Size& least = sizes.front();
  const code::Symbol& caller = symbols[least.call.symbol];
  model::Heap heap = {.bytes = least.bytes.value_or(0),
                      .address = least.address,
                      .file = caller.file,
                      .line = static_cast<int>(caller.instructions[least.call.instruction].line)};
  std::set<std::string> formulas;
  for (const Size& size : sizes) {
    if (!size.bytes) formulas.insert(size.formula);
    if (size.bytes && sizes.size() > 1) heap.parts.push_back(*size.bytes);
  }
  heap.formula = fmt::format("{}", fmt::join(formulas, ", or "));
  return heap;
}

std::vector<Bytes> CodeHeaps::extents_told(const std::string& arena_function) {
  code::Evaluator& evaluator = analysis_.evaluator;
  std::vector<Bytes> extents;
  for (const CodeRef request : analysis_.sites.arena_calls) {
    const code::Symbol& function = analysis_.program.symbols[request.symbol];
    if (function.name != arena_function) continue;
    const auto is_block = [&](Index value) {
      return code::is_block_of(function, request.instruction, value);
    };
    for (const code::Call& call : analysis_.graph.calls(request.symbol)) {
      const auto given = function.arguments(call.instruction);
      const auto start = std::ranges::find_if(given, is_block);
      if (given.end() - start < 2 ||
          function.instructions[start[1]].bits != function.instructions[*start].bits)
        continue;
      const Term extent = evaluator.with_sizes(evaluator.terms.subtract(
          evaluator.value({request.symbol, start[1]}), evaluator.value({request.symbol, *start})));
      if (extent->is_constant() && !extent->is(0)) extents.push_back(static_cast<Bytes>(extent->value));
    }
  }
  std::ranges::sort(extents);
  return extents;
}

}  // namespace memcontract::extract
