#include "checker/trace/frames.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "runtime-stub/include/memcontract/wire.h"

namespace memcontract::trace {
namespace {

constexpr std::string_view text_prefix = MEMCONTRACT_TEXT_PREFIX;
constexpr std::size_t longest_encoded = MEMCONTRACT_WIRE_FRAME + 1;
constexpr std::size_t longest_text_frame = 512;
constexpr std::size_t longest_line = 8 * longest_text_frame;

std::uint32_t crc_of(std::string_view bytes) {
  return static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

bool is_base64(char c) {
  return absl::ascii_isalnum(c) || c == '+' || c == '/' || c == '=';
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
  // A frame's first byte is a control character that no log prints, and ESC is not among them.
  if (encoded.size() > 1 && encoded[1] >= 0x10 && encoded[1] < 0x1b) {
    sink_.damaged_frame();
    const std::size_t text = encoded.find(text_prefix);
    if (text != std::string_view::npos) take_text(encoded.substr(text));
  } else {
    take_text(encoded);
  }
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
      candidate_.clear();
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
    candidate_.clear();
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
    if (!absl::Base64Unescape({digits.data(), digits.size()}, &text_frame_) || !pass_checked(text_frame_)) {
      sink_.damaged_frame();
    }
    line.remove_prefix(std::exchange(from, 0));
    if (line.find_first_not_of(" \t\r\n") == std::string_view::npos) return;
  }
  if (!line.empty()) sink_.log(line);
}

void FrameFinder::finish() {
  // A cut after the opening zero, or after the byte that follows it, leaves too little to recognise.
  if (after_zero_ && candidate_.size() < 2) {
    sink_.damaged_frame();
  } else {
    give_up(candidate_);
  }
  take_line(line_);
  candidate_.clear();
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
