#include "checker/model/json_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "checker/support/files.hpp"
#include "contract/error.hpp"

namespace memcontract {
namespace {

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

void append_json(std::string& text, const Json& json, std::size_t depth) {
  if (!json.is_structured() || json.empty()) {
    text += compact(json);
    return;
  }
  const bool one_line = depth > 0 && fits_one_line(json);
  text += json.is_array() ? '[' : '{';
  for (auto item = json.begin(); item != json.end(); ++item) {
    if (item != json.begin()) text += one_line ? ", " : ",";
    if (!one_line) text.append("\n").append(2 * (depth + 1), ' ');
    if (json.is_object()) text.append(compact(item.key())).append(": ");
    append_json(text, *item, depth + 1);
  }
  if (!one_line) text.append("\n").append(2 * depth, ' ');
  text += json.is_array() ? ']' : '}';
}

}  // namespace

Json read_json(const std::filesystem::path& file) {
  return parse_json(read_file(file), file.string());
}

Json parse_json(const std::string& text, const std::string& name) {
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw InputError(fmt::format("{}: not valid JSON: {}", name, cause.substr(cause.find("] ") + 2)));
  }
}

std::string json_string(const std::string& text) {
  return compact(text);
}

std::string json_text(const Json& json) {
  std::string text;
  append_json(text, json, 0);
  return text + '\n';
}

}  // namespace memcontract
