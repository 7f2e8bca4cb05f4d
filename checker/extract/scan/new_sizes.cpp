#include "checker/extract/scan/new_sizes.hpp"

#include <clang/AST/ASTContext.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include "checker/extract/scan/body_rewriter.hpp"

namespace memcontract::scan {
namespace {

void find_below(const clang::Stmt* statement, std::vector<const clang::CXXNewExpr*>& found) {
  if (statement == nullptr) return;
  if (const auto* expression = llvm::dyn_cast<clang::CXXNewExpr>(statement)) found.push_back(expression);
  if (const auto* member = llvm::dyn_cast<clang::CXXDefaultInitExpr>(statement))
    find_below(member->getExpr(), found);
  if (const auto* argument = llvm::dyn_cast<clang::CXXDefaultArgExpr>(statement))
    find_below(argument->getExpr(), found);
  for (const clang::Stmt* child : statement->children()) find_below(child, found);
}

class NewMarker {
 public:
  NewMarker(llvm::CallBase& call, const clang::CXXNewExpr& expression, const clang::ASTContext& context,
            SizeFormulas& formulas)
      : call_(call),
        expression_(expression),
        context_(context),
        formulas_(formulas),
        each_(context.getTypeSizeInChars(expression.getAllocatedType()).getQuantity()) {}

  bool mark() {
    const auto formula = formulas_.of_type(expression_.getAllocatedType());
    if (!formula || each_ == 0) return false;
    each_formula_ = *formula;
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(call_.getArgOperand(0));
    return constant != nullptr ? mark_constant(constant->getZExtValue())
                               : mark_arithmetic(call_.getArgOperand(0));
  }

 private:
  llvm::Value* marker(llvm::IRBuilder<>& builder, support::Index formula) const {
    llvm::Type* number =
        context_.getIntWidth(context_.UnsignedLongTy) == 64 ? builder.getInt64Ty() : builder.getInt32Ty();
    const llvm::FunctionCallee function =
        call_.getModule()->getOrInsertFunction(size_marker, builder.getInt64Ty(), number);
    return builder.CreateTrunc(builder.CreateCall(function, {llvm::ConstantInt::get(number, formula)}),
                               call_.getArgOperand(0)->getType());
  }

  llvm::Value* cookie(llvm::IRBuilder<>& builder, std::uint64_t bytes) const {
    return marker(builder, formulas_.of_cookie(expression_.getAllocatedType(), static_cast<Bytes>(bytes)));
  }

  bool mark_constant(std::uint64_t bytes) {
    std::uint64_t count = 1;
    if (const auto length = expression_.getArraySize()) {
      clang::Expr::EvalResult result;
      if (!(*length)->EvaluateAsInt(result, context_)) return false;
      count = result.Val.getInt().getZExtValue();
    }
    const std::uint64_t rest = bytes - count * each_;
    const std::uint64_t largest_cookie = expression_.isArray() ? 256 : 0;
    if (rest > largest_cookie) return false;
    llvm::IRBuilder<> builder(&call_);
    llvm::Value* each = marker(builder, each_formula_);
    llvm::Value* size = builder.CreateMul(each, llvm::ConstantInt::get(each->getType(), count));
    call_.setArgOperand(0, rest == 0 ? size : builder.CreateAdd(size, cookie(builder, rest)));
    return true;
  }

  /// Clang checks the product, and the sum with the cookie, for overflow.
  bool mark_arithmetic(llvm::Value* size) {
    if (auto* choice = llvm::dyn_cast<llvm::SelectInst>(size))
      return mark_arithmetic(choice->getFalseValue());
    auto* part = llvm::dyn_cast<llvm::ExtractValueInst>(size);
    auto* checked =
        part != nullptr ? llvm::dyn_cast<llvm::WithOverflowInst>(part->getAggregateOperand()) : nullptr;
    const auto* constant =
        checked != nullptr ? llvm::dyn_cast<llvm::ConstantInt>(checked->getRHS()) : nullptr;
    if (constant == nullptr) return false;
    llvm::IRBuilder<> builder(checked);
    if (checked->getBinaryOp() == llvm::Instruction::Add) {
      checked->setArgOperand(1, cookie(builder, constant->getZExtValue()));
      return mark_arithmetic(checked->getLHS());
    }
    if (constant->getZExtValue() != each_) return false;
    checked->setArgOperand(1, marker(builder, each_formula_));
    return true;
  }

  llvm::CallBase& call_;
  const clang::CXXNewExpr& expression_;
  const clang::ASTContext& context_;
  SizeFormulas& formulas_;
  std::uint64_t each_;
  support::Index each_formula_ = 0;
};

}  // namespace

void find_new_expressions(const clang::Decl& declaration, std::vector<const clang::CXXNewExpr*>& found) {
  if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration))
    find_below(variable->getInit(), found);
  const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration);
  if (function == nullptr || function->getDefinition() == nullptr) return;
  if (const auto* constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(function->getDefinition())) {
    for (const clang::CXXCtorInitializer* initializer : constructor->inits())
      find_below(initializer->getInit(), found);
  }
  find_below(function->getBody(), found);
}

void mark_new_size(llvm::CallBase& call, const std::vector<const clang::CXXNewExpr*>& expressions,
                   const clang::ASTContext& context, SizeFormulas& formulas) {
  const llvm::DebugLoc& location = call.getDebugLoc();
  if (!location) return;
  for (const clang::CXXNewExpr* expression : expressions) {
    if (expression->isInstantiationDependent()) continue;
    const clang::PresumedLoc written = context.getSourceManager().getPresumedLoc(expression->getExprLoc());
    const bool is_there = written.isValid() && written.getLine() == location.getLine() &&
                          written.getColumn() == location.getCol();
    if (is_there && NewMarker(call, *expression, context, formulas).mark()) return;
  }
}

}  // namespace memcontract::scan
