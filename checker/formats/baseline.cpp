#include "checker/formats/baseline.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "checker/formats/baseline_3.hpp"
#include "checker/formats/code_file.hpp"
#include "checker/formats/migrations.hpp"
#include "checker/formats/promises_json.hpp"
#include "checker/formats/snapshot_json.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/parallel.hpp"
#include "checker/support/watch.hpp"

namespace memcontract::formats {
namespace {

constexpr const char* baseline_format = "memcontract-baseline";
constexpr int baseline_version = 3;

fs::path code_file_of_format_2(const fs::path& baseline_file) {
  return fs::path(baseline_file).replace_extension(".code.gz");
}

bool is_baseline(const Json& json) {
  return json.is_object() && json.contains("format") && json.at("format") == baseline_format;
}

Shelf disk() {
  return {.read = [](const fs::path& file) -> std::optional<std::string> {
            if (!fs::exists(support::watched(file))) return std::nullopt;
            return support::read_file(file, most_code_mebibytes);
          },
          .name_of = [](const fs::path& file) { return file.string(); }};
}

std::string read_code(const fs::path& file, const Shelf& shelf) {
  std::optional<std::string> bytes = shelf.read(file);
  if (!bytes) {
    throw InputError(shelf.name_of(file) +
                     ": the release's code is missing; commit it together with its baseline, and see that "
                     "git does not ignore it");
  }
  if (support::is_lfs_pointer(*bytes))
    throw InputError(shelf.name_of(file) +
                     ": it is only a pointer into Git LFS; `git lfs pull` gets the file");
  return std::move(*bytes);
}

model::Baseline baseline_from_json(const Json& json, const fs::path& file, const Shelf& shelf) {
  const std::string name = shelf.name_of(file);
  if (!is_baseline(json))
    throw InputError(name + ": it is no baseline; `memcontract baseline RELEASE` writes one");
  try {
    const std::int64_t version = whole_number(json.at("version"), 1'000'000).value_or(0);
    if (version < 1) refuse_baseline(name, fmt::format("'version' is {:.80}", json.at("version").dump()));
    if (version > baseline_version)
      throw InputError(fmt::format("{}: baseline format {} needs a newer memcontract", name, version));
    model::Baseline baseline = read_promises(json, name);
    if (version == baseline_version) {
      const fs::path code = code_file_of(file);
      read_format_3(json, CodeFile(read_code(code, shelf), shelf.name_of(code)), baseline);
    } else if (version == 2 && !json.at("code").is_null()) {
      const fs::path code = code_file_of_format_2(file);
      migrate_format_2(json, read_code(code, shelf), shelf.name_of(code), baseline);
    } else {
      migrate_without_code(json, baseline);
    }
    return baseline;
  } catch (const Json::exception& error) {
    const std::string_view text = error.what();
    refuse_baseline(name, text.substr(text.find("] ") + 2));
  }
}

}  // namespace

fs::path code_file_of(const fs::path& baseline_file) {
  return fs::path(baseline_file).replace_extension(".code");
}

std::vector<fs::path> possible_code_files(const fs::path& baseline_file) {
  return {code_file_of(baseline_file), code_file_of_format_2(baseline_file)};
}

std::optional<fs::path> baseline_beside(const fs::path& code_file) {
  const std::string& name = code_file.native();
  const fs::path baseline = name.substr(0, name.rfind(".code")) + ".json";
  return std::ranges::count(possible_code_files(baseline), code_file) > 0 ? std::optional(baseline)
                                                                          : std::nullopt;
}

std::string baseline_text(const model::Baseline& baseline) {
  Json json = {{"format", baseline_format}, {"version", baseline_version}};
  add_promises(baseline, json);
  add_costs(baseline, json);
  return json_text(json, JsonLayout::dense);
}

bool has_same_promises_and_costs(const model::Baseline& was, const model::Baseline& now) {
  const auto held = [](const model::Baseline& baseline, bool has_other_reader) {
    Json json;
    add_promises(baseline, json);
    if (!has_other_reader) add_costs(baseline, json);
    std::set<std::pair<std::string, Bytes>> sizes;
    for (const model::Type& type : baseline.snapshot.types) sizes.emplace(type.name, type.size);
    return std::pair(json, sizes);
  };
  return held(was, was.has_other_reader()) == held(now, was.has_other_reader());
}

std::string code_file_bytes(const model::Baseline& baseline, const std::string& base) {
  const CodeSections sections = code_sections_of(baseline);
  try {
    const CodeFile earlier(base, "");
    return CodeFile::pack(sections, &earlier);
  } catch (const InputError&) {
    return CodeFile::pack(sections, nullptr);
  }
}

model::Baseline read_baseline(const fs::path& file, const Shelf& shelf) {
  std::optional<std::string> text = shelf.read(file);
  if (!text) throw InputError(shelf.name_of(file) + ": there is no such file");
  return baseline_from_json(parse_json(std::move(*text), shelf.name_of(file)), file, shelf);
}

std::vector<model::Baseline> read_baselines(const std::vector<fs::path>& files) {
  std::vector<model::Baseline> baselines(files.size());
  support::parallel_for(files.size(),
                        [&](std::size_t i, std::size_t) { baselines[i] = read_baseline(files[i], disk()); });
  return baselines;
}

model::Snapshot read_snapshot_or_baseline(const fs::path& file) {
  const Json json = read_json(file);
  if (is_baseline(json)) return baseline_from_json(json, file, disk()).snapshot;
  return snapshot_from_json(json, file.string());
}

}  // namespace memcontract::formats
