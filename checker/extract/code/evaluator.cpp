#include "checker/extract/code/evaluator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace memcontract {
namespace {

constexpr std::size_t most_alternatives = 64;
constexpr int deepest_size_helper = 4;

void add_alternative(SizeForms& forms, const SizeForm& form) {
  if (std::ranges::find(forms, form) == forms.end()) forms.push_back(form);
}

SizeForms within_limit(SizeForms forms, Digest identity) {
  if (forms.size() <= most_alternatives) return forms;
  SizeForm any = variable_form(identity, fmt::format("one of more than {} sizes", most_alternatives), forms);
  any.irreducible = std::ranges::any_of(forms, &SizeForm::has_types);
  return {any};
}

}  // namespace

SizeForms Evaluator::apply(Op op, const SizeForms& a, const SizeForms& b, Digest identity) {
  SizeForms results;
  for (const SizeForm& left : a) {
    for (const SizeForm& right : b) add_alternative(results, combine(op, left, right, identity));
  }
  return within_limit(std::move(results), identity);
}

const SizeForms& Evaluator::evaluate(Frame& frame, Index expression) {
  const auto [entry, added] = frame.known.try_emplace(expression);
  SizeForms& forms = entry->second;
  if (!forms.empty()) return forms;
  const Digest identity = Hasher().add(frame.identity).add(expression).digest();
  if (expression == no_index || !added) {
    return forms = {variable_form(
               identity, added ? "a value that is not an integer" : "a value that depends on itself", {})};
  }
  return forms = evaluate_once(frame, expression, identity);
}

SizeForms Evaluator::argument(const Frame& frame, Index number) {
  const UnitCode& code = program_.unit(frame.caller->unit);
  SizeForms forms = evaluate(*frame.caller, code.argument(code.calls[frame.call], number));
  for (SizeForm& form : forms) {
    form.from_site = form.from_site || frame.is_site;
    for (FormUse& use : form.uses) use.outer = use.outer || frame.is_site;
  }
  return forms;
}

SizeForms Evaluator::evaluate_once(Frame& frame, Index index, Digest identity) {
  const UnitCode& code = program_.unit(frame.unit);
  const Expression& e = code.expressions[index];
  switch (e.op) {
    case Op::constant:
      return {{.fixed = e.value}};
    case Op::size_of:
    case Op::offset_of:
      return {type_form({frame.unit, index})};
    case Op::parameter:
      if (frame.caller != nullptr) return argument(frame, e.a);
      return {{.strides = {{e.a, 1}}, .from_parameter = true}};
    case Op::variable: {
      const SizeForms inputs = e.b == no_index ? SizeForms{} : evaluate(frame, e.b);
      SizeForm form = variable_form(identity, std::string(code.name(e.a)), inputs);
      // A caller's constant would not reach the size through this, so the function is no wrapper; but the
      // types that callers pass still feed it.
      form.from_site = false;
      form.irreducible =
          form.irreducible || (e.value == 1 && std::ranges::any_of(inputs, &SizeForm::has_types));
      if (std::exchange(form.from_parameter, false)) {
        const auto [passed, added] = passed_types_.try_emplace({frame.unit, e.b});
        if (added) passed->second = feeding_types({passed->first});
        add_mentions(form, passed->second);
      }
      return {form};
    }
    case Op::load:
      return load(frame, code.name(e.a), identity);
    case Op::result:
      return result_of(frame, e.a, identity);
    case Op::by_macro:
      return sized_by_macro(frame, e);
    case Op::choice:
      return choose(frame, e, identity);
    default:
      break;
  }
  const SizeForms& right = evaluate(frame, e.b);
  // `x / 8 * 8` and `x >> 3 << 3` round as `x & ~7` does.
  const Expression& inner = code.expressions[e.a];
  const bool undoes = (e.op == Op::multiply && inner.op == Op::divide) ||
                      (e.op == Op::shift_left && inner.op == Op::shift_right);
  if (undoes && right.size() == 1 && right[0].is_constant() && right[0].uses.empty() &&
      evaluate(frame, inner.b) == right) {
    const Bytes unit = e.op == Op::multiply ? right[0].fixed : Bytes{1} << (right[0].fixed & 31);
    if (unit > 0 && (unit & (unit - 1)) == 0)
      return apply(Op::bit_and, evaluate(frame, inner.a), {{.fixed = -unit}}, identity);
  }
  return apply(e.op, evaluate(frame, e.a), right, identity);
}

SizeForm Evaluator::type_form(CodeRef expression) {
  const Expression& e = program_.expression(expression);
  const Type* type = program_.type({expression.unit, e.a});
  if (type != nullptr && e.op == Op::size_of) return {.fixed = type->size, .uses = {{type, {}, 1}}};
  if (type != nullptr) {
    const std::string_view member = program_.unit(expression.unit).name(e.b);
    const auto field = std::ranges::find(type->fields, member, &Field::name);
    if (field != type->fields.end()) return {.fixed = field->offset_bits / 8, .uses = {{type, member, 1}}};
    return {.fixed = e.value, .uses = {{type, {}}}};  // a member of a base class
  }
  unconfirmed_.insert({expression.unit, e.a});
  return {.fixed = e.value,
          .source = "the size of a type that the compiler did not describe",
          .irreducible = true};
}

SizeForms Evaluator::sized_by_macro(Frame& frame, const Expression& e) {
  SizeForms forms = evaluate(frame, e.a);
  for (SizeForm& form : forms) {
    // The test on the generation has no type in it, so a type here is the macro's own sizeof.
    const bool promised = form.uses.empty();
    if (promised) form.uses = evaluate(frame, e.b).front().uses;
    for (FormUse& use : form.uses) use.sized_by = promised ? SizedBy::promise : SizedBy::exact;
  }
  return forms;
}

SizeForms Evaluator::choose(Frame& frame, const Expression& choice, Digest identity) {
  const SizeForms tests =
      choice.value == no_index ? SizeForms{} : evaluate(frame, static_cast<Index>(choice.value));
  if (tests.size() == 1 && tests[0].is_constant()) {
    // As in MAX(sizeof(a), sizeof(b)): the types in the test decide the size too.
    SizeForms forms = evaluate(frame, tests[0].fixed != 0 ? choice.a : choice.b);
    for (SizeForm& form : forms) {
      SizeForm deciding = tests[0];
      std::erase_if(deciding.uses, [&](const FormUse& use) {
        return std::ranges::count(form.uses, use.type, &FormUse::type) > 0;
      });
      add_mentions(form, deciding);
    }
    return forms;
  }
  SizeForms forms = evaluate(frame, choice.a);
  for (const SizeForm& form : evaluate(frame, choice.b)) add_alternative(forms, form);
  // A caller's constant may settle the test.
  const bool open = std::ranges::any_of(tests, &SizeForm::from_parameter);
  const bool passed = std::ranges::any_of(tests, &SizeForm::from_site);
  for (SizeForm& form : forms) {
    form.from_parameter = form.from_parameter || (open && form.is_bare());
    form.from_site = form.from_site || (passed && form.is_bare());
  }
  return within_limit(std::move(forms), identity);
}

SizeForms Evaluator::result_of(Frame& frame, Index call_index, Digest identity) {
  const UnitCode& code = program_.unit(frame.unit);
  const CallSite& call = code.calls[call_index];
  const std::string source = fmt::format("the result of {}()", code.name(call.name));
  const auto callees =
      call.indirect ? std::vector<CodeRef>{} : program_.definitions(frame.unit, code.name(call.symbol));
  if (callees.size() == 1 && program_.function(callees[0]).result != no_index &&
      frame.depth < deepest_size_helper) {
    Frame inner = frame.enter(call_index, callees[0]);
    ++inner.depth;
    SizeForms forms = evaluate(inner, program_.function(callees[0]).result);
    // A getter's error codes are no sizes: one variable says as much as its list of results.
    const bool run_time =
        std::ranges::any_of(forms, [](const SizeForm& form) { return !form.source.empty(); });
    if (forms.size() == 1 || !run_time || std::ranges::any_of(forms, &SizeForm::has_types)) return forms;
    return {variable_form(identity, source, forms)};
  }
  SizeForms inputs;
  for (Index i = 0; i < call.argument_count; ++i) {
    if (code.argument(call, i) == no_index) continue;
    for (const SizeForm& form : evaluate(frame, code.argument(call, i))) inputs.push_back(form);
  }
  return {variable_form(identity, source, inputs)};
}

SizeForms Evaluator::load(Frame& frame, std::string_view place, Digest identity) {
  std::vector<CodeRef> stores = program_.stores(place);
  const auto stored = [&](CodeRef ref) { return program_.unit(ref.unit).stored_sizes[ref.index]; };
  // A file's own constant hides those of the same name in other files.
  if (std::ranges::any_of(stores,
                          [&](CodeRef ref) { return ref.unit == frame.unit && stored(ref).constant; })) {
    std::erase_if(stores, [&](CodeRef ref) { return ref.unit != frame.unit; });
  }
  if (stores.empty() || frame.depth >= deepest_size_helper ||
      !std::ranges::all_of(stores, [&](CodeRef ref) { return stored(ref).constant; })) {
    return {variable_form(identity, std::string(place), {stored_types(place)})};
  }
  SizeForms forms;
  for (const CodeRef store : stores) {
    Frame constant{.unit = store.unit, .identity = identity, .depth = frame.depth + 1};
    for (const SizeForm& form : evaluate(constant, stored(store).expression)) add_alternative(forms, form);
  }
  return within_limit(std::move(forms), identity);
}

const SizeForm& Evaluator::stored_types(std::string_view place) {
  const auto [entry, added] = stored_types_.try_emplace(place);
  if (added) entry->second = feeding_types(stored_expressions(place));
  return entry->second;
}

/// What is stored in a place, or in a place that it is copied from.
std::vector<CodeRef> Evaluator::stored_expressions(std::string_view place) const {
  std::vector<CodeRef> expressions;
  std::vector<std::string_view> places{place};
  for (std::size_t next = 0; next < places.size(); ++next) {
    for (const auto& [unit, index] : program_.stores(places[next])) {
      const UnitCode& code = program_.unit(unit);
      const Expression& e =
          program_.expression(expressions.emplace_back(CodeRef{unit, code.stored_sizes[index].expression}));
      if (e.op == Op::load && std::ranges::count(places, code.name(e.a)) == 0)
        places.push_back(code.name(e.a));
    }
  }
  return expressions;
}

/// Follows operands, callers' arguments and results, but no further loads: through those, every length in an
/// engine leads to every type.
SizeForm Evaluator::feeding_types(std::vector<CodeRef> pending) {
  SizeForm types;
  std::set<CodeRef> seen;

  while (!pending.empty()) {
    const CodeRef ref = pending.back();
    pending.pop_back();
    if (ref.index == no_index || !seen.insert(ref).second) continue;
    const UnitCode& code = program_.unit(ref.unit);
    const Expression& e = code.expressions[ref.index];
    if (e.op == Op::size_of || e.op == Op::offset_of) {
      add_mentions(types, type_form(ref));
    } else if (e.op == Op::by_macro) {
      Frame frame{ref.unit};
      for (const SizeForm& form : evaluate(frame, ref.index)) add_mentions(types, form);
    } else if (e.op == Op::parameter) {
      for (const CodeRef call : program_.callers({ref.unit, e.b})) {
        pending.push_back({call.unit, program_.unit(call.unit).argument(program_.call(call), e.a)});
      }

    } else if (e.op == Op::result) {
      for (const CodeRef callee : program_.definitions(ref.unit, code.name(code.calls[e.a].symbol))) {
        pending.push_back({callee.unit, program_.function(callee).result});
      }
    } else if (e.op == Op::variable) {
      pending.push_back({ref.unit, e.b});
    } else if (e.op == Op::choice || (e.op >= Op::other && e.op != Op::less && e.op != Op::equal)) {
      // A quotient by a type's size is a count, which stays the same as the type grows.
      const bool count = e.op == Op::divide && code.expressions[e.b].op == Op::size_of;
      if (!count) pending.insert(pending.end(), {{ref.unit, e.a}, {ref.unit, e.b}});
    }
  }
  types.source.clear();
  types.irreducible = false;
  types.from_parameter = false;
  return types;
}

}  // namespace memcontract
