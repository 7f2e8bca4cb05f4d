// libFuzzer's way into the parsers that are ours. FUZZ names one, as do the folders in inputs/, which hold
// first inputs and every find. `./dev sanitize` runs them all.
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <numeric>

#include "checker/apps/probe_trace.hpp"
#include "checker/check/rule.hpp"
#include "checker/code/analysis.hpp"
#include "checker/code/encoding.hpp"
#include "checker/code/footprints.hpp"
#include "checker/compare/comparison.hpp"
#include "checker/extract/build/command_line.hpp"
#include "checker/extract/stack/frames.hpp"
#include "checker/formats/baseline.hpp"
#include "checker/formats/stored_program.hpp"
#include "checker/heap/analysis.hpp"
#include "checker/machine/machine.hpp"
#include "checker/replay/replay.hpp"
#include "checker/report/heap.hpp"
#include "checker/support/error.hpp"
#include "checker/support/process.hpp"
#include "checker/trace/frames.hpp"
#include "checker/trace/printed_figure.hpp"
#include "checker/trace/reader.hpp"
#include "contract/header.hpp"
#include "contract/platform.hpp"
#include "contract/values.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract {
namespace {

void expect(bool holds) {
  if (!holds) std::abort();
}

heap::HeapReport report_in_pieces(std::string_view bytes, std::size_t piece) {
  heap::HeapAnalysis analysis;
  trace::TraceReader reader("trace", analysis);
  for (std::size_t at = 0; at < bytes.size(); at += piece) {
    reader.feed(bytes.substr(at, piece));
    reader.went_quiet();
  }
  return analysis.report(reader.finish());
}

void replay_on_some_model(const std::string& bytes) {
  const support::Descriptor file(memfd_create("trace", 0));
  expect(write(file.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
  const replay::Script script = replay::read_script(fmt::format("/proc/self/fd/{}", file.get()), {});
  if (!script.problems.empty()) return;
  const std::vector<std::string> models = replay::arena_kind_names();
  for (const replay::HeapScript& heap : script.heaps)
    replay::replay(heap, {.otherwise = contract::find_heap_model(models[bytes.size() % models.size()])});
}

void fuzz_trace(const std::string& bytes) {
  const heap::HeapReport report = report_in_pieces(bytes, bytes.size());
  expect(report.summary == report_in_pieces(bytes, 7).summary);
  Bytes listed = 0;
  for (const model::BlockGroup& group : report.summary.at_peak) listed += group.bytes;
  expect(listed == report.summary.live_peak);
  for (const auto render : {report::heap_text, report::heap_json, report::heap_perfetto, report::heap_pprof})
    render(report);
  replay_on_some_model(bytes);
}

/// Frames with a length byte before each and no checksum, which no mutation would get right.
void fuzz_frames(const std::string& bytes) {
  std::string stream;
  for (std::size_t at = 0; at < bytes.size();) {
    const std::size_t length = static_cast<unsigned char>(bytes[at]) % 250;
    trace::append_frame(stream, std::string_view(bytes).substr(at + 1, length));
    at += 1 + length;
  }
  fuzz_trace(stream);
}

void fuzz_command(const std::string& text) {
  for (const extract::Quoting quoting : {extract::Quoting::make, extract::Quoting::response,
                                         extract::Quoting::windows, extract::Quoting::shell}) {
    const extract::Words words = extract::split_command(text, quoting);
    std::string quoted;
    for (const std::string& word : words) {
      quoted += '\'';
      for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
      quoted += "' ";
    }
    expect(extract::split_command(quoted, extract::Quoting::shell) == words);
  }
}

void fuzz_size(const std::string& text) {
  const Bytes size = contract::read_size_text("size", text);
  expect(size >= 0 && size <= Bytes{1} << 32 &&
         contract::read_size_text("size", std::to_string(size)) == size);
}

/// A release's code is compared with a copy in which every constant is one higher.
void fuzz_code(const std::string& bytes) {
  code::Program program;
  try {
    program = code::decode(bytes);
  } catch (const code::DamagedCode&) {
    return;
  }
  const std::string encoded = code::encode(program);
  expect(code::encode(code::decode(encoded)) == encoded);
  code::Analysis analysis(program, {}, {}, {});
  code::find_footprints(analysis.evaluator, analysis.sites, {"*"}, {});
  for (code::Symbol& symbol : program.symbols) {
    for (code::Instruction& x : symbol.instructions)
      x.value += x.op == code::Op::constant && x.bits > 8 ? 1 : 0;
  }
  const auto snapshot_of = [](const std::string& own) {
    return model::Snapshot{.coverage = {.apis = {"*"}},
                           .code = model::Code{.digest = support::digest_of(own),
                                               .program = [own] { return code::decode(own); },
                                               .library = code::encode({})}};
  };
  model::Snapshot now = snapshot_of(code::encode(program));
  now.code->privacy = 0;
  const contract::Contract contract;
  const contract::Target target;
  compare::CodeComparer(now, contract, target).compare(snapshot_of(encoded), [](const code::TypeSize& size) {
    return compare::SizeHistory{size.value, size.value};
  });
}

/// What can be restored is stored the same again.
void fuzz_stored_program(const std::string& bytes) {
  const auto stored = [](code::Program program) {
    formats::CodeSections sections;
    formats::store_program(std::move(program), sections);
    return sections;
  };
  try {
    const formats::CodeSections once = stored(formats::restore_program(bytes, bytes));
    expect(stored(formats::restore_program(once.program, once.engine_data)).program == once.program);
  } catch (const code::DamagedCode&) {
    return;
  }
}

void read_baseline_of(const std::string& json, const std::string& code) {
  const model::Baseline baseline = formats::read_baseline(
      "watch.json",
      {.read = [&](const std::filesystem::path& file) { return file == "watch.json" ? json : code; },
       .name_of = [](const std::filesystem::path& file) { return file.string(); }});
  formats::baseline_text(baseline);
  if (baseline.snapshot.code) baseline.snapshot.code->program();
}

/// The JSON of any format, a zero, and then a code file without its checksum, which no mutation would get
/// right.
void fuzz_baseline(const std::string& bytes) {
  const std::size_t end = std::min(bytes.find('\0'), bytes.size());
  std::string code = bytes.substr(std::min(end + 1, bytes.size()));
  const support::Digest checksum = support::digest_of(code);
  read_baseline_of(bytes.substr(0, end),
                   code.append(reinterpret_cast<const char*>(&checksum), sizeof checksum));
}

/// The JSON, a zero, and then the measurements as they are before they are packed.
void fuzz_measurements(const std::string& bytes) {
  const std::size_t end = bytes.find('\0');
  if (end == std::string::npos) return;
  read_baseline_of(bytes.substr(0, end),
                   formats::CodeFile::pack({.measurements = bytes.substr(end + 1)}, nullptr));
}

/// Each function is run, from the same start, and ends or is stopped.
void fuzz_machine(const std::string& bytes) {
  constexpr std::int64_t steps = 20'000;
  try {
    code::Program program = code::decode(bytes);
    std::vector<support::Index> entries(program.symbols.size());
    std::iota(entries.begin(), entries.end(), 0);
    const machine::Image image(std::move(program), entries, [](const code::Symbol&) { return false; });
    machine::Machine machine(image, [](const code::Symbol&) { return machine::Primitive(); });
    const machine::Machine::State start = {.memory = image.initial_memory()};
    const std::array<machine::Word, 3> arguments = {start.memory.low, 3, 1};
    for (const support::Index entry : entries) {
      if (!image.program.symbols[entry].is_read()) continue;
      machine.restore(start);
      try {
        machine.call(entry, arguments, steps);
      } catch (const machine::Stop&) {
        continue;
      }
    }
  } catch (const code::DamagedCode&) {
    return;
  } catch (const machine::Stop&) {
    return;
  }
}

/// Adding a waiver to any file that can be read either refuses, or gives a file that reads back.
void fuzz_waivers(const std::string& text) {
  const contract::Contract contract =
      contract::parse_contract("version: 1\ntargets: {watch: {build: build}}\nreserve: {total: 64}",
                               "memcontract.yaml", "/", check::known_rules());
  const contract::Waiver added = {
      .rule = "type-grew", .subject = "timer", .accepted = {{"bytes", "24"}}, .reason = "More."};
  contract::edited_waivers(contract, text, {{.replaced = {{.line = 4}}, .added = added}},
                           check::known_rules());
}

/// The first line is the pattern, and the rest is what a firmware printed.
void fuzz_printed_figure(const std::string& text) {
  const std::string pattern = text.substr(0, text.find('\n'));
  if (pattern.find("{bytes}") == std::string::npos) return;  // the contract refuses it
  expect(trace::least_printed_figure(std::string_view(text).substr(pattern.size()), pattern).value_or(0) >=
         0);
}

/// Each two bytes are an event of a probe's run: its kind and address, and a size, of which 255 is a mark's.
void fuzz_price(const std::string& bytes) {
  constexpr Bytes mark_size = 6400;
  const trace::TraceInfo info;
  apps::ProbeTrace marked;
  apps::ProbeTrace empty;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    const auto what = static_cast<unsigned char>(bytes[at]);
    const auto size = static_cast<unsigned char>(bytes[at + 1]);
    const trace::Event event{.kind = static_cast<trace::Event::Kind>(what % 4),
                             .address = what / 4U,
                             .old_address = size % 64U,
                             .size = size == 255 ? mark_size : size};
    marked.take(event, info);
    if (at < bytes.size() / 2) empty.take(event, info);
  }
  const contract::HeapModel model{.header = 4, .unit = 8};
  const apps::Pricing pricing{info, model};
  const auto read = apps::read_price(marked, pricing);
  const auto* price = std::get_if<model::Price>(&read);
  if (price == nullptr) return;
  const model::Price start = apps::read_start(empty, pricing, marked, pricing);
  for (const model::Charge& charge :
       {price->each, price->first_use, price->transient, start.first_use, start.transient}) {
    Bytes listed = 0;
    for (const model::BlockGroup& group : charge.blocks) listed += group.bytes;
    expect(listed == charge.bytes);
  }
}

/// Every file that an input names exists, and none is on the disk.
std::optional<contract::FileText> open_any(const std::filesystem::path& file) {
  return contract::FileText{file.string(), "types: [cell]\n"};
}

const std::map<std::string_view, void (*)(const std::string&)> parsers = {
    {"trace", fuzz_trace},
    {"frames", fuzz_frames},
    {"mtrace", [](const std::string& text) { fuzz_trace("= Start\n" + text + "\n= End\n"); }},
    {"command", fuzz_command},
    {"size", fuzz_size},
    {"code", fuzz_code},
    {"stored_program", fuzz_stored_program},
    {"baseline", fuzz_baseline},
    {"measurements", fuzz_measurements},
    {"machine", fuzz_machine},
    {"contract",
     [](const std::string& text) {
       contract::generate_header(
           contract::parse_contract(text, "contract", "/", check::known_rules(), open_any), "");
     }},
    {"platform",
     [](const std::string& text) { contract::parse_platform({"platform", text}, "/", open_any); }},
    {"waivers", fuzz_waivers},
    {"printed", fuzz_printed_figure},
    {"price", fuzz_price},
    {"call_graph",
     [](const std::string& text) {
       extract::parse_call_graph(text, [](const std::string& file) { return file; });
     }},
};

}  // namespace
}  // namespace memcontract

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const char* const name = std::getenv("FUZZ");
  try {
    memcontract::parsers.at(name != nullptr ? name : "trace")({data, size});
  } catch (const memcontract::InputError&) {
    return 0;  // a refusal is a right answer
  }
  return 0;
}
