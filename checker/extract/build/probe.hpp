// Layouts from the firmware's own compiler. clang is silently wrong on too many (packed forward
// declarations, atomics, over-aligned bit-fields), and assertions neither reach bit-fields and local types
// nor give the right number. So the compiler writes DWARF for the file's types, and that is what gets
// reported.
#pragma once

#include "checker/extract/build/toolchain.hpp"
#include "checker/extract/dwarf/types.hpp"

namespace memcontract::extract {

struct Probe {
  DebugTypes types;
  Words inputs;  ///< every file that the compiler read
  std::string preprocessed;
};

/// Defined while we read a file: the macros then let an oversize struct compile, so that it can be explained.
constexpr const char* checker_macro = "-DMEMCONTRACT_CHECKER=1";

/// The types that a file sees, with the padding of `plain_keys` switched off. Throws CompilerError.
/// `spellings` is a guess at how C++ source names them, one a line. A complete one saves a compilation.
Probe probe_layouts(const Compilation& compilation, const Toolchain& toolchain, const Words& plain_keys,
                    const std::string& spellings, SourcePaths& paths);

/// Compiles the file as the build does, for the text that -fcallgraph-info writes. Throws CompilerError.
std::string probe_call_graph(const Compilation& compilation, const Toolchain& toolchain);

/// Throws CompilerError unless the file passes as in the real build: with its warnings and all assertions.
void require_compiles_as_built(const Compilation& compilation);

/// Throws CompilerError unless the whole file compiles, function bodies included.
void require_compiles(const Compilation& compilation, const Toolchain& toolchain);

}  // namespace memcontract::extract
