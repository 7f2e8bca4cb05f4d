#include "checker/compare/amounts.hpp"

#include <algorithm>
#include <array>
#include <regex>
#include <set>

#include "checker/code/limits.hpp"
#include "checker/compare/sizes.hpp"
#include "contract/waiver.hpp"

namespace memcontract::compare {
namespace {

using code::Op;
using Text = std::string_view;

constexpr int amount_bits = 32;

/// The places of a sign outside all brackets.
std::vector<std::size_t> places_of(Text text, Text sign) {
  std::vector<std::size_t> places;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (depth == 0 && text.substr(at).starts_with(sign)) places.push_back(at);
    if (text[at] == '(' || text[at] == '[') ++depth;
    if (text[at] == ')' || text[at] == ']') --depth;
  }
  return places;
}

/// Whether it is one pair of brackets after the name, which may be empty.
bool is_call_of(Text text, Text name) {
  return text.starts_with(name) && text.substr(name.size()).starts_with('(') && text.ends_with(')') &&
         places_of(text.substr(name.size()), "").size() == 1;
}

/// What is no arithmetic, such as a field or a call, is an input that goes by its text.
class AmountReader {
 public:
  Term amount(Text text) {
    const std::vector<std::size_t> when = places_of(text, " when ");
    if (when.empty()) return sizes.emplace_back(value(text));
    const Term size = sizes.emplace_back(value(text.substr(0, when.front())));
    return terms.select(all_of(text.substr(when.front() + Text(" when ").size())), size, number(0));
  }

  Terms terms;
  TermList sizes;

 private:
  struct Sign {
    Text text;
    int binding;  ///< the loosest is split at first
    Op op;
    bool is_negated = false;
  };

  Term number(Bytes amount) { return terms.constant(amount_bits, static_cast<std::uint64_t>(amount)); }
  Term holds(Text test) { return terms.negate(terms.equal(value(test), number(0))); }

  Term all_of(Text tests) {
    const std::vector<std::size_t> joints = places_of(tests, " and ");
    if (joints.empty()) return holds(tests);
    return terms.both(holds(tests.substr(0, joints.front())),
                      all_of(tests.substr(joints.front() + Text(" and ").size())));
  }

  /// Null unless it has an operator between two operands.
  Term operation(Text text) {
    constexpr auto signs = std::to_array<Sign>({{" == ", 0, Op::equal},
                                                {" != ", 0, Op::equal, true},
                                                {" < ", 0, Op::signed_less},
                                                {" >= ", 0, Op::signed_less, true},
                                                {" | ", 1, Op::bit_or},
                                                {" ^ ", 1, Op::bit_xor},
                                                {" & ", 1, Op::bit_and},
                                                {" << ", 1, Op::shift_left},
                                                {" >> ", 1, Op::shift_right},
                                                {" + ", 2, Op::add},
                                                {" - ", 2, Op::subtract},
                                                {" * ", 3, Op::multiply},
                                                {" / ", 3, Op::divide},
                                                {" % ", 3, Op::remainder}});
    const Sign* last = nullptr;
    std::size_t at = 0;
    for (const Sign& sign : signs) {
      const std::vector<std::size_t> places = places_of(text, sign.text);
      if (places.empty() || (last != nullptr && (last->binding < sign.binding || places.back() < at)))
        continue;
      last = &sign;
      at = places.back();
    }
    if (last == nullptr) return nullptr;
    const bool is_test = last->binding == 0;
    const Term left = value(text.substr(0, at));
    const Term result =
        terms.apply(last->op, is_test ? 1 : amount_bits, left, value(text.substr(at + last->text.size())));
    return is_test ? terms.resize(last->is_negated ? terms.negate(result) : result, amount_bits) : result;
  }

  Term value(Text text) {
    if (const std::optional<Bytes> plain = contract::number_in(text)) return number(*plain);
    const std::vector<std::size_t> asks = places_of(text, " ? ");
    const std::vector<std::size_t> colons = places_of(text, " : ");
    if (!asks.empty() && !colons.empty() && asks.front() + 3 < colons.front()) {
      const Term test = holds(text.substr(0, asks.front()));
      const Term if_true = value(text.substr(asks.front() + 3, colons.front() - asks.front() - 3));
      return terms.select(test, if_true, value(text.substr(colons.front() + 3)));
    }
    if (const Term result = operation(text)) return result;
    if (text.starts_with('!')) return terms.resize(terms.negate(holds(text.substr(1))), amount_bits);
    if (text.starts_with('-')) return terms.subtract(number(0), value(text.substr(1)));
    if (text.starts_with('~')) return terms.subtract(number(-1), value(text.substr(1)));
    const Text inside =
        text.ends_with(')') ? text.substr(text.find('(') + 1, text.size() - text.find('(') - 2) : "";
    // One that names its code is only the same as the very same.
    if (is_call_of(text, "") && inside.find(" in code ") == Text::npos) return value(inside);
    if (is_call_of(text, "clz")) return terms.apply(Op::leading_zeros, amount_bits, value(inside));
    if (const auto commas = places_of(inside, ", ");
        commas.size() == 1 && (is_call_of(text, "min") || is_call_of(text, "max"))) {
      const Term a = value(inside.substr(0, commas.front()));
      const Term b = value(inside.substr(commas.front() + 2));
      return text.starts_with("min") ? terms.select(terms.less(a, b), a, b)
                                     : terms.select(terms.less(a, b), b, a);
    }
    return terms.variable(code::Source::input, amount_bits,
                          inputs_.try_emplace(std::string(text), inputs_.size()).first->second);
  }

  std::map<std::string, std::uint64_t> inputs_;
};

bool is_within_as_named(const std::string& amount, const std::string& accepted) {
  if (amount == accepted) return true;
  AmountReader reader;
  const Term own = reader.amount(amount);
  const Term is_larger = exceeds(reader.terms, own, reader.amount(accepted));
  if (is_larger->is_constant()) return is_larger->is(0);
  Budget budget(code::limits::function_solver_steps);
  Solver solver(reader.terms, budget, [](std::uint64_t) { return 1; });
  TermList conditions = without_overflow(reader.terms, reader.sizes);
  Assignment values;
  if (solver.solve(conditions, {}, values) != Answer::found) return false;
  conditions.insert(conditions.begin(), is_larger);
  return solver.solve(conditions, {}, values) == Answer::impossible;
}

const std::regex& variable_pattern() {
  static const std::regex pattern(R"(\b(?!when\b|and\b)[A-Za-z_]\w*\b(?!\())");
  return pattern;
}

/// The variables of one that the other lacks.
std::vector<std::string> own_names(const std::string& text, const std::string& other) {
  const auto names_in = [](const std::string& each) {
    return std::set<std::string>(std::sregex_token_iterator(each.begin(), each.end(), variable_pattern()),
                                 {});
  };
  std::vector<std::string> names;
  std::ranges::set_difference(names_in(text), names_in(other), std::back_inserter(names));
  return names;
}

}  // namespace

bool is_within(const std::string& amount, const std::string& accepted) {
  constexpr std::size_t most_renamed = 3;
  const std::optional<Bytes> number = contract::number_in(amount);
  if (const std::optional<Bytes> limit = contract::number_in(accepted); number && limit)
    return number <= limit;
  if (is_within_as_named(amount, accepted)) return true;
  const std::vector<std::string> new_names = own_names(amount, accepted);
  std::vector<std::string> old_names = own_names(accepted, amount);
  if (new_names.empty() || new_names.size() != old_names.size() || new_names.size() > most_renamed)
    return false;
  for (bool has_order = true; has_order; has_order = std::ranges::next_permutation(old_names).found) {
    std::string renamed = amount;
    for (std::size_t i = 0; i < new_names.size(); ++i)
      renamed = std::regex_replace(renamed, std::regex("\\b" + new_names[i] + "\\b"), old_names[i]);
    if (is_within_as_named(renamed, accepted)) return true;
  }
  return false;
}

}  // namespace memcontract::compare
