#include "checker/setup/import_pebble.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "checker/code/allocators.hpp"
#include "checker/formats/json_file.hpp"
#include "checker/report/words.hpp"
#include "checker/support/error.hpp"
#include "checker/support/sorting.hpp"
#include "contract/names.hpp"
#include "contract/platform.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::setup {
namespace {

/// The sizes of one entry, by SDK level.
std::map<int, Bytes> pebble_sizes(const formats::Json& entry) {
  std::map<int, Bytes> sizes;
  for (const auto& [key, value] : entry.items()) {
    if (!key.starts_with("size") || key.find("padding") != std::string::npos) continue;
    if (key.size() != 7 || key[4] != '_' || std::isdigit(static_cast<unsigned char>(key[5])) == 0 ||
        key[6] != 'x') {
      throw InputError(
          fmt::format("'{}' is not a size for an SDK level, such as size_3x", report::printable(key)));
    }
    if (!value.is_number_unsigned() || value > Bytes{1} << 32)
      throw InputError(fmt::format("{} is {}, and must be a number of bytes", key, value.dump()));
    if (value != 0) sizes[key[5] - '0'] = value.get<Bytes>();  // 0: that level has no such type
  }
  return sizes;
}

/// Empty if the entry has no such text.
std::string text_member(const formats::Json& entry, const char* key) {
  return entry.contains(key) && entry[key].is_string() ? entry[key].get<std::string>() : "";
}

void add_pebble_type(const formats::Json& entry, std::vector<PebbleType>& types) {
  if (!entry.is_object()) throw InputError("it is not an object");
  PebbleType type = {.name = text_member(entry, "name"), .sizes = pebble_sizes(entry)};
  const bool is_comment = type.sizes.empty() && !entry.contains("name");
  if (is_comment) return;
  if (!contract::is_identifier(type.name)) throw InputError("it needs a \"name\" that is a C identifier");
  if (std::ranges::count(types, type.name, &PebbleType::name) > 0)
    throw InputError(type.name + " is listed twice");
  types.push_back(std::move(type));
}

/// A build has no source of these, and an API that it does not define is an error.
bool is_plain_libc_function(const std::string& name) {
  const bool is_of_string_h =
      (name.starts_with("str") || name.starts_with("mem")) && name.find('_') == std::string::npos;
  return is_of_string_h || code::is_allocation_free({.name = name});
}

void add_exported_functions(const formats::Json& group, const fs::path& file,
                            std::vector<std::string>& names) {
  if (!group.is_object() || !group.contains("exports") || !group["exports"].is_array())
    throw InputError(file.string() + ": a list of \"exports\" is missing, so it is no exported_symbols.json");
  for (const formats::Json& entry : group["exports"]) {
    const std::string kind = text_member(entry, "type");
    const bool is_for_system_apps = entry.contains("internal") && entry["internal"] == true;
    if (is_for_system_apps) continue;
    if (kind == "group") add_exported_functions(entry, file, names);
    if (kind != "function" || entry.contains("removed")) continue;
    const std::string name = text_member(entry, entry.contains("implName") ? "implName" : "name");
    if (!contract::is_identifier(name))
      throw InputError(fmt::format("{}: the function '{}' has no C identifier for a name", file.string(),
                                   report::printable(name)));
    if (!is_plain_libc_function(name)) names.push_back(name);
  }
}

/// The tier is a promise, so the platform's file cannot give it.
std::vector<AddedKey::Entry> kernel_allocators() {
  const auto pebble = std::ranges::find(contract::shipped_platforms(), "pebbleos", &contract::Platform::name);
  std::vector<AddedKey::Entry> entries;
  for (const contract::Allocator& allocator : pebble->allocators) {
    if (!allocator.name.starts_with("kernel_") || !allocator.allocates()) continue;
    std::string value = "{";
    for (const auto& [key, place] :
         {std::pair("count", allocator.count), std::pair("frees", allocator.frees),
          std::pair("size", allocator.size), std::pair("string", allocator.string)}) {
      if (place != 0) value += fmt::format("{}: {}, ", key, place);
    }
    entries.push_back({allocator.name, value + (allocator.zeroes ? "zeroes: true, " : "") + "tier: internal}",
                       std::pair("tier", "internal")});
  }
  return entries;
}

constexpr std::string_view pebble_header_text =
    R"(/* Written by `memcontract import pebble`, in the place of applib_malloc.auto.h. The sizes are the contract's. */
#pragma once

#include <memcontract/memcontract.h>
#include <stdbool.h>
#include <stddef.h>

#ifndef MEMCONTRACT_GENERATED
#error "Give every file the header from `memcontract header`, with -include. Without it no type is padded."
#endif

void* applib_malloc(size_t size);
void* applib_zalloc(size_t size);
void applib_free(void* block);

#define APPLIB_GENERATION \
  (process_manager_compiled_with_legacy2_sdk() ? MEMCONTRACT_GENERATION(sdk2) : MEMCONTRACT_GENERATION(sdk3))

/* The system's own code pays the true size, and an app the size that its SDK promised. */
#define applib_type_size(type)                                           \
  (mcu_state_is_thread_privileged() ? MEMCONTRACT_SIZEOF_EXACT(type, type) \
                                    : MEMCONTRACT_SIZEOF_FOR(type, type, APPLIB_GENERATION))
#define applib_type_malloc(type) applib_malloc(applib_type_size(type))
#define applib_type_zalloc(type) applib_zalloc(applib_type_size(type))

bool process_manager_compiled_with_legacy2_sdk(void);
#if __has_include("pbl/mcu/privilege.h")
#include "pbl/mcu/privilege.h"
#elif __has_include("mcu/privilege.h")
#include "mcu/privilege.h"
#else
bool mcu_state_is_thread_privileged(void);
#endif
)";

}  // namespace

std::vector<PebbleType> read_pebble_types(const std::string& file) {
  const formats::Json json = formats::read_json(file);
  if (!json.is_object() || !json.contains("types") || !json["types"].is_array())
    throw InputError(file + ": it has no list of \"types\", so it is no applib_malloc.json");
  std::vector<PebbleType> types;
  std::size_t number = 0;
  for (const formats::Json& entry : json["types"]) {
    ++number;
    try {
      add_pebble_type(entry, types);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: entry {} of \"types\": {}", file, number, error.what()));
    }
  }
  return types;
}

fs::path find_pebble_exports(const fs::path& sizes_file) {
  const fs::path file = sizes_file.parent_path() / "../../../tools/generate_native_sdk/exported_symbols.json";
  std::error_code unreadable;
  return fs::is_regular_file(file, unreadable) ? file : fs::path();
}

std::vector<std::string> read_pebble_exports(const fs::path& file) {
  std::vector<std::string> names;
  add_exported_functions(formats::read_json(file), file, names);
  if (names.empty()) throw InputError(file.string() + ": it exports no function");
  support::sort_distinct(names);
  return names;
}

std::vector<AddedKey> pebble_keys(const std::vector<PebbleType>& promised) {
  std::set<int> levels = {2, 3};
  std::vector<AddedKey::Entry> types;
  for (const PebbleType& type : promised) {
    std::vector<std::string> promises;
    for (const auto& [level, size] : type.sizes) {
      levels.insert(level);
      promises.push_back(fmt::format("sdk{}: {}", level, size));
    }
    types.push_back({type.name, promises.empty() ? "{}"
                                                 : fmt::format("{{budget: {{{}}}, pad: allocation}}",
                                                               fmt::join(promises, ", "))});
  }
  std::vector<AddedKey::Entry> generations;
  generations.reserve(levels.size());
  for (const int level : levels) generations.push_back({fmt::format("sdk{}", level)});
  using enum AddedKey::Kind;
  return {
      {"platforms", list, {{"pebbleos"}}, "It brings applib_malloc, task_malloc, app_malloc and their kind."},
      {"allocators", map, kernel_allocators(), "No app pays for the kernel's heap."},
      {"exclude",
       list,
       {{"**/applib_malloc.auto.c"}, {"**/apps/stored"}, {"src/fw/apps"}},
       "Its own table of sizes is no longer used, and its own apps are rebuilt with it."},
      {"generations", list, generations, "The SDK levels of apps, oldest first."},
      {"types", map, types, "The promises of applib_malloc.json."}};
}

std::string_view pebble_header() {
  return pebble_header_text;
}

std::vector<AddedKey> exported_api_keys(const std::vector<std::string>& functions,
                                        const fs::path& list_file) {
  if (functions.empty()) return {};
  AddedKey apis = {"apis", AddedKey::Kind::map, {}, "One call of these must not take more heap."};
  if (list_file.empty()) {
    for (const std::string& name : functions) apis.entries.push_back({name, "{}"});
  } else {
    apis = {"api_list", AddedKey::Kind::scalar, {{api_list_name}}, apis.comment};
  }
  return {apis, {"scope", AddedKey::Kind::scalar, {{"apis"}}, "Hold only what apps can reach."}};
}

std::string bare_pebble_contract(const std::string& build) {
  return fmt::format("version: 1\ntargets:\n  firmware:\n    build: {}\n    heap: pebble\n",
                     contract::yaml_text(build.empty() ? "build" : build));
}

}  // namespace memcontract::setup
