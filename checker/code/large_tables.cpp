#include "checker/code/large_tables.hpp"

#include "checker/code/memory_uses.hpp"
#include "checker/code/private_data.hpp"

namespace memcontract::code {
namespace {

constexpr std::size_t largest_whole_table = 16 << 10;
constexpr std::size_t largest_whole_indexed_table = 256 << 10;
constexpr std::size_t table_head_bytes = 256;

std::set<support::Index> variables_loaded_by_name(const Program& program) {
  std::set<support::Index> variables;
  for (const Symbol& function : program.symbols) {
    for (const Instruction& x : function.instructions) {
      if (x.op != Op::load) continue;
      const support::Index base = based_address(function, function.operands(x)[0]).base;
      if (base != support::no_index && function.instructions[base].op == Op::address)
        variables.insert(function.instructions[base].value);
    }
  }
  return variables;
}

}  // namespace

void shorten_large_tables(Program& program, const std::set<support::Index>& needed) {
  std::optional<std::set<support::Index>> indexed;
  for (support::Index index = 0; index < program.symbols.size(); ++index) {
    Symbol& table = program.symbols[index];
    if (table.bytes.size() <= largest_whole_table || !table.private_parts.empty()) continue;
    // The length of a text may be a size.
    const bool is_text = table.bytes.find('\0') == std::string::npos && table.size > table.bytes.size();
    if (is_text || needed.contains(index)) continue;
    if (!indexed) indexed = variables_loaded_by_name(program);
    if (indexed->contains(index) && table.bytes.size() <= largest_whole_indexed_table) continue;
    table.omitted = support::digest_of(table.bytes);
    table.bytes.resize(table_head_bytes);
    if (table.is_literal && table.computed.empty()) table.link_name = literal_name(table);
  }
}

}  // namespace memcontract::code
