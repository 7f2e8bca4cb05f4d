#include <set>

#include "checker/code/link_passes.hpp"
#include "checker/model/file_names.hpp"

namespace memcontract::code {

void drop_spare_copies(Program& program) {
  std::vector<Symbol>& symbols = program.symbols;
  const auto is_copy = [](const Symbol& symbol) {
    return symbol.is_function() && symbol.linkage == Linkage::local && symbol.offered &&
           !symbol.runs_at_start && !model::is_source_file(symbol.file);
  };
  std::vector<bool> is_kept(symbols.size());
  std::set<std::pair<std::string_view, std::string_view>> kept_functions;
  const auto keep = [&](support::Index first) {
    for (std::vector<support::Index> pending = {first}; !pending.empty();) {
      const support::Index index = pending.back();
      pending.pop_back();
      if (is_kept[index]) continue;
      is_kept[index] = true;
      if (is_copy(symbols[index])) kept_functions.emplace(symbols[index].file, symbols[index].link_name);
      for (const Instruction& x : symbols[index].instructions) {
        if (x.op == Op::address && !is_kept[x.value]) pending.push_back(x.value);
      }
    }
  };
  for (support::Index index = 0; index < symbols.size(); ++index) {
    if (!is_copy(symbols[index])) keep(index);
  }
  for (support::Index index = 0; index < symbols.size(); ++index) {
    if (!is_kept[index] && !kept_functions.contains({symbols[index].file, symbols[index].link_name}))
      keep(index);
  }

  std::vector<support::Index> new_index(symbols.size());
  support::Index count = 0;
  for (support::Index index = 0; index < symbols.size(); ++index) {
    if (!is_kept[index]) continue;
    if (count != index) symbols[count] = std::move(symbols[index]);
    new_index[index] = count++;
  }
  symbols.resize(count);
  for (Symbol& symbol : symbols) {
    for (Instruction& x : symbol.instructions) {
      if (x.op == Op::address) x.value = new_index[x.value];
    }
  }
}

}  // namespace memcontract::code
