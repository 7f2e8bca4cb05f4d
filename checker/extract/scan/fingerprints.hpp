// Notes the types that a file sees, and the budgets that it asserts. Under one toolchain, equal fingerprints
// must mean equal layouts, so a fingerprint also covers what clang passed over and the compiler may not.
// It covers no line number, so that it outlasts an edit that only moves a type.
#pragma once

#include <clang/AST/DeclCXX.h>

#include <map>

#include "checker/extract/scan.hpp"
#include "checker/extract/scan/source_files.hpp"

namespace memcontract::scan {

class Fingerprints {
 public:
  Fingerprints(SourceFiles& files, extract::Scan& scan) : files_(files), scan_(scan) {}

  /// Clang passed over an attribute here that the compiler may honour, so its own layout proves nothing.
  void add_ignored_attribute(SourcePlace place, std::string warning);
  /// Notes the records and typedefs in a scope and all below it, but for those of a precompiled header.
  /// Of C++ it notes only the project's typedefs.
  void add_scope(const clang::DeclContext& scope);
  /// Notes a C++ class or an instance of a template, if it is the project's.
  void add_class(const clang::RecordDecl& definition);

  support::Digest of_record(const clang::RecordDecl& definition);

 private:
  void add_typedef(const clang::TypedefNameDecl& declaration);
  void add_spelling(const clang::TypeDecl& type);
  support::Digest declaration_of(const clang::RecordDecl& definition);
  void hash_bases(const clang::CXXRecordDecl& definition, support::Hasher& hasher);
  void hash_field(const clang::FieldDecl& field, support::Hasher& hasher);
  void hash_ignored_attributes(const clang::Decl& declaration, support::Hasher& hasher);

  SourceFiles& files_;
  extract::Scan& scan_;
  llvm::DenseMap<const clang::RecordDecl*, support::Digest> records_;
  std::multimap<std::pair<const extract::SourcePath*, unsigned>, std::string> ignored_;
};

}  // namespace memcontract::scan
