#include "checker/extract/scan/error_recovery.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>

#include <algorithm>

namespace memcontract::scan {
namespace {

void isolate_unused_typedefs(const clang::DeclContext& scope) {
  for (clang::Decl* declaration : scope.noload_decls()) {
    auto* alias =
        declaration->isInvalidDecl() ? llvm::dyn_cast<clang::TypedefNameDecl>(declaration) : nullptr;
    if (alias == nullptr || alias->isModed() || alias->getTypeForDecl() != nullptr) continue;
    clang::ASTContext& context = alias->getASTContext();
    const clang::RecordDecl* unknown = context.buildImplicitRecord(alias->getName());
    alias->setModedTypeSourceInfo(alias->getTypeSourceInfo(), context.getRecordType(unknown));
  }
}

}  // namespace

void isolate_broken_typedefs(clang::CompilerInstance& compiler, const Complaints& complaints) {
  // When the parser asks for the token after a semicolon, it has made the declaration, and nothing uses it.
  compiler.getPreprocessor().setTokenWatcher([&compiler, &complaints, seen = std::size_t{0},
                                              follows_error = false,
                                              follows_semicolon = false](const clang::Token& token) mutable {
    for (; seen < complaints.all.size(); ++seen)
      follows_error = follows_error || complaints.all[seen].kind == Complaint::Kind::error;
    if (follows_error && follows_semicolon && compiler.hasSema()) {
      isolate_unused_typedefs(*compiler.getSema().CurContext);
      follows_error = false;
    }
    follows_semicolon = token.is(clang::tok::semi);
  });
}

void isolate_if_broken(clang::EnumDecl& enumeration, const Complaints& complaints) {
  const clang::SourceManager& sources = enumeration.getASTContext().getSourceManager();
  const clang::CharSourceRange range = sources.getExpansionRange(enumeration.getBraceRange());
  const auto last_error = std::ranges::find(complaints.all.rbegin(), complaints.all.rend(),
                                            Complaint::Kind::error, &Complaint::kind);
  if (last_error == complaints.all.rend() || range.isInvalid() || last_error->location.isInvalid() ||
      !sources.isPointWithin(sources.getExpansionLoc(last_error->location), range.getBegin(), range.getEnd()))
    return;
  for (clang::EnumConstantDecl* enumerator : enumeration.enumerators()) enumerator->setInvalidDecl();
}

}  // namespace memcontract::scan
