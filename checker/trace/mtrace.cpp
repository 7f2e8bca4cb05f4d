#include "checker/trace/mtrace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "checker/support/ascii.hpp"
#include "checker/support/error.hpp"

namespace memcontract::trace {
namespace {

constexpr std::size_t longest_mtrace_line = std::size_t{64} * 1024;
constexpr std::string_view first_line = "= Start";
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
constexpr std::string_view blanks = " \t\r\n";
/// The log gives offsets into files, so each file gets a range of addresses that no real one has.
constexpr int module_shift = 48;
constexpr std::size_t most_mtrace_modules = 4096;

std::string_view stripped(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string_view next_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find_first_of(blanks));
  text = stripped(text.substr(word.size()));
  return word;
}

std::optional<std::uint64_t> hex_number(std::string_view word) {
  if (word == "(nil)") return 0;
  if (word.starts_with("0x") || word.starts_with("0X")) word.remove_prefix(2);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value, 16);
  if (error != std::errc() || end != word.data() + word.size()) return std::nullopt;
  return value;
}

/// Each line of the log starts with one of these, as a word.
bool starts_with_sign(std::string_view line) {
  const std::string_view word = next_word(line);
  return word.size() == 1 && std::string_view("@+-<>!=").find(word) != std::string_view::npos;
}

/// Such as `[12:00:01]` or `Dec 29 12:00:01.123 ->`. A name at its end makes the line a program's own: `state
/// = Start`.
bool is_time_stamp(std::string_view text) {
  const bool ends_in_name =
      support::is_ascii_letter(text.back()) && !text.ends_with('Z') && !text.ends_with('M');
  const bool has_digits = std::ranges::count_if(text, support::is_ascii_digit) >= 2;
  return has_digits && !ends_in_name && text.find('=') == std::string_view::npos;
}

}  // namespace

bool MtraceDecoder::opens_with(std::string_view line) {
  const bool is_whole = line.ends_with('\n');
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  line = stripped(line);
  if (line.ends_with(first_line)) {
    const std::string_view before = line.substr(0, line.size() - first_line.size());
    stamped_ = !before.empty() && support::is_ascii_space(before.back()) && is_time_stamp(stripped(before));
    if (before.empty() || stamped_) return true;
  }
  if (is_whole) ++line_number_;
  return false;
}

std::string_view MtraceDecoder::content_of(std::string_view line) const {
  if (line.starts_with(byte_order_mark)) line.remove_prefix(byte_order_mark.size());
  line = stripped(line);
  if (!stamped_) return line;
  std::string_view rest = line;
  while (!rest.empty() && !starts_with_sign(rest)) next_word(rest);
  // A dash may part the stamp from the line.
  if (rest.starts_with("- ") && starts_with_sign(stripped(rest.substr(1)))) next_word(rest);
  const bool is_only_a_stamp = rest.empty() && line.find("0x") == std::string_view::npos;
  return rest.empty() && !is_only_a_stamp ? line : rest;
}

void MtraceDecoder::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t length = std::min(bytes.find('\n'), bytes.size() - 1) + 1;
    if (line_.size() + length > longest_mtrace_line) {
      throw InputError(
          fmt::format("{}: the line is longer than {} bytes", line_number_, longest_mtrace_line));
    }
    line_.append(bytes.substr(0, length));
    bytes.remove_prefix(length);
    if (!line_.ends_with('\n')) return;
    if (!take_line(content_of(line_)))
      throw InputError(fmt::format("{}: not a line of an mtrace log", line_number_));
    line_.clear();
    ++line_number_;
  }
}

/// `file:(symbol+offset)[address`, where the file and the symbol are optional.
std::optional<Address> MtraceDecoder::site_of(std::string_view caller) {
  const std::size_t bracket = caller.rfind('[');
  if (bracket == std::string_view::npos) return std::nullopt;
  std::optional<Address> site = hex_number(caller.substr(bracket + 1));
  std::string_view file = caller.substr(0, bracket);
  std::string_view symbol;
  if (const std::size_t open = file.rfind('('); file.ends_with(')') && open != std::string_view::npos) {
    symbol = file.substr(open + 1, file.find_first_of("+-)", open) - open - 1);
    file = file.substr(0, open);
  }
  if (site && file.ends_with(':') && *site >> module_shift == 0) {
    file.remove_suffix(1);
    const std::string name(file.substr(file.rfind('/') + 1));
    if (biases_.size() >= most_mtrace_modules && !biases_.contains(name)) return 0;
    const auto [entry, added] = biases_.try_emplace(name, (biases_.size() + 1) << module_shift);
    if (added) trace_.modules[entry->second] = {name, "", entry->second + (Address{1} << module_shift)};
    *site += entry->second;
  }
  if (site && !symbol.empty()) trace_.site_names.try_emplace(*site, symbol);
  return site;
}

bool MtraceDecoder::take_line(std::string_view line) {
  if (line.empty()) return true;
  if (line == first_line) {
    if (trace_.runs++ > 0 && !trace_.ended) trace_.add_problem("it starts again before its `= End`");
    trace_.ended = false;
    resized_.reset();
    sink_.take({.kind = Event::Kind::start}, trace_);
    return true;
  }
  if (trace_.ended) return !starts_with_sign(line);  // a terminal program may sign off
  if (line == "= End") return trace_.ended = !resized_;

  Event event;
  if (line.starts_with('@')) {
    const std::size_t close = line.rfind(']');
    const auto site =
        close == std::string_view::npos ? std::nullopt : site_of(stripped(line.substr(1, close - 1)));
    if (!site) return false;
    event.site = *site;
    line = stripped(line.substr(close + 1));
  }
  const std::string_view sign = next_word(line);
  const auto address = hex_number(next_word(line));
  const bool sized = sign == "+" || sign == ">" || sign == "!";
  const auto size = sized ? hex_number(next_word(line)) : 0;
  if (!address || !size || !line.empty() || resized_.has_value() != (sign == ">")) return false;
  event.address = *address;
  event.size = static_cast<Bytes>(std::min<std::uint64_t>(*size, largest_block));

  if (sign == "<") {
    resized_ = address;
    return true;
  }
  if (sign == "-") {
    event.kind = Event::Kind::free;
  } else if (sign == "!" || (sign == "+" && *address == 0)) {
    event.kind = Event::Kind::failed;
  } else if (!sized || *size > static_cast<std::uint64_t>(largest_block)) {
    return false;
  } else if (sign == ">") {
    event.kind = Event::Kind::resize;
    event.old_address = *std::exchange(resized_, std::nullopt);
  }
  sink_.take(event, trace_);
  return true;
}

void MtraceDecoder::finish() {
  // Any other line without its newline may have lost digits.
  const std::string_view last = content_of(line_);
  if (last == "= End") take_line(last);
  if (!trace_.ended || (starts_with_sign(last) && last != "= End")) {
    trace_.add_problem("it has no `= End`, so it may be cut short; have the program call muntrace()");
  }
}

}  // namespace memcontract::trace
