#include "checker/extract/scan/written_data.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/CharInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <algorithm>

#include "checker/extract/scan.hpp"

namespace memcontract::scan {
namespace {

/// Sizes and counts, which verdicts need, are small or round. The words of a key are neither.
bool looks_like_a_key(const std::vector<llvm::APInt>& words) {
  const auto could_be_a_size = [](const llvm::APInt& word) {
    constexpr unsigned most_bits_of_a_size = 26;
    constexpr unsigned bits_of_any_size = 13;
    if (word.getBitWidth() > most_bits_of_a_size) return word.getSignificantBits() <= most_bits_of_a_size;
    return word.getSignificantBits() <= bits_of_any_size || word.urem(4) == 0 || word.urem(10) == 0;
  };
  return words.size() > 1 && 2 * std::ranges::count_if(words, could_be_a_size) <= std::ssize(words);
}

/// As `xxd -i` gives a text.
bool spells_a_string(llvm::StringRef bytes, bool has_room_for_a_zero) {
  const llvm::StringRef text = bytes.rtrim('\0');
  return (has_room_for_a_zero || text.size() < bytes.size()) &&
         llvm::all_of(text, [](char c) { return clang::isPrintable(c) || clang::isWhitespace(c); });
}

/// Of a struct that has only bytes for fields.
std::optional<std::string> field_bytes(const llvm::Constant& value) {
  if (!llvm::isa<llvm::ConstantStruct>(value) || value.getNumOperands() < shortest_secret)
    return std::nullopt;
  std::string bytes;
  for (const llvm::Use& field : value.operands()) {
    const auto* byte = llvm::dyn_cast<llvm::ConstantInt>(field);
    if (byte == nullptr || byte->getBitWidth() != 8) return std::nullopt;
    bytes += static_cast<char>(byte->getZExtValue());
  }
  return bytes;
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
  for (enter(&declaration); !pending_.empty();) {
    const auto [statement, owner] = pending_.pop_back_val();
    if (statement != nullptr) visit(*statement, owner);
  }
}

void WrittenData::enter(const clang::Decl* declaration) {
  const Owner owner = declaration->getCanonicalDecl();
  if (!uses_.try_emplace(owner).second) return;
  if (const auto* variable = llvm::dyn_cast<clang::VarDecl>(declaration))
    pending_.emplace_back(variable->getAnyInitializer(), owner);
  const auto* function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
  if (function == nullptr) return;
  pending_.emplace_back(function->getBody(), owner);
  if (const auto* constructor =
          llvm::dyn_cast_or_null<clang::CXXConstructorDecl>(function->getDefinition())) {
    for (const clang::CXXCtorInitializer* initializer : constructor->inits())
      pending_.emplace_back(initializer->getInit(), owner);
  }
}

void WrittenData::follow_if_constant(const clang::ValueDecl* named, Owner owner) {
  const auto* function = llvm::dyn_cast<clang::FunctionDecl>(named);
  if (function != nullptr ? !function->isConstexpr() : !named->getType().isConstant(context_)) return;
  enter(named);
  uses_[owner].constants.insert(named->getCanonicalDecl());
}

void WrittenData::visit(const clang::Stmt& statement, Owner owner) {
  if (const auto* literal = llvm::dyn_cast<clang::StringLiteral>(&statement)) {
    Origins origins;
    tokens_.add_string(*literal, origins);
    add_piece(literal->getBytes(), literal->getCharByteWidth() == 1, origins, owner);
  } else if (const auto* list = llvm::dyn_cast<clang::InitListExpr>(&statement)) {
    add_list(*list, owner);
    pending_.emplace_back(list->getArrayFiller(), owner);
  } else if (const auto* embedded = llvm::dyn_cast<clang::EmbedExpr>(&statement)) {
    add_piece(embedded->getDataStringLiteral()->getBytes(), false, {std::string(extract::any_embedded_file)},
              owner);
  } else if (const auto* reference = llvm::dyn_cast<clang::DeclRefExpr>(&statement)) {
    follow_if_constant(reference->getDecl(), owner);
    for (const clang::TemplateArgumentLoc& argument : reference->template_arguments()) {
      if (argument.getArgument().getKind() == clang::TemplateArgument::Expression)
        pending_.emplace_back(argument.getSourceExpression(), owner);
    }
  } else if (const auto* member = llvm::dyn_cast<clang::MemberExpr>(&statement)) {
    follow_if_constant(member->getMemberDecl(), owner);
  } else if (const auto* construction = llvm::dyn_cast<clang::CXXConstructExpr>(&statement)) {
    follow_if_constant(construction->getConstructor(), owner);
  } else if (const auto* argument = llvm::dyn_cast<clang::CXXDefaultArgExpr>(&statement)) {
    pending_.emplace_back(argument->getExpr(), owner);
  } else if (const auto* initial = llvm::dyn_cast<clang::CXXDefaultInitExpr>(&statement)) {
    pending_.emplace_back(initial->getExpr(), owner);
  } else if (llvm::isa<clang::PredefinedExpr>(statement)) {
    return;  // a function's name is stored anyway
  }
  for (const clang::Stmt* child : statement.children()) pending_.emplace_back(child, owner);
}

void WrittenData::add_list(const clang::InitListExpr& list, Owner owner) {
  const clang::ArrayType* array = context_.getAsArrayType(list.getType());
  if (array == nullptr || !array->getElementType()->isIntegralOrEnumerationType() ||
      list.isStringLiteralInit())
    return;
  const auto bits = static_cast<unsigned>(context_.getTypeSize(array->getElementType()));
  std::vector<llvm::APInt> words;
  std::string bytes;
  for (const clang::Expr* element : list.inits()) {
    clang::Expr::EvalResult result;
    const bool is_constant =
        element != nullptr && !element->isValueDependent() && element->EvaluateAsInt(result, context_);
    append_word(
        bytes, words.emplace_back(is_constant ? result.Val.getInt().extOrTrunc(bits) : llvm::APInt(bits, 0)));
  }
  // One without origins is listed too, so that it is not taken for something that was worked out.
  Origins origins;
  if (bits == 8 || looks_like_a_key(words)) {
    tokens_.add_token(list.getBeginLoc(), origins);
    tokens_.add_strings_under(&list, origins);
    tokens_.add_rows(list, bits == 8 ? shortest_secret : 2, origins);
  }
  add_piece(bytes, bits == 8 && spells_a_string(bytes, list.hasArrayFiller()), origins, owner);
}

void WrittenData::add_piece(llvm::StringRef bytes, bool is_text, const Origins& origins, Owner owner) {
  const llvm::StringRef key = bytes.rtrim('\0');
  if (key.empty()) return;
  const Piece piece = {static_cast<support::Index>(bytes.size()), is_text, origins};
  pieces_[key].merge(piece);
  if (!llvm::isa<clang::VarDecl>(owner) && !llvm::cast<clang::FunctionDecl>(owner)->isConstexpr()) return;
  uses_[owner].pieces[key].merge(piece);
}

void WrittenData::Piece::merge(const Piece& other) {
  length = std::max(length, other.length);
  is_text = is_text && other.is_text;
  origins.insert(other.origins.begin(), other.origins.end());
}

/// What the source did not write as it is may be a part of something that it did, or a few such together.
std::optional<WrittenData::Piece> WrittenData::find(llvm::StringRef bytes, Owner owner) const {
  const llvm::StringRef key = bytes.rtrim('\0');
  if (const auto own = uses_.find(owner); own != uses_.end() && own->second.pieces.contains(key))
    return own->second.pieces.lookup(key);
  if (const auto same = pieces_.find(key); same != pieces_.end()) return same->second;
  if (key.size() < shortest_secret) return std::nullopt;
  Piece joined{.length = static_cast<support::Index>(bytes.size())};
  for (const auto& [own, piece] : pieces_) {
    if (own.size() >= shortest_secret && (key.contains(own) || own.contains(key)))
      joined.merge({.is_text = piece.is_text, .origins = piece.origins});
  }
  return joined.origins.empty() ? std::nullopt : std::optional(joined);
}

/// Bytes that `constexpr` code worked out, as from hex digits, come from all that their variable uses.
Origins WrittenData::origins_of_all_in(Owner variable) const {
  Origins origins;
  llvm::SetVector<Owner> owners;
  owners.insert(variable);
  for (std::size_t next = 0; next < owners.size(); ++next) {
    const auto uses = uses_.find(owners[next]);
    if (uses == uses_.end()) continue;
    owners.insert(uses->second.constants.begin(), uses->second.constants.end());
    // A library's own tables, such as of digits, make nothing private.
    if (next > 0 && files_.path(owners[next]->getLocation()).system) continue;
    for (const auto& [bytes, piece] : uses->second.pieces)
      origins.insert(piece.origins.begin(), piece.origins.end());
  }
  if (const clang::Expr* initializer = llvm::cast<clang::VarDecl>(variable)->getAnyInitializer())
    tokens_.add_rows(*initializer, shortest_secret, origins);
  return origins;
}

void WrittenData::move_stored_bytes_to_literals(llvm::Function& function) {
  for (const std::vector<llvm::StoreInst*>& run : runs_of_stores(function)) {
    std::string bytes;
    for (const llvm::StoreInst* store : run)
      append_word(bytes, llvm::cast<llvm::ConstantInt>(store->getValueOperand())->getValue());
    if (find(bytes, nullptr).value_or(Piece()).origins.empty()) continue;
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

std::optional<WrittenData::Piece> WrittenData::piece_of(const llvm::Constant& value, const std::string& bytes,
                                                        Owner owner) const {
  const auto whole = [&](Origins origins) {
    return Piece{static_cast<support::Index>(bytes.size()), spells_a_string(bytes, false),
                 std::move(origins)};
  };
  if (llvm::isa<llvm::ConstantStruct>(value) && field_bytes(value)) {
    if (owner == nullptr) return std::nullopt;
    // Fields that a variable's own file fills in are settings.
    Origins origins = origins_of_all_in(owner);
    origins.erase(files_.path(owner->getLocation()).name);
    return whole(std::move(origins));
  }
  if (auto piece = find(bytes, owner)) return piece;
  const auto* data = llvm::dyn_cast<llvm::ConstantDataSequential>(&value);
  const bool is_of_bytes = data == nullptr || data->getElementByteSize() == 1;
  return owner != nullptr && is_of_bytes ? std::optional(whole(origins_of_all_in(owner))) : std::nullopt;
}

void WrittenData::add_parts(const llvm::Constant& value, std::uint64_t offset, const Variable& variable,
                            std::vector<code::DataPart>& parts) const {
  const llvm::DataLayout& layout = variable.layout;
  std::optional<std::string> bytes = array_bytes(value, layout);
  if (!bytes) bytes = field_bytes(value);
  if (bytes) {
    const std::optional<Piece> piece = piece_of(value, *bytes, variable.owner);
    if (!piece || piece->origins.empty()) return;
    const std::size_t length = std::min<std::size_t>(piece->length, bytes->size());
    const std::size_t text = piece->is_text ? std::min(bytes->find('\0'), bytes->size()) : 0;
    const auto add_part = [&](std::size_t first, std::size_t end, bool is_text) {
      parts.push_back({.offset = static_cast<support::Index>(offset + first),
                       .length = static_cast<support::Index>(end - first),
                       .is_text = is_text,
                       .files = {piece->origins.begin(), piece->origins.end()}});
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
              variable, parts);
  }
}

std::vector<code::DataPart> WrittenData::parts_of(const llvm::GlobalVariable& variable,
                                                  const clang::VarDecl* declaration) const {
  std::vector<code::DataPart> parts;
  add_parts(*variable.getInitializer(), 0,
            {variable.getParent()->getDataLayout(),
             declaration != nullptr ? declaration->getCanonicalDecl() : nullptr},
            parts);
  return parts;
}

}  // namespace memcontract::scan
