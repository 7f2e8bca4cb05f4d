#include "checker/project/checkout.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/check/rule.hpp"
#include "checker/project/repository.hpp"
#include "checker/report/status.hpp"

#include "checker/report/words.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/scratch.hpp"
#include "contract/names.hpp"

namespace memcontract::project {
namespace {

bool lies_in(const fs::path& path, const fs::path& folder) {
  return path == folder || support::project_path(path, folder) != path;
}

/// The macros and the recorder lie in one folder, in memcontract's checkout and once it is installed.
bool is_memcontracts_own(const fs::path& file) {
  for (fs::path home = file.parent_path(); home.has_relative_path(); home = home.parent_path()) {
    const bool is_shipped = lies_in(file, home / "macros") || lies_in(file, home / "runtime-stub");
    if (is_shipped && fs::exists(home / "macros/include/memcontract")) return true;
  }
  return false;
}

/// The deepest folder that holds `first` and those of the files that are of one tree with it: they part from
/// `top` at the same place.
fs::path folder_around(const fs::path& first, const std::vector<fs::path>& files, const fs::path& top) {
  fs::path folder = first.parent_path();
  for (const fs::path& file : files) {
    fs::path shared = folder;
    while (!lies_in(file, shared)) shared = shared.parent_path();
    if (!lies_in(top, shared)) folder = shared;
  }
  return folder;
}

/// Adds today's entries that the release has none for.
template <class Entry, class Key>
void add_missing(std::vector<Entry>& then, const std::vector<Entry>& today, Key key) {
  for (const Entry& entry : today) {
    if (std::ranges::count(then, entry.*key, key) == 0) then.push_back(entry);
  }
}

}  // namespace

Checkout::Checkout(const contract::Contract& today, const std::vector<const contract::Target*>& targets,
                   const std::string& ref)
    : ref_(ref), root_today_(today.root) {
  const Commit commit(today.root, ref);
  top_ = commit.top();
  scratch_ = fs::temp_directory_path();
  folder_ = scratch_ / "checkout" / top_.filename();
  commit.check_out(folder_);

  const fs::path root = today.root == top_ ? folder_ : folder_ / support::project_path(today.root, top_);
  const fs::path file = root / today.file.filename();
  const std::string text = support::read_file(today.file);
  const auto open_today = [&](const fs::path& named) {
    return contract::open_on_disk(
        lies_in(named, scratch_) ? (today.root / named.lexically_relative(root)).lexically_normal() : named);
  };
  contract_ = contract::parse_contract(text, today.file, root, check::known_rules(), open_today);
  if (!fs::exists(file)) {
    support::write_file(file, text);  // the build may look for it
    return;
  }
  contract::Contract then =
      contract::parse_contract(support::read_file(file), commit.name_of(today.root / today.file.filename()),
                               root, check::known_rules());
  for (const contract::Target* target : targets) {
    const auto own = std::ranges::find(then.targets, target->name, &contract::Target::name);
    if (own == then.targets.end()) {
      report::tell(report::printable(
          fmt::format("memcontract: note: {} has no target '{}', so today's promises are frozen\n",
                      then.file.string(), target->name)));
      return;
    }
    const contract::Target& now = *contract::select_targets(contract_, target->name).front();
    if (now.configure.empty()) continue;
    own->configure = now.configure;
    own->build = now.build;
    own->elf = now.elf;
    own->outputs = now.outputs;
  }
  for (contract::ApiPromise& api : contract_.apis) api.budget.reset();
  add_missing(then.platforms, contract_.platforms, &contract::Platform::key);
  add_missing(then.allocators, contract_.allocators, &contract::Allocator::name);
  add_missing(then.api_headers, contract_.api_headers, &contract::PathPattern::pattern);
  add_missing(then.calls, contract_.calls, &contract::CallTargets::caller);
  // A name without a budget must not hide the budget that a pattern of the release gave it.
  if (std::ranges::none_of(then.apis, [](const contract::ApiPromise& api) {
        return api.budget && api.key.find('*') != std::string::npos;
      }))
    add_missing(then.apis, contract_.apis, &contract::ApiPromise::key);
  contract_ = std::move(then);
}

void Checkout::configure(const contract::Target& target) const {
  const std::string place = report::place_text(contract_.file, target.position.line);
  std::vector<fs::path> products = target.elf;
  if (!target.build.empty()) products.push_back(target.build);
  for (const fs::path& product : products) {
    if (lies_in(product, scratch_)) continue;
    throw InputError(
        fmt::format("{}{} would not be the build of {}; --git needs a path that is relative to the contract",
                    place, product.string(), ref_));
  }
  if (!target.configure.empty()) {
    const std::string words = fmt::format("{}", fmt::join(target.configure, " "));
    report::tell(
        report::printable(fmt::format("{}: running `{}` in a checkout of {}\n", target.name, words, ref_)));
    std::vector<std::string> environment = support::git_variables();
    environment.push_back("PWD=" + contract_.root.string());
    const support::Outcome outcome =
        support::run_command({target.configure, contract_.root, environment}, std::chrono::hours(24));
    if (!outcome.failure.empty()) {
      report::tell(report::printable(outcome.output + outcome.errors));
      throw InputError(report::printable(
          fmt::format("{}`{}` {} in the checkout of {}", place, words, outcome.failure, ref_)));
    }
  }
  for (const fs::path& product : products) {
    const fs::path file = fs::is_directory(product) ? product / "compile_commands.json" : product;
    if (fs::exists(file)) continue;
    throw InputError(fmt::format(
        "{}the checkout of {} has no {}; {}", place, ref_, support::project_path(file, contract_.root),
        target.configure.empty()
            ? "give the target the command that makes it, such as `configure: [cmake, -B, "
              "build, -DCMAKE_EXPORT_COMPILE_COMMANDS=ON]`"
            : "`configure` must make it"));
  }
}

void Checkout::require_own_files(const model::Snapshot& snapshot) const {
  std::vector<fs::path> foreign;
  for (const std::string& name : snapshot.provenance.files_read) {
    std::error_code missing;
    const fs::path file = fs::canonical(name, missing);
    const auto holds_it = [&](const std::string& folder) { return lies_in(file, folder); };
    const auto matches_it = [&](const std::string& pattern) {
      return contract::path_matches(pattern, file.native()) ||
             contract::path_matches(pattern, file.lexically_relative(root_today_).native());
    };
    const bool is_allowed = lies_in(file, scratch_) ||
                            std::ranges::any_of(snapshot.provenance.toolchain_folders, holds_it) ||
                            is_memcontracts_own(file) || std::ranges::any_of(contract_.exclude, matches_it);
    if (!missing && !is_allowed) foreign.push_back(file);
  }
  if (foreign.empty()) return;
  const fs::path& first = *std::ranges::min_element(foreign);
  if (lies_in(first, top_)) {
    throw InputError(
        fmt::format("the build of {} reads {} from the work tree; its compile database must be made "
                    "in the checkout, by `configure`, and so must any file that git does not track",
                    ref_, first.string()));
  }
  throw InputError(
      fmt::format("the build of {0} reads {1}, which is outside the repository and may have changed since; "
                  "have `configure` fetch "
                  "the version that {0} used, into the checkout or beside it, or set up that workspace and "
                  "run `baseline` there without --git",
                  ref_, folder_around(first, foreign, top_).string()));
}

}  // namespace memcontract::project
