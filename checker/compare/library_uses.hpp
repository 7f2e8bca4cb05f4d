// Code of the release that now makes the C library take heap for itself, as a first rand() does.
#pragma once

#include "checker/compare/builds.hpp"

namespace memcontract::compare {

struct NewLibraryUse {
  code::CodeRef call;
  Unknown doubt;
};

std::vector<NewLibraryUse> new_library_uses(const Builds& builds);

}  // namespace memcontract::compare
