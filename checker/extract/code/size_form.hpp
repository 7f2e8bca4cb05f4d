// A size as `fixed + n1 * stride1 + n2 * stride2 ...`, with the types that it is made of. Arithmetic keeps
// that form where it can. Where it cannot, the result is one new variable that still lists the types, so that
// a type never stops counting as a heap type because its size went through something hard.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "checker/extract/code/unit_code.hpp"
#include "checker/model/snapshot.hpp"

namespace memcontract {

/// What put a type's size there: plain code, or a SIZEOF macro that gave its promise or its true size.
enum class SizedBy { code, promise, exact };

struct FormUse {
  const Type* type = nullptr;
  std::string_view member;
  std::int64_t fixed = 0;
  std::int64_t per_item = 0;
  bool direct = true;  ///< its size is part of the sum, even if rounding hides how often
  bool outer = false;  ///< it was named at the site itself, not inside a wrapper

  SizedBy sized_by = SizedBy::code;

  bool operator==(const FormUse&) const = default;
};

struct SizeForm {
  Bytes fixed = 0;
  std::map<Digest, Bytes> strides;  ///< by variable
  Bytes round_to = 1;
  std::vector<FormUse> uses;
  std::string source;           ///< describes a variable that is no parameter
  bool irreducible = false;     ///< a type's size went through arithmetic that has no such form
  bool from_parameter = false;  ///< it depends on a parameter of the function that it is computed in
  bool from_site = false;       ///< it depends on an argument of the outermost call

  [[nodiscard]] bool is_constant() const { return strides.empty(); }
  [[nodiscard]] Bytes per_item() const;
  [[nodiscard]] bool has_types() const;
  /// Any number of bytes, with nothing known about it.
  [[nodiscard]] bool is_bare() const { return fixed == 0 && per_item() == 1 && !has_types(); }
  bool operator==(const SizeForm&) const = default;
};

/// A new variable that is made, in some way, from `inputs`.
SizeForm variable_form(Digest identity, std::string source, const std::vector<SizeForm>& inputs);

/// Lists the types that feed `other` as feeding `form` too.
void add_mentions(SizeForm& form, const SizeForm& other);

/// One of the binary operations. `identity` names the variable, should the result need one.
SizeForm combine(Op op, SizeForm a, SizeForm b, Digest identity);

}  // namespace memcontract
