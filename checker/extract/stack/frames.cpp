#include "checker/extract/stack/frames.hpp"

#include <charconv>
#include <unordered_map>

namespace memcontract::extract {
namespace {

/// What lies between the first `open` and the last `close`. GCC escapes nothing inside its quotes.
std::string_view between(std::string_view line, std::string_view open, std::string_view close) {
  const std::size_t start = line.find(open);
  if (start == std::string_view::npos) return {};
  line.remove_prefix(start + open.size());
  return line.substr(0, line.rfind(close));
}

/// Removes the part after the last separator, and returns it.
std::string_view take_last(std::string_view& text, std::string_view separator) {
  const std::size_t at = text.rfind(separator);
  const std::string_view last = at == std::string_view::npos ? text : text.substr(at + separator.size());
  text = text.substr(0, at == std::string_view::npos ? 0 : at);
  return last;
}

class CallGraphParser {
 public:
  explicit CallGraphParser(const std::function<std::string(const std::string&)>& name_file)
      : name_file_(name_file) {}

  bool read_line(std::string_view line) {
    if (line.starts_with("edge: {")) return read_edge(line);
    if (!line.starts_with("node: {")) return line.starts_with("graph: {");
    return line.ends_with("shape : ellipse }") || read_node(line);
  }

  Frames result;

 private:
  support::Index name(std::string_view text) {
    const auto [entry, added] = names_.try_emplace(text, result.names.size());
    if (added) result.names.emplace_back(text);
    return entry->second;
  }

  /// Reads "file:line:column".
  void read_place(std::string_view place, support::Index& file, support::Index& line) {
    take_last(place, ":");
    const std::string_view number = take_last(place, ":");
    std::from_chars(number.data(), number.data() + number.size(), line);
    const auto [entry, added] = files_.try_emplace(place, result.names.size());
    if (added) result.names.push_back(place.empty() ? "" : name_file_(std::string(place)));
    file = entry->second;
  }

  bool read_node(std::string_view line) {
    CompiledFrame frame = {.symbol = name(between(line, "title: \"", "\" label: \"")),
                           .first_call = static_cast<support::Index>(result.calls.size())};
    std::string_view label = between(line, "\" label: \"", "\" }");
    // With `da`, a list of dynamic objects follows the size.
    const std::size_t unit = label.find(" bytes (");
    if (unit == std::string_view::npos) return false;
    frame.dynamic = label.substr(unit).starts_with(" bytes (dynamic)");
    label = label.substr(0, unit);
    const std::string_view size = take_last(label, "\\n");
    const auto read = std::from_chars(size.data(), size.data() + size.size(), frame.bytes);
    if (read.ec != std::errc() || frame.bytes < 0 || frame.bytes > std::int64_t{1} << 40) return false;
    read_place(take_last(label, "\\n"), frame.file, frame.line);
    result.frames.push_back(frame);
    return true;
  }

  bool read_edge(std::string_view line) {
    if (result.frames.empty() ||
        between(line, "sourcename: \"", "\" targetname: \"") != result.names[result.frames.back().symbol]) {
      return false;
    }
    const std::string_view place = between(line, "\" label: \"", "\" }");
    const std::string_view target =
        between(line, "\" targetname: \"", place.empty() ? "\" }" : "\" label: \"");
    FrameCall call;
    if (target == "__indirect_call") {
      read_place(place, call.file, call.line);
    } else {
      call.symbol = name(target);
    }
    result.calls.push_back(call);
    ++result.frames.back().call_count;
    return !target.empty();
  }

  const std::function<std::string(const std::string&)>& name_file_;
  std::unordered_map<std::string_view, support::Index> names_;
  std::unordered_map<std::string_view, support::Index> files_;
};

}  // namespace

std::optional<Frames> parse_call_graph(std::string_view text,
                                       const std::function<std::string(const std::string&)>& name_file) {
  if (!text.starts_with("graph: {") || !text.ends_with("\n}\n")) return std::nullopt;
  text.remove_suffix(2);
  CallGraphParser parser(name_file);
  while (!text.empty()) {
    const std::size_t end = text.find('\n');
    if (!parser.read_line(text.substr(0, end))) return std::nullopt;
    text.remove_prefix(end + 1);
  }
  return std::move(parser.result);
}

}  // namespace memcontract::extract
