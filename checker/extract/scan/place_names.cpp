#include "checker/extract/scan/place_names.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/RecordLayout.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Operator.h>

#include "checker/extract/scan/source_files.hpp"

namespace memcontract::scan {
namespace {

/// Where LLVM merges two loads, it drops all metadata but that of a few kinds. Only BPF uses this one.
constexpr unsigned label_kind = llvm::LLVMContext::MD_preserve_access_index;

/// Null unless it reads or writes memory.
const llvm::Value* address_used_by(const llvm::Instruction& access) {
  if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(access)) return access.getOperand(0);
  return llvm::getLoadStorePointerOperand(&access);
}

/// An anonymous struct or union goes by the name of the record around it.
std::string owner_name(const clang::RecordDecl& record) {
  const auto* outer = llvm::dyn_cast<clang::RecordDecl>(record.getParent());
  const std::string name = qualified_name(record);
  return name.empty() && outer != nullptr ? owner_name(*outer) : name;
}

}  // namespace

PlaceNames::PlaceNames(const clang::ASTContext& context, const llvm::Module& module,
                       std::vector<code::Place>& places)
    : context_(context), layout_(module.getDataLayout()), places_(places) {}

support::Index PlaceNames::add(const code::Place& place) {
  const auto [entry, added] = known_.try_emplace(place, places_.size());
  if (added) places_.push_back(place);
  return entry->second;
}

/// The innermost field at an offset. IR does not show which member of a named union is meant.
std::optional<code::Place> PlaceNames::field_at(clang::QualType type, std::uint64_t offset) const {
  const clang::RecordDecl* record = type->getBaseElementTypeUnsafe()->getAsRecordDecl();
  if (record == nullptr || !record->isCompleteDefinition() || record->isInvalidDecl()) return std::nullopt;
  if (record->isUnion() && !record->isAnonymousStructOrUnion()) return std::nullopt;
  const clang::ASTRecordLayout& layout = context_.getASTRecordLayout(record);
  if (type->isArrayType() && !layout.getSize().isZero()) offset %= layout.getSize().getQuantity();
  const clang::FieldDecl* found = nullptr;
  std::uint64_t start = 0;
  for (const clang::FieldDecl* field : record->fields()) {
    const std::uint64_t at = layout.getFieldOffset(field->getFieldIndex()) / 8;
    if (at > offset || field->isZeroSize(context_) || (found != nullptr && at == start)) continue;
    found = field;
    start = at;
  }
  if (found == nullptr) return std::nullopt;
  auto place = field_at(found->getType(), offset - start);
  if (!place)
    return code::Place{owner_name(*record) + '.' + found->getNameAsString(),
                       static_cast<support::Index>(start)};
  if (found->isAnonymousStructOrUnion()) place->offset += start;
  return place;
}

support::Index PlaceNames::virtual_slot(std::int64_t slot) {
  return add({"virtual function " + std::to_string(slot)});
}

support::Index PlaceNames::in_variable(const llvm::GlobalVariable& variable, std::uint64_t offset) {
  const clang::VarDecl* declaration = variables_.lookup(&variable);
  if (declaration == nullptr) return 0;
  return add(field_at(declaration->getType(), offset).value_or(code::Place{qualified_name(*declaration)}));
}

support::Index PlaceNames::of_address(const llvm::Value* address) {
  std::uint64_t offset = 0;
  while (const auto* step = llvm::dyn_cast<llvm::GEPOperator>(address)) {
    llvm::APInt distance(layout_.getIndexTypeSizeInBits(step->getType()), 0);
    const bool is_fixed = step->accumulateConstantOffset(layout_, distance);
    // Clang gives this name to the address of a slot in a virtual table.
    if (is_fixed && step->getName().starts_with("vfn"))
      return virtual_slot(distance.getSExtValue() / layout_.getPointerSize());
    if (is_fixed) offset += distance.getZExtValue();
    const clang::RecordDecl* record = records_.lookup(step->getSourceElementType());
    if (record != nullptr && is_fixed && step->getNumIndices() > 1) {
      const auto [entry, added] = known_fields_.try_emplace({step->getSourceElementType(), offset}, 0);
      const auto field = added ? field_at(context_.getRecordType(record), offset) : std::nullopt;
      return field ? entry->second = add(*field) : entry->second;
    }
    address = step->getPointerOperand();
  }
  const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(address);
  return variable != nullptr ? in_variable(*variable, offset) : 0;
}

void PlaceNames::label(llvm::Function& function) {
  llvm::LLVMContext& context = function.getContext();
  for (llvm::Instruction& instruction : llvm::instructions(function)) {
    const llvm::Value* address = address_used_by(instruction);
    const support::Index place = address != nullptr ? of_access(instruction) : 0;
    if (place == 0) continue;
    auto* number = llvm::ConstantInt::get(llvm::Type::getInt32Ty(context), place);
    instruction.setMetadata(label_kind, llvm::MDNode::get(context, llvm::ConstantAsMetadata::get(number)));
  }
}

support::Index PlaceNames::of_access(const llvm::Instruction& access) {
  const llvm::MDNode* label = access.getMetadata(label_kind);
  if (label == nullptr) return of_address(address_used_by(access));
  return llvm::mdconst::extract<llvm::ConstantInt>(label->getOperand(0))->getZExtValue();
}

}  // namespace memcontract::scan
