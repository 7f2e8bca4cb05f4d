// `heaps`: what apps are given. Each entry says in exactly one way how its size is found.
#include <fmt/format.h>

#include <algorithm>

#include "contract/sections.hpp"
#include "contract/values.hpp"

namespace memcontract::contract {
namespace {

/// The key that chooses a way, and the further keys that belong to that way alone.
struct HeapForm {
  HeapSource source;
  std::string key;
  std::vector<std::string> further_keys;
};

const std::vector<HeapForm>& heap_forms() {
  static const std::vector<HeapForm> forms = {
      {HeapSource::between_symbols, "from", {"to", "less"}},
      {HeapSource::symbol, "symbol", {}},
      {HeapSource::section, "section", {}},
      {HeapSource::served, "served_by", {}},
      {HeapSource::argument, "passed_to", {"start", "size", "end", "member", "in", "given"}},
      {HeapSource::request, "allocated_by", {}},
      {HeapSource::printed, "run", {"prints", "timeout"}},
      {HeapSource::trace, "trace", {}}};
  return forms;
}

const HeapForm& form_of(const yaml::Value& key, const yaml::Value& node) {
  const HeapForm* chosen = nullptr;
  for (const HeapForm& form : heap_forms()) {
    const yaml::Value* value = node.find(form.key);
    if (value == nullptr) continue;
    if (chosen != nullptr)
      value->fail(fmt::format("'{}' and '{}' each give the heap's size; keep one", chosen->key, form.key));
    chosen = &form;
  }
  if (chosen == nullptr) {
    key.fail(
        "say where the heap is: `from` and `to`, `symbol`, `section`, `served_by`, `passed_to`, "
        "`allocated_by`, `run` with `prints`, or `trace`");
  }
  for (const HeapForm& form : heap_forms()) {
    for (const std::string& further : form.further_keys) {
      if (const yaml::Value* value = node.find(further); value != nullptr && &form != chosen)
        value->fail(fmt::format("'{}' goes with '{}'", further, form.key));
    }
  }
  return *chosen;
}

std::string read_prints(const yaml::Value& node) {
  const std::string& text = node.text("the text that the run prints, such as \"free heap: {bytes}\"");
  const std::size_t first = text.find(printed_bytes);
  if (first == std::string::npos || text.find(printed_bytes, first + 1) != std::string::npos)
    node.fail(fmt::format("mark the figure with one {0}, as in \"free heap: {0}\"", printed_bytes));
  if (text.find_first_of("\r\n") != std::string::npos) node.fail("'prints' is looked for within one line");
  if (text == printed_bytes) node.fail("give the words around the figure too, or any number would be taken");
  return text;
}

HeapArguments read_heap_arguments(const yaml::Value& key, const yaml::Value& node) {
  const auto position = [&](std::string_view name) {
    constexpr int most_arguments = 32;
    const yaml::Value* value = node.find(name);
    return value != nullptr ? read_number(*value, "an argument's position", 1, most_arguments) : 0;
  };
  HeapArguments arguments;
  arguments.start = position("start");
  arguments.size = position("size");
  arguments.end = position("end");
  const bool has_bounds = arguments.start != 0 && arguments.end != 0;
  if (arguments.size != 0 ? arguments.end != 0 : !has_bounds)
    key.fail("say which argument is the heap's `size`, or which two are its `start` and `end`");
  if (const auto* member = node.find("member")) {
    arguments.member = member->text("a field, such as vm_config.heap_size");
    if (arguments.size == 0) member->fail("'member' goes with 'size'");
  }
  if (const auto* caller = node.find("in")) arguments.caller = caller->text("a function's name");
  if (const auto* given = node.find("given")) {
    if (arguments.caller.empty()) given->fail("'given' goes with 'in'");
    for (const auto& [function, result] : given->entries("a map of functions to what they return"))
      arguments.given[function->text("a function's name")] = result->text("a number or an enumerator");
  }
  return arguments;
}

HeapPromise read_given_heap(const yaml::Value& key, const yaml::Value& node,
                            const std::filesystem::path& root) {
  check_keys(node, "heap", {"from",      "to",     "less",    "symbol", "section", "item", "allocated_by",
                            "run",       "prints", "timeout", "trace",  "margin",  "apps", "served_by",
                            "passed_to", "start",  "size",    "end",    "member",  "in",   "given"});
  const HeapForm& form = form_of(key, node);
  const yaml::Value& value = *node.find(form.key);
  HeapPromise heap = {.name = key.text("a heap's name"), .source = form.source, .position = key.position};
  switch (form.source) {
    case HeapSource::between_symbols:
      heap.place = value.text("a symbol's name");
      heap.end = required(node, key, "to", "heap_end").text("a symbol's name");
      if (heap.end == unknown_end) heap.end.clear();
      if (const auto* less = node.find("less")) heap.less = read_texts(*less, "a symbol's name");
      break;
    case HeapSource::symbol:
      heap.place = value.text("a symbol's name");
      break;
    case HeapSource::section:
      heap.place = value.text("a section's name");
      break;
    case HeapSource::argument:
      heap.arguments = read_heap_arguments(key, node);
      [[fallthrough]];
    case HeapSource::served:
    case HeapSource::request:
      heap.place = value.text("a function's name");
      break;
    case HeapSource::printed:
      heap.run = read_command(value);
      heap.prints = read_prints(required(node, key, "prints", "\"free heap: {bytes}\""));
      if (const auto* timeout = node.find("timeout")) heap.timeout = read_timeout(*timeout);
      break;
    case HeapSource::trace:
      heap.trace = read_path(value, root);
      break;
  }
  if (const auto* item = node.find("item")) heap.item = item->text("a type's name");
  if (const auto* margin = node.find("margin")) heap.margin = read_margin(*margin);
  if (const auto* apps = node.find("apps")) heap.apps = read_texts(*apps, "an app's name or pattern");
  return heap;
}

}  // namespace

const std::string& key_of(HeapSource source) {
  return std::ranges::find(heap_forms(), source, &HeapForm::source)->key;
}

Target Target::unlinked() const {
  Target target = *this;
  std::erase_if(target.heaps, [](const HeapPromise& given) { return given.source != HeapSource::request; });
  target.static_ram.reset();
  return target;
}

std::vector<HeapPromise> read_heaps(const yaml::Value& node, const std::filesystem::path& root) {
  std::vector<HeapPromise> heaps;
  for (const auto& [key, value] : node.entries("a map of heaps, such as {rtos: {symbol: ucHeap}}"))
    heaps.push_back(read_given_heap(*key, *value, root));
  return heaps;
}

}  // namespace memcontract::contract
