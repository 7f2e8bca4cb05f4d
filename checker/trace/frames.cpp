#include "checker/trace/frames.hpp"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include <cereal/external/base64.hpp>
#include "checker/support/ascii.hpp"
#include "runtime-stub/include/memcontract/wire.h"

namespace memcontract::trace {
namespace {

constexpr std::string_view text_prefix = MEMCONTRACT_TEXT_PREFIX;
constexpr std::size_t longest_encoded = MEMCONTRACT_WIRE_FRAME + 1;
constexpr std::size_t longest_text_frame = 512;
constexpr std::size_t longest_line = 8 * longest_text_frame;
/// Records seldom hold this many printable bytes in a row.
constexpr std::size_t shortest_message = 8;

std::uint32_t crc_of(std::string_view bytes) {
  return static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

bool is_base64(char c) {
  return support::is_ascii_alphanumeric(c) || c == '+' || c == '/' || c == '=';
}

/// A frame's first byte is a control character that no log prints, and ESC is not among them.
bool starts_as_frame(std::string_view encoded) {
  return encoded.size() > 1 && encoded[1] >= 0x10 && encoded[1] < 0x1b;
}

/// The bytes of the first character, or 0 if no log would print it.
std::size_t character_length(std::string_view bytes) {
  const auto first = static_cast<unsigned char>(bytes.front());
  if (support::is_ascii_printable(first) || support::is_ascii_space(first) || first == 0x1b) return 1;
  const auto length = static_cast<std::size_t>(std::countl_one(first));
  if (length < 2 || length > 4 || length > bytes.size()) return 0;
  const auto continues = [](char byte) { return (byte & 0xc0) == 0x80; };
  return std::ranges::all_of(bytes.substr(1, length - 1), continues) ? length : 0;
}

std::size_t text_length(std::string_view bytes) {
  std::size_t length = 0;
  while (length < bytes.size()) {
    const std::size_t more = character_length(bytes.substr(length));
    if (more == 0) break;
    length += more;
  }
  return length;
}

}  // namespace

bool FrameFinder::pass_checked(std::string_view frame) {
  if (frame.size() < MEMCONTRACT_WIRE_HEADER + MEMCONTRACT_WIRE_CRC ||
      frame.size() > MEMCONTRACT_WIRE_FRAME) {
    return false;
  }
  // A message followed by its own CRC-32 always has this one.
  constexpr std::uint32_t residue = 0x2144df1c;
  if (crc_of(frame) != residue) return false;
  sink_.frame(frame.substr(0, frame.size() - MEMCONTRACT_WIRE_CRC));
  return true;
}

bool FrameFinder::pass_binary(std::string_view encoded) {
  decoded_.assign(encoded);
  std::size_t at = 0;
  while (at < decoded_.size()) at += static_cast<unsigned char>(std::exchange(decoded_[at], '\0'));
  return at == decoded_.size() && pass_checked(std::string_view(decoded_).substr(1));
}

void FrameFinder::give_up(std::string_view encoded) {
  if (!starts_as_frame(encoded)) return take_text(encoded);
  sink_.damaged_frame();
  const std::size_t text_frames = std::min(encoded.find(text_prefix), encoded.size());
  show_messages(encoded.substr(0, text_frames).substr(shown_));
  take_text(encoded.substr(text_frames));
}

/// Straight to the log, so that nothing but the log depends on when they are shown.
void FrameFinder::show_messages(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view text = bytes.substr(0, text_length(bytes));
    const bool is_last = text.size() == bytes.size();  // it may go on in what comes next
    if (is_last || text.size() >= shortest_message) {
      sink_.log(text);
      if (!is_last && !text.ends_with('\n')) sink_.log("\n");
    }
    bytes.remove_prefix(std::min(text.size() + 1, bytes.size()));
  }
}

void FrameFinder::show_last_words() {
  const std::string_view unshown = std::string_view(candidate_).substr(shown_);
  if (!starts_as_frame(candidate_) || !unshown.ends_with('\n') || unshown.size() < shortest_message) return;
  if (text_length(unshown.substr(unshown.size() - shortest_message)) < shortest_message) return;
  // A text frame must wait its turn, behind the verdict on this one.
  if (unshown.find(text_prefix) != std::string_view::npos) return;
  show_messages(unshown);
  shown_ = candidate_.size();
}

void FrameFinder::clear_candidate() {
  candidate_.clear();
  shown_ = 0;
}

void FrameFinder::feed(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t zero = bytes.find('\0');
    const bool closed = zero != std::string_view::npos;
    std::string_view piece = bytes.substr(0, zero);
    bytes.remove_prefix(closed ? zero + 1 : bytes.size());

    if (after_zero_ && candidate_.size() + piece.size() > longest_encoded) {
      const std::size_t fits = longest_encoded - candidate_.size();
      give_up(candidate_.append(piece.substr(0, fits)));
      clear_candidate();
      piece.remove_prefix(fits);
      after_zero_ = false;
    }
    if (!after_zero_) {
      take_text(piece);
      after_zero_ = closed;
      continue;
    }
    if (!closed || !candidate_.empty()) piece = candidate_.append(piece);
    if (!closed || piece.empty()) continue;
    // The zero that closes something else may open a frame, as after a reset.
    after_zero_ = !pass_binary(piece);
    if (after_zero_) give_up(piece);
    clear_candidate();
  }
}

void FrameFinder::take_text(std::string_view text) {
  while (!text.empty()) {
    const std::size_t length = std::min(text.find('\n'), text.size() - 1) + 1;
    line_.append(text.substr(0, std::min(length, longest_line)));
    text.remove_prefix(std::min(length, longest_line));
    if (line_.ends_with('\n')) {
      take_line(line_);
      line_.clear();
    } else if (line_.size() > longest_line) {
      // Keep only what can be the start of a frame.
      const std::size_t cut = std::min(line_.find('@', line_.size() - longest_text_frame), line_.size());
      take_line(std::string_view(line_).substr(0, cut));
      line_.erase(0, cut);
    }
  }
}

void FrameFinder::take_line(std::string_view line) {
  std::size_t from = 0;
  for (std::size_t at = 0; (at = line.find(text_prefix, from)) != std::string_view::npos;) {
    const std::string_view rest = line.substr(at + text_prefix.size());
    const std::string_view digits(rest.begin(), std::ranges::find_if_not(rest, is_base64));
    from = at + text_prefix.size() + digits.size();
    // Any frame of this major version starts with E, and no word of a log is this long.
    const bool meant = digits.starts_with('E') || digits.size() >= 16;
    if (!meant) continue;
    if (at > 0) sink_.log(line.substr(0, at));
    text_frame_ = cereal::base64::decode(std::string(digits));
    if (!pass_checked(text_frame_)) {
      sink_.damaged_frame();
      // The first word of a message that cut it short looks like more digits.
      line.remove_prefix(at);
      from -= at;
      continue;
    }
    line.remove_prefix(std::exchange(from, 0));
    if (line.find_first_not_of(" \t\r\n") == std::string_view::npos) return;
  }
  if (!line.empty()) sink_.log(line);
}

void FrameFinder::finish() {
  // A cut after a frame's second byte leaves too little to recognise. A last zero, alone or on a line, is how
  // some programs end a log.
  if (after_zero_ && candidate_.size() == 1 && !support::is_ascii_space(candidate_.front())) {
    sink_.damaged_frame();
  } else {
    give_up(candidate_);
  }
  take_line(line_);
  clear_candidate();
  line_.clear();
  after_zero_ = false;
}

void append_frame(std::string& stream, std::string_view frame) {
  const std::size_t code = stream.size() + 1;
  stream.append(2, '\0').append(frame);
  const std::uint32_t crc = crc_of(frame);
  for (int shift = 0; shift < 32; shift += 8) stream += static_cast<char>(crc >> shift);
  stream += '\0';
  for (std::size_t zero = code; zero + 1 < stream.size();) {
    const std::size_t next = stream.find('\0', zero + 1);
    stream[zero] = static_cast<char>(next - zero);
    zero = next;
  }
}

std::string failure_frame(std::string_view why) {
  std::string frame(MEMCONTRACT_WIRE_HEADER, '\0');
  frame[0] = MEMCONTRACT_WIRE_MAJOR << 4 | MEMCONTRACT_FRAME_FAILURE;
  return frame.append(why.substr(0, MEMCONTRACT_WIRE_FRAME - MEMCONTRACT_WIRE_HEADER - MEMCONTRACT_WIRE_CRC));
}

}  // namespace memcontract::trace
