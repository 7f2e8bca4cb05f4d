#include "checker/extract/scan/declaration_finder.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>

#include "checker/extract/scan/wrap_places.hpp"

namespace memcontract::scan {
namespace {

using UseKind = extract::RecordUse::Kind;

/// `{}` and `{0}` mean the same whatever braces padding adds.
bool is_positional(const clang::InitListExpr& list, const clang::LangOptions& language) {
  return !list.isIdiomaticZeroInitializer(language) &&
         !llvm::all_of(list.inits(), llvm::IsaPred<clang::DesignatedInitExpr>);
}

bool points_to(const clang::Expr& argument, const clang::RecordDecl& record) {
  const clang::QualType pointee = argument.IgnoreParenCasts()->getType()->getPointeeType();
  return !pointee.isNull() && pointee->getAsRecordDecl() == &record;
}

/// Whether it clears such a record, or copies one to another.
bool keeps_bytes_in_place(const clang::CallExpr& call, const clang::RecordDecl& record) {
  const clang::FunctionDecl* callee = call.getDirectCallee();
  if (callee == nullptr || callee->getIdentifier() == nullptr || call.getNumArgs() < 2) return false;
  const llvm::StringRef name = callee->getName();
  if (name.contains("memset") || name.contains("bzero")) return true;
  return (name.contains("memcpy") || name.contains("memmove")) && points_to(*call.getArg(0), record) &&
         points_to(*call.getArg(1), record);
}

std::string name_of_callee(const clang::CallExpr& call) {
  const auto* callee = llvm::dyn_cast_or_null<clang::NamedDecl>(call.getCalleeDecl());
  return callee == nullptr ? "" : qualified_name(*callee);
}

class DeclarationFinder {
 public:
  DeclarationFinder(clang::ASTContext& context, SourceFiles& files)
      : context_(context), files_(files), places_(context) {}

  void visit_scope(const clang::DeclContext& scope) {
    for (const clang::Decl* declaration : scope.decls()) {
      if (!declaration->isImplicit() && !files_.path(declaration->getLocation()).system) visit(*declaration);
    }
  }

  extract::RecordsInSource found;

 private:
  void visit(const clang::Decl& declaration) {
    if (const auto* generic = llvm::dyn_cast<clang::FunctionTemplateDecl>(&declaration)) {
      for (const clang::FunctionDecl* instance : generic->specializations()) visit(*instance);
    } else if (const auto* classes = llvm::dyn_cast<clang::ClassTemplateDecl>(&declaration)) {
      for (const clang::CXXRecordDecl* instance : classes->specializations()) visit_scope(*instance);
    } else if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(&declaration)) {
      if (variable->getType()->isArrayType()) {
        add_use(variable->getType()->getBaseElementTypeUnsafe()->getAsRecordDecl(), UseKind::array,
                variable->getNameAsString(), variable->getLocation());
      }
      visit(variable->getInit(), nullptr);
    } else if (const auto* function = llvm::dyn_cast<clang::FunctionDecl>(&declaration)) {
      if (function->doesThisDeclarationHaveABody()) visit(function->getBody(), nullptr);
    } else if (const auto* scope = llvm::dyn_cast<clang::DeclContext>(&declaration)) {
      const auto* record = llvm::dyn_cast<clang::RecordDecl>(scope);
      if (record != nullptr && record->isThisDeclarationADefinition() && !qualified_name(*record).empty())
        found.records.push_back(places_.of(*record));
      visit_scope(*scope);
    }
  }

  /// `call` is the innermost one that the statement is an argument of, or null.
  void visit(const clang::Stmt* statement, const clang::CallExpr* call) {
    if (statement == nullptr) return;
    if (const auto* declarations = llvm::dyn_cast<clang::DeclStmt>(statement)) {
      for (const clang::Decl* declaration : declarations->decls()) visit(*declaration);
      return;
    }
    if (const auto* size = llvm::dyn_cast<clang::UnaryExprOrTypeTraitExpr>(statement)) {
      const clang::RecordDecl* record = size->getTypeOfArgument()->getAsRecordDecl();
      if (call != nullptr && record != nullptr && size->getKind() == clang::UETT_SizeOf &&
          !keeps_bytes_in_place(*call, *record))
        add_use(record, UseKind::passed_size, name_of_callee(*call), call->getBeginLoc());
      return;
    }
    if (const auto* list = llvm::dyn_cast<clang::InitListExpr>(statement)) {
      const clang::InitListExpr* written = list->getSyntacticForm();
      if (written != nullptr && is_positional(*written, context_.getLangOpts()))
        add_use(list->getType()->getAsRecordDecl(), UseKind::positional_initialiser, "", list->getBeginLoc());
    }
    const auto* own_call = llvm::dyn_cast<clang::CallExpr>(statement);
    const auto* value = llvm::dyn_cast<clang::Expr>(statement);
    // A size that only moves a pointer is not passed on.
    const bool is_number =
        value != nullptr && !value->getType().isNull() && value->getType()->isIntegerType();
    for (const clang::Stmt* child : statement->children())
      visit(child, own_call != nullptr ? own_call : is_number ? call : nullptr);
  }

  void add_use(const clang::RecordDecl* record, UseKind kind, std::string subject, clang::SourceLocation at) {
    if (record == nullptr) return;
    const SourcePlace place = files_.place(at);
    found.uses.push_back(
        {qualified_name(*record), kind, std::move(subject), place.path->name, static_cast<int>(place.line)});
  }

  clang::ASTContext& context_;
  SourceFiles& files_;
  WrapPlaceFinder places_;
};

}  // namespace

extract::RecordsInSource find_declarations(clang::ASTContext& context, SourceFiles& files) {
  DeclarationFinder finder(context, files);
  finder.visit_scope(*context.getTranslationUnitDecl());
  return std::move(finder.found);
}

}  // namespace memcontract::scan
