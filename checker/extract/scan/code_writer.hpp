#pragma once

#include <deque>

#include "checker/extract/scan/fingerprints.hpp"

namespace memcontract {

/// Appends to a file's UnitCode, each name, constant and type once.
class CodeWriter {
 public:
  CodeWriter(SourceFiles& source, Fingerprints& types, UnitCode& written, bool is_cxx)
      : files(source), fingerprints(types), code(written), cxx(is_cxx) {}

  Index name(const std::string& text);
  Index emit(Expression expression);
  Index constant(std::int64_t value);
  Index variable(const std::string& description, Index made_from = no_index);
  /// Either may be no_index.
  Index choice(Index a, Index b);
  Index type(CXType record);
  Index instance_of(CXCursor class_template, std::int64_t size);
  [[nodiscard]] bool is_constant(Index expression) const {
    return code.expressions[expression].op == Op::constant;
  }

  /// The name of a variable's or member's place in memory.
  Index place(CXCursor declaration);
  /// A function's unique name. Its body, if this file has it, will be read.
  Index symbol(CXCursor function);

  SourceFiles& files;
  Fingerprints& fingerprints;
  UnitCode& code;
  const bool cxx;
  std::deque<CXCursor> unread_functions;
  CursorMap<Index> named_constants;  ///< the expressions of enumerators and const variables

 private:
  std::unordered_map<std::string, Index> names_;
  std::unordered_map<std::int64_t, Index> constants_;
  CursorMap<Index> types_;
  CursorMap<Index> places_;
  CursorMap<Index> symbols_;
};

}  // namespace memcontract
