// The worst-case stack of entry points, over the frames of all files.
#pragma once

#include "checker/extract/measure.hpp"
#include "checker/extract/stack/frames.hpp"

namespace memcontract::extract {

/// A function as its source has it, which a compiled frame is traced back to.
struct SourceFunction {
  std::string name;
  std::string file;
  support::Index line = 0;
  bool is_local = false;          ///< other files cannot call this copy
  bool pushes_arguments = false;  ///< it is variadic, or takes an aggregate by value
};

struct UnitFrames {
  const Frames* frames = nullptr;
  std::vector<SourceFunction> functions;
  bool link_time = false;  ///< built with -flto, so these frames are not the ones that run
};

/// One for each function that `request.stack` names, by name.
std::vector<model::Stack> find_stacks(const std::vector<UnitFrames>& units, const MeasureRequest& request,
                                      const model::Abi& abi);

}  // namespace memcontract::extract
