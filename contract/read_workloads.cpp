// `workloads`, and the `reserve` that covers their growth.
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "checker/support/watch.hpp"
#include "contract/names.hpp"
#include "contract/sections.hpp"
#include "contract/values.hpp"

namespace memcontract::contract {
namespace {

Workload read_workload(const yaml::Value& key, const yaml::Value& node, const Contract& contract) {
  check_keys(node, "workload",
             {"run", "trace", "target", "budget", "heap", "margin", "timeout", "fit", "files"});
  Workload workload = {.name = key.text("a workload's name"), .position = key.position};
  const auto* run = node.find("run");
  const auto* trace = node.find("trace");
  if ((run == nullptr) == (trace == nullptr) && (run != nullptr || node.find("files") == nullptr))
    key.fail("give it either `run: [COMMAND, ...]` or `trace: FILE`, or only `files: SCRIPTS`");
  if (run == nullptr && trace == nullptr) require_engine(key, contract, "run: [COMMAND, \"{file}\"]");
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
  if (const auto* fit = node.find("fit")) {
    workload.fit = read_flag(*fit);
    if (workload.fit && !workload.is_on_machine() && !has_placeholder(workload.run, heap_placeholder))
      fit->fail("'fit' tries heap sizes, so it needs a `run` with \"{heap}\" where the size goes");
  }
  return workload;
}

constexpr std::string_view file_placeholder = "{file}";

/// A workload for each file, called after the entry and the part of the file's path that the pattern leaves
/// open.
std::vector<Workload> one_for_each_file(const yaml::Value& node, Workload entry,
                                        const std::filesystem::path& root) {
  if (!entry.is_on_machine() && !has_placeholder(entry.run, file_placeholder))
    node.fail("'files' needs a `run` with \"{file}\" where each one goes");
  const auto [folder, names] = read_files(node, root);
  std::vector<Workload> workloads;
  for (const std::string& name : names) {
    Workload& workload = workloads.emplace_back(entry);
    workload.name += '/' + name;
    if (entry.is_on_machine()) workload.script = (root / folder / name).lexically_normal();
    for (std::string& word : workload.run)
      word = with_placeholder_filled(word, file_placeholder, folder + name);
  }
  if (!workloads.empty()) return workloads;
  entry.unmatched_files = node.scalar;
  return {entry};
}

}  // namespace

bool has_placeholder(const std::vector<std::string>& command, std::string_view placeholder) {
  return std::ranges::any_of(
      command, [&](const std::string& word) { return word.find(placeholder) != std::string::npos; });
}

std::string with_placeholder_filled(std::string word, std::string_view placeholder,
                                    const std::string& value) {
  for (std::size_t at = 0; (at = word.find(placeholder, at)) != std::string::npos; at += value.size())
    word.replace(at, placeholder.size(), value);
  return word;
}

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
  std::set<std::string> names;
  for (const auto& [key, value] : node.entries("a map of workloads, such as {app: {run: [./run, app.js]}}")) {
    const Workload entry = read_workload(*key, *value, contract);
    const yaml::Value* files = value->find("files");
    if (files == nullptr && has_placeholder(entry.run, file_placeholder))
      required(*value, *key, "files", "\"store/*.js\"");
    for (Workload& workload :
         files != nullptr ? one_for_each_file(*files, entry, contract.root) : std::vector{entry}) {
      if (!names.insert(workload.name).second)
        key->fail("two workloads are called " + in_quotes(workload.name));
      workloads.push_back(std::move(workload));
    }
  }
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
