#include "checker/extract/build/compilation.hpp"

#include <algorithm>
#include <sstream>

#include "checker/support/files.hpp"
#include "contract/error.hpp"

namespace memcontract {
namespace {

using Names = std::initializer_list<std::string_view>;

// clang-format off
const Names launchers = {"ccache", "sccache", "distcc", "icecc", "icerun", "buildcache", "env", "time", "nice"};
const Names cxx_extensions = {".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CPP", ".ino"};
const Names other_extensions = {".s", ".S", ".sx", ".asm", ".ASM", ".rc", ".h", ".hpp", ".hxx", ".ld", ".lds",
                                    ".dts", ".f", ".f90", ".rs", ".cu", ".m", ".mm", ".o", ".a", ".swift"};
const Names preprocessor_flags = {"-D", "-U", "-I", "-iquote", "-isystem", "-idirafter", "-include", "-imacros"};
const Names kept_with_value = {"-B", "-A", "-iprefix", "-iwithprefix", "-iwithprefixbefore", "-isysroot",
                                   "-imultilib", "--sysroot", "-specs", "--specs", "--param", "-target", "-Xclang",
                                   "-mllvm", "-arch", "-G", "--config", "-resource-dir", "-isystem-after"};
const Names dropped_with_value = {"-o", "--output", "-MF", "-MT", "-MQ", "-MJ", "-aux-info", "-dumpbase",
                                      "-dumpbase-ext", "-dumpdir", "-include-pch", "--serialize-diagnostics",
                                      "-Xassembler", "-Xlinker", "-T", "-L", "-l", "-u", "-e", "-z", "-wrapper"};
const Names dropped = {"-c", "-S", "-E", "-P", "-C", "-CC", "-H", "-v", "-w", "-Q", "-p", "-pg", "-pipe", "--",
                           "-dD", "-dM", "-dI", "-dN", "-dU", "-da", "-fsyntax-only", "-fdirectives-only", "-fwhole-program"};
const Names dropped_prefixes = {
    // Outputs.
    "-o", "--output=", "-M", "-save-temps", "--save-temps", "-save-stats", "-time", "--coverage", "-coverage",
    "--write-", "-fstack-usage", "-fcallgraph-info", "-fdump-", "-ftest-coverage", "-fprofile-", "-fopt-info",
    "-ftime-", "-fsave-optimization-record", "-foptimization-record", "-fproc-stat-report", "-aux-info",
    "-fdeps-", "-fmodule-mapper", "-fmodules-ts", "-fcompare-debug",
    // Diagnostics and linking.
    "-W", "-pedantic", "--pedantic", "-fdiagnostics-", "-fcolor-", "-fmessage-length", "-fmax-errors", "-fanalyzer",
    "-l", "-L", "-T",
    // Debug information, and what hides it.
    "-g", "-fdebug-", "-ffile-prefix-map", "-femit-struct-debug", "-flto", "-fpch-", "-frandom-seed"};
// clang-format on

bool is_one_of(std::string_view word, Names names) {
  return std::ranges::find(names, word) != names.end();
}

/// The index of the compiler, after any launchers with their settings.
std::size_t skip_launchers(const Words& words) {
  std::size_t at = 0;
  while (at + 1 < words.size()) {
    const std::string_view word = words[at];
    const std::string_view program = word.substr(word.find_last_of("/\\") + 1);
    const bool setting = word.find('=') < word.find('/');
    if (program == "cmake" && at + 3 < words.size() && words[at + 1] == "-E") {
      at += 2;
    } else if (setting || is_one_of(program.substr(0, program.rfind(".exe")), launchers)) {
      // `distcc -c x.c` compiles with cc.
      if (words[at + 1].starts_with('-')) break;
      ++at;
    } else {
      break;
    }
  }
  return at;
}

/// Writes the other spellings of preprocessor flags (-Wp, -Xpreprocessor, --include=) as the usual one.
Words unwrap_flags(Words words, std::size_t first) {
  Words flags;
  flags.reserve(words.size());
  for (std::size_t at = first; at < words.size(); ++at) {
    std::string& word = words[at];
    if (word.starts_with("-Wp,")) {
      std::istringstream parts(word.substr(4));
      for (std::string part; std::getline(parts, part, ',');) {
        flags.push_back(part == "-MD" || part == "-MMD" ? "-MF" : part);
      }
    } else if (word == "-Xclang" && at + 3 < words.size() && words[at + 1].starts_with("-include")) {
      flags.insert(flags.end(), {words[at + 1], words[at + 3]});
      at += 3;
    } else if (const auto equals = word.find('=');
               is_one_of(word.substr(0, equals), {"--include", "--imacros"})) {
      flags.push_back(word.substr(1, equals - 1));
      if (equals != std::string::npos) flags.push_back(word.substr(equals + 1));
    } else if (word != "-Xpreprocessor") {
      flags.push_back(std::move(word));
    }
  }
  return flags;
}

/// Sorts the flags into the compilation, and returns the language that -x names.
std::string sort_flags(Words flags, Compilation& compilation) {
  std::string language;
  for (std::size_t at = 0; at < flags.size(); ++at) {
    const std::string& word = flags[at];
    if (word.size() < 2 || word[0] != '-') continue;
    const auto value_after = [&](std::size_t length) {
      if (word.size() > length) return word.substr(length);
      if (++at == flags.size()) throw InputError("the command ends before the value of " + word);
      return flags[at];
    };
    const auto begins = [&](std::string_view prefix) {
      return word[1] == prefix[1] && word.starts_with(prefix);
    };
    if (is_one_of(word, dropped_with_value)) {
      ++at;
    } else if (is_one_of(word, kept_with_value)) {
      compilation.machine.insert(compilation.machine.end(), {word, value_after(word.size())});
    } else if (const auto* flag = std::ranges::find_if(preprocessor_flags, begins);
               flag != preprocessor_flags.end()) {
      std::string value = value_after(flag->size());
      // A folder that starts at the system root is the compiler's to resolve.
      Words& list = value.starts_with('=') ? compilation.machine : compilation.preprocessor;
      list.emplace_back(*flag);
      list.push_back(std::move(value));
    } else if (word.starts_with("-x")) {
      language = value_after(2);
    } else if (!is_one_of(word, dropped) && std::ranges::none_of(dropped_prefixes, begins)) {
      compilation.machine.push_back(word);
    }
  }
  return language == "none" ? "" : language;
}

}  // namespace

Words Compilation::driver() const {
  Words words{compiler};
  words.insert(words.end(), machine.begin(), machine.end());
  return words;
}

Words Compilation::folders_of(std::initializer_list<std::string_view> flags) const {
  Words folders;
  for (std::size_t at = 0; at < preprocessor.size(); at += 2) {
    const std::string& value = preprocessor[at + 1];
    if (is_one_of(preprocessor[at], flags))
      folders.push_back(value.starts_with('/') ? value : folder + '/' + value);
  }
  return folders;
}

std::optional<Compilation> read_compilation(const std::string& folder, const std::string& file,
                                            Words command) {
  if (command.empty()) throw InputError("the command is empty");
  command = expand_response_files(std::move(command), folder);
  const std::size_t compiler = skip_launchers(command);
  Compilation compilation{folder, file, command.at(compiler)};
  // Bear can record clang's own second process beside the command that started it.
  if (compiler + 1 < command.size() && command[compiler + 1].starts_with("-cc1")) return std::nullopt;

  const std::string language = sort_flags(unwrap_flags(std::move(command), compiler + 1), compilation);
  const std::string extension = fs::path(file).extension();
  if (language.empty() ? is_one_of(extension, other_extensions) : !is_one_of(language, {"c", "c++"})) {
    return std::nullopt;
  }
  const bool cxx_driver = fs::path(compilation.compiler).filename().native().find("++") != std::string::npos;
  compilation.cxx = language.empty() ? cxx_driver || is_one_of(extension, cxx_extensions) : language == "c++";
  return compilation;
}

}  // namespace memcontract
