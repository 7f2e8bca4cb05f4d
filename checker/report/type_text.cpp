// `explain TYPE`, `explain RULE` and `snapshot` as text.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <span>

#include "checker/report/text.hpp"
#include "checker/report/words.hpp"

namespace memcontract::report {
namespace {

std::string asked_text(const model::Allocation& site) {
  if (!site.known) return "an unknown size (" + site.reason + ")";
  const std::string size = site.per_item == 0 ? support::bytes_text(site.fixed)
                           : site.fixed == 0  ? fmt::format("n * {} bytes", site.per_item)
                                              : fmt::format("{} + n * {} bytes", site.fixed, site.per_item);
  return site.round_to > 1 ? fmt::format("{}, rounded up to {}", size, site.round_to) : size;
}

std::string site_text(const model::Allocation& site) {
  return fmt::format("  {}{}() asks {}{} for {}", place_text(site.file, site.line), site.function,
                     site.allocator, site.via.empty() ? "" : " through " + site.via, asked_text(site));
}

std::string field_table(const explain::Explanation& explanation) {
  const model::Type& type = *explanation.type;
  std::size_t width = 0;
  for (const model::Field& field : type.fields) width = std::max(width, field.name.size());
  const auto row = [](const std::string& offset, const std::string& size, const std::string& rest) {
    return fmt::format("  {:>7} {:>8}  {}\n", offset, size, rest);
  };
  const auto size_cell = [](std::int64_t bits) {
    return bits % 8 == 0 ? std::to_string(bits / 8) : support::amount_text(bits);
  };
  // The members of an anonymous union overlap, so the order of declaration is not that of the offsets.
  std::multimap<std::int64_t, std::string> rows;
  if (type.padding && type.padding->budget > type.padding->used) {
    const model::Padding& padding = *type.padding;
    rows.emplace(padding.used * 8, row(std::to_string(padding.used),
                                       std::to_string(padding.budget - padding.used), "(padding)"));
  }
  for (const model::Field& field : type.fields) {
    rows.emplace(field.offset_bits,
                 row(support::offset_text(field.offset_bits),
                     field.flexible ? fmt::format("n * {}", field.element_size) : size_cell(field.size_bits),
                     fmt::format("{:{}}  {}", field.name, width, field.type)));
  }
  for (const model::Hole& hole : explanation.holes)
    rows.emplace(hole.offset_bits,
                 row(support::offset_text(hole.offset_bits), size_cell(hole.size_bits), "(hole)"));
  std::string text = row("offset", "size", "field");
  for (const auto& [offset_bits, line] : rows) text += line;
  return text;
}

std::string room_text(const explain::Explanation& explanation) {
  const model::Type& type = *explanation.type;
  std::string text;
  if (!explanation.covered)
    text += "No release holds it to its size: it is internal, or neither named nor allocated.\n";
  if (explanation.frozen) text += "It is frozen: no offset or size may change.\n";
  if (type.padding) {
    text += fmt::format("Padding left: {} of its budget of {}.\n",
                        support::bytes_text(type.padding->budget - type.padding->used), type.padding->budget);
  } else if (const auto budget = explanation.budget) {
    text += fmt::format("Budget: {}, {} {}.\n", support::bytes_text(*budget), std::abs(*budget - type.size),
                        *budget < type.size ? "over" : "left");
  }
  if (explanation.budget && explanation.room.steps.size() > 1)
    text += fmt::format("Bytes of room: {}.\n", room_history(explanation.room));
  if (explanation.rounding_room > 0) {
    text += fmt::format("The allocator's rounding would absorb {} more.\n",
                        support::bytes_text(explanation.rounding_room));
  }
  if (const auto& order = explanation.order) {
    text += fmt::format("In this order the fields take {}: {}\n", support::bytes_text(order->size),
                        fmt::join(order->names, ", "));
  }
  return text;
}

std::string uses_text(const explain::Explanation& explanation) {
  std::string text;
  if (!explanation.releases.empty()) text += "Released as:\n";
  for (const auto& [release, size, padding_left] : explanation.releases) {
    text += fmt::format("  {}: {}{}\n", release, support::bytes_text(size),
                        padding_left ? fmt::format(", {} of them padding", *padding_left) : "");
  }
  if (!explanation.containers.empty()) text += "Embedded in:\n";
  for (const auto& [holder, field] : explanation.containers) {
    text += fmt::format("  {}{}.{}\n", place_text(holder->file, field->line), holder->name, field->name);
  }
  if (!explanation.sites.empty()) text += "Allocated at:\n";
  constexpr std::size_t most_sites = 12;
  const std::size_t shown = std::min(most_sites, explanation.sites.size());
  for (const explain::Explanation::Site& site : std::span(explanation.sites).first(shown)) {
    text += site_text(*site.allocation);
    if (site.cost) text += fmt::format(", which costs {} (heap model: {})", *site.cost, site.heap);
    text += site.internal ? " [internal]\n" : "\n";
  }
  if (const std::size_t rest = explanation.sites.size() - shown; rest > 0) {
    text += fmt::format("  and {} more, which --format json lists\n", rest);
  }
  return text;
}

}  // namespace

std::string explanation_text(const std::vector<explain::Explanation>& explanations) {
  std::string text;
  for (const explain::Explanation& explanation : explanations) {
    const model::Type& type = *explanation.type;
    if (!text.empty()) text += '\n';
    text += fmt::format("{}{} {}: {}, aligned to {}", place_text(type.file, type.line),
                        model::kind_name(type.kind), type.name, support::bytes_text(type.size), type.align);
    if (type.align_derived) text += " (derived)";
    if (!explanation.target.empty()) text += ", on " + explanation.target;
    if (explanations.size() > 1 && !type.seen_in.empty()) text += ", as " + type.seen_in + " sees it";
    text += type.certified ? "\n" : " (the compiler did not confirm these numbers)\n";
    text += field_table(explanation) + room_text(explanation) + uses_text(explanation);
  }
  return printable(text);
}

std::string snapshot_text(const model::Snapshot& snapshot) {
  std::string text = fmt::format("{:>8} {:>5}  type\n", "size", "align");
  for (const model::Type& type : snapshot.types) {
    text += fmt::format("{:>8} {:>5}  {} ({}:{}){}\n", type.size, type.align, type.name, type.file, type.line,
                        type.certified ? "" : " [not confirmed]");
  }
  if (!snapshot.allocations.empty()) text += "\nAllocations:\n";
  for (const model::Allocation& site : snapshot.allocations) {
    text += site_text(site) + (site.type.empty() ? "\n" : " of " + site.type + '\n');
  }
  if (snapshot.static_ram) text += '\n' + static_ram_text(*snapshot.static_ram);
  for (const model::Stack& stack : snapshot.stacks) text += '\n' + stack_text(stack);
  return printable(text + fmt::format("\n{} and {} on {}\n",
                                      support::count_text(snapshot.types.size(), "type"),
                                      support::count_text(snapshot.allocations.size(), "allocation site"),
                                      snapshot.abi.architecture));
}

std::string rule_text(const check::Rule& rule) {
  const auto paragraph = [](std::string_view text) {
    if (text.starts_with('\n')) text.remove_prefix(1);
    if (text.ends_with('\n')) text.remove_suffix(1);
    return text.empty() ? "" : fmt::format("\n{}\n", text);
  };
  const std::string_view severity = contract::severity_name(rule.severity);
  const check::Example& example = rule.example;
  return fmt::format("# {}\n\nDefault: {}. {}\n", rule.name, severity,
                     rule.is_waivable ? "`memcontract accept` writes a waiver for it."
                                      : "It cannot be waived or lowered.") +
         "\n## What it checks\n" + paragraph(rule.summary) + paragraph(rule.details) + "\n## Why\n" +
         paragraph(rule.why) + "\n## Example\n" + paragraph(example.given) +
         (example.change.empty() ? "" : fmt::format("\n```diff{}```\n", example.change)) +
         fmt::format("\n```text\n{}: {} [{}]\n```\n", severity, example.message, rule.name) + "\n## Fix\n" +
         paragraph(rule.advice);
}

}  // namespace memcontract::report
