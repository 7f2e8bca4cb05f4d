#include "checker/formats/stored_program.hpp"

#include <array>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <unordered_map>
#include <utility>

#include "checker/code/encoding.hpp"
#include "checker/code/private_data.hpp"

namespace memcontract::formats {
namespace {

using code::DamagedCode;
using code::Op;
using support::Index;

enum class Column : std::uint8_t {
  counts,
  steps,
  lines,
  values,
  symbols,
  places,
  operands,
  constants,
  jumps,
  blocks
};
constexpr std::size_t column_count = 10;
constexpr protozero::pbf_tag_type outline_field = 1;
constexpr protozero::pbf_tag_type first_column_field = 2;

/// For each entry of a table, a short number that stays the same while other entries come and go.
class Keys {
 public:
  template <class Entry, class Name>
  Keys(const std::vector<Entry>& table, const Name& name_of) {
    // The most that three bytes of a column hold, unless the table would fill them.
    const std::uint64_t range = table.size() < (1U << 18) ? 1U << 20 : 1U << 27;
    if (table.size() >= range / 4) throw DamagedCode("a list is too long");
    std::unordered_map<support::Digest, Index> namesakes;
    for (const Entry& entry : table) {
      support::Hasher hasher = name_of(entry);
      hasher.add(namesakes[hasher.digest()]++);
      while (!indexes_.try_emplace(hasher.digest() % range, keys_.size()).second) hasher.add(0);
      keys_.push_back(hasher.digest() % range);
    }
  }

  [[nodiscard]] std::int64_t key(std::uint64_t index) const { return keys_.at(index); }
  [[nodiscard]] Index index(std::int64_t key) const {
    const auto found = indexes_.find(key);
    if (found == indexes_.end()) throw DamagedCode("it refers to something that it lacks");
    return found->second;
  }

 private:
  std::vector<Index> keys_;
  std::unordered_map<std::int64_t, Index> indexes_;
};

bool is_named_by_bytes(const code::Symbol& symbol) {
  return symbol.is_literal && symbol.computed.empty() && symbol.private_parts.empty();
}

struct Tables {
  explicit Tables(const code::Program& program)
      : symbols(program.symbols,
                [](const code::Symbol& x) {
                  const bool is_local = x.linkage == code::Linkage::local;
                  return support::Hasher()
                      .add(is_named_by_bytes(x) ? x.bytes : x.link_name)
                      .add(is_local ? x.file : "");
                }),
        places(program.places, [](const code::Place& x) { return support::Hasher().add(x.name); }),
        sizes(program.sizes,
              [](const code::TypeSize& x) { return support::Hasher().add(x.type.name).add(x.member); }) {}

  Keys symbols;
  Keys places;
  Keys sizes;
};

class ColumnWriter {
 public:
  static constexpr bool is_reading = false;

  /// Stores `number - base`.
  template <class Number>
  void number(Column column, const Number& number, std::uint64_t base = 0) {
    const auto distance = static_cast<std::int64_t>(static_cast<std::uint64_t>(number) - base);
    protozero::add_varint_to_buffer(&columns.at(static_cast<std::size_t>(column)),
                                    protozero::encode_zigzag64(distance));
  }
  template <class Number>
  void reference(Column column, const Number& index, const Keys& keys) {
    number(column, keys.key(index));
  }
  template <class T>
  void count(const std::vector<T>& list) {
    number(Column::counts, list.size());
  }

  std::array<std::string, column_count> columns;
};

class ColumnReader {
 public:
  static constexpr bool is_reading = true;

  template <class Number>
  void number(Column column, Number& number, std::uint64_t base = 0) {
    std::string_view& rest = columns.at(static_cast<std::size_t>(column));
    const char* at = rest.data();
    number =
        static_cast<Number>(base + protozero::decode_zigzag64(protozero::decode_varint(&at, rest.end())));
    rest = {at, rest.end()};
  }
  template <class Number>
  void reference(Column column, Number& index, const Keys& keys) {
    std::int64_t key = 0;
    number(column, key);
    index = keys.index(key);
  }
  template <class T>
  void count(std::vector<T>& list) {
    std::size_t size = 0;
    number(Column::counts, size);
    require_room(size);
    list.resize(size);
  }
  /// Each instruction, and each operand or the one beside it, takes at least a byte of steps.
  void require_room(std::size_t items) const {
    if (items > 2 * columns[static_cast<std::size_t>(Column::steps)].size() + 1)
      throw DamagedCode("a list is too long");
  }

  std::array<std::string_view, column_count> columns;
};

/// One symbol's part of the columns, in either direction.
template <class Columns>
class SymbolColumns {
 public:
  SymbolColumns(Columns& columns, const Tables& tables, code::Symbol& symbol)
      : columns_(columns), tables_(tables), symbol_(symbol), line_(symbol.line) {}

  void run() {
    columns_.count(symbol_.instructions);

    first_executed_ = symbol_.first_executed();
    columns_.number(Column::counts, first_executed_);
    for (Index index = 0; index < symbol_.instructions.size(); ++index) instruction(index);
    symbol_.blocks.resize(block_starts_.size());
    for (Index index = 0; index < symbol_.blocks.size(); ++index) {
      code::Block& block = symbol_.blocks[index];
      block.first = block_starts_[index];
      columns_.number(Column::blocks, block.dominator, index);
      Index loop = block.loop + 1;
      columns_.number(Column::blocks, loop);
      block.loop = loop - 1;
    }
    for (code::Loop& loop : symbol_.loops) columns_.number(Column::counts, loop.line, symbol_.line);
    columns_.number(Column::counts, symbol_.refusal_line, symbol_.refusal.empty() ? 0 : symbol_.line);
    if (!symbol_.is_function()) columns_.reference(Column::places, symbol_.place, tables_.places);
    for (code::ComputedValue& part : symbol_.computed)
      columns_.reference(Column::places, part.place, tables_.places);
  }

 private:
  void head(code::Instruction& x) {
    constexpr int flags_shift = 7;
    int width = x.bits | (int{x.is_pointer} | int{x.is_volatile} << 1 | int{x.is_real} << 2) << flags_shift;
    columns_.number(Column::steps, x.op);
    if (!code::ends_block(x.op)) columns_.number(Column::steps, width, 32);
    if (x.op >= Op::opaque) columns_.number(Column::steps, x.operand_count);
    x.bits = width % (1 << flags_shift);
    x.is_pointer = (width >> flags_shift & 1) != 0;
    x.is_volatile = (width >> flags_shift & 2) != 0;
    x.is_real = (width >> flags_shift & 4) != 0;
  }

  void instruction(Index index) {
    code::Instruction& x = symbol_.instructions[index];
    head(x);
    if (index >= first_executed_) {
      if (index == first_executed_ || code::ends_block(symbol_.instructions[index - 1].op))
        block_starts_.push_back(index);
      columns_.number(Column::lines, x.line, line_);
      line_ = x.line;
    } else {
      x.line = symbol_.line;
    }
    if (x.op == Op::address) {
      columns_.reference(Column::symbols, x.value, tables_.symbols);
    } else if (x.op == Op::type_size) {
      columns_.reference(Column::symbols, x.value, tables_.sizes);
    } else if (x.op == Op::load || x.op == Op::store) {
      columns_.reference(Column::places, x.value, tables_.places);
    } else if (x.op <= Op::result || x.op == Op::native) {
      columns_.number(Column::values, x.value);
    }
    if constexpr (Columns::is_reading) {
      x.first_operand = symbol_.operand_list.size();
      columns_.require_room(x.operand_count);
      symbol_.operand_list.resize(symbol_.operand_list.size() + x.operand_count);
    }
    for (Index position = 0; position < x.operand_count; ++position) {
      Index& own = symbol_.operand_list[x.first_operand + position];
      if (code::is_block_operand(x.op, position)) {
        columns_.number(Column::jumps, own, block_starts_.size());
      } else {
        operand(own, index);
      }
    }
  }

  /// Most operands are the value just before, or the next constant, as those come in the order of first use.
  void operand(Index& own, Index user) {
    enum Kind : std::uint8_t { next_constant, known_constant, last_value, other_value };
    Kind kind = own < first_executed_ ? (own == next_constant_ ? next_constant : known_constant)
                                      : (own + 1 == user ? last_value : other_value);
    columns_.number(Column::steps, kind);
    if (kind == next_constant) own = next_constant_;
    if (kind == known_constant) columns_.number(Column::constants, own);
    if (kind == last_value) own = user - 1;
    if (kind == other_value) columns_.number(Column::operands, own, user);
    if (own < first_executed_) next_constant_ = std::max(next_constant_, own + 1);
  }

  Columns& columns_;
  const Tables& tables_;
  code::Symbol& symbol_;
  Index line_;
  Index first_executed_ = 0;
  Index next_constant_ = 0;

  std::vector<Index> block_starts_;
};

/// Leaves out what the columns hold, and what follows from the rest.
void reduce_to_outline(code::Symbol& symbol, Index line_before) {
  symbol.instructions.clear();
  symbol.blocks.clear();
  for (code::Loop& loop : symbol.loops) loop.line = 0;
  for (code::ComputedValue& part : symbol.computed) part.place = 0;
  symbol.place = symbol.refusal_line = 0;
  if (symbol.line != 0)
    symbol.line = protozero::encode_zigzag32(static_cast<int>(symbol.line - line_before)) + 1;
  if (symbol.name == symbol.link_name) symbol.name.clear();
  if (is_named_by_bytes(symbol)) symbol.link_name.clear();
}

void restore_from_outline(code::Symbol& symbol, Index line_before) {
  if (symbol.line != 0) symbol.line = line_before + protozero::decode_zigzag32(symbol.line - 1);
  if (is_named_by_bytes(symbol)) symbol.link_name = code::literal_name(symbol);
  if (symbol.name.empty()) symbol.name = symbol.link_name;
}

/// The outline has the engine's data as withheld, but for the flag.
std::string take_engine_data(code::Program& program) {
  std::string data;
  for (code::Symbol& symbol : program.symbols) {
    for (code::DataPart part : symbol.private_parts) {
      if (!part.is_withheld) data.append(symbol.bytes, part.offset, part.length);
      code::withhold(symbol, part);
    }
  }
  return data;
}

void put_back_engine_data(code::Program& program, std::string_view data) {
  for (code::Symbol& symbol : program.symbols) {
    for (const code::DataPart& part : symbol.private_parts) {
      if (part.is_withheld) continue;
      if (part.length > data.size()) throw DamagedCode("the engine's data is cut short");
      symbol.bytes.replace(part.offset, part.length, data.substr(0, part.length));
      data.remove_prefix(part.length);
    }
  }
}

}  // namespace

void store_program(code::Program program, CodeSections& sections) {
  sections.engine_data = take_engine_data(program);
  const Tables tables(program);
  ColumnWriter columns;
  Index line = 0;
  for (code::Symbol& symbol : program.symbols) {
    SymbolColumns(columns, tables, symbol).run();
    reduce_to_outline(symbol, symbol.line != 0 ? std::exchange(line, symbol.line) : line);
  }
  protozero::pbf_writer writer(sections.program);
  writer.add_bytes(outline_field, code::encode(program));
  for (std::size_t i = 0; i < column_count; ++i)
    writer.add_bytes(first_column_field + i, columns.columns.at(i));
}

code::Program restore_program(std::string_view stored, std::string_view engine_data) {
  code::Program program;
  try {
    protozero::pbf_reader reader(stored.data(), stored.size());
    const auto next_field = [&](protozero::pbf_tag_type tag) {
      if (!reader.next(tag, protozero::pbf_wire_type::length_delimited))
        throw DamagedCode("a part is missing");
      const protozero::data_view bytes = reader.get_view();
      return std::string_view(bytes.data(), bytes.size());
    };
    program = code::decode_unchecked(next_field(outline_field));
    ColumnReader columns;
    for (std::size_t i = 0; i < column_count; ++i) columns.columns.at(i) = next_field(first_column_field + i);
    Index line = 0;
    for (code::Symbol& symbol : program.symbols) {
      restore_from_outline(symbol, line);
      if (symbol.line != 0) line = symbol.line;
    }
    const Tables tables(program);
    for (code::Symbol& symbol : program.symbols) SymbolColumns(columns, tables, symbol).run();
  } catch (const protozero::exception& error) {
    throw DamagedCode(error.what());
  }
  code::validate(program);
  put_back_engine_data(program, engine_data);
  return program;
}

}  // namespace memcontract::formats
