// `import pebble`. Every input is read, and the result is known to be a contract, before any file is written.
#include <fmt/format.h>

#include <algorithm>

#include "checker/check/rule.hpp"
#include "checker/cli/commands.hpp"
#include "checker/cli/console.hpp"
#include "checker/report/words.hpp"
#include "checker/setup/import_pebble.hpp"
#include "checker/support/error.hpp"

namespace memcontract::cli {
namespace {

constexpr std::string_view api_list_head =
    "# The functions that PebbleOS exports, from `memcontract import pebble`.\n";

void refuse_to_replace(const fs::path& file) {
  if (fs::is_regular_file(file) && !fs::is_empty(file))
    throw InputError(file.string() + ": it exists already; --force replaces it");
}

void tell_what_is_left(const ImportOptions& options, const setup::JoinedContract& joined, std::size_t apis) {
  for (const auto& [entry, imported] : joined.differences) {
    tell(report::printable(
        fmt::format("{} keeps its own {}, where the import has {}\n", options.join, entry, imported)));
  }
  if (apis > 0 && std::ranges::count(joined.keys, "api_headers") > 0)
    tell(report::printable(options.join +
                           " also has `api_headers`. Remove them unless apps call what they declare.\n"));
  if (apis == 0) tell("No exported_symbols.json was found, so there are no APIs; name it with --exports.\n");
  if (options.header.empty())
    tell("--header tools/applib_malloc.template.h makes the firmware allocate by these sizes.\n");
}

}  // namespace

Exit run_import(const ImportOptions& options) {
  if (options.kind != "pebble")
    throw InputError(
        fmt::format("there is no importer '{}'; the only one is pebble", report::printable(options.kind)));
  const bool joins = !options.join.empty();
  if (joins && !options.build.empty())
    throw InputError("-p names the build of a new contract; leave it out with --join");
  const fs::path output = options.output.file;
  std::error_code missing;
  if (!options.force && !fs::equivalent(output, options.join, missing)) refuse_to_replace(output);

  std::vector<setup::AddedKey> keys = setup::pebble_keys(setup::read_pebble_types(options.file));
  const fs::path exports =
      options.exports.empty() ? setup::find_pebble_exports(options.file) : fs::path(options.exports);
  const std::vector<std::string> functions =
      exports.empty() ? std::vector<std::string>() : setup::read_pebble_exports(exports);
  const bool writes_list = !functions.empty() && !output.empty() && !fs::is_other(output);
  const fs::path list_file = writes_list ? output.parent_path() / setup::api_list_name : fs::path();
  if (!options.force && fs::is_regular_file(list_file) &&
      !support::read_file(list_file).starts_with(api_list_head))
    refuse_to_replace(list_file);
  std::ranges::move(setup::exported_api_keys(functions, list_file), std::back_inserter(keys));

  const std::string list = fmt::format("{}{}\n", api_list_head, fmt::join(functions, "\n"));
  const setup::JoinedContract joined =
      setup::join_keys(joins ? support::read_file(options.join) : setup::bare_pebble_contract(options.build),
                       options.join, keys);
  if (joins) {
    const contract::OpenFile open = [&](const fs::path& file) {
      return writes_list && file.filename() == setup::api_list_name
                 ? contract::FileText{setup::api_list_name, list}
                 : contract::open_on_disk(file);
    };
    contract::parse_contract(joined.text, options.join + " with the import",
                             fs::absolute(options.join).parent_path(), check::known_rules(), open);
  }

  if (!options.header.empty()) support::write_file(options.header, setup::pebble_header());
  if (writes_list) support::write_file(list_file, list);
  emit(options.output, joined.text);
  tell_what_is_left(options, joined, functions.size());
  return Exit::ok;
}

}  // namespace memcontract::cli
