// The shadow of the machine's memory in a traced run: which object an address means, and which term each byte
// is a part of. The numbers stay in the flat memory.
//
// Only bytes that the run has written have a cell. Any other byte is what its object began with, so a run
// starts in no time however large the firmware's variables are. What an app passes in has no address: it is
// found by the input that points to it, and its bytes become inputs as they are read (app_memory.cpp).
#pragma once

#include <array>
#include <deque>

#include "checker/machine/trail.hpp"
#include "checker/support/flat_map.hpp"

namespace memcontract::machine {

/// What a byte holds.
struct Cell {
  enum class Kind : std::uint8_t {
    unwritten,
    number,
    term,   ///< byte `offset` of `term`
    input,  ///< byte `offset` of the outside memory `origin`
  };

  Kind kind = Kind::unwritten;
  bool is_loose = false;
  std::uint8_t number = 0;  ///< only of a cell that is being read or written
  support::Index origin = 0;
  std::int64_t offset = 0;
  code::Term term = nullptr;
};

/// A variable, a stack slot, a block, or what an input points to.
struct Object {
  enum class Kind { variable, stack, block, outside };
  /// What the bytes are that have no cell.
  enum class Blank { uninitialised, filled, initial, input };
  /// Offsets lie within this distance of an object's start, to either side.
  static constexpr std::int64_t reach = std::int64_t{1} << 40;

  Kind kind = Kind::stack;
  Word start = 0;
  std::int64_t size = 0;  ///< as far as it has addresses
  support::Index variable = support::no_index;
  Blank blank = Blank::uninitialised;
  std::uint8_t fill = 0;
  support::Index origin = 0;
  std::int64_t origin_start = 0;  ///< the offset at which the origin's bytes begin
  bool is_fixed = false;
  bool is_freed = false;
  /// From this offset on, it was written at a place or for a length that depends on inputs.
  std::int64_t loose_from = reach;
  support::Index request = support::no_index;   ///< of a block, what its meter calls it
  std::map<std::int64_t, Address> spare_pages;  ///< for the bytes beyond its addresses, by their page
};

/// Memory whose contents are inputs.
struct Origin {
  Source source;
  bool is_pointer = false;  ///< the label is that of a pointer to it, and not its own
  bool is_one_sided = false;
  int indirections = 0;
};

class ShadowMemory {
 public:
  explicit ShadowMemory(Trail& trail);

  /// The value of an instruction that is the same in every call: an address, a size or arithmetic on them.
  Value constant(const code::Symbol& symbol, support::Index instruction, int depth = 0);
  /// no_index if there is none.
  [[nodiscard]] support::Index function_at(const Value& pointer) const;
  void add_slot(Word start, Word size);
  Object& add_block(Word size, bool is_zeroed);
  /// The object in or next to which a plain pointer lies; null if there is none.
  Object* object_at(const Value& pointer);
  /// Decides which of several addresses is meant.
  Value without_choices(Value pointer);

  // These throw Crash where the firmware would.
  Value load(const Value& pointer, const code::Instruction& x);
  void store(const Value& pointer, const Value& value);
  void copy(const Value& to, const Value& from, const Value& length);
  void fill(const Value& to, const Value& byte, const Value& length);
  Value text_length(const Value& pointer);
  /// Gives a block what another held.
  void move_contents(Object& to, Object& from);
  /// From there on, the object's bytes depend on inputs in ways that their terms do not show.
  void loosen(const Value& pointer);

  /// The input that an address is based on, or null.
  [[nodiscard]] code::Term outside_pointer(code::Term address) const;
  Object& outside_object(support::Index pointer);
  /// A string or a vector that an app passes is a valid one, of any length.
  void lay_out_container(support::Index pointer, const code::Parameter& parameter);
  /// Makes the bytes from an offset on inputs, if they look meant for an answer. Whether they did.
  bool take_answer(Object& object, std::int64_t offset, const Source& source);
  /// Makes a buffer of that size hold any string that fits.
  void take_text(const Value& pointer, const Value& size, Source source);

  /// For the host's functions, which know nothing of objects.
  static constexpr Address scratch = AddressSpace::first_spare;
  static constexpr Address scratch_bytes = 4096;

 private:
  static constexpr std::int64_t page_bytes = 64;
  using Page = std::array<Cell, page_bytes>;

  struct Location {
    Object* object = nullptr;
    std::int64_t offset = 0;
    /// Set if the offset depends on inputs: the part of it that does not.
    std::optional<std::int64_t> fixed_part;
  };

  /// The offsets that an index into a variable can give.
  struct Rows {
    Value offset;
    std::int64_t first = 0;
    std::int64_t stride = 0;
    std::int64_t count = 0;
  };

  // Objects, in shadow_objects.cpp.
  Word address_of(support::Index symbol);
  Object* object_near(Word pointer);
  Location locate(const Value& pointer);
  std::optional<Rows> rows_at(const Location& at, const Value& pointer, int bits);
  bool decide_row(const Object& table, const Rows& rows, int bits);
  std::optional<Value> any_row(Object& table, const Rows& rows, const code::Instruction& x);

  // Bytes, in shadow_memory.cpp.
  Page* page_at(Address address);
  void erase_cells(Address address, Word length);
  /// 0 for a byte beyond the object's addresses, near which nothing was written.
  [[nodiscard]] Address home_of(const Object& object, std::int64_t offset) const;
  [[nodiscard]] bool is_written(const Object& object, std::int64_t offset);
  Cell cell_at(const Object& object, std::int64_t offset);
  Cell initial_cell(support::Index variable, std::int64_t offset);
  void put(Object& object, std::int64_t offset, const Cell& cell);
  void write(Object& object, std::int64_t offset, const Value& value);
  Value read(const Location& at, const code::Instruction& x);
  Value read_part(const Cell& first, Word number, int bytes, const code::Instruction& x);
  /// How many bytes of so long a write are carried out. Loosens what the rest, or another length, would
  /// reach.
  std::int64_t begin_write(const Location& at, const Value& length);
  void copy_cells(const Location& to, const Location& from, std::int64_t count);
  bool is_empty_write(const Value& length);
  void note_read(const Location& at);

  // Inputs, in app_memory.cpp.
  void give_origin(Object& object, Origin origin);
  Value withheld_byte(support::Index variable, std::int64_t offset, bool is_of_text);
  Value read_input(const Cell& first, int bytes, const code::Instruction& x);
  Value text_end(support::Index origin);
  std::optional<Value> length_of_input_text(const Location& at, const Cell& first);

  Trail& trail_;
  const TracedBuild& build_;
  const Memory& flat_;
  const int pointer_bits_;

  std::map<Word, Object> objects_;                   ///< by pointer
  std::map<support::Index, Object> outside_;         ///< by the input that points there
  support::FlatMap<std::uint64_t, Word> addresses_;  ///< of the symbols that the run has named
  support::FlatMap<Word, support::Index> functions_;
  std::vector<Origin> origins_;
  Word heap_end_;
  Address spare_end_ = scratch + scratch_bytes;

  std::deque<Page> pages_;
  support::FlatMap<std::uint64_t, Page*> page_by_number_;
  std::pair<Address, Page*> last_page_ = {0, nullptr};
};

constexpr int byte_count(int bits) {
  return (bits + 7) / 8;
}

}  // namespace memcontract::machine
