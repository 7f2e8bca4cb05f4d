#include "checker/extract/scan/written_data.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/CharInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <map>

#include "checker/code/private_data.hpp"
#include "checker/extract/scan.hpp"

namespace memcontract::scan {
namespace {

/// Fewer bytes than this are no secret, and turn up by chance.
constexpr std::size_t shortest_secret = 4;

/// A key that is written as words fills them. Sizes and counts, which verdicts need, do not.
bool fills_its_words(const std::vector<llvm::APInt>& words) {
  const auto is_full = [](const llvm::APInt& word) { return word.getNumSignBits() <= 4; };
  return words.size() >= shortest_secret && 2 * std::ranges::count_if(words, is_full) > std::ssize(words);
}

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

void append_word(std::string& bytes, const llvm::APInt& word) {
  bytes.append(reinterpret_cast<const char*>(word.getRawData()), word.getBitWidth() / 8);
}

/// Of an array of integers. Clang gives one that ends in many zeros as a packed struct of its pieces.
std::optional<std::string> array_bytes(const llvm::Constant& value, const llvm::DataLayout& layout) {
  if (const auto* data = llvm::dyn_cast<llvm::ConstantDataSequential>(&value))
    return data->getRawDataValues().str();
  const auto* pieces = llvm::dyn_cast<llvm::ConstantStruct>(&value);
  if (pieces == nullptr || !pieces->getType()->isPacked() || !pieces->getType()->isLiteral())
    return std::nullopt;
  const llvm::Type* zeros = pieces->getType()->elements().back();
  if (!zeros->isArrayTy()) return std::nullopt;
  std::string bytes;
  for (unsigned i = 0; i + 1 < pieces->getNumOperands(); ++i) {
    const auto* word = llvm::dyn_cast<llvm::ConstantInt>(pieces->getOperand(i));
    if (word == nullptr || word->getType() != zeros->getArrayElementType()) return std::nullopt;
    append_word(bytes, word->getValue());
  }
  bytes.resize(layout.getTypeAllocSize(value.getType()));
  return pieces->getOperand(pieces->getNumOperands() - 1)->isNullValue() ? std::optional(bytes)
                                                                         : std::nullopt;
}

/// The runs of stores of constants, all of one width, that nothing but address arithmetic lies between.
std::vector<std::vector<llvm::StoreInst*>> runs_of_stores(llvm::Function& function) {
  std::vector<std::vector<llvm::StoreInst*>> runs(1);
  for (llvm::BasicBlock& block : function) {
    for (llvm::Instruction& instruction : block) {
      if (llvm::isa<llvm::GetElementPtrInst>(instruction)) continue;
      auto* store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
      const auto* word =
          store != nullptr ? llvm::dyn_cast<llvm::ConstantInt>(store->getValueOperand()) : nullptr;
      const bool is_of_run = word != nullptr && word->getBitWidth() % 8 == 0;
      const auto& last = runs.back();
      if (!last.empty() && (!is_of_run || last.back()->getValueOperand()->getType() != word->getType()))
        runs.emplace_back();
      if (is_of_run) runs.back().push_back(store);
    }
  }
  std::erase_if(runs, [](const auto& run) { return run.size() < shortest_secret; });
  return runs;
}

}  // namespace

void WrittenData::add(const clang::Decl& declaration) {
  std::vector<const clang::Stmt*> pending;
  for (enter(&declaration, pending); !pending.empty();) {
    const clang::Stmt* statement = pending.back();
    pending.pop_back();
    if (statement != nullptr) visit(*statement, pending);
  }
}

void WrittenData::enter(const clang::Decl* declaration, std::vector<const clang::Stmt*>& pending) {
  if (!entered_.insert(declaration->getCanonicalDecl()).second) return;
  if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration))
    pending.push_back(variable->getAnyInitializer());
  const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
  if (function == nullptr) return;
  pending.push_back(function->getBody());
  if (const auto* constructor =
          llvm::dyn_cast_or_null<clang::CXXConstructorDecl>(function->getDefinition())) {
    for (const clang::CXXCtorInitializer* initializer : constructor->inits())
      pending.push_back(initializer->getInit());
  }
}

void WrittenData::visit(const clang::Stmt& statement, std::vector<const clang::Stmt*>& pending) {
  const auto enter_if_constant = [&](const clang::ValueDecl* named) {
    const auto* function = llvm::dyn_cast<clang::FunctionDecl>(named);
    if (function != nullptr ? function->isConstexpr() : named->getType().isConstant(context_))
      enter(named, pending);
  };
  if (const auto* literal = llvm::dyn_cast<clang::StringLiteral>(&statement)) {
    add_string(*literal);
  } else if (const auto* list = llvm::dyn_cast<clang::InitListExpr>(&statement)) {
    add_list(*list);
    pending.push_back(list->getArrayFiller());
  } else if (const auto* embedded = llvm::dyn_cast<clang::EmbedExpr>(&statement)) {
    add_piece(embedded->getDataStringLiteral()->getBytes(), false, {std::string(extract::any_embedded_file)});
  } else if (const auto* reference = llvm::dyn_cast<clang::DeclRefExpr>(&statement)) {
    enter_if_constant(reference->getDecl());
  } else if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(&statement)) {
    enter_if_constant(member->getMemberDecl());
  } else if (const auto* construction = llvm::dyn_cast<clang::CXXConstructExpr>(&statement)) {
    enter_if_constant(construction->getConstructor());
  } else if (const auto* argument = llvm::dyn_cast<clang::CXXDefaultArgExpr>(&statement)) {
    pending.push_back(argument->getExpr());
  } else if (const auto* initial = llvm::dyn_cast<clang::CXXDefaultInitExpr>(&statement)) {
    pending.push_back(initial->getExpr());
  } else if (llvm::isa<clang::PredefinedExpr>(statement)) {
    return;  // a function's name is stored anyway
  }
  pending.insert(pending.end(), statement.child_begin(), statement.child_end());
}

std::string WrittenData::file_of(clang::SourceLocation location) const {
  const std::string& name = files_.path(location).name;
  return name.empty() || name.ends_with(extract::macros_file_ending) ? std::string(code::command_line) : name;
}

/// Such as the `"u"` that PRIu32 adds to a format, which a compiler or its headers define.
bool WrittenData::is_format_letter(clang::SourceLocation spelling) const {
  const clang::SourceManager& sources = context_.getSourceManager();
  const std::string_view line = files_.written_at(
      spelling.getLocWithOffset(1 - static_cast<int>(sources.getSpellingColumnNumber(spelling))));
  const std::string_view token = files_.written_at(spelling);
  return token.starts_with('"') && token.find('"', 1) <= shortest_secret &&
         (files_.path(spelling).system || line.starts_with("#define __"));
}

void WrittenData::add_origins(clang::SourceLocation token, Files& files) const {
  const clang::SourceManager& sources = context_.getSourceManager();
  if (token.isInvalid()) return;
  const clang::SourceLocation spelling = sources.getSpellingLoc(token);
  if (sources.isWrittenInScratchSpace(spelling)) return add_origins_of_made_token(token, files);
  files.insert(file_of(token.isMacroID() && is_format_letter(spelling) ? token : spelling));
}

/// A token that `#` or `##` made has lost its sources, as in `STRING(PASSWORD)`. They are among the macros
/// that were expanded just before it.
void WrittenData::add_origins_of_made_token(clang::SourceLocation token, Files& files) const {
  constexpr int most_expansions = 1024;
  const clang::SourceManager& sources = context_.getSourceManager();
  const std::string made =
      letters_of(llvm::StringRef(files_.written_at(token)).take_until([](char c) { return c == '\0'; }));
  const clang::CharSourceRange use = sources.getExpansionRange(token);
  files.insert(file_of(use.getBegin()));
  clang::FileID entry = sources.getFileID(token);
  for (int count = 0; count < most_expansions && entry.isValid(); ++count) {
    const clang::SourceLocation start = sources.getComposedLoc(entry, 0);
    if (start.isMacroID() ? !files_.contains(use.getAsRange(), start)
                          : !sources.isWrittenInScratchSpace(start))
      break;
    const clang::SourceLocation spelling = sources.getSpellingLoc(start);
    if (!sources.isWrittenInScratchSpace(spelling)) {
      const std::string text = letters_of(files_.written_at(start).substr(0, sources.getFileIDSize(entry)));
      const bool is_all_of_it = !files_.path(spelling).system && (made == text || made == "0x" + text);
      const bool begins_in_it = text.size() >= shortest_secret &&
                                made.find(text.substr(0, 2 * shortest_secret)) != std::string::npos;
      if (is_all_of_it || begins_in_it) files.insert(file_of(spelling));
    }
    entry = sources.getFileID(start.getLocWithOffset(-1));
  }
}

void WrittenData::add_string(const clang::StringLiteral& literal) {
  Files files;
  for (unsigned i = 0; i < literal.getNumConcatenated(); ++i) add_origins(literal.getStrTokenLoc(i), files);
  // Clang makes a string of what `#embed` gives an array.
  if (files.empty() || files_.written_at(literal.getBeginLoc()).starts_with("#"))
    files.emplace(extract::any_embedded_file);
  add_piece(literal.getBytes(), literal.getCharByteWidth() == 1, files);
}

/// The files in which several of a list's numbers are written. `true` is written once, however often it is
/// used.
void WrittenData::add_origins_of_numbers(const clang::InitListExpr& list, Files& files) const {
  const clang::SourceManager& sources = context_.getSourceManager();
  std::vector<clang::SourceLocation> tokens;
  add_numbers(&list, tokens);
  llvm::DenseSet<clang::SourceLocation> in_macros;
  std::map<std::string, std::size_t> counts;
  for (const clang::SourceLocation token : tokens) {
    if (token.isMacroID() && !in_macros.insert(sources.getSpellingLoc(token)).second) continue;
    if (token.isFileID() && files.contains(files_.path(token).name)) continue;
    Files own;
    add_origins(token, own);
    for (const std::string& file : own) {
      if (++counts[file] == shortest_secret) files.insert(file);
    }
  }
}

/// A list that merely names a few numbers from elsewhere, as `{CONFIG_SMALL, CONFIG_LARGE}` does, is not from
/// there.
void WrittenData::add_list(const clang::InitListExpr& list) {
  const clang::ArrayType* array = context_.getAsArrayType(list.getType());
  if (array == nullptr || !array->getElementType()->isIntegralOrEnumerationType() ||
      list.isStringLiteralInit())
    return;
  const auto bits = static_cast<unsigned>(context_.getTypeSize(array->getElementType()));
  std::vector<llvm::APInt> words;
  bool is_text = bits == 8;
  for (const clang::Expr* element : list.inits()) {
    clang::Expr::EvalResult result;
    const bool is_constant =
        element != nullptr && !element->isValueDependent() && element->EvaluateAsInt(result, context_);
    words.push_back(is_constant ? result.Val.getInt().extOrTrunc(bits) : llvm::APInt(bits, 0));
    is_text = is_text && is_constant &&
              (words.back().isZero() || llvm::isa<clang::CharacterLiteral>(element->IgnoreParenCasts()));
  }
  if (bits != 8 && !fills_its_words(words)) return;
  Files files;
  add_origins(list.getBeginLoc(), files);
  add_origins_of_numbers(list, files);
  std::string bytes;
  for (const llvm::APInt& word : words) append_word(bytes, word);
  add_piece(bytes, is_text, files);
}

void WrittenData::add_piece(llvm::StringRef bytes, bool is_text, const Files& files) {
  const llvm::StringRef key = bytes.rtrim('\0');
  if (key.empty()) return;
  Piece& piece = pieces_[key];
  piece.length = std::max<support::Index>(piece.length, bytes.size());
  piece.is_text = piece.is_text && is_text;
  piece.files.insert(files.begin(), files.end());
}

/// What the source did not write as it is was worked out from something that it did, as by `constexpr`.
std::optional<WrittenData::Piece> WrittenData::find(llvm::StringRef bytes) const {
  const llvm::StringRef key = bytes.rtrim('\0');
  if (const auto same = pieces_.find(key); same != pieces_.end()) return same->second;
  if (key.size() < shortest_secret) return std::nullopt;
  Piece joined{.length = static_cast<support::Index>(bytes.size())};
  for (const auto& [own, piece] : pieces_) {
    const bool is_related = own.size() >= shortest_secret && (key.contains(own) || own.contains(key));
    if (!is_related) continue;
    joined.is_text = joined.is_text && piece.is_text;
    joined.files.insert(piece.files.begin(), piece.files.end());
  }
  return joined.files.empty() ? std::nullopt : std::optional(joined);
}

void WrittenData::move_stored_bytes_to_literals(llvm::Function& function) {
  for (const std::vector<llvm::StoreInst*>& run : runs_of_stores(function)) {
    std::string bytes;
    for (const llvm::StoreInst* store : run)
      append_word(bytes, llvm::cast<llvm::ConstantInt>(store->getValueOperand())->getValue());
    if (!find(bytes)) continue;
    llvm::Constant* value =
        llvm::ConstantDataArray::getRaw(bytes, run.size(), run.front()->getValueOperand()->getType());
    auto* literal = new llvm::GlobalVariable(*function.getParent(), value->getType(), /*isConstant=*/true,
                                             llvm::GlobalValue::PrivateLinkage, value, ".stored");
    for (unsigned i = 0; i < run.size(); ++i) {
      llvm::IRBuilder<> builder(run[i]);
      run[i]->setOperand(0, builder.CreateLoad(run[i]->getValueOperand()->getType(),
                                               builder.CreateConstGEP2_32(value->getType(), literal, 0, i)));
    }
  }
}

void WrittenData::add_parts(const llvm::Constant& value, std::uint64_t offset, const llvm::DataLayout& layout,
                            std::vector<code::DataPart>& parts) const {
  if (const std::optional<std::string> bytes = array_bytes(value, layout)) {
    const std::optional<Piece> piece = find(*bytes);
    if (!piece) return;
    const std::size_t length = std::min<std::size_t>(piece->length, bytes->size());
    const std::size_t text = piece->is_text ? std::min(bytes->find('\0'), bytes->size()) : 0;
    const auto add_part = [&](std::size_t first, std::size_t end, bool is_text) {
      parts.push_back({.offset = static_cast<support::Index>(offset + first),
                       .length = static_cast<support::Index>(end - first),
                       .is_text = is_text,
                       .files = {piece->files.begin(), piece->files.end()}});
    };
    if (text > 0) add_part(0, text, true);
    if (bytes->find_first_not_of('\0', text) != std::string::npos)
      add_part(piece->is_text ? text + 1 : 0, length, false);
    return;
  }
  if (!llvm::isa<llvm::ConstantAggregate>(value)) return;
  auto* record = llvm::dyn_cast<llvm::StructType>(value.getType());
  for (unsigned i = 0; i < value.getNumOperands(); ++i) {
    const llvm::Constant& element = *value.getAggregateElement(i);
    add_parts(element,
              offset + (record != nullptr ? layout.getStructLayout(record)->getElementOffset(i)
                                          : i * layout.getTypeAllocSize(element.getType())),
              layout, parts);
  }
}

std::vector<code::DataPart> WrittenData::parts_of(const llvm::GlobalVariable& variable) const {
  std::vector<code::DataPart> parts;
  add_parts(*variable.getInitializer(), 0, variable.getParent()->getDataLayout(), parts);
  return parts;
}

}  // namespace memcontract::scan
