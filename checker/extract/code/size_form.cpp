#include "checker/extract/code/size_form.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>
#include <utility>

namespace memcontract {
namespace {

/// Beyond this a number is a mask or a marker such as SIZE_MAX, and products of two could overflow.
constexpr Bytes largest_term = Bytes{1} << 40;

void add_use(SizeForm& form, const FormUse& use) {
  const auto same = std::ranges::find_if(form.uses, [&](const FormUse& other) {
    const auto counted = [](const FormUse& u) { return u.fixed != 0 || u.per_item != 0; };
    return other.type == use.type && other.member == use.member && other.sized_by == use.sized_by &&
           counted(other) == counted(use);
  });
  if (same == form.uses.end()) {
    form.uses.push_back(use);
    return;
  }
  same->fixed += use.fixed;
  same->per_item += use.per_item;
  same->direct = same->direct || use.direct;
  same->outer = same->outer || use.outer;
}

void inherit(SizeForm& form, const SizeForm& other) {
  form.irreducible = form.irreducible || other.irreducible;
  form.from_parameter = form.from_parameter || other.from_parameter;
  form.from_site = form.from_site || other.from_site;
  if (form.source.empty()) form.source = other.source;
}

/// The types stay, but their sizes no longer count a whole number of times.
void drop_counts(SizeForm& form) {
  for (FormUse use : std::exchange(form.uses, {})) {
    use.fixed = use.per_item = 0;
    add_use(form, use);
  }
}

Bytes round_down(Bytes size, Bytes unit) {
  return size - (((size % unit) + unit) % unit);
}

/// Takes the rounding into the form, so that more can be added: some number of whole units.
void settle(SizeForm& form, Digest identity) {
  if (form.round_to == 1) return;
  form.irreducible = form.irreducible || form.has_types();
  form.fixed = round_down(form.fixed + form.round_to - 1, form.round_to);
  form.strides = {{identity, form.round_to}};
  form.round_to = 1;
  drop_counts(form);
}

std::optional<Bytes> product(Bytes a, Bytes b) {
  Bytes result = 0;
  if (__builtin_mul_overflow(a, b, &result) || result > largest_term || result < -largest_term)
    return std::nullopt;
  return result;
}

std::optional<Bytes> fold(Op op, Bytes a, Bytes b) {
  const bool shifts = b >= 0 && b < 62;
  // clang-format off
  switch (op) {
    case Op::divide: return b > 0 ? std::optional(a / b) : std::nullopt;
    case Op::remainder: return b > 0 ? std::optional(a % b) : std::nullopt;
    case Op::shift_left: return shifts ? product(a, Bytes{1} << b) : std::nullopt;
    case Op::shift_right: return shifts ? std::optional(a >> b) : std::nullopt;
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::less: return a < b;
    case Op::equal: return a == b;
    default: return std::nullopt;
  }
  // clang-format on
}

std::optional<SizeForm> sum(SizeForm a, const SizeForm& b, int sign) {
  if (!product(a.fixed, 1) || !product(b.fixed, 1)) return std::nullopt;
  a.fixed += sign * b.fixed;
  for (const auto& [variable, stride] : b.strides) {
    const Bytes total = a.strides[variable] += sign * stride;
    if (total < 0) return std::nullopt;
    if (total == 0) a.strides.erase(variable);
  }
  for (FormUse use : b.uses) {
    use.fixed *= sign;
    use.per_item *= sign;
    add_use(a, use);
  }
  inherit(a, b);
  return a;
}

/// `form` times a constant, of which at most one is made of types.
std::optional<SizeForm> scaled(const SizeForm& form, const SizeForm& factor) {
  SizeForm result;
  const auto is_zero = [](const SizeForm& f) { return f.is_constant() && f.fixed == 0 && f.uses.empty(); };
  if (is_zero(form) || is_zero(factor)) {
    inherit(result, is_zero(form) ? form : factor);
    return result;
  }
  const auto fixed = product(form.fixed, factor.fixed);
  if (!fixed || (factor.fixed < 0 && !form.is_constant())) return std::nullopt;
  result.fixed = *fixed;
  for (const auto& [variable, stride] : form.strides) {
    const auto step = product(stride, factor.fixed);
    if (!step) return std::nullopt;
    if (*step != 0) result.strides[variable] = *step;
  }
  for (FormUse use : form.uses) {
    use.fixed *= factor.fixed;
    use.per_item *= factor.fixed;
    add_use(result, use);
  }
  for (FormUse use : factor.uses) {
    use.per_item = use.fixed * form.per_item();
    use.fixed *= form.fixed;
    add_use(result, use);
  }
  if (form.has_types() && factor.has_types()) drop_counts(result);
  inherit(result, form);
  inherit(result, factor);
  return result;
}

/// `form` times a run-time count.
SizeForm repeated(const SizeForm& form, const SizeForm& count, Digest identity) {
  SizeForm result = variable_form(identity, {}, {count});
  result.strides.clear();
  if (form.fixed > 0) result.strides[identity] = form.fixed * std::gcd(count.fixed, count.per_item());
  for (const auto& [variable, stride] : form.strides)
    result.strides[variable ^ identity] = stride * std::gcd(count.fixed, count.per_item());
  for (FormUse use : form.uses) {
    use.per_item += std::exchange(use.fixed, 0);
    add_use(result, use);
  }
  inherit(result, form);
  return result;
}

std::optional<SizeForm> multiplied(const SizeForm& a, const SizeForm& b, Digest identity) {
  if (b.is_constant()) return scaled(a, b);
  if (a.is_constant()) return scaled(b, a);
  const SizeForm& count = a.has_types() ? b : a;
  const SizeForm& item = a.has_types() ? a : b;
  if (count.has_types() || !product(item.fixed + item.per_item(), count.per_item())) return std::nullopt;
  return repeated(item, count, identity);
}

/// `form & mask`, where the mask clears the low bits: the usual way to round.
std::optional<SizeForm> masked(SizeForm form, const SizeForm& mask) {
  const Bytes unit = mask.fixed > 0 && mask.fixed <= 0xffffffff ? (Bytes{1} << 32) - mask.fixed : -mask.fixed;
  if (!mask.is_constant() || unit <= 0 || unit > 1 << 20 ||
      !std::has_single_bit(static_cast<std::uint64_t>(unit)))
    return std::nullopt;
  form.fixed -= unit - 1;
  form.round_to = unit;
  add_mentions(form, mask);
  return form;
}

/// `sizeof(array) / sizeof(array[0])` does not depend on the element's size.
bool is_element_count(const SizeForm& a, const SizeForm& b) {
  return a.uses.size() == 1 && b.uses.size() == 1 && a.uses[0].type == b.uses[0].type &&
         a.fixed == a.uses[0].fixed * a.uses[0].type->size &&
         b.fixed == b.uses[0].fixed * b.uses[0].type->size;
}

std::optional<SizeForm> exact_result(Op op, const SizeForm& a, const SizeForm& b, Digest identity) {
  if (op == Op::add || op == Op::subtract) return sum(a, b, op == Op::add ? 1 : -1);
  if (op == Op::multiply) return multiplied(a, b, identity);
  if (op == Op::shift_left && b.is_constant()) {
    const auto factor = fold(op, 1, b.fixed);
    SizeForm times = b;
    times.fixed = factor.value_or(0);
    drop_counts(times);
    return factor ? scaled(a, times) : std::nullopt;
  }
  if (a.is_constant() && b.is_constant()) {
    const auto value = fold(op, a.fixed, b.fixed);
    if (!value) return std::nullopt;
    SizeForm result = a;
    result.fixed = *value;
    add_mentions(result, b);
    drop_counts(result);
    if (op == Op::divide && is_element_count(a, b)) result.uses.clear();
    return result;
  }
  if (op == Op::bit_and) return b.is_constant() ? masked(a, b) : masked(b, a);
  return std::nullopt;
}

}  // namespace

Bytes SizeForm::per_item() const {
  Bytes step = 0;
  for (const auto& [variable, stride] : strides) step = std::gcd(step, stride);
  return step;
}

bool SizeForm::has_types() const {
  return std::ranges::any_of(uses, &FormUse::direct);
}

void add_mentions(SizeForm& form, const SizeForm& other) {
  for (const FormUse& use : other.uses)
    add_use(form, {use.type, use.member, 0, 0, false, use.outer, use.sized_by});
  inherit(form, other);
}

SizeForm variable_form(Digest identity, std::string source, const std::vector<SizeForm>& inputs) {
  SizeForm form{.strides = {{identity, 1}}, .source = std::move(source)};
  for (const SizeForm& input : inputs) add_mentions(form, input);
  return form;
}

SizeForm combine(Op op, SizeForm a, SizeForm b, Digest identity) {
  // Whole units can be added to a rounded size without disturbing the rounding.
  if (op == Op::add && b.round_to > 1) std::swap(a, b);
  if (op != Op::add || !b.is_constant() || b.fixed % a.round_to != 0 || b.has_types())
    settle(a, identity + 1);
  settle(b, identity + 2);
  if (auto result = exact_result(op, a, b, identity)) return std::move(*result);
  SizeForm result = variable_form(identity, {}, {a, b});
  // Dividing by a type's size gives a count, which is as good a variable as any.
  result.irreducible = result.irreducible || a.has_types() || (b.has_types() && op != Op::divide);
  if (result.source.empty() && !result.from_parameter) result.source = "arithmetic that has no linear form";
  return result;
}

}  // namespace memcontract
