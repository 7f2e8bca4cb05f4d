#include "contract/waivers_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "checker/support/error.hpp"
#include "contract/sections.hpp"
#include "contract/values.hpp"

namespace memcontract::contract {
namespace {

constexpr std::string_view new_waivers_file =
    "# Growth that was accepted, with the reason for each. `memcontract accept` adds to this list.\n"
    "version: 1\n"
    "waivers:\n";

bool is_blank_or_comment(const std::string& line) {
  const std::size_t start = line.find_first_not_of(" \t");
  return start == std::string::npos || line[start] == '#';
}

/// A waiver that is a whole line, as waiver_yaml() writes it, can be replaced without losing anything.
bool is_whole_line(const std::string& line) {
  const std::size_t start = line.find_first_not_of(' ');
  return start != std::string::npos && line.compare(start, 3, "- {") == 0 && line.ends_with('}');
}

bool is_same_decision(const Waiver& old, const Waiver& added) {
  return old.rule == added.rule && old.subject == added.subject && old.target == added.target &&
         old.by.has_value() == added.by.has_value() && old.releases == added.releases;
}

/// One waiver that allows what both do. A grant is proposed on top of those that exist, so grants add up.
Waiver raised(const Waiver& old, Waiver added) {
  added.up_to = std::max(old.up_to, added.up_to);
  added.per_item = std::max(old.per_item, added.per_item);
  added.by = std::max(old.by, added.by);
  added.down_to = std::min(old.down_to, added.down_to);
  added.sites = std::max(old.sites, added.sites);
  added.total = std::max(old.total, added.total);
  added.apps = std::max(old.apps, added.apps);
  added.grant += old.grant;
  if (old.reason != added.reason && !is_placeholder(old.reason))
    added.reason = fmt::format("{} Then: {}", old.reason, added.reason);
  return added;
}

std::vector<Waiver> waivers_in(const std::string& bytes, const std::string& name, const Contract& contract,
                               KnownRules rules) {
  Contract alone = {.targets = contract.targets, .reserve = contract.reserve};
  add_waivers(bytes, name, rules, alone);
  return alone.waivers;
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
      version != nullptr && read_number(*version, "version 1", 0, 1'000'000) != 1)
    version->fail(fmt::format("this memcontract reads waivers of version 1, not {}", version->scalar));
  check_keys(top, "waivers file", {"version", "waivers"});
  if (const auto* list = top.find("waivers")) read_waivers(*list, rules, contract);
}

std::string yaml_text(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '/' || c == '.';
  };
  const bool starts_as_word =
      !text.empty() && (std::isalpha(static_cast<unsigned char>(text[0])) != 0 || text[0] == '_');
  const std::string lower = lower_case(text);
  const bool is_keyword = lower == "null" || lower == "true" || lower == "false";
  return starts_as_word && !is_keyword && std::ranges::all_of(text, is_plain) ? text
                                                                              : fmt::format("{:?}", text);
}

std::string up_to_text(const Waiver& waiver) {
  if (waiver.per_item == 0) return std::to_string(*waiver.up_to);
  const std::string items = waiver.per_item == 1 ? "n" : fmt::format("{} * n", waiver.per_item);
  return *waiver.up_to == 0 ? items : fmt::format("{} + {}", *waiver.up_to, items);
}

std::string waiver_yaml(const Waiver& waiver) {
  std::string text = fmt::format("- {{rule: {}, subject: {}", waiver.rule, yaml_text(waiver.subject));
  if (waiver.up_to) text += ", up_to: " + up_to_text(waiver);
  if (waiver.by) text += fmt::format(", by: {}", *waiver.by);
  if (waiver.down_to) text += fmt::format(", down_to: {}", *waiver.down_to);
  if (waiver.sites) text += fmt::format(", sites: {}", *waiver.sites);
  if (waiver.total) text += fmt::format(", total: {}", *waiver.total);
  if (waiver.apps > 0) text += fmt::format(", apps: {}", waiver.apps);
  if (waiver.grant > 0) text += fmt::format(", grant: {}", waiver.grant);
  if (!waiver.releases.empty()) text += fmt::format(", releases: [{:?}]", fmt::join(waiver.releases, ", "));
  if (!waiver.target.empty()) text += ", target: " + yaml_text(waiver.target);
  return fmt::format("{}, reason: {}}}", text,
                     waiver.reason.empty() ? std::string(placeholder_reason) : yaml_text(waiver.reason));
}

std::string with_waivers(const Contract& contract, const std::string& bytes, const std::vector<Waiver>& added,
                         KnownRules rules) {
  const std::string name = waivers_file_of(contract.file).string();
  const std::vector<Waiver> old = waivers_in(bytes, name, contract, rules);
  std::vector<std::string> lines = decode_source(bytes, name).lines;
  if (std::ranges::all_of(lines, is_blank_or_comment))
    std::ranges::copy(decode_source(std::string(new_waivers_file), name).lines, std::back_inserter(lines));
  for (std::string& line : lines) {
    if (line.starts_with("waivers: []"))
      line = "waivers:" + line.substr(std::string_view("waivers: []").size());
  }
  const auto is_item = [](const std::string& line) {
    const std::size_t start = line.find_first_not_of(' ');
    return start != std::string::npos && line.compare(start, 2, "- ") == 0;
  };
  const auto first_item = std::ranges::find_if(lines, is_item);
  const std::string indent = first_item == lines.end() ? "  " : first_item->substr(0, first_item->find('-'));

  std::size_t expected = old.size();
  for (const Waiver& waiver : added) {
    const auto lower = std::ranges::find_if(old, [&](const Waiver& other) {
      return is_same_decision(other, waiver) && is_whole_line(lines[other.position.line - 1]);
    });
    if (lower != old.end()) {
      lines[lower->position.line - 1] = indent + waiver_yaml(raised(*lower, waiver));
    } else {
      lines.push_back(indent + waiver_yaml(waiver));
      ++expected;
    }
  }
  const char* const line_end = bytes.find("\r\n") == std::string::npos ? "\n" : "\r\n";
  std::string text = fmt::format("{}{}", fmt::join(lines, line_end), line_end);
  try {
    if (waivers_in(text, name, contract, rules).size() == expected) return text;
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}: a waiver cannot be added, so the file is unchanged; `waivers:` must come last, with "
                    "a `- ` before each entry. It would have read:\n{}",
                    name, error.what()));
  }
  throw InputError(name + ": a waiver cannot be added, so the file is unchanged; `waivers:` must come last");
}

}  // namespace memcontract::contract
