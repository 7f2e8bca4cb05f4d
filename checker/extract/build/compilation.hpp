// One entry of a compile database, reduced to what decides layouts. Flags that write files or only change
// diagnostics and debug information are gone, so the rest can be run again with no trace left.
#pragma once

#include <optional>
#include <string>

#include "checker/extract/build/command_line.hpp"

namespace memcontract::extract {

struct Compilation {
  std::string folder;  ///< absolute
  std::string file;    ///< absolute
  std::string compiler;
  bool cxx = false;
  /// -D, -U, -I, -include and their kind, as (flag, value) pairs. They differ from file to file, and
  /// clang takes them as they are.
  Words preprocessor;
  /// Every other flag. Few files differ in these, and only the compiler itself knows what they mean.
  Words machine;
  std::string precompiles;     ///< if `file` is a header, the absolute name of its precompiled form
  std::string object;          ///< absolute
  bool names_object = false;   ///< -o
  bool link_time = false;      ///< -flto
  bool writes_frames = false;  ///< -fcallgraph-info, which leaves a file beside the object
  /// If `file` is compiled in several ways: names for this way's object files, the same in every checkout.
  Words variants;
  Words warnings;  ///< the flags that choose warnings and make them errors, in their order

  /// Adds macros, each as -D takes it.
  void define(const Words& macros);
  /// The compiler with its machine flags.
  [[nodiscard]] Words driver() const;
  [[nodiscard]] std::string language() const { return cxx ? "c++" : "c"; }
  /// The absolute folders named by the given preprocessor flags.
  [[nodiscard]] Words folders_of(std::initializer_list<std::string_view> flags) const;
};

/// The flag that says where `#embed` looks, in the one spelling that every compiler takes.
constexpr std::string_view embed_folder_flag = "--embed-dir=";

/// Nothing for an entry that compiles neither C nor C++, such as assembler or resources.
std::optional<Compilation> read_compilation(const std::string& folder, const std::string& file,
                                            Words command);

/// Removes the entries that precompile a header, and makes their users read the header itself. A precompiled
/// one may be stale or not yet built, and Meson's stands in for a header that is on no include path.
void bypass_precompiled_headers(std::vector<Compilation>& compilations);

/// Whether a file's name says that it is assembler, or something else that is no C or C++.
bool is_in_other_language(const std::string& file);

}  // namespace memcontract::extract
