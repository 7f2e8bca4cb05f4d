#include "checker/code/private_data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <regex>
#include <utility>

#include "checker/code/large_tables.hpp"
#include "checker/code/memory_uses.hpp"

namespace memcontract::code {

void mark_private(
    Program& unit,
    const std::function<std::vector<std::string>(const std::vector<std::string>&)>& private_ones) {
  for (Symbol& symbol : unit.symbols) {
    for (DataPart& part : std::exchange(symbol.written_parts, {})) {
      part.files = private_ones(part.files);
      if (part.files.empty()) continue;
      if (std::ranges::count(part.files, command_line) > 0) part.files = {std::string(command_line)};
      symbol.bytes.resize(std::max<std::size_t>(symbol.bytes.size(), part.offset + part.length));
      symbol.private_parts.push_back(std::move(part));
    }
    // The linker must not take it for a public one with the same bytes.
    if (symbol.is_literal && !symbol.private_parts.empty()) symbol.link_name += " private";
    if (symbol.refusal.empty()) continue;
    const std::string without_strings = std::exchange(symbol.bytes, {});
    if (!private_ones({symbol.file}).empty()) symbol.omitted = support::digest_of(without_strings);
  }
}

std::string literal_name(const Symbol& literal) {
  return fmt::format("literal {:X}",
                     support::Hasher().add(literal.bytes).add(literal.size).add(literal.omitted).digest());
}

void blank_bytes_in_names(Program& program) {
  static const std::regex bytes("(L[ach]n?[0-9]+E){4}(L[ach]n?[0-9]+E){0,60}");
  for (Symbol& symbol : program.symbols) {
    const auto has = [&](const char* start) { return symbol.link_name.find(start) != std::string::npos; };
    if (!symbol.link_name.starts_with("_Z") || !(has("ELc") || has("ELh") || has("ELa"))) continue;
    const bool has_no_other_name = symbol.name == symbol.link_name;
    symbol.link_name = std::regex_replace(symbol.link_name, bytes, "*");
    if (has_no_other_name) symbol.name = symbol.link_name;
  }
}

void name_private_literals(Program& program) {
  const auto is_private_literal = [](const Symbol& symbol) {
    return symbol.is_literal && !symbol.private_parts.empty();
  };
  for (Symbol& symbol : program.symbols) {
    if (!is_private_literal(symbol)) continue;
    symbol.link_name.clear();
    symbol.linkage = Linkage::local;
  }
  for (const Symbol& user : program.symbols) {
    std::map<support::Index, int> count_by_size;
    for (const Instruction& x : user.instructions) {
      if (x.op != Op::address) continue;
      Symbol& used = program.symbols[x.value];
      if (is_private_literal(used) && used.link_name.empty())
        used.link_name = fmt::format("{} bytes in {}#{}", used.size, user.name, ++count_by_size[used.size]);
    }
  }
}

bool is_from_any(const DataPart& part, const std::set<std::string>& files) {
  return std::ranges::any_of(part.files, [&](const std::string& file) { return files.contains(file); });
}

void withhold(Symbol& variable, DataPart& part) {
  variable.bytes.resize(std::max<std::size_t>(variable.bytes.size(), part.offset + part.length));
  variable.bytes.replace(part.offset, part.length, part.length, '*');
  part.is_withheld = true;
}

Program without_private_data(Program program) {
  for (Symbol& symbol : program.symbols) {
    for (DataPart& part : symbol.private_parts) withhold(symbol, part);
  }
  shorten_large_tables(program);
  return program;
}

bool loads_private_bytes(const Program& program, const Symbol& function) {
  return std::ranges::any_of(function.instructions, [&](const Instruction& x) {
    if (x.op != Op::load) return false;
    const auto [base, offset] = based_address(function, function.operands(x)[0]);
    if (base == support::no_index || function.instructions[base].op != Op::address) return false;
    const Symbol& variable = program.symbols[function.instructions[base].value];
    const DataPart* part = variable.private_part_in(offset.value_or(0), offset ? 1 : variable.size);
    return part != nullptr && !part->is_text;
  });
}

std::string stand_in(const Symbol& variable, const DataPart& part) {
  std::string letters(part.length, '\0');
  support::Hasher hasher = support::Hasher().add(variable.link_name).add(part.offset);
  for (char& letter : letters) letter = static_cast<char>('a' + hasher.add(0).digest() % 26);
  return letters;
}

void rename_files(Program& program, const std::function<void(std::string&)>& rename) {
  for (Symbol& symbol : program.symbols) {
    rename(symbol.file);
    rename(symbol.object);
    for (DataPart& part : symbol.private_parts) std::ranges::for_each(part.files, rename);
  }
  for (TypeSize& size : program.sizes) rename(size.type.file);
}

}  // namespace memcontract::code
