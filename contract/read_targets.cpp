// `targets`. Each starts from the contract's shared keys, and has a `build` or an `elf`.
#include <algorithm>
#include <cctype>

#include "contract/sections.hpp"
#include "contract/values.hpp"

namespace memcontract::contract {
namespace {

// A target's name is also that of its baseline files.
bool is_file_name(std::string_view name) {
  return !name.starts_with('.') && !name.starts_with('-') && std::ranges::all_of(name, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.' || c == '+';
  });
}

}  // namespace

std::filesystem::path read_path(const yaml::Value& node, const std::filesystem::path& root) {
  const std::filesystem::path path = (root / node.text("a path")).lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

std::string read_target_name(const yaml::Value& node, const std::vector<Target>& targets) {
  const std::string& name = node.text("a target's name");
  if (std::ranges::count(targets, name, &Target::name) == 0)
    node.fail("unknown target " + in_quotes(name) + suggestion(name, target_names(targets)));
  return name;
}

std::vector<Target> read_targets(const yaml::Value& node, const std::filesystem::path& root,
                                 const Target& shared) {
  std::vector<Target> targets;
  for (const auto& [key, value] : node.entries("a map of targets, such as {watch: {build: build}}")) {
    if (!is_file_name(key->scalar)) key->expected("a target name of letters, digits and _ . + -");
    check_keys(*value, "target",
               {"build", "elf", "heap", "types", "configure", "static_ram", "stack", "outputs", "generations",
                "heaps", "ram"});
    Target target = shared;
    target.name = key->scalar;
    target.position = key->position;
    read_ram(*value, target);
    if (const auto* elf = value->find("elf")) {
      for (const yaml::Value* file : elf->items()) target.elf.push_back(read_path(*file, root));
      if (target.elf.empty()) elf->expected("an ELF file, or a list of them");
    }
    if (const auto* build = value->find("build")) {
      target.build = read_path(*build, root);
    } else if (target.elf.empty()) {
      key->fail("'build' is missing; add `build: FOLDER`, or `elf: FILE`");
    }
    if (const auto* outputs = value->find("outputs")) {
      for (const yaml::Value* item : outputs->items())
        target.outputs.push_back({item->text("a path pattern"), item->position});
      if (target.outputs.empty()) outputs->expected("a path pattern, or a list of them");
      if (target.build.empty())
        outputs->fail("'outputs' picks entries of a compile database, so the target needs `build`");
    }
    if (const auto* heap = value->find("heap")) target.heap = read_heap(*heap);
    if (const auto* heaps = value->find("heaps")) target.heaps = read_heaps(*heaps, root);
    if (const auto* types = value->find("types")) read_types(*types, target.types);
    if (const auto* generations = value->find("generations")) {
      target.generations = read_generations(*generations);
      if (target.generations.empty()) generations->expected("the generations that this target runs apps of");
    }
    if (const auto* configure = value->find("configure")) target.configure = read_command(*configure);
    check_types(*node.source, target);
    targets.push_back(std::move(target));
  }
  if (targets.empty()) node.fail("'targets' needs a target, such as {watch: {build: build}}");
  return targets;
}

}  // namespace memcontract::contract
