#include "checker/extract/scan/source_files.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>

namespace memcontract::scan {
namespace {

std::string own_name(const clang::NamedDecl& declaration) {
  const auto* record = llvm::dyn_cast<clang::RecordDecl>(&declaration);
  if (record != nullptr) {
    if (const auto* alias = record->getTypedefNameForAnonDecl()) return alias->getNameAsString();
    if (record->getIdentifier() == nullptr) return "";
  }
  clang::PrintingPolicy policy = declaration.getASTContext().getPrintingPolicy();
  policy.AnonymousTagLocations = false;
  policy.SuppressDefaultTemplateArgs = false;
  policy.UsePreferredNames = false;
  std::string name;
  llvm::raw_string_ostream stream(name);
  if (record != nullptr) {
    record->getNameForDiagnostic(stream, policy, /*Qualified=*/false);
  } else {
    static const clang::LangOptions no_dialect;
    clang::PrintingPolicy of_names(no_dialect);
    of_names.AnonymousTagLocations = false;
    declaration.getDeclName().print(stream, of_names);
  }
  return name;
}

}  // namespace

const extract::SourcePath& SourceFiles::path(clang::SourceLocation location) {
  static const extract::SourcePath built_in{.system = true};
  const clang::FileID file = sources_.getFileID(sources_.getExpansionLoc(location));
  if (file.isInvalid()) return built_in;
  const extract::SourcePath*& path = names_[file];
  if (path == nullptr) {
    const auto entry = sources_.getFileEntryRefForID(file);
    path = entry ? &paths_.find(folder_, entry->getName().str()) : &built_in;
  }
  return *path;
}

const extract::SourcePath& SourceFiles::path(const llvm::DIFile& file) {
  return paths_.find(file.getDirectory().empty() ? folder_ : file.getDirectory().str(),
                     file.getFilename().str());
}

SourcePlace SourceFiles::place(clang::SourceLocation location) {
  return {&path(location), sources_.getExpansionLineNumber(location)};
}

bool SourceFiles::is_main(clang::SourceLocation location) const {
  return sources_.getFileID(sources_.getExpansionLoc(location)) == sources_.getMainFileID();
}

std::string_view SourceFiles::text(clang::SourceRange range) const {
  const clang::CharSourceRange expanded = sources_.getExpansionRange(range);
  const auto [file, start] = sources_.getDecomposedLoc(expanded.getBegin());
  const auto [last_file, end] = sources_.getDecomposedLoc(expanded.getEnd());
  if (file.isInvalid() || file != last_file || end < start) return {};
  return sources_.getBufferData(file).substr(start, end - start + 1);
}

std::string_view SourceFiles::written_at(clang::SourceLocation location) const {
  const auto [file, offset] = sources_.getDecomposedSpellingLoc(location);
  return file.isInvalid() ? std::string_view()
                          : std::string_view(sources_.getBufferData(file).substr(offset));
}

bool SourceFiles::contains(clang::SourceRange range, clang::SourceLocation location) const {
  if (range.isInvalid() || location.isInvalid()) return false;
  const clang::CharSourceRange expanded = sources_.getExpansionRange(range);
  return sources_.isPointWithin(sources_.getExpansionLoc(location), expanded.getBegin(), expanded.getEnd());
}

std::string without_quoted_text(std::string text) {
  const std::size_t first = text.find('"');
  const std::size_t last = text.rfind('"');
  if (first != last) text.replace(first + 1, last - first - 1, last - first - 1, '*');
  return text;
}

std::string qualified_name(const clang::NamedDecl& declaration) {
  std::string name = own_name(declaration);
  if (name.empty()) return name;
  const bool has_scopes = declaration.getASTContext().getLangOpts().CPlusPlus;
  for (const clang::DeclContext* scope = declaration.getDeclContext(); has_scopes && scope != nullptr;
       scope = scope->getParent()) {
    if (scope->isInlineNamespace() || scope->isTransparentContext()) continue;
    const auto* named = llvm::dyn_cast<clang::NamedDecl>(scope);
    const bool is_in_function = scope->isFunctionOrMethod();
    // A lambda is known by the function that it is written in, and a local type by its own name.
    if (named == nullptr || (is_in_function && !llvm::isa<clang::FunctionDecl>(declaration))) break;
    if (const std::string outer = own_name(*named); !outer.empty()) name.insert(0, outer + "::");
  }
  return name;
}

}  // namespace memcontract::scan
