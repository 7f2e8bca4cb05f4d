#include "checker/extract/scan/simplifier.hpp"

#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include <algorithm>

#include "checker/extract/scan/body_rewriter.hpp"

namespace memcontract::scan {
namespace {

/// Markers move to the start of the function, where they are plainly the same in every round of a loop.
/// Intrinsics that only advise an optimiser get the answers that an optimiser would give last.
void settle_calls(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
    if (callee == nullptr) continue;
    llvm::Value* answer = nullptr;
    switch (callee->getIntrinsicID()) {
      case llvm::Intrinsic::expect:
      case llvm::Intrinsic::expect_with_probability:
      case llvm::Intrinsic::threadlocal_address:
      case llvm::Intrinsic::launder_invariant_group:
        answer = call->getArgOperand(0);
        break;
      case llvm::Intrinsic::is_constant:
        answer = llvm::ConstantInt::getFalse(call->getType());
        break;
      case llvm::Intrinsic::objectsize:
        answer = llvm::Constant::getAllOnesValue(call->getType());
        break;
      default:
        if (callee->getName() == size_marker && call != &function.front().front())
          call->moveBefore(&function.front().front());
        continue;
    }
    call->replaceAllUsesWith(answer);
    call->eraseFromParent();
  }
}

bool makes_calls(const llvm::Loop* loop) {
  return std::ranges::any_of(loop->blocks(), [](const llvm::BasicBlock* block) {
    return std::any_of(block->begin(), block->end(), [](const llvm::Instruction& instruction) {
      return llvm::isa<llvm::CallBase>(instruction) && !llvm::isa<llvm::IntrinsicInst>(instruction);
    });
  });
}

}  // namespace

void number_labels(llvm::Function& function) {
  llvm::DenseMap<const llvm::BasicBlock*, llvm::ConstantInt*> numbers;
  llvm::IntegerType* word = function.getParent()->getDataLayout().getIntPtrType(function.getContext());
  for (llvm::BasicBlock& block : function) {
    llvm::BlockAddress* address = llvm::BlockAddress::lookup(&block);
    if (address == nullptr) continue;
    llvm::ConstantInt* number = llvm::ConstantInt::get(word, numbers.size() + 1);
    numbers[&block] = number;
    address->replaceAllUsesWith(llvm::ConstantExpr::getIntToPtr(number, address->getType()));
    address->destroyConstant();
  }
  for (llvm::BasicBlock& block : function) {
    auto* jump = llvm::dyn_cast_or_null<llvm::IndirectBrInst>(block.getTerminator());
    if (jump == nullptr) continue;
    auto* nowhere = llvm::BasicBlock::Create(function.getContext(), "", &function);
    llvm::IRBuilder<>(nowhere).CreateUnreachable();
    llvm::IRBuilder<> builder(jump);
    llvm::SwitchInst* choice =
        builder.CreateSwitch(builder.CreatePtrToInt(jump->getAddress(), word), nowhere);
    for (llvm::BasicBlock* label : jump->successors()) {
      llvm::ConstantInt* number = numbers.lookup(label);
      if (number != nullptr && choice->findCaseValue(number) == choice->case_default()) {
        choice->addCase(number, label);
      } else {
        label->removePredecessor(&block, /*KeepOneInputPHIs=*/true);
      }
    }
    jump->eraseFromParent();
  }
}

Simplifier::Simplifier(llvm::Module& module) : module_(module) {
  analyses_.registerPass([&] {
    llvm::TargetLibraryInfoImpl library{llvm::Triple(module.getTargetTriple())};
    library.disableAllFunctions();
    return llvm::TargetLibraryAnalysis(library);
  });
  builder_.registerModuleAnalyses(module_analyses_);
  builder_.registerCGSCCAnalyses(component_analyses_);
  builder_.registerFunctionAnalyses(analyses_);
  builder_.registerLoopAnalyses(loop_analyses_);
  builder_.crossRegisterProxies(loop_analyses_, analyses_, component_analyses_, module_analyses_);
  passes_.addPass(llvm::EarlyCSEPass());
  passes_.addPass(llvm::SimplifyCFGPass());
}

void Simplifier::lower_coroutines() {
  if (module_.getFunction("llvm.coro.id") == nullptr) return;
  builder_.buildO0DefaultPipeline(llvm::OptimizationLevel::O0).run(module_, module_analyses_);
  module_analyses_.clear();
}

Shape Simplifier::simplify(llvm::Function& function, PlaceNames& places) {
  analyses_.clear();
  settle_calls(function);
  analyses_.invalidate(function, llvm::SROAPass(llvm::SROAOptions::ModifyCFG).run(function, analyses_));
  // Addresses that went through a variable show now, and that of a first field is about to be folded away.
  places.label(function);
  passes_.run(function, analyses_);
  auto limits = find_limits(function);
  return {.dominators = analyses_.getResult<llvm::DominatorTreeAnalysis>(function),
          .loops = analyses_.getResult<llvm::LoopAnalysis>(function),
          .limits = std::move(limits)};
}

/// Only a loop that calls something can allocate, so only such a loop is counted.
llvm::DenseMap<const llvm::Loop*, LoopLimit> Simplifier::find_limits(llvm::Function& function) {
  llvm::DenseMap<const llvm::Loop*, LoopLimit> limits;
  if (std::ranges::none_of(analyses_.getResult<llvm::LoopAnalysis>(function), makes_calls)) return limits;
  analyses_.invalidate(function, llvm::LoopSimplifyPass().run(function, analyses_));
  auto& evolution = analyses_.getResult<llvm::ScalarEvolutionAnalysis>(function);
  llvm::SCEVExpander expander(evolution, module_.getDataLayout(), "limit", /*PreserveLCSSA=*/false);
  expander.disableCanonicalMode();
  for (const llvm::Loop* loop : analyses_.getResult<llvm::LoopAnalysis>(function).getLoopsInPreorder()) {
    llvm::BasicBlock* before = loop->getLoopPreheader();
    if (before == nullptr || !makes_calls(loop)) continue;
    llvm::SmallVector<llvm::BasicBlock*> tests;
    loop->getExitingBlocks(tests);
    for (const llvm::BasicBlock* test : tests) {
      const llvm::SCEV* count = evolution.getExitCount(loop, test);
      if (llvm::isa<llvm::SCEVCouldNotCompute>(count) ||
          !expander.isSafeToExpandAt(count, before->getTerminator()))
        continue;
      if (!limits.contains(loop) || llvm::isa<llvm::SCEVConstant>(count))
        limits[loop] = {expander.expandCodeFor(count, count->getType(), before->getTerminator()), test};
    }
  }
  return limits;
}

}  // namespace memcontract::scan
