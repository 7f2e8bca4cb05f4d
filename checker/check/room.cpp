#include "checker/check/room.hpp"

#include <algorithm>

namespace memcontract::check {
namespace {

Room::Step room_step(const std::string& release, const Build& build, const Type& type, const Type* before) {
  Room::Step step = {release, type.padding ? type.padding->used : type.size};
  if (const auto budget = build.promised(type).budget()) step.left = *budget - step.used;
  if (before == nullptr) return step;
  for (const diff::FieldPair& field : diff::match_fields(*before, type)) {
    if (field.grew()) step.fields.push_back(field.now->name);
  }
  return step;
}

}  // namespace

Room room_of(const Build& build, const Releases& releases, const Type& type) {
  const Promised promised = build.promised(type);
  Room room = {build.subject(type), promised.budget().value_or(0), promised.padded != nullptr};
  const Type* before = nullptr;
  for (const Release& release : releases) {
    const auto pairs = release.types.pairs_of_now(type);
    if (pairs.empty()) continue;
    room.steps.push_back(room_step(release.name, release.then, *pairs.front().was, before));
    before = pairs.front().was;
  }
  room.steps.push_back(room_step("", build, type, before));
  return room;
}

std::vector<Room> room_left(const Build& build, const Releases& releases) {
  std::vector<Room> rooms;
  for (const Type& type : build.snapshot().types) {
    if (build.promised(type).budget()) rooms.push_back(room_of(build, releases, type));
  }
  std::ranges::stable_sort(rooms, {}, [](const Room& room) { return room.steps.back().left; });
  return rooms;
}

}  // namespace memcontract::check
