#include "checker/extract/build/probe.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "checker/extract/build/line_markers.hpp"
#include "checker/extract/build/probe_source.hpp"
#include "checker/extract/build/spellings.hpp"
#include "checker/extract/dwarf/file.hpp"
#include "checker/support/files.hpp"

namespace memcontract::extract {
namespace {

Words source_flags(const Compilation& compilation, const Toolchain& toolchain, const Words& more) {
  Words flags;
  for (std::size_t at = 0; at < compilation.preprocessor.size(); at += 2) {
    // Clang's driver would take a precompiled header that lies beside this one, however stale.
    const bool direct = toolchain.clang && compilation.preprocessor[at] == "-include";
    for (const std::size_t word : {at, at + 1}) {
      if (direct) flags.emplace_back("-Xclang");
      flags.push_back(compilation.preprocessor[word]);
    }
  }
  flags.insert(flags.end(), more.begin(), more.end());
  flags.insert(flags.end(), {checker_macro, "-w", "-x", compilation.language(), compilation.file});
  return flags;
}

/// A line for each name. An explicit instantiation may name a private type, and -fno-access-control would
/// let a template choose another layout.
std::string markers_for(const Words& names, bool is_cxx) {
  std::string text = "\n";
  if (is_cxx) {
    text += fmt::format("template <class T, int> struct {} {{ T *type; char align[__alignof__(T)]; }};\n",
                        alignment_marker_prefix);
  }
  text += "# 1 \"<marker>\"\n";
  for (std::size_t i = 0; i < names.size(); ++i) {
    text += is_cxx ? fmt::format("template struct {}< {}, {}>;", alignment_marker_prefix, names[i], i)
                   : alignment_marker(names[i], i);
    text += '\n';
  }
  return text;
}

/// Whether the compiler's complaints named any.
bool drop_refused(Words& names, const CompilerError& error) {
  std::size_t line = 0;
  const auto is_refused = [&](const std::string&) {
    return error.diagnostics.find(fmt::format("<marker>:{}:", ++line)) != std::string::npos;
  };
  return std::erase_if(names, is_refused) > 0;
}

/// Compiles preprocessed text and reads its DWARF.
class ProbeCompiler {
 public:
  ProbeCompiler(const Compilation& compilation, const Toolchain& toolchain, SourcePaths& paths)
      : compilation_(compilation), toolchain_(toolchain), paths_(paths) {}

  DebugTypes compile(std::string_view text, Words flags) {
    const fs::path source = folder_.path() / (compilation_.cxx ? "probe.ii" : "probe.i");
    const fs::path object = folder_.path() / "probe.o";
    support::write_file(source, text);
    // DWARF 4 is asked for by name: avr-gcc 5 answers a plain -g with STABS.
    flags.insert(flags.end(), {"-gdwarf-4", "-fno-eliminate-unused-debug-types", "-w", "-c", "-o", object,
                               "-x", compilation_.cxx ? "c++-cpp-output" : "cpp-output", source});
    if (compilation_.cxx)
      flags.emplace_back(toolchain_.clang ? "-fstandalone-debug" : "-femit-class-debug-always");
    if (toolchain_.clang) flags.insert(flags.end(), {"-ferror-limit=0", "-Wno-everything"});
    // The assembler looks here for the files of .include and .incbin.
    for (const std::string& folder : compilation_.folders_of({"-I"})) flags.push_back("-I" + folder);
    run_compiler(compilation_, flags);
    return read_debug_file(object, paths_);
  }

  DebugTypes compile_c(const std::string& text) {
    try {
      return compile(probe_source(text), {"-O0"});
    } catch (const CompilerError&) {
      // A kept body may need the optimiser, or a function whose body went. The file as it is decides.
      return compile_named(text, {});
    }
  }

  /// Compiles with a marker for each of the names, and again for any types that this shows to lack one. Not
  /// every name in DWARF can be written in source; such a type keeps its derived alignment.
  DebugTypes compile_named(const std::string& text, Words names) {
    std::set<std::string> tried(names.begin(), names.end());
    DebugTypes found = compile_first(text, names);
    if (names.empty()) tried.clear();  // they may have been given up for another fault of the file
    // A marker can make the compiler lay out a template, which brings new names, perhaps without end.
    constexpr int most_iterations = 3;
    for (int iteration = 0; iteration < most_iterations; ++iteration) {
      const std::size_t known = names.size();
      for (const std::string& name : spellings_to_mark(found)) {
        if (tried.insert(name).second) names.push_back(name);
      }
      if (names.size() == known) break;
      try {
        found = compile_marked(text, names);
      } catch (const CompilerError&) {
        break;
      }
    }
    return found;
  }

 private:
  DebugTypes compile_first(const std::string& text, Words& names) {
    while (true) {
      try {
        return compile_marked(text, names);
      } catch (const CompilerError&) {
        if (!names.empty()) {
          names.clear();
        } else if (!optimisation_.empty()) {
          optimisation_.clear();  // inline assembly may need the build's own optimiser
        } else {
          throw;
        }
      }
    }
  }

  /// Drops the names that the compiler refuses.
  DebugTypes compile_marked(const std::string& text, Words& names) {
    while (true) {
      try {
        return compile(names.empty() ? text : text + markers_for(names, compilation_.cxx), optimisation_);
      } catch (const CompilerError& error) {
        if (!drop_refused(names, error)) throw;
      }
    }
  }

  const Compilation& compilation_;
  const Toolchain& toolchain_;
  SourcePaths& paths_;
  support::TemporaryFolder folder_;
  Words optimisation_ = {"-O0"};
};

}  // namespace

Probe probe_layouts(const Compilation& compilation, const Toolchain& toolchain, const Words& plain_keys,
                    const std::string& spellings, SourcePaths& paths) {
  Words flags{"-E"};
  // With a hundred -isystem folders, resolving the links of each path that GCC tries takes half of its time.
  if (!toolchain.clang)
    flags.insert(flags.end(), {"-ftrack-macro-expansion=0", "-fno-canonical-system-headers"});
  for (const std::string& key : plain_keys) flags.push_back(fmt::format("-DMEMCONTRACT_PLAIN_{}=1", key));
  if (!plain_keys.empty()) {
    // The firmware may assert its padded sizes itself.
    flags.push_back(
        fmt::format("-D{0}(...)={0}(1, \"\")", compilation.cxx ? "static_assert" : "_Static_assert"));
  }
  auto [text, inputs] = resolve_line_markers(
      run_compiler(compilation, source_flags(compilation, toolchain, flags)), compilation.folder);

  ProbeCompiler compiler(compilation, toolchain, paths);
  Words names;
  std::istringstream lines(spellings);
  for (std::string name; std::getline(lines, name);) names.push_back(name);
  DebugTypes types = compilation.cxx ? compiler.compile_named(text, names) : compiler.compile_c(text);
  return {std::move(types), std::move(inputs), std::move(text)};
}

std::string probe_call_graph(const Compilation& compilation, const Toolchain& toolchain) {
  if (toolchain.clang) throw CompilerError("`stack` needs GCC 10 or later: Clang has no -fcallgraph-info");
  const support::TemporaryFolder folder;
  run_compiler(compilation, source_flags(compilation, toolchain,
                                         {"-fcallgraph-info=su", "-no-integrated-cpp", "-S", "-o",
                                          folder.path() / "probe.s"}));
  return support::read_file(folder.path() / "probe.ci");
}

void require_compiles_as_built(const Compilation& compilation) {
  Words flags = compilation.preprocessor;
  flags.insert(flags.end(), compilation.warnings.begin(), compilation.warnings.end());
  flags.insert(flags.end(), {"-fsyntax-only", "-x", compilation.language(), compilation.file});
  run_compiler(compilation, flags);
}

void require_compiles(const Compilation& compilation, const Toolchain& toolchain) {
  Words flags{"-fsyntax-only"};
  // As a step of its own, GCC's preprocessor reads no precompiled header.
  flags.emplace_back(toolchain.clang ? "-Wno-everything" : "-no-integrated-cpp");
  run_compiler(compilation, source_flags(compilation, toolchain, flags));
}

}  // namespace memcontract::extract
