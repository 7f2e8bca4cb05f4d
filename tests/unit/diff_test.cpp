// Which type is which in two made-up snapshots, and what its growth is put down to.
#include "checker/diff/diff.hpp"

#include <doctest/doctest.h>

#include "tests/unit/made_up.hpp"

namespace memcontract::made_up {
namespace {

std::string changes_between(const model::Snapshot& was, const model::Snapshot& now) {
  std::string text;
  for (const diff::TypeChange& change : diff::diff_types(was, now)) {
    text +=
        (text.empty() ? "" : "; ") + change.type().name + ' ' + std::string(diff::change_name(change.change));
    if (change.cause != nullptr) text += " by " + change.cause->name;
  }
  return text;
}

model::Type seen(model::Type type, const std::string& file) {
  type.seen_in = file;
  return type;
}

TEST_CASE("a type that moved file is the same type") {
  CHECK(changes_between(snapshot_of({words("t", "ab")}), snapshot_of({words("t", "ab", "b.h")})).empty());
  CHECK(changes_between(snapshot_of({words("t", "ab")}), snapshot_of({words("t", "xyz", "b.h")})) ==
        "t grew");
}

TEST_CASE("namesakes keep apart when both move") {
  const auto was = snapshot_of({words("t", "ab", "1.c"), words("t", "wxyz", "2.c")});
  CHECK(changes_between(was, snapshot_of({words("t", "wxyz", "3.c"), words("t", "abc", "4.c")})) == "t grew");
}

TEST_CASE("a namesake that merged into a larger one grew") {
  const model::Type small = words("t", "ab", "1.c");
  const model::Type large = words("t", "wxyz", "2.h");
  CHECK(changes_between(snapshot_of({small, large}, {allocation(small)}),
                        snapshot_of({large}, {allocation(large)})) == "t grew");
}

TEST_CASE("renames are recognised by fields, sites and typedefs") {
  const auto was = snapshot_of({words("old", "abc")});
  CHECK(changes_between(was, snapshot_of({words("new", "abc", "b.h")})) == "new renamed");
  CHECK(changes_between(was, snapshot_of({words("new", "abcd", "b.h")})) == "new grew");
  CHECK(changes_between(was, snapshot_of({words("new", "axyz")})) == "new added; old removed");

  const model::Type old_type = words("old", "abc");
  const model::Type new_type = words("new", "axyz");
  CHECK(changes_between(snapshot_of({old_type}, {allocation(old_type)}),
                        snapshot_of({new_type}, {allocation(new_type)})) == "new grew");

  model::Type first = words("v1", "ab");
  model::Type second = words("v2", "xyz");
  first.aliases = second.aliases = {"thing_t"};
  CHECK(changes_between(snapshot_of({first}), snapshot_of({words("v1", "ab"), second})) == "v2 grew");
}

TEST_CASE("each layout of one declaration is compared") {
  const model::Type small = seen(words("t", "ab"), "1.c");
  const model::Type large = seen(words("t", "abcd"), "2.c");
  const auto was = snapshot_of({small, large});
  CHECK(changes_between(was, was).empty());
  CHECK(changes_between(was, snapshot_of({seen(words("t", "abc"), "1.c"), large})) == "t grew");
  CHECK(changes_between(was, snapshot_of({seen(large, "1.c")})) == "t grew");
  CHECK(changes_between(was, snapshot_of({small})) == "t shrank");
  CHECK(changes_between(snapshot_of({small}), was) == "t grew");
}

TEST_CASE("readers of different kinds differ only in sizes and offsets") {
  model::Type derived = words("t", "ab");
  derived.align = 1;
  derived.fields[0].type = "unsigned int";
  model::Snapshot elf = snapshot_of({derived, words("from_library", "xy")});
  elf.coverage.sources = false;
  const auto sources = snapshot_of({words("t", "ab"), words("unused", "xy")});
  CHECK(changes_between(sources, elf).empty());
  CHECK(changes_between(elf, sources).empty());
  CHECK(changes_between(elf, snapshot_of({words("t", "abc")})) == "t grew");
}

TEST_CASE("growth is put down to a member only if the member accounts for all of it") {
  const auto build = [](const std::string& letters, bool own_field) {
    const model::Type inner = words("inner", letters);
    const model::Type middle = record("middle", {scalar("a", 1), holding("in", inner)});
    std::vector<model::Field> fields = {holding("mid", middle)};
    if (own_field) fields.push_back(scalar("own", 4));
    return snapshot_of({inner, middle, record("outer", fields)});
  };
  CHECK(changes_between(build("a", false), build("ab", false)) ==
        "inner grew; middle grew by inner; outer grew by inner");
  CHECK(changes_between(build("a", false), build("ab", true)) ==
        "outer grew; inner grew; middle grew by inner");
}

}  // namespace
}  // namespace memcontract::made_up
