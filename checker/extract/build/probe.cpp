#include "checker/extract/build/probe.hpp"

#include <fmt/core.h>

#include "checker/extract/build/line_markers.hpp"
#include "checker/extract/build/probe_source.hpp"
#include "checker/extract/dwarf/file.hpp"
#include "checker/support/files.hpp"

namespace memcontract {
namespace {

Words source_flags(const Compilation& compilation, const Words& more) {
  Words flags = compilation.preprocessor;
  flags.insert(flags.end(), more.begin(), more.end());
  flags.insert(flags.end(), {checker_macro, "-w", "-x", compilation.language(), compilation.file});
  return flags;
}

/// Compiles preprocessed text and reads its DWARF.
class ProbeCompiler {
 public:
  ProbeCompiler(const Compilation& compilation, const Toolchain& toolchain, SourcePaths& paths)
      : compilation_(compilation), toolchain_(toolchain), paths_(paths) {}

  DebugTypes compile(std::string_view text, Words flags) {
    const fs::path source = folder_.path() / (compilation_.cxx ? "probe.ii" : "probe.i");
    const fs::path object = folder_.path() / "probe.o";
    write_file(source, text);
    // DWARF 4 is asked for by name: avr-gcc 5 answers a plain -g with STABS.
    flags.insert(flags.end(), {"-gdwarf-4", "-fno-eliminate-unused-debug-types", "-w", "-c", "-o", object,
                               "-x", compilation_.cxx ? "c++-cpp-output" : "cpp-output", source});
    if (compilation_.cxx) {
      flags.insert(flags.end(), {"-fno-access-control",
                                 toolchain_.clang ? "-fstandalone-debug" : "-femit-class-debug-always"});
    }
    if (toolchain_.clang) flags.emplace_back("-ferror-limit=0");
    run_compiler(compilation_, flags);
    return read_debug_file(object, paths_);
  }

  DebugTypes compile_c(const std::string& text) {
    try {
      return compile(probe_source(text), {"-O0"});
    } catch (const CompilerError&) {
      // A kept body may need the optimiser, or a function whose body went. The file as it is decides.
      return compile_named(text);
    }
  }

  /// Compiles twice: first for the names of the types, templates included, and then with a marker for each.
  DebugTypes compile_named(const std::string& text) {
    const Words flags = compilation_.cxx ? Words{"-O0"} : Words{};
    DebugTypes plain = compile(text, flags);
    Words names = plain.spellings;
    while (!names.empty()) {
      std::string marked = text + "\n# 1 \"<marker>\"\n";
      for (std::size_t i = 0; i < names.size(); ++i) marked += alignment_marker(names[i], i) + '\n';
      try {
        return compile(marked, flags);
      } catch (const CompilerError& error) {
        // Not every name in DWARF can be written in source. Such a type keeps its derived alignment.
        std::size_t line = 0;
        const auto refused = [&](const std::string&) {
          return error.diagnostics.find(fmt::format("<marker>:{}:", ++line)) != std::string::npos;
        };
        if (std::erase_if(names, refused) == 0) break;
      }
    }
    return plain;
  }

 private:
  const Compilation& compilation_;
  const Toolchain& toolchain_;
  SourcePaths& paths_;
  TemporaryFolder folder_;
};

}  // namespace

Probe probe_layouts(const Compilation& compilation, const Toolchain& toolchain, const Words& plain_keys,
                    SourcePaths& paths) {
  Words flags{"-E"};
  if (!toolchain.clang) flags.emplace_back("-ftrack-macro-expansion=0");
  for (const std::string& key : plain_keys) flags.push_back(fmt::format("-DMEMCONTRACT_PLAIN_{}=1", key));
  if (!plain_keys.empty()) {
    // The firmware may assert its padded sizes itself.
    flags.push_back(
        fmt::format("-D{0}(...)={0}(1, \"\")", compilation.cxx ? "static_assert" : "_Static_assert"));
  }
  auto [text, inputs] = resolve_line_markers(run_compiler(compilation, source_flags(compilation, flags)), compilation.folder);

  ProbeCompiler compiler(compilation, toolchain, paths);
  return {compilation.cxx ? compiler.compile_named(text) : compiler.compile_c(text), std::move(inputs)};
}

void require_compiles(const Compilation& compilation) {
  run_compiler(compilation, source_flags(compilation, {"-fsyntax-only"}));
}

}  // namespace memcontract
