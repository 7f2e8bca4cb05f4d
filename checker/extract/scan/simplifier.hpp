// The few LLVM passes that make clang's IR readable: variables become values, and empty blocks go.
//
// Nothing is inlined, since a site must stay on its line, and LLVM is told of no library function, since it
// would delete a malloc() together with its free().
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Passes/PassBuilder.h>

#include "checker/extract/scan/place_names.hpp"

namespace memcontract::scan {

/// The most times that a loop's `test` block can decide to stay in it.
struct LoopLimit {
  llvm::Value* count = nullptr;
  const llvm::BasicBlock* test = nullptr;
};

/// A function's shape after simplifying. It is valid until the next function is simplified.
struct Shape {
  const llvm::DominatorTree& dominators;
  const llvm::LoopInfo& loops;
  llvm::DenseMap<const llvm::Loop*, LoopLimit> limits;
};

/// Makes each label whose address is taken a number, and each computed goto a switch on it. It must come
/// before anything is lowered, since tables of such labels are variables.
void number_labels(llvm::Function& function);

class Simplifier {
 public:
  explicit Simplifier(llvm::Module& module);

  /// Turns coroutines into plain functions that allocate their frames.
  void lower_coroutines();
  Shape simplify(llvm::Function& function, PlaceNames& places);

 private:
  llvm::DenseMap<const llvm::Loop*, LoopLimit> find_limits(llvm::Function& function);

  llvm::Module& module_;
  llvm::PassBuilder builder_;
  llvm::LoopAnalysisManager loop_analyses_;
  llvm::FunctionAnalysisManager analyses_;
  llvm::CGSCCAnalysisManager component_analyses_;
  llvm::ModuleAnalysisManager module_analyses_;
  llvm::FunctionPassManager passes_;
};

}  // namespace memcontract::scan
