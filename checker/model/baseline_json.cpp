#include "checker/model/baseline_json.hpp"

#include <fmt/core.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include <map>
#include "checker/model/code_file.hpp"
#include "checker/model/snapshot_json.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/parallel.hpp"

namespace memcontract::model {
namespace {

constexpr const char* baseline_format = "memcontract-baseline";
constexpr int baseline_version = 2;

Json heap_to_json(const contract::HeapModel& heap) {
  Json json = {{"name", heap.name},
               {"header", heap.header},
               {"unit", heap.unit},
               {"minimum", heap.minimum},
               {"power_of_two", heap.power_of_two}};
  if (heap.classes != 0) json["classes"] = heap.classes;
  return json;
}

Json allocator_to_json(const contract::Allocator& allocator) {
  Json json = {{"name", allocator.name},
               {"size", allocator.size},
               {"count", allocator.count},
               {"internal", allocator.internal}};
  if (allocator.string != 0) json["string"] = allocator.string;
  if (allocator.frees != 0) json["frees"] = allocator.frees;
  if (allocator.prefix != 0) json["prefix"] = allocator.prefix;
  if (allocator.heap) json["heap"] = heap_to_json(*allocator.heap);
  return json;
}

Json promise_to_json(const contract::TypePromise& promise) {
  return {{"key", promise.key},
          {"type", promise.type},
          {"file", promise.file},
          {"budget", promise.budget ? Json(*promise.budget) : Json()},
          {"generations", promise.generations},
          {"pad", promise.pad == contract::Pad::in_struct       ? "struct"
                  : promise.pad == contract::Pad::at_allocation ? "allocation"
                                                                : "none"},
          {"frozen", promise.frozen},
          {"internal", promise.internal}};
}

/// Reads the promises of a baseline. No key is optional: a promise that goes missing must not go unnoticed.
class PromiseReader {
 public:
  explicit PromiseReader(const std::string& file) : file_(file) {}

  [[nodiscard]] Bytes bytes(const Json& object, const char* key, Bytes least = 0) const {
    const auto number = whole_number(object.at(key), Bytes{1} << 48);
    if (!number || *number < least) damaged(fmt::format("'{}' is {:.80}", key, object.at(key).dump()));
    return *number;
  }

  [[nodiscard]] const Json& list(const Json& object, const char* key) const {
    if (!object.at(key).is_array()) damaged(fmt::format("'{}' is no list", key));
    return object.at(key);
  }

  [[nodiscard]] contract::HeapModel heap(const Json& json) const {
    return {.name = json.at("name"),
            .header = bytes(json, "header"),
            .unit = bytes(json, "unit", 1),
            .minimum = bytes(json, "minimum"),
            .power_of_two = json.at("power_of_two"),
            .classes = json.contains("classes") ? bytes(json, "classes") : 0};
  }

  [[nodiscard]] contract::Allocator allocator(const Json& json) const {
    return {.name = json.at("name"),
            .size = static_cast<int>(bytes(json, "size")),
            .count = static_cast<int>(bytes(json, "count")),
            .heap = json.contains("heap") ? std::optional(heap(json.at("heap"))) : std::nullopt,
            .internal = json.at("internal"),
            .string = json.contains("string") ? static_cast<int>(bytes(json, "string")) : 0,
            .frees = json.contains("frees") ? static_cast<int>(bytes(json, "frees")) : 0,
            .prefix = json.contains("prefix") ? bytes(json, "prefix") : 0};
  }

  [[nodiscard]] contract::TypePromise promise(const Json& json) const {
    decltype(contract::TypePromise::generations) generations;
    if (!json.at("generations").is_object()) damaged("'generations' is no object");
    for (const auto& entry : json.at("generations").items())
      generations[entry.key()] = bytes(json.at("generations"), entry.key().c_str());
    return {.key = json.at("key"),
            .budget = json.at("budget").is_null() ? std::nullopt : std::optional(bytes(json, "budget")),
            .pad = json.at("pad") == "struct"       ? contract::Pad::in_struct
                   : json.at("pad") == "allocation" ? contract::Pad::at_allocation
                                                    : contract::Pad::none,
            .frozen = json.at("frozen"),
            .internal = json.at("internal"),
            .type = json.at("type"),
            .file = json.at("file"),
            .generations = std::move(generations)};
  }

  [[nodiscard]] Limit limit(const Json& json) const {
    const std::optional<LimitKind> kind = limit_kind_named(json.at("kind").get<std::string>());
    if (!kind) damaged(fmt::format("'kind' is {:.80}", json.at("kind").dump()));
    return {.kind = *kind, .subject = json.at("subject"), .budget = bytes(json, "budget")};
  }

  [[nodiscard]] support::Digest digest(const std::string& text) const {
    support::Digest number = 0;
    const char* const end = text.data() + text.size();
    if (text.empty() || std::from_chars(text.data(), end, number, 16).ptr != end)
      damaged("'code' is no digest");
    return number;
  }

  [[noreturn]] void damaged(std::string_view cause) const {
    throw InputError(
        fmt::format("{}: the baseline is damaged: {}; restore it from version control", file_, cause));
  }

 private:
  const std::string& file_;
};

bool is_baseline(const Json& json) {
  return json.is_object() && json.contains("format") && json.at("format") == baseline_format;
}

Baseline baseline_from_json(const Json& json, const std::string& file, const CodeReader& read_code) {
  if (!is_baseline(json))
    throw InputError(file + ": it is no baseline; `memcontract baseline RELEASE` writes one");
  const PromiseReader read(file);
  try {
    const Bytes version = read.bytes(json, "version", 1);
    if (version > baseline_version) {
      throw InputError(fmt::format("{}: baseline format {} needs a newer memcontract", file, version));
    }
    Baseline baseline = {.file = file, .target = json.at("target"), .heap = read.heap(json.at("heap"))};
    for (const Json& entry : read.list(json, "allocators"))
      baseline.allocators.push_back(read.allocator(entry));
    for (const Json& entry : read.list(json, "promises")) baseline.promises.push_back(read.promise(entry));
    for (const Json& entry : read.list(json, "limits")) baseline.limits.push_back(read.limit(entry));
    const bool has_code = version > 1 && !json.at("code").is_null();
    baseline.snapshot = snapshot_from_json(json.at("snapshot"), file,
                                           has_code ? FootprintsKept::with_code : FootprintsKept::inside);
    if (has_code)
      attach_code(baseline.snapshot, read.digest(json.at("code")), read_code(), code_file_of(file));
    return baseline;
  } catch (const Json::exception& error) {
    const std::string_view text = error.what();
    read.damaged(text.substr(text.find("] ") + 2));
  }
}

CodeReader code_beside(const fs::path& baseline_file) {
  return [file = code_file_of(baseline_file)] {
    if (!fs::exists(file))
      throw InputError(file.string() +
                       ": the release's code is missing; it is committed together with its baseline");
    return support::read_file(file, 256);
  };
}

}  // namespace

std::string baseline_text(const Baseline& baseline) {
  Json allocators = Json::array();
  for (const contract::Allocator& allocator : baseline.allocators)
    allocators.push_back(allocator_to_json(allocator));
  Json promises = Json::array();
  for (const contract::TypePromise& promise : baseline.promises) promises.push_back(promise_to_json(promise));
  Json json = {{"format", baseline_format},
               {"version", baseline_version},
               {"target", baseline.target},
               {"heap", heap_to_json(baseline.heap)}};
  json["allocators"] = std::move(allocators);
  json["promises"] = std::move(promises);
  json["limits"] = Json::array();
  for (const Limit& limit : baseline.limits)
    json["limits"].push_back(
        {{"kind", limit_kind_name(limit.kind)}, {"subject", limit.subject}, {"budget", limit.budget}});
  const auto& code = baseline.snapshot.code;
  json["code"] = code ? Json(fmt::format("{:016x}", code->digest)) : Json();
  json["snapshot"] = snapshot_to_json(baseline.snapshot);
  if (code) json["snapshot"].erase("footprints");
  return json_text(json, JsonLayout::dense);
}

Baseline read_baseline(const std::filesystem::path& file) {
  return baseline_from_json(read_json(file), file.string(), code_beside(file));
}

std::vector<Baseline> read_baselines(const std::vector<std::filesystem::path>& files) {
  std::vector<std::size_t> first_alike;
  std::map<support::Digest, std::size_t> by_text;
  for (const fs::path& file : files) {
    const support::Digest text = support::digest_of(support::read_file(file, most_json_mebibytes));
    first_alike.push_back(by_text.try_emplace(text, first_alike.size()).first->second);
  }
  std::vector<Baseline> baselines(files.size());
  support::parallel_for(files.size(), [&](std::size_t i, std::size_t) {
    if (first_alike[i] == i) baselines[i] = read_baseline(files[i]);
  });
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (first_alike[i] == i) continue;
    Baseline& copy = baselines[i] = baselines[first_alike[i]];
    copy.file = files[i];
    if (copy.snapshot.code)
      attach_code(copy.snapshot, copy.snapshot.code->digest, code_beside(files[i])(), code_file_of(files[i]));
  }
  // One comparison serves all releases with the same code, so only the first file of it is sure to be
  // unpacked.
  std::map<support::Digest, support::Digest> first_packed;
  for (const Baseline& baseline : baselines) {
    const std::optional<Code>& code = baseline.snapshot.code;
    if (!code) continue;
    const support::Digest packed = support::digest_of_file(code->origin);
    if (first_packed.try_emplace(code->digest, packed).first->second != packed) code->program();
  }
  return baselines;
}

Baseline parse_baseline(const std::string& text, const std::string& name, const CodeReader& read_code) {
  return baseline_from_json(parse_json(text, name), name, read_code);
}

Snapshot read_snapshot_or_baseline(const std::filesystem::path& file) {
  const Json json = read_json(file);
  if (is_baseline(json)) return baseline_from_json(json, file.string(), code_beside(file)).snapshot;
  return snapshot_from_json(json, file.string());
}

}  // namespace memcontract::model
