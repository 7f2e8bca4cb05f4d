// Finds the declarations of functions that can come and go without changing anything but for those who name
// them. One qualifies if it is a single line of the plainest form, such as `void stop(Timer *timer, int
// why);`, and if earlier ones in its scope show that a prototype may stand there and that its types are
// types. So the first use of each type never qualifies. It remains to be shown that none of its words is a
// macro.
#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "checker/extract/cache/code_lines.hpp"

namespace memcontract::extract {

class PrototypeFinder {
 public:
  /// Takes the lines of a text in turn. Gives the function's name if this one qualifies.
  std::optional<std::string_view> name_in(CodeLine line);

 private:
  /// What lies between braces, or one branch of an `#if`.
  struct Scope {
    enum class Kind { braces, branch };
    Kind kind = Kind::branch;
    std::set<std::string> types;
    bool has_prototype = false;
    bool began_at_start = false;   ///< of a branch: `is_at_start_` at its `#if`
    bool all_end_at_start = true;  ///< of a branch: so too at the end of each earlier one
  };

  void pass_directive(std::string_view name);
  void end_branch();
  void pass_code(CodeLine line);
  [[nodiscard]] bool is_known(const std::string& type) const;

  std::vector<Scope> scopes_ = {{}};
  bool is_at_start_ = true;  ///< of a declaration
  std::size_t open_brackets_ = 0;
};

}  // namespace memcontract::extract
