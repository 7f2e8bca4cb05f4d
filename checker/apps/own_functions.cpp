#include "checker/apps/own_functions.hpp"

#include <filesystem>

#include "checker/support/sorting.hpp"

namespace memcontract::apps {
namespace {

using support::Index;

/// Of the functions of a file or a folder.
struct Reach {
  int reached = 0;
  int all = 0;

  [[nodiscard]] bool is_most() const { return 2 * reached > all; }
};

bool is_firmware_function(const code::Symbol& symbol) {
  return symbol.is_function() && symbol.is_defined() && !is_added(symbol);
}

std::string folder_of(const std::string& file) {
  return std::filesystem::path(file).parent_path().string();
}

/// That of the C API, of which scripts need little.
std::set<std::string> files_called_by_shipped_driver(const Engine& engine) {
  std::set<std::string> files;
  const code::Symbol& evaluate = engine.symbol(engine.entries().evaluate);
  if (!is_added(evaluate)) return files;
  for (const code::Instruction& x : evaluate.instructions) {
    if (x.op == code::Op::address && !engine.image().is_replaced(x.value))
      files.insert(engine.symbol(x.value).file);
  }
  return files;
}

}  // namespace

std::vector<model::EnginePlace> own_functions(const Engine& engine) {
  const std::vector<code::Symbol>& symbols = engine.image().program.symbols;
  std::vector<bool> is_reached(symbols.size());
  for (const Index function : engine.reached_by_driver()) is_reached[function] = true;
  std::map<std::string, Reach> by_file;
  for (Index index = 0; index < symbols.size(); ++index) {
    if (!is_firmware_function(symbols[index])) continue;
    Reach& reach = by_file[symbols[index].file];
    reach = {reach.reached + (is_reached[index] ? 1 : 0), reach.all + 1};
  }
  std::map<std::string, Reach> by_folder;
  for (const auto& [file, own] : by_file) {
    Reach& reach = by_folder[folder_of(file)];
    reach = {reach.reached + own.reached, reach.all + own.all};
  }
  std::set<std::string> engine_files = files_called_by_shipped_driver(engine);
  for (const auto& [file, reach] : by_file) {
    const bool stands_among_them = reach.reached > 0 && by_folder[folder_of(file)].is_most();
    if (reach.is_most() || stands_among_them) engine_files.insert(file);
  }
  std::vector<Index> pending;
  const auto add = [&](Index index) {
    if (!is_reached[index]) pending.push_back(index);
    is_reached[index] = true;
  };
  for (Index index = 0; index < symbols.size(); ++index) {
    if (is_firmware_function(symbols[index]) && engine_files.contains(symbols[index].file)) add(index);
  }
  // What those call belongs to them, wherever it stands.
  while (!pending.empty()) {
    const code::Symbol& caller = symbols[pending.back()];
    pending.pop_back();
    for (const code::Instruction& x : caller.instructions) {
      if (x.op == code::Op::address && symbols[x.value].is_function() &&
          engine.served_allocator(symbols[x.value]) == nullptr)
        add(x.value);
    }
  }
  std::vector<model::EnginePlace> functions;
  for (Index index = 0; index < symbols.size(); ++index) {
    if (is_reached[index] && is_firmware_function(symbols[index]))
      functions.push_back({symbols[index].name, symbols[index].file});
  }
  support::sort_distinct(functions);
  return functions;
}

}  // namespace memcontract::apps
