#include "checker/extract/scan/wrap_places.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/DeclTemplate.h>
#include <clang/Lex/Lexer.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <filesystem>

#include "checker/extract/scan/source_files.hpp"

namespace memcontract::scan {
namespace {

using TokenAt = std::vector<WrittenToken>::const_iterator;

std::string key_in(llvm::StringRef text) {
  static const llvm::Regex macro(
      "(MEMCONTRACT_BEGIN|MEMCONTRACT_TYPEDEF_STRUCT|JERRY_TYPEDEF_STRUCT)(_PACKED)?[[:space:]]*"
      "\\([[:space:]]*([[:alnum:]_]+)");
  llvm::SmallVector<llvm::StringRef, 4> parts;
  return macro.match(text, &parts) ? parts.back().str() : "";
}

std::string obstacle_of_class(const clang::CXXRecordDecl& record) {
  if (llvm::isa<clang::ClassTemplateSpecializationDecl>(record) || record.isDependentContext())
    return "it is a template";
  if (record.getNumBases() != 0 || record.isDynamicClass()) return "it has a base class or virtual functions";
  for (const clang::FieldDecl* field : record.fields()) {
    if (!field->getType().isPODType(record.getASTContext()))
      return "its member '" + field->getNameAsString() + "' has a constructor, which the macros cannot hold";
  }
  return {};
}

std::string obstacle_of(const clang::RecordDecl& definition) {
  if (definition.isUnion()) return "it is a union";
  if (definition.isInvalidDecl()) return "clang could not read it";
  if (!definition.getLexicalDeclContext()->getRedeclContext()->isFileContext())
    return "it is declared inside a function or another type";
  if (definition.field_empty()) return "it has no fields";
  if (definition.getBraceRange().getBegin().isMacroID() || definition.getBraceRange().getEnd().isMacroID())
    return "a macro declares it";
  const auto* record = llvm::dyn_cast<clang::CXXRecordDecl>(&definition);
  return record != nullptr ? obstacle_of_class(*record) : "";
}

/// Of the typedef or variable that the record is defined in, or else of the record.
clang::SourceLocation start_of(const clang::Decl& declaration, const clang::SourceManager& sources) {
  const clang::SourceLocation own = sources.getExpansionLoc(declaration.getBeginLoc());
  const clang::Decl* next = declaration.getNextDeclInContext();
  if (next == nullptr || next->getBeginLoc().isInvalid()) return own;
  const clang::SourceLocation other = sources.getExpansionLoc(next->getBeginLoc());
  return sources.getFileID(other) == sources.getFileID(own) ? std::min(own, other) : own;
}

/// A header cannot be included inside a namespace.
const clang::Decl& outermost_of(const clang::Decl& declaration) {
  const clang::Decl* outermost = &declaration;
  for (const clang::DeclContext* scope = declaration.getLexicalDeclContext(); scope != nullptr;
       scope = scope->getLexicalParent()) {
    if (const auto* space = llvm::dyn_cast<clang::NamespaceDecl>(scope)) outermost = space;
  }
  return *outermost;
}

bool is_flexible(const clang::FieldDecl& field) {
  const auto* array = field.getASTContext().getAsConstantArrayType(field.getType());
  return field.getType()->isIncompleteArrayType() || (array != nullptr && array->isZeroSize());
}

/// Whether it may stand between the fields of an anonymous struct.
bool belongs_to_fields(const clang::Decl& member) {
  const auto* tag = llvm::dyn_cast<clang::TagDecl>(&member);
  return !member.getLangOpts().CPlusPlus || llvm::isa<clang::FieldDecl, clang::IndirectFieldDecl>(member) ||
         (tag != nullptr && (tag->getIdentifier() == nullptr || !tag->isThisDeclarationADefinition()));
}

/// The start of the line, or of the comment lines that lie right above it.
std::size_t line_above_comments(std::string_view text, TokenAt first, TokenAt token) {
  while (token != first && !token->starts_line) --token;
  for (; token != first; --token) {
    const WrittenToken& before = *std::prev(token);
    const bool is_attached =
        std::ranges::count(text.substr(before.end, token->offset - before.end), '\n') <= 1;
    if (before.kind != clang::tok::comment || !before.starts_line || !is_attached) break;
  }
  return text.substr(0, token->offset).find_last_not_of(" \t") + 1;
}

}  // namespace

const std::vector<WrittenToken>& WrapPlaceFinder::tokens_of(clang::FileID file) {
  const auto [known, is_new] = tokens_.try_emplace(file);
  std::vector<WrittenToken>& tokens = known->second;
  if (!is_new) return tokens;
  const clang::SourceManager& sources = context_.getSourceManager();
  clang::Lexer lexer(file, sources.getBufferOrFake(file), sources, context_.getLangOpts());
  lexer.SetCommentRetentionState(true);
  std::vector<int> branches = {0};
  int last_branch = 0;
  bool is_in_directive = false;
  for (clang::Token token; lexer.LexFromRawLexer(token), token.isNot(clang::tok::eof);) {
    const bool names_directive = is_in_directive && tokens.back().starts_line;
    if (token.isAtStartOfLine()) is_in_directive = token.is(clang::tok::hash);
    if (names_directive && is_in_directive && token.is(clang::tok::raw_identifier)) {
      const llvm::StringRef name = token.getRawIdentifier();
      if ((name.starts_with("el") || name == "endif") && branches.size() > 1) branches.pop_back();
      if (name.starts_with("if") || name.starts_with("el")) branches.push_back(++last_branch);
    }
    const std::size_t offset = sources.getFileOffset(token.getLocation());
    tokens.push_back({offset, offset + token.getLength(), token.getKind(), token.isAtStartOfLine(),
                      is_in_directive, branches.back()});
  }
  return tokens;
}

std::string WrapPlaceFinder::find_places(const clang::RecordDecl& definition, extract::WrapPlaces& places) {
  const clang::SourceManager& sources = context_.getSourceManager();
  const clang::FileID file = sources.getFileID(definition.getBraceRange().getBegin());
  const std::vector<WrittenToken>& tokens = tokens_of(file);
  const auto token_at = [&](clang::SourceLocation location) {
    const auto [own_file, offset] = sources.getDecomposedExpansionLoc(location);
    return own_file != file ? tokens.end()
                            : std::ranges::lower_bound(tokens, offset, {}, &WrittenToken::offset);
  };
  std::vector<const clang::Decl*> members;
  std::ranges::copy_if(definition.decls(), std::back_inserter(members),
                       [](const clang::Decl* member) { return !member->isImplicit(); });
  const auto first = std::ranges::find_if(members, [](const auto* each) { return belongs_to_fields(*each); });
  const auto past = std::find_if(first, members.end(), [](const clang::Decl* member) {
    const auto* field = llvm::dyn_cast<clang::FieldDecl>(member);
    return !belongs_to_fields(*member) || (field != nullptr && is_flexible(*field));
  });
  const auto is_plain_field = [](const clang::Decl* member) {
    const auto* field = llvm::dyn_cast<clang::FieldDecl>(member);
    return field != nullptr && !is_flexible(*field);
  };
  if (first == past) return "it has no fields but its tail";
  if (std::any_of(past, members.end(), is_plain_field)) return "other members stand between its fields";

  const auto top = token_at(start_of(outermost_of(definition), sources));
  const auto start = token_at(start_of(definition, sources));
  const auto close = token_at(definition.getBraceRange().getEnd());
  const auto after = past == members.end() ? close : token_at((*past)->getBeginLoc());
  const auto end = std::find_if(close, tokens.end(), [](const WrittenToken& token) {
    return token.kind == clang::tok::semi && !token.is_in_directive;
  });
  auto before =
      token_at(first == members.begin() ? definition.getBraceRange().getBegin() : (*first)->getBeginLoc());
  if (std::ranges::count(std::array{top, start, before, after, end}, tokens.end()) != 0)
    return "its declaration spans several files";
  if (first != members.begin()) {
    for (--before; before->kind == clang::tok::comment;) --before;
  }
  const auto is_in_other_branch = [&](TokenAt token) {
    return token->branch != close->branch || token->is_in_directive;
  };
  if (std::ranges::any_of(std::array{start, before, after, end}, is_in_other_branch))
    return "an `#if` chooses where its fields begin or end";
  const std::string_view text = sources.getBufferData(file);
  places = {line_above_comments(text, tokens.begin(), top), start->offset, before->end, after->offset,
            end->end};
  return {};
}

extract::Declaration WrapPlaceFinder::of(const clang::RecordDecl& definition) {
  const clang::SourceManager& sources = context_.getSourceManager();
  const clang::CharSourceRange range = sources.getExpansionRange(definition.getBraceRange());
  const clang::TypedefNameDecl* alias = definition.getTypedefNameForAnonDecl();
  std::error_code missing;
  extract::Declaration declaration = {
      .name = qualified_name(definition),
      .file = std::filesystem::weakly_canonical(
          std::filesystem::absolute(sources.getFilename(range.getBegin()).str(), missing), missing),
      .spelling = alias != nullptr ? alias->getNameAsString()
                                   : definition.getKindName().str() + ' ' + definition.getNameAsString(),
      .key = key_in(clang::Lexer::getSourceText(range, sources, context_.getLangOpts())),
      .is_packed = definition.hasAttr<clang::PackedAttr>()};
  if (!declaration.key.empty()) return declaration;
  declaration.obstacle = obstacle_of(definition);
  if (declaration.obstacle.empty()) declaration.obstacle = find_places(definition, declaration.places);
  return declaration;
}

}  // namespace memcontract::scan
