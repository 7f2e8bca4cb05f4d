#include "checker/extract/scan/token_origins.hpp"

#include <clang/Basic/CharInfo.h>

#include <algorithm>
#include <map>

#include "checker/code/private_data.hpp"
#include "checker/extract/scan.hpp"

namespace memcontract::scan {
namespace {

std::string letters_of(std::string_view text) {
  std::string letters;
  std::ranges::copy_if(text, std::back_inserter(letters), [](char c) { return clang::isAlphanumeric(c); });
  return letters;
}

void add_numbers(const clang::Stmt* element, std::vector<clang::SourceLocation>& tokens) {
  if (element == nullptr) return;
  if (llvm::isa<clang::IntegerLiteral, clang::CharacterLiteral>(element))
    tokens.push_back(element->getBeginLoc());
  for (const clang::Stmt* child : element->children()) add_numbers(child, tokens);
}

}  // namespace

std::string TokenOrigins::file_of(clang::SourceLocation location) const {
  const std::string& name = files_.path(location).name;
  return name.empty() || name.ends_with(extract::macros_file_ending) ? std::string(code::command_line) : name;
}

/// Such as the `"u"` that PRIu32 adds to a format, which a compiler or its headers define.
bool TokenOrigins::is_format_letter(clang::SourceLocation spelling) const {
  const std::string_view line = files_.written_at(
      spelling.getLocWithOffset(1 - static_cast<int>(sources_.getSpellingColumnNumber(spelling))));
  const std::string_view token = files_.written_at(spelling);
  return token.starts_with('"') && token.find('"', 1) <= shortest_secret &&
         (files_.path(spelling).system || line.starts_with("#define __"));
}

void TokenOrigins::add_token(clang::SourceLocation token, Origins& origins) const {
  if (token.isInvalid()) return;
  const clang::SourceLocation spelling = sources_.getSpellingLoc(token);
  if (sources_.isWrittenInScratchSpace(spelling)) return add_made_token(token, origins);
  origins.insert(file_of(token.isMacroID() && is_format_letter(spelling) ? token : spelling));
}

/// A token that `#` or `##` made has lost its sources, as in `STRING(PASSWORD)`. They are among the macros
/// that were expanded just before it.
void TokenOrigins::add_made_token(clang::SourceLocation token, Origins& origins) const {
  constexpr int most_expansions = 1024;
  const std::string made =
      letters_of(llvm::StringRef(files_.written_at(token)).take_until([](char c) { return c == '\0'; }));
  const clang::CharSourceRange use = sources_.getExpansionRange(token);
  origins.insert(file_of(use.getBegin()));
  clang::FileID entry = sources_.getFileID(token);
  for (int count = 0; count < most_expansions && entry.isValid(); ++count) {
    const clang::SourceLocation start = sources_.getComposedLoc(entry, 0);
    if (start.isMacroID() ? !files_.contains(use.getAsRange(), start)
                          : !sources_.isWrittenInScratchSpace(start))
      break;
    const clang::SourceLocation spelling = sources_.getSpellingLoc(start);
    if (!sources_.isWrittenInScratchSpace(spelling)) {
      const std::string text = letters_of(files_.written_at(start).substr(0, sources_.getFileIDSize(entry)));
      const bool is_all_of_it = !files_.path(spelling).system && (made == text || made == "0x" + text);
      const bool begins_in_it = text.size() >= shortest_secret &&
                                made.find(text.substr(0, 2 * shortest_secret)) != std::string::npos;
      if (is_all_of_it || begins_in_it) origins.insert(file_of(spelling));
    }
    entry = sources_.getFileID(start.getLocWithOffset(-1));
  }
}

void TokenOrigins::add_string(const clang::StringLiteral& literal, Origins& origins) const {
  for (unsigned i = 0; i < literal.getNumConcatenated(); ++i) add_token(literal.getStrTokenLoc(i), origins);
  // Clang makes a string of what `#embed` gives an array.
  if (literal.getBeginLoc().isInvalid() || files_.written_at(literal.getBeginLoc()).starts_with("#"))
    origins.emplace(extract::any_embedded_file);
}

void TokenOrigins::add_strings_under(const clang::Stmt* statement, Origins& origins) const {
  if (statement == nullptr || llvm::isa<clang::UnaryExprOrTypeTraitExpr>(statement)) return;
  if (const auto* literal = llvm::dyn_cast<clang::StringLiteral>(statement)) add_string(*literal, origins);
  for (const clang::Stmt* child : statement->children()) add_strings_under(child, origins);
}

void TokenOrigins::add_rows(const clang::Expr& list, std::size_t least, Origins& origins) const {
  std::vector<clang::SourceLocation> tokens;
  add_numbers(&list, tokens);
  std::map<std::string, std::size_t> pasted;
  std::vector<std::pair<clang::FileID, unsigned>> places;
  for (const clang::SourceLocation token : tokens) {
    if (token.isInvalid()) continue;
    if (!sources_.isWrittenInScratchSpace(sources_.getSpellingLoc(token))) {
      places.push_back(sources_.getDecomposedSpellingLoc(token));
      continue;
    }
    Origins own;
    add_made_token(token, own);
    for (const std::string& file : own) {
      if (++pasted[file] == least) origins.insert(file);
    }
  }
  llvm::sort(places);
  for (std::size_t i = 1, length = 1; i < places.size(); ++i) {
    const auto [file, offset] = places[i];
    const llvm::StringRef between = file == places[i - 1].first
                                        ? sources_.getBufferData(file).slice(places[i - 1].second, offset)
                                        : "#define";
    length = between.contains("#define") ? 1 : length + (between.contains(',') ? 1 : 0);
    if (length == least) origins.insert(file_of(sources_.getComposedLoc(file, offset)));
  }
}

}  // namespace memcontract::scan
