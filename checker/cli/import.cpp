// PebbleOS keeps each size by hand, with the padding that leads to it and the types that it holds. Only the
// sizes are promises; the compiler works out the rest.
#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "checker/cli/commands.hpp"
#include "checker/cli/console.hpp"
#include "checker/model/json_file.hpp"
#include "checker/report/words.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "contract/names.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::cli {
namespace {

/// The sizes of one entry, by SDK level.
std::map<int, Bytes> pebble_sizes(const model::Json& entry) {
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

std::string pebble_contract(const model::Json& json, const std::string& file, const std::string& build) {
  if (!json.is_object() || !json.contains("types") || !json["types"].is_array()) {
    throw InputError(file + ": it has no list of \"types\", so it is no applib_malloc.json");
  }
  std::set<std::string> generations{"sdk2", "sdk3"};
  std::set<std::string> names;
  std::string types;
  std::size_t number = 0;
  for (const model::Json& entry : json["types"]) {
    ++number;
    try {
      if (!entry.is_object()) throw InputError("it is not an object");
      const std::map<int, Bytes> sizes = pebble_sizes(entry);
      if (sizes.empty() && !entry.contains("name")) continue;  // a comment
      const std::string name =
          entry.contains("name") && entry["name"].is_string() ? entry["name"].get<std::string>() : "";
      if (!contract::is_identifier(name)) throw InputError("it needs a \"name\" that is a C identifier");
      if (!names.insert(name).second) throw InputError(name + " is listed twice");
      std::vector<std::string> promises;
      for (const auto& [level, size] : sizes) {
        generations.insert(fmt::format("sdk{}", level));
        promises.push_back(fmt::format("sdk{}: {}", level, size));
      }
      types += promises.empty() ? fmt::format("  {}: {{}}\n", contract::yaml_text(name))
                                : fmt::format("  {}: {{budget: {{{}}}, pad: allocation}}\n",
                                              contract::yaml_text(name), fmt::join(promises, ", "));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: entry {} of \"types\": {}", file, number, error.what()));
    }
  }
  return fmt::format(
      R"(# The promises of an applib_malloc.json. Allocate these types with MEMCONTRACT_SIZEOF_FOR(Type, Type, generation).
version: 1
targets:
  firmware:
    build: {}
    heap: pebble

allocators:
  applib_malloc: {{size: 1}}
  applib_zalloc: {{size: 1}}

generations: [{}]
types:
{})",
      contract::yaml_text(build), fmt::join(generations, ", "), types);
}

}  // namespace

Exit run_import(const ImportOptions& options) {
  if (options.kind != "pebble")
    throw InputError(
        fmt::format("there is no importer '{}'; the only one is pebble", report::printable(options.kind)));
  if (fs::is_regular_file(options.output.file) && !fs::is_empty(options.output.file) && !options.force) {
    throw InputError(options.output.file + ": it exists already; --force replaces it");
  }
  emit(options.output, pebble_contract(model::read_json(options.file), options.file,
                                       options.build.empty() ? "build" : options.build));
  return Exit::ok;
}

}  // namespace memcontract::cli
