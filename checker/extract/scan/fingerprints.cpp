#include "checker/extract/scan/fingerprints.hpp"

#include <algorithm>

namespace memcontract {
namespace {

constexpr std::string_view asserted_prefix = "memcontract_asserted_";

/// Whether `struct` or `union` is followed by a brace before anything that ends a declaration's type.
bool defines_record(std::string_view text) {
  for (const std::string_view keyword : {"struct", "union"}) {
    for (auto at = text.find(keyword); at != std::string_view::npos; at = text.find(keyword, at + 1)) {
      const auto next = text.find_first_of("{;*=,", at);
      if (next != std::string_view::npos && text[next] == '{') return true;
    }
  }
  return false;
}

/// GCC obeys a `#pragma pack` between a record's braces. Clang does not, and says nothing.
bool holds_pack_pragma(std::string_view text) {
  for (auto at = text.find("ragma"); at != std::string_view::npos; at = text.find("ragma", at + 1)) {
    if (text.substr(std::min(text.find_first_not_of(" \t(\"", at + 5), text.size())).starts_with("pack"))
      return true;
  }
  return false;
}

}  // namespace

void Fingerprints::add_ignored_attribute(SourcePlace place, std::string warning) {
  ignored_.emplace(std::pair(place.path, place.line), std::move(warning));
}

void Fingerprints::add_declaration(CXCursor declaration) {
  if (is_record(declaration) && clang_isCursorDefinition(declaration) != 0) of_record(declaration);
  if (declaration.kind == CXCursor_TypedefDecl) add_typedef(declaration);
}

void Fingerprints::add_typedef(CXCursor declaration) {
  const CXType type = canonical_type(declaration);
  if (type.kind == CXType_Record) {
    const CXCursor record = clang_getTypeDeclaration(type);
    scan_.fingerprints.push_back(Hasher().add(spelling(declaration)).add(spelling(record)).digest());
  } else if (type.kind == CXType_Char_S || type.kind == CXType_Char_U) {
    const std::string name = spelling(declaration);
    if (name.starts_with(asserted_prefix)) scan_.asserted.push_back(name.substr(asserted_prefix.size()));
  }
}

void Fingerprints::add_unread_function(CXCursor function) {
  const CXSourceRange range = clang_getCursorExtent(function);
  const SourcePlace start = files_.place(function);
  const SourcePlace end = files_.place(clang_getRangeEnd(range));
  const std::string_view text =
      files_.written_at(clang_getCursorLocation(function)).substr(0, end.offset - start.offset);
  if (defines_record(text.substr(std::min(text.find('{'), text.size())))) {
    scan_.fingerprints.push_back(Hasher().add(start.path->name).add(start.line).digest());
  }
}

/// Those from the declaration's start to its semicolon.
void Fingerprints::hash_ignored_attributes(CXCursor declaration, Hasher& hasher) {
  const CXSourceRange range = clang_getCursorExtent(declaration);
  const SourcePlace start = files_.place(clang_getRangeStart(range));
  const auto first = ignored_.lower_bound({start.path, start.line});
  if (first == ignored_.end() || first->first.first != start.path) return;
  const std::string_view rest = files_.written_at(clang_getRangeEnd(range));
  const auto last = files_.place(clang_getRangeEnd(range)).line +
                    static_cast<unsigned>(std::ranges::count(rest.substr(0, rest.find(';')), '\n'));
  const auto end = ignored_.upper_bound({start.path, std::max(last, start.line)});
  for (auto at = first; at != end; ++at) hasher.add(at->second);
}

Digest Fingerprints::of_record(CXCursor definition) {
  const auto [known, added] = records_.try_emplace(definition);
  if (!added) return known->second;
  const SourcePlace place = files_.place(definition);
  const CXType type = clang_getCursorType(definition);
  // After an error libclang gives the size 1, or none, with no other sign.
  if (clang_isInvalidDeclaration(definition) != 0 && !place.path->system) scan_.doubtful = true;

  Hasher hasher;
  hasher.add(spelling(definition)).add(place.path->name).add(place.line);
  hasher.add(clang_Type_getSizeOf(type)).add(clang_Type_getAlignOf(type));
  for_children(definition, [&](CXCursor member) {
    if (is_record(member) && clang_isCursorDefinition(member) != 0) hasher.add(of_record(member));
    if (clang_isAttribute(member.kind) != 0) hasher.add(static_cast<int>(member.kind));
    if (member.kind == CXCursor_TypedefDecl) add_typedef(member);
    if (member.kind != CXCursor_FieldDecl) return;
    const CXType held = clang_getCursorType(member);
    const CXType element = element_of(held);
    hasher.add(spelling(member))
        .add(clang_Cursor_getOffsetOfField(member))
        .add(clang_getFieldDeclBitWidth(member));
    hasher.add(clang_Type_getSizeOf(held))
        .add(clang_Type_getAlignOf(held))
        .add(clang_Type_getSizeOf(element));
    hasher.add(static_cast<int>(element.kind));
    for (CXType named = held; !ignored_.empty() && named.kind != CXType_Invalid;) {
      const CXCursor declaration = clang_getTypeDeclaration(named);
      if (declaration.kind == CXCursor_TypedefDecl || declaration.kind == CXCursor_EnumDecl)
        hash_ignored_attributes(declaration, hasher);
      named = declaration.kind == CXCursor_TypedefDecl ? clang_getTypedefDeclUnderlyingType(declaration)
                                                       : clang_getArrayElementType(named);
    }
    if (element.kind == CXType_Record) hasher.add(of_record(clang_getTypeDeclaration(element)));
  });
  if (!ignored_.empty()) hash_ignored_attributes(definition, hasher);
  if (!place.path->system) {
    const unsigned end = files_.place(clang_getRangeEnd(clang_getCursorExtent(definition))).offset;
    const std::string_view text = files_.written_at(clang_getCursorLocation(definition));
    if (end > place.offset && holds_pack_pragma(text.substr(0, end - place.offset))) scan_.doubtful = true;
  }
  scan_.fingerprints.push_back(hasher.digest());
  return records_[definition] = hasher.digest();
}

}  // namespace memcontract
