#include "checker/extract/scan/unread_text.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/CharInfo.h>
#include <clang/Lex/Lexer.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <set>
#include <utility>

namespace memcontract::scan {
namespace {

/// The declarations of a file's top level, with namespaces and `extern "C"` blocks opened.
void for_outer_declarations(const clang::DeclContext& scope,
                            const std::function<void(const clang::Decl&)>& visit) {
  for (const clang::Decl* declaration : scope.noload_decls()) {
    if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl>(declaration)) {
      for_outer_declarations(*llvm::cast<clang::DeclContext>(declaration), visit);
    } else {
      visit(*declaration);
    }
  }
}

}  // namespace

UnreadTexts::Tokens UnreadTexts::tokens_in(clang::SourceRange range) const {
  const std::string text = std::string(files_.text(range)) + '\n';
  clang::Lexer lexer({}, compiler_.getLangOpts(), text.data(), text.data(), text.data() + text.size());
  Tokens tokens;
  for (clang::Token token; !lexer.LexFromRawLexer(token) && token.isNot(clang::tok::eof);)
    tokens.emplace_back(lexer.getBufferLocation() - token.getLength(), token.getLength());
  return tokens;
}

bool UnreadTexts::is_callable(const std::string& token) const {
  return clang::isValidAsciiIdentifier(token) &&
         !compiler_.getASTContext().Idents.get(token).isKeyword(compiler_.getLangOpts());
}

UnreadTexts::Tokens UnreadTexts::macro_body(const std::string& name, clang::SourceLocation use) const {
  clang::Preprocessor& preprocessor = compiler_.getPreprocessor();
  const clang::MacroInfo* macro =
      preprocessor.getMacroDefinitionAtLoc(preprocessor.getIdentifierInfo(name), use).getMacroInfo();
  if (macro == nullptr) return {};
  Tokens body;
  body.reserve(macro->getNumTokens());
  for (const clang::Token& token : macro->tokens()) body.push_back(preprocessor.getSpelling(token));
  return body;
}

void UnreadTexts::index_constants(const clang::DeclContext& scope) {
  for (const clang::Decl* declaration : scope.noload_decls()) {
    const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration);
    if (llvm::isa<clang::EnumConstantDecl>(declaration) || (variable != nullptr && variable->hasInit())) {
      const auto* value = llvm::cast<clang::ValueDecl>(declaration);
      constants_.emplace(value->getNameAsString(), value);
    }
    const auto* inner = llvm::dyn_cast<clang::DeclContext>(declaration);
    if (inner != nullptr && !inner->isFunctionOrMethod()) index_constants(*inner);
  }
}

UnreadTexts::Tokens UnreadTexts::constant_values(const std::string& name) {
  if (!std::exchange(has_constants_, true))
    index_constants(*compiler_.getASTContext().getTranslationUnitDecl());
  Tokens values;
  for (auto [entry, end] = constants_.equal_range(name); entry != end; ++entry) {
    if (const auto* enumerator = llvm::dyn_cast<clang::EnumConstantDecl>(entry->second)) {
      values.push_back(llvm::toString(enumerator->getInitVal(), 10));
    } else {
      // A range ends at the start of its last token.
      const clang::SourceRange range = entry->second->getSourceRange();
      const clang::SourceManager& sources = compiler_.getSourceManager();
      const clang::SourceLocation last = sources.getExpansionRange(range).getEnd();
      const clang::SourceLocation after =
          clang::Lexer::getLocForEndOfToken(last, 0, sources, compiler_.getLangOpts());
      std::ranges::move(tokens_in({range.getBegin(), after}), std::back_inserter(values));
    }
  }
  return values;
}

UnreadText UnreadTexts::study(clang::SourceRange range) {
  UnreadText unread;
  std::set<std::string> called;
  const auto add_calls = [&](Tokens::const_iterator token, Tokens::const_iterator end) {
    for (; token != end; ++token) {
      const bool is_call = token + 1 != end && token[1] == "(" && is_callable(*token);
      if (is_call || (*token == "new" && compiler_.getLangOpts().CPlusPlus)) called.insert(*token);
    }
  };
  Tokens pending = tokens_in(range);
  const auto body = std::ranges::find(pending, "{");
  for (auto token = pending.begin(); token != body && token + 1 != body; ++token) {
    if (token[1] == "(" && is_callable(*token)) unread.declared = *token;
  }
  add_calls(body, pending.end());

  const clang::SourceLocation use = compiler_.getSourceManager().getExpansionLoc(range.getEnd());
  const bool is_of_library = files_.path(range.getBegin()).system;
  support::Hasher definitions;
  std::set<std::string> followed;
  for (std::size_t next = 0; !is_of_library && next < pending.size(); ++next) {
    const std::string name = pending[next];
    if (!clang::isValidAsciiIdentifier(name) || !followed.insert(name).second) continue;
    Tokens meaning = macro_body(name, use);
    add_calls(meaning.begin(), meaning.end());
    const bool is_other_name = meaning.size() == 1 && called.contains(name) && is_callable(meaning.front());
    if (is_other_name) called.insert(meaning.front());
    if (meaning.empty()) meaning = constant_values(name);
    std::ranges::transform(meaning, meaning.begin(), without_quoted_text);
    definitions.add(meaning);
    std::ranges::move(meaning, std::back_inserter(pending));
  }
  unread.called.assign(called.begin(), called.end());
  unread.definitions = definitions.digest();
  return unread;
}

clang::SourceRange UnreadTexts::fragment_around(clang::SourceLocation error) const {
  const clang::SourceManager& sources = compiler_.getSourceManager();
  const clang::SourceLocation place = sources.getExpansionLoc(error);
  const clang::FileID file = sources.getFileID(place);
  clang::SourceLocation first = sources.getLocForStartOfFile(file);
  clang::SourceLocation last = sources.getLocForEndOfFile(file);
  for_outer_declarations(
      *compiler_.getASTContext().getTranslationUnitDecl(), [&](const clang::Decl& declaration) {
        if (declaration.isInvalidDecl() || declaration.isImplicit()) return;
        const clang::CharSourceRange range = sources.getExpansionRange(declaration.getSourceRange());
        if (sources.getFileID(range.getBegin()) != file || sources.getFileID(range.getEnd()) != file) return;
        if (range.getEnd() < place) first = std::max(first, range.getEnd());
        if (place < range.getBegin()) last = std::min(last, range.getBegin());
      });
  // The declarations on either side, and the space next to them, may change without changing the fragment.
  const std::string_view text = files_.text({first, last});
  const std::size_t open = text.find('{');
  const std::size_t close = text.rfind('}');
  if (open == std::string_view::npos || close == std::string_view::npos || close < open) return {};
  const std::size_t before = text.find_last_of(";}", std::min(text.find('('), open));
  const std::size_t start = text.find_first_not_of(" \t\r\n", before + 1);
  return {first.getLocWithOffset(static_cast<int>(start)), first.getLocWithOffset(static_cast<int>(close))};
}

}  // namespace memcontract::scan
