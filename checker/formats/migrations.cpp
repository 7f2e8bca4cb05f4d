#include "checker/formats/migrations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <protozero/pbf_reader.hpp>

#include "checker/code/encoding.hpp"
#include "checker/formats/code_file.hpp"
#include "checker/formats/promises_json.hpp"
#include "checker/formats/readers.hpp"
#include "checker/formats/snapshot_json.hpp"
#include "checker/support/gzip.hpp"
#include "checker/support/sorting.hpp"

namespace memcontract::formats {
namespace {

constexpr Readers readers_of_format_1 = {.code = 1, .stacks = 1, .ram = 1, .runs = 1};
constexpr Readers readers_of_format_2 = {.code = 2, .stacks = 1, .ram = 1, .runs = 1};

/// Format 1 names only the files in which it found something.
void list_compiled_files(model::Snapshot& snapshot) {
  std::vector<std::string>& files = snapshot.coverage.files;
  for (const model::Type& type : snapshot.types) files.insert(files.end(), {type.file, type.seen_in});
  for (const model::Allocation& site : snapshot.allocations) files.push_back(site.file);
  for (const model::Api& api : snapshot.apis) files.push_back(api.file);
  std::erase_if(files, [](const std::string& file) { return !model::is_source_file(file); });
  support::sort_distinct(files);
}

/// Format 2 has no digests of source. Its reader gave today's instructions for a function, unless it refused
/// the function or met something that it did not keep.
bool is_read_as_today(const code::Symbol& function) {
  return function.is_read() && std::ranges::none_of(function.instructions, [](const code::Instruction& x) {
           return x.op == code::Op::opaque || x.op == code::Op::native || x.op == code::Op::raised;
         });
}

code::Program unpack_program(const std::string& packed, support::Digest digest, const std::string& name) {
  const auto bytes = support::gunzipped(packed, most_code_mebibytes << 20);
  if (!bytes) refuse_code(name, fmt::format("is damaged, or larger than {} MiB", most_code_mebibytes));
  try {
    protozero::pbf_reader reader(*bytes);
    if (!reader.next(1, protozero::pbf_wire_type::length_delimited)) refuse_code(name, "is damaged");
    const protozero::data_view view = reader.get_view();
    const std::string_view encoded(view.data(), view.size());
    if (support::digest_of(encoded) != digest)
      refuse_code(name, "is not the one that its baseline was frozen with");
    code::Program program = code::decode(encoded);
    for (code::Symbol& symbol : program.symbols)
      symbol.source_digest = is_read_as_today(symbol) ? code::Symbol::unlike_any_source : 0;
    return program;
  } catch (const protozero::exception&) {
    refuse_code(name, "is damaged");
  } catch (const code::DamagedCode& error) {
    refuse_code(name, fmt::format("is damaged: {}", error.what()));
  }
}

}  // namespace

void migrate_without_code(const Json& json, model::Baseline& baseline) {
  baseline.snapshot = snapshot_from_json(json.at("snapshot"), baseline.file);
  if (baseline.snapshot.coverage.sources) {
    list_compiled_files(baseline.snapshot);
    baseline.set_aside.emplace_back("sites and APIs");
  }
  set_aside_other_readings(baseline, readers_of_format_1);
}

void migrate_format_2(const Json& json, std::string packed_code, const std::string& code_name,
                      model::Baseline& baseline) {
  const std::string& text = json.at("code").get_ref<const std::string&>();
  support::Digest digest = 0;
  const char* const end = text.data() + text.size();
  if (text.empty() || std::from_chars(text.data(), end, digest, 16).ptr != end)
    refuse_baseline(baseline.file, "'code' is no digest");
  Json snapshot = json.at("snapshot");
  // They lead into the code file, whose footprints are not read.
  for (Json& api : snapshot.at("apis")) api.erase("footprint");
  baseline.snapshot = snapshot_from_json(snapshot, baseline.file);
  const auto packed = std::make_shared<const std::string>(std::move(packed_code));
  baseline.snapshot.code = {.digest = support::Hasher().add(digest).add("format 2").digest(),
                            .origin = code_name,
                            .program = [=] { return unpack_program(*packed, digest, code_name); },
                            .can_run = false};
  set_aside_other_readings(baseline, readers_of_format_2);
}

}  // namespace memcontract::formats
