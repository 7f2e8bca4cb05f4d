#include "contract/yaml.hpp"

#include <fmt/format.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <map>
#include <sstream>

namespace memcontract::contract::yaml {
namespace {

constexpr std::size_t most_depth = 32;
constexpr std::string_view blanks = " \t\n";

Position position_of(const YAML::Mark& mark) {
  return {std::max(mark.line, 0) + 1, std::max(mark.column, 0) + 1};
}

// Turns the alternating keys and values in `list` into `map`.
void pair_up(Value& node) {
  std::map<std::string_view, Position> seen;
  std::vector<const Value*> merged;
  for (std::size_t i = 0; i + 1 < node.list.size(); i += 2) {
    const Value& key = *node.list[i];
    const auto [first, is_new] = seen.emplace(key.text("a name"), key.position);
    if (!is_new) {
      key.fail(fmt::format("duplicate key {}; it first appears on line {}", in_quotes(key.scalar),
                           first->second.line));
    }
    if (key.scalar == "<<") {
      merged = node.list[i + 1]->items();
    } else {
      node.map.push_back({node.list[i], node.list[i + 1]});
    }
  }
  for (const Value* other : merged) {
    for (const Entry& entry : other->entries("a map to merge")) {
      if (seen.emplace(entry.key->scalar, entry.key->position).second) node.map.push_back(entry);
    }
  }
  node.list.clear();
}

class TreeBuilder : public YAML::EventHandler {
 public:
  explicit TreeBuilder(const Source& source) : source_(source) {}

  [[nodiscard]] ValuePointer root() const { return root_; }
  [[nodiscard]] Position last_position() const { return last_; }

  void OnDocumentStart(const YAML::Mark& mark) override {
    if (++documents_ > 2)
      source_.fail(position_of(mark), fmt::format("a {} is one YAML document", source_.noun));
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // The mark of a missing value is that of whatever follows it, so its key stands in.
    const Position key = last_;
    Value node = start(mark, Value::Kind::nothing);
    if (!open_.empty() && open_.back().node.kind == Value::Kind::map &&
        open_.back().node.list.size() % 2 == 1) {
      node.position = key;
    }
    finish(std::move(node), anchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    Value node = start(mark, Value::Kind::scalar, tag);
    if (!is_utf8(value) || value.find('\0') != std::string::npos) node.fail("this is not UTF-8 text");
    node.scalar = value;
    node.weight += value.size();
    finish(std::move(node), anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    last_ = position_of(mark);
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) source_.fail(last_, "an alias cannot stand inside its own anchor");
    attach(found->second);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(start(mark, Value::Kind::list, tag), anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(start(mark, Value::Kind::map, tag), anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct Open {
    Value node;
    YAML::anchor_t anchor;
  };

  Value start(const YAML::Mark& mark, Value::Kind kind, std::string_view tag = "?") {
    last_ = position_of(mark);
    if (documents_ > 1 && kind != Value::Kind::nothing) {
      source_.fail(last_, fmt::format("a {} is one YAML document, and this begins a second", source_.noun));
    }
    if (tag.size() > 1 && !tag.starts_with("tag:yaml.org,2002:")) {
      source_.fail(last_,
                   fmt::format("the YAML tag {} has no meaning in a {}", in_quotes(tag), source_.noun));
    }
    return {.source = &source_, .position = last_, .kind = kind};
  }

  void open(Value node, YAML::anchor_t anchor) {
    if (open_.size() == most_depth) node.fail(fmt::format("nesting is limited to {} levels", most_depth));
    open_.push_back({std::move(node), anchor});
  }

  void close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    if (closed.node.kind == Value::Kind::map) pair_up(closed.node);
    finish(std::move(closed.node), closed.anchor);
  }

  void finish(Value node, YAML::anchor_t anchor) {
    const auto done = std::make_shared<const Value>(std::move(node));
    if (anchor != YAML::NullAnchor) anchors_[anchor] = done;
    attach(done);
  }

  void attach(const ValuePointer& node) {
    if (open_.empty()) {
      if (!root_) root_ = node;
      return;
    }
    Value& parent = open_.back().node;
    parent.list.push_back(node);
    parent.weight += node->weight;
    if (parent.weight > most_weight)
      source_.fail(last_, fmt::format("a {} is limited to 4 MiB with its aliases written out", source_.noun));
  }

  const Source& source_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, ValuePointer> anchors_;
  ValuePointer root_;
  Position last_{1, 1};
  int documents_ = 0;
};

std::string syntax_hint(const Source& source, const YAML::Exception& error) {
  const auto index = static_cast<std::size_t>(error.mark.line);
  const std::string_view line = index < source.lines.size() ? source.lines[index] : std::string_view();
  if (line.substr(0, line.find_first_not_of(blanks)).find('\t') != std::string_view::npos) {
    return "; indent with spaces, not tabs";
  }
  if (line.find('*') != std::string_view::npos) return "; a pattern that starts with * needs quotes";
  if (error.msg == YAML::ErrorMsg::MAP_VALUE)
    return "; check the indentation, and quote text that holds ': '";
  return "";
}

}  // namespace

void Value::expected(std::string_view what) const {
  std::string found = "nothing";
  if (kind == Kind::scalar) found = in_quotes(scalar);
  if (kind == Kind::list) found = "a list";
  if (kind == Kind::map) found = "a map";
  fail(fmt::format("expected {}, found {}", what, found));
}

const std::string& Value::text(std::string_view what) const {
  if (scalar.find_first_not_of(blanks) == std::string::npos) expected(what);
  return scalar;
}

std::vector<const Value*> Value::items() const {
  if (kind == Kind::scalar || kind == Kind::map) return {this};
  std::vector<const Value*> all;
  all.reserve(list.size());
  for (const ValuePointer& item : list) all.push_back(item.get());
  return all;
}

const std::vector<Entry>& Value::entries(std::string_view what) const {
  if (kind != Kind::map && kind != Kind::nothing) expected(what);
  return map;
}

const Value* Value::find(std::string_view key) const {
  for (const Entry& entry : map) {
    if (entry.key->scalar == key) return entry.value.get();
  }
  return nullptr;
}

namespace {

ValuePointer build_tree(const Source& source) {
  for (std::size_t i = 0; i < source.lines.size(); ++i) {
    if (source.lines[i].starts_with("<<<<<<<") || source.lines[i].starts_with(">>>>>>>"))
      source.fail({static_cast<int>(i) + 1, 1},
                  "a merge left its conflict marker here; resolve the conflict");
  }
  std::string text = fmt::format("{}", fmt::join(source.lines, "\n"));
  // If a line end comes last, yaml-cpp 0.7 lets an unclosed quote swallow the rest of the file in silence.
  text.erase(text.find_last_not_of(blanks) + 1);
  std::istringstream stream(text);
  TreeBuilder builder(source);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    if (error.msg == YAML::ErrorMsg::EOF_IN_SCALAR) {
      source.fail(builder.last_position(), "not valid YAML: a quote after this is never closed");
    }
    source.fail(position_of(error.mark), "not valid YAML: " + error.msg + syntax_hint(source, error));
  }
  if (!builder.root() || builder.root()->kind == Value::Kind::nothing) {
    source.fail({1, 1}, fmt::format("the {} is empty{}", source.noun,
                                    source.noun == "contract" ? "; it needs 'version' and 'targets'" : ""));
  }
  return builder.root();
}

}  // namespace

ValuePointer parse(Source source) {
  struct Document {
    Source source;
    ValuePointer root;
  };
  const auto document = std::make_shared<Document>(Document{.source = std::move(source)});
  document->root = build_tree(document->source);
  return {document, document->root.get()};
}

}  // namespace memcontract::contract::yaml
