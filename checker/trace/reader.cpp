#include "checker/trace/reader.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "checker/support/error.hpp"
#include "checker/support/process.hpp"
#include "checker/trace/decoder.hpp"
#include "checker/trace/encoding.hpp"
#include "checker/trace/frames.hpp"
#include "checker/trace/labels.hpp"
#include "checker/trace/mtrace.hpp"

namespace memcontract::trace {

struct TraceReader::Stages final : FrameSink, EventSink {
  Stages(std::string trace_name, EventSink& last, ReaderOptions reader_options)
      : name(std::move(trace_name)),
        options(std::move(reader_options)),
        sink(last),
        labels(last),
        decoder(trace, options.apply_labels ? static_cast<EventSink&>(labels) : *this),
        finder(*this),
        mtrace(trace, last) {}

  void take(const Event& event, const TraceInfo& info) override {
    if (event.kind != Event::Kind::label) sink.take(event, info);
  }
  void frame(std::string_view bytes) override {
    try {
      decoder.frame(bytes);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", name, error.what()));
    }
    if (options.frame) options.frame(bytes);
  }
  void damaged_frame() override {
    ++trace.damaged_frames;
    // Inside a run the numbering shows whether anything was lost. Outside, it may be all there is of another.
    if (trace.runs == 0 || trace.ended) damage_outside_runs = true;
  }
  void log(std::string_view text) override {
    const bool may_be_mtrace = trace.format == TraceInfo::Format::none && !options.frame && is_plain_text;
    if (may_be_mtrace && mtrace.opens_with(text)) trace.format = TraceInfo::Format::mtrace;
    if (is_mtrace()) return feed_mtrace(text);
    if (options.log) options.log(text);
  }

  [[nodiscard]] bool is_mtrace() const { return trace.format == TraceInfo::Format::mtrace; }

  void feed_mtrace(std::string_view bytes) {
    try {
      mtrace.feed(bytes);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}", name, error.what()));
    }
  }

  void pass_on(std::string_view bytes) {
    // Until the format is known, any line may be the last that is the finder's.
    while (trace.format == TraceInfo::Format::none && !bytes.empty()) {
      const std::size_t length = std::min(bytes.find('\n'), bytes.size() - 1) + 1;
      is_plain_text = is_plain_text && bytes.substr(0, length).find('\0') == std::string_view::npos;
      finder.feed(bytes.substr(0, length));
      bytes.remove_prefix(length);
    }
    if (is_mtrace()) return feed_mtrace(bytes);
    finder.feed(bytes);
  }

  std::string name;
  ReaderOptions options;
  EventSink& sink;
  TraceInfo trace;
  LabelWindow labels;
  FrameDecoder decoder;
  FrameFinder finder;
  MtraceDecoder mtrace;
  LogEncoding encoding;
  bool is_plain_text = true;  ///< no zero has come, after which the finder holds lines back
  bool damage_outside_runs = false;
};

TraceReader::TraceReader(std::string name, EventSink& sink, ReaderOptions options)
    : stages_(std::make_unique<Stages>(std::move(name), sink, std::move(options))) {}

TraceReader::~TraceReader() = default;

void TraceReader::feed(std::string_view bytes) {
  stages_->pass_on(stages_->encoding.convert(bytes));
}

void TraceReader::went_quiet() {
  stages_->finder.show_last_words();
}

void TraceReader::fail(const std::string& why) {
  stages_->trace.add_problem(why);
  if (stages_->options.frame) stages_->options.frame(failure_frame(why));
}

const TraceInfo& TraceReader::finish() {
  Stages& stages = *stages_;
  stages.pass_on(stages.encoding.undecided());
  stages.finder.finish();
  if (stages.is_mtrace()) {
    stages.mtrace.finish();
    return stages.trace;
  }
  stages.labels.flush(stages.trace);
  if (stages.trace.format == TraceInfo::Format::none) {
    fail("no frame of the recorder came");
  } else {
    stages.decoder.finish();
    if (stages.damage_outside_runs)
      fail("there is a damaged frame outside its runs, so a run may be missing");
  }
  return stages.trace;
}

const TraceInfo& TraceReader::info() const {
  return stages_->trace;
}

void read_trace_file(const std::filesystem::path& file, TraceReader& reader) {
  const support::Descriptor input(file == "-" ? dup(STDIN_FILENO) : open(file.c_str(), O_RDONLY | O_CLOEXEC));
  std::string buffer(std::size_t{64} * 1024, '\0');
  for (ssize_t count = -1; count != 0;) {
    if (input.get() >= 0) count = TEMP_FAILURE_RETRY(read(input.get(), buffer.data(), buffer.size()));
    if (count < 0)
      throw InputError(fmt::format("{}: cannot read it: {}", file.string(), std::strerror(errno)));
    reader.feed({buffer.data(), static_cast<std::size_t>(count)});
  }
}

}  // namespace memcontract::trace
