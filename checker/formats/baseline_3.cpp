#include "checker/formats/baseline_3.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "checker/code/encoding.hpp"
#include "checker/diff/requests.hpp"
#include "checker/formats/portable_names.hpp"
#include "checker/formats/promises_json.hpp"
#include "checker/formats/readers.hpp"
#include "checker/formats/snapshot_json.hpp"
#include "checker/formats/stored_program.hpp"
#include "checker/support/sorting.hpp"
#include "contract/names.hpp"

namespace memcontract::formats {
namespace {

using Figures = std::set<std::pair<std::string, Json>>;

Figures sizes_of_held_types(const model::Baseline& baseline) {
  Figures sizes;
  for (const model::Allocation& site : baseline.snapshot.allocations) {
    for (const model::TypeUse& use : site.uses) sizes.emplace(use.type.name, use.type.size);
  }
  for (const model::Type& type : baseline.snapshot.types) {
    const auto names_it = [&](const contract::TypePromise& promise) {
      return !promise.internal && (promise.is_pattern() ? contract::name_matches(promise.type, type.name)
                                                        : type.is_called(promise.type));
    };
    if (std::ranges::any_of(baseline.promises, names_it)) sizes.emplace(type.name, type.size);
  }
  return sizes;
}

/// A request for one object says no more than its type does, and an API without a bound has no cost to list.
Json costs_of(const model::Baseline& baseline) {
  const model::Snapshot& snapshot = baseline.snapshot;
  Json costs = Json::object();
  const auto list = [&](const char* key, const char* subject, const char* figure, const Figures& figures) {
    for (const auto& [name, value] : figures) costs[key].push_back({{subject, name}, {figure, value}});
  };
  const auto figures_of = [](const auto& things, auto figure) {
    Figures figures;
    for (const auto& thing : things) figures.emplace(thing.name, std::invoke(figure, thing));
    return figures;
  };
  list("types", "name", "size", sizes_of_held_types(baseline));
  Figures requests;
  for (const model::Allocation& site : snapshot.allocations) {
    const bool is_one_object =
        site.uses.size() == 1 && site.per_item == 0 && site.fixed == site.uses[0].type.size;
    if (site.known && !is_one_object) requests.emplace(site.function, diff::request_text(site));
  }
  list("allocations", "function", "asks_for", requests);
  Figures apis;
  for (const model::Api& api : snapshot.apis) {
    if (api.bounded && api.bytes > 0) apis.emplace(api.name, api.bytes);
  }
  list("apis", "name", "bytes", apis);
  list("heaps", "name", "bytes", figures_of(snapshot.heaps, &model::Heap::bytes));
  if (snapshot.static_ram) costs["static_ram"] = {{"bytes", snapshot.static_ram->bytes}};
  list("stacks", "name", "bytes", figures_of(snapshot.stacks, &model::Stack::bytes));
  list("workloads", "name", "heap", figures_of(snapshot.workloads, [](const model::WorkloadRun& run) {
         return Json{{"live_peak", run.heap.live_peak}, {"high_water", run.heap.high_water}};
       }));
  list("fits", "name", "safe_heap", figures_of(snapshot.fits, &model::Fit::safe_heap));
  for (const model::Price& price : snapshot.prices.value_or(model::PriceList()).prices) {
    costs["prices"]["prices"].push_back({{"name", price.name},
                                         {"each", {{"bytes", price.each.bytes}}},
                                         {"first_use", {{"bytes", price.first_use.bytes}}},
                                         {"transient", {{"bytes", price.transient.bytes}}}});
  }
  return costs;
}

/// The same however an editor has laid the text out, ordered its keys or quoted its numbers.
support::Digest digest_of_costs(const Json& costs) {
  if (!costs.is_structured()) {
    const std::string text = costs.is_string() ? costs.get<std::string>() : "0";
    const bool may_be_number = !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) != 0;
    const auto number = may_be_number ? whole_number(costs, std::numeric_limits<Bytes>::max()) : std::nullopt;
    return support::digest_of(json_text(number ? Json(*number) : costs));
  }
  support::Digest sum = 0;
  for (const auto& item : costs.items())
    sum += support::Hasher().add(item.key()).add(digest_of_costs(item.value())).digest();
  return sum;
}

enum class Lines { to_steps, from_steps };

/// Each line is stored as a step from the one before, so that a line more in a file moves one number.
void convert_lines(Json& json, Lines direction, std::int64_t& last) {
  if (!json.is_structured()) return;
  for (auto item = json.begin(); item != json.end(); ++item) {
    if (!json.is_object() || item.key() != "line") {
      convert_lines(*item, direction, last);
    } else if (const auto number = whole_number(*item, std::numeric_limits<int>::max())) {
      *item = direction == Lines::to_steps ? *number - std::exchange(last, *number) : last += *number;
    }
  }
}

Json stored_snapshot(model::Snapshot snapshot) {
  // They follow from the code.
  snapshot.footprints.clear();
  for (model::Api& api : snapshot.apis) api.footprint = -1;
  const auto place = [](const auto& thing) { return std::tie(thing.file, thing.line); };
  std::ranges::stable_sort(snapshot.types, {}, place);
  std::ranges::stable_sort(snapshot.apis, {}, place);
  Json json = snapshot_to_json(snapshot);
  std::int64_t line = 0;
  convert_lines(json, Lines::to_steps, line);
  return json;
}

model::Snapshot restored_snapshot(Json& json, const std::string& origin) {
  std::int64_t line = 0;
  convert_lines(json, Lines::from_steps, line);
  model::Snapshot snapshot = snapshot_from_json(json, origin);
  std::ranges::sort(snapshot.types);
  std::ranges::sort(snapshot.apis, {}, &model::Api::name);
  return snapshot;
}

model::Code restored_code(const Json& json, CodeFile file) {
  const auto shared = std::make_shared<const CodeFile>(std::move(file));
  const auto program = [shared] {
    try {
      return restore_program(shared->program(), shared->engine_data());
    } catch (const code::DamagedCode& error) {
      refuse_code(shared->name(), fmt::format("is damaged: {}", error.what()));
    }
  };
  return {.digest = json.at("digest"),
          .privacy = json.at("privacy").get<support::Digest>(),
          .origin = shared->name(),
          .program = program,
          .file_digest = shared->digest(),
          .engine_data = json.at("engine_data"),
          .stood_in = json.at("stood_in")};
}

}  // namespace

void add_costs(const model::Baseline& baseline, Json& json) {
  const model::Snapshot& snapshot = baseline.snapshot;
  if (snapshot.code && !snapshot.code->engine_data.empty())
    json["engine_data"] = with_portable_names(snapshot).code->engine_data;
  json["snapshot"] = costs_of(baseline);
}

CodeSections code_sections_of(const model::Baseline& baseline) {
  const model::Snapshot snapshot = with_portable_names(baseline.snapshot);
  const auto [code_reader, stacks, ram, runs] = todays_readers;
  Json json = {{"readers", {{"code", code_reader}, {"stacks", stacks}, {"ram", ram}, {"runs", runs}}},
               {"costs", digest_of_costs(costs_of(baseline))},
               {"snapshot", stored_snapshot(snapshot)}};
  CodeSections sections;
  if (const auto& code = snapshot.code) {
    json["code"] = {{"digest", code->digest},
                    {"privacy", code->privacy.value_or(0)},
                    {"engine_data", code->engine_data},
                    {"stood_in", code->stood_in}};
    store_program(code->program(), sections);
  }
  sections.measurements = json.dump(-1, ' ', false, Json::error_handler_t::replace);
  return sections;
}

void read_format_3(const Json& json, CodeFile file, model::Baseline& baseline) {
  const std::string name = file.name();
  const support::Digest costs = digest_of_costs(json.at("snapshot"));
  Json stored = parse_json(file.measurements(), name);
  try {
    if (stored.at("costs") != costs)
      refuse_baseline(
          baseline.file,
          fmt::format("its costs are not those of {}, so one of the two was edited or replaced", name));
    baseline.snapshot = restored_snapshot(stored.at("snapshot"), name);
    if (stored.contains("code")) baseline.snapshot.code = restored_code(stored.at("code"), std::move(file));
    const Json& readers = stored.at("readers");
    set_aside_other_readings(baseline, {.code = readers.at("code"),
                                        .stacks = readers.at("stacks"),
                                        .ram = readers.at("ram"),
                                        .runs = readers.at("runs")});
  } catch (const Json::exception&) {
    refuse_code(name, "is damaged");
  }
}

}  // namespace memcontract::formats
