#include "checker/code/evaluator.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/code/limits.hpp"

namespace memcontract::code {
namespace {

/// Whether reading a variable twice can give two values.
bool can_change(Term term) {
  return term->has(Source::load) || term->has(Source::result) || term->has(Source::computed);
}

/// Floating-point arithmetic as C writes it. Conversions are left out.
std::string native_text(Term variable, const std::function<std::string(Term)>& inner) {
  const auto operation = static_cast<Native>(variable->value);
  const auto operand = [&](Term term) {
    return term->is_constant() ? fmt::format("{:g}", to_real(term->value, term->bits)) : inner(term);
  };
  constexpr std::array signs = {"+", "-", "*", "/", "<", "=="};
  if (operation > Native::float_equal) return inner(variable->operands.front());
  return fmt::format("({} {} {})", operand(variable->operands.front()), signs.at(variable->value),
                     operand(variable->operands.back()));
}

}  // namespace

Evaluator::Evaluator(const CallGraph& calls)
    : graph(calls),
      program(calls.program),
      values_(program.symbols.size()),
      sizes_(terms, [this](Term term, Rewriter&) {
        if (term->is(Source::type_size)) return terms.constant(term->bits, program.sizes[term->value].value);
        if (term->is(Source::layout)) return terms.constant(term->bits, term->value);
        return term->has(Source::type_size) || term->has(Source::layout) ? nullptr : term;
      }) {}

CodeRef Evaluator::slot_of(Term variable) {
  return {static_cast<support::Index>(variable->value >> 32), static_cast<support::Index>(variable->value)};
}

Term Evaluator::value(CodeRef ref) {
  const Symbol& symbol = program.symbols[ref.symbol];
  values_[ref.symbol].resize(symbol.instructions.size());
  if (const Term known = values_[ref.symbol][ref.instruction]) return known;
  ++depth_;
  Term term = depth_ < limits::evaluation_depth ? evaluate(ref) : nullptr;
  --depth_;
  if (term == nullptr || term->depth > limits::deepest_size_term) term = computed(ref);
  const bool is_own_variable = term->is(Source::parameter)
                                   ? symbol.instructions[ref.instruction].op == Op::parameter
                                   : term->is(Source::load) || term->is(Source::result);
  if (symbol.instructions[ref.instruction].is_pointer && is_own_variable) term = terms.pointer(term);
  return values_[ref.symbol][ref.instruction] = terms.resize(term, symbol.instructions[ref.instruction].bits);
}

TermList Evaluator::arguments(CodeRef call) {
  TermList list;
  for (const support::Index argument : program.symbols[call.symbol].arguments(call.instruction))
    list.push_back(value({call.symbol, argument}));
  return list;
}

/// Null if the value has no term of its own.
Term Evaluator::evaluate(CodeRef ref) {
  const Symbol& symbol = program.symbols[ref.symbol];
  const Instruction& x = symbol.instructions[ref.instruction];
  const auto operand = [&](std::size_t position) {
    return value({ref.symbol, symbol.operands(x)[position]});
  };
  switch (x.op) {
    case Op::parameter:
      return terms.variable(Source::parameter, x.bits, x.value);
    case Op::constant:
      return terms.constant(x.bits, x.value);
    case Op::layout_offset:
      return terms.variable(Source::layout, x.bits, x.value);
    case Op::address:
      return terms.variable(Source::address, x.bits, x.value);
    case Op::type_size:
      return terms.variable(Source::type_size, x.bits, x.value);
    case Op::stack_slot:
      return terms.variable(Source::slot, x.bits, std::uint64_t{ref.symbol} << 32 | ref.instruction);
    case Op::multiply_overflows:
    case Op::signed_multiply_overflows:
      return terms.truth(false);
    case Op::load:
      if (x.is_volatile)
        return terms.variable(Source::load, x.bits, x.value, {operand(0), terms.truth(true)});
      return load(operand(0), x.value, x.bits, std::nullopt);
    case Op::call:
      return evaluate_call(ref);
    case Op::phi:
      return evaluate_phi(ref);
    case Op::select: {
      const Term condition = operand(0);
      if (condition->is_constant()) return operand(condition->is(1) ? 1 : 2);
      const Term if_true = operand(1);
      return terms.select(condition, if_true, operand(2));
    }
    case Op::native:
      return terms.variable(Source::native, x.bits, x.value, {operand(0), operand(x.operand_count - 1)});
    default:
      return is_arithmetic(x.op) ? evaluate_arithmetic(ref) : nullptr;
  }
}

Term Evaluator::evaluate_arithmetic(CodeRef ref) {
  const Symbol& symbol = program.symbols[ref.symbol];
  const Instruction& x = symbol.instructions[ref.instruction];
  const auto operands = symbol.operands(x);
  const Term a = value({ref.symbol, operands[0]});
  if (operands.size() == 1) return terms.apply(x.op, x.bits, a);
  const Term b = value({ref.symbol, operands[1]});
  const Term result = terms.apply(x.op, x.bits, a, b);
  // Two reads of one field, or two calls of one function, are one variable here, and must not cancel.
  const bool may_cancel =
      x.op == Op::subtract || x.op == Op::bit_xor || (x.op >= Op::equal && x.op <= Op::signed_less);
  return may_cancel && can_change(a) && can_change(b) && !can_change(result) ? nullptr : result;
}

const std::vector<std::vector<support::Index>>& Evaluator::predecessors(support::Index function) {
  const Symbol& symbol = program.symbols[function];
  const auto [entry, added] = predecessors_.try_emplace(function, symbol.blocks.size());
  for (support::Index block = 0; added && block < symbol.blocks.size(); ++block) {
    for (const support::Index next : symbol.successors(block)) entry->second[next].push_back(block);
  }
  return entry->second;
}

Term Evaluator::edge_condition(support::Index function, support::Index from, support::Index to) {
  const Symbol& symbol = program.symbols[function];
  const Instruction& last = symbol.instructions[symbol.last_of(from)];
  if (last.op != Op::branch) return terms.truth(true);
  const auto operands = symbol.operands(last);
  const Term chooser = value({function, operands[0]});
  const bool is_default = operands[1] == to;
  TermList others;
  for (std::size_t position = 2; position < operands.size(); position += 2) {
    if ((operands[position + 1] == to) != is_default)
      others.push_back(terms.negate(terms.equal(chooser, value({function, operands[position]}))));
  }
  return is_default ? terms.all(others) : terms.negate(terms.all(others));
}

/// When control goes from a dominator to the block, within one round of any loop. Null if that is too
/// intricate.
Term Evaluator::condition_between(support::Index function, support::Index dominator, support::Index block) {
  if (block == dominator) return terms.truth(true);
  const std::vector<support::Index>& before = predecessors(function)[block];
  const bool is_next = before.size() == 1 && before.front() == dominator;
  if (block < dominator || (!is_next && block - dominator > limits::evaluated_blocks)) return nullptr;
  if (const auto known = conditions_.find({function, dominator, block}); known != conditions_.end())
    return known->second;
  Term condition = terms.truth(false);
  for (const support::Index from : before) {
    if (from >= block) continue;
    const Term so_far = condition_between(function, dominator, from);
    if (so_far == nullptr) return conditions_[{function, dominator, block}] = nullptr;
    condition = terms.either(condition, terms.both(so_far, edge_condition(function, from, block)));
  }
  return conditions_[{function, dominator, block}] = condition;
}

TermList Evaluator::guards(support::Index function, support::Index block) {
  const Symbol& symbol = program.symbols[function];
  TermList found;
  for (; block != 0; block = symbol.blocks[block].dominator) {
    const Term condition = condition_between(function, symbol.blocks[block].dominator, block);
    if (condition != nullptr && !condition->is(1)) found.push_back(condition);
  }
  return found;
}

Term Evaluator::evaluate_phi(CodeRef ref) {
  const Symbol& symbol = program.symbols[ref.symbol];
  const support::Index block = symbol.block_of(ref.instruction);
  const auto operands = symbol.operands(ref.instruction);
  std::map<support::Index, support::Index> incoming;
  for (std::size_t position = 0; position < operands.size(); position += 2) {
    if (operands[position] >= block || operands[position + 1] >= ref.instruction)
      return nullptr;  // a loop carries it
    incoming[operands[position]] = operands[position + 1];
  }
  if (incoming.size() > limits::evaluated_blocks) return nullptr;
  Term merged = nullptr;
  for (const auto& [from, instruction] : incoming) {
    const Term option = value({ref.symbol, instruction});
    if (merged == nullptr || option == merged) {
      merged = option;
      continue;
    }
    const Term reached = condition_between(ref.symbol, symbol.blocks[block].dominator, from);
    const Term taken =
        reached != nullptr
            ? terms.both(reached, edge_condition(ref.symbol, from, block))
            : terms.variable(Source::computed, 1, std::distance(incoming.begin(), incoming.find(from)));
    merged = terms.select(taken, option, merged);
  }
  return merged;
}

/// What a function returns, over its parameters; null if it is not looked into.
Term Evaluator::result_of(support::Index function) {
  if (const auto known = results_.find(function); known != results_.end()) return known->second;
  const Symbol& symbol = program.symbols[function];
  if (!symbol.is_read() || graph.is_recursive(function) ||
      symbol.instructions.size() > limits::evaluated_instructions)
    return nullptr;
  Term result = nullptr;
  for (support::Index block = 0; block < symbol.blocks.size(); ++block) {
    const Instruction& last = symbol.instructions[symbol.last_of(block)];
    if (last.op != Op::leave || last.operand_count == 0) continue;
    const Term returned = value({function, symbol.operands(last).front()});
    result =
        result == nullptr ? returned : terms.select(terms.all(guards(function, block)), returned, result);
  }
  std::size_t parts = 0;
  if (result != nullptr) walk({result}, [&](Term) { return ++parts <= limits::evaluated_result_parts; });
  return results_[function] = parts <= limits::evaluated_result_parts ? result : nullptr;
}

Term Evaluator::evaluate_call(CodeRef ref) {
  const Symbol& caller = program.symbols[ref.symbol];
  const int bits = caller.instructions[ref.instruction].bits;
  const Call& call = graph.call(ref);
  // The address of a new block says nothing of its size.
  if (call.root != nullptr) return terms.variable(Source::result, bits, support::no_index);
  TermList given = arguments(ref);
  const support::Index callee = caller.direct_callee(ref.instruction);
  if (callee == support::no_index) {
    given.push_back(value({ref.symbol, caller.operands(ref.instruction).front()}));
  } else if (program.symbols[callee].link_name == "strlen" && given.size() == 1) {
    return string_length(given.front());
  } else if (const Term result = result_of(callee)) {
    return binder(std::move(given), ref)(result);
  }
  return terms.variable(Source::result, bits, callee, std::move(given));
}

/// A variable that stands for the code behind a value, and for the exits of the loops in that code.
Term Evaluator::computed(CodeRef ref) {
  const Symbol& symbol = program.symbols[ref.symbol];
  std::vector<support::Index> slice = {ref.instruction};
  std::unordered_map<support::Index, std::size_t> numbers = {{ref.instruction, 0}};
  support::Hasher hasher;
  const auto include = [&](support::Index instruction) {
    const auto [entry, added] = numbers.try_emplace(instruction, slice.size());
    if (added) slice.push_back(instruction);
    hasher.add(entry->second);
  };
  TermList inputs;
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows
  for (std::size_t next = 0; next < slice.size(); ++next) {
    const support::Index at = slice[next];
    const Instruction& x = symbol.instructions[at];
    hasher.add(static_cast<int>(x.op)).add(x.bits);
    if (x.op == Op::parameter || x.op == Op::type_size) {
      inputs.push_back(value({ref.symbol, at}));
    } else if (x.op == Op::constant || x.op == Op::native || x.op == Op::result) {
      hasher.add(x.value);
    } else if (x.op == Op::address && program.symbols[x.value].is_function()) {
      inputs.push_back(terms.variable(Source::address, x.bits, x.value));
    } else if (x.op == Op::load && x.value != 0) {
      // The field is enough: the path to it changes with every layout on that path.
      inputs.push_back(
          terms.variable(Source::load, x.bits, x.value, {terms.constant(program.pointer_bits, 0)}));
      continue;
    }
    const auto operands = symbol.operands(x);
    for (std::size_t position = 0; position < operands.size(); ++position) {
      if (!is_block_operand(x.op, position)) include(operands[position]);
    }
    const support::Index block = symbol.block_of(at);
    const support::Index loop = x.op == Op::phi ? symbol.blocks[block].loop : support::no_index;
    if (loop == support::no_index || symbol.loops[loop].header != block) continue;
    for (support::Index inner = block; inner < symbol.blocks.size(); ++inner) {
      if (symbol.blocks[inner].loop != loop) continue;
      const auto is_outside = [&](support::Index successor) {
        return !symbol.loop_contains(loop, successor);
      };
      if (std::ranges::any_of(symbol.successors(inner), is_outside)) include(symbol.last_of(inner));
    }
  }
  computed_at_.try_emplace({ref.symbol, hasher.digest()}, ref);
  computed_at_.try_emplace({support::no_index, hasher.digest()}, ref);
  return terms.variable(Source::computed, symbol.instructions[ref.instruction].bits, hasher.digest(),
                        std::move(inputs));
}

Rewriter Evaluator::binder(TermList arguments, std::optional<CodeRef> call) {
  return {terms, [this, arguments = std::move(arguments), call](Term term, Rewriter& bind) -> Term {
            if (!term->has(Source::parameter)) return term;
            if (term->is(Source::parameter))
              return term->value < arguments.size() ? arguments[term->value]
                                                    : terms.variable(Source::computed, term->bits, 0);
            if (term->is(Source::load) && term->operands.size() == 1) {
              const Term loaded = load(bind(term->operands[0]), term->value, term->bits, call);
              return term->is_pointer && loaded->is(Source::load) ? terms.pointer(loaded) : loaded;
            }
            if (term->is(Source::result) && term->value == string_length_result)
              return string_length(bind(term->operands[0]));
            return nullptr;
          }};
}

const TermList& Evaluator::in_callers(Term term, support::Index function) {
  const auto [entry, is_new] = in_callers_.try_emplace({function, term});
  if (!is_new) return entry->second;
  for (const CodeRef caller : graph.callers(function))
    entry->second.push_back(binder(arguments(caller))(term));
  return entry->second;
}

Term Evaluator::request(const RootAllocator& root, const TermList& arguments) {
  const int bits = program.pointer_bits;
  const auto argument = [&](int number) { return terms.resize(arguments.at(number - 1), bits); };
  if (root.string != 0) {
    Term length = string_length(argument(root.string));
    if (root.longest != 0)
      length = terms.select(terms.less(length, argument(root.longest)), length, argument(root.longest));
    return terms.add(length, terms.constant(bits, 1));
  }
  Term size = argument(root.size);
  if (root.count != 0) size = terms.multiply(argument(root.count), size);
  if (root.alignment == 0) return size;
  const Term natural = terms.constant(bits, natural_alignment(bits));
  const Term excess = terms.subtract(argument(root.alignment), natural);
  return terms.add(
      size, terms.select(terms.less(natural, argument(root.alignment)), excess, terms.constant(bits, 0)));
}

std::string Evaluator::text(Term term, support::Index function) const {
  return term_text(term, [&](Term variable) { return variable_text(variable, function); });
}

std::string Evaluator::variable_text(Term variable, support::Index function) const {
  constexpr int deepest_shown = 4;
  const auto inner = [&](Term term) {
    return term->depth > deepest_shown ? std::string("...") : text(term, function);
  };
  switch (variable->source) {
    case Source::parameter: {
      const std::vector<Parameter>& parameters = program.symbols[function].parameters;
      const bool is_named = variable->value < parameters.size() && !parameters[variable->value].name.empty();
      return is_named ? parameters[variable->value].name : fmt::format("argument {}", variable->value + 1);
    }
    case Source::address:
      return program.symbols[variable->value].name;
    case Source::type_size: {
      const TypeSize& size = program.sizes[variable->value];
      if (size.sized_by != SizedBy::code && size.sized_by != SizedBy::exact)
        return std::to_string(size.value);
      return size.member.empty() ? fmt::format("sizeof({})", size.type.name)
                                 : fmt::format("offsetof({}, {})", size.type.name, size.member);
    }
    case Source::load: {
      const std::string& place = program.places[variable->value].name;
      TermList bases = variables_in({variable->operands[0]});
      std::erase_if(bases, [](Term base) { return base->is_fixed(); });
      const bool has_name =
          bases.size() == 1 && bases[0]->is(Source::parameter) && place.find('.') != std::string::npos;
      if (has_name) return inner(bases[0]) + "->" + place.substr(place.rfind('.') + 1);
      if (variable->operands[0]->has(Source::slot) && place.empty() && !bases.empty()) return inner(bases[0]);
      return place.empty() ? "*(" + inner(variable->operands[0]) + ')' : place;
    }
    case Source::result:
      if (variable->value == string_length_result) return "strlen(" + inner(variable->operands[0]) + ')';
      if (variable->value != support::no_index) return program.symbols[variable->value].name + "()";
      return variable->operands.empty() ? "a new block" : inner(variable->operands.back()) + "()";
    case Source::layout:
      return std::to_string(variable->value);
    case Source::slot:
      return slot_text(slot_of(variable));
    case Source::input:
      return "n";
    case Source::native:
      return native_text(variable, inner);
    default:
      return computed_text(variable, function);
  }
}

/// The stored form has no names of local variables, so one goes by the first call that can write it.
std::string Evaluator::slot_text(CodeRef slot) const {
  const Symbol& function = program.symbols[slot.symbol];
  for (const Call& call : graph.calls(slot.symbol)) {
    const auto given = function.arguments(call.instruction);
    const auto number = static_cast<std::size_t>(std::ranges::find(given, slot.instruction) - given.begin());
    if (number == given.size()) continue;
    const Symbol* callee = call.targets.size() == 1 ? &program.symbols[call.targets[0]] : nullptr;
    const bool is_named = callee != nullptr && number < callee->parameters.size();
    return fmt::format("{} from {}()", is_named ? '*' + callee->parameters[number].name : "the output",
                       graph.callee_name({slot.symbol, call.instruction}));
  }
  return fmt::format("a variable of {}()", function.name);
}

std::string Evaluator::computed_text(Term variable, support::Index function) const {
  auto found = computed_at_.find({function, variable->value});
  if (found == computed_at_.end()) found = computed_at_.find({support::no_index, variable->value});
  if (found == computed_at_.end()) return "the path taken";
  const auto [owner, at] = found->second;
  const Symbol& symbol = program.symbols[owner];
  const support::Index loop =
      symbol.blocks.empty() ? support::no_index : symbol.blocks[symbol.block_of(at)].loop;
  const std::string where = owner == function ? "" : fmt::format(" of {}()", symbol.name);
  if (loop != support::no_index)
    return fmt::format("what the loop at line {}{} works out", symbol.loops[loop].line, where);
  return fmt::format("what line {}{} works out", symbol.instructions[at].line, where);
}

}  // namespace memcontract::code
