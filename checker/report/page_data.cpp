#include "checker/report/page_data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <span>

#include "checker/check/price.hpp"
#include "checker/check/requests.hpp"
#include "checker/check/room.hpp"
#include "checker/report/side_by_side.hpp"

namespace memcontract {
namespace {

/// The costliest block that holds one such object and nothing else; null if no site asks for one.
Json block_data(const Build& build, const Type& type) {
  Json block;
  for (const Allocation* site : build.paid_sites(type)) {
    const bool promised = site->uses.size() == 1 && site->uses.front().promised && site->fixed > type.size;
    if (!site->known || site->per_item != 0 || type.tail() != nullptr ||
        (site->fixed != type.size && !promised))
      continue;
    const HeapModel& heap = build.heap_of(*site);
    const Bytes cost = Price::of(*site, heap).cost(0);
    if (block.is_null() || block["cost"] < cost)
      block = {{"request", site->fixed}, {"header", heap.header}, {"cost", cost}, {"heap", heap.name}};
  }
  return block;
}

Json layout_data(const Build& build, const Type& type) {
  Json layout = {{"size", type.size}, {"fields", Json::array()}, {"holes", Json::array()}};
  Json& fields = layout["fields"];
  for (const Field& field : type.fields) {
    const char* const kind = field.flexible ? "tail" : field.bit_field ? "bit-field" : "field";
    fields.push_back(Json::array({field.name, field.type, field.offset_bits, field.size_bits, kind}));
    if (field.flexible) fields.back().push_back(field.element_size);
  }
  for (const Hole& hole : holes_in(type)) layout["holes"].push_back({hole.offset_bits, hole.size_bits});
  if (type.padding) layout["padding"] = {{"used", type.padding->used}, {"budget", type.padding->budget}};
  if (Json block = block_data(build, type); !block.is_null()) layout["block"] = std::move(block);
  return layout;
}

Json change_data(const PastBuild& past, const TypeChange& change) {
  Json data = {{"change", change_name(change.change)}, {"pairs", Json::array()}};
  if (change.was != nullptr) data["layout"] = layout_data(past.build, *change.was);
  if (change.cause != nullptr) data["cause"] = change.cause->name;
  if (change.was == nullptr || change.now == nullptr) return data;
  const auto index = [](const Field* field, const Type* type) {
    return field == nullptr ? -1 : field - type->fields.data();
  };
  for (const FieldPair& pair : field_rows(change)) {
    data["pairs"].push_back(
        {index(pair.was, change.was), index(pair.now, change.now), change_name(pair.change)});
  }
  return data;
}

using History = std::vector<std::pair<const PastBuild*, const TypeChange*>>;

/// Releases that had the same layout share an entry.
Json history_data(History history) {
  std::ranges::stable_sort(history, {}, [](const auto& entry) {
    return std::pair(entry.second->change, entry.second->was != nullptr ? entry.second->was->size : 0);
  });
  Json entries = Json::array();
  std::vector<Json> releases;
  for (const auto& [past, change] : history) {
    Json data = change_data(*past, *change);
    if (entries.empty() || entries.back() != data) {
      entries.push_back(std::move(data));
      releases.push_back(Json::array());
    }
    if (!past->release.empty()) releases.back().push_back(past->release);
  }
  for (std::size_t i = 0; i < releases.size(); ++i) entries[i]["releases"] = std::move(releases[i]);
  return entries;
}

Json type_data(const Build& build, const Type& type, bool present, History history) {
  constexpr std::size_t most_sites = 20;
  const Terms terms = build.terms(type);
  Json data = {{"name", type.name},       {"subject", build.subject(type)},
               {"aliases", type.aliases}, {"kind", type.kind},
               {"file", type.file},       {"line", type.line},
               {"align", type.align},     {"covered", build.covers(type)}};
  data["history"] = history_data(std::move(history));
  data["sites"] = Json::array();
  if (!present) return data;
  data["layout"] = layout_data(build, type);
  if (terms.budget()) data["budget"] = *terms.budget();
  if (terms.frozen) data["frozen"] = true;
  if (!type.certified) data["unconfirmed"] = true;
  const std::span sites = build.sites(type);
  for (const Allocation* site : sites.first(std::min(most_sites, sites.size()))) {
    data["sites"].push_back(remark_data(
        {site->file, site->line,
         fmt::format("{}() asks {} for {}", site->function, site->allocator, request_text(*site))}));
  }
  if (sites.size() > most_sites)
    data["sites"].push_back(remark_data({.message = fmt::format("and {} more", sites.size() - most_sites)}));
  return data;
}

Json types_data(const Build& now, const std::vector<PastBuild>& past) {
  std::map<const Type*, History> histories;
  std::map<std::pair<std::string_view, std::string_view>, History> removed;
  for (const PastBuild& then : past) {
    for (const TypeChange& change : then.changes) {
      (change.now != nullptr ? histories[change.now] : removed[{change.was->name, change.was->file}])
          .emplace_back(&then, &change);
    }
  }
  Json types = Json::array();
  for (const Type& type : now.snapshot().types)
    types.push_back(type_data(now, type, true, std::move(histories[&type])));
  for (const auto& [name, history] : removed)
    types.push_back(type_data(history.back().first->build, *history.back().second->was, false, history));
  return types;
}

Json part_data(const std::vector<Footprint>& all, const FootprintPart& part) {
  const std::string times = part.repeats      ? "any number x "
                            : part.times != 1 ? fmt::format("{} x ", part.times)
                                              : "";
  Json data = {
      {"line", part.line}, {"counted", part.counted}, {"callee", part.callee}, {"text", part.unbounded}};
  if (part.callee >= 0) {
    data["text"] = times + all[part.callee].function + "()";
  } else if (part.request) {
    data["text"] = fmt::format("{}{}: {}", times, part.request->allocator, request_text(*part.request));
    data["type"] = part.request->type;
  }
  if (part.callee >= 0 || part.request) data["bytes"] = part.bytes;
  return data;
}

Json footprints_data(const Snapshot& snapshot) {
  Json footprints = Json::array();
  const std::vector<Footprint> all = snapshot.all_footprints();
  for (const Footprint& footprint : all) {
    Json parts = Json::array();
    for (const FootprintPart& part : footprint.parts) parts.push_back(part_data(all, part));
    footprints.push_back({{"file", footprint.file}, {"parts", std::move(parts)}});
  }
  return footprints;
}

void add_budget(Json& data, const std::vector<Limit>& limits, std::string_view kind,
                std::string_view subject) {
  if (const Limit* limit = find_limit(limits, kind, subject)) data["budget"] = limit->budget;
}

/// Each API is set beside the release in which it took least, of those in which it differs.
void add_apis(Json& target, const Snapshot& now, const std::vector<PastBuild>& past,
              const std::vector<Limit>& limits) {
  const auto figures = [](const Api& api) {
    return Json{{"bytes", api.bytes}, {"bounded", api.bounded}, {"footprint", api.footprint}};
  };
  const auto weight = [](const Api& api) { return std::pair(!api.bounded, api.bytes); };
  Json apis = Json::array();
  Json past_footprints = Json::object();
  for (const Api& api : now.apis) {
    Json data = figures(api);
    data.update({{"name", api.name}, {"file", api.file}, {"line", api.line}});
    add_budget(data, limits, "api", api.name);
    const Api* least = nullptr;
    for (const PastBuild& then : past) {
      const Snapshot& snapshot = then.build.snapshot();
      const auto was = std::ranges::lower_bound(snapshot.apis, api.name, {}, &Api::name);
      if (was == snapshot.apis.end() || was->name != api.name || weight(*was) == weight(api) ||
          (least != nullptr && weight(*least) < weight(*was))) {
        continue;
      }
      least = &*was;
      data["was"] = figures(*was);
      data["was"]["release"] = then.release;
      if (!past_footprints.contains(then.release)) past_footprints[then.release] = footprints_data(snapshot);
    }
    apis.push_back(std::move(data));
  }
  target["apis"] = std::move(apis);
  target["footprints"] = footprints_data(now);
  target["past_footprints"] = std::move(past_footprints);
}

Json ram_data(const Snapshot& snapshot, const std::vector<Limit>& limits) {
  Json uses = Json::array();
  if (const auto& ram = snapshot.static_ram) {
    std::multimap<Bytes, const RamSymbol*, std::greater<>> symbols;
    for (const RamSection& section : ram->sections) {
      for (const RamSymbol& symbol : section.symbols) symbols.emplace(symbol.size, &symbol);
    }
    Json parts = Json::array();
    for (const auto& [size, symbol] : symbols)
      parts.push_back({{"name", symbol->name}, {"bytes", size}, {"file", symbol->file}});
    uses.push_back(
        {{"name", "static RAM"}, {"bytes", ram->bytes}, {"bounded", true}, {"parts", std::move(parts)}});
    add_budget(uses.back(), limits, "static-ram", static_ram_subject);
  }
  for (const Stack& stack : snapshot.stacks) {
    Json parts = Json::array();
    for (const StackFrame& frame : stack.path)
      parts.push_back({{"name", frame.function + "()"},
                       {"bytes", frame.bytes},
                       {"file", frame.file},
                       {"line", frame.line}});
    uses.push_back({{"name", "stack of " + stack.name + "()"},
                    {"bytes", stack.bytes},
                    {"bounded", stack.bounded},
                    {"parts", std::move(parts)}});
    add_budget(uses.back(), limits, "stack", stack.name);
  }
  return uses;
}

Json room_data(const Room& room) {
  Json steps = Json::array();
  for (const Room::Step& step : room.steps) {
    steps.push_back({{"release", step.release}, {"used", step.used}, {"fields", step.fields}});
    if (step.left) steps.back()["left"] = *step.left;
  }
  return {{"subject", room.subject},
          {"budget", room.budget},
          {"padded", room.padded},
          {"steps", std::move(steps)}};
}

}  // namespace

Json remark_data(const Remark& remark) {
  return {{"file", remark.file}, {"line", remark.line}, {"message", remark.message}};
}

Json build_data(const TargetSummary& target, const Build& now, const std::vector<PastBuild>& past,
                const std::vector<Limit>& limits) {
  Json data = {{"name", target.name}, {"releases", target.releases}, {"room", Json::array()}};
  for (const Room& room : target.room) data["room"].push_back(room_data(room));
  data["ram"] = ram_data(now.snapshot(), limits);
  add_apis(data, now.snapshot(), past, limits);
  data["types"] = types_data(now, past);  // last, since an ordered object copies its values as it grows
  return data;
}

}  // namespace memcontract
