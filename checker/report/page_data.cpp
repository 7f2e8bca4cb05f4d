#include "checker/report/page_data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "checker/diff/price.hpp"
#include "checker/diff/requests.hpp"
#include "checker/model/holes.hpp"
#include "checker/report/page_heaps.hpp"
#include "checker/report/prices.hpp"
#include "checker/report/side_by_side.hpp"

namespace memcontract::report {
namespace {

/// The costliest block that holds one such object and nothing else; null if no site asks for one.
formats::Json block_data(const check::Build& build, const model::Type& type) {
  formats::Json block;
  for (const model::Allocation* site : build.paid_sites(type)) {
    const bool promised = site->uses.size() == 1 && site->uses.front().promised && site->fixed > type.size;
    if (!site->known || site->per_item != 0 || type.tail() != nullptr ||
        (site->fixed != type.size && !promised))
      continue;
    const contract::HeapModel& heap = build.heap_of(*site);
    const Bytes cost = diff::Price::of(*site, heap).cost(0);
    if (block.is_null() || block["cost"] < cost)
      block = {{"request", site->fixed}, {"header", heap.header}, {"cost", cost}, {"heap", heap.name}};
  }
  return block;
}

formats::Json layout_data(const check::Build& build, const model::Type& type) {
  formats::Json layout = {{"size", type.size},
                          {"align", type.align},
                          {"fields", formats::Json::array()},
                          {"holes", formats::Json::array()}};
  formats::Json& fields = layout["fields"];
  for (const model::Field& field : type.fields) {
    const char* const kind = field.flexible ? "tail" : field.bit_field ? "bit-field" : "field";
    fields.push_back(
        formats::Json::array({field.name, field.type, field.offset_bits, field.size_bits, kind}));
    if (field.flexible) fields.back().push_back(field.element_size);
  }
  for (const model::Hole& hole : model::holes_in(type))
    layout["holes"].push_back({hole.offset_bits, hole.size_bits});
  if (type.padding) layout["padding"] = {{"used", type.padding->used}, {"budget", type.padding->budget}};
  if (formats::Json block = block_data(build, type); !block.is_null()) layout["block"] = std::move(block);
  return layout;
}

formats::Json change_data(const explain::PastBuild& past, const diff::TypeChange& change) {
  formats::Json data = {{"change", diff::change_name(change.change)}, {"pairs", formats::Json::array()}};
  if (change.was != nullptr) data["layout"] = layout_data(past.build, *change.was);
  if (change.cause != nullptr) data["cause"] = change.cause->name;
  if (change.was == nullptr || change.now == nullptr) return data;
  if (change.was->name != change.now->name) data["name"] = change.was->name;
  const auto index = [](const model::Field* field, const model::Type* type) {
    return field == nullptr ? -1 : field - type->fields.data();
  };
  for (const diff::FieldPair& pair : field_rows(change)) {
    data["pairs"].push_back(
        {index(pair.was, change.was), index(pair.now, change.now), diff::change_name(pair.change)});
  }
  return data;
}

using History = std::vector<std::pair<const explain::PastBuild*, const diff::TypeChange*>>;

/// Releases that had the same layout share an entry.
formats::Json history_data(History history) {
  std::ranges::stable_sort(history, {}, [](const auto& entry) {
    return std::pair(entry.second->change, entry.second->was != nullptr ? entry.second->was->size : 0);
  });
  formats::Json entries = formats::Json::array();
  std::vector<formats::Json> releases;
  for (const auto& [past, change] : history) {
    formats::Json data = change_data(*past, *change);
    if (entries.empty() || entries.back() != data) {
      entries.push_back(std::move(data));
      releases.push_back(formats::Json::array());
    }
    if (!past->release.empty()) releases.back().push_back(past->release);
  }
  for (std::size_t i = 0; i < releases.size(); ++i) entries[i]["releases"] = std::move(releases[i]);
  return entries;
}

formats::Json type_data(const check::Build& build, const model::Type& type, bool present, History history) {
  const check::Promised terms = build.promised(type);
  formats::Json data = {{"name", type.name},         {"subject", build.subject(type)},
                        {"aliases", type.aliases},   {"kind", model::kind_name(type.kind)},
                        {"file", type.file},         {"line", type.line},
                        {"function", type.function}, {"covered", build.covers(type)}};
  data["history"] = history_data(std::move(history));
  data["sites"] = formats::Json::array();
  if (!present) return data;
  data["layout"] = layout_data(build, type);
  if (terms.budget()) data["budget"] = *terms.budget();
  if (terms.frozen) data["frozen"] = true;
  if (!type.certified) data["unconfirmed"] = true;
  for (const model::Allocation* site : build.sites(type)) {
    data["sites"].push_back(remark_data(
        {site->file, site->line,
         fmt::format("{}() asks {} for {}", site->function, site->allocator, diff::request_text(*site))}));
  }
  return data;
}

formats::Json types_data(const check::Build& now, const std::vector<explain::PastBuild>& past) {
  std::map<const model::Type*, History> histories;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, History> removed;
  for (const explain::PastBuild& then : past) {
    for (const diff::TypeChange& change : then.changes) {
      (change.now != nullptr ? histories[change.now]
                             : removed[{change.was->name, change.was->file, change.was->function}])
          .emplace_back(&then, &change);
    }
  }
  formats::Json types = formats::Json::array();
  for (const model::Type& type : now.snapshot().types)
    types.push_back(type_data(now, type, true, std::move(histories[&type])));
  for (const auto& [name, history] : removed)
    types.push_back(type_data(history.back().first->build, *history.back().second->was, false, history));
  return types;
}

formats::Json part_data(const std::vector<model::Footprint>& all, const model::FootprintPart& part) {
  const std::string times = part.repeats      ? "any number x "
                            : part.times != 1 ? fmt::format("{} x ", part.times)
                                              : "";
  formats::Json data = {
      {"line", part.line}, {"counted", part.counted}, {"callee", part.callee}, {"text", part.unbounded}};
  if (part.callee >= 0) {
    data["text"] = times + all[part.callee].function + "()";
  } else if (part.request) {
    data["text"] = fmt::format("{}{}: {}", times, part.request->allocator, diff::request_text(*part.request));
    data["type"] = part.request->type;
  }
  if (part.callee >= 0 || part.request) data["bytes"] = part.bytes;
  return data;
}

formats::Json footprints_data(const std::vector<model::Footprint>& all) {
  formats::Json footprints = formats::Json::array();

  for (const model::Footprint& footprint : all) {
    formats::Json parts = formats::Json::array();
    for (const model::FootprintPart& part : footprint.parts) parts.push_back(part_data(all, part));
    footprints.push_back({{"file", footprint.file}, {"parts", std::move(parts)}});
  }
  return footprints;
}

void add_budget(formats::Json& data, const std::vector<model::Limit>& limits, model::LimitKind kind,
                std::string_view subject) {
  if (const model::Limit* limit = model::find_limit(limits, kind, subject)) data["budget"] = limit->budget;
}

/// Each API is set beside the release in which it took least, of those in which it differs.
void add_apis(formats::Json& target, const model::Snapshot& now, const std::vector<explain::PastBuild>& past,
              const std::vector<model::Limit>& limits) {
  const auto figures = [](const model::Api& api) {
    return formats::Json{{"bytes", api.bytes},
                         {"bounded", api.bounded},
                         {"unknown", api.unknown},
                         {"footprint", api.footprint}};
  };
  const auto weight = [](const model::Api& api) { return std::pair(!api.bounded, api.bytes); };
  formats::Json apis = formats::Json::array();
  formats::Json past_footprints = formats::Json::object();
  std::map<std::string, std::vector<model::Api>> past_apis;  // by release
  for (const model::Api& api : now.apis) {
    formats::Json data = figures(api);
    data.update({{"name", api.name}, {"file", api.file}, {"line", api.line}});
    add_budget(data, limits, model::LimitKind::api, api.name);
    const model::Api* least = nullptr;
    for (const explain::PastBuild& then : past) {
      const model::Snapshot& snapshot = then.build.snapshot();
      const auto was = std::ranges::lower_bound(snapshot.apis, api.name, {}, &model::Api::name);
      if (was == snapshot.apis.end() || was->name != api.name || weight(*was) == weight(api) ||
          (least != nullptr && weight(*least) < weight(*was))) {
        continue;
      }
      least = &*was;
      data["was"] = figures(*was);
      data["was"]["release"] = then.release;
      if (!past_apis.contains(then.release)) {
        code::Footprints trees = then.footprints();
        past_footprints[then.release] = footprints_data(trees.all);
        past_apis[then.release] = std::move(trees.apis);
      }
      const auto tree = std::ranges::equal_range(past_apis[then.release], api.name, {}, &model::Api::name);
      data["was"]["footprint"] = tree.empty() ? -1 : tree.front().footprint;
    }
    apis.push_back(std::move(data));
  }
  target["apis"] = std::move(apis);
  target["footprints"] = footprints_data(now.footprints);
  target["past_footprints"] = std::move(past_footprints);
}

formats::Json ram_data(const model::Snapshot& snapshot, const std::vector<model::Limit>& limits) {
  formats::Json uses = formats::Json::array();
  if (const auto& ram = snapshot.static_ram) {
    std::multimap<Bytes, const model::RamSymbol*, std::greater<>> symbols;
    for (const model::RamSection& section : ram->sections) {
      for (const model::RamSymbol& symbol : section.symbols) {
        if (!symbol.is_heap) symbols.emplace(symbol.size, &symbol);
      }
    }
    formats::Json parts = formats::Json::array();
    for (const auto& [size, symbol] : symbols)
      parts.push_back({{"name", symbol->name}, {"bytes", size}, {"file", symbol->file}});
    uses.push_back(
        {{"name", "static RAM"}, {"bytes", ram->bytes}, {"bounded", true}, {"parts", std::move(parts)}});
    add_budget(uses.back(), limits, model::LimitKind::static_ram, model::static_ram_subject);
  }
  for (const model::Stack& stack : snapshot.stacks) {
    formats::Json parts = formats::Json::array();
    for (const model::StackFrame& frame : stack.path)
      parts.push_back({{"name", frame.function + "()"},
                       {"bytes", frame.bytes},
                       {"file", frame.file},
                       {"line", frame.line}});
    uses.push_back({{"name", "stack of " + stack.name + "()"},
                    {"bytes", stack.bytes},
                    {"bounded", stack.bounded},
                    {"parts", std::move(parts)}});
    add_budget(uses.back(), limits, model::LimitKind::stack, stack.name);
  }
  return uses;
}

/// An API's bound says nothing of a change that could not be judged, so it is shown with its outcome.
void add_api_outcomes(formats::Json& apis, const check::TargetSummary& target) {
  std::map<std::string_view, const model::Judgement*> judgements;
  for (const check::Account& account : target.ledger) {
    if (account.kind == check::ItemKind::api) judgements.emplace(account.subject, &account.judgement);
  }
  for (formats::Json& api : apis) {
    const auto found = judgements.find(api["name"].get_ref<const std::string&>());
    if (found != judgements.end())
      api.update(
          {{"outcome", model::outcome_name(found->second->outcome)}, {"reason", found->second->reason}});
  }
}

/// The entry that gives a budget to the type of that subject, or null.
const contract::TypePromise* budget_entry(const check::Build& build, const std::string& subject) {
  const auto keyed = std::ranges::find(build.promises(), subject, &contract::TypePromise::key);
  if (keyed != build.promises().end() && keyed->budget) return &*keyed;
  const auto named = build.types_called(subject);
  return named.empty() ? nullptr : build.promised(*named.front()).budgeted;
}

formats::Json room_data(const check::Room& room, const check::Build& build) {
  formats::Json steps = formats::Json::array();
  for (const check::Room::Step& step : room.steps) {
    steps.push_back({{"release", step.release}, {"used", step.used}, {"fields", step.fields}});
    if (step.left) steps.back()["left"] = *step.left;
  }
  formats::Json data = {{"subject", room.subject},
                        {"budget", room.budget},
                        {"pad", room.padded ? "struct" : "none"},
                        {"generations", formats::Json::object()},
                        {"steps", std::move(steps)}};
  if (const contract::TypePromise* entry = budget_entry(build, room.subject)) {
    if (entry->pad == contract::Pad::at_allocation) data["pad"] = "allocation";
    data["generations"] = entry->generations;
  }
  return data;
}

}  // namespace

formats::Json remark_data(const check::Remark& remark) {
  return {{"file", remark.file}, {"line", remark.line}, {"message", remark.message}};
}

formats::Json build_data(const check::TargetSummary& target, const explain::BuildHistory& history) {
  const auto& [now, limits, past] = history;
  formats::Json data = {
      {"name", target.name}, {"releases", target.releases}, {"room", formats::Json::array()}};
  for (const check::Room& room : target.room) data["room"].push_back(room_data(room, now));
  if (const std::optional<model::PriceList>& prices = now.snapshot().prices) {
    PricePage page = {target.name, *prices};
    for (const explain::PastBuild& then : past) {
      if (const auto& was = then.build.snapshot().prices)
        std::tie(page.release, page.was) = std::tie(then.release, *was);
    }
    data["prices"] = price_page_data(page);
  }
  data["heaps"] = heaps_data(target);
  data["regions"] = regions_data(history);
  data["ram"] = ram_data(now.snapshot(), limits);
  add_apis(data, now.snapshot(), past, limits);
  add_api_outcomes(data["apis"], target);
  data["types"] = types_data(now, past);  // last, since an ordered object copies its values as it grows
  return data;
}

}  // namespace memcontract::report
