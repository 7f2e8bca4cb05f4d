#include "checker/pad/writing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <list>

#include "checker/support/error.hpp"
#include "checker/support/git.hpp"
#include "checker/support/scratch.hpp"
#include "contract/header.hpp"
#include "contract/source.hpp"

namespace memcontract::pad {
namespace {

fs::path contract_file(const contract::Contract& contract) {
  return contract.root / contract.file.filename();
}

std::optional<std::string> bytes_on_disk(const fs::path& file) {
  return fs::exists(file) ? std::optional(support::read_file(file)) : std::nullopt;
}

/// Git may have given a generated header other line ends.
bool is_same_text(const std::optional<std::string>& on_disk, const std::string& generated) {
  return on_disk &&
         contract::with_placeholder_filled(contract::decode_text(*on_disk), "\r\n", "\n") == generated;
}

bool pads(const contract::Contract& contract, const std::string& key) {
  return std::ranges::any_of(contract.targets, [&](const contract::Target& target) {
    const auto entry = std::ranges::find(target.types, key, &contract::TypePromise::key);
    return entry != target.types.end() && entry->pad == contract::Pad::in_struct;
  });
}

bool may_be_source(const fs::directory_entry& entry) {
  constexpr std::uintmax_t longest_source = 64 << 20;
  const std::string extension = contract::lower_case(entry.path().extension().native());
  const bool is_of_c = model::is_source_file(entry.path().native()) || extension.starts_with(".h") ||
                       extension.starts_with(".i") || extension == ".def" || extension == ".tpp";
  return is_of_c && !entry.is_symlink() && entry.is_regular_file() && entry.file_size() <= longest_source;
}

/// The whole repository is searched, since a file may have been renamed, or be in no build of today's.
void unwrap_everywhere(const contract::Contract& contract, const std::set<std::string>& keys,
                       FileChanges& changes) {
  if (keys.empty()) return;
  const std::string folder = contract::padding_folder(contract).filename();
  fs::recursive_directory_iterator entry(top_folder(contract), fs::directory_options::skip_permission_denied);
  for (; entry != fs::recursive_directory_iterator(); ++entry) {
    const fs::path& file = entry->path();
    if (file.filename() == ".git") entry.disable_recursion_pending();
    if (!may_be_source(*entry)) continue;
    std::string text = changes.contains(file) ? *changes[file] : support::read_file(file);
    if (text.find(folder) == std::string::npos) continue;
    for (const std::string& key : keys)
      text = unwrapped(std::move(text), file, key, contract::own_header_file(contract, key));
    changes[file] = std::move(text);
  }
  for (const std::string& key : keys) changes[contract::own_header_file(contract, key)] = std::nullopt;
}

/// Gives the contract those bytes, and makes the headers and sources agree with it.
FileChanges with_contract(const contract::Contract& today, const contract::Contract& next, std::string bytes,
                          std::set<std::string> keys, const std::set<std::string>& dropped,
                          FileChanges changes) {
  changes[contract_file(today)] = std::move(bytes);
  unwrap_everywhere(today, dropped, changes);
  std::erase_if(keys, [&](const std::string& key) { return dropped.contains(key); });
  for (const std::string& key : keys)
    changes[contract::own_header_file(today, key)] = contract::own_header(next, key);
  if (keys.empty()) {
    for (const auto& [file, text] : contract::shared_padding_files(today, 0)) changes[file] = std::nullopt;
  }
  std::erase_if(changes, [&](const auto& change) {
    const auto& [file, text] = change;
    const bool is_generated = text && project::is_inside(file, contract::padding_folder(today));
    return is_generated ? is_same_text(bytes_on_disk(file), *text) : bytes_on_disk(file) == text;
  });
  return changes;
}

void apply_changes(const FileChanges& changes) {
  std::list<support::DraftFile> drafts;
  for (const auto& [file, bytes] : changes) {
    if (!bytes) continue;
    drafts.emplace_front(file).write(*bytes);
    drafts.front().flush();
  }
  for (support::DraftFile& draft : drafts) draft.commit();
  for (const auto& [file, bytes] : changes) {
    if (!bytes) fs::remove(file);
  }
}

}  // namespace

fs::path top_folder(const contract::Contract& contract) {
  const fs::path top = support::work_tree_of(contract.root);
  return top.empty() ? contract.root : top;
}

FileChanges wrapped_sources(const contract::Contract& contract, const std::vector<Wrap>& wraps,
                            int pointer_size) {
  FileChanges changes;
  std::map<std::string, std::vector<Wrap>> by_file;
  for (const Wrap& wrap : wraps) {
    by_file[wrap.declaration->file].push_back(wrap);
    changes[wrap.header] = contract::own_header(contract, wrap.key);
  }
  for (const auto& [file, own] : by_file) changes[file] = wrapped(support::read_file(file), own);
  for (auto& [file, text] : contract::shared_padding_files(contract, pointer_size))
    changes[file] = std::move(text);
  return changes;
}

FileChanges padded_project(const contract::Contract& contract, const ContractText& text,
                           const std::map<std::string, Budgets>& budgets, const std::vector<Wrap>& wraps,
                           int pointer_size) {
  std::string bytes = text.with(budgets);
  const contract::Contract next = text.parsed(bytes);
  std::set<std::string> keys = contract::keys_with_own_header(contract);
  std::set<std::string> dropped = keys;
  std::erase_if(dropped, [&](const std::string& key) { return pads(next, key); });
  for (const Wrap& wrap : wraps) keys.insert(wrap.key);
  return with_contract(contract, next, std::move(bytes), keys, dropped,
                       wrapped_sources(next, wraps, pointer_size));
}

FileChanges unpadded_project(const contract::Contract& contract, const std::vector<std::string>& names) {
  const ContractText text(contract, support::read_file(contract_file(contract)));
  const std::set<std::string> keys = contract::keys_with_own_header(contract);
  std::map<std::string, std::string> removable;  // by key, its type
  for (const std::string& key : keys) removable[key] = key;
  for (const auto& [target, budgets] : text.added()) {
    for (const auto& [key, budget] : budgets) removable[key] = budget.type;
  }
  std::set<std::string> dropped;
  for (const auto& [key, type] : removable) {
    if (names.empty() || std::ranges::count(names, key) + std::ranges::count(names, type) != 0)
      dropped.insert(key);
  }
  for (const std::string& name : names) {
    if (std::ranges::none_of(dropped,
                             [&](const std::string& key) { return key == name || removable[key] == name; }))
      throw InputError(
          fmt::format("{} has no padding that `memcontract pad` wrote", contract::in_quotes(name)));
  }
  std::map<std::string, Budgets> budgets = text.added();
  for (auto& [target, own] : budgets)
    std::erase_if(own, [&](const auto& entry) { return dropped.contains(entry.first); });
  std::string bytes = text.with(budgets);
  const contract::Contract next = text.parsed(bytes);
  return with_contract(contract, next, std::move(bytes), keys, dropped, {});
}

FileChanges stale_own_headers(const contract::Contract& contract) {
  FileChanges changes;
  for (const std::string& key : contract::keys_with_own_header(contract)) {
    const fs::path file = contract::own_header_file(contract, key);
    std::string text = contract::own_header(contract, key);
    if (!is_same_text(bytes_on_disk(file), text)) changes[file] = std::move(text);
  }
  return changes;
}

void require_unedited_since(fs::file_time_type time, const FileChanges& changes) {
  for (const auto& [file, bytes] : changes) {
    const fs::file_time_type written = support::written_at(file);
    if (written > time && written <= fs::file_time_type::clock::now())
      throw InputError(file.string() +
                       ": it was edited while the plan was made, so nothing was written; run this again");
  }
}

void write_changes(const contract::Contract& contract, const FileChanges& changes) {
  FileChanges before;
  for (const auto& [file, bytes] : changes) before[file] = bytes_on_disk(file);
  support::defer_interrupts();
  try {
    apply_changes(changes);
  } catch (const std::exception&) {
    std::erase_if(before, [](const auto& was) { return bytes_on_disk(was.first) == was.second; });
    apply_changes(before);
    throw;
  }
  std::error_code not_empty;
  fs::remove(contract::padding_folder(contract) / "shared", not_empty);
  fs::remove(contract::padding_folder(contract), not_empty);
}

}  // namespace memcontract::pad
