#include "contract/contract.hpp"

#include <fmt/format.h>

#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/watch.hpp"
#include "contract/sections.hpp"
#include "contract/values.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::contract {
namespace {

// Before any other key: those of a newer version would read as misspellings.
void check_version(const yaml::Value& version) {
  if (read_number(version, "version 1", 0, 1'000'000) != 1) {
    version.fail(fmt::format("this memcontract reads contracts of version 1, not {}", version.scalar));
  }
}

std::vector<Target> read_targets_and_types(const yaml::Value& top, const std::filesystem::path& root) {
  const yaml::Value& targets = required(top, top, "targets", "{watch: {build: build}}");
  Target shared;
  read_ram(top, shared);
  if (const auto* heaps = top.find("heaps")) shared.heaps = read_heaps(*heaps, root);
  if (const auto* types = top.find("types")) {
    if (types->weight * targets.map.size() > yaml::most_weight) {
      types->fail("'types' is limited to 4 MiB, counted once for each target");
    }
    read_types(*types, shared.types);
  }
  return read_targets(targets, root, shared);
}

std::map<std::string, std::string> read_retired(const yaml::Value& node) {
  std::map<std::string, std::string> retired;
  for (const auto& [key, value] : node.entries("a map of releases, such as {\"0.9\": No device runs it.}")) {
    retired[key->scalar] = value->text("the reason why this release is retired");
  }
  return retired;
}

Scope read_scope(const yaml::Value& node, const Contract& contract) {
  if (read_choice(node, "scope", {"all", "apis"}) == "all") return Scope::all;
  if (contract.apis.empty() && contract.api_headers.empty())
    node.fail("`scope: apis` covers what APIs reach, and `apis` lists none");
  return Scope::apis;
}

Contract read_contract(const yaml::ValuePointer& document, const std::filesystem::path& root,
                       KnownRules rules, const OpenFile& open) {
  const Source& source = *document->source;
  const yaml::Value& top = *document;
  if (const auto* version = top.find("version")) check_version(*version);
  check_keys(
      top, "contract",
      {"version",     "targets",      "baselines", "retired", "exclude",    "allocators", "types",
       "generations", "apis",         "calls",     "groups",  "static_ram", "stack",      "library_stack",
       "workloads",   "field_traces", "reserve",   "rules",   "waivers",    "scope",      "platforms",
       "api_headers", "api_list",     "heaps",     "ram",     "prices",     "engine"});
  required(top, top, "version", "1");

  Contract contract{.file = source.file, .root = root};
  contract.baselines = contract.root / "baselines";
  contract.targets = read_targets_and_types(top, contract.root);
  if (const auto* node = top.find("baselines")) contract.baselines = read_path(*node, contract.root);
  if (const auto* node = top.find("retired")) contract.retired = read_retired(*node);
  if (const auto* node = top.find("exclude")) contract.exclude = read_texts(*node, "a path pattern");
  if (const auto* node = top.find("platforms")) contract.platforms = read_platforms(*node, root, open);
  if (const auto* node = top.find("allocators")) contract.allocators = read_allocators(*node);
  if (const auto* node = top.find("generations")) contract.generations = read_generations(*node);
  resolve_generations(source, contract);
  if (const auto* node = top.find("apis")) contract.apis = read_functions(*node, "API");
  if (const auto* node = top.find("api_list"))
    read_api_list(*node, read_named_file(*node, root, open), contract.apis);
  if (const auto* node = top.find("api_headers")) contract.api_headers = read_api_headers(*node);
  if (const auto* node = top.find("scope")) contract.scope = read_scope(*node, contract);
  if (const auto* node = top.find("calls")) contract.calls = read_calls(*node);
  if (const auto* node = top.find("groups")) contract.groups = read_groups(*node);
  if (const auto* node = top.find("library_stack")) contract.library_stack = read_library_stack(*node);
  if (const auto* node = top.find("engine")) contract.engine = read_engine(*node, contract);
  if (const auto* node = top.find("workloads")) contract.workloads = read_workloads(*node, contract);
  if (const auto* node = top.find("prices")) contract.prices = read_prices(*node, contract);
  if (const auto* node = top.find("field_traces")) contract.field_traces = read_path(*node, contract.root);
  if (const auto* node = top.find("reserve")) contract.reserve = read_reserve(*node);
  if (const auto* node = top.find("rules")) contract.rules = read_rules(*node, rules);
  if (const auto* node = top.find("waivers")) read_waivers(*node, rules, contract);
  contract.lines = source.lines;
  contract.document = document;
  return contract;
}

}  // namespace

Contract load_contract(const std::filesystem::path& file, KnownRules rules) {
  const yaml::ValuePointer document = yaml::parse(read_source(file));
  Contract contract =
      read_contract(document, std::filesystem::canonical(std::filesystem::absolute(file).parent_path()),
                    rules, open_on_disk);
  const std::filesystem::path waivers = waivers_file_of(file);
  if (std::filesystem::exists(std::filesystem::symlink_status(support::watched(waivers))))
    add_waivers(support::read_file(waivers, 1), waivers.string(), rules, contract);
  return contract;
}

Contract parse_contract(std::string bytes, const std::string& name, const std::filesystem::path& root,
                        KnownRules rules, const OpenFile& open) {
  return read_contract(yaml::parse(decode_source(std::move(bytes), name)), root, rules, open);
}

std::optional<FileText> open_on_disk(const std::filesystem::path& file) {
  std::error_code unreachable;
  if (!std::filesystem::is_regular_file(support::watched(file), unreachable)) return std::nullopt;
  return FileText{support::project_path(file, std::filesystem::current_path()), support::read_file(file, 1)};
}

FileText read_named_file(const yaml::Value& node, const std::filesystem::path& root, const OpenFile& open) {
  std::optional<FileText> file = open(read_path(node, root));
  if (!file) node.fail(fmt::format("there is no file {}", in_quotes(node.scalar)));
  return std::move(*file);
}

std::vector<std::string> target_names(const std::vector<Target>& targets) {
  std::vector<std::string> names;
  names.reserve(targets.size());
  for (const Target& target : targets) names.push_back(target.name);
  return names;
}

std::vector<const Target*> select_targets(const Contract& contract, std::string_view name) {
  std::vector<const Target*> selected;
  for (const Target& target : contract.targets) {
    if (name.empty() || target.name == name) selected.push_back(&target);
  }
  if (selected.empty()) {
    throw InputError(fmt::format("{}: unknown target {}{}", contract.file.string(), in_quotes(name),
                                 suggestion(name, target_names(contract.targets))));
  }
  return selected;
}

}  // namespace memcontract::contract
