// Terms as text for people. Casts are left out, and the order of a sum does not depend on how it was made.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "checker/code/terms.hpp"

namespace memcontract::code {
namespace {

class TermWriter {
 public:
  explicit TermWriter(const std::function<std::string(Term)>& name_variable)
      : name_variable_(name_variable) {}

  /// In brackets if it binds less tightly than `context` asks for.
  enum class Binding { loose, sum, product, tight };

  std::string write(Term term, Binding context) {
    constexpr int most_parts = 40;
    if (term->is_constant()) return number(term->value, term->bits);
    if (++parts_ > most_parts) return "...";
    if (term->kind == Node::Kind::variable) return name_variable_(term);
    if (term->kind == Node::Kind::operation && is_cast(term->op)) return write(term->operands[0], context);
    const auto [text, binding] = term->kind == Node::Kind::sum       ? sum(term)
                                 : term->kind == Node::Kind::product ? product(term)
                                 : term->is(Op::select)              ? choice(term)
                                                                     : operation(term);
    return binding < context ? '(' + text + ')' : text;
  }

 private:
  using Written = std::pair<std::string, Binding>;

  static std::string number(std::uint64_t value, int bits) {
    return bits >= 32 ? std::to_string(as_signed(value, bits)) : std::to_string(value);
  }

  Written sum(Term term) {
    std::vector<std::string> parts;
    for (std::size_t i = 0; i < term->operands.size(); ++i) {
      const std::int64_t factor = as_signed(term->factors[i], term->bits);
      const std::uint64_t times = factor < 0 ? 0 - static_cast<std::uint64_t>(factor) : factor;
      parts.push_back(fmt::format(" {} {}{}", factor < 0 ? '-' : '+',
                                  write(term->operands[i], Binding::product),
                                  times == 1 ? "" : fmt::format(" * {}", times)));
    }
    std::ranges::sort(parts);
    if (const std::string rest = std::to_string(as_signed(term->value, term->bits)); term->value != 0)
      parts.push_back(rest.starts_with('-') ? " - " + rest.substr(1) : " + " + rest);
    const std::string text = fmt::format("{}", fmt::join(parts, ""));
    return {(text[1] == '-' ? "-" : "") + text.substr(3),
            parts.size() == 1 ? Binding::product : Binding::sum};
  }

  Written product(Term term) {
    std::vector<std::string> parts;
    for (const Term operand : term->operands) parts.push_back(write(operand, Binding::tight));
    std::ranges::sort(parts);
    return {fmt::format("{}", fmt::join(parts, " * ")), Binding::product};
  }

  Written choice(Term term) {
    const Term test = term->operands[0];
    const TermList sides = {term->operands[1], term->operands[2]};
    if ((test->is(Op::less) || test->is(Op::signed_less)) &&
        std::ranges::is_permutation(test->operands, sides)) {
      const std::string first = write(sides[sides[0]->is_constant() ? 1 : 0], Binding::loose);
      return {fmt::format("{}({}, {})", test->operands == sides ? "min" : "max", first,
                          write(sides[sides[0]->is_constant() ? 0 : 1], Binding::loose)),
              Binding::tight};
    }
    std::string text = write(test, Binding::loose) + " ? ";
    text += write(sides[0], Binding::sum) + " : ";
    return {text + write(sides[1], Binding::loose), Binding::loose};
  }

  Written operation(Term term) {
    static const std::map<Op, const char*> signs = {{Op::divide, "/"},
                                                    {Op::signed_divide, "/"},
                                                    {Op::remainder, "%"},
                                                    {Op::signed_remainder, "%"},
                                                    {Op::shift_left, "<<"},
                                                    {Op::shift_right, ">>"},
                                                    {Op::signed_shift_right, ">>"},
                                                    {Op::bit_and, "&"},
                                                    {Op::bit_or, "|"},
                                                    {Op::bit_xor, "^"},
                                                    {Op::equal, "=="},
                                                    {Op::less, "<"},
                                                    {Op::signed_less, "<"}};
    const std::string left = write(term->operands[0], Binding::tight);
    if (term->is(Op::leading_zeros)) return {"clz(" + left + ')', Binding::tight};
    if (term->is(Op::bit_xor) && term->operands[1]->is(all_ones(term->bits)))
      return {(term->bits == 1 ? "!" : "~") + left, Binding::tight};
    const std::string right = write(term->operands[1], Binding::tight);
    if (!signs.contains(term->op)) return {fmt::format("overflows({} * {})", left, right), Binding::tight};
    const bool divides = term->op >= Op::divide && term->op <= Op::signed_remainder;
    return {fmt::format("{} {} {}", left, signs.at(term->op), right),
            divides ? Binding::product : Binding::loose};
  }

  const std::function<std::string(Term)>& name_variable_;
  int parts_ = 0;
};

}  // namespace

std::string term_text(Term term, const std::function<std::string(Term)>& name_variable) {
  return TermWriter(name_variable).write(term, TermWriter::Binding::loose);
}

}  // namespace memcontract::code
