// `heap record`: stores the recorder's frames from a program, a serial port or standard input, and passes the
// rest of the log on. What came before an interruption is kept.
#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <optional>
#include <utility>

#include "checker/cli/console.hpp"
#include "checker/cli/traces.hpp"
#include "checker/report/heap.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/serial.hpp"
#include "checker/trace/frames.hpp"
#include "checker/trace/run.hpp"

namespace memcontract::cli {
namespace {

volatile std::sig_atomic_t recording_interrupted = 0;

/// Stores the frames, passes the log on, and keeps a line of figures below it on a terminal.
class Recording {
 public:
  explicit Recording(const std::string& file)
      : log_(file == "-" ? stderr : stdout),
        reader_("the recorder", analysis_,
                {.log = [this](std::string_view text) { log(text); },
                 .frame = [this](std::string_view frame) { trace::append_frame(frames_, frame); },
                 .apply_labels = false}) {
    if (file != "-") file_.emplace(file);
  }

  trace::TraceReader& reader() { return reader_; }

  /// False after Ctrl-C.
  bool keep_up() {
    if (file_) {
      file_->write(frames_);
    } else {
      emit({}, frames_);
    }
    frames_.clear();
    std::fflush(log_);
    const auto now = std::chrono::steady_clock::now();
    if (on_terminal_ && !in_log_line_ && now - shown_at_ >= std::chrono::milliseconds(100)) {
      // A line that wraps cannot be rewritten.
      winsize size{};
      ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
      const std::string figures = report::heap_progress_text(analysis_.progress(), reader_.info().lost);
      tell("\r" + figures.substr(0, size.ws_col > 0 ? size.ws_col - 1 : figures.size()) + "\x1b[K");
      shown_at_ = now;
      showing_ = true;
    }
    return recording_interrupted == 0;
  }

  model::HeapSummary finish(const std::string& name) {
    const trace::TraceInfo& trace = reader_.finish();
    keep_up();
    hide_figures();
    if (file_) file_->commit();
    tell(fmt::format("{}: {}\n", name, report::heap_progress_text(analysis_.progress(), trace.lost)));
    return analysis_.report(trace).summary;
  }

 private:
  void hide_figures() {
    if (std::exchange(showing_, false)) tell("\r\x1b[K");
  }

  void log(std::string_view text) {
    hide_figures();
    std::fwrite(text.data(), 1, text.size(), log_);
    in_log_line_ = !text.ends_with('\n');
  }

  std::FILE* log_;
  heap::HeapAnalysis analysis_;
  trace::TraceReader reader_;
  std::optional<support::DraftFile> file_;
  std::string frames_;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool showing_ = false;
  bool in_log_line_ = false;
  std::chrono::steady_clock::time_point shown_at_;
};

void record_program(const HeapRecordOptions& options, Recording& recording) {
  const fs::path preload = options.preload ? trace::preload_library() : fs::path();
  const trace::RunEnd end =
      trace::run_traced({.command = {options.command},
                         .timeout = std::chrono::seconds(options.timeout),
                         .attended = true,
                         .preload = preload,
                         .preload_output = options.trace == "-" ? STDERR_FILENO : STDOUT_FILENO,
                         .keep_going = [&] { return recording.keep_up(); }},
                        recording.reader());
  if (end.how == trace::RunEnd::How::not_started) throw InputError(options.command[0] + ": " + end.failure);
  if (options.preload && recording.reader().info().runs == 0 && end.how == trace::RunEnd::How::succeeded) {
    recording.reader().fail("the library was not loaded, as happens in a static or set-user-id program");
  }
}

/// A serial port never ends, so there the trace's own end does.
void record_stream(const HeapRecordOptions& options, Recording& recording) {
  const bool serial = !options.serial.empty();
  const support::Descriptor input(serial ? support::open_serial_port(options.serial, options.baud)
                                         : dup(STDIN_FILENO));
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(options.timeout);
  std::string buffer(std::size_t{64} * 1024, '\0');
  while (recording.keep_up() && !(serial && recording.reader().info().ended)) {
    if (options.timeout > 0 && std::chrono::steady_clock::now() > deadline) {
      return recording.reader().fail(fmt::format("the input did not finish in {} seconds", options.timeout));
    }
    if (!input.wait_readable(std::chrono::milliseconds(100))) {
      recording.reader().went_quiet();
      continue;
    }
    const ssize_t count = read(input.get(), buffer.data(), buffer.size());
    if (count > 0) {
      recording.reader().feed({buffer.data(), static_cast<std::size_t>(count)});
    } else if (count == 0 || (errno != EINTR && errno != EAGAIN)) {
      return;
    }
  }
}

}  // namespace

Exit run_heap_record(const HeapRecordOptions& options) {
  if (!options.command.empty() && !options.serial.empty())
    throw InputError("give --serial or a command, not both");
  if (options.command.empty() && options.preload) throw InputError("--preload needs a program: -- COMMAND");
  if (options.trace == "-" && isatty(STDOUT_FILENO) != 0)
    throw InputError("a trace is binary; name a file with -o");
  if (options.command.empty() && options.serial.empty() && isatty(STDIN_FILENO) != 0) {
    throw InputError("nothing to record: give `-- COMMAND` or --serial DEVICE, or pipe the trace in");
  }
  // What came before Ctrl-C is kept.
  for (const int signal : {SIGINT, SIGTERM, SIGHUP})
    std::signal(signal, [](int) { recording_interrupted = 1; });

  Recording recording(options.trace);
  if (options.command.empty()) {
    record_stream(options, recording);
  } else {
    record_program(options, recording);
  }
  const model::HeapSummary summary = recording.finish(options.trace);
  tell_incomplete(options.trace, summary);
  return summary.complete ? Exit::ok : Exit::inconclusive;
}

}  // namespace memcontract::cli
