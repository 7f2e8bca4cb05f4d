// Takes one parsed file to a ScanReply: its fingerprints, and its code.
//
// Clang normally generates code while it parses, and gives up on the whole file at the first error. Here the
// parser's calls are kept, and code is generated at the end, without the functions that hold an error.
#pragma once

#include <clang/AST/ASTConsumer.h>
#include <clang/Frontend/CompilerInstance.h>

#include "checker/extract/scan.hpp"
#include "checker/extract/scan/diagnostics.hpp"
#include "checker/extract/scan/header_functions.hpp"
#include "checker/extract/scan/module_lowering.hpp"

namespace memcontract::scan {

class UnitReader : public clang::ASTConsumer {
 public:
  UnitReader(clang::CompilerInstance& compiler, const extract::ScanRequest& request,
             extract::SourcePaths& paths, Complaints& complaints, extract::ScanReply& reply);

  void Initialize(clang::ASTContext& context) override;
  bool HandleTopLevelDecl(clang::DeclGroupRef declarations) override;
  void HandleInlineFunctionDefinition(clang::FunctionDecl* function) override;
  void HandleCXXImplicitFunctionInstantiation(clang::FunctionDecl* function) override;
  void HandleTagDeclDefinition(clang::TagDecl* tag) override;
  void HandleCXXStaticMemberVarInstantiation(clang::VarDecl* variable) override;
  void CompleteTentativeDefinition(clang::VarDecl* variable) override;
  void HandleVTable(clang::CXXRecordDecl* record) override;
  void HandleTranslationUnit(clang::ASTContext& context) override;

 private:
  void collect(clang::Decl& declaration);
  void list_inline_functions(const clang::DeclContext& scope);
  void read_complaints();
  void refuse(clang::FunctionDecl& function, clang::SourceLocation location, const std::string& reason);
  void refuse_around(const Complaint& error);
  void refuse_fragment(const Complaint& error);
  [[nodiscard]] bool is_in_unused_template(clang::SourceLocation location) const;
  [[nodiscard]] bool is_always_read(const clang::FunctionDecl& function);
  void read_code(clang::ASTContext& context);

  clang::CompilerInstance& compiler_;
  const extract::ScanRequest& request_;
  Complaints& complaints_;
  extract::ScanReply& reply_;
  SourceFiles files_;
  Fingerprints fingerprints_;
  HeaderFunctions header_functions_;
  UnreadTexts unread_texts_;
  std::vector<std::function<void(clang::ASTConsumer&)>> calls_;  ///< for the code generator
  llvm::SetVector<clang::FunctionDecl*> functions_;              ///< definitions
  std::vector<const clang::FunctionDecl*> templates_;            ///< definitions
  std::vector<const clang::FunctionDecl*> instances_;            ///< of templates, that some code uses
  std::vector<const clang::RecordDecl*> classes_;                ///< definitions, instances included
  std::vector<const clang::VarDecl*> variables_;
  std::vector<clang::SourceLocation> assembly_errors_;
  std::vector<RefusedFunction> refused_;
};

}  // namespace memcontract::scan
