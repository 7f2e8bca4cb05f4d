#include "checker/extract/scan/syntax.hpp"

namespace memcontract {

std::string take_text(CXString text) {
  const char* characters = clang_getCString(text);
  std::string copy = characters == nullptr ? "" : characters;
  clang_disposeString(text);
  return copy;
}

CXType canonical_type(CXCursor cursor) {
  return clang_getCanonicalType(clang_getCursorType(cursor));
}

bool is_integer(CXType canonical) {
  return (canonical.kind >= CXType_Bool && canonical.kind <= CXType_Int128) || canonical.kind == CXType_Enum;
}

bool is_record(CXCursor cursor) {
  return cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_UnionDecl ||
         cursor.kind == CXCursor_ClassDecl;
}

bool is_function(CXCursor cursor) {
  return cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_CXXMethod ||
         cursor.kind == CXCursor_Constructor || cursor.kind == CXCursor_Destructor ||
         cursor.kind == CXCursor_ConversionFunction;
}

CXType element_of(CXType type) {
  type = clang_getCanonicalType(type);
  if (type.kind == CXType_Atomic) return element_of(clang_Type_getValueType(type));
  const CXType element = clang_getArrayElementType(type);
  return element.kind == CXType_Invalid ? type : element_of(element);
}

std::optional<std::int64_t> constant_value(CXCursor expression) {
  CXEvalResult result = clang_Cursor_Evaluate(expression);
  if (result == nullptr) return std::nullopt;
  std::optional<std::int64_t> value;
  if (clang_EvalResult_getKind(result) == CXEval_Int) value = clang_EvalResult_getAsLongLong(result);
  clang_EvalResult_dispose(result);
  return value;
}

std::string qualified_name(CXCursor declaration) {
  if (is_record(declaration) && clang_Cursor_isAnonymous(declaration) != 0) return "";
  std::string name =
      is_record(declaration) ? take_text(clang_getCursorDisplayName(declaration)) : spelling(declaration);
  const CXCursor parent = clang_getCursorSemanticParent(declaration);
  const bool scoped =
      parent.kind == CXCursor_Namespace || (is_record(parent) && declaration.kind != CXCursor_FieldDecl);
  const std::string scope = scoped ? qualified_name(parent) : "";
  if (name.empty() || scope.empty()) return scope + name;
  return scope + "::" + name;
}

void SyntaxTree::add(CXCursor cursor, Index parent) {
  const Index node = size();
  nodes_.push_back({cursor, parent, 0});
  const bool leaf = cursor.kind == CXCursor_DeclRefExpr || cursor.kind == CXCursor_IntegerLiteral ||
                    cursor.kind == CXCursor_TypeRef || is_record(cursor) || cursor.kind == CXCursor_EnumDecl;
  if (!leaf) for_children(cursor, [&](CXCursor child) { add(child, node); });
  nodes_[node].end = size();
}

std::vector<Index> SyntaxTree::children(Index node) const {
  std::vector<Index> list;
  for (Index at = node + 1; at < end(node); at = end(at)) list.push_back(at);
  return list;
}

Index SyntaxTree::child(Index node, Index number) const {
  Index at = node + 1;
  for (; at < end(node) && number > 0; --number) at = end(at);
  return at < end(node) ? at : no_index;
}

Index SyntaxTree::last_child(Index node) const {
  Index last = no_index;
  for (Index at = node + 1; at < end(node); at = end(at)) last = at;
  return last;
}

Index SyntaxTree::unwrap(Index node) const {
  while (true) {
    const CXCursorKind what = kind(node);
    const bool cast = what == CXCursor_CStyleCastExpr || what == CXCursor_CXXStaticCastExpr ||
                      what == CXCursor_CXXReinterpretCastExpr || what == CXCursor_CXXFunctionalCastExpr;
    const bool implicit =
        (what == CXCursor_UnexposedExpr || what == CXCursor_ParenExpr) && last_child(node) == node + 1;
    if ((!cast && !implicit) || clang_isExpression(kind(last_child(node))) == 0) return node;
    node = last_child(node);
  }
}

SourcePlace SourceFiles::place(CXSourceLocation location) {
  static const SourcePath built_in{"", true};
  CXFile file = nullptr;
  SourcePlace result{&built_in, 0, 0};
  clang_getExpansionLocation(location, &file, &result.line, nullptr, &result.offset);
  if (file == nullptr) return result;
  const SourcePath*& path = names_[file];
  if (path == nullptr) path = &paths_.find(folder_, take_text(clang_getFileName(file)));
  result.path = path;
  return result;
}

std::string_view SourceFiles::written_at(CXSourceLocation location) {
  CXFile file = nullptr;
  unsigned offset = 0;
  clang_getSpellingLocation(location, &file, nullptr, nullptr, &offset);
  if (file == nullptr) return {};
  const auto [text, added] = texts_.try_emplace(file);
  if (added) {
    std::size_t size = 0;
    const char* characters = clang_getFileContents(unit_, file, &size);
    text->second = {characters, size};
  }
  return text->second.substr(std::min<std::size_t>(offset, text->second.size()));
}

}  // namespace memcontract
