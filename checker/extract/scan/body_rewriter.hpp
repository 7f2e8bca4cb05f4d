// Edits function bodies between parsing and code generation, so that the IR keeps what it would lose.
//
// A constant that depends on a record becomes a call of `size_marker` with the number of its formula.
// Assembly that clang refuses becomes a call of `opaque_marker` with the addresses of its outputs. Nothing is
// edited where the language needs a constant.
#pragma once

#include <clang/AST/ExprCXX.h>
#include <llvm/ADT/SetVector.h>

#include "checker/extract/scan/size_formulas.hpp"

namespace memcontract::scan {

constexpr const char* size_marker = "__memcontract_size";
constexpr const char* opaque_marker = "__memcontract_opaque";

class BodyRewriter {
 public:
  /// `assembly_errors` are the places at which clang refused assembly.
  BodyRewriter(clang::ASTContext& context, SourceFiles& files, SizeFormulas& formulas,
               std::vector<clang::SourceLocation> assembly_errors);

  /// Edits the function, and those that it refers to.
  void rewrite(clang::FunctionDecl& function);

  /// Functions whose bodies hold the remains of an error, which code generation cannot take.
  std::vector<clang::FunctionDecl*> broken;
  /// The records whose members are used.
  llvm::SetVector<const clang::RecordDecl*> accessed_records;
  llvm::SetVector<const clang::VarDecl*> static_locals;

 private:
  /// Where a `sizeof` stands.
  enum class Context {
    run_time,
    may_be_constant,  ///< in a constexpr function, which the compiler may still have to evaluate
    constant,
  };

  void rewrite_function(clang::FunctionDecl& function);
  void visit(clang::Stmt*& statement, Context context);
  bool replace(clang::Stmt*& statement);
  void visit_call(clang::CallExpr& call, Context context);
  void visit_declarations(clang::DeclStmt& declarations, Context context);
  void mark_macro_values(clang::Stmt*& value, clang::QualType type);
  clang::Expr* marked(const clang::Expr& expression, support::Index formula);
  clang::Expr* marked_variable_offset(const clang::OffsetOfExpr& offset);
  clang::Expr* opaque_call(clang::AsmStmt& assembly);
  clang::Expr* call_of(clang::FunctionDecl& marker, llvm::ArrayRef<clang::Expr*> arguments,
                       clang::SourceLocation location);
  enum class Parameters { fixed, variadic };

  clang::FunctionDecl* declare(const char* name, clang::QualType result, Parameters parameters);

  clang::ASTContext& context_;
  SourceFiles& files_;
  SizeFormulas& formulas_;
  std::vector<clang::SourceLocation> assembly_errors_;
  clang::FunctionDecl* size_marker_;
  clang::FunctionDecl* opaque_marker_;
  llvm::SetVector<clang::FunctionDecl*> functions_;
  std::size_t rewritten_ = 0;  ///< how many of them
  bool is_broken_ = false;
};

}  // namespace memcontract::scan
