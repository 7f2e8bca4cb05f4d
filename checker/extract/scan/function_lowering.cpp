#include "checker/extract/scan/function_lowering.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/CodeGen/Analysis.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstVisitor.h>
#include <llvm/IR/Module.h>

#include <algorithm>

#include "checker/extract/scan/body_rewriter.hpp"

namespace memcontract::scan {
namespace {

using code::Native;
using code::Op;

/// The `visit` names are those that LLVM's visitor calls.
// NOLINTBEGIN(readability-identifier-naming)
class FunctionLowering : public llvm::InstVisitor<FunctionLowering> {
 public:
  FunctionLowering(const Shape& shape, const UnitTables& unit, PlaceNames& places, code::Symbol& symbol)
      : shape_(shape), places_(places), symbol_(symbol), writer_(unit, symbol) {}

  void run(llvm::Function& function) {
    add_parameters(function);
    const llvm::ReversePostOrderTraversal<llvm::Function*> order(&function);
    for (const llvm::BasicBlock* block : order) blocks_.try_emplace(block, blocks_.size());
    number_loops();
    writer_.line = symbol_.line;
    for (llvm::BasicBlock* block : order) add_block(*block);
    fill_phis();
    add_loops();
    writer_.finish();
    for (code::Block& block : symbol_.blocks) block.first = writer_.final_index(block.first);
    for (code::Loop& loop : symbol_.loops) {
      if (loop.limit != support::no_index) loop.limit = writer_.final_index(loop.limit);
    }
  }

  void visitInstruction(llvm::Instruction& instruction) {
    if (instruction.isTerminator()) return branch_anywhere(instruction);
    const auto computed = writer_.compute(llvm::cast<llvm::Operator>(instruction));
    writer_.define(&instruction, computed ? Scalars{*computed} : native(instruction));
  }

  void visitAllocaInst(llvm::AllocaInst& slot) {
    const auto bytes = slot.getAllocationSize(writer_.unit.layout);
    writer_.define(&slot, {writer_.emit(Op::stack_slot, writer_.pointer_bits, {},
                                        bytes ? bytes->getKnownMinValue() : 0)});
  }

  void visitLoadInst(llvm::LoadInst& load) {
    const support::Index address = writer_.scalar(load.getPointerOperand());
    const auto parts = writer_.parts_of(load.getType());
    Scalars values;
    for (const ScalarPart& part : parts) {
      const support::Index at = writer_.offset_by(address, part.offset);
      values.push_back(writer_.emit({.op = Op::load,
                                     .bits = static_cast<std::uint8_t>(part.bits),
                                     .is_pointer = part.is_pointer,
                                     .is_volatile = load.isVolatile(),
                                     .value = parts.size() == 1 ? places_.of_access(load) : 0},
                                    {at}));
    }
    writer_.define(&load, values);
  }

  void visitStoreInst(llvm::StoreInst& store) {
    const support::Index address = writer_.scalar(store.getPointerOperand());
    const Scalars values = writer_.scalars(store.getValueOperand());
    const auto parts = writer_.parts_of(store.getValueOperand()->getType());
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const support::Index at = writer_.offset_by(address, parts[i].offset);
      writer_.emit(Op::store, 0, {at, values[i]}, parts.size() == 1 ? places_.of_access(store) : 0);
    }
  }

  void visitAtomicRMWInst(llvm::AtomicRMWInst& update) {
    using Kind = llvm::AtomicRMWInst;
    static const std::map<Kind::BinOp, Op> ops = {{Kind::Add, Op::add},
                                                  {Kind::Sub, Op::subtract},
                                                  {Kind::And, Op::bit_and},
                                                  {Kind::Or, Op::bit_or},
                                                  {Kind::Xor, Op::bit_xor}};
    const support::Index address = writer_.scalar(update.getPointerOperand());
    support::Index value = writer_.scalar(update.getValOperand());
    const int bits = writer_.bits_of(value);
    const support::Index old = writer_.emit(Op::load, bits, {address});
    if (const auto op = ops.find(update.getOperation()); op != ops.end()) {
      value = writer_.emit(op->second, bits, {old, value});
    } else if (update.getOperation() != Kind::Xchg) {
      value = writer_.emit(Op::opaque, bits);
    }
    writer_.emit(Op::store, 0, {address, value});
    writer_.define(&update, {old});
  }

  void visitAtomicCmpXchgInst(llvm::AtomicCmpXchgInst& exchange) {
    const support::Index address = writer_.scalar(exchange.getPointerOperand());
    const support::Index wanted = writer_.scalar(exchange.getNewValOperand());
    const support::Index old = writer_.emit(Op::load, writer_.bits_of(wanted), {address});
    const support::Index matches =
        writer_.emit(Op::equal, 1, {old, writer_.scalar(exchange.getCompareOperand())});
    writer_.emit(Op::store, 0, {address, choose(matches, wanted, old)});
    writer_.define(&exchange, {old, matches});
  }

  void visitICmpInst(llvm::ICmpInst& test) {
    if (test.getType()->isVectorTy()) return writer_.define(&test, writer_.unknown(test.getType()));
    const support::Index left = writer_.scalar(test.getOperand(0));
    writer_.define(&test, {compare(test.getPredicate(), left, writer_.scalar(test.getOperand(1)))});
  }

  void visitSelectInst(llvm::SelectInst& choice) {
    const support::Index condition = writer_.resize(writer_.scalar(choice.getCondition()), 1);
    Scalars values = writer_.scalars(choice.getTrueValue());
    const Scalars others = writer_.scalars(choice.getFalseValue());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = choose(condition, values[i], others[i]);
    writer_.define(&choice, values);
  }

  void visitPHINode(llvm::PHINode& phi) {
    llvm::SmallVector<support::Index> operands;
    for (const llvm::BasicBlock* from : phi.blocks()) {
      if (blocks_.contains(from)) operands.append({blocks_[from], 0});
    }
    Scalars values;
    for (const ScalarPart& part : writer_.parts_of(phi.getType()))
      values.push_back(writer_.emit(Op::phi, part.bits, operands));
    writer_.define(&phi, values);
    phis_.push_back(&phi);
  }

  void visitExtractValueInst(llvm::ExtractValueInst& part) {
    const Scalars whole = writer_.scalars(part.getAggregateOperand());
    const auto* first =
        whole.begin() + llvm::ComputeLinearIndex(part.getOperand(0)->getType(), part.getIndices());
    writer_.define(&part, Scalars(first, first + writer_.parts_of(part.getType()).size()));
  }

  void visitInsertValueInst(llvm::InsertValueInst& insertion) {
    Scalars whole = writer_.scalars(insertion.getAggregateOperand());
    std::ranges::copy(writer_.scalars(insertion.getInsertedValueOperand()),
                      whole.begin() + llvm::ComputeLinearIndex(insertion.getType(), insertion.getIndices()));
    writer_.define(&insertion, whole);
  }

  void visitCallBase(llvm::CallBase& call) {
    const llvm::Function* callee = call.getCalledFunction();
    if (callee != nullptr && callee->getName() == size_marker) {
      const auto step = llvm::cast<llvm::ConstantInt>(call.getArgOperand(0))->getZExtValue();
      writer_.define(&call, {writer_.resize(writer_.formula(step), 64)});
    } else if (callee != nullptr && callee->getName() == opaque_marker) {
      for (const llvm::Value* output : llvm::drop_begin(call.args())) store_opaque(output);
    } else if (callee != nullptr && callee->isIntrinsic()) {
      writer_.define(&call, intrinsic(call));
    } else {
      writer_.define(&call, call.isInlineAsm() ? writer_.unknown(call.getType()) : plain_call(call));
    }
    if (const auto* invoke = llvm::dyn_cast<llvm::InvokeInst>(&call)) {
      branch_on(writer_.emit(Op::raised, 1), invoke->getUnwindDest(), invoke->getNormalDest());
    } else if (call.isTerminator()) {
      branch_anywhere(call);
    }
  }

  void visitBranchInst(llvm::BranchInst& branch) {
    if (branch.isUnconditional()) return branch_anywhere(branch);
    branch_on(writer_.scalar(branch.getCondition()), branch.getSuccessor(0), branch.getSuccessor(1));
  }

  void visitSwitchInst(llvm::SwitchInst& choice) {
    llvm::SmallVector<support::Index> operands = {writer_.scalar(choice.getCondition()),
                                                  blocks_[choice.getDefaultDest()]};
    for (const auto& option : choice.cases())
      operands.append({writer_.scalar(option.getCaseValue()), blocks_[option.getCaseSuccessor()]});
    writer_.emit(Op::branch, 0, operands);
  }

  void visitReturnInst(llvm::ReturnInst& exit) {
    const llvm::Value* result = exit.getReturnValue();
    writer_.emit(Op::leave, 0, result != nullptr ? writer_.scalars(result) : Scalars());
  }
  // NOLINTEND(readability-identifier-naming)

 private:
  void add_parameters(const llvm::Function& function) {
    for (const llvm::Argument& argument : function.args()) {
      Scalars values;
      const auto parts = writer_.parts_of(argument.getType());
      for (const ScalarPart& part : parts) {
        std::string name = argument.getName().split(".coerce").first.str();
        if (argument.hasStructRetAttr()) name = "return";
        if (parts.size() > 1) name += '[' + std::to_string(values.size()) + ']';
        values.push_back(writer_.emit({.op = Op::parameter,
                                       .bits = static_cast<std::uint8_t>(part.bits),
                                       .is_pointer = part.is_pointer,
                                       .value = symbol_.parameters.size()}));
        symbol_.parameters.push_back({.name = std::move(name)});
      }
      writer_.define(&argument, values);
    }
  }

  void number_loops() {
    loops_[nullptr] = support::no_index;
    for (const llvm::Loop* loop : shape_.loops.getLoopsInPreorder())
      loops_.try_emplace(loop, loops_.size() - 1);
  }

  void add_block(llvm::BasicBlock& block) {
    const llvm::DomTreeNode* above = shape_.dominators.getNode(&block)->getIDom();
    symbol_.blocks.push_back({.first = writer_.executed_count(),
                              .dominator = above != nullptr ? blocks_[above->getBlock()] : 0,
                              .loop = loops_[shape_.loops.getLoopFor(&block)]});
    for (llvm::Instruction& instruction : block) {
      const llvm::DebugLoc& location = instruction.getDebugLoc();
      if (location && location.getLine() != 0) writer_.line = location.getLine();
      visit(instruction);
    }
  }

  void fill_phis() {
    for (const llvm::PHINode* phi : phis_) {
      const Scalars own = writer_.scalars(phi);
      support::Index position = 1;
      for (unsigned i = 0; i < phi->getNumIncomingValues(); ++i) {
        if (!blocks_.contains(phi->getIncomingBlock(i))) continue;
        const Scalars incoming = writer_.scalars(phi->getIncomingValue(i));
        for (std::size_t part = 0; part < own.size(); ++part)
          writer_.set_operand(own[part], position, incoming[part]);
        position += 2;
      }
    }
  }

  void add_loops() {
    for (const llvm::Loop* loop : shape_.loops.getLoopsInPreorder()) {
      llvm::SmallVector<llvm::BasicBlock*> exits;
      loop->getExitBlocks(exits);
      const auto is_failure = [](const llvm::BasicBlock* exit) {
        return exit->isLandingPad() || llvm::isa<llvm::UnreachableInst>(exit->getTerminator());
      };
      const LoopLimit limit = shape_.limits.lookup(loop);
      const llvm::DebugLoc start = loop->getStartLoc();
      symbol_.loops.push_back(
          {.header = blocks_[loop->getHeader()],
           .outer = loops_[loop->getParentLoop()],
           .limit = limit.count != nullptr ? writer_.scalar(limit.count) : support::no_index,
           .test = limit.test != nullptr ? blocks_[limit.test] : 0,
           .line = start ? start.getLine() : symbol_.line,
           .endless = std::ranges::all_of(exits, is_failure)});
    }
  }

  support::Index choose(support::Index condition, support::Index if_true, support::Index if_false) {
    return writer_.emit(Op::select, writer_.bits_of(if_true), {condition, if_true, if_false});
  }

  support::Index compare(llvm::CmpInst::Predicate predicate, support::Index left, support::Index right) {
    using Test = llvm::ICmpInst;
    const bool is_negated = predicate == Test::ICMP_NE || Test::isLE(predicate) || Test::isGE(predicate);
    if (Test::isGT(predicate) || Test::isLE(predicate)) std::swap(left, right);
    const Op op = Test::isEquality(predicate) ? Op::equal
                  : Test::isSigned(predicate) ? Op::signed_less
                                              : Op::less;
    const support::Index test = writer_.emit(op, 1, {left, right});
    return is_negated ? writer_.negate(test) : test;
  }

  void branch_on(support::Index condition, const llvm::BasicBlock* if_true,
                 const llvm::BasicBlock* if_false) {
    writer_.emit(Op::branch, 0, {condition, blocks_[if_false], writer_.constant(1, 1), blocks_[if_true]});
  }

  /// Ends a block that has one successor, none, or several of which it is unknown which is taken.
  void branch_anywhere(const llvm::Instruction& last) {
    if (last.getNumSuccessors() == 0) {
      writer_.emit(Op::unreachable, 0);
    } else if (last.getNumSuccessors() == 1) {
      writer_.emit(Op::jump, 0, {blocks_[last.getSuccessor(0)]});
    } else {
      llvm::SmallVector<support::Index> operands = {writer_.emit(Op::undefined, 16),
                                                    blocks_[last.getSuccessor(0)]};
      for (unsigned i = 1; i < last.getNumSuccessors(); ++i)
        operands.append({writer_.constant(16, i), blocks_[last.getSuccessor(i)]});
      writer_.emit(Op::branch, 0, operands);
    }
  }

  void store_opaque(const llvm::Value* address) {
    const auto* slot = llvm::dyn_cast<llvm::AllocaInst>(address);
    const auto parts =
        slot != nullptr ? writer_.parts_of(slot->getAllocatedType()) : decltype(writer_.parts_of({})){};
    const support::Index value = writer_.emit(Op::opaque, parts.empty() ? 8 : parts.front().bits);
    writer_.emit(Op::store, 0, {writer_.scalar(address), value});
  }

  Scalars plain_call(const llvm::CallBase& call) {
    llvm::SmallVector<support::Index> operands = {writer_.scalar(call.getCalledOperand())};
    for (const llvm::Value* argument : call.args()) operands.append(writer_.scalars(argument));
    const auto signature = call.getOperandBundle(llvm::LLVMContext::OB_kcfi);
    const auto parts = writer_.parts_of(call.getType());
    const ScalarPart first = parts.empty() ? ScalarPart{} : parts.front();
    const support::Index made = writer_.emit(
        {.op = Op::call,
         .bits = static_cast<std::uint8_t>(first.bits),
         .is_pointer = first.is_pointer,
         .value = signature ? llvm::cast<llvm::ConstantInt>(signature->Inputs[0])->getZExtValue() : 0},
        operands);
    Scalars values(parts.size(), made);
    for (std::size_t i = 1; i < parts.size(); ++i)
      values[i] = writer_.emit(Op::result, parts[i].bits, {made}, i);
    return values;
  }

  Scalars checked_arithmetic(const llvm::WithOverflowInst& call) {
    const support::Index left = writer_.scalar(call.getLHS());
    const support::Index right = writer_.scalar(call.getRHS());
    const int bits = writer_.bits_of(left);
    if (call.getBinaryOp() == llvm::Instruction::Mul) {
      const Op test = call.isSigned() ? Op::signed_multiply_overflows : Op::multiply_overflows;
      return {writer_.emit(Op::multiply, bits, {left, right}), writer_.emit(test, 1, {left, right})};
    }
    const bool adds = call.getBinaryOp() == llvm::Instruction::Add;
    const support::Index value = writer_.emit(adds ? Op::add : Op::subtract, bits, {left, right});
    const Op less = call.isSigned() ? Op::signed_less : Op::less;
    const support::Index moved_back =
        adds ? writer_.emit(less, 1, {value, left}) : writer_.emit(less, 1, {left, value});
    if (!call.isSigned()) return {value, moved_back};
    const support::Index is_negative = writer_.emit(Op::signed_less, 1, {right, writer_.constant(bits, 0)});
    return {value, writer_.emit(Op::bit_xor, 1, {moved_back, is_negative})};
  }

  /// On x86-64 a `va_list` first counts the registers that are used up; elsewhere it is just a pointer.
  void start_variadic(const llvm::CallBase& call) {
    support::Index list = writer_.scalar(call.getArgOperand(0));
    if (call.getModule()->getTargetTriple().starts_with("x86_64")) {
      writer_.emit(Op::store, 0, {list, writer_.constant(32, 48)});
      writer_.emit(Op::store, 0, {writer_.offset_by(list, 4), writer_.constant(32, 176)});
      list = writer_.offset_by(list, 8);
    }
    writer_.emit(Op::store, 0, {list, writer_.emit(Op::variadic_area, writer_.pointer_bits)});
  }

  void call_library(const char* name, support::Index destination, support::Index source,
                    support::Index length) {
    const support::Index callee = writer_.address(writer_.unit.library_function(name));
    writer_.emit(Op::call, 0, {callee, destination, source, writer_.resize(length, writer_.pointer_bits)});
  }

  support::Index native(Native kind, const llvm::Instruction& instruction,
                        llvm::ArrayRef<support::Index> operands) {
    const int bits = writer_.parts_of(instruction.getType()).front().bits;
    return writer_.emit(Op::native, bits, operands, static_cast<std::uint64_t>(kind));
  }

  Scalars intrinsic(const llvm::CallBase& call) {
    const auto argument = [&](unsigned number) { return writer_.scalar(call.getArgOperand(number)); };
    if (call.getType()->isVectorTy()) return writer_.unknown(call.getType());
    if (const auto* checked = llvm::dyn_cast<llvm::WithOverflowInst>(&call))
      return checked_arithmetic(*checked);
    if (const auto* extreme = llvm::dyn_cast<llvm::MinMaxIntrinsic>(&call)) {
      const support::Index left = argument(0);
      const support::Index right = argument(1);
      return {choose(compare(extreme->getPredicate(), left, right), left, right)};
    }
    if (llvm::isa<llvm::MemIntrinsic>(call)) {
      const std::array arguments = {argument(0), argument(1), argument(2)};
      call_library(llvm::isa<llvm::MemSetInst>(call) ? "memset" : "memmove", arguments[0], arguments[1],
                   arguments[2]);
      return {};
    }
    switch (call.getIntrinsicID()) {
      case llvm::Intrinsic::abs: {
        const support::Index value = argument(0);
        const support::Index zero = writer_.constant(writer_.bits_of(value), 0);
        const support::Index negated = writer_.emit(Op::subtract, writer_.bits_of(value), {zero, value});
        return {choose(writer_.emit(Op::signed_less, 1, {value, zero}), negated, value)};
      }
      case llvm::Intrinsic::ctlz:
        return {writer_.emit(Op::leading_zeros, writer_.bits_of(argument(0)), {argument(0)})};
      case llvm::Intrinsic::cttz:
        return {native(Native::trailing_zeros, call, {argument(0)})};
      case llvm::Intrinsic::ctpop:
        return {native(Native::count_ones, call, {argument(0)})};
      case llvm::Intrinsic::bswap:
        return {native(Native::byte_swap, call, {argument(0)})};
      case llvm::Intrinsic::vastart:
        start_variadic(call);
        return {};
      case llvm::Intrinsic::vacopy: {
        const bool is_x86_64 = call.getModule()->getTargetTriple().starts_with("x86_64");
        const std::array lists = {argument(0), argument(1)};
        call_library("memmove", lists[0], lists[1],
                     writer_.constant(8, is_x86_64 ? 24 : writer_.pointer_bits / 8));
        return {};
      }
      default:
        return writer_.unknown(call.getType());
    }
  }

  /// Floating point, as far as `float` and `double` go. A NaN is taken for a number like any other.
  Scalars native(const llvm::Instruction& instruction) {
    using Kind = llvm::Instruction;
    static const std::map<unsigned, Native> kinds = {
        {Kind::FAdd, Native::float_add},      {Kind::FSub, Native::float_subtract},
        {Kind::FMul, Native::float_multiply}, {Kind::FDiv, Native::float_divide},
        {Kind::FPExt, Native::float_resize},  {Kind::FPTrunc, Native::float_resize},
        {Kind::SIToFP, Native::from_signed},  {Kind::UIToFP, Native::from_unsigned},
        {Kind::FPToSI, Native::to_signed},    {Kind::FPToUI, Native::to_unsigned},
        {Kind::FCmp, Native::float_less}};
    const auto is_plain = [](const llvm::Type* type) {
      return type->isFloatTy() || type->isDoubleTy() ||
             (type->isIntegerTy() && type->getIntegerBitWidth() <= 64);
    };
    const auto kind = kinds.find(instruction.getOpcode());
    if (kind == kinds.end() || !is_plain(instruction.getType()) ||
        !is_plain(instruction.getOperand(0)->getType()))
      return writer_.unknown(instruction.getType());
    llvm::SmallVector<support::Index, 2> operands;
    for (const llvm::Value* operand : instruction.operands()) operands.push_back(writer_.scalar(operand));
    const auto* test = llvm::dyn_cast<llvm::FCmpInst>(&instruction);
    if (test == nullptr) return {native(kind->second, instruction, operands)};
    // The three low bits of a predicate say whether it holds for equal, for greater and for less.
    support::Index holds = writer_.constant(1, 0);
    const auto add_case = [&](unsigned bit, Native relation, support::Index left, support::Index right) {
      if ((test->getPredicate() & bit) != 0)
        holds = writer_.emit(Op::bit_or, 1, {holds, native(relation, instruction, {left, right})});
    };
    add_case(1, Native::float_equal, operands[0], operands[1]);
    add_case(2, Native::float_less, operands[1], operands[0]);
    add_case(4, Native::float_less, operands[0], operands[1]);
    return {holds};
  }

  const Shape& shape_;
  PlaceNames& places_;
  code::Symbol& symbol_;
  SymbolWriter writer_;
  llvm::DenseMap<const llvm::BasicBlock*, support::Index> blocks_;
  llvm::DenseMap<const llvm::Loop*, support::Index> loops_;
  std::vector<const llvm::PHINode*> phis_;
};

}  // namespace

void lower_function(llvm::Function& function, const Shape& shape, const UnitTables& unit, PlaceNames& places,
                    code::Symbol& symbol) {
  FunctionLowering(shape, unit, places, symbol).run(function);
}

}  // namespace memcontract::scan
