#include "contract/waivers_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "checker/support/error.hpp"
#include "contract/sections.hpp"
#include "contract/values.hpp"

namespace memcontract::contract {
namespace {

using Lines = std::vector<std::string>;

constexpr std::string_view heading = "# What was accepted, and why. `memcontract accept` writes this file.";

bool is_blank_or_comment(const std::string& line) {
  const std::size_t start = line.find_first_not_of(" \t");
  return start == std::string::npos || line[start] == '#';
}

/// yaml-cpp does not give comments. A quote counts only where a value begins.
Lines comments_in(const Lines& lines) {
  Lines comments;
  char quote = 0;
  for (const std::string& line : lines) {
    char last_sign = ':';
    for (std::size_t at = 0; at < line.size(); ++at) {
      const char c = line[at];
      if (quote != 0) {
        if ((quote == '"' && c == '\\') || (quote == '\'' && line.compare(at, 2, "''") == 0)) {
          ++at;
        } else if (c == quote) {
          quote = 0;
        }
      } else if (c == '#' && (at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t')) {
        comments.push_back(line.substr(at));
        break;
      } else if ((c == '"' || c == '\'') &&
                 std::string_view(":,[{-").find(last_sign) != std::string_view::npos) {
        quote = c;
      }
      if (c != ' ') last_sign = c;
    }
  }
  return comments;
}

/// An entry of the list, with the comments above it.
struct Entry {
  Waiver waiver;
  Lines lines;
};

/// A waivers file, taken apart.
struct Layout {
  Lines head;  ///< the comments before the list
  std::vector<Entry> entries;
  Lines tail;
  std::string indent = "  ";
};

std::vector<Waiver> waivers_in(const std::string& bytes, const std::string& name, const Contract& contract,
                               KnownRules rules) {
  Contract alone = {.targets = contract.targets, .reserve = contract.reserve};
  add_waivers(bytes, name, rules, alone);
  return alone.waivers;
}

Layout layout_of(const Lines& lines, std::vector<Waiver> waivers, const std::string& name) {
  Layout layout;
  auto next = lines.begin();
  const auto is_key = [](const std::string& line) {
    return line.starts_with("version") || line.starts_with("waivers") || line.starts_with("...");
  };
  for (std::size_t i = 0; i < waivers.size(); ++i) {
    const auto own = lines.begin() + waivers[i].position.line - 1;
    const std::size_t dash = own->find_first_not_of(' ');
    if (own < next || own->compare(dash, 2, "- ") != 0) {
      throw InputError(
          fmt::format("{}:{}: the file is unchanged, since each waiver must begin a line with `- `", name,
                      waivers[i].position.line));
    }
    layout.indent = own->substr(0, dash);
    auto first = own;
    while (first != next && is_blank_or_comment(*(first - 1))) --first;
    auto end = i + 1 < waivers.size() ? lines.begin() + waivers[i + 1].position.line - 1
                                      : std::find_if(own, lines.end(), is_key);
    while (end > own + 1 && is_blank_or_comment(*(end - 1))) --end;
    if (i == 0) layout.head = comments_in({next, first});
    next = std::max(end, own + 1);
    layout.entries.push_back({std::move(waivers[i]), {first, next}});
  }
  (layout.entries.empty() ? layout.head : layout.tail) = comments_in({next, lines.end()});
  return layout;
}

}  // namespace

bool is_placeholder(std::string_view reason) {
  std::string letters = lower_case(reason);
  std::erase_if(letters, [](unsigned char c) { return std::ispunct(c) != 0 || std::isspace(c) != 0; });
  return letters == "saywhyhere" || letters == "why";
}

std::filesystem::path waivers_file_of(const std::filesystem::path& contract_file) {
  return std::filesystem::path(contract_file).replace_extension(".waivers.yaml");
}

void add_waivers(std::string bytes, const std::string& name, KnownRules rules, Contract& contract) {
  const Source source = decode_source(std::move(bytes), name);
  if (std::ranges::all_of(source.lines, is_blank_or_comment)) return;
  const yaml::ValuePointer document = yaml::parse(source);
  const yaml::Value& top = *document;
  if (const auto* version = top.find("version");
      version != nullptr && read_number(*version, "version 1 or 2", 1, 1'000'000) > 2)
    version->fail(fmt::format("this memcontract reads waivers of version 1 or 2, not {}", version->scalar));
  check_keys(top, "waivers file", {"version", "waivers"});
  if (const auto* list = top.find("waivers")) read_waivers(*list, rules, contract);
}

std::string edited_waivers(const Contract& contract, const std::string& bytes,
                           const std::vector<WaiverEdit>& edits, KnownRules rules) {
  const std::string name = waivers_file_of(contract.file).string();
  Layout layout = layout_of(decode_source(bytes, name).lines, waivers_in(bytes, name, contract, rules), name);
  for (const auto& [replaced, added] : edits) {
    Lines lines;
    std::erase_if(layout.entries, [&, &replaced = replaced](const Entry& entry) {
      if (std::ranges::count(replaced, entry.waiver.position.line, &Position::line) == 0) return false;
      for (const std::string& comment : comments_in(entry.lines)) lines.push_back(layout.indent + comment);
      return true;
    });
    if (!added) continue;
    lines.push_back(layout.indent + waiver_yaml(*added));
    layout.entries.push_back({*added, std::move(lines)});
  }
  std::ranges::stable_sort(layout.entries, {}, [](const Entry& entry) {
    return std::tie(entry.waiver.subject, entry.waiver.rule, entry.waiver.target);
  });
  Lines lines = layout.head.empty() ? Lines{std::string(heading)} : layout.head;
  lines.insert(lines.end(), {"version: 2", "waivers:"});
  for (const Entry& entry : layout.entries) lines.insert(lines.end(), entry.lines.begin(), entry.lines.end());
  lines.insert(lines.end(), layout.tail.begin(), layout.tail.end());
  const char* const line_end = bytes.find("\r\n") == std::string::npos ? "\n" : "\r\n";
  std::string text = fmt::format("{}{}", fmt::join(lines, line_end), line_end);
  try {
    waivers_in(text, name, contract, rules);
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}: the file is unchanged, since it would have read:\n{}", name, error.what()));
  }
  return text;
}

}  // namespace memcontract::contract
