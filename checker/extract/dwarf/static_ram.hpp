// The RAM that a linked program takes before it runs. It needs symbols, and no debug information.
#pragma once

#include <filesystem>
#include <set>

#include "checker/model/snapshot.hpp"

namespace memcontract::extract {

struct LinkedRam {
  model::StaticRam ram;
  std::set<std::string> sources;  ///< the base names of the source files that the symbol tables name
};

/// The sum over the files. Throws InputError for one that cannot be read.
LinkedRam read_static_ram(const std::vector<std::filesystem::path>& files);

}  // namespace memcontract::extract
