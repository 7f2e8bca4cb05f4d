#include "checker/extract/scan/function_lowering.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/CodeGen/Analysis.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstVisitor.h>
#include <llvm/IR/Module.h>

#include <algorithm>

#include "checker/extract/scan/body_rewriter.hpp"
#include "checker/extract/scan/intrinsic_lowering.hpp"
#include "checker/extract/scan/wide_integers.hpp"

namespace memcontract::scan {
namespace {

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
    if (const auto computed = writer_.compute(llvm::cast<llvm::Operator>(instruction)))
      return writer_.define(&instruction, {*computed});
    const std::optional<Scalars> words = lower_wide_integer(instruction, writer_);
    writer_.define(&instruction, words ? *words : lower_real(instruction, writer_));
  }

  void visitAllocaInst(llvm::AllocaInst& slot) {
    const int bits = writer_.pointer_bits;
    const llvm::DataLayout& layout = writer_.unit.layout;
    if (slot.isStaticAlloca()) {
      const std::uint64_t bytes = slot.getAllocationSize(layout)->getKnownMinValue();
      return writer_.define(&slot, {writer_.emit(Op::stack_slot, bits, {}, bytes)});
    }
    const support::Index count = writer_.resize(writer_.scalar(slot.getArraySize()), bits);
    const support::Index each = writer_.constant(bits, layout.getTypeAllocSize(slot.getAllocatedType()));
    writer_.define(&slot,
                   {writer_.emit(Op::stack_slot, bits, {writer_.emit(Op::multiply, bits, {count, each})})});
  }

  void visitLoadInst(llvm::LoadInst& load) {
    if (is_cut_short(load.getType())) writer_.emit(Op::opaque, 1);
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
    if (is_cut_short(store.getValueOperand()->getType())) writer_.emit(Op::opaque, 1);
    const support::Index address = writer_.scalar(store.getPointerOperand());
    const Scalars values = writer_.scalars(store.getValueOperand());
    const auto parts = writer_.parts_of(store.getValueOperand()->getType());
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const support::Index at = writer_.offset_by(address, parts[i].offset);
      writer_.emit({.op = Op::store,
                    .is_volatile = store.isVolatile(),
                    .value = parts.size() == 1 ? places_.of_access(store) : 0},
                   {at, values[i]});
    }
  }

  /// Clang leaves it to the back end on AVR, where the arguments lie one after the other.
  void visitVAArgInst(llvm::VAArgInst& argument) {
    const auto parts = writer_.parts_of(argument.getType());
    if (writer_.pointer_bits != 16 || parts.size() != 1) return visitInstruction(argument);
    const support::Index list = writer_.scalar(argument.getPointerOperand());
    const support::Index next = writer_.emit({.op = Op::load, .bits = 16, .is_pointer = true}, {list});
    writer_.emit(Op::store, 0, {list, writer_.offset_by(next, std::max(parts[0].bits, 16) / 8)});
    writer_.define(&argument, {writer_.emit({.op = Op::load,
                                             .bits = static_cast<std::uint8_t>(parts[0].bits),
                                             .is_pointer = parts[0].is_pointer},
                                            {next})});
  }

  support::Index load_field(const llvm::Instruction& access, int bits, support::Index address) {
    return writer_.emit(
        {.op = Op::load, .bits = static_cast<std::uint8_t>(bits), .value = places_.of_access(access)},
        {address});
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
    const support::Index old = load_field(update, bits, address);
    if (const auto op = ops.find(update.getOperation()); op != ops.end()) {
      value = writer_.emit(op->second, bits, {old, value});
    } else if (update.getOperation() != Kind::Xchg) {
      value = writer_.emit(Op::opaque, bits);
    }
    writer_.emit({.op = Op::store, .value = places_.of_access(update)}, {address, value});
    writer_.define(&update, {old});
  }

  void visitAtomicCmpXchgInst(llvm::AtomicCmpXchgInst& exchange) {
    const support::Index address = writer_.scalar(exchange.getPointerOperand());
    const support::Index wanted = writer_.scalar(exchange.getNewValOperand());
    const support::Index old = load_field(exchange, writer_.bits_of(wanted), address);
    const support::Index matches =
        writer_.emit(Op::equal, 1, {old, writer_.scalar(exchange.getCompareOperand())});
    writer_.emit({.op = Op::store, .value = places_.of_access(exchange)},
                 {address, writer_.choose(matches, wanted, old)});
    writer_.define(&exchange, {old, matches});
  }

  void visitICmpInst(llvm::ICmpInst& test) {
    if (test.getType()->isVectorTy() || writer_.is_too_wide(test.getOperand(0)->getType()))
      return writer_.define(&test, writer_.unknown(test.getType()));
    const support::Index left = writer_.scalar(test.getOperand(0));
    writer_.define(&test, {writer_.compare(test.getPredicate(), left, writer_.scalar(test.getOperand(1)))});
  }

  void visitSelectInst(llvm::SelectInst& choice) {
    const support::Index condition = writer_.resize(writer_.scalar(choice.getCondition()), 1);
    Scalars values = writer_.scalars(choice.getTrueValue());
    const Scalars others = writer_.scalars(choice.getFalseValue());
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = writer_.choose(condition, values[i], others[i]);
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
      refused_assembly(call);
    } else if (callee != nullptr && callee->isIntrinsic()) {
      writer_.define(&call, lower_intrinsic(call, writer_));
    } else {
      writer_.define(&call, call.isInlineAsm() ? inline_assembly(call) : plain_call(call));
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

  /// The library holds the exception in flight, and says which of a pad's types catches it.
  void visitLandingPadInst(llvm::LandingPadInst& pad) {
    Scalars types = {writer_.constant(32, pad.getNumClauses())};
    for (unsigned i = 0; i < pad.getNumClauses(); ++i)
      types.push_back(pad.isCatch(i) ? writer_.scalar(pad.getClause(i))
                                     : writer_.constant(writer_.pointer_bits, 0));
    const support::Index exception = writer_.call("memcontract_exception", writer_.pointer_bits, {});
    writer_.define(&pad, {exception, writer_.call("memcontract_catching_type", 32, types)});
  }

  void visitResumeInst(llvm::ResumeInst& resume) {
    writer_.call("memcontract_resume", 0, {writer_.scalar(resume.getValue())});
    writer_.emit(Op::unreachable, 0);
  }

  /// The assembly of a naked function returns by itself.
  void visitUnreachableInst(llvm::UnreachableInst& end) {
    const llvm::Function& function = *end.getFunction();
    if (!function.hasFnAttribute(llvm::Attribute::Naked)) return branch_anywhere(end);
    Scalars results;
    for (const ScalarPart& part : writer_.parts_of(function.getReturnType()))
      results.push_back(assembly("its result", part.bits, {}));
    writer_.emit(Op::leave, 0, results);
  }

  void visitReturnInst(llvm::ReturnInst& exit) {
    const llvm::Value* result = exit.getReturnValue();
    writer_.emit(Op::leave, 0, result != nullptr ? writer_.scalars(result) : Scalars());
  }
  // NOLINTEND(readability-identifier-naming)

 private:
  [[nodiscard]] bool is_cut_short(llvm::Type* type) const {
    return !type->isIntegerTy() && writer_.is_too_wide(type);
  }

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
                                       .is_real = argument.getType()->isFloatingPointTy(),
                                       .value = symbol_.parameters.size()}));
        const std::uint64_t copied =
            argument.hasByValAttr()
                ? writer_.unit.layout.getTypeAllocSize(argument.getParamByValType()).getFixedValue()
                : 0;
        symbol_.parameters.push_back(
            {.name = std::move(name), .copied_bytes = static_cast<support::Index>(copied)});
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

  support::Index assembly(std::string text, int bits, llvm::ArrayRef<support::Index> inputs) {
    text = without_quoted_text(std::move(text));
    if (symbol_.assembly.empty() || symbol_.assembly.back() != text)
      symbol_.assembly.push_back(std::move(text));
    return writer_.emit(Op::opaque, bits, inputs, symbol_.assembly.size());
  }

  Scalars inline_assembly(const llvm::CallBase& call) {
    const auto& statement = llvm::cast<llvm::InlineAsm>(*call.getCalledOperand());
    Scalars inputs;
    for (const llvm::Value* argument : call.args()) inputs.append(writer_.scalars(argument));
    const auto parts = writer_.parts_of(call.getType());
    // `asm("" : "+r"(x))` and `asm("" ::: "memory")` only speak to the optimiser.
    const bool passes_input_on = parts.size() == 1 && inputs.size() == 1;
    if (statement.getAsmString().empty() && parts.empty()) return {};
    if (statement.getAsmString().empty() && passes_input_on)
      return {writer_.resize(inputs[0], parts[0].bits)};
    const std::string text = statement.getAsmString() + " : " + statement.getConstraintString();
    if (parts.empty()) assembly(text, 1, inputs);
    Scalars outputs;
    for (const ScalarPart& part : parts) outputs.push_back(assembly(text, part.bits, inputs));
    return outputs;
  }

  /// The marker is given the count of outputs, the text, each output's address, and the inputs.
  void refused_assembly(const llvm::CallBase& marker) {
    const auto first_input = 2 + llvm::cast<llvm::ConstantInt>(marker.getArgOperand(0))->getZExtValue();
    llvm::StringRef text;
    llvm::getConstantStringInfo(marker.getArgOperand(1), text);
    Scalars inputs;
    for (const llvm::Value* input : llvm::drop_begin(marker.args(), first_input))
      inputs.append(writer_.scalars(input));
    if (first_input == 2) assembly(text.str(), 1, inputs);
    for (unsigned i = 2; i < first_input; ++i) {
      const auto* slot = llvm::dyn_cast<llvm::AllocaInst>(marker.getArgOperand(i));
      const auto parts =
          slot != nullptr ? writer_.parts_of(slot->getAllocatedType()) : decltype(writer_.parts_of({})){};
      const support::Index value = assembly(text.str(), parts.empty() ? 8 : parts.front().bits, inputs);
      writer_.emit(Op::store, 0, {writer_.scalar(marker.getArgOperand(i)), value});
    }
  }

  /// A function copies the structs that it takes by value, but it cannot know of those among its `...`.
  Scalars argument_scalars(const llvm::CallBase& call, unsigned number) {
    if (!call.isByValArgument(number) || number < call.getFunctionType()->getNumParams())
      return writer_.scalars(call.getArgOperand(number));
    const support::Index address = writer_.scalar(call.getArgOperand(number));
    const std::uint64_t bytes = writer_.unit.layout.getTypeAllocSize(call.getParamByValType(number));
    const int word_bits = call.getParamAlign(number).valueOrOne() >= 8 ? 64 : writer_.pointer_bits;
    Scalars words;
    for (std::uint64_t offset = 0; offset < bytes; offset += word_bits / 8)
      words.push_back(writer_.emit(Op::load, word_bits, {writer_.offset_by(address, offset)}));
    return words;
  }

  Scalars plain_call(const llvm::CallBase& call) {
    llvm::SmallVector<support::Index> operands = {writer_.scalar(call.getCalledOperand())};
    for (unsigned i = 0; i < call.arg_size(); ++i) {
      operands.append(argument_scalars(call, i));
      if (call.isIndirectCall() && call.getArgOperand(i)->getType()->isFloatingPointTy())
        writer_.mark_real(operands.back());
    }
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
