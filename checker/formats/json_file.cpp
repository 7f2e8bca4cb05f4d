#include "checker/formats/json_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "contract/values.hpp"

namespace memcontract::formats {
namespace {

/// The library copies and prints by recursion, and searches an object's keys one by one as it adds them.
void require_modest_shape(std::string_view text, const std::string& name) {
  constexpr std::size_t deepest = 64;
  constexpr int most_keys = 1024;
  std::vector<int> keys;  // so far, in each open object or list
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto refuse = [&](std::string_view what, std::size_t limit) {
      throw InputError(fmt::format("{}:{}: {} is limited to {}", name,
                                   1 + std::ranges::count(text.substr(0, i), '\n'), what, limit));
    };
    const char c = text[i];
    if (c == '"') {
      for (++i; i < text.size() && text[i] != '"'; ++i) i += text[i] == '\\' ? 1 : 0;
    } else if (c == '{' || c == '[') {
      if (keys.size() == deepest) refuse("the depth of nesting", deepest);
      keys.push_back(0);
    } else if (keys.empty()) {
      continue;
    } else if (c == '}' || c == ']') {
      keys.pop_back();
    } else if (c == ':' && ++keys.back() > most_keys) {
      refuse("the number of keys in an object", most_keys);
    }
  }
}

/// Whether the value holds no list of objects at any depth.
bool fits_one_line(const Json& json) {
  if (!json.is_structured()) return true;
  return std::all_of(json.begin(), json.end(), [&](const Json& item) {
    return json.is_array() ? !item.is_structured() : fits_one_line(item);
  });
}

std::string compact(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void append_json(std::string& text, const Json& json, std::size_t depth, JsonLayout layout,
                 const Json* parent) {
  if (!json.is_structured() || json.empty()) {
    text += compact(json);
    return;
  }
  const bool is_list_item = parent != nullptr && parent->is_array();
  // A dense item opens on one line, and only its lists of several objects go on below.
  const bool is_dense =
      layout == JsonLayout::dense && (is_list_item || (json.is_array() && json.size() == 1));
  const bool one_line = depth > 0 && (is_dense || fits_one_line(json));
  text += json.is_array() ? '[' : '{';
  for (auto item = json.begin(); item != json.end(); ++item) {
    if (item != json.begin()) text += one_line ? ", " : ",";
    if (!one_line) text.append("\n").append(2 * (depth + 1), ' ');
    if (json.is_object()) text.append(compact(item.key())).append(": ");
    append_json(text, *item, is_dense ? depth : depth + 1, layout, &json);
  }
  if (!one_line) text.append("\n").append(2 * depth, ' ');
  text += json.is_array() ? ']' : '}';
}

}  // namespace

Json read_json(const std::filesystem::path& file) {
  return parse_json(support::read_file(file, most_json_mebibytes), file.string());
}

Json parse_json(std::string text, const std::string& name) {
  support::require_size(name, text.size(), most_json_mebibytes);
  if (support::is_lfs_pointer(text))
    throw InputError(name + ": it is only a pointer into Git LFS; `git lfs pull` gets the file");
  text = contract::decode_text(std::move(text));
  require_modest_shape(text, name);
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw InputError(fmt::format("{}: not valid JSON: {}", name, cause.substr(cause.find("] ") + 2, 400)));
  }
}

std::optional<std::int64_t> whole_number(const Json& json, std::int64_t most) {
  if (json.is_string()) {
    try {
      return whole_number(contract::read_size_text("", json.get_ref<const std::string&>()), most);
    } catch (const InputError&) {
      return std::nullopt;
    }
  }
  if (!json.is_number_integer() || std::abs(json.get<double>()) > static_cast<double>(most))
    return std::nullopt;
  return json.get<std::int64_t>();
}

std::string json_text(const Json& json, JsonLayout layout) {
  std::string text;
  append_json(text, json, 0, layout, /*parent=*/nullptr);
  return text + '\n';
}

}  // namespace memcontract::formats
