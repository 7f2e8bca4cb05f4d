// A reader for each top-level key that has structure of its own. `load_contract` calls them in the order in
// which they depend on each other.
#pragma once

#include "contract/contract.hpp"
#include "contract/yaml.hpp"

namespace memcontract::contract {

/// Adds a `types` map to `types`. An entry whose key is there already changes only what it names.
void read_types(const yaml::Value& node, std::vector<TypePromise>& types);
/// Fails for keys that contradict each other. Only a target's final list can be judged.
void check_types(const Source& source, const Target& target);

std::vector<std::string> read_generations(const yaml::Value& node);
/// Leaves each target with the promises to its own generations, and gives each of those the plain budget of a
/// `pad: allocation` type. Fails for a generation that is not listed.
void resolve_generations(const Source& source, Contract& contract);

/// Each target starts as `shared`.
std::vector<Target> read_targets(const yaml::Value& node, const std::filesystem::path& root,
                                 const Target& shared);
std::vector<Platform> read_platforms(const yaml::Value& node, const std::filesystem::path& root,
                                     const OpenFile& open);
std::vector<Allocator> read_allocators(const yaml::Value& node);
/// A name may have a list of entries there, one for each number of arguments.
std::vector<Allocator> read_platform_allocators(const yaml::Value& node, const std::string& platform);
/// `apis` or `stack`. `what` is a noun for one entry.
std::vector<ApiPromise> read_functions(const yaml::Value& node, std::string_view what);
/// Adds the names in the file that `node` names.
void read_api_list(const yaml::Value& node, FileText file, std::vector<ApiPromise>& apis);
std::vector<PathPattern> read_api_headers(const yaml::Value& node);
std::vector<ApiPromise> read_library_stack(const yaml::Value& node);
/// Gives the target the `ram`, `static_ram` and `stack` of a map, as far as it has them.
void read_ram(const yaml::Value& owner, Target& target);
std::vector<HeapPromise> read_heaps(const yaml::Value& node, const std::filesystem::path& root);
std::vector<Rework> read_groups(const yaml::Value& node);
EngineSettings read_engine(const yaml::Value& node, const Contract& contract);
/// Fails at `node` unless the machine has an engine to run what it describes on. `otherwise` is the key to
/// give instead.
void require_engine(const yaml::Value& node, const Contract& contract, std::string_view otherwise);
std::vector<Workload> read_workloads(const yaml::Value& node, const Contract& contract);
Prices read_prices(const yaml::Value& node, const Contract& contract);
Reserve read_reserve(const yaml::Value& node);
std::vector<CallTargets> read_calls(const yaml::Value& node);
std::map<std::string, Severity> read_rules(const yaml::Value& node, KnownRules rules);
/// Adds them to the contract, and their grants to its reserve.
void read_waivers(const yaml::Value& node, KnownRules rules, Contract& contract);

std::string read_target_name(const yaml::Value& node, const std::vector<Target>& targets);
Margin read_margin(const yaml::Value& node);
/// In seconds.
int read_timeout(const yaml::Value& node);
HeapModel read_heap(const yaml::Value& node);
/// Whether a `tier` is `internal`.
bool read_tier(const yaml::Value& node);
/// The files that a path pattern matches, sorted. Hidden files and folders are passed over.
struct MatchedFiles {
  std::string folder;              ///< the part of the pattern before any `*`, which ends in `/`
  std::vector<std::string> names;  ///< relative to it
};
MatchedFiles read_files(const yaml::Value& node, const std::filesystem::path& root);
/// A path, made absolute from `root`.
std::filesystem::path read_path(const yaml::Value& node, const std::filesystem::path& root);
/// The file at such a path. Fails if there is none.
FileText read_named_file(const yaml::Value& node, const std::filesystem::path& root, const OpenFile& open);

}  // namespace memcontract::contract
