#include "checker/cli/checkout.hpp"
#include "checker/code/encoding.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "checker/cli/console.hpp"
#include "checker/cli/repository.hpp"
#include "checker/model/json_file.hpp"
#include "checker/report/words.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/scratch.hpp"

namespace memcontract::cli {
namespace {

bool lies_in(const fs::path& path, const fs::path& folder) {
  return path == folder || support::project_path(path, folder) != path;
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
    : ref_(ref) {
  const Commit commit(today.root, ref);
  top_ = commit.top();
  scratch_ = fs::temp_directory_path();
  folder_ = scratch_ / "checkout" / top_.filename();
  commit.check_out(folder_);

  const fs::path root = today.root == top_ ? folder_ : folder_ / support::project_path(today.root, top_);
  const fs::path file = root / today.file.filename();
  const std::string text = support::read_file(today.file);
  contract_ = contract::parse_contract(text, today.file, root);
  if (!fs::exists(file)) {
    support::write_file(file, text);  // the build may look for it
    return;
  }
  contract::Contract then = contract::parse_contract(
      support::read_file(file), commit.name_of(today.root / today.file.filename()), root);
  for (const contract::Target* target : targets) {
    const auto own = std::ranges::find(then.targets, target->name, &contract::Target::name);
    if (own == then.targets.end()) {
      tell(report::printable(
          fmt::format("memcontract: note: {} has no target '{}', so today's promises are frozen\n",
                      then.file.string(), target->name)));
      return;
    }
    const contract::Target& now = *contract::select_targets(contract_, target->name).front();
    if (now.configure.empty()) continue;
    own->configure = now.configure;
    own->build = now.build;
    own->elf = now.elf;
  }
  for (contract::ApiPromise& api : contract_.apis) api.budget.reset();
  add_missing(then.allocators, contract_.allocators, &contract::Allocator::name);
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
    tell(report::printable(fmt::format("{}: running `{}` in a checkout of {}\n", target.name, words, ref_)));
    std::vector<std::string> environment = git_variables();
    environment.push_back("PWD=" + contract_.root.string());
    const support::Outcome outcome =
        support::run_command({target.configure, contract_.root, environment}, std::chrono::hours(24));
    if (!outcome.failure.empty()) {
      tell(report::printable(outcome.output + outcome.errors));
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
  const auto require = [&](const std::string& file) {
    if (!lies_in(file, top_) || lies_in(file, scratch_) ||
        !fs::exists(folder_ / support::project_path(file, top_)))
      return;
    throw InputError(
        fmt::format("the build of {} reads {} from the work tree; its compile database must be made "
                    "in the checkout, by `configure`",
                    ref_, file));
  };
  for (const model::Type& type : snapshot.types) require(type.file);
  for (const model::Allocation& site : snapshot.allocations) require(site.file);
}

void Checkout::give_real_paths(model::Code& code) const {
  code::Program program = code::decode(code.program());
  const auto move = [&](std::string& file) {
    if (lies_in(file, folder_)) file = top_ / support::project_path(file, folder_);
  };
  for (code::Symbol& symbol : program.symbols) move(symbol.file);
  for (code::TypeSize& size : program.sizes) move(size.type.file);
  code.program = [encoded = code::encode(program)] { return encoded; };
  code.digest = support::digest_of(code.program());
}

std::string Checkout::with_real_paths(const std::string& json) const {
  const auto unquoted = [](const fs::path& folder) {
    const std::string text = model::json_string(folder / "");
    return text.substr(1, text.size() - 2);
  };
  const std::string from = unquoted(folder_);
  const std::string to = unquoted(top_);
  std::string moved;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = json.find(from, done)) != std::string::npos; done = at + from.size())
    moved.append(json, done, at - done).append(to);
  return moved.append(json, done);
}

}  // namespace memcontract::cli
