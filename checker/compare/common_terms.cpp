#include "checker/compare/common_terms.hpp"

#include <algorithm>

namespace memcontract::compare {

using code::Source;

Term CommonTerms::import(Side side, support::Index function, Term term, TypeSizes sizes) {
  const auto rule = [this, side, function, sizes](Term part, code::Rewriter& import) -> Term {
    // What a promise may be is the contract's business, and a new generation may be promised more.
    if (part->is(Source::type_size) && sizes == TypeSizes::released &&
        builds_.program(side).sizes[part->value].sized_by == code::SizedBy::promise)
      return input_for(support::digest_of(builds_.program(side).sizes[part->value].type.name),
                       {side, function, part});
    const bool tests_for_null = part->is(code::Op::equal) && part->operands[1]->is(0);
    if (tests_for_null && part->operands[0]->is(Source::address) &&
        builds_.symbol(side, part->operands[0]->value).is_defined())
      return terms.truth(false);
    if (part->is(Source::layout)) return terms.constant(part->bits, part->value);
    if (part->kind == code::Node::Kind::sum && part->has(Source::layout)) return without_layout(part, import);
    if (part->is(Source::type_size))
      return terms.constant(part->bits, size_value(builds_, side, part->value, sizes));
    return part->kind == code::Node::Kind::variable ? import_variable(side, function, part, import) : nullptr;
  };
  return rewriters_.try_emplace({side, function, sizes}, terms, rule).first->second(term);
}

TermList CommonTerms::import(Side side, support::Index function, const TermList& list, TypeSizes sizes) {
  TermList imported;
  for (const Term term : list) imported.push_back(import(side, function, term, sizes));
  return imported;
}

Term CommonTerms::import_variable(Side side, support::Index function, Term variable, code::Rewriter& import) {
  const code::Program& program = builds_.program(side);
  TermList operands = import(variable->operands);
  support::Hasher identity = support::Hasher().add(static_cast<int>(variable->source));
  if (variable->is(Source::parameter)) {
    const support::Index own = builds_.parameter_identity(side, function, variable->value);
    identity.add(own).add(
        own == support::no_index ? builds_.symbol(side, function).parameters[variable->value].name : "");
  } else if (variable->is(Source::load)) {
    identity.add(builds_.matching.place_identity(side, variable->value));
    // A table that is too long to look into is another unknown once it has changed.
    const auto is_changed_table = [&](Term part) {
      return part->is(Source::address) && builds_.graph(side).memory.is_fixed(part->value) &&
             builds_.matching.is_changed(side, part->value);
    };
    if (std::ranges::any_of(code::variables_in(variable->operands), is_changed_table))
      identity.add(static_cast<int>(side));
    // Where a field lies in its record is the layout's business.
    if (variable->value != 0) operands = code::variables_in({operands.front()});
  } else if (variable->is(Source::address) || variable->is(Source::result)) {
    const bool is_symbol = variable->value < program.symbols.size();
    if (is_symbol && program.symbols[variable->value].is_literal) {
      identity.add(program.symbols[variable->value].bytes);
    } else {
      identity.add(is_symbol ? builds_.matching.identity(side, variable->value) : variable->value);
    }
  } else if (variable->is(Source::native) && std::ranges::all_of(operands, &code::Node::is_constant)) {
    return terms.rebuild(variable, operands);
  } else if (!variable->is(Source::slot)) {
    identity.add(variable->value);
  }
  for (const Term operand : operands) identity.add(operand->id);
  return input_for(identity.digest(), {side, function, variable});
}

Term CommonTerms::input_for(support::Digest identity, Origin origin) {
  const auto [entry, added] = known_.try_emplace(identity, origins_.size());
  if (added)
    origins_.emplace_back(origin).input = terms.variable(Source::input, origin.variable->bits, entry->second);
  variables_.try_emplace({entry->second, origin.side, origin.function}, origin.variable);
  return origins_[entry->second].input;
}

/// A pointer into a record means the same part of it in both builds, wherever the layout puts that part. Only
/// where the pointers have cancelled does the distance count. Null if they have.
Term CommonTerms::without_layout(Term sum, code::Rewriter& import) {
  const auto is_address = [](Term part) {
    return part->is_pointer || part->is(Source::address) || part->is(Source::slot) ||
           part->is(Source::computed) || part->is(code::Op::select);
  };
  if (std::ranges::none_of(sum->operands, is_address)) return nullptr;
  TermList operands;
  for (const Term part : sum->operands)
    operands.push_back(part->is(Source::layout) ? terms.constant(part->bits, 0) : import(part));
  return terms.rebuild(sum, std::move(operands));
}

TermList CommonTerms::bearing_on(const TermList& sizes, TermList guards) {
  TermList kept;
  TermList inputs = code::variables_in(sizes);
  for (std::size_t before = guards.size() + 1; guards.size() < before;) {
    before = guards.size();
    std::erase_if(guards, [&](Term guard) {
      const TermList own = code::variables_in({guard});
      if (std::ranges::find_first_of(own, inputs) == own.end()) return false;
      inputs.insert(inputs.end(), own.begin(), own.end());
      kept.push_back(guard);
      return true;
    });
  }
  return kept;
}

std::string CommonTerms::label(Term input, Side side, support::Index function) const {
  const auto own = variables_.find({input->value, side, function});
  const Origin origin =
      own != variables_.end() ? Origin{side, function, own->second} : origins_[input->value];
  return builds_.code[origin.side]->evaluator.text(origin.variable, origin.function);
}

bool CommonTerms::is_parameter(Term input) const {
  const Term variable = origins_[input->value].variable;
  return variable->is(Source::parameter) && !variable->is_pointer;
}

bool CommonTerms::is_opaque(Term input) const {
  const Origin& origin = origins_[input->value];
  const Term variable = origin.variable;
  if (variable->is(Source::load)) return variable->operands.front()->has(Source::slot);
  if (!variable->is(Source::result)) return !variable->is(Source::parameter);
  const code::Program& program = builds_.program(origin.side);
  return variable->value == support::no_index ||
         (variable->value < program.symbols.size() && program.symbols[variable->value].is_defined());
}

}  // namespace memcontract::compare
