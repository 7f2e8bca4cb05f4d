#include "checker/trace/run.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <optional>
#include <system_error>

#include "checker/support/error.hpp"

namespace memcontract::trace {
namespace {

constexpr std::size_t kept_errors = 4096;
constexpr int pipe_size = 1 << 20;

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
      throw std::system_error(errno, std::generic_category(), "no pipe");
    reading.emplace(ends[0]);
    writing.emplace(ends[1]);
  }

  std::optional<support::Descriptor> reading;
  std::optional<support::Descriptor> writing;
};

support::Command with_preload(support::Command command, const std::filesystem::path& library,
                              int descriptor) {
  const char* others = std::getenv("LD_PRELOAD");
  command.environment.push_back(
      fmt::format("LD_PRELOAD={}{}{}", library.string(), others ? ":" : "", others ? others : ""));
  command.environment.push_back(fmt::format("MEMCONTRACT_PRELOAD={}:{}", descriptor, getpid()));
  command.inherited = descriptor;
  return command;
}

RunEnd follow_program(const TracedRun& run, support::Child& child, int trace, int errors,
                      TraceReader& reader) {
  using Clock = std::chrono::steady_clock;
  const auto started = Clock::now();
  RunEnd end;
  std::array<pollfd, 2> pipes{{{trace, POLLIN, 0}, {errors, POLLIN, 0}}};
  std::string buffer(pipe_size, '\0');
  // Once the program has ended, one read takes all that it wrote. What it left running may hold the pipes
  // open.
  for (bool last = false; !last;) {
    last = child.ended();
    const bool closed = pipes[0].fd < 0 && pipes[1].fd < 0;
    const int ready = poll(pipes.data(), pipes.size(), last ? 0 : closed ? 2 : 100);
    if (ready < 0) last = false;
    if (ready == 0) reader.went_quiet();
    for (pollfd& pipe : pipes) {
      if (ready <= 0 || pipe.revents == 0) continue;
      const ssize_t count = TEMP_FAILURE_RETRY(read(pipe.fd, buffer.data(), buffer.size()));
      if (count <= 0) {
        pipe.fd = -1;
        continue;
      }
      const std::string_view bytes(buffer.data(), static_cast<std::size_t>(count));
      if (pipe.fd == trace) reader.feed(bytes);
      std::string& kept = pipe.fd == trace ? end.output : end.errors;
      kept += bytes.substr(bytes.size() - std::min(bytes.size(), kept_errors));
      kept.erase(0, kept.size() - std::min(kept.size(), kept_errors));
    }
    if (last) break;
    if (run.keep_going && !run.keep_going()) return {RunEnd::How::stopped, "was stopped", end.errors};
    if (run.timeout.count() > 0 && Clock::now() - started > run.timeout) {
      return {RunEnd::How::timed_out, fmt::format("did not finish in {} seconds", run.timeout.count()),
              end.errors};
    }
  }
  end.failure = child.wait(std::chrono::seconds(1));
  if (!end.failure.empty()) end.how = RunEnd::How::failed;
  return end;
}

}  // namespace

std::string last_line_of(std::string_view text) {
  constexpr std::size_t longest = 200;
  text = text.substr(0, text.find_last_not_of("\r\n ") + 1);
  return std::string(text.substr(text.rfind('\n') + 1, longest));
}

std::string failure_text(const RunEnd& end) {
  std::string last_words = last_line_of(end.errors);
  // An emulator prints all that its guest says on standard output, maybe beside a trace.
  if (last_words.empty()) last_words = last_line_of(end.output);
  const auto is_control = [](unsigned char c) { return c < ' ' && c != '\t'; };
  if (last_words.starts_with("@mct") || std::ranges::any_of(last_words, is_control))
    last_words = last_line_of(end.errors);
  return last_words.empty() ? end.failure : fmt::format("{} ({})", end.failure, last_words);
}

RunEnd run_traced(const TracedRun& run, TraceReader& reader) {
  const support::Descriptor nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  Pipe trace;
  Pipe errors;
  fcntl(trace.reading->get(), F_SETPIPE_SZ, pipe_size);
  const bool preload = !run.preload.empty();
  if (preload) {
    // Out of the way of the low numbers that shells and programs pick for themselves.
    constexpr int high = 200;
    if (const int moved = fcntl(trace.writing->get(), F_DUPFD_CLOEXEC, high); moved >= 0)
      trace.writing.emplace(moved);
  }

  RunEnd end;
  std::optional<support::Child> child;
  try {
    child.emplace(preload ? with_preload(run.command, run.preload, trace.writing->get()) : run.command,
                  run.attended ? STDIN_FILENO : nothing.get(),
                  preload ? run.preload_output : trace.writing->get(),
                  run.attended ? STDERR_FILENO : errors.writing->get());
  } catch (const std::system_error& error) {
    end = {RunEnd::How::not_started, error.what()};
  }
  trace.writing.reset();
  errors.writing.reset();
  if (child) end = follow_program(run, *child, trace.reading->get(), errors.reading->get(), reader);
  if (end.how != RunEnd::How::succeeded && end.how != RunEnd::How::stopped)
    reader.fail("the program " + end.failure);
  end.command = fmt::format("`{}`", fmt::join(run.command.arguments, " "));
  return end;
}

std::filesystem::path preload_library() {
  const auto folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  std::filesystem::path library = (folder / MEMCONTRACT_PRELOAD_LIBRARY).lexically_normal();
  if (!exists(library))
    throw InputError(fmt::format("{}: it is missing; install memcontract again", library.string()));
  if (library.native().find_first_of(": ") == std::string::npos) return library;
  // The loader would split the path there, so it gets another name for the file.
  static const support::Descriptor held(open(library.c_str(), O_RDONLY | O_CLOEXEC));
  return fmt::format("/proc/{}/fd/{}", getpid(), held.get());
}

}  // namespace memcontract::trace
