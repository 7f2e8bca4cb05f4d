#include "checker/setup/import_join.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "contract/waivers_file.hpp"
#include "contract/yaml.hpp"

namespace memcontract::setup {
namespace {

using YamlValue = contract::yaml::Value;

/// Each as it stands in a list or a map, without a dash.
std::vector<std::string> entry_texts(const AddedKey& added) {
  std::vector<std::string> texts;
  texts.reserve(added.entries.size());
  for (const AddedKey::Entry& entry : added.entries)
    texts.push_back(contract::yaml_text(entry.name) +
                    (added.kind == AddedKey::Kind::map ? ": " + entry.value : ""));
  return texts;
}

/// What follows the key and its colon.
std::string whole_value(const AddedKey& added) {
  const std::vector<std::string> texts = entry_texts(added);
  if (added.kind == AddedKey::Kind::scalar) return ' ' + texts.front();
  if (added.kind == AddedKey::Kind::list) return fmt::format(" [{}]", fmt::join(texts, ", "));
  return fmt::format("\n  {}", fmt::join(texts, "\n  "));
}

/// Whether the contract's value says all that the imported one does. It may have further keys.
bool says_the_same(const YamlValue& written, const YamlValue& imported) {
  if (imported.kind != YamlValue::Kind::map) return written.scalar == imported.scalar;
  return std::ranges::all_of(imported.map, [&](const contract::yaml::Entry& entry) {
    const YamlValue* own = written.find(entry.key->scalar);
    return own != nullptr && says_the_same(*own, *entry.value);
  });
}

/// Gathers insertions at the places that the parser gave, and makes them in the end.
class Joiner {
 public:
  explicit Joiner(const YamlValue& top) : top_(top), lines_(top.source->lines) {
    while (!lines_.empty() && lines_.back().empty()) lines_.pop_back();
  }

  void add(AddedKey added) {
    const YamlValue* written = top_.find(added.key);
    if (written != nullptr)
      std::erase_if(added.entries,
                    [&](const AddedKey::Entry& entry) { return meet(added, entry, *written); });
    if (added.entries.empty()) return;
    if (written != nullptr) {
      insert_entries(added, *written);
    } else {
      lines_.push_back(fmt::format("\n# {}\n{}:{}", added.comment, added.key, whole_value(added)));
    }
  }

  JoinedContract finish() {
    std::vector<std::string> keys;
    keys.reserve(top_.map.size());
    for (const contract::yaml::Entry& entry : top_.map) keys.push_back(entry.key->scalar);
    for (const auto& [place, text] : insertions_) lines_[place.first].insert(place.second, text);
    return {.text = fmt::format("{}\n", fmt::join(lines_, "\n")),
            .differences = std::move(differences_),
            .keys = std::move(keys)};
  }

 private:
  /// Whether the contract has the entry already.
  bool meet(const AddedKey& added, const AddedKey::Entry& entry, const YamlValue& written) {
    if (added.kind == AddedKey::Kind::list)
      return std::ranges::count(written.items(), entry.name, &YamlValue::scalar) > 0;
    if (added.kind == AddedKey::Kind::scalar) {
      if (written.scalar != entry.name) differences_.push_back({added.key, entry.name});
      return true;
    }
    const YamlValue* own = written.find(entry.name);
    if (own == nullptr) return false;
    if (!entry.least) {
      if (!says_the_same(*own, *contract::yaml::parse(contract::decode_source(entry.value, added.key))))
        differences_.push_back({added.key + '.' + entry.name, entry.value});
    } else if (own->find(entry.least->first) == nullptr) {
      insert_entries({.key = entry.name, .entries = {{entry.least->first, entry.least->second}}}, *own);
    }
    return true;
  }

  /// Puts the entries first in a list or map that exists.
  void insert_entries(const AddedKey& added, const YamlValue& written) {
    const bool is_list = added.kind == AddedKey::Kind::list;
    const std::string advice = fmt::format("to add to '{}', write it out as a {}, or remove it", added.key,
                                           is_list ? "list in [ ]" : "map");
    if (written.kind != (is_list ? YamlValue::Kind::list : YamlValue::Kind::map)) written.fail(advice);
    const std::size_t row = written.position.line - 1;
    const std::string& line = lines_[row];
    const std::size_t start = std::min<std::size_t>(written.position.column - 1, line.size());
    const std::vector<std::string> texts = entry_texts(added);
    if (line[start] == '[' || line[start] == '{') {
      const bool is_empty = written.list.empty() && written.map.empty();
      insertions_[{row, start + 1}] = fmt::format("{}{}", fmt::join(texts, ", "), is_empty ? "" : ", ");
      return;
    }
    if (line.find_first_not_of(' ') != start) written.fail(advice);
    for (const std::string& text : texts)
      insertions_[{row, 0}] += fmt::format("{:{}}{}{}\n", "", start, is_list ? "- " : "", text);
  }

  const YamlValue& top_;
  std::vector<std::string> lines_;
  /// By line and column, the last first, so that none moves the place of another.
  std::map<std::pair<std::size_t, std::size_t>, std::string, std::greater<>> insertions_;
  std::vector<JoinedContract::Difference> differences_;
};

}  // namespace

JoinedContract join_keys(std::string text, const std::string& file, const std::vector<AddedKey>& keys) {
  const contract::yaml::ValuePointer top =
      contract::yaml::parse(contract::decode_source(std::move(text), file));
  if (top->kind != YamlValue::Kind::map || top->map.empty() || top->map.front().key->position.column != 1)
    top->fail("to add to this contract, write each of its keys at the start of a line");
  Joiner joiner(*top);
  for (const AddedKey& added : keys) joiner.add(added);
  return joiner.finish();
}

}  // namespace memcontract::setup
