#include "checker/extract/scan/body_rewriter.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/Builtins.h>

#include <algorithm>

namespace memcontract::scan {

BodyRewriter::BodyRewriter(clang::ASTContext& context, SourceFiles& files, SizeFormulas& formulas,
                           std::vector<clang::SourceLocation> assembly_errors)
    : context_(context),
      files_(files),
      formulas_(formulas),
      assembly_errors_(std::move(assembly_errors)),
      size_marker_(declare(size_marker, context.UnsignedLongLongTy, Parameters::fixed)),
      opaque_marker_(declare(opaque_marker, context.VoidTy, Parameters::variadic)) {
  size_marker_->addAttr(clang::ConstAttr::CreateImplicit(context));
}

clang::FunctionDecl* BodyRewriter::declare(const char* name, clang::QualType result, Parameters parameters) {
  clang::FunctionProtoType::ExtProtoInfo traits;
  traits.Variadic = parameters == Parameters::variadic;
  const clang::QualType number = context_.UnsignedLongTy;
  auto* function = clang::FunctionDecl::Create(
      context_, context_.getTranslationUnitDecl(), {}, {}, &context_.Idents.get(name),
      context_.getFunctionType(result, {number}, traits), nullptr, clang::SC_Extern);
  function->setParams({clang::ParmVarDecl::Create(context_, function, {}, {}, nullptr, number, nullptr,
                                                  clang::SC_None, nullptr)});
  function->addAttr(clang::NoThrowAttr::CreateImplicit(context_));
  function->addAttr(clang::AsmLabelAttr::CreateImplicit(context_, name, /*IsLiteralLabel=*/false));
  return function;
}

void BodyRewriter::rewrite(clang::FunctionDecl& function) {
  functions_.insert(&function);
  while (rewritten_ < functions_.size()) rewrite_function(*functions_[rewritten_++]);
}

void BodyRewriter::rewrite_function(clang::FunctionDecl& function) {
  clang::Stmt* body = function.isDependentContext() ? nullptr : function.getBody();
  if (body == nullptr) return;
  const Context context = function.isConstexpr() ? Context::may_be_constant : Context::run_time;
  is_broken_ = function.isInvalidDecl();
  if (auto* constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(&function)) {
    for (clang::CXXCtorInitializer*& initializer : constructor->inits()) {
      clang::Stmt* value = initializer->getInit();
      visit(value, context);
      if (value == initializer->getInit() || !initializer->isMemberInitializer()) continue;
      initializer = new (context_) clang::CXXCtorInitializer(
          context_, initializer->getMember(), initializer->getMemberLocation(), initializer->getLParenLoc(),
          llvm::cast<clang::Expr>(value), initializer->getRParenLoc());
    }
    accessed_records.insert(constructor->getParent());
  }
  visit(body, context);
  if (is_broken_) broken.push_back(&function);
}

void BodyRewriter::visit(clang::Stmt*& statement, Context context) {
  if (statement == nullptr) return;
  if (const auto* expression = llvm::dyn_cast<clang::Expr>(statement)) {
    is_broken_ = is_broken_ || expression->containsErrors();
    if (expression->isInstantiationDependent() || llvm::isa<clang::IntegerLiteral>(expression)) return;
    if (context == Context::run_time && replace(statement)) return;
  }
  if (auto* reference = llvm::dyn_cast<clang::DeclRefExpr>(statement)) {
    auto* function = llvm::dyn_cast<clang::FunctionDecl>(reference->getDecl());
    if (function != nullptr && function->getDefinition() != nullptr)
      functions_.insert(function->getDefinition());
    return;
  }
  if (auto* call = llvm::dyn_cast<clang::CallExpr>(statement)) return visit_call(*call, context);
  if (auto* declarations = llvm::dyn_cast<clang::DeclStmt>(statement))
    return visit_declarations(*declarations, context);
  if (auto* assembly = llvm::dyn_cast<clang::AsmStmt>(statement)) {
    const auto is_inside = [&](clang::SourceLocation error) {
      return files_.contains(assembly->getSourceRange(), error);
    };
    if (std::ranges::any_of(assembly_errors_, is_inside)) statement = opaque_call(*assembly);
    return;
  }
  if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(statement)) {
    if (const auto* field = llvm::dyn_cast<clang::FieldDecl>(member->getMemberDecl()))
      accessed_records.insert(field->getParent());
  } else if (const auto* list = llvm::dyn_cast<clang::InitListExpr>(statement)) {
    if (const clang::RecordDecl* record = list->getType()->getAsRecordDecl()) accessed_records.insert(record);
  } else if (llvm::isa<clang::UnaryExprOrTypeTraitExpr>(statement)) {
    return;
  }
  const bool needs_constants =
      llvm::isa<clang::ConstantExpr, clang::ShuffleVectorExpr, clang::AtomicExpr>(statement);
  const auto* label = llvm::dyn_cast<clang::CaseStmt>(statement);
  for (clang::Stmt*& child : statement->children()) {
    const bool is_label = label != nullptr && child != label->getSubStmt();
    visit(child, needs_constants || is_label ? Context::constant : context);
  }
}

/// Whether the expression needs no further visit.
bool BodyRewriter::replace(clang::Stmt*& statement) {
  auto& expression = llvm::cast<clang::Expr>(*statement);
  if (const auto formula = formulas_.of_expression(expression)) {
    // A test is left for clang to decide, so that it generates no code for the side that cannot run.
    if (!expression.isKnownToHaveBooleanValue()) statement = marked(expression, *formula);
    return true;
  }
  if (const auto* offset = llvm::dyn_cast<clang::OffsetOfExpr>(&expression)) {
    if (clang::Expr* sum = marked_variable_offset(*offset)) statement = sum;
    return true;
  }
  auto* conditional = llvm::dyn_cast<clang::ConditionalOperator>(&expression);
  const clang::QualType type =
      conditional != nullptr ? SizeFormulas::macro_type(*conditional) : clang::QualType();
  if (type.isNull()) return false;
  statement = conditional->getFalseExpr();
  mark_macro_values(statement, type);
  return true;
}

/// A SIZEOF macro whose generation is chosen at run time is a chain of conditionals.
void BodyRewriter::mark_macro_values(clang::Stmt*& value, clang::QualType type) {
  auto& expression = llvm::cast<clang::Expr>(*value);
  if (const auto formula = formulas_.of_macro_value(expression, type)) {
    value = marked(expression, *formula);
    return;
  }
  const auto* conditional = llvm::dyn_cast<clang::ConditionalOperator>(value);
  for (clang::Stmt*& child : value->children()) {
    if (conditional != nullptr && child == conditional->getCond()) {
      visit(child, Context::run_time);
    } else {
      mark_macro_values(child, type);
    }
  }
}

void BodyRewriter::visit_call(clang::CallExpr& call, Context context) {
  const clang::FunctionDecl* callee = call.getDirectCallee();
  const unsigned builtin = callee != nullptr ? callee->getBuiltinID() : 0;
  unsigned constant_arguments = 0;
  if (builtin != 0) {
    clang::ASTContext::GetBuiltinTypeError error{};
    context_.GetBuiltinType(builtin, error, &constant_arguments);
  }
  if (constant_arguments != 0 || (builtin != 0 && context_.BuiltinInfo.isUnevaluated(builtin))) {
    context = Context::constant;
  } else if (context == Context::may_be_constant && builtin == 0 && callee != nullptr &&
             !callee->isConstexpr()) {
    context = Context::run_time;
  }
  for (clang::Stmt*& child : call.children()) visit(child, context);
}

void BodyRewriter::visit_declarations(clang::DeclStmt& declarations, Context context) {
  for (clang::Decl* declaration : declarations.decls()) {
    is_broken_ =
        is_broken_ || (declaration->isInvalidDecl() && !llvm::isa<clang::StaticAssertDecl>(declaration));
    auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
    if (variable != nullptr && variable->isStaticLocal()) static_locals.insert(variable);
    if (variable == nullptr || !variable->hasInit()) continue;
    // A named constant is marked where it is used.
    const bool is_named_constant =
        variable->getType().isConstQualified() && formulas_.of_expression(*variable->getInit()).has_value();
    const bool is_constant = variable->hasGlobalStorage() || variable->isConstexpr() || is_named_constant;
    visit(*variable->getInitAddress(), is_constant ? Context::constant : context);
  }
}

clang::Expr* BodyRewriter::call_of(clang::FunctionDecl& marker, llvm::ArrayRef<clang::Expr*> arguments,
                                   clang::SourceLocation location) {
  auto* name = clang::DeclRefExpr::Create(context_, {}, {}, &marker, false, location, marker.getType(),
                                          clang::VK_LValue);
  auto* callee =
      clang::ImplicitCastExpr::Create(context_, context_.getPointerType(marker.getType()),
                                      clang::CK_FunctionToPointerDecay, name, nullptr, clang::VK_PRValue, {});
  return clang::CallExpr::Create(context_, callee, arguments, marker.getReturnType(), clang::VK_PRValue,
                                 location, {});
}

clang::Expr* BodyRewriter::marked(const clang::Expr& expression, support::Index formula) {
  const clang::QualType number = context_.UnsignedLongTy;
  const clang::SourceLocation location = expression.getExprLoc();
  auto* argument =
      clang::IntegerLiteral::Create(context_, context_.MakeIntValue(formula, number), number, location);
  return clang::ImplicitCastExpr::Create(context_, expression.getType(), clang::CK_IntegralCast,
                                         call_of(*size_marker_, {argument}, location), nullptr,
                                         clang::VK_PRValue, {});
}

/// `offsetof(T, tail[n])` becomes `offsetof(T, tail) + n * sizeof(element)`. Null for any other shape.
clang::Expr* BodyRewriter::marked_variable_offset(const clang::OffsetOfExpr& offset) {
  const unsigned count = offset.getNumComponents();
  if (offset.getNumExpressions() != 1 || count < 2) return nullptr;
  const clang::OffsetOfNode& array = offset.getComponent(count - 2);
  if (array.getKind() != clang::OffsetOfNode::Field ||
      offset.getComponent(count - 1).getKind() != clang::OffsetOfNode::Array) {
    return nullptr;
  }
  const clang::QualType type = offset.getType();
  const clang::SourceLocation location = offset.getExprLoc();
  std::vector<clang::OffsetOfNode> path;
  for (unsigned i = 0; i + 1 < count; ++i) path.push_back(offset.getComponent(i));
  const auto combine = [&](clang::BinaryOperatorKind kind, clang::Expr* left, clang::Expr* right) {
    return clang::BinaryOperator::Create(context_, left, right, kind, type, clang::VK_PRValue,
                                         clang::OK_Ordinary, location, {});
  };
  const clang::QualType element = context_.getAsArrayType(array.getField()->getType())->getElementType();
  auto* start =
      clang::OffsetOfExpr::Create(context_, type, location, offset.getTypeSourceInfo(), path, {}, location);
  clang::Expr* step = new (context_) clang::UnaryExprOrTypeTraitExpr(
      clang::UETT_SizeOf, context_.getTrivialTypeSourceInfo(element), type, location, location);
  if (const auto formula = formulas_.of_element(*array.getField())) step = marked(*step, *formula);
  auto* length = clang::ImplicitCastExpr::Create(context_, type, clang::CK_IntegralCast,
                                                 const_cast<clang::Expr*>(offset.getIndexExpr(0)), nullptr,
                                                 clang::VK_PRValue, {});
  clang::Stmt* sum = combine(clang::BO_Add, start, combine(clang::BO_Mul, length, step));
  visit(sum, Context::run_time);
  return llvm::cast<clang::Expr>(sum);
}

clang::Expr* BodyRewriter::opaque_call(clang::AsmStmt& assembly) {
  const clang::SourceLocation location = assembly.getBeginLoc();
  const clang::QualType number = context_.UnsignedLongTy;
  const auto address_of = [&](clang::Expr* place) -> clang::Expr* {
    if (!place->isLValue() || place->refersToBitField() || place->refersToGlobalRegisterVar()) return nullptr;
    return clang::UnaryOperator::Create(context_, place, clang::UO_AddrOf,
                                        context_.getPointerType(place->getType()), clang::VK_PRValue,
                                        clang::OK_Ordinary, location, false, {});
  };
  const auto* statement = llvm::dyn_cast<clang::GCCAsmStmt>(&assembly);
  const llvm::StringRef words = statement != nullptr ? statement->getAsmString()->getBytes() : "";
  auto* text = clang::StringLiteral::Create(context_, words, clang::StringLiteralKind::Ordinary, false,
                                            context_.getStringLiteralArrayType(context_.CharTy, words.size()),
                                            location);
  std::vector<clang::Expr*> arguments = {nullptr, address_of(text)};
  for (clang::Expr* output : assembly.outputs()) {
    if (clang::Expr* address = address_of(output)) arguments.push_back(address);
  }
  arguments.front() = clang::IntegerLiteral::Create(
      context_, context_.MakeIntValue(arguments.size() - 2, number), number, location);
  for (clang::Expr* input : assembly.inputs()) {
    if (!input->getType()->isScalarType() || input->containsErrors()) continue;
    arguments.push_back(input->isPRValue()
                            ? input
                            : clang::ImplicitCastExpr::Create(context_, input->getType().getUnqualifiedType(),
                                                              clang::CK_LValueToRValue, input, nullptr,
                                                              clang::VK_PRValue, {}));
  }
  return call_of(*opaque_marker_, arguments, location);
}

}  // namespace memcontract::scan
