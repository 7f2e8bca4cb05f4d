#pragma once

#include <map>
#include <set>

#include "checker/extract/scan.hpp"
#include "checker/extract/scan/syntax.hpp"

namespace memcontract {

/// Notes the types that a file sees, and the budgets that it asserts.
class Fingerprints {
 public:
  Fingerprints(SourceFiles& files, Scan& scan) : files_(files), scan_(scan) {}

  /// clang passed over an attribute here that the compiler may honour, so its own layout proves nothing.
  void add_ignored_attribute(SourcePlace place, std::string warning);
  /// Takes any declaration, and notes it if it is a record or a typedef.
  void add_declaration(CXCursor declaration);
  /// A function whose body is not read may still declare types.
  void add_unread_function(CXCursor function);

  Digest of_record(CXCursor definition);

 private:
  void add_typedef(CXCursor declaration);
  void hash_ignored_attributes(CXCursor declaration, Hasher& hasher);

  SourceFiles& files_;
  Scan& scan_;
  CursorMap<Digest> records_;
  std::multimap<std::pair<const SourcePath*, unsigned>, std::string> ignored_;
};

}  // namespace memcontract
