#include "checker/extract/scan/unread_text.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DeclTemplate.h>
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

bool takes_size(std::string_view token) {
  return token == "sizeof" || token == "new" || token == "__builtin_offsetof" || token == "make_unique" ||
         token == "make_shared";
}

void add_records_of(clang::QualType type, std::set<std::string>& records);

void add_records_of(llvm::ArrayRef<clang::TemplateArgument> arguments, std::set<std::string>& records) {
  for (const clang::TemplateArgument& argument : arguments) {
    if (argument.getKind() == clang::TemplateArgument::Type) add_records_of(argument.getAsType(), records);
    if (argument.getKind() == clang::TemplateArgument::Pack)
      add_records_of(argument.pack_elements(), records);
  }
}

/// The record that a type is, points to, holds or returns, and those among its template arguments.
void add_records_of(clang::QualType type, std::set<std::string>& records) {
  if (type.isNull()) return;
  if (const auto* function = type->getAs<clang::FunctionType>())
    return add_records_of(function->getReturnType(), records);
  if (const clang::ArrayType* array = type->getAsArrayTypeUnsafe())
    return add_records_of(array->getElementType(), records);
  const clang::RecordDecl* record = type->getAsRecordDecl();
  if (record == nullptr) return add_records_of(type->getPointeeType(), records);
  const clang::TypedefNameDecl* alias = record->getTypedefNameForAnonDecl();
  records.insert((alias != nullptr ? alias->getName() : record->getName()).str());
  if (const auto* instance = llvm::dyn_cast<clang::ClassTemplateSpecializationDecl>(record))
    add_records_of(instance->getTemplateArgs().asArray(), records);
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

void UnreadTexts::index_declarations(const clang::DeclContext& scope) {
  for (const clang::Decl* declaration : scope.noload_decls()) {
    if (const auto* generic = llvm::dyn_cast<clang::ClassTemplateDecl>(declaration))
      declaration = generic->getTemplatedDecl();
    const auto* named = llvm::dyn_cast<clang::NamedDecl>(declaration);
    if (named != nullptr && named->getIdentifier() != nullptr) declarations_.emplace(named->getName(), named);
    const auto* inner = llvm::dyn_cast<clang::DeclContext>(declaration);
    if (inner != nullptr && !inner->isFunctionOrMethod()) index_declarations(*inner);
  }
}

UnreadTexts::Tokens UnreadTexts::constant_values(const std::string& name) const {
  Tokens values;
  for (auto [entry, end] = declarations_.equal_range(name); entry != end; ++entry) {
    const auto* variable = llvm::dyn_cast<clang::VarDecl>(entry->second);
    if (const auto* enumerator = llvm::dyn_cast<clang::EnumConstantDecl>(entry->second)) {
      values.push_back(llvm::toString(enumerator->getInitVal(), 10));
    } else if (variable != nullptr && variable->hasInit()) {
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

std::optional<std::set<std::string>> UnreadTexts::sized_names(const Tokens& tokens) const {
  const auto is_type = [&](const std::string& name) {
    const auto [first, end] = declarations_.equal_range(name);
    return first != end && std::all_of(first, end, [](const auto& entry) {
             return llvm::isa<clang::TypeDecl>(entry.second);
           });
  };
  std::set<std::string> names;
  for (auto token = tokens.begin(); token != tokens.end(); ++token) {
    if (!takes_size(*token)) continue;
    const bool has_brackets = *token == "sizeof" && token + 1 != tokens.end() && token[1] == "(";
    const bool is_plain_new = *token == "new" && token + 1 != tokens.end() && token[1] != "(";
    if (!has_brackets && !is_plain_new) return std::nullopt;
    const auto ends_operand = [&](const std::string& each) {
      return each == ")" || each == ";" || (is_plain_new && (each == "(" || each == "{" || each == "["));
    };
    const auto end = std::find_if(token, tokens.end(), ends_operand);
    for (auto part = token + (has_brackets ? 2 : 1); part < end; ++part) {
      if (*part == "(" || (is_callable(*part) && !is_type(*part))) return std::nullopt;
      if (is_callable(*part)) names.insert(*part);
    }
  }
  return names;
}

std::set<std::string> UnreadTexts::records_sized_by(const UnreadText& text,
                                                    const clang::FunctionDecl& function) const {
  std::set<std::string> records = text.sized_names.value_or(text.names);
  for (const std::string& name : std::set(records)) {
    for (auto [entry, end] = declarations_.equal_range(name); entry != end; ++entry) {
      if (const auto* alias = llvm::dyn_cast<clang::TypedefNameDecl>(entry->second))
        add_records_of(alias->getUnderlyingType(), records);
      if (const auto* value = llvm::dyn_cast<clang::ValueDecl>(entry->second))
        add_records_of(value->getType(), records);
    }
  }
  if (records.empty() && !text.names.contains("this")) return records;
  // A template's parameter may have the name of a type.
  if (const clang::TemplateArgumentList* arguments = function.getTemplateSpecializationArgs())
    add_records_of(arguments->asArray(), records);
  const auto* method = llvm::dyn_cast<clang::CXXMethodDecl>(&function);
  const bool may_mean_own_class = !text.sized_names || text.names.contains("this");
  if (method != nullptr && (may_mean_own_class || function.isTemplateInstantiation()))
    add_records_of(function.getASTContext().getRecordType(method->getParent()), records);
  return records;
}

std::vector<const clang::VarDecl*> UnreadTexts::variables_named_by(
    const UnreadText& text, const clang::FunctionDecl* function) const {
  const auto* method = llvm::dyn_cast_or_null<clang::CXXMethodDecl>(function);
  std::vector<const clang::VarDecl*> variables;
  for (const std::string& name : text.names) {
    const auto hides_it = [&](const clang::FieldDecl* field) { return field->getName() == name; };
    if (method != nullptr && llvm::any_of(method->getParent()->fields(), hides_it)) continue;
    for (auto [entry, end] = declarations_.equal_range(name); entry != end; ++entry) {
      const auto* variable = llvm::dyn_cast<clang::VarDecl>(entry->second);
      if (variable != nullptr && !variable->isInvalidDecl() && !variable->isTemplated())
        variables.push_back(variable);
    }
  }
  return variables;
}

std::vector<const clang::FunctionDecl*> UnreadTexts::functions_called_by(const UnreadText& text) const {
  std::vector<const clang::FunctionDecl*> functions;
  for (const std::string& name : text.called) {
    for (auto [entry, end] = declarations_.equal_range(name); entry != end; ++entry) {
      const auto* callee = llvm::dyn_cast<clang::FunctionDecl>(entry->second);
      if (callee != nullptr && !callee->isInvalidDecl() && !callee->isTemplated() &&
          !files_.path(callee->getLocation()).system)
        functions.push_back(callee);
    }
  }
  return functions;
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
  if (!is_of_library && declarations_.empty())
    index_declarations(*compiler_.getASTContext().getTranslationUnitDecl());
  unread.sized_names = sized_names(pending);
  support::Hasher definitions;
  for (std::size_t next = 0; !is_of_library && next < pending.size(); ++next) {
    const std::string name = pending[next];
    if (!clang::isValidAsciiIdentifier(name) || !unread.names.insert(name).second) continue;
    Tokens meaning = macro_body(name, use);
    add_calls(meaning.begin(), meaning.end());
    const bool is_other_name = meaning.size() == 1 && called.contains(name) && is_callable(meaning.front());
    if (is_other_name) called.insert(meaning.front());
    if (meaning.empty()) meaning = constant_values(name);
    if (std::ranges::any_of(meaning, takes_size)) unread.sized_names.reset();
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
