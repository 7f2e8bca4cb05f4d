// Comparing contracts key by key. Most cases use keys that no contract has, since none may need code of its
// own.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <array>

#include "checker/diff/contracts.hpp"
#include "contract/yaml.hpp"

namespace memcontract::diff {
namespace {

contract::Contract any_document(const std::string& text) {
  return {.document = contract::yaml::parse(contract::decode_source(text, "made-up.yaml"))};
}

/// A line for each change: `line:column kind path: was -> now`.
std::string changes_text(const contract::Contract& then, const contract::Contract& now) {
  constexpr std::array kinds = {"added", "removed", "changed"};
  std::vector<std::string> lines;
  for (const KeyChange& change : changed_keys(then, now)) {
    lines.push_back(fmt::format("{}:{} {} {}: {} -> {}", change.position.line, change.position.column,
                                kinds.at(static_cast<std::size_t>(change.kind)), fmt::join(change.path, "/"),
                                change.was, change.now));
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string changes_text(const std::string& then, const std::string& now) {
  return changes_text(any_document(then), any_document(now));
}

using TwoTexts = std::pair<std::string, std::string>;

TEST_CASE("a contract keeps its document, also in a copy that outlives it") {
  const std::string start = "version: 1\ntargets: {watch: {build: build}}\nallocators:\n  a: {size: 1}\n";
  auto original = std::optional(contract::parse_contract(start, "then.yaml", "/", {}));
  const contract::Contract then = *original;
  original.reset();
  const contract::Contract now =
      contract::parse_contract(start + "  app_alloc:\n    size: 2\n", "now.yaml", "/", {});
  CHECK(changes_text(then, now) == "5:3 added allocators/app_alloc:  -> {size: 2}");
  CHECK(changes_text(now, then) == "3:1 removed allocators/app_alloc: {size: 2} -> ");
  CHECK(then.document->source->file == "then.yaml");
}

TEST_CASE("only the outermost key that came or went is a change") {
  CHECK(changes_text("a: 1", "a: 1\nb: {c: {d: [1, 2]}}") == "2:1 added b:  -> {c: {d: [1, 2]}}");
  CHECK(changes_text("a: 1\nb: {c: 2}", "# note\na: 1") == "2:1 removed b: {c: 2} -> ");
  CHECK(changes_text("a: 1", "a: 1\nb:") == "2:1 added b:  -> null");
  CHECK(changes_text("a: {b: 1}", "a:") == "1:1 removed a/b: 1 -> ");
  CHECK(changes_text(contract::Contract{}, any_document("a: 1")) == "1:1 added a:  -> 1");
}

TEST_CASE("changes come in today's order, and then what was removed") {
  CHECK(changes_text("a: {x: 1, y: 2, z: 3}", "a:\n  z: 4\n  w: 5\n  y: 2") ==
        "2:3 changed a/z: 3 -> 4\n"
        "3:3 added a/w:  -> 5\n"
        "1:1 removed a/x: 1 -> ");
}

TEST_CASE("a list changes as a whole, and so does a value of another kind") {
  CHECK(changes_text("a: [{b: 1}]", "a: [{b: 2}]") == "1:1 changed a: [{b: 1}] -> [{b: 2}]");
  CHECK(changes_text("a: 24", "a: {budget: 24}") == "1:1 changed a: 24 -> {budget: 24}");
}

TEST_CASE("spelling is no change") {
  for (const TwoTexts& texts : std::vector<TwoTexts>{
           {"a: 1\nb: 2", "b: 2  # why\na: 1"},
           {"a: {b: [x, y]}", "a:\n  b:\n    - 'x'\n    - \"y\""},
           {"a: [{b: 1, c: 2}, x]", "a: [{c: 2, b: 0x1}, x]"},
           {"a: 1024", "a: 1 KiB"},
           {"a: 0x400", "a: '1k'"},
           {"a: true\nb: False", "a: TRUE\nb: false"},
           {"a: x", "a: [x]"},
           {"a: {b: 1}", "a: [{b: 1}]"},
           {"a:\nb:", "a: {}\nb: []"},
           {"a: &one {x: 1}\nb: {<<: *one, y: 2}", "a: {x: 1}\nb: {x: 1, y: 2}"},
       }) {
    CAPTURE(texts.first);
    CHECK(changes_text(texts.first, texts.second).empty());
    CHECK(changes_text(texts.second, texts.first).empty());
  }
}

TEST_CASE("values that only look alike are a change") {
  for (const TwoTexts& values : std::vector<TwoTexts>{
           {"1.1", "1.10"},
           {"010", "10"},
           {"1000", "1 KiB"},
           {"5000000000", "6000000000"},
           {"2", "2%"},
           {"timer", "Timer"},
           {"true", "false"},
           {"[x, y]", "[y, x]"},
           {"[x]", "[x, x]"},
           {"[{b: 1}]", "[{c: 1}]"},
           {"[{b: 1}]", "[{b: 1, c: 1}]"},
           {"''", "null"},
           {"[]", "x"},
       }) {
    CAPTURE(values.first);
    CHECK(changed_keys(any_document("a: " + values.first), any_document("a: " + values.second)).size() == 1);
    CHECK(changed_keys(any_document("a: " + values.second), any_document("a: " + values.first)).size() == 1);
  }
}

TEST_CASE("a value's text is one line that reads back as that value") {
  const contract::Contract now = any_document(R"(a:
  "*": ["x, y", "null", null, "", " z", "- w", "{heap}", "# no", "k: v", 'say "hi"', 8 KiB, größe]
  reason: |
    Two
    lines
  last: {})");
  const std::string text = changed_keys({}, now).at(0).now;
  CHECK(text.find('\n') == std::string::npos);
  CHECK(changes_text(any_document("a: " + text), now).empty());
}

}  // namespace
}  // namespace memcontract::diff
