// Reads and writes JSON text. Input may be damaged, so its size and shape are bounded before it is parsed;
// output keeps the order of its keys.
#pragma once

#include <cstdint>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

namespace memcontract::formats {

enum class JsonLayout {
  open,
  dense,  ///< one line for each type, field and site
};

using Json = nlohmann::ordered_json;

constexpr std::size_t most_json_mebibytes = 256;

/// Throws InputError with the file, line and cause.
Json read_json(const std::filesystem::path& file);
Json parse_json(std::string text, const std::string& name);

/// A whole number, also one that was put in quotes; nothing if it is none, or is further from 0 than `most`.
std::optional<std::int64_t> whole_number(const Json& json, std::int64_t most);

/// Indented text, with each innermost object or list on one line so that diffs of it read well.
std::string json_text(const Json& json, JsonLayout layout = JsonLayout::open);

}  // namespace memcontract::formats
