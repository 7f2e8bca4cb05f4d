#include "checker/accept/merging.hpp"

#include <fmt/core.h>

#include "checker/support/files.hpp"
#include "checker/support/git.hpp"

namespace memcontract::accept {

fs::path ask_git_for_union(const fs::path& waivers_file) {
  const fs::path folder = fs::absolute(waivers_file).parent_path();
  if (support::work_tree_of(folder).empty()) return {};
  const support::Outcome attribute =
      support::try_git(folder, {"check-attr", "merge", "--", waivers_file.filename()});
  if (!attribute.output.ends_with(": unspecified\n")) return {};
  fs::path file = waivers_file.parent_path() / ".gitattributes";
  const std::string old = fs::exists(file) ? support::read_file(file) : "";
  support::write_file(file, fmt::format("{}{}*.waivers.yaml merge=union\n", old,
                                        old.empty() || old.ends_with('\n') ? "" : "\n"));
  return file;
}

}  // namespace memcontract::accept
