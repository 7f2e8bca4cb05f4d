// The worst-case stack of entry points, over the frames of all files.
#pragma once

#include "checker/extract/code/frames.hpp"
#include "checker/extract/measure.hpp"

namespace memcontract {

struct UnitFrames {
  const Frames* frames = nullptr;
  const UnitCode* code = nullptr;
  bool link_time = false;  ///< built with -flto, so these frames are not the ones that run
};

/// One for each function that `request.stack` names, by name.
std::vector<Stack> find_stacks(const std::vector<UnitFrames>& units, const MeasureRequest& request,
                               const Abi& abi);

}  // namespace memcontract
