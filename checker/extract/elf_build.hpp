// The types of a build that is already compiled. DWARF says neither which folder was the project nor which
// headers were the toolchain's, so both are told from the paths.
#pragma once

#include <future>
#include <set>

#include "checker/extract/dwarf/types.hpp"
#include "checker/extract/measure.hpp"

namespace memcontract::extract {

struct ElfBuild {
  model::Abi abi;
  std::vector<DebugType> types;
  std::vector<model::Problem> problems;
};

/// Reads `request.elf`. Throws InputError for a file that cannot be read, or if none describes a type.
ElfBuild read_elf_build(const MeasureRequest& request);

/// Where the ELF files show that they were not built from the sources as they are now. `compiled` names the
/// files of the compile database.
std::vector<model::Problem> elf_disagreements(const MeasureRequest& request, std::future<ElfBuild> reading,
                                              const model::Snapshot& sources,
                                              const std::set<std::string>& compiled);

}  // namespace memcontract::extract
