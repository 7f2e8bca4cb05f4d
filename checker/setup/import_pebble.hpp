// What PebbleOS's own files promise to apps. It keeps each size by hand, with the padding that leads to it
// and the types that it holds. Only the sizes are promises; the compiler works out the rest.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "checker/setup/import_join.hpp"
#include "checker/support/files.hpp"
#include "checker/support/units.hpp"

namespace memcontract::setup {

inline constexpr const char* api_list_name = "pebble-apis.txt";

struct PebbleType {
  std::string name;
  std::map<int, Bytes> sizes;  ///< by SDK level
};

/// Reads an applib_malloc.json. Throws InputError.
std::vector<PebbleType> read_pebble_types(const std::string& file);

/// The exported_symbols.json of the tree that holds an applib_malloc.json; empty if there is none.
fs::path find_pebble_exports(const fs::path& sizes_file);
/// The firmware's names for the functions that apps can call, sorted. Throws InputError.
std::vector<std::string> read_pebble_exports(const fs::path& file);

/// All of a contract but its targets and APIs.
std::vector<AddedKey> pebble_keys(const std::vector<PebbleType>& promised);

/// The header that stands in for applib_malloc.auto.h.
std::string_view pebble_header();

/// Without a file for the list, the names stand in the contract.
std::vector<AddedKey> exported_api_keys(const std::vector<std::string>& functions, const fs::path& list_file);

/// What the keys are added to if there is no contract yet.
std::string bare_pebble_contract(const std::string& build);

}  // namespace memcontract::setup
