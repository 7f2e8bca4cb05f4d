#include "checker/extract/build/compilation.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <sstream>

#include "checker/support/error.hpp"
#include "checker/support/files.hpp"

namespace memcontract::extract {
namespace {

using Names = std::initializer_list<std::string_view>;

// clang-format off
const Names launchers = {"ccache", "sccache", "distcc", "icecc", "icerun", "buildcache", "env", "time", "nice"};
const Names cxx_extensions = {".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CPP", ".ino"};
const Names header_extensions = {".h", ".hh", ".hpp", ".hxx"};
const Names other_extensions = {".s", ".S", ".sx", ".asm", ".ASM", ".rc", ".ld", ".lds", ".dts", ".f", ".f90", ".rs",
                                ".cu", ".m", ".mm", ".o", ".obj", ".a", ".so", ".swift"};
const Names preprocessor_flags = {"-D", "-U", "-I", "-iquote", "-isystem", "-idirafter", "-include-pch",
                                  "-include", "-imacros"};
const Names kept_with_value = {"-B", "-A", "-iprefix", "-iwithprefix", "-iwithprefixbefore", "-isysroot",
                                   "-imultilib", "--sysroot", "-specs", "--specs", "--param", "-target", "-Xclang",
                                   "-mllvm", "-arch", "-G", "--config", "-resource-dir", "-isystem-after"};
const Names dropped_with_value = {"-MF", "-MT", "-MQ", "-MJ", "-aux-info", "-dumpbase",
                                      "-dumpbase-ext", "-dumpdir", "--serialize-diagnostics",
                                      "-Xlinker", "-T", "-L", "-l", "-u", "-e", "-z", "-wrapper"};
const Names dropped = {"-c", "-S", "-E", "-P", "-C", "-CC", "-H", "-v", "-w", "-Q", "-p", "-pg", "-pipe", "--",
                           "-dD", "-dM", "-dI", "-dN", "-dU", "-da", "-fsyntax-only", "-fdirectives-only", "-fwhole-program",
                           "-emit-llvm"};
const Names dropped_prefixes = {
    // Outputs.
    "-M", "-save-temps", "--save-temps", "-save-stats", "-time", "--coverage", "-coverage",
    "--write-", "-fstack-usage", "-fcallgraph-info", "-fdump-", "-ftest-coverage", "-fprofile-", "-fopt-info",
    "-ftime-", "-fsave-optimization-record", "-foptimization-record", "-fproc-stat-report", "-aux-info",
    "-fdeps-", "-fmodule-mapper", "-fmodules-ts", "-fcompare-debug",
    // Diagnostics and linking.
    "-W", "-pedantic", "--pedantic", "-fdiagnostics-", "-fcolor-", "-fmessage-length", "-fmax-errors", "-fanalyzer",
    "-l", "-L", "-T",
    // Debug information, and what hides it.
    "-g", "-fdebug-", "-ffile-prefix-map", "-femit-struct-debug", "-flto", "-fpch-", "-frandom-seed"};

const std::map<std::string_view, std::string_view> long_flags = {
    {"--include", "-include"}, {"--imacros", "-imacros"}, {"--define-macro", "-D"}, {"--undefine-macro", "-U"},
    {"--include-directory", "-I"}, {"--embed-directory", "--embed-dir"}, {"--embed-dir", "--embed-dir"},
    {"--output", "-o"}, {"--language", "-x"}};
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

Words split_at(char separator, const std::string& text) {
  Words parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

/// Writes the other spellings of flags (-Wp, -Xpreprocessor, --include=) as the usual one.
Words unwrap_flags(Words words, std::size_t first) {
  Words flags;
  flags.reserve(words.size());
  for (std::size_t at = first; at < words.size(); ++at) {
    std::string& word = words[at];
    const auto equals = word.starts_with("--") ? word.find('=') : 0;
    if (word.starts_with("-Wp,")) {
      for (const std::string& part : split_at(',', word.substr(4)))
        flags.push_back(part == "-MD" || part == "-MMD" ? "-MF" : part);
    } else if (word.starts_with("-Wa,")) {
      for (const std::string& part : split_at(',', word.substr(4))) flags.push_back("-Wa," + part);
    } else if (word == "-Xassembler" && at + 1 < words.size()) {
      flags.push_back("-Wa," + words[++at]);
    } else if (word == "-Xclang" && at + 3 < words.size() && words[at + 1].starts_with("-include")) {
      // CMake names the header as well as its precompiled form.
      if (words[at + 1] == "-include") flags.insert(flags.end(), {words[at + 1], words[at + 3]});
      at += 3;
    } else if (const auto usual = long_flags.find(std::string_view(word).substr(0, equals));
               usual != long_flags.end()) {
      flags.emplace_back(usual->second);
      if (equals != std::string::npos) flags.push_back(word.substr(equals + 1));
    } else if (word != "-Xpreprocessor") {
      flags.push_back(std::move(word));
    }
  }
  return flags;
}

/// Include folders that the launcher's settings add, as flags.
void add_include_variables(std::span<const std::string> launcher, Compilation& compilation) {
  for (const std::string& setting : launcher) {
    const bool system = setting.starts_with(compilation.cxx ? "CPLUS_INCLUDE_PATH=" : "C_INCLUDE_PATH=");
    if (!system && !setting.starts_with("CPATH=")) continue;
    for (const std::string& folder : split_at(':', setting.substr(setting.find('=') + 1))) {
      compilation.preprocessor.insert(compilation.preprocessor.end(),
                                      {system ? "-isystem" : "-I", folder.empty() ? "." : folder});
    }
  }
}

/// Any other word that is no flag must be passed on: the value of a flag that we do not know, or the compiler
/// behind a launcher that we do not know.
bool is_input_file(const fs::path& word, const Compilation& compilation) {
  const std::string extension = word.extension();
  return word.filename() == fs::path(compilation.file).filename() ||
         compilation.file.ends_with(word.native()) || extension == ".c" ||
         is_one_of(extension, cxx_extensions) || is_one_of(extension, other_extensions);
}

/// Of the flags that start with -W, those without which a file may not compile.
bool lets_code_compile(std::string_view flag) {
  if (flag.starts_with("-Wa,"))
    return flag.size() > 6 && (flag.starts_with("-Wa,-m") || flag.starts_with("-Wa,-I"));
  // Each release of a compiler makes more warnings errors by default, and -w does not turn those off.
  return flag.starts_with("-Wno-");
}

bool chooses_warnings(std::string_view flag) {
  const bool is_for_other_tool = flag.size() > 3 && flag[3] == ',';
  return (flag.starts_with("-W") && !is_for_other_tool) || flag == "-w" || flag.starts_with("-pedantic") ||
         flag.starts_with("--pedantic");
}

struct NamedByFlags {
  std::string language;
  std::string output;
};

/// Sorts the flags into the compilation.
NamedByFlags sort_flags(Words flags, Compilation& compilation) {
  NamedByFlags named;
  bool after_kept = true;
  for (std::size_t at = 0; at < flags.size(); ++at) {
    const std::string& word = flags[at];
    const std::size_t kept = compilation.machine.size();
    if (word == "-flto" || word.starts_with("-flto=") || word == "-fno-lto")
      compilation.link_time = word != "-fno-lto";
    if (word.starts_with("-fcallgraph-info")) compilation.writes_frames = true;
    if (chooses_warnings(word)) compilation.warnings.push_back(word);
    const auto value_after = [&](std::size_t length) {
      if (word.size() > length) return word.substr(length);
      if (++at == flags.size()) throw InputError("the command ends before the value of " + word);
      return flags[at];
    };
    const auto begins = [&](std::string_view prefix) {
      return word[1] == prefix[1] && word.starts_with(prefix);
    };
    if (word.size() < 2 || word[0] != '-') {
      // After a flag that was dropped, this is its value; unless it is a flag behind a byte order mark.
      const bool wanted = after_kept || word.starts_with("\xEF\xBB\xBF");
      if (wanted && word != "-" && !is_input_file(word, compilation)) compilation.machine.push_back(word);
    } else if (is_one_of(word, dropped_with_value)) {
      ++at;
    } else if (word == "--embed-dir") {
      compilation.machine.push_back(std::string(embed_folder_flag) + value_after(word.size()));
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
      named.language = value_after(2);
    } else if (word.starts_with("-o")) {
      named.output = value_after(2);
    } else if (lets_code_compile(word) ||
               (!is_one_of(word, dropped) && std::ranges::none_of(dropped_prefixes, begins))) {
      compilation.machine.push_back(word);
    }
    after_kept = compilation.machine.size() > kept;
  }
  if (named.language == "none") named.language.clear();
  return named;
}

std::string normal_path(const std::string& folder, const std::string& file) {
  return (fs::path(folder) / file).lexically_normal();
}

}  // namespace

void Compilation::define(const Words& macros) {
  for (const std::string& macro : macros) preprocessor.insert(preprocessor.end(), {"-D", macro});
}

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

bool is_in_other_language(const std::string& file) {
  return is_one_of(fs::path(file).extension().native(), other_extensions);
}

std::optional<Compilation> read_compilation(const std::string& folder, const std::string& file,
                                            Words command) {
  if (command.empty()) throw InputError("the command is empty");
  command = expand_response_files(std::move(command), folder);
  const std::size_t compiler = skip_launchers(command);
  Compilation compilation{folder, file, command.at(compiler)};
  // Bear can record clang's own second process beside the command that started it.
  if (compiler + 1 < command.size() && command[compiler + 1].starts_with("-cc1")) return std::nullopt;

  const Words launcher(command.begin(), command.begin() + static_cast<std::ptrdiff_t>(compiler));
  const auto [language, output] = sort_flags(unwrap_flags(std::move(command), compiler + 1), compilation);
  const std::string extension = fs::path(file).extension();
  if (is_one_of(extension, header_extensions) && !is_one_of(language, {"c", "c++"})) {
    compilation.precompiles = normal_path(folder, output.empty() ? file + ".gch" : output);
    return compilation;
  }
  if (language.empty() ? is_one_of(extension, other_extensions) : !is_one_of(language, {"c", "c++"})) {
    return std::nullopt;
  }
  const auto is_cxx_driver = [](const std::string& word) {
    return !word.starts_with('-') && word.find("++", word.rfind('/') + 1) != std::string::npos;
  };
  const bool cxx_driver = is_cxx_driver(compilation.compiler) ||
                          (!compilation.machine.empty() && is_cxx_driver(compilation.machine.front()));
  compilation.cxx = language.empty() ? cxx_driver || is_one_of(extension, cxx_extensions) : language == "c++";
  compilation.object = normal_path(folder, output.empty() ? fs::path(file).stem().native() + ".o" : output);
  compilation.names_object = !output.empty();
  add_include_variables(launcher, compilation);
  return compilation;
}

void bypass_precompiled_headers(std::vector<Compilation>& compilations) {
  std::map<std::string, std::string> headers;
  std::erase_if(compilations, [&](const Compilation& compilation) {
    if (!compilation.precompiles.empty()) headers[compilation.precompiles] = compilation.file;
    return !compilation.precompiles.empty();
  });
  for (Compilation& compilation : compilations) {
    for (std::size_t at = 0; at < compilation.preprocessor.size(); at += 2) {
      std::string& flag = compilation.preprocessor[at];
      std::string& name = compilation.preprocessor[at + 1];
      if (flag == "-include-pch") {
        const auto found = headers.find(normal_path(compilation.folder, name));
        flag = "-include";
        name = found != headers.end() ? found->second : fs::path(name).replace_extension().native();
      } else if (flag == "-include" && !headers.empty()) {
        Words folders = compilation.folders_of({"-iquote", "-I"});
        folders.insert(folders.begin(), compilation.folder);
        for (const std::string& folder : folders) {
          const auto found = headers.find(normal_path(folder, name + ".gch"));
          if (found == headers.end()) continue;
          name = found->second;
          break;
        }
      }
    }
  }
}

}  // namespace memcontract::extract
