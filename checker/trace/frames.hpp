// Finds the recorder's frames in a byte stream, where binary frames, text frames and log text may all mix.
// A frame is passed on at its last byte, and the buffers are bounded whatever comes.
#pragma once

#include <string>
#include <string_view>

namespace memcontract::trace {

class FrameSink {
 public:
  virtual ~FrameSink() = default;
  /// Header and body, its CRC checked and removed.
  virtual void frame(std::string_view bytes) = 0;
  /// Something that began as a frame and is none.
  virtual void damaged_frame() = 0;
  virtual void log(std::string_view text) = 0;
};

class FrameFinder {
 public:
  explicit FrameFinder(FrameSink& sink) : sink_(sink) {}

  void feed(std::string_view bytes);
  /// A device that halts in a frame sends nothing more, so its message cannot wait for the frame's end. Call
  /// it only when the stream has gone quiet: a sound frame can also hold what looks like a line of text.
  void show_last_words();
  void finish();

 private:
  bool pass_checked(std::string_view frame);
  bool pass_binary(std::string_view encoded);
  void give_up(std::string_view encoded);
  /// Passes on what the device printed in the middle of a frame, such as a failed assertion.
  void show_messages(std::string_view bytes);
  void clear_candidate();
  void take_text(std::string_view text);
  void take_line(std::string_view line);

  FrameSink& sink_;
  bool after_zero_ = false;  ///< what comes may be a binary frame
  std::string candidate_;
  std::size_t shown_ = 0;  ///< how much of it show_last_words() has dealt with
  std::string line_;
  std::string decoded_;
  std::string text_frame_;
};

/// Appends a frame's header and body to `stream` as a binary frame.
void append_frame(std::string& stream, std::string_view frame);

/// The frame that marks a stored trace as not to be trusted, for a cause that only the host saw.
std::string failure_frame(std::string_view why);

}  // namespace memcontract::trace
