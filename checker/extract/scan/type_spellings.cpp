#include "checker/extract/scan/type_spellings.hpp"

#include <fmt/core.h>

#include "checker/extract/scan/source_files.hpp"

namespace memcontract::scan {
namespace {

bool has_named_scopes(const clang::Decl& declaration) {
  for (const clang::DeclContext* scope = declaration.getDeclContext(); scope != nullptr;
       scope = scope->getParent()) {
    const auto* record = llvm::dyn_cast<clang::RecordDecl>(scope);
    if (scope->isFunctionOrMethod() || (record != nullptr && !record->hasNameForLinkage())) return false;
  }
  return !declaration.getDeclContext()->isDependentContext();
}

std::string lasting_name(const clang::NamedDecl& declaration) {
  const std::string name = has_named_scopes(declaration) ? qualified_name(declaration) : "";
  // A bracket shows an argument such as a lambda, and a quote one that may be private.
  return name.find_first_of("(\"\n") == std::string::npos ? name : "";
}

/// An expression for a member or a variable; empty if there is none.
std::string expression_for(const clang::ValueDecl& value) {
  const auto* field = llvm::dyn_cast<clang::FieldDecl>(&value);
  if (field == nullptr) return llvm::isa<clang::VarDecl>(value) ? lasting_name(value) : "";
  const clang::RecordDecl* owner = field->getParent();
  while (owner != nullptr && owner->isAnonymousStructOrUnion())
    owner = llvm::dyn_cast<clang::RecordDecl>(owner->getParent());
  const std::string spelling = owner != nullptr ? spelling_of(*owner) : "";
  return spelling.empty() ? "" : fmt::format("(({} *)0)->{}", spelling, field->getNameAsString());
}

/// A record without a name is spelled through what it declares.
std::string spelling_by_use(const clang::RecordDecl& record) {
  const auto* declared = llvm::dyn_cast_or_null<clang::ValueDecl>(record.getNextDeclInContext());
  std::string expression =
      declared != nullptr && declared->getIdentifier() != nullptr ? expression_for(*declared) : "";
  if (expression.empty()) return "";
  const clang::Type* type = declared->getType().getTypePtr();
  for (; type->isArrayType() || type->isPointerType(); expression += "[0]")
    type = type->isArrayType() ? type->getArrayElementTypeNoTypeQual() : type->getPointeeType().getTypePtr();
  return type->getAsRecordDecl() == &record ? fmt::format("__typeof__({})", expression) : "";
}

}  // namespace

std::string spelling_of(const clang::TypeDecl& type) {
  const auto* record = llvm::dyn_cast<clang::RecordDecl>(&type);
  if (record != nullptr && !record->hasNameForLinkage()) return spelling_by_use(*record);
  const std::string name = lasting_name(type);
  const bool is_tag = record != nullptr && record->getIdentifier() != nullptr && !name.empty();
  return is_tag ? record->getKindName().str() + ' ' + name : name;
}

}  // namespace memcontract::scan
