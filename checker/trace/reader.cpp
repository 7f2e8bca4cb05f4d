#include "checker/trace/reader.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "checker/support/error.hpp"
#include "checker/support/process.hpp"
#include "checker/trace/decoder.hpp"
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
    if (options.log) options.log(text);
  }

  void pass_on(std::string_view bytes) {
    if (trace.format != TraceInfo::Format::mtrace) return finder.feed(bytes);
    try {
      mtrace.feed(bytes);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}", name, error.what()));
    }
  }

  /// Holds the first bytes for as long as they may be the start of an mtrace log.
  void choose_format(std::string_view bytes) {
    constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
    constexpr std::size_t most_held = 256;
    std::string_view text = opening.append(bytes);
    if (text.size() < byte_order_mark.size() && byte_order_mark.starts_with(text)) return;
    if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
    const std::string_view word = text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    const bool is_mtrace = word.starts_with(MtraceDecoder::first_line);
    if (!is_mtrace && opening.size() < most_held && MtraceDecoder::first_line.starts_with(word)) return;
    chosen = true;
    if (is_mtrace && !options.frame) trace.format = TraceInfo::Format::mtrace;
    pass_on(is_mtrace ? text : opening);
    opening = {};
  }

  std::string name;
  ReaderOptions options;
  EventSink& sink;
  TraceInfo trace;
  LabelWindow labels;
  FrameDecoder decoder;
  FrameFinder finder;
  MtraceDecoder mtrace;
  std::string opening;
  bool chosen = false;
  bool damage_outside_runs = false;
};

TraceReader::TraceReader(std::string name, EventSink& sink, ReaderOptions options)
    : stages_(std::make_unique<Stages>(std::move(name), sink, std::move(options))) {}

TraceReader::~TraceReader() = default;

void TraceReader::feed(std::string_view bytes) {
  if (stages_->chosen) {
    stages_->pass_on(bytes);
  } else {
    stages_->choose_format(bytes);
  }
}

void TraceReader::fail(const std::string& why) {
  stages_->trace.add_problem(why);
  if (stages_->options.frame) stages_->options.frame(failure_frame(why));
}

const TraceInfo& TraceReader::finish() {
  Stages& stages = *stages_;
  if (stages.trace.format == TraceInfo::Format::mtrace) {
    stages.mtrace.finish();
    return stages.trace;
  }
  stages.finder.feed(std::exchange(stages.opening, {}));
  stages.finder.finish();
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
