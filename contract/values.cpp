#include "contract/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "checker/support/error.hpp"

namespace memcontract::contract {
namespace {

constexpr Bytes most_bytes = Bytes{1} << 32;

struct Quantity {
  Bytes number = 0;
  std::string unit;  ///< lower case
};

std::string_view without_spaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

Quantity read_quantity(const yaml::Value& node, std::string_view what) {
  const std::string lower = lower_case(node.text(what));
  std::string_view text = without_spaces(lower);
  if (text.starts_with('-'))
    node.fail(fmt::format("{} is negative; expected {}", in_quotes(node.scalar), what));
  const bool hex = text.starts_with("0x");
  if (hex) text.remove_prefix(2);
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, hex ? 16 : 10);
  const auto digits = static_cast<std::size_t>(end - text.data());
  if (digits == 0) node.expected(what);
  if (!hex && digits > 1 && text.starts_with('0')) {
    node.fail(in_quotes(node.scalar) +
              " has a leading zero, which some YAML readers take for octal; remove it");
  }
  if (error != std::errc() || number > most_bytes) number = most_bytes + 1;
  return {static_cast<Bytes>(number), std::string(without_spaces(text.substr(digits)))};
}

}  // namespace

Bytes read_size(const yaml::Value& node) {
  static const std::map<std::string, int> shifts = {{"", 0},    {"b", 0},   {"byte", 0}, {"bytes", 0},
                                                    {"k", 10},  {"kb", 10}, {"kib", 10}, {"m", 20},
                                                    {"mb", 20}, {"mib", 20}};
  const Quantity size = read_quantity(node, "a size such as 24 or 8 KiB");
  const auto shift = shifts.find(size.unit);
  if (shift == shifts.end())
    node.expected("a size: a whole number without separators, then B, KiB, MiB or no unit");
  const Bytes bytes = size.number << shift->second;
  if (bytes > most_bytes) node.fail("a size is limited to 4 GiB");
  return bytes;
}

Bytes read_size_text(const std::string& origin, const std::string& text) {
  const Source source = {.file = origin, .lines = {text}};
  return read_size({&source, {1, 1}, yaml::Value::Kind::scalar, text});
}

std::optional<Bytes> as_size(const std::string& text) {
  try {
    return read_size_text("", text);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

int read_number(const yaml::Value& node, std::string_view what, int lowest, int highest) {
  const Quantity read = read_quantity(node, what);
  if (!read.unit.empty() || read.number < lowest || read.number > highest) node.expected(what);
  return static_cast<int>(read.number);
}

bool read_flag(const yaml::Value& node) {
  const std::string word = lower_case(node.scalar);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  node.expected("true or false");
}

std::vector<std::string> read_texts(const yaml::Value& node, std::string_view what) {
  std::vector<std::string> texts;
  for (const yaml::Value* item : node.items()) texts.push_back(item->text(what));
  return texts;
}

std::vector<std::string> read_command(const yaml::Value& node) {
  std::vector<std::string> words;
  for (const yaml::Value* item : node.items()) {
    // YAML reads a bare {heap} as a map with one key.
    const bool placeholder = item->map.size() == 1 && item->map[0].value->kind == yaml::Value::Kind::nothing;
    words.push_back(placeholder ? "{" + item->map[0].key->scalar + "}"
                                : item->text("a program or an argument"));
  }
  if (words.empty() || node.scalar.find(' ') != std::string::npos) {
    node.expected("a list of a program and its arguments, such as [cmake, -B, build]");
  }
  return words;
}

std::string read_choice(const yaml::Value& node, std::string_view what,
                        const std::vector<std::string>& choices) {
  if (node.kind != yaml::Value::Kind::scalar)
    node.expected(fmt::format("one of: {}", fmt::join(choices, ", ")));
  std::string word = lower_case(node.scalar);
  if (std::ranges::find(choices, word) != choices.end()) return word;
  node.fail(fmt::format("unknown {} {}{}", what, in_quotes(node.scalar), suggestion(word, choices)));
}

void check_keys(const yaml::Value& node, std::string_view what, const std::vector<std::string>& keys) {
  for (const auto& [key, value] : node.entries(fmt::format("{} keys ({})", what, fmt::join(keys, ", ")))) {
    const std::string& name = key->scalar;
    if (std::ranges::find(keys, name) != keys.end()) continue;
    std::string hint = suggestion(name, keys);
    if (value->kind == yaml::Value::Kind::nothing) {
      if (node.find("reason") != nullptr) hint = "; inside { }, text that holds a comma needs quotes";
      if (name.find(':') != std::string::npos) hint = "; put a space after the colon";
    }
    key->fail(fmt::format("unknown {} key {}{}", what, in_quotes(name), hint));
  }
}

const yaml::Value& required(const yaml::Value& map, const yaml::Value& owner, std::string_view key,
                            std::string_view example) {
  const yaml::Value* value = map.find(key);
  if (value == nullptr) owner.fail(fmt::format("'{0}' is missing; add `{0}: {1}`", key, example));
  return *value;
}

}  // namespace memcontract::contract
