#include "checker/extract/build/probe.hpp"

#include <fmt/core.h>

#include <algorithm>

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

/// Whether every type of `plain` is in `marked` with the same size.
bool keeps_sizes(const DebugTypes& plain, const DebugTypes& marked) {
  std::set<model::TypeRef> kept;
  for (const DebugType& each : marked.types.all()) kept.insert(each.type.ref());
  return std::ranges::all_of(plain.types.all(), [&](const DebugType& each) {
    return each.system || kept.contains(each.type.ref());
  });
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
      return compile_named(text);
    }
  }

  /// Compiles for the names of the types, templates included, and then again with a marker for each.
  DebugTypes compile_named(const std::string& text) {
    Words flags{"-O0"};
    DebugTypes plain;
    try {
      plain = compile(text, flags);
    } catch (const CompilerError&) {
      flags.clear();  // inline assembly may need the build's own optimiser
      plain = compile(text, flags);
    }
    if (compilation_.cxx) {
      // This reaches private types, but a template can notice it and choose another layout.
      Words open = flags;
      open.emplace_back("-fno-access-control");
      auto marked = compile_marked(text, open, plain);
      if (marked && keeps_sizes(plain, *marked)) return std::move(*marked);
    }
    return compile_marked(text, flags, plain).value_or(std::move(plain));
  }

 private:
  /// Not every name in DWARF can be written in source. Such a type keeps its derived alignment.
  std::optional<DebugTypes> compile_marked(const std::string& text, const Words& flags,
                                           const DebugTypes& plain) {
    std::optional<DebugTypes> marked;
    std::set<std::string> tried;
    Words names;
    const auto add_names = [&](const DebugTypes& found) {
      const std::size_t before = names.size();
      for (const std::string& name : spellings_to_mark(found)) {
        if (tried.insert(name).second) names.push_back(name);
      }
      return names.size() > before;
    };
    if (!add_names(plain)) return plain;
    // A marker can make the compiler lay out a template, which brings new names, perhaps without end.
    constexpr int most_iterations = 3;
    for (int iteration = 0; iteration < most_iterations;) {
      std::string source = text + "\n# 1 \"<marker>\"\n";
      for (std::size_t i = 0; i < names.size(); ++i) source += alignment_marker(names[i], i) + '\n';
      try {
        marked = compile(source, flags);
        iteration = add_names(*marked) ? iteration + 1 : most_iterations;
      } catch (const CompilerError& error) {
        std::size_t line = 0;
        const auto refused = [&](const std::string&) {
          return error.diagnostics.find(fmt::format("<marker>:{}:", ++line)) != std::string::npos;
        };
        if (std::erase_if(names, refused) == 0) break;
      }
    }
    return marked;
  }

  const Compilation& compilation_;
  const Toolchain& toolchain_;
  SourcePaths& paths_;
  support::TemporaryFolder folder_;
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
  auto [text, inputs] = resolve_line_markers(
      run_compiler(compilation, source_flags(compilation, toolchain, flags)), compilation.folder);

  ProbeCompiler compiler(compilation, toolchain, paths);
  DebugTypes types = compilation.cxx ? compiler.compile_named(text) : compiler.compile_c(text);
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

void require_compiles(const Compilation& compilation, const Toolchain& toolchain) {
  Words flags{"-fsyntax-only"};
  // As a step of its own, GCC's preprocessor reads no precompiled header.
  flags.emplace_back(toolchain.clang ? "-Wno-everything" : "-no-integrated-cpp");
  run_compiler(compilation, source_flags(compilation, toolchain, flags));
}

}  // namespace memcontract::extract
