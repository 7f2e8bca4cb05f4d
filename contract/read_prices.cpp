// `prices`. The user's probes come after the built-in ones, and can replace none of them.
#include <fmt/core.h>

#include <algorithm>

#include "contract/libraries.hpp"
#include "contract/prices.hpp"
#include "contract/sections.hpp"
#include "contract/values.hpp"

namespace memcontract::contract {
namespace {

std::vector<Probe> read_probes(const yaml::Value& node) {
  constexpr std::size_t most_probes = 1000;
  const auto& entries = node.entries("a map of probes, such as {timer: {each: \"setTimeout(tick, 1e6)\"}}");
  if (entries.size() > most_probes) node.fail(fmt::format("'probes' is limited to {} entries", most_probes));
  std::vector<Probe> probes;
  for (const auto& [key, value] : entries) {
    check_keys(*value, "probe", {"each", "setup", "needs", "what"});
    Probe probe = {.name = key->text("a probe's name"), .position = key->position};
    probe.each = required(*value, *key, "each", "EXPRESSION").text("a JavaScript expression");
    probe.each.erase(probe.each.find_last_not_of("; \t\r\n") + 1);
    if (const auto* setup = value->find("setup")) probe.setup = setup->text("JavaScript statements");
    if (const auto* needs = value->find("needs")) probe.needs = needs->text("a JavaScript expression");
    const auto* what = value->find("what");
    probe.what = what != nullptr ? what->text("a few words") : in_quotes(probe.name);
    probes.push_back(std::move(probe));
  }
  return probes;
}

void leave_out_skipped(const yaml::Value& node, std::vector<Probe>& probes) {
  std::vector<std::string> names;
  std::ranges::transform(probes, std::back_inserter(names), &Probe::name);
  for (const yaml::Value* item : node.items()) {
    const std::string& name = item->text("a probe's name");
    if (name == null_probe || name == garbage_probe) item->fail("all other prices rest on this probe");
    if (std::ranges::count(names, name) == 0)
      item->fail("unknown probe " + in_quotes(name) + suggestion(name, names));
    std::erase_if(probes, [&](const Probe& probe) { return probe.name == name; });
  }
}

}  // namespace

const std::vector<Probe>& built_in_probes() {
  static const std::vector<Probe> probes = [] {
    std::vector<Probe> all =
        read_probes(*yaml::parse(decode_source(std::string(probes_file()), "probes.yaml")));
    for (Probe& probe : all) probe.position = {};
    return all;
  }();
  return probes;
}

Prices read_prices(const yaml::Value& node, const Contract& contract) {
  check_keys(node, "prices", {"run", "probes", "skip", "target", "heap", "margin", "timeout", "items"});
  Prices prices = {.probes = built_in_probes(), .position = node.position};
  if (const auto* run = node.find("run")) {
    prices.run = read_command(*run);
    prices.position = run->position;
    if (!has_placeholder(prices.run, script_placeholder))
      run->fail("put \"{script}\" where the command takes the file to run");
  } else {
    require_engine(node, contract, "run: [./run, \"{script}\", \"{heap}\"]");
  }
  if (const auto* own = node.find("probes")) {
    for (Probe& probe : read_probes(*own)) {
      if (probe.name == start_price || probe.name == all_apps ||
          std::ranges::count(built_in_probes(), probe.name, &Probe::name) > 0)
        own->source->fail(probe.position,
                          in_quotes(probe.name) + " is a built-in price; choose another name");
      prices.probes.push_back(std::move(probe));
    }
  }
  if (const auto* skip = node.find("skip")) leave_out_skipped(*skip, prices.probes);
  if (const auto* target = node.find("target")) prices.target = read_target_name(*target, contract.targets);
  if (const auto* heap = node.find("heap")) prices.heap = read_size(*heap);
  if (const auto* margin = node.find("margin")) prices.margin = read_margin(*margin);
  if (const auto* timeout = node.find("timeout")) prices.timeout = read_timeout(*timeout);
  if (const auto* items = node.find("items"))
    prices.items = read_number(*items, "a count, from 8 to 1024", 8, 1024);
  return prices;
}

}  // namespace memcontract::contract
