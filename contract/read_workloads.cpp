// `workloads`, and the `reserve` that covers their growth.
#include <algorithm>
#include <charconv>

#include "contract/sections.hpp"
#include "contract/values.hpp"

namespace memcontract::contract {
namespace {

Workload read_workload(const yaml::Value& key, const yaml::Value& node, const Contract& contract) {
  check_keys(node, "workload", {"run", "trace", "target", "budget", "heap", "margin", "timeout"});
  Workload workload = {.name = key.text("a workload's name"), .position = key.position};
  const auto* run = node.find("run");
  const auto* trace = node.find("trace");
  if ((run == nullptr) == (trace == nullptr))
    key.fail("give it either `run: [COMMAND, ...]` or `trace: FILE`");
  if (run != nullptr) workload.run = read_command(*run);
  if (trace != nullptr) workload.trace = read_path(*trace, contract.root);
  if (const auto* target = node.find("target")) workload.target = read_target_name(*target, contract.targets);
  if (const auto* budget = node.find("budget")) workload.budget = read_size(*budget);
  if (const auto* heap = node.find("heap")) workload.heap = read_size(*heap);
  if (const auto* timeout = node.find("timeout")) workload.timeout = read_timeout(*timeout);
  if (const auto* margin = node.find("margin")) {
    check_keys(*margin, "margin", {"live_peak", "high_water"});
    if (const auto* live = margin->find("live_peak")) workload.live_peak = read_margin(*live);
    if (const auto* high = margin->find("high_water")) workload.high_water = read_margin(*high);
  }
  return workload;
}

}  // namespace

Margin read_margin(const yaml::Value& node) {
  const std::string& text = node.text("a size, or a share such as 2%");
  if (text.find('%') == std::string::npos) return {read_size(node)};
  Margin margin;
  const char* const end = text.data() + text.size();
  const auto read = std::from_chars(text.data(), end, margin.percent, std::chars_format::fixed);
  std::string rest(read.ptr, end);
  std::erase(rest, ' ');
  if (read.ec != std::errc() || rest != "%" || !(margin.percent >= 0 && margin.percent <= 100))
    node.expected("a share from 0% to 100%");
  return margin;
}

int read_timeout(const yaml::Value& node) {
  return read_number(node, "seconds, from 1 to 86400", 1, 86'400);
}

std::vector<Workload> read_workloads(const yaml::Value& node, const Contract& contract) {
  std::vector<Workload> workloads;
  for (const auto& [key, value] : node.entries("a map of workloads, such as {app: {run: [./run, app.js]}}"))
    workloads.push_back(read_workload(*key, *value, contract));
  return workloads;
}

Reserve read_reserve(const yaml::Value& node) {
  check_keys(node, "reserve", {"total", "grants"});
  Reserve reserve = {.total = read_size(required(node, node, "total", "8 KiB")), .position = node.position};
  if (const auto* grants = node.find("grants")) {
    for (const auto& [key, value] : grants->entries("a map of releases, such as {\"1.0\": 2 KiB}"))
      reserve.grants[key->text("a release's name")] = {read_size(*value), key->position};
  }
  return reserve;
}

}  // namespace memcontract::contract
