#include "checker/code/encoding.hpp"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

namespace memcontract::code {
namespace {

// Each type lists its fields once, for both directions. A field's number must never change.

template <class Message>
void fields(Message& message, std::string& x) {
  message.field(1, x);
}

template <class Message>
void fields(Message& message, Parameter& x) {
  message.field(1, x.name);
  message.field(2, x.pointee);
  message.field(3, x.item_size);
  message.field(4, x.copied_bytes);
}

template <class Message>
void fields(Message& message, Place& x) {
  message.field(1, x.name);
  message.field(2, x.offset);
}

template <class Message>
void fields(Message& message, Loop& x) {
  message.field(1, x.header);
  message.field(2, x.outer);
  message.field(3, x.limit);
  message.field(4, x.test);
  message.field(5, x.line);
  message.field(6, x.endless);
}

template <class Message>
void fields(Message& message, ComputedValue& x) {
  message.field(1, x.offset);
  message.field(2, x.instruction);
  message.field(3, x.place);
}

template <class Message>
void fields(Message& message, DataPart& x) {
  message.field(1, x.offset);
  message.field(2, x.length);
  message.field(3, x.is_text);
  message.field(4, x.is_withheld);
  message.list(5, x.files);
}

template <class Message>
void fields(Message& message, Enumerator& x) {
  message.field(1, x.name);
  message.field(2, x.value);
}

template <class Message>
void fields(Message& message, TypeSize& x) {
  message.field(1, x.type.name);
  message.field(2, x.type.file);
  message.field(3, x.type.size);
  message.field(4, x.member);
  message.field(5, x.value);
  message.field(6, x.sized_by);
  message.field(7, x.certified);
  message.field(8, x.in_library);
  message.field(9, x.line);
  message.field(10, x.fingerprint);
}

template <class Message>
void fields(Message& message, Symbol& x) {
  message.field(1, x.kind);
  message.field(2, x.linkage);
  message.field(3, x.link_name);
  message.field(4, x.name);
  message.field(5, x.file);
  message.field(6, x.line);
  message.field(7, x.in_library);
  message.instructions(8, x);
  message.blocks(9, x.blocks);
  message.list(10, x.loops);
  message.list(11, x.parameters);
  message.field(12, x.returned_record);
  message.field(13, x.signature);
  message.field(14, x.offered);
  message.field(15, x.is_inline);
  message.field(16, x.is_constructor);
  message.field(17, x.runs_at_start);
  message.field(18, x.pushes_arguments);
  message.field(19, x.refusal);
  message.field(20, x.refusal_line);
  message.field(21, x.size);
  message.field(22, x.is_constant);
  message.field(23, x.is_literal);
  message.field(24, x.bytes);
  message.list(25, x.computed);
  message.field(26, x.place);
  message.field(27, x.omitted);
  message.field(28, x.omitted_definitions);

  message.field(30, x.object);
  message.field(31, x.headers);
  message.list(32, x.assembly);
  message.field(33, x.alignment);
  message.field(34, x.source_digest);
  message.list(35, x.written_parts);
  message.list(36, x.private_parts);
  message.list(37, x.enumerators);
}

template <class Message>
void fields(Message& message, Program& x) {
  message.field(1, x.pointer_bits);
  message.list(2, x.symbols);
  message.list(3, x.places);
  message.list(4, x.sizes);
  message.field(5, x.target);
}

using Tag = protozero::pbf_tag_type;

// An instruction is a run of numbers: its head, the step from the line before, its value, the count of its
// operands, and each operand as a distance. Small, repeating numbers are what makes the file compress.
constexpr int bits_shift = 6;
constexpr int pointer_shift = 13;
constexpr int volatile_shift = 14;
constexpr int real_shift = 15;

class MessageWriter {
 public:
  explicit MessageWriter(protozero::pbf_writer& writer) : writer_(writer) {}

  void field(Tag tag, const std::string& text) {
    if (!text.empty()) writer_.add_bytes(tag, text);
  }
  template <class Number>
  void field(Tag tag, Number number) {
    if (number != Number{}) writer_.add_uint64(tag, static_cast<std::uint64_t>(number));
  }
  template <class T>
  void list(Tag tag, std::vector<T>& items) {
    for (T& item : items) {
      std::string bytes;
      protozero::pbf_writer inner(bytes);
      MessageWriter message(inner);
      fields(message, item);
      writer_.add_bytes(tag, bytes);
    }
  }
  void instructions(Tag tag, const Symbol& symbol) {
    protozero::packed_field_sint64 numbers(writer_, tag);
    std::int64_t line = symbol.line;
    std::int64_t index = 0;
    for (const Instruction& x : symbol.instructions) {
      numbers.add_element(static_cast<int>(x.op) | x.bits << bits_shift | int{x.is_pointer} << pointer_shift |
                          int{x.is_volatile} << volatile_shift | int{x.is_real} << real_shift);
      numbers.add_element(x.line - line);
      numbers.add_element(static_cast<std::int64_t>(x.value));
      numbers.add_element(x.operand_count);
      for (const support::Index operand : symbol.operands(x)) numbers.add_element(index - operand);
      line = x.line;
      ++index;
    }
  }
  void blocks(Tag tag, const std::vector<Block>& blocks) {
    protozero::packed_field_sint64 numbers(writer_, tag);
    for (const Block& block : blocks) {
      for (const support::Index number : {block.first, block.dominator, block.loop + 1})
        numbers.add_element(number);
    }
  }

 private:
  protozero::pbf_writer& writer_;
};

/// Fields are written in the order of their numbers, and those that are not known are passed over.
class MessageReader {
 public:
  explicit MessageReader(protozero::data_view bytes) : reader_(bytes), has_field_(reader_.next()) {}

  void field(Tag tag, std::string& text) {
    text = is_at(tag, delimited) ? take_bytes().to_string() : std::string();
  }
  template <class Number>
  void field(Tag tag, Number& number) {
    number = Number{};
    if (!is_at(tag, protozero::pbf_wire_type::varint)) return;
    number = static_cast<Number>(reader_.get_uint64());
    has_field_ = reader_.next();
  }
  template <class T>
  void list(Tag tag, std::vector<T>& items) {
    items.clear();
    if (is_at(tag, delimited)) items.reserve(count_items(tag, sizeof(T)));
    while (is_at(tag, delimited)) {
      MessageReader message(take_bytes());
      fields(message, items.emplace_back());
    }
  }
  void instructions(Tag tag, Symbol& symbol) {
    if (!is_at(tag, delimited)) return;
    Numbers numbers(take_bytes());
    support::Index line = symbol.line;
    while (!numbers.at_end()) {
      const std::uint64_t head = numbers.take();
      line += static_cast<support::Index>(numbers.take());
      const Instruction instruction{
          .op = static_cast<Op>(head % (1 << bits_shift)),
          .bits = static_cast<std::uint8_t>(head % (1 << pointer_shift) >> bits_shift),
          .is_pointer = (head >> pointer_shift & 1) != 0,
          .is_volatile = (head >> volatile_shift & 1) != 0,
          .is_real = (head >> real_shift & 1) != 0,
          .line = line,
          .first_operand = static_cast<support::Index>(symbol.operand_list.size()),
          .value = numbers.take()};
      const auto count = static_cast<support::Index>(numbers.take());
      for (support::Index i = 0; i < count; ++i)
        symbol.operand_list.push_back(
            static_cast<support::Index>(symbol.instructions.size() - numbers.take()));
      symbol.instructions.emplace_back(instruction).operand_count = count;
    }
  }
  void blocks(Tag tag, std::vector<Block>& blocks) {
    if (!is_at(tag, delimited)) return;
    for (Numbers numbers(take_bytes()); !numbers.at_end();) {
      blocks.push_back({.first = static_cast<support::Index>(numbers.take()),
                        .dominator = static_cast<support::Index>(numbers.take()),
                        .loop = static_cast<support::Index>(numbers.take() - 1)});
    }
  }

 private:
  static constexpr auto delimited = protozero::pbf_wire_type::length_delimited;

  class Numbers {
   public:
    explicit Numbers(protozero::data_view bytes) : at_(bytes.data()), end_(at_ + bytes.size()) {}
    [[nodiscard]] bool at_end() const { return at_ == end_; }
    std::uint64_t take() { return protozero::decode_zigzag64(protozero::decode_varint(&at_, end_)); }

   private:
    const char* at_;
    const char* end_;
  };

  /// An empty item takes two bytes here and hundreds in memory, which no program that was read is made of.
  [[nodiscard]] std::size_t count_items(Tag tag, std::size_t item_size) const {
    constexpr std::size_t most_growth = 48;
    std::size_t count = 0;
    protozero::pbf_reader ahead = reader_;
    do {
      ahead.skip();
      ++count;
    } while (ahead.next() && ahead.tag() == tag);
    if ((count - 1) * item_size > most_growth * reader_.length()) throw DamagedCode("a list is too long");
    return count;
  }

  bool is_at(Tag tag, protozero::pbf_wire_type type) {
    for (; has_field_ && reader_.tag() < tag; has_field_ = reader_.next()) reader_.skip();
    if (!has_field_ || reader_.tag() != tag) return false;
    if (reader_.wire_type() != type) throw DamagedCode("a field is of the wrong kind");
    return true;
  }
  protozero::data_view take_bytes() {
    const protozero::data_view bytes = reader_.get_view();
    has_field_ = reader_.next();
    return bytes;
  }

  protozero::pbf_reader reader_;
  bool has_field_;
};

}  // namespace

std::string encode(const Program& program) {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  MessageWriter message(writer);
  // fields() serves reading too, so it takes a mutable program; the writer changes nothing.
  fields(message, const_cast<Program&>(program));
  return bytes;
}

Program decode_unchecked(std::string_view bytes) {
  Program program;
  try {
    MessageReader message({bytes.data(), bytes.size()});
    fields(message, program);
  } catch (const protozero::exception& error) {
    throw DamagedCode(error.what());
  }
  return program;
}

Program decode(std::string_view bytes) {
  Program program = decode_unchecked(bytes);
  validate(program);
  return program;
}

}  // namespace memcontract::code
