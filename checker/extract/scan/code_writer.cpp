#include "checker/extract/scan/code_writer.hpp"

namespace memcontract {

Index CodeWriter::name(const std::string& text) {
  const auto [entry, added] = names_.try_emplace(text, code.name_ends.size());
  if (added) code.name_ends.push_back((code.name_text += text).size());
  return entry->second;
}

Index CodeWriter::emit(Expression expression) {
  code.expressions.push_back(expression);
  return code.expressions.size() - 1;
}

Index CodeWriter::constant(std::int64_t value) {
  const auto [entry, added] = constants_.try_emplace(value);
  if (added) entry->second = emit({.value = value});
  return entry->second;
}

Index CodeWriter::variable(const std::string& description, Index made_from) {
  return emit({Op::variable, name(description), made_from});
}

Index CodeWriter::choice(Index a, Index b) {
  if (a == no_index || a == b) return b;
  return b == no_index ? a : emit({Op::choice, a, b, no_index});
}

Index CodeWriter::type(CXType record) {
  const CXCursor definition = clang_getTypeDeclaration(record);
  const auto [entry, added] = types_.try_emplace(definition, code.types.size());
  if (added) {
    const SourcePlace declared = files.place(definition);
    code.types.push_back({name(qualified_name(definition)), name(declared.path->name), declared.line,
                          clang_Type_getSizeOf(record), fingerprints.of_record(definition)});
  }
  return entry->second;
}

Index CodeWriter::instance_of(CXCursor class_template, std::int64_t size) {
  const SourcePlace declared = files.place(class_template);
  code.types.push_back(
      {name(qualified_name(class_template)), name(declared.path->name), declared.line, size});
  return code.types.size() - 1;
}

Index CodeWriter::place(CXCursor declaration) {
  const auto [entry, added] = places_.try_emplace(declaration);
  if (!added) return entry->second;
  CXCursor owner = clang_getCursorSemanticParent(declaration);
  while (is_record(owner) && clang_Cursor_isAnonymous(owner) != 0)
    owner = clang_getCursorSemanticParent(owner);
  const bool owned = is_record(owner) || is_function(owner);
  return entry->second =
             name(owned ? qualified_name(owner) + '.' + spelling(declaration) : qualified_name(declaration));
}

Index CodeWriter::symbol(CXCursor function) {
  const auto [entry, added] = symbols_.try_emplace(clang_getCanonicalCursor(function));
  if (!added) return entry->second;
  const CXCursor definition = clang_getCursorDefinition(function);
  if (is_function(definition)) unread_functions.push_back(definition);
  // A function with C linkage has the plain name in its USR, and C files call it by that.
  const std::string plain = spelling(function);
  const std::string unique = cxx ? take_text(clang_getCursorUSR(function)) : plain;
  return entry->second = name(unique == "c:@F@" + plain ? plain : unique);
}

}  // namespace memcontract
