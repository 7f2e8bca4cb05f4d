#include "checker/extract/scan/named_enumerators.hpp"

#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/SmallPtrSet.h>

#include <algorithm>

#include "checker/extract/scan/source_files.hpp"

namespace memcontract::scan {
namespace {

bool is_quantity(const clang::EnumConstantDecl& enumerator) {
  return enumerator.getInitExpr() != nullptr &&
         !llvm::cast<clang::EnumDecl>(enumerator.getDeclContext())->hasNameForLinkage();
}

class EnumeratorSearch {
 public:
  std::vector<code::Enumerator> run(const clang::Decl& definition) {
    if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(&definition))
      pending_.push_back(variable->getAnyInitializer());
    if (const auto* constructor = llvm::dyn_cast<clang::CXXConstructorDecl>(&definition)) {
      for (const clang::CXXCtorInitializer* each : constructor->inits()) pending_.push_back(each->getInit());
    }
    pending_.push_back(definition.getBody());
    while (!pending_.empty()) {
      if (const clang::Stmt* statement = pending_.pop_back_val()) search(*statement);
    }
    std::ranges::sort(found_, {}, [](const code::Enumerator& x) { return std::tie(x.name, x.value); });
    return std::move(found_);
  }

 private:
  void search(const clang::Stmt& statement) {
    if (const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(&statement)) add(*name->getDecl());
    if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(&statement)) add(*member->getMemberDecl());
    if (const auto* argument = llvm::dyn_cast<clang::CXXDefaultArgExpr>(&statement))
      pending_.push_back(argument->getExpr());
    if (const auto* initial = llvm::dyn_cast<clang::CXXDefaultInitExpr>(&statement))
      pending_.push_back(initial->getExpr());
    if (const auto* argument = llvm::dyn_cast<clang::SubstNonTypeTemplateParmExpr>(&statement))
      add_template_argument(*argument);
    pending_.append(statement.child_begin(), statement.child_end());
  }

  /// An instance of a template has only the argument's number.
  void add_template_argument(const clang::Expr& argument) {
    const auto* type = argument.getType()->getAs<clang::EnumType>();
    if (type == nullptr || argument.isValueDependent()) return;
    const auto value = argument.getIntegerConstantExpr(type->getDecl()->getASTContext());
    for (const clang::EnumConstantDecl* enumerator : type->getDecl()->enumerators()) {
      if (value && llvm::APSInt::isSameValue(enumerator->getInitVal(), *value)) return add(*enumerator);
    }
  }

  void add(const clang::ValueDecl& named) {
    if (!seen_.insert(&named).second) return;
    const auto* enumerator = llvm::dyn_cast<clang::EnumConstantDecl>(&named);
    if (enumerator != nullptr && !is_quantity(*enumerator))
      found_.push_back({qualified_name(named), enumerator->getInitVal().extOrTrunc(64).getExtValue()});
    // Clang puts the value of a named constant in the place of its name.
    const auto* variable = llvm::dyn_cast<clang::VarDecl>(&named);
    if (variable != nullptr && named.getType().isConstQualified() &&
        named.getType()->isIntegralOrEnumerationType())
      pending_.push_back(variable->getAnyInitializer());
  }

  llvm::SmallVector<const clang::Stmt*> pending_;
  llvm::SmallPtrSet<const clang::ValueDecl*, 32> seen_;
  std::vector<code::Enumerator> found_;
};

}  // namespace

std::vector<code::Enumerator> named_enumerators(const clang::Decl& definition) {
  return EnumeratorSearch().run(definition);
}

}  // namespace memcontract::scan
