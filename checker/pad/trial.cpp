#include "checker/pad/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "checker/extract/build/probe.hpp"
#include "checker/extract/private_files.hpp"
#include "checker/project/measuring.hpp"
#include "checker/report/status.hpp"
#include "checker/support/error.hpp"
#include "checker/support/parallel.hpp"
#include "contract/header.hpp"

namespace memcontract::pad {
namespace {

/// Excluded and unlinked files too, since the build compiles them.
std::vector<extract::Compilation> compilations_of(const extract::MeasureRequest& request) {
  extract::Selection selection = request.selection;
  selection.is_excluded = [](const std::string&) { return false; };
  selection.configurations = extract::Configurations::all;
  return extract::read_database(request.build, selection).compilations;
}

}  // namespace

Trial::Trial(const contract::Contract& contract, const contract::Target& target, const model::Snapshot& today,
             const std::set<std::string>& keys)
    : contract_(contract),
      target_(target),
      today_(today),
      top_(top_folder(contract)),
      mirror_(contract, top_, today) {
  FileChanges headers = wrapped_sources(contract, {}, today.abi.pointer_size);
  for (const std::string& key : contract::keys_with_own_header(contract))
    headers[contract::own_header_file(contract, key)] = contract::own_header(contract, key);
  if (!mirror_.lay_out(headers))
    throw InputError(contract::padding_folder(contract).string() +
                     ": it, or the compile database, is a link");
  compilations_ = compilations_of(mirror_.request(target));
  originals_ = compilations_of(extract::request_for(contract, target));
  for (const std::string& key : keys) switched_off_[key] = 0;
  apply({}, {});
}

bool Trial::may_edit(const std::string& file) const {
  const fs::path build = today_.provenance.database.parent_path();
  const bool is_generated =
      project::is_inside(file, build) && !project::is_inside(contract_.root / "x", build);
  if (is_generated || !mirror_.is_read(file) || !project::is_inside(file, top_)) return false;
  const extract::PrivateFiles ignored =
      extract::find_private_files(contract_.root, {fs::path(file).lexically_relative(contract_.root)});
  return ignored.is_git_silent || ignored.names.empty();
}

void Trial::apply(const std::vector<Wrap>& wraps, const std::map<std::string, Bytes>& budgets) {
  FileChanges changes = wrapped_sources(contract_, wraps, today_.abi.pointer_size);
  for (const auto& [file, bytes] : changed_) {
    if (!changes.contains(file) && !project::is_inside(file, contract::padding_folder(contract_)))
      mirror_.change(file, support::read_file(file));
  }
  for (const auto& [file, bytes] : changes) {
    if (changed_[file] != bytes) mirror_.change(file, *bytes);
  }
  changed_ = std::move(changes);
  std::map<std::string, Bytes> all = budgets;
  all.insert(switched_off_.begin(), switched_off_.end());
  macros_ = contract::overriding_macros(all);
}

model::Snapshot Trial::measure() const {
  extract::MeasureRequest request = mirror_.request(target_);
  request.macros = macros_;
  return project::measure_with_progress(std::move(request), target_.name + ", trial: ");
}

std::string Trial::error_of(extract::Compilation compilation) const {
  compilation.define(macros_);
  try {
    extract::require_compiles_as_built(compilation);
  } catch (const extract::CompilerError& error) {
    const fs::path file = fs::path(compilation.folder) / (error.file.empty() ? compilation.file : error.file);
    return fmt::format("{}: {}",
                       support::project_path(mirror_.unmirrored(file.lexically_normal()), contract_.root),
                       mirror_.unmirrored(error.what()));
  }
  return {};
}

std::string Trial::compile_error(bool only_last) {
  if (only_last) return error_of(compilations_[last_failed_]);
  // One that does not compile as it is, such as a generated file that is not built yet, says nothing of
  // padding.
  const auto is_broken_anyway = [&](std::size_t index) {
    const std::string file = mirror_.unmirrored(compilations_[index].file);
    return std::ranges::any_of(originals_, [&](const extract::Compilation& original) {
      return original.file == file && !error_of(original).empty();
    });
  };
  std::vector<std::string> errors(compilations_.size());
  std::atomic<std::size_t> first_failed = errors.size();
  report::ProgressLine progress(target_.name + ", trial: ");
  std::mutex lock;
  std::size_t done = 0;
  support::parallel_for(errors.size(), [&](std::size_t index, std::size_t) {
    if (index > first_failed) return;
    errors[index] = error_of(compilations_[index]);
    const bool has_failed = !errors[index].empty() && !is_broken_anyway(index);
    const std::lock_guard guard(lock);
    if (has_failed) first_failed = std::min<std::size_t>(first_failed, index);
    progress.show("Compiling", ++done, errors.size());
  });
  if (first_failed == errors.size()) return {};
  last_failed_ = first_failed;
  return errors[last_failed_];
}

std::string layout_fault(const Sizes& sizes, const Sizing& sizing, const model::Snapshot& padded) {
  if (!padded.problems.empty())
    return fmt::format("the padded build cannot be measured: {}", padded.problems.front().message);
  for (const Type& type : sizes.build.snapshot().types) {
    std::string fault = sizing.pads(type) ? fmt::format("the padded build has no '{}'", type.name) : "";
    // One of its namesakes has to be it.
    for (const Type& now : std::ranges::equal_range(padded.types, type.name, {}, &Type::name)) {
      const auto moved = std::ranges::find_if(type.fields, [&](const model::Field& field) {
        const auto is_in_place = [&](const model::Field& other) {
          return other.name == field.name && other.offset_bits == field.offset_bits;
        };
        return !(field.flexible && sizing.pads(type)) && std::ranges::none_of(now.fields, is_in_place);
      });
      if (moved != type.fields.end()) {
        fault = fmt::format("padding moves the field '{}' of '{}'", moved->name, type.name);
      } else if (now.size != sizes.size(type, sizing) || now.align != type.align) {
        fault = fmt::format("padding gives '{}' {} and an alignment of {}, where {} and {} were planned",
                            type.name, support::bytes_text(now.size), now.align, sizes.size(type, sizing),
                            type.align);
      } else {
        fault.clear();
        break;
      }
    }
    if (!fault.empty()) return fault;
  }
  return {};
}

}  // namespace memcontract::pad
