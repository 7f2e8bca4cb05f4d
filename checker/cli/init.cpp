// `init`: measures a build and writes a first contract for it. It replaces a contract only with `--force`,
// and never writes one that covers nothing.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "checker/cli/builds.hpp"
#include "checker/cli/console.hpp"
#include "checker/cli/traces.hpp"
#include "checker/pad/planner.hpp"
#include "checker/report/words.hpp"
#include "checker/setup/first_contract.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"

namespace memcontract::cli {
namespace {

model::Snapshot measure_for_init(const fs::path& root, const setup::NamedBuild& build) {
  return project::measure_with_progress(
      {.root = fs::weakly_canonical(root),
       .build = build.database.empty() ? "" : fs::weakly_canonical(fs::absolute(build.database)),
       .elf = {build.elf.begin(), build.elf.end()},
       .needs_types = false},
      "");
}

}  // namespace

Exit run_init(const InitOptions& options) {
  if (!options.build.given()) throw InputError("init needs a build: name it with -p (--build) or --elf");
  OutputFlags to_file = options.output;
  if (to_file.file.empty()) to_file.file = options.contract.file_or_default();
  const fs::path file = to_file.file;
  if (fs::is_regular_file(file) && !fs::is_empty(file) && !options.force) {
    throw InputError(file.string() + ": it exists already; --force replaces it");
  }
  const std::string target = options.contract.target.empty() ? "firmware" : options.contract.target;
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.'; };
  if (!std::ranges::all_of(target, plain) || target.starts_with('.')) {
    throw InputError(fmt::format("'{}' cannot name a target: use letters, digits, '_', '-' and '.'",
                                 report::printable(target)));
  }
  const contract::HeapModel heap = chosen_heap_model(options.heap_model);
  const int headroom = options.headroom.empty() ? 0 : pad::read_headroom(options.headroom);
  if (!options.headroom.empty() && options.build.database.empty())
    throw InputError(
        "--headroom needs a build (-p), since an ELF file does not show which types are allocated");
  const fs::path root = fs::is_other(file) ? fs::current_path() : fs::absolute(file).parent_path();
  const std::vector<contract::Platform> own_platforms =
      setup::read_own_platforms(options.platform_files, root);
  const setup::NamedBuild build = setup::with_its_program({options.build.database, options.build.elf});
  const setup::InitRequest request = {
      .file = file,
      .root = root,
      .target = target,
      .build = build,
      .heap = options.heap_model.empty() ? std::nullopt : std::optional(heap),
      .headroom = options.headroom.empty() ? std::nullopt : std::optional(headroom),
      .own_platforms = own_platforms};
  const model::Snapshot plain_build = measure_for_init(root, build);
  warn_of_partial_recording(plain_build, root);
  const setup::FirstContract first = setup::write_first_contract(request, plain_build);
  if (first.text.empty()) {
    tell(report::printable(fmt::format("memcontract: no contract written: {}\n", first.summary)));
    return Exit::inconclusive;
  }
  emit(to_file, first.text);
  tell(first.summary);
  return tell_problems(first.snapshot);
}

}  // namespace memcontract::cli
