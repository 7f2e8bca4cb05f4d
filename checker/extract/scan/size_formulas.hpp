// Constant expressions that depend on a record's layout, as formulas.
//
// Clang would fold `2 * sizeof(struct timer)` into a number of its own. As a formula it still names the type,
// and the linker can put in the size that the firmware's compiler gives it.
#pragma once

#include <clang/AST/Expr.h>

#include <array>
#include <map>
#include <optional>

#include "checker/code/program.hpp"
#include "checker/extract/scan/fingerprints.hpp"

namespace memcontract::scan {

enum class Signedness { as_unsigned, as_signed };

/// A step of a formula. Its operands are earlier steps.
struct FormulaStep {
  code::Op op = code::Op::constant;
  int bits = 0;
  std::uint64_t value = 0;
  std::vector<support::Index> operands;
};

class SizeFormulas {
 public:
  SizeFormulas(const clang::ASTContext& context, SourceFiles& files, Fingerprints& fingerprints,
               std::vector<code::TypeSize>& sizes)
      : context_(context), files_(files), fingerprints_(fingerprints), sizes_(sizes) {}

  /// The last step of the expression's formula, if it is an integer constant that depends on a record.
  std::optional<support::Index> of_expression(const clang::Expr& expression);
  /// The same for the size of a record, or of an array of them.
  std::optional<support::Index> of_type(clang::QualType type, code::SizedBy sized_by = code::SizedBy::code);
  /// The same for one of the values that a SIZEOF macro of `type` can have.
  std::optional<support::Index> of_macro_value(const clang::Expr& value, clang::QualType type);
  /// The same for the size of one element of a member.
  std::optional<support::Index> of_element(const clang::FieldDecl& array);
  /// What `new[]` adds to an array of a record.
  support::Index of_cookie(clang::QualType type, Bytes bytes);

  [[nodiscard]] const FormulaStep& step(support::Index index) const { return steps_[index]; }

  /// The record in `memcontract_sized_by_macro ? sizeof(record) : size`; null for any other conditional.
  static clang::QualType macro_type(const clang::ConditionalOperator& conditional);

 private:
  bool mentions_record(const clang::Stmt& statement);
  [[nodiscard]] std::optional<std::uint64_t> value_of(const clang::Expr& expression) const;
  [[nodiscard]] int bits_of(clang::QualType type) const;

  support::Index add(code::Op op, int bits, std::vector<support::Index> operands, std::uint64_t value = 0);
  support::Index add_type_size(const clang::RecordDecl& record, code::TypeSize size);
  support::Index resize(support::Index step, int bits, Signedness signedness);
  support::Index translate(const clang::Expr& expression);
  std::optional<support::Index> translate_known(const clang::Expr& expression);
  std::optional<support::Index> translate_binary(const clang::BinaryOperator& binary);
  std::optional<support::Index> translate_conditional(const clang::ConditionalOperator& conditional);
  std::optional<support::Index> translate_offset(const clang::OffsetOfExpr& offset);
  std::optional<support::Index> translate_member_address(const clang::Expr& address);
  support::Index member_offset(const clang::FieldDecl& field);

  const clang::ASTContext& context_;
  SourceFiles& files_;
  Fingerprints& fingerprints_;
  std::vector<code::TypeSize>& sizes_;
  std::map<code::TypeSize, support::Index> size_steps_;
  std::vector<FormulaStep> steps_;
  llvm::DenseMap<const clang::Stmt*, bool> mentions_;
  llvm::DenseMap<const clang::Expr*, support::Index> translated_;
};

}  // namespace memcontract::scan
