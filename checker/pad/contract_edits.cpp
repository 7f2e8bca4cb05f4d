#include "checker/pad/contract_edits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "checker/check/rule.hpp"
#include "checker/pad/text_lines.hpp"
#include "checker/support/error.hpp"
#include "contract/source.hpp"
#include "contract/waivers_file.hpp"
#include "contract/yaml.hpp"

namespace memcontract::pad {
namespace {

using contract::yaml::Entry;
using contract::yaml::Value;

constexpr std::string_view added_mark = "  # by memcontract pad";
constexpr std::string_view changed_mark = "  # memcontract pad changed this from: ";

/// Where the blanks before its comment begin, or else those at its end.
std::size_t end_of_code(std::string_view line) {
  std::size_t end = 0;
  for (char quote = 0; end < line.size(); ++end) {
    const bool starts_word =
        end == 0 || std::string_view(" \t[{,").find(line[end - 1]) != std::string_view::npos;
    if (quote == 0 && starts_word && line[end] == '#') break;
    if (line[end] == quote) {
      quote = 0;
    } else if (quote == 0 && starts_word && (line[end] == '"' || line[end] == '\'')) {
      quote = line[end];
    }
  }
  return line.substr(0, end).find_last_not_of(" \t") + 1;
}

std::string without_marked_lines(std::string text) {
  for (std::size_t mark = 0; (mark = text.find(changed_mark, mark)) != std::string::npos;) {
    const std::size_t start = line_start(text, mark) + indent_at(text, mark).size();
    const std::size_t code = mark + changed_mark.size();
    const std::size_t end = line_end(text, mark);
    const std::string line = text.substr(start, mark - start);
    text.replace(start, end - start, text.substr(code, end - code) + line.substr(end_of_code(line)));
    mark = start;
  }
  // From the last, so that `types:` goes only if nothing is left below it.
  for (std::size_t mark = text.size();
       mark != 0 && (mark = text.rfind(added_mark, mark - 1)) != std::string::npos;) {
    const std::size_t next = std::min(text.find_first_not_of(" \t\r\n", line_end(text, mark)), text.size());
    const bool has_entries = text[mark - 1] == ':' && next < text.size() &&
                             indent_at(text, next).size() > indent_at(text, mark).size();
    if (has_entries) continue;
    const std::size_t start = line_start(text, mark);
    erase_line(text, mark);
    mark = start;
  }
  return text;
}

const Entry* find_entry(const Value& map, std::string_view key) {
  const auto found = std::ranges::find(map.map, key, [](const Entry& entry) { return entry.key->scalar; });
  return found == map.map.end() ? nullptr : &*found;
}

/// Collects changes by their places in the unchanged text.
class YamlEditor {
 public:
  explicit YamlEditor(const std::string& text) : text_(text), starts_{line_start(text, 0)} {
    for (std::size_t at = 0; (at = text.find('\n', at) + 1) != 0;) starts_.push_back(at);
  }

  /// `owner` is the map's key, or null for the whole document. `entries` go under `section`, if it has a
  /// name.
  void add(const Value* owner, const Value& map, const std::string& section,
           const std::vector<std::string>& entries) {
    if (entries.empty()) return;
    if (const std::size_t at = offset_of(map); map.kind == Value::Kind::map && text_[at] == '{') {
      const std::string list = fmt::to_string(fmt::join(entries, ", "));
      const std::string added = section.empty() ? list : fmt::format("{}: {{{}}}", section, list);
      return replace(at + 1, 0, map.map.empty() ? added : added + ", ");
    }
    const int column = map.map.empty() ? owner->position.column + 2 : map.map.front().key->position.column;
    std::string indent(column - 1, ' ');
    std::vector<std::string>& lines =
        added_[owner == nullptr ? starts_.size() - 1 : owner->position.line - 1];
    if (!section.empty()) lines.push_back(std::exchange(indent, indent + "  ") + section + ':');
    for (const std::string& entry : entries) lines.push_back(indent + entry);
  }

  void set_scalar(const Value& node, const std::string& value) {
    const std::size_t at = offset_of(node);
    replace(at, node.scalar.size() + (text_[at] == '"' || text_[at] == '\'' ? 2 : 0), value);
  }

  [[nodiscard]] std::string result() const {
    std::string text = text_;
    for (std::size_t index = starts_.size(); index-- > 0;) {
      const std::size_t start = starts_[index];
      const std::size_t end = line_end(text_, start);
      if (const auto added = added_.find(index); added != added_.end()) {
        const bool is_past_last_line = start == text_.size();
        for (const std::string& line : added->second | std::views::reverse) {
          const std::string marked = line + std::string(added_mark);
          const std::string line_break(line_break_of(text_));
          text.insert(end, is_past_last_line ? marked + line_break : line_break + marked);
        }
      }
      const auto first = replaced_.lower_bound(start);
      const auto last = replaced_.upper_bound(end);
      if (first == last) continue;
      const std::string line = text_.substr(start, end - start);
      text.insert(end, std::string(changed_mark) +
                           line.substr(0, end_of_code(line)).substr(indent_at(line, 0).size()));
      for (const auto& [at, change] : std::ranges::subrange(first, last) | std::views::reverse)
        text.replace(at, change.first, change.second);
    }
    return text;
  }

 private:
  [[nodiscard]] std::size_t offset_of(const Value& node) const {
    const std::size_t line = std::min<std::size_t>(node.position.line, starts_.size()) - 1;
    return std::min(starts_[line] + node.position.column - 1, text_.size());
  }

  void replace(std::size_t offset, std::size_t length, std::string text) {
    replaced_.emplace(offset, std::pair(length, std::move(text)));
  }

  const std::string& text_;
  std::vector<std::size_t> starts_;                        ///< of the lines
  std::map<std::size_t, std::vector<std::string>> added_;  ///< by the line that they follow
  std::multimap<std::size_t, std::pair<std::size_t, std::string>> replaced_;  ///< by offset
};

void pad_entry(YamlEditor& editor, const Entry& entry, const contract::TypePromise& promise, Bytes budget) {
  const std::string size = std::to_string(budget);
  if (entry.value->kind == Value::Kind::scalar)
    return editor.set_scalar(*entry.value, fmt::format("{{budget: {}, pad: struct}}", size));
  std::vector<std::string> missing;
  const auto set = [&](const char* key, const std::string& value, bool is_right) {
    const Value* node = entry.value->find(key);
    if (node == nullptr) missing.push_back(fmt::format("{}: {}", key, value));
    if (node != nullptr && !is_right) editor.set_scalar(*node, value);
  };
  set("budget", size, promise.budget == budget);
  set("pad", "struct", promise.pad == contract::Pad::in_struct);
  editor.add(entry.key.get(), *entry.value, "", missing);
}

std::string new_entry(const std::string& key, const Budget& budget) {
  return fmt::format("{}: {{budget: {}, pad: struct{}}}", contract::yaml_text(key), budget.bytes,
                     budget.type == key ? "" : ", type: " + contract::yaml_text(budget.type));
}

/// With one target they go at the top, and with several into the target.
void add_budgets(YamlEditor& editor, const contract::Contract& contract, const contract::Target& target,
                 const Budgets& budgets) {
  const Entry& of_target = *find_entry(*contract.document->find("targets"), target.name);
  const bool is_only_target = contract.targets.size() == 1;
  const Entry* own = find_entry(*of_target.value, "types");
  const Entry* usual = is_only_target ? find_entry(*contract.document, "types") : own;
  std::vector<std::string> entries;
  for (const auto& [key, budget] : budgets) {
    const Entry* entry = own != nullptr ? find_entry(*own->value, key) : nullptr;
    if (entry == nullptr && usual != nullptr) entry = find_entry(*usual->value, key);
    if (entry == nullptr) {
      entries.push_back(new_entry(key, budget));
    } else {
      pad_entry(editor, *entry, *std::ranges::find(target.types, key, &contract::TypePromise::key),
                budget.bytes);
    }
  }
  if (usual != nullptr) return editor.add(usual->key.get(), *usual->value, "", entries);
  if (is_only_target) return editor.add(nullptr, *contract.document, "types", entries);
  editor.add(of_target.key.get(), *of_target.value, "types", entries);
}

auto meaning_of(const contract::TypePromise& x) {
  return std::tie(x.key, x.budget, x.pad, x.frozen, x.internal, x.was, x.type, x.file, x.generations);
}

/// An entry by which `padded` is not `plain` with these budgets; or null.
std::optional<contract::TypePromise> other_difference(const contract::Target& plain, const Budgets& budgets,
                                                      const contract::Target& padded) {
  std::map<std::string, contract::TypePromise> expected;
  for (const contract::TypePromise& promise : plain.types) expected[promise.key] = promise;
  for (const auto& [key, budget] : budgets) {
    contract::TypePromise& promise =
        expected.try_emplace(key, contract::TypePromise{.key = key, .type = budget.type}).first->second;
    promise.budget = budget.bytes;
    promise.pad = contract::Pad::in_struct;
  }
  for (const contract::TypePromise& promise : padded.types) {
    if (meaning_of(promise) != meaning_of(expected[promise.key])) return promise;
    expected.erase(promise.key);
  }
  return expected.empty() ? std::nullopt : std::optional(expected.begin()->second);
}

}  // namespace

ContractText::ContractText(const contract::Contract& today, const std::string& bytes)
    : today_(today), unpadded_bytes_(without_marked_lines(bytes)), unpadded_(parsed(unpadded_bytes_)) {
  for (const contract::Target& target : today.targets) {
    const contract::Target& plain = *contract::select_targets(unpadded_, target.name).front();
    Budgets& added = added_[target.name];
    for (const contract::TypePromise& promise : target.types) {
      const auto written = std::ranges::find(plain.types, promise.key, &contract::TypePromise::key);
      const bool is_as_written =
          written != plain.types.end() && written->pad == promise.pad && written->budget == promise.budget;
      if (promise.pad == contract::Pad::in_struct && !is_as_written)
        added[promise.key] = {*promise.budget, promise.type};
    }
    if (const auto edited = other_difference(plain, added, target)) {
      throw InputError(
          fmt::format("{}:{}: the entry '{}' was edited on a line that `memcontract pad` wrote, and would "
                      "rewrite; to keep the "
                      "line as it is, delete the comment that names memcontract",
                      today.file.string(), edited->position.line, edited->key));
    }
  }
}

contract::Contract ContractText::parsed(const std::string& bytes) const {
  return contract::parse_contract(bytes, today_.file.string(), today_.root, check::known_rules());
}

std::string ContractText::with(const std::map<std::string, Budgets>& budgets) const {
  if (std::ranges::all_of(budgets, [](const auto& own) { return own.second.empty(); }))
    return unpadded_bytes_;
  if (unpadded_bytes_.find('\0') != std::string::npos)
    throw InputError(today_.file.string() + ": budgets can be added only to UTF-8 text; save it as that");
  if (unpadded_bytes_.find('\r') != std::string::npos && unpadded_bytes_.find('\n') == std::string::npos)
    throw InputError(today_.file.string() +
                     ": its lines end in a lone CR; save it with LF or CRLF to add budgets");
  YamlEditor editor(unpadded_bytes_);
  for (const contract::Target& target : unpadded_.targets)
    add_budgets(editor, unpadded_, target, budgets.at(target.name));
  std::string bytes = editor.result();
  const auto reads_back = [&] {
    try {
      const contract::Contract padded = parsed(bytes);
      return std::ranges::none_of(unpadded_.targets, [&](const contract::Target& plain) {
        return other_difference(plain, budgets.at(plain.name),
                                *contract::select_targets(padded, plain.name).front())
            .has_value();
      });
    } catch (const InputError&) {
      return false;
    }
  };
  if (reads_back() && without_marked_lines(bytes) == unpadded_bytes_) return bytes;
  throw InputError(
      today_.file.string() +
      ": budgets cannot be added to its `types` as they are written; give that key plain entries, "
      "one a line, with no anchor or alias");
}

}  // namespace memcontract::pad
