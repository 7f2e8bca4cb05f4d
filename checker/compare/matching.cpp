#include "checker/compare/matching.hpp"

#include <algorithm>
#include <functional>
#include <unordered_map>

#include "checker/code/names.hpp"
#include "checker/compare/renames.hpp"

namespace memcontract::compare {
namespace {

using code::Op;
using code::Program;
using code::Symbol;

/// A digest of all that a symbol does, apart from which other symbols it does it with.
support::Digest shape_of(const Program& program, const Symbol& symbol) {
  std::vector<std::uint64_t> numbers;
  numbers.reserve(2 * symbol.instructions.size());
  for (const code::Instruction& x : symbol.instructions) {
    const bool has_own_number =
        x.op != Op::address && x.op != Op::load && x.op != Op::store && x.op != Op::call;
    // A type's size is the constant that it stands for.
    const Op op = x.op == Op::type_size || x.op == Op::layout_offset ? Op::constant : x.op;
    numbers.push_back(static_cast<std::uint64_t>(op) | x.bits << 8 | int{x.is_volatile} << 16 |
                      std::uint64_t{x.operand_count} << 32);
    if (has_own_number) numbers.push_back(x.op == Op::type_size ? program.sizes[x.value].value : x.value);
    numbers.insert(numbers.end(), symbol.operands(x).begin(), symbol.operands(x).end());
  }
  for (const code::DataPart& part : symbol.private_parts)
    numbers.insert(numbers.end(), {part.offset, part.length});
  for (const code::ComputedValue& part : symbol.computed)
    numbers.insert(numbers.end(), {part.offset, part.instruction});
  return support::Hasher()
      .add({reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(numbers[0])})
      .add(symbol.is_function())
      .add(symbol.is_defined())
      .add(symbol.runs_at_start)
      .add(symbol.bytes)
      .add(symbol.size)
      .add(symbol.omitted)
      .add(symbol.assembly)
      .digest();
}

std::string_view field_of(std::string_view place) {
  return place.substr(place.rfind('.') + 1);
}

/// Pairs those symbols or places without a counterpart whose key is the only one of its kind on either side.
void match_by(Counterparts& known,
              const std::function<std::optional<support::Digest>(Side, support::Index)>& key_of) {
  std::unordered_map<support::Digest, Both<std::vector<support::Index>>> groups;
  for (const Side side : both_sides) {
    for (support::Index index = 0; index < known[side].size(); ++index) {
      const auto key = known[side][index] == support::no_index ? key_of(side, index) : std::nullopt;
      if (key) groups[*key][side].push_back(index);
    }
  }
  for (const auto& [key, group] : groups) {
    if (group.then.size() != 1 || group.now.size() != 1) continue;
    known.then[group.then[0]] = group.now[0];
    known.now[group.now[0]] = group.then[0];
  }
}

}  // namespace

Matching::Matching(const Program& then, const Program& now) : programs_{&then, &now} {
  for (const Side side : both_sides) {
    const Program& program = *programs_[side];
    symbols_[side].assign(program.symbols.size(), support::no_index);
    for (const Symbol& symbol : program.symbols) {
      shapes_[side].push_back(shape_of(program, symbol));
      std::vector<support::Index>& named = references_[side].emplace_back();
      for (const code::Instruction& x : std::span(symbol.instructions).first(symbol.first_executed())) {
        if (x.op == Op::address) named.push_back(x.value);
      }
    }
  }
  const auto symbol = [&](Side side, support::Index index) -> const Symbol& {
    return programs_[side]->symbols[index];
  };
  // The compiler numbers what it makes itself, so such a name says nothing.
  const auto by_name = [&](auto name_of) {
    match_by(symbols_, [&](Side side, support::Index index) -> std::optional<support::Digest> {
      const Symbol& own = symbol(side, index);
      if (own.linkage == code::Linkage::local && own.line == 0) return std::nullopt;
      return name_of(own).add(own.is_function()).digest();
    });
  };
  // A mangled name has an enumerator's number, which another one may have had; the source's has its name.
  match_by(symbols_, [&](Side side, support::Index index) -> std::optional<support::Digest> {
    const Symbol& own = symbol(side, index);
    if (own.in_library || own.name.find('<') == std::string::npos) return std::nullopt;
    return support::Hasher().add(own.name).add(own.file).add(own.signature).add(own.is_function()).digest();
  });
  by_name(
      [](const Symbol& own) { return support::Hasher().add(own.link_name).add(own.file).add(own.object); });
  by_name([](const Symbol& own) { return support::Hasher().add(own.link_name).add(own.file); });
  by_name([](const Symbol& own) {
    return support::Hasher().add(own.link_name).add(own.file.substr(own.file.rfind('/') + 1));
  });
  by_name([](const Symbol& own) { return support::Hasher().add(own.link_name); });
  by_name([](const Symbol& own) {
    return support::Hasher().add(own.name).add(own.is_literal ? own.link_name : "");
  });
  match_by_position();
  by_name([](const Symbol& own) {
    return support::Hasher()
        .add(own.in_library || own.is_literal ? own.link_name : code::without_template_arguments(own.name))
        .add(own.file);
  });
  match_by(symbols_, [&](Side side, support::Index index) -> std::optional<support::Digest> {
    const Symbol& own = symbol(side, index);
    if (!own.is_literal || own.private_parts.empty()) return std::nullopt;
    // Two of one length in a function that changed may have changed places, so their order says nothing.
    return support::digest_of(own.link_name.substr(0, own.link_name.rfind('#')));
  });
  for (const Both<support::Index> functions : with_affix_changed(programs_, symbols_))
    pair(functions.then, functions.now);
  match_by(symbols_, [&](Side side, support::Index index) -> std::optional<support::Digest> {
    if (!symbol(side, index).is_defined()) return std::nullopt;
    return shapes_[side][index];
  });
  match_by_position();
  by_name(
      [](const Symbol& own) { return support::Hasher().add(own.runs_at_start ? own.file : own.link_name); });
  for (const Both<support::Index> functions : renamed_and_edited(programs_, symbols_))
    pair(functions.then, functions.now);
  match_by_position();
  match_places();
  find_changes();
  has_changes_ = std::ranges::count(changed_.then, true) + std::ranges::count(changed_.now, true) > 0;
}

void Matching::pair(support::Index then, support::Index now) {
  symbols_.then[then] = now;
  symbols_.now[now] = then;
}

/// Where code is the same but for the symbols that it names, those are the same too.
void Matching::match_by_position() {
  std::vector<support::Index> pending;
  for (support::Index index = 0; index < symbols_.now.size(); ++index) {
    if (symbols_.now[index] != support::no_index) pending.push_back(index);
  }
  for (std::size_t next = 0; next < pending.size(); ++next) {
    const support::Index now = pending[next];
    const support::Index then = symbols_.now[now];
    if (shapes_.then[then] != shapes_.now[now] ||
        references_.then[then].size() != references_.now[now].size())
      continue;
    for (std::size_t i = 0; i < references_.now[now].size(); ++i) {
      const Both<support::Index> named{references_.then[then][i], references_.now[now][i]};
      const Symbol& was = programs_.then->symbols[named.then];
      const Symbol& is = programs_.now->symbols[named.now];
      const bool are_free =
          symbols_.then[named.then] == support::no_index && symbols_.now[named.now] == support::no_index;
      if (!are_free || !was.is_defined() || !is.is_defined() || was.kind != is.kind) continue;
      pair(named.then, named.now);
      pending.push_back(named.now);
    }
  }
}

/// A field is followed if it was renamed or its record was, as long as it stayed where it was.
void Matching::match_places() {
  using KeyOf = std::function<support::Digest(const code::Place&)>;
  const std::array<KeyOf, 4> keys = {
      [](const code::Place& place) { return support::Hasher().add(place.name).add(place.offset).digest(); },
      [](const code::Place& place) { return support::digest_of(place.name); },
      [](const code::Place& place) {
        return support::Hasher()
            .add(place.name.substr(0, place.name.rfind('.') + 1))
            .add(place.offset)
            .digest();
      },
      [](const code::Place& place) {
        return support::Hasher().add(field_of(place.name)).add(place.offset).digest();
      }};
  for (const Side side : both_sides) places_[side].assign(programs_[side]->places.size(), support::no_index);
  for (const KeyOf& key_of : keys)
    match_by(places_,
             [&](Side side, support::Index index) { return key_of(programs_[side]->places[index]); });
}

bool Matching::is_same(support::Index then, support::Index now) const {
  const Symbol& was = programs_.then->symbols[then];
  const Symbol& is = programs_.now->symbols[now];
  if (!was.refusal.empty() && !is.refusal.empty())
    return was.omitted == is.omitted && was.omitted_definitions == is.omitted_definitions;
  return shapes_.then[then] == shapes_.now[now] &&
         std::ranges::equal(references_.then[then], references_.now[now], {},
                            [&](support::Index named) { return symbols_.then[named]; });
}

void Matching::find_changes() {
  for (const Side side : both_sides) {
    const std::vector<Symbol>& symbols = programs_[side]->symbols;
    std::vector<std::vector<support::Index>> users(symbols.size());
    std::vector<support::Index> pending;
    for (support::Index index = 0; index < symbols.size(); ++index) {
      const support::Index twin = symbols_[side][index];
      if (twin == support::no_index || !(side == Side::then ? is_same(index, twin) : is_same(twin, index)))
        pending.push_back(index);
      for (const support::Index named : references_[side][index]) {
        if (!symbols[named].is_function()) users[named].push_back(index);
      }
    }
    changed_[side].assign(symbols.size(), false);
    while (!pending.empty()) {
      const support::Index index = pending.back();
      pending.pop_back();
      if (changed_[side][index]) continue;
      changed_[side][index] = true;
      pending.insert(pending.end(), users[index].begin(), users[index].end());
    }
  }
}

std::uint64_t Matching::identity(Side side, support::Index symbol) const {
  if (side == Side::then) return symbol;
  return symbols_.now[symbol] != support::no_index ? symbols_.now[symbol] : symbols_.then.size() + symbol;
}

support::Digest Matching::place_identity(Side side, support::Index place) const {
  const bool goes_by_old_name = side == Side::now && places_.now[place] != support::no_index;
  return support::digest_of(goes_by_old_name ? programs_.then->places[places_.now[place]].name
                                             : programs_[side]->places[place].name);
}

}  // namespace memcontract::compare
