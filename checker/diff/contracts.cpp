#include "checker/diff/contracts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "contract/values.hpp"
#include "contract/yaml.hpp"

namespace memcontract::diff {
namespace {

namespace yaml = contract::yaml;
using ValueKind = yaml::Value::Kind;

/// A map can have many thousands of keys, and Value::find() goes through them all.
std::map<std::string_view, const yaml::Value*> values_by_key(const yaml::Value& map) {
  std::map<std::string_view, const yaml::Value*> values;
  for (const auto& [key, value] : map.map) values.emplace(key->scalar, value.get());
  return values;
}

bool is_empty(const yaml::Value& value) {
  return value.kind != ValueKind::scalar && value.list.empty() && value.map.empty();
}

/// A key without a value reads as an empty map.
bool reads_as_map(const yaml::Value& value) {
  return value.kind == ValueKind::map || value.kind == ValueKind::nothing;
}

bool same_scalar(const std::string& a, const std::string& b) {
  if (a == b) return true;
  const std::string word = contract::lower_case(a);
  if (word == "true" || word == "false") return word == contract::lower_case(b);
  const std::optional<Bytes> size = contract::as_size(a);
  return size && size == contract::as_size(b);
}

bool same_meaning(const yaml::Value& a, const yaml::Value& b) {
  if (is_empty(a) || is_empty(b)) return is_empty(a) && is_empty(b);
  if (a.kind == ValueKind::list || b.kind == ValueKind::list) {
    return std::ranges::equal(a.items(), b.items(), [](const yaml::Value* x, const yaml::Value* y) {
      return same_meaning(*x, *y);
    });
  }
  if (a.kind != b.kind) return false;
  if (a.kind == ValueKind::scalar) return same_scalar(a.scalar, b.scalar);
  return std::ranges::equal(values_by_key(a), values_by_key(b), [](const auto& x, const auto& y) {
    return x.first == y.first && same_meaning(*x.second, *y.second);
  });
}

/// Whether the text reads back as itself without quotes, also inside brackets.
bool can_be_plain(std::string_view text) {
  const auto is_harmless = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_./+- ").find(static_cast<char>(c)) != std::string_view::npos;
  };
  const bool has_plain_ends =
      !text.empty() && !text.starts_with(' ') && !text.starts_with('-') && !text.ends_with(' ');
  return has_plain_ends && contract::lower_case(text) != "null" && std::ranges::all_of(text, is_harmless);
}

std::string one_line(const yaml::Value& value) {
  if (value.kind == ValueKind::nothing) return "null";
  if (value.kind == ValueKind::scalar)
    return can_be_plain(value.scalar) ? value.scalar : fmt::format("{:?}", value.scalar);
  std::vector<std::string> parts;
  parts.reserve(value.list.size() + value.map.size());
  for (const yaml::ValuePointer& item : value.list) parts.push_back(one_line(*item));
  for (const yaml::Entry& entry : value.map)
    parts.push_back(one_line(*entry.key) + ": " + one_line(*entry.value));
  return value.kind == ValueKind::list ? fmt::format("[{}]", fmt::join(parts, ", "))
                                       : fmt::format("{{{}}}", fmt::join(parts, ", "));
}

std::vector<std::vector<std::string>> paths_inside(const yaml::Value& value, std::vector<std::string> path) {
  std::vector<std::vector<std::string>> paths;
  path.emplace_back();
  for (const auto& [key, inner] : value.map) {
    path.back() = key->scalar;
    paths.push_back(path);
    std::ranges::move(paths_inside(*inner, path), std::back_inserter(paths));
  }
  return paths;
}

/// `path` leads to the two maps, and `position` is where today's file has the last key of it.
void compare_maps(const yaml::Value& then, const yaml::Value& now, const std::vector<std::string>& path,
                  contract::Position position, std::vector<KeyChange>& changes) {
  const auto path_to = [&](const yaml::Value& key) {
    std::vector<std::string> longer = path;
    longer.push_back(key.scalar);
    return longer;
  };
  auto unmatched = values_by_key(then);
  for (const auto& [key, value] : now.map) {
    const auto match = unmatched.extract(key->scalar);
    if (match.empty()) {
      changes.push_back({.path = path_to(*key),
                         .kind = KeyChange::Kind::added,
                         .now = one_line(*value),
                         .position = key->position,
                         .inner_paths = paths_inside(*value, path_to(*key))});
    } else if (const yaml::Value& was = *match.mapped(); reads_as_map(was) && reads_as_map(*value)) {
      compare_maps(was, *value, path_to(*key), key->position, changes);
    } else if (!same_meaning(was, *value)) {
      changes.push_back({.path = path_to(*key),
                         .kind = KeyChange::Kind::changed,
                         .was = one_line(was),
                         .now = one_line(*value),
                         .position = key->position,
                         .inner_paths = paths_inside(*value, path_to(*key))});
    }
  }
  for (const auto& [key, value] : then.map) {
    if (!unmatched.contains(key->scalar)) continue;
    changes.push_back({.path = path_to(*key),
                       .kind = KeyChange::Kind::removed,
                       .was = one_line(*value),
                       .position = position});
  }
}

}  // namespace

std::vector<KeyChange> changed_keys(const contract::Contract& then, const contract::Contract& now) {
  const yaml::Value no_keys;
  const yaml::Value& today = now.document ? *now.document : no_keys;
  std::vector<KeyChange> changes;
  compare_maps(then.document ? *then.document : no_keys, today, {}, today.position, changes);
  return changes;
}

}  // namespace memcontract::diff
