#include "contract/platform.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "contract/libraries.hpp"
#include "contract/sections.hpp"
#include "contract/values.hpp"

namespace memcontract::contract {
namespace {

constexpr std::size_t most_platforms = 64;

std::vector<std::string> texts_at(const yaml::Value& map, std::string_view key, std::string_view what) {
  const yaml::Value* node = map.find(key);
  return node != nullptr ? read_texts(*node, what) : std::vector<std::string>();
}

Recognition read_recognition(const yaml::Value& node) {
  constexpr std::string_view what = "a symbol's name";
  if (node.kind != yaml::Value::Kind::map) return {.any = read_texts(node, what)};
  check_keys(node, "condition", {"all", "any", "none"});
  return {.all = texts_at(node, "all", what),
          .any = texts_at(node, "any", what),
          .none = texts_at(node, "none", what)};
}

std::vector<HeapChoice> read_heap_choices(const yaml::Value& node) {
  std::vector<HeapChoice> choices;
  for (const yaml::Value* item : node.items()) {
    const yaml::Value* model = item->find("model");
    HeapChoice& choice = choices.emplace_back(read_heap(model != nullptr ? *model : *item));
    if (model == nullptr) continue;
    check_keys(*item, "choice of a heap model", {"model", "when", "needs_run"});
    if (const auto* needs_run = item->find("needs_run")) choice.needs_run = read_flag(*needs_run);
    if (const auto* when = item->find("when")) choice.when = read_recognition(*when);
  }
  return choices;
}

std::vector<std::string> read_trial_call(const yaml::Value& node) {
  std::vector<std::string> words;
  for (const yaml::Value* item : node.items()) {
    const std::string& word = item->text("a function's name, and then its arguments");
    const bool is_plain = words.empty() || as_size(word);
    words.push_back(is_plain ? word
                             : read_choice(*item, "argument", {"memory", "size", "end", "pool", "request"}));
  }
  if (words.empty()) node.expected("a function's name, and then its arguments");
  return words;
}

AllocatorTrial read_trial(const yaml::Value& node) {
  check_keys(node, "trial", {"start", "take"});
  std::vector<std::string> start =
      read_trial_call(required(node, node, "start", "[heap_init, pool, memory, size]"));
  std::vector<std::string> take =
      read_trial_call(required(node, node, "take", "[heap_alloc, pool, request]"));
  return {std::move(start), std::move(take)};
}

/// The shipped models are always in force, so naming one only says that it belongs to the platform.
std::vector<FileText> read_library(const yaml::Value& node, const std::filesystem::path& folder,
                                   const OpenFile& open) {
  std::vector<FileText> files;
  for (const yaml::Value* item : node.items()) {
    const std::string& name = item->text("a C file");
    if (!name.ends_with(".c")) item->expected("a C file, such as ./my_rtos.c");
    const bool is_shipped = std::ranges::count(library_models(), name, &EmbeddedFile::name) > 0;
    if (is_shipped) continue;
    files.push_back(read_named_file(*item, folder, open));
    files.back().bytes = decode_text(std::move(files.back().bytes));
  }
  return files;
}

Platform read_platform(FileText file, const std::filesystem::path& folder, const OpenFile& open) {
  Platform platform{.name = std::filesystem::path(file.name).stem()};
  const yaml::ValuePointer document =
      yaml::parse(decode_source(std::move(file.bytes), file.name, "platform"));
  const yaml::Value& top = *document;
  check_keys(top, "platform",
             {"name", "versions", "recognise", "allocators", "library", "heap", "heaps", "types",
              "api_headers", "bindings", "driver", "trial"});
  if (const auto* node = top.find("name")) platform.name = node->text("the platform's name");
  platform.text = fmt::format("{}\n", fmt::join(document->source->lines, "\n"));
  platform.versions = texts_at(top, "versions", "a version");
  if (const auto* node = top.find("recognise")) platform.recognise = read_recognition(*node);
  if (const auto* node = top.find("allocators"))
    platform.allocators = read_platform_allocators(*node, platform.name);
  if (const auto* node = top.find("library")) platform.library = read_library(*node, folder, open);
  if (const auto* node = top.find("heap")) platform.heap = read_heap_choices(*node);
  if (const auto* node = top.find("trial")) platform.trial = read_trial(*node);
  if (const auto* node = top.find("heaps")) platform.heaps = read_heaps(*node, folder);
  if (const auto* node = top.find("driver")) {
    platform.driver = node->text("a driver's name");
    if (std::ranges::count(driver_files(), platform.driver, &EmbeddedFile::name) == 0)
      node->fail("there is no such shipped driver; name your own under `engine.driver` in the contract");
  }
  platform.types = texts_at(top, "types", "a type's name");
  platform.api_headers = texts_at(top, "api_headers", "a header's path");
  platform.bindings = texts_at(top, "bindings", "the name of a function or a field");
  return platform;
}

Platform shipped_platform(const yaml::Value& node) {
  const std::string name = lower_case(node.scalar);
  const auto found = std::ranges::find(shipped_platforms(), name, &Platform::name);
  if (found != shipped_platforms().end()) return *found;
  std::vector<std::string> names;
  for (const Platform& platform : shipped_platforms()) names.push_back(platform.name);
  node.fail(fmt::format("unknown platform {}{}", in_quotes(node.scalar), suggestion(name, names)));
}

}  // namespace

bool Recognition::holds(const HasSymbol& has) const {
  if (all.empty() && any.empty()) return false;
  return std::ranges::all_of(all, has) && (any.empty() || std::ranges::any_of(any, has)) &&
         std::ranges::none_of(none, has);
}

std::optional<HeapModel> Platform::heap_model(const HasSymbol& has) const {
  for (const HeapChoice& choice : heap) {
    if (!choice.needs_run && (!choice.when || choice.when->holds(has))) return choice.model;
  }
  return std::nullopt;
}

const std::vector<Platform>& shipped_platforms() {
  static const std::vector<Platform> platforms = [] {
    const OpenFile no_file = [](const std::filesystem::path&) { return std::optional<FileText>(); };
    std::vector<Platform> read;
    for (const auto& [name, text] : platform_files()) {
      Platform& platform =
          read.emplace_back(read_platform({std::string(name), std::string(text)}, "/", no_file));
      platform.key = platform.name;
      platform.text.clear();
      for (Allocator& each : platform.allocators) each.shipped_prefix = std::exchange(each.prefix, 0);
    }
    std::ranges::sort(read, {}, &Platform::name);
    return read;
  }();
  return platforms;
}

Platform parse_platform(FileText file, const std::filesystem::path& folder, const OpenFile& open) {
  Platform platform = read_platform(std::move(file), folder, open);
  for (Allocator& allocator : platform.allocators) allocator.origin = Allocator::Origin::own_platform;
  return platform;
}

std::vector<Platform> read_platforms(const yaml::Value& node, const std::filesystem::path& root,
                                     const OpenFile& open) {
  std::vector<Platform> platforms;
  for (const yaml::Value* item : node.items()) {
    if (platforms.size() == most_platforms)
      item->fail(fmt::format("'platforms' is limited to {} entries", most_platforms));
    const bool is_path =
        item->text("a platform's name, or its file").find_first_of("./") != std::string::npos;
    Platform platform;
    if (is_path) {
      platform =
          parse_platform(read_named_file(*item, root, open), read_path(*item, root).parent_path(), open);
      platform.key = std::filesystem::path(item->scalar).lexically_normal();
    } else {
      platform = shipped_platform(*item);
    }
    platform.position = item->position;
    if (std::ranges::count(platforms, platform.key, &Platform::key) > 0)
      item->fail(fmt::format("platform {} is listed twice", in_quotes(platform.key)));
    platforms.push_back(std::move(platform));
  }
  return platforms;
}

const Platform* Contract::engine_platform() const {
  const auto found =
      std::ranges::find_if(platforms, [](const Platform& platform) { return !platform.driver.empty(); });
  return found == platforms.end() ? nullptr : &*found;
}

bool is_of_engine(const Allocator& allocator) {
  return std::ranges::any_of(shipped_platforms(), [&](const Platform& platform) {
    return platform.name == allocator.from && !platform.driver.empty();
  });
}

std::vector<Allocator> known_allocators(const Contract& contract) {
  std::vector<Allocator> known;
  for (const Platform& platform : shipped_platforms()) {
    std::ranges::copy_if(platform.allocators, std::back_inserter(known),
                         [](const Allocator& allocator) { return !allocator.listed_only; });
  }
  for (const Platform& platform : contract.platforms)
    known.insert(known.end(), platform.allocators.begin(), platform.allocators.end());
  known.insert(known.end(), contract.allocators.begin(), contract.allocators.end());
  return known;
}

}  // namespace memcontract::contract
