#include "checker/setup/init_heaps.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "contract/values.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::setup {
namespace {

using contract::HeapSource;
using contract::yaml_text;

std::string arguments_yaml(const contract::HeapArguments& arguments) {
  std::string text;
  for (const auto& [key, number] :
       {std::pair("start", arguments.start), {"size", arguments.size}, {"end", arguments.end}}) {
    if (number != 0) text += fmt::format(", {}: {}", key, number);
  }
  if (!arguments.member.empty()) text += ", member: " + yaml_text(arguments.member);
  if (!arguments.caller.empty()) text += ", in: " + yaml_text(arguments.caller);
  std::vector<std::string> given;
  given.reserve(arguments.given.size());
  for (const auto& [function, result] : arguments.given)
    given.push_back(yaml_text(function) + ": " + (contract::as_size(result) ? result : yaml_text(result)));
  return given.empty() ? text : fmt::format("{}, given: {{{}}}", text, fmt::join(given, ", "));
}

std::string heap_entry(const contract::HeapPromise& heap) {
  std::string text =
      fmt::format("{}: {{{}: {}", yaml_text(heap.name), contract::key_of(heap.source), yaml_text(heap.place));
  if (heap.source == HeapSource::between_symbols)
    text += ", to: " + (heap.end.empty() ? std::string(contract::unknown_end) : yaml_text(heap.end));
  std::vector<std::string> less;
  std::ranges::transform(heap.less, std::back_inserter(less), yaml_text);
  if (!less.empty()) text += fmt::format(", less: [{}]", fmt::join(less, ", "));
  if (!heap.item.empty()) text += ", item: " + yaml_text(heap.item);
  return text + arguments_yaml(heap.arguments) + '}';
}

std::string remark_on(const FoundHeap& found) {
  if (!found.is_held()) return "    # " + found.doubt;
  if (found.heap.is_open_ended) return "    # what variables leave, so each new one takes from it";
  if (found.heap.bytes == 0) return "";
  return fmt::format("    # {} bytes{}", found.heap.bytes,
                     found.is_leftover ? ": what variables leave, so each new one takes from it" : "");
}

}  // namespace

std::string proposed_heaps(const NamedBuild& build, const BuildSurvey& survey) {
  const bool holds_any = std::ranges::any_of(survey.heaps, &FoundHeap::is_held);
  std::string text = "\n# What apps are given must not shrink. `margin: 256` lets a heap lose that much.\n";
  if (!holds_any && build.elf.empty())
    text += "# Most heaps are read from the linked program, so they need an `elf`.\n";
  text += holds_any ? "heaps:\n" : "# heaps:\n";
  for (const FoundHeap& found : survey.heaps)
    text +=
        fmt::format("{}  {}{}\n", found.is_held() ? "" : "# ", heap_entry(found.promise), remark_on(found));
  if (survey.heaps.empty())
    text += "#   system: {from: heap_start, to: heap_end}\n#   scripts: {passed_to: vm_create, size: 2}\n";
  return text;
}

}  // namespace memcontract::setup
