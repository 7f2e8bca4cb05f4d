#include "checker/extract/build/toolchain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <sstream>

#include "checker/model/snapshot.hpp"
#include "checker/support/files.hpp"
#include "checker/support/process.hpp"
#include "contract/contract.hpp"

namespace memcontract::extract {
namespace {

using Macros = std::map<std::string, std::string>;

// clang-format off
const std::initializer_list<std::string_view> feature_tests = {
    "__has_attribute", "__has_builtin", "__has_c_attribute", "__has_cpp_attribute", "__has_feature", "__has_extension",
    "__has_warning", "__has_declspec_attribute", "__has_embed", "__is_identifier", "__building_module"};

// GCC keywords that clang lacks. Layouts come from the compiler, so these only have to parse.
const std::initializer_list<std::string_view> c_keyword_shims = {
    "_Float32=float", "_Float64=double", "_Float32x=double", "_Float64x=long double", "_Float128=long double"};
// __memx widens a pointer. As an attribute that clang ignores, it still shows in fingerprints.
const std::initializer_list<std::string_view> avr_keyword_shims = {
    "__flash=", "__flash1=", "__flash2=", "__flash3=", "__flash4=", "__flash5=", "__memx=__attribute__((memx))",
    "__int24=_BitInt(24)", "__uint24=unsigned _BitInt(24)"};

// GCC's <stdatomic.h> gives these the address of an _Atomic object, which clang refuses.
const std::initializer_list<std::string_view> atomic_builtins = {
    "load", "store", "exchange", "compare_exchange", "fetch_add", "fetch_sub", "fetch_and", "fetch_or", "fetch_xor"};

// C23's <stdbit.h> is made of these from GCC 14 on. Clang 19 has the three that they are built from.
const std::initializer_list<std::string_view> bit_builtin_shims = {
    "__memcontract_width(x)=__builtin_popcountg((__typeof__(x))-1)",
    "__memcontract_not(x)=((__typeof__(x))~(x))",
    "__builtin_stdc_count_ones(x)=((unsigned)__builtin_popcountg(x))",
    "__builtin_stdc_count_zeros(x)=__builtin_stdc_count_ones(__memcontract_not(x))",
    "__builtin_stdc_leading_zeros(x)=((unsigned)__builtin_clzg(x, __memcontract_width(x)))",
    "__builtin_stdc_leading_ones(x)=__builtin_stdc_leading_zeros(__memcontract_not(x))",
    "__builtin_stdc_trailing_zeros(x)=((unsigned)__builtin_ctzg(x, __memcontract_width(x)))",
    "__builtin_stdc_trailing_ones(x)=__builtin_stdc_trailing_zeros(__memcontract_not(x))",
    "__builtin_stdc_first_leading_one(x)=((unsigned)(__builtin_clzg(x, -1) + 1))",
    "__builtin_stdc_first_leading_zero(x)=__builtin_stdc_first_leading_one(__memcontract_not(x))",
    "__builtin_stdc_first_trailing_one(x)=((unsigned)(__builtin_ctzg(x, -1) + 1))",
    "__builtin_stdc_first_trailing_zero(x)=__builtin_stdc_first_trailing_one(__memcontract_not(x))",
    "__builtin_stdc_has_single_bit(x)=((_Bool)(__builtin_popcountg(x) == 1))",
    "__builtin_stdc_bit_width(x)=(__memcontract_width(x) - __builtin_stdc_leading_zeros(x))",
    "__builtin_stdc_bit_floor(x)=({ __auto_type __n = (x); "
        "(__typeof__(__n))(__n ? (__typeof__(__n))1 << (__builtin_stdc_bit_width(__n) - 1) : 0); })",
    "__builtin_stdc_bit_ceil(x)=({ __auto_type __n = (x); "
        "(__typeof__(__n))(__n <= 1 ? 1 : (__typeof__(__n))2 << (__builtin_stdc_bit_width((__typeof__(__n))(__n - 1)) - 1)); })",
    "__memcontract_rotate(x, by, to, back)=({ __auto_type __n = (x); const unsigned __all = __memcontract_width(__n), "
        "__by = (by) % __all; (__typeof__(__n))(__n to __by | __n back (__all - __by) % __all); })",
    "__builtin_stdc_rotate_left(x, by)=__memcontract_rotate(x, by, <<, >>)",
    "__builtin_stdc_rotate_right(x, by)=__memcontract_rotate(x, by, >>, <<)"};

// Each also stands for its opposite, with `-fno-`. Clang gets them in their order, so the last one counts.
const std::initializer_list<std::string_view> language_flags = {
    "-fms-extensions", "-frtti", "-fexceptions", "-fgnu89-inline", "-fpack-struct", "-fasm", "-trigraphs",
    "-fchar8_t", "-fsized-deallocation", "-ffreestanding", "-fhosted", "-fbuiltin", "-fblocks", "--embed-dir"};
// clang-format on

support::Outcome invoke_compiler(const Compilation& compilation, const Words& arguments) {
  support::Command command{compilation.driver(),
                           compilation.folder,
                           {"LC_ALL=C", "CCACHE_DISABLE=1", "DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES"}};
  command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
  return support::run_command(command, support::file_time_limit());
}

/// A value of `-D` may be a password.
std::string without_defined_values(const Compilation& compilation, std::string message) {
  constexpr std::size_t shortest_secret = 4;
  for (std::size_t at = 0; at + 1 < compilation.preprocessor.size(); at += 2) {
    const std::string& macro = compilation.preprocessor[at + 1];
    const std::size_t equals = macro.find('=');
    if (compilation.preprocessor[at] != "-D" || equals == std::string::npos) continue;
    std::string value = macro.substr(equals + 1);
    std::erase(value, '"');
    if (value.size() >= shortest_secret)
      message = contract::with_placeholder_filled(std::move(message), value,
                                                  fmt::format("(the value of {})", macro.substr(0, equals)));
  }
  return message;
}

/// The first line of the form `file:line:column: error: text`, or else the last line of all.
CompilerError first_error(const Compilation& compilation, const support::Outcome& outcome) {
  std::istringstream lines(outcome.errors);
  std::string last;
  for (std::string line; std::getline(lines, line); last = line) {
    const auto mark = std::min(line.find(": error: "), line.find(": fatal error: "));
    if (mark == std::string::npos) continue;
    std::string message = without_defined_values(compilation, line.substr(line.find("error: ", mark) + 7));
    const auto colon = line.find(':');
    int number = 0;
    std::from_chars(line.data() + colon + 1, line.data() + line.size(), number);
    if (message.ends_with("No such file or directory") || message.ends_with("file not found")) {
      message += model::missing_file_advice;
    }
    return {message, number > 0 ? line.substr(0, colon) : "", number, outcome.errors};
  }
  return {fmt::format("{} {}{}{}", compilation.compiler, outcome.failure, last.empty() ? "" : ": ", last)};
}

/// Runs the compiler on a few lines of our own.
support::Outcome compile_snippet(const Compilation& compilation, const std::string& text, Words flags) {
  const support::TemporaryFolder folder;
  support::write_file(folder.path() / "query", text);
  flags.insert(flags.end(), {"-w", "-x", compilation.language(), folder.path() / "query"});
  return invoke_compiler(compilation, flags);
}

/// A compiler also fails when it is killed or out of time, so either answer needs a success.
bool has_short_enums(const Compilation& compilation) {
  const auto assume = [&](std::string_view size_test) {
    return compile_snippet(compilation,
                           fmt::format("enum e {{ a }}; char c[sizeof(enum e) {} ? 1 : -1];\n", size_test),
                           {"-fsyntax-only"});
  };
  const support::Outcome if_short = assume("== 1");
  if (if_short.failure.empty()) return true;
  if (assume("> 1").failure.empty()) return false;
  throw first_error(compilation, if_short);
}

/// The headers that the compiler reads unasked, from the make rule that -MD wrote.
Words forced_headers(const std::string& rule, const fs::path& folder) {
  Words headers;
  const Words words = split_command(rule, Quoting::make);
  for (std::size_t at = 2; at < words.size(); ++at) headers.push_back(folder / words[at]);
  return headers;
}

Macros parse_macros(const std::string& text) {
  Macros macros;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("#define ")) continue;
    const auto end = std::min(line.find(' ', 8), line.size());
    macros[line.substr(8, end - 8)] = line.substr(std::min(end + 1, line.size()));
  }
  return macros;
}

bool runs_compiler_proper(const std::string& line) {
  return line.starts_with(' ') &&
         (line.find("/cc1") < line.find(" -") || line.find("\" -cc1 ") != std::string::npos ||
          line.find("\" \"-cc1\" ") != std::string::npos);
}

/// Without the names of temporary files.
Words flags_of_compiler_proper(const Compilation& compilation) {
  const std::string temporary = fs::temp_directory_path() / "";
  std::istringstream lines(compile_snippet(compilation, "", {"-###", "-c", "-o", "/dev/null"}).errors);
  Words flags;
  for (std::string line; std::getline(lines, line);) {
    if (runs_compiler_proper(line))
      std::ranges::copy(split_command(line, Quoting::response), std::back_inserter(flags));
  }
  std::erase_if(flags,
                [&](const std::string& flag) { return flag.starts_with(temporary) && !fs::exists(flag); });
  return flags;
}

/// Reads the include folders, spec files and compiler proper from the output of -v. The first of the
/// toolchain's inputs is the program that was asked.
void read_verbose_output(const std::string& text, const fs::path& folder, Toolchain& toolchain) {
  std::istringstream lines(text);
  bool in_list = false;
  bool is_driver_itself = false;
  const auto add_program = [&](const std::string& name) {
    const fs::path program = support::find_program(name, folder);
    if (program.empty()) return;
    is_driver_itself = is_driver_itself || fs::equivalent(program, toolchain.inputs.front());
    toolchain.inputs.push_back(program);
  };
  for (std::string line; std::getline(lines, line);) {
    const auto after = [&](std::string_view start) {
      return line.starts_with(start) ? std::optional(line.substr(start.size())) : std::nullopt;
    };
    if (line.starts_with("#include <") || line.starts_with("End of search list")) {
      in_list = line.front() == '#';
    } else if (in_list) {
      toolchain.include_folders.push_back(fs::weakly_canonical(folder / line.substr(1)));
    } else if (const auto specs = after("Reading specs from ")) {
      toolchain.inputs.push_back(folder / *specs);
      if (support::read_file(folder / *specs).find("%:getenv") != std::string::npos)
        toolchain.is_steady = false;
    } else if (const auto configuration = after("Configuration file: ")) {
      toolchain.inputs.push_back(folder / *configuration);
    } else if (const auto missing = after("ignoring nonexistent directory \"")) {
      toolchain.inputs.push_back(folder / missing->substr(0, missing->rfind('"')) / "");
    } else if (const auto driver = after("COLLECT_GCC=")) {
      add_program(*driver);
    } else if (runs_compiler_proper(line)) {
      add_program(split_command(line.substr(0, line.find(" -")), Quoting::response).at(0));
    }
  }
  // A script can pass its own name on to the driver.
  std::string start(2, '\0');
  std::ifstream(toolchain.inputs.front()).read(start.data(), std::ssize(start));
  toolchain.is_steady = toolchain.is_steady && is_driver_itself && start != "#!";
}

long macro_number(const Macros& macros, const std::string& name) {
  const auto found = macros.find(name);
  return found == macros.end() ? 0 : std::strtol(found->second.c_str(), nullptr, 10);
}

/// A target that clang does not know gets one with the same pointer size, never the host's.
std::string clang_target(const Macros& macros) {
  const long pointer = macro_number(macros, "__SIZEOF_POINTER__");
  if (macros.contains("__AVR__")) return "avr";
  if (macros.contains("__riscv")) return pointer == 8 ? "riscv64-unknown-elf" : "riscv32-unknown-elf";
  if (macros.contains("__i386__")) return "i386-linux-gnu";
  if (macros.contains("__x86_64__")) return pointer == 8 ? "x86_64-linux-gnu" : "x86_64-linux-gnux32";
  if (pointer == 2) return "msp430";
  return pointer == 8 ? "aarch64-none-elf" : "thumbv7em-none-eabi";
}

std::string language_standard(const Macros& macros, const Compilation& compilation) {
  const bool cxx = compilation.cxx;
  const long date = macro_number(macros, cxx ? "__cplusplus" : "__STDC_VERSION__");
  const auto c_year = date > 201710 ? "2x" : date >= 201112 ? "17" : date >= 199901 ? "99" : "89";
  const auto cxx_year = date > 202002   ? "++2b"
                        : date > 201703 ? "++20"
                        : date > 201402 ? "++17"
                        : date > 201103 ? "++14"
                        : date > 199711 ? "++11"
                                        : "++98";
  return fmt::format("-std={}{}", macros.contains("__STRICT_ANSI__") ? "c" : "gnu", cxx ? cxx_year : c_year);
}

bool is_language_flag(const std::string& flag) {
  constexpr std::string_view negation = "-fno-";
  std::string name = flag.substr(0, flag.find('='));
  if (name.starts_with(negation)) name.replace(0, negation.size(), "-f");
  return std::ranges::count(language_flags, name) > 0;
}

void imitate_gcc(const Macros& macros, const Compilation& compilation, Words& flags) {
  const bool cxx = compilation.cxx;
  for (const std::string_view test : feature_tests) {
    // libstdc++ takes a yes from __has_builtin as leave to use builtins that clang cannot parse.
    const bool imitated = test == "__has_attribute" || (test == "__has_builtin" && !cxx);
    if (!macros.contains(fmt::format("MEMCONTRACT{}", test))) {
      flags.push_back(fmt::format("-U{}", test));
    } else if (imitated) {
      flags.push_back(fmt::format("-D{0}(x)={0}_memcontract(x)", test));
      flags.push_back(
          fmt::format("-D{}_memcontract(x)=(2 / {}{}_##x - 1)", test, feature_prefix, test.substr(6)));
    }
  }
  const auto define = [&](std::initializer_list<std::string_view> shims) {
    for (const std::string_view shim : shims) flags.push_back(fmt::format("-D{}", shim));
  };
  if (!cxx && macro_number(macros, "__GNUC__") >= 7) define(c_keyword_shims);
  for (const std::string_view name : cxx ? std::initializer_list<std::string_view>() : atomic_builtins) {
    flags.push_back(fmt::format(
        "-D__atomic_{0}(p,...)=__atomic_{0}((__typeof__((void)0, *(p)) *)(p), __VA_ARGS__)", name));
  }
  if (!cxx && macro_number(macros, "__GNUC__") >= 14) define(bit_builtin_shims);
  if (!cxx && macro_number(macros, "__GNUC__") >= 15) {
    flags.push_back(fmt::format(
        "-D__builtin_counted_by_ref(x)=_Generic(&(x##{0}), __typeof__(&(x)): (void *)0, default: &(x##{0}))",
        counter_suffix));
  }
  if (macros.contains("__AVR__")) define(avr_keyword_shims);
  if (!cxx && macros.contains("__FRACT_FBIT__")) flags.emplace_back("-ffixed-point");
}

}  // namespace

support::Digest compiler_environment() {
  support::Hasher hasher;
  for (const char* name : {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "GCC_EXEC_PREFIX",
                           "COMPILER_PATH", "SDKROOT", "CCC_OVERRIDE_OPTIONS", "PATH"}) {
    const char* value = std::getenv(name);
    hasher.add(value == nullptr ? "" : value);
  }
  return hasher.digest();
}

std::string run_compiler(const Compilation& compilation, const Words& arguments) {
  support::Outcome outcome = invoke_compiler(compilation, arguments);
  if (!outcome.failure.empty()) throw first_error(compilation, outcome);
  return std::move(outcome.output);
}

Toolchain query_toolchain(const Compilation& compilation) {
  if (!fs::is_directory(compilation.folder)) {
    throw CompilerError(
        fmt::format("the build folder {} does not exist; configure the build again", compilation.folder));
  }
  const fs::path program = support::find_program(compilation.compiler, compilation.folder);
  if (program.empty()) throw CompilerError(fmt::format("the compiler {} is missing", compilation.compiler));

  std::string text;
  for (const std::string_view test : feature_tests)
    text += fmt::format("#ifdef {0}\n#define MEMCONTRACT{0}\n#endif\n", test);
  const support::TemporaryFolder scratch;
  const fs::path rule = scratch.path() / "rule";
  const support::Outcome outcome =
      compile_snippet(compilation, text, {"-E", "-dM", "-v", "-MD", "-MT", "query", "-MF", rule});
  if (!outcome.failure.empty()) throw first_error(compilation, outcome);
  const Macros macros = parse_macros(outcome.output);
  if (!macros.contains("__SIZEOF_POINTER__")) {
    throw CompilerError(
        fmt::format("{} is neither GCC nor Clang; measure its ELF file instead", compilation.compiler));
  }

  Toolchain toolchain{.clang = macros.contains("__clang__"), .inputs = {program}};
  read_verbose_output(outcome.errors, compilation.folder, toolchain);
  std::ranges::copy(forced_headers(support::read_file(rule), compilation.folder),
                    std::back_inserter(toolchain.inputs));
  if (!toolchain.is_steady) toolchain.passed_flags = flags_of_compiler_proper(compilation);
  const bool short_enums = has_short_enums(compilation);

  Words& flags = toolchain.clang_flags;
  flags = {"--target=" + clang_target(macros),
           "-x",
           compilation.language(),
           "-nostdinc",
           "-undef",
           language_standard(macros, compilation),
           short_enums ? "-fshort-enums" : "-fno-short-enums",
           macros.contains("__CHAR_UNSIGNED__") ? "-funsigned-char" : "-fsigned-char"};
  if (macro_number(macros, "__SIZEOF_WCHAR_T__") == 2) flags.emplace_back("-fshort-wchar");
  std::ranges::copy_if(compilation.machine, std::back_inserter(flags), is_language_flag);
  for (const auto& [name, value] : macros) {
    // Older GCC lists __has_include as a macro that calls a builtin of its own.
    if (!name.starts_with("__has_") && !name.starts_with("MEMCONTRACT__"))
      flags.push_back("-D" + name + "=" + value);
  }
  if (!toolchain.clang) imitate_gcc(macros, compilation, flags);
  return toolchain;
}

std::map<std::string, std::string> query_features(const Compilation& compilation, const Words& questions) {
  std::string text;
  for (const std::string& question : questions) {
    const std::string rest = question.substr(feature_prefix.size());
    const auto split = rest.find('_');
    text += fmt::format("#if __has_{0}({1})\n#define {2} 1\n#else\n#define {2} 2\n#endif\n",
                        rest.substr(0, split), rest.substr(split + 1), question);
  }
  Macros answers = parse_macros(compile_snippet(compilation, text, {"-E", "-dM"}).output);
  std::erase_if(answers, [](const auto& macro) { return !macro.first.starts_with(feature_prefix); });
  return answers;
}

}  // namespace memcontract::extract
