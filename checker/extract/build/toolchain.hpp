// What a compiler assumes without being told: its target, include folders, macros and enum size. None of it
// is in a compile database, and clang's own defaults differ in all four.
#pragma once

#include <map>
#include <stdexcept>
#include <string>

#include "checker/extract/build/compilation.hpp"
#include "checker/support/hash.hpp"

namespace memcontract::extract {

struct Toolchain {
  bool clang = false;
  Words include_folders;
  Words clang_flags;  ///< make clang see a file as this compiler does
  Words inputs;       ///< what gave these answers; a name that ends in a slash is a missing folder
  /// Its answers follow from `inputs` alone. Those of a wrapper, a shim or a spec file with `%:getenv` may
  /// follow from anything, so it is asked again in every run.
  bool is_steady = true;
  Words passed_flags;            ///< unless it is steady, what its compiler proper is given
  support::Digest identity = 0;  ///< equal where compiler and machine flags are
  /// Answers to `__has_attribute` and `__has_builtin`, as far as some file has asked.
  std::map<std::string, std::string> features;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(clang, include_folders, clang_flags, inputs, is_steady, passed_flags, identity, features);
  }
};

/// The compiler could not be run, or refused its input.
class CompilerError : public std::runtime_error {
 public:
  CompilerError(const std::string& message, std::string where = {}, int at_line = 0, std::string all = {})
      : std::runtime_error(message), file(std::move(where)), line(at_line), diagnostics(std::move(all)) {}

  std::string file;  ///< of the first error, as the compiler wrote it; may be empty
  int line;
  std::string diagnostics;
};

/// Of the environment variables that a compiler heeds.
support::Digest compiler_environment();

/// Runs the compilation's compiler and machine flags with more arguments, and returns its standard output.
std::string run_compiler(const Compilation& compilation, const Words& arguments);

/// Leaves `identity` to the caller.
Toolchain query_toolchain(const Compilation& compilation);

/// Feature tests are built into a preprocessor and cannot be copied as macros. So clang is made to expand
/// `__has_attribute(x)` to `2 / QUESTION - 1`, where the question is a macro with this prefix. While that is
/// undefined, a warning names it and the division is an error. Its answer is 1 for yes and 2 for no.
constexpr std::string_view feature_prefix = "__memcontract_has_";

/// `__builtin_counted_by_ref(p->items)` becomes `&p->items_memcontract_counter`, and the scanner defines that
/// name as the member that counts the array; or, if none does, as the array.
constexpr std::string_view counter_suffix = "_memcontract_counter";

/// The compiler's answers to the questions of feature tests.
std::map<std::string, std::string> query_features(const Compilation& compilation, const Words& questions);

}  // namespace memcontract::extract
