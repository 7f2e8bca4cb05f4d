#include "checker/formats/promises_json.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "checker/support/error.hpp"

namespace memcontract::formats {
namespace {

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

  [[nodiscard]] model::Limit limit(const Json& json) const {
    const std::optional<model::LimitKind> kind = model::limit_kind_named(json.at("kind").get<std::string>());
    if (!kind) damaged(fmt::format("'kind' is {:.80}", json.at("kind").dump()));
    return {.kind = *kind, .subject = json.at("subject"), .budget = bytes(json, "budget")};
  }

  [[noreturn]] void damaged(std::string_view cause) const { refuse_baseline(file_, cause); }

 private:
  const std::string& file_;
};

}  // namespace

void refuse_baseline(const std::string& file, std::string_view cause) {
  throw InputError(
      fmt::format("{}: the baseline is damaged: {}; restore it from version control", file, cause));
}

void add_promises(const model::Baseline& baseline, Json& json) {
  json["target"] = baseline.target;
  json["heap"] = heap_to_json(baseline.heap);
  for (const char* key : {"allocators", "promises", "limits"}) json[key] = Json::array();
  for (const contract::Allocator& allocator : baseline.allocators)
    json["allocators"].push_back(allocator_to_json(allocator));
  for (const contract::TypePromise& promise : baseline.promises)
    json["promises"].push_back(promise_to_json(promise));
  for (const model::Limit& limit : baseline.limits)
    json["limits"].push_back(
        {{"kind", limit_kind_name(limit.kind)}, {"subject", limit.subject}, {"budget", limit.budget}});
}

model::Baseline read_promises(const Json& json, const std::string& file) {
  const PromiseReader read(file);
  model::Baseline baseline = {.file = file, .target = json.at("target"), .heap = read.heap(json.at("heap"))};
  for (const Json& entry : read.list(json, "allocators"))
    baseline.allocators.push_back(read.allocator(entry));
  for (const Json& entry : read.list(json, "promises")) baseline.promises.push_back(read.promise(entry));
  for (const Json& entry : read.list(json, "limits")) baseline.limits.push_back(read.limit(entry));
  return baseline;
}

}  // namespace memcontract::formats
