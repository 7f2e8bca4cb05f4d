// The functions that the project's headers define. Apps compile them, so one that can reach the heap matters
// although no source of the firmware uses it.
#pragma once

#include <clang/AST/Decl.h>

#include "checker/extract/scan/source_files.hpp"

namespace memcontract::scan {

class HeaderFunctions {
 public:
  explicit HeaderFunctions(SourceFiles& files) : files_(files) {}

  [[nodiscard]] bool is_in_header(const clang::FunctionDecl& definition) const;
  /// Whether it calls anything but builtins and inline functions that call nothing, as accessors do.
  bool calls_out(const clang::FunctionDecl& definition);

 private:
  bool has_outward_call(const clang::Stmt& statement);

  SourceFiles& files_;
  llvm::DenseMap<const clang::FunctionDecl*, bool> calls_out_;
};

}  // namespace memcontract::scan
