#include "checker/extract/scan/size_formulas.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

#include <algorithm>

namespace memcontract::scan {
namespace {

using code::Op;
using code::SizedBy;

/// What an enumerator or a constant variable is defined as; null for anything else.
const clang::Expr* definition_of(const clang::Expr& expression) {
  const auto* reference = llvm::dyn_cast<clang::DeclRefExpr>(&expression);
  if (reference == nullptr) return nullptr;
  if (const auto* enumerator = llvm::dyn_cast<clang::EnumConstantDecl>(reference->getDecl()))
    return enumerator->getInitExpr();
  const auto* variable = llvm::dyn_cast<clang::VarDecl>(reference->getDecl());
  const bool is_constant = variable != nullptr && !llvm::isa<clang::ParmVarDecl>(variable) &&
                           variable->getType().isConstQualified() &&
                           variable->getType()->isIntegralOrEnumerationType();
  return is_constant ? variable->getAnyInitializer() : nullptr;
}

bool is_firmware_compiled_by_clang(const clang::ASTContext& context) {
  return context.Idents.get("__clang__").hasMacroDefinition();
}

/// The record that a type is, or is an array of. GCC gives an `_Atomic` record the size of the plain one.
/// Clang pads it to a power of two, so there its size is just a number.
const clang::RecordDecl* sized_record(clang::QualType type) {
  if (type.isNull() || type->isDependentType() || type->isVariablyModifiedType()) return nullptr;
  const clang::Type* element = type.getNonReferenceType()->getBaseElementTypeUnsafe();
  const auto* atomic = element->getAs<clang::AtomicType>();
  const clang::RecordDecl* record =
      atomic != nullptr ? atomic->getValueType()->getAsRecordDecl() : element->getAsRecordDecl();
  if (record == nullptr || !record->isCompleteDefinition() || record->isInvalidDecl()) return nullptr;
  return atomic != nullptr && is_firmware_compiled_by_clang(record->getASTContext()) ? nullptr : record;
}

bool is_tail(const clang::FieldDecl& field) {
  const clang::RecordDecl& record = *field.getParent();
  return field.getType()->isArrayType() && !record.isInvalidDecl() && !record.isAnonymousStructOrUnion() &&
         field.getFieldIndex() + 1 == std::distance(record.field_begin(), record.field_end());
}

/// The operand of `(size_t)&((struct T *)0)->member`, the old way to write `offsetof`.
const clang::MemberExpr* member_of_null(const clang::Expr& address, const clang::ASTContext& context) {
  const clang::Expr* inner = address.IgnoreParenCasts();
  if (const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(inner);
      unary != nullptr && unary->getOpcode() == clang::UO_AddrOf) {
    inner = unary->getSubExpr()->IgnoreParens();
  }
  const auto* member = llvm::dyn_cast<clang::MemberExpr>(inner);
  if (member == nullptr || !member->isArrow()) return nullptr;
  const auto* base = llvm::dyn_cast<clang::IntegerLiteral>(member->getBase()->IgnoreParenCasts());
  return base != nullptr && base->getValue() == 0 && !context.getLangOpts().CPlusPlus ? member : nullptr;
}

/// The array in `sizeof p->tail[0]` or `sizeof *p->tail`, if it ends its record and its elements are no
/// records.
const clang::FieldDecl* tail_of_element(const clang::UnaryExprOrTypeTraitExpr& size) {
  if (size.isArgumentType() || size.isInstantiationDependent() || !size.getTypeOfArgument()->isScalarType())
    return nullptr;
  const clang::Expr* element = size.getArgumentExpr()->IgnoreParens();
  const auto* indexed = llvm::dyn_cast<clang::ArraySubscriptExpr>(element);
  const auto* pointed = llvm::dyn_cast<clang::UnaryOperator>(element);
  const clang::Expr* array = indexed != nullptr   ? indexed->getBase()
                             : pointed != nullptr ? pointed->getSubExpr()
                                                  : element;
  const auto* member =
      array != element ? llvm::dyn_cast<clang::MemberExpr>(array->IgnoreParenImpCasts()) : nullptr;
  const auto* field = member != nullptr ? llvm::dyn_cast<clang::FieldDecl>(member->getMemberDecl()) : nullptr;
  return field != nullptr && is_tail(*field) ? field : nullptr;
}

Signedness signedness_of(const clang::Expr& value) {
  return value.getType()->isSignedIntegerOrEnumerationType() ? Signedness::as_signed
                                                             : Signedness::as_unsigned;
}

std::optional<Op> binary_op(clang::BinaryOperatorKind kind, Signedness signedness) {
  const bool is_signed = signedness == Signedness::as_signed;
  switch (kind) {
    case clang::BO_Add:
      return Op::add;
    case clang::BO_Sub:
      return Op::subtract;
    case clang::BO_Mul:
      return Op::multiply;
    case clang::BO_Div:
      return is_signed ? Op::signed_divide : Op::divide;
    case clang::BO_Rem:
      return is_signed ? Op::signed_remainder : Op::remainder;
    case clang::BO_Shl:
      return Op::shift_left;
    case clang::BO_Shr:
      return is_signed ? Op::signed_shift_right : Op::shift_right;
    case clang::BO_And:
      return Op::bit_and;
    case clang::BO_Or:
      return Op::bit_or;
    case clang::BO_Xor:
      return Op::bit_xor;
    case clang::BO_EQ:
    case clang::BO_NE:
      return Op::equal;
    default:
      if (!clang::BinaryOperator::isRelationalOp(kind)) return std::nullopt;
      return is_signed ? Op::signed_less : Op::less;
  }
}

}  // namespace

clang::QualType SizeFormulas::macro_type(const clang::ConditionalOperator& conditional) {
  const auto* test = llvm::dyn_cast<clang::DeclRefExpr>(conditional.getCond()->IgnoreParenImpCasts());
  const auto* size =
      llvm::dyn_cast<clang::UnaryExprOrTypeTraitExpr>(conditional.getTrueExpr()->IgnoreParenImpCasts());
  const bool is_macro = test != nullptr && size != nullptr && test->getDecl()->getIdentifier() != nullptr &&
                        test->getDecl()->getName() == "memcontract_sized_by_macro";
  return is_macro && sized_record(size->getTypeOfArgument()) != nullptr ? size->getTypeOfArgument()
                                                                        : clang::QualType();
}

bool SizeFormulas::mentions_record(const clang::Stmt& statement) {
  if (const auto* trait = llvm::dyn_cast<clang::UnaryExprOrTypeTraitExpr>(&statement))
    return trait->getKind() == clang::UETT_SizeOf &&
           (sized_record(trait->getTypeOfArgument()) != nullptr || tail_of_element(*trait) != nullptr);
  if (llvm::isa<clang::OffsetOfExpr>(statement)) return true;
  const auto* cast = llvm::dyn_cast<clang::CastExpr>(&statement);
  if (cast != nullptr && cast->getCastKind() == clang::CK_PointerToIntegral)
    return member_of_null(*cast->getSubExpr(), context_) != nullptr;
  if (llvm::isa<clang::DeclRefExpr>(statement)) {
    const clang::Expr* definition = definition_of(llvm::cast<clang::Expr>(statement));
    if (definition == nullptr) return false;
    if (const auto [known, added] = mentions_.try_emplace(definition, false); !added) return known->second;
    const bool found = mentions_record(*definition);
    return mentions_[definition] = found;
  }
  const bool has_formula = llvm::isa<clang::ParenExpr, clang::CastExpr, clang::FullExpr, clang::UnaryOperator,
                                     clang::BinaryOperator, clang::ConditionalOperator>(statement);
  return has_formula && std::ranges::any_of(statement.children(), [&](const clang::Stmt* child) {
           return child != nullptr && mentions_record(*child);
         });
}

std::optional<std::uint64_t> SizeFormulas::value_of(const clang::Expr& expression) const {
  clang::Expr::EvalResult result;
  if (expression.isValueDependent() || !expression.EvaluateAsInt(result, context_)) return std::nullopt;
  return result.Val.getInt().zextOrTrunc(64).getZExtValue();
}

int SizeFormulas::bits_of(clang::QualType type) const {
  return static_cast<int>(std::min(context_.getIntWidth(type), 64U));
}

support::Index SizeFormulas::add(Op op, int bits, std::vector<support::Index> operands, std::uint64_t value) {
  steps_.push_back({.op = op, .bits = bits, .value = value, .operands = std::move(operands)});
  return steps_.size() - 1;
}

support::Index SizeFormulas::resize(support::Index step, int bits, Signedness signedness) {
  const int from = steps_[step].bits;
  if (from == bits) return step;
  const Op extend = signedness == Signedness::as_signed ? Op::sign_extend : Op::zero_extend;
  return add(from > bits ? Op::truncate : extend, bits, {step});
}

support::Index SizeFormulas::add_type_size(const clang::RecordDecl& record, code::TypeSize size) {
  const SourcePlace declared = files_.place(record.getLocation());
  size.type = {.name = qualified_name(record),
               .file = declared.path->name,
               .size = context_.getTypeSizeInChars(context_.getRecordType(&record)).getQuantity()};
  size.in_library = declared.path->system;
  size.line = declared.line;
  size.fingerprint = fingerprints_.of_record(record);
  const auto [entry, added] = size_steps_.try_emplace(size);
  if (added) {
    entry->second = add(Op::type_size, bits_of(context_.getSizeType()), {}, sizes_.size());
    sizes_.push_back(std::move(size));
  }
  return entry->second;
}

std::optional<support::Index> SizeFormulas::of_type(clang::QualType type, SizedBy sized_by) {
  const clang::RecordDecl* record = sized_record(type);
  if (record == nullptr || type.getNonReferenceType()->isIncompleteType()) return std::nullopt;
  const Bytes each = context_.getTypeSizeInChars(context_.getRecordType(record)).getQuantity();
  const clang::ConstantArrayType* array = context_.getAsConstantArrayType(type.getNonReferenceType());
  const std::uint64_t count = array != nullptr ? context_.getConstantArrayElementCount(array) : 1;
  const support::Index one = add_type_size(*record, {.value = each, .sized_by = sized_by});
  if (count == 1 || each == 0) return one;
  const int bits = steps_[one].bits;
  return add(Op::multiply, bits, {one, add(Op::constant, bits, {}, count)});
}

std::optional<support::Index> SizeFormulas::of_element(const clang::FieldDecl& array) {
  const clang::QualType element = context_.getAsArrayType(array.getType())->getElementType();
  if (!element->isScalarType() || !is_tail(array)) return of_type(element);
  return add_type_size(*array.getParent(), {.member = array.getName().str(),
                                            .value = context_.getTypeSizeInChars(element).getQuantity(),
                                            .sized_by = SizedBy::element});
}

support::Index SizeFormulas::of_cookie(clang::QualType type, Bytes bytes) {
  return add_type_size(*sized_record(type), {.value = bytes, .sized_by = SizedBy::cookie});
}

std::optional<support::Index> SizeFormulas::of_macro_value(const clang::Expr& value, clang::QualType type) {
  const auto number = value_of(value);
  if (!number) return std::nullopt;
  const clang::Expr* chosen = value.IgnoreParenImpCasts();
  while (const auto* conditional = llvm::dyn_cast<clang::ConditionalOperator>(chosen)) {
    const bool holds = value_of(*conditional->getCond()).value_or(0) != 0;
    chosen = (holds ? conditional->getTrueExpr() : conditional->getFalseExpr())->IgnoreParenImpCasts();
  }
  const bool is_true_size = llvm::isa<clang::UnaryExprOrTypeTraitExpr>(chosen);
  const auto step = is_true_size ? of_type(type, SizedBy::exact)
                                 : add_type_size(*sized_record(type), {.value = static_cast<Bytes>(*number),
                                                                       .sized_by = SizedBy::promise});
  return step ? std::optional(resize(*step, bits_of(value.getType()), Signedness::as_unsigned))
              : std::nullopt;
}

std::optional<support::Index> SizeFormulas::of_expression(const clang::Expr& expression) {
  const bool is_integer = expression.isPRValue() && !expression.getType().isNull() &&
                          expression.getType()->isIntegralOrEnumerationType() &&
                          context_.getIntWidth(expression.getType()) <= 64;
  if (!is_integer || !mentions_record(expression) || !value_of(expression)) return std::nullopt;
  return translate(expression);
}

/// The expression is constant. Any part of it that has no formula becomes clang's number.
support::Index SizeFormulas::translate(const clang::Expr& expression) {
  if (const auto known = translated_.find(&expression); known != translated_.end()) return known->second;
  const bool is_integer = expression.getType()->isIntegralOrEnumerationType();
  const int bits = is_integer ? bits_of(expression.getType()) : 64;
  const auto formula = is_integer && mentions_record(expression) ? translate_known(expression) : std::nullopt;
  const support::Index step = formula ? resize(*formula, bits, Signedness::as_unsigned)
                                      : add(Op::constant, bits, {}, value_of(expression).value_or(0));
  return translated_[&expression] = step;
}

std::optional<support::Index> SizeFormulas::translate_known(const clang::Expr& expression) {
  const int bits = bits_of(expression.getType());
  const auto converted = [&](const clang::Expr& inner) -> std::optional<support::Index> {
    if (!inner.getType()->isIntegralOrEnumerationType() || !value_of(inner)) return std::nullopt;
    return resize(translate(inner), bits, signedness_of(inner));
  };
  if (const auto* trait = llvm::dyn_cast<clang::UnaryExprOrTypeTraitExpr>(&expression)) {
    const clang::FieldDecl* tail = tail_of_element(*trait);
    return tail != nullptr ? of_element(*tail) : of_type(trait->getTypeOfArgument());
  }
  if (const auto* offset = llvm::dyn_cast<clang::OffsetOfExpr>(&expression)) return translate_offset(*offset);
  if (const clang::Expr* definition = definition_of(expression)) return converted(*definition);
  if (const auto* group = llvm::dyn_cast<clang::ParenExpr>(&expression))
    return converted(*group->getSubExpr());
  if (const auto* full = llvm::dyn_cast<clang::FullExpr>(&expression)) return converted(*full->getSubExpr());
  if (const auto* cast = llvm::dyn_cast<clang::CastExpr>(&expression)) {
    if (cast->getCastKind() == clang::CK_PointerToIntegral)
      return translate_member_address(*cast->getSubExpr());
    return cast->getCastKind() == clang::CK_IntegralToBoolean ? std::nullopt : converted(*cast->getSubExpr());
  }
  if (const auto* binary = llvm::dyn_cast<clang::BinaryOperator>(&expression))
    return translate_binary(*binary);
  if (const auto* conditional = llvm::dyn_cast<clang::ConditionalOperator>(&expression))
    return translate_conditional(*conditional);
  const auto* unary = llvm::dyn_cast<clang::UnaryOperator>(&expression);
  const auto operand = unary != nullptr ? converted(*unary->getSubExpr()) : std::nullopt;
  if (!operand) return std::nullopt;
  if (unary->getOpcode() == clang::UO_Minus)
    return add(Op::subtract, bits, {add(Op::constant, bits, {}), *operand});
  if (unary->getOpcode() == clang::UO_Not)
    return add(Op::bit_xor, bits, {*operand, add(Op::constant, bits, {}, ~std::uint64_t{0})});
  return unary->getOpcode() == clang::UO_LNot ? std::nullopt : operand;
}

std::optional<support::Index> SizeFormulas::translate_binary(const clang::BinaryOperator& binary) {
  const clang::BinaryOperatorKind kind = binary.getOpcode();
  const auto op = binary_op(kind, signedness_of(*binary.getLHS()));
  if (!op || !value_of(*binary.getLHS()) || !value_of(*binary.getRHS())) return std::nullopt;
  support::Index left = translate(*binary.getLHS());
  support::Index right = resize(translate(*binary.getRHS()), steps_[left].bits, Signedness::as_unsigned);
  if (!binary.isComparisonOp()) return add(*op, steps_[left].bits, {left, right});
  if (kind == clang::BO_GT || kind == clang::BO_LE) std::swap(left, right);
  const support::Index test = add(*op, 1, {left, right});
  const bool is_negated = kind == clang::BO_NE || kind == clang::BO_LE || kind == clang::BO_GE;
  return is_negated ? add(Op::bit_xor, 1, {test, add(Op::constant, 1, {}, 1)}) : test;
}

std::optional<support::Index> SizeFormulas::translate_conditional(
    const clang::ConditionalOperator& conditional) {
  if (const clang::QualType type = macro_type(conditional); !type.isNull())
    return of_macro_value(*conditional.getFalseExpr(), type);
  const auto holds = value_of(*conditional.getCond());
  if (!holds) return std::nullopt;
  if (!value_of(*conditional.getTrueExpr()) || !value_of(*conditional.getFalseExpr()))
    return translate(*(*holds != 0 ? conditional.getTrueExpr() : conditional.getFalseExpr()));
  const support::Index test = translate(*conditional.getCond());
  const support::Index fails = add(Op::equal, 1, {test, add(Op::constant, steps_[test].bits, {})});
  return add(Op::select, bits_of(conditional.getType()),
             {fails, translate(*conditional.getFalseExpr()), translate(*conditional.getTrueExpr())});
}

/// A member of an anonymous struct or union counts as a member of the record around it.
support::Index SizeFormulas::member_offset(const clang::FieldDecl& field) {
  std::uint64_t offset_bits = context_.getFieldOffset(&field);
  const clang::RecordDecl* record = field.getParent();
  while (record->isAnonymousStructOrUnion()) {
    const auto* outer = llvm::dyn_cast<clang::RecordDecl>(record->getParent());
    if (outer == nullptr) break;
    for (const clang::FieldDecl* anonymous_member : outer->fields()) {
      if (anonymous_member->getType()->getAsRecordDecl() == record)
        offset_bits += context_.getFieldOffset(anonymous_member);
    }
    record = outer;
  }
  return add_type_size(*record,
                       {.member = field.getName().str(), .value = static_cast<Bytes>(offset_bits / 8)});
}

std::optional<support::Index> SizeFormulas::translate_offset(const clang::OffsetOfExpr& offset) {
  const int bits = bits_of(offset.getType());
  support::Index sum = add(Op::constant, bits, {});
  auto rest = static_cast<Bytes>(value_of(offset).value_or(0));
  for (unsigned i = 0; i < offset.getNumComponents(); ++i) {
    const clang::OffsetOfNode& part = offset.getComponent(i);
    if (part.getKind() != clang::OffsetOfNode::Field || part.getField()->isAnonymousStructOrUnion()) continue;
    const support::Index member = member_offset(*part.getField());
    rest -= sizes_[steps_[member].value].value;
    sum = add(Op::add, bits, {sum, member});
  }
  return add(Op::add, bits, {sum, add(Op::constant, bits, {}, rest)});
}

std::optional<support::Index> SizeFormulas::translate_member_address(const clang::Expr& address) {
  const clang::MemberExpr* member = member_of_null(address, context_);
  const auto* field = member != nullptr ? llvm::dyn_cast<clang::FieldDecl>(member->getMemberDecl()) : nullptr;
  return field != nullptr ? std::optional(member_offset(*field)) : std::nullopt;
}

}  // namespace memcontract::scan
