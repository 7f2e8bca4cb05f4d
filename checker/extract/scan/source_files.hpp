// Clang's locations and declarations in the project's own terms: the names that snapshots use.
#pragma once

#include <clang/AST/Decl.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/IR/DebugInfoMetadata.h>

#include <string>

#include "checker/extract/source_paths.hpp"

namespace memcontract::scan {

struct SourcePlace {
  const extract::SourcePath* path = nullptr;
  unsigned line = 0;
};

/// The files of one translation unit.
class SourceFiles {
 public:
  SourceFiles(const clang::SourceManager& sources, std::string folder, extract::SourcePaths& paths)
      : sources_(sources), folder_(std::move(folder)), paths_(paths) {}

  /// Inside a macro, where it was used.
  SourcePlace place(clang::SourceLocation location);
  const extract::SourcePath& path(clang::SourceLocation location);
  const extract::SourcePath& path(const llvm::DIFile& file);
  [[nodiscard]] bool is_main(clang::SourceLocation location) const;
  /// The text of a range; of one inside a macro, the text that uses the macro.
  [[nodiscard]] std::string_view text(clang::SourceRange range) const;
  /// The rest of the file from where a token was written: inside a macro, its definition or argument.
  [[nodiscard]] std::string_view written_at(clang::SourceLocation location) const;
  [[nodiscard]] bool contains(clang::SourceRange range, clang::SourceLocation location) const;

 private:
  const clang::SourceManager& sources_;
  std::string folder_;
  extract::SourcePaths& paths_;
  llvm::DenseMap<clang::FileID, const extract::SourcePath*> names_;
};

/// With stars between its double quotes, for text that is stored and may quote a private string.
std::string without_quoted_text(std::string text);

/// With its namespaces and classes; empty for a record that has neither tag nor typedef.
std::string qualified_name(const clang::NamedDecl& declaration);

}  // namespace memcontract::scan
