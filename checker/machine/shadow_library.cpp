// The functions that the host carries out, in a traced run. Copies and lengths keep their terms, so the
// shadow makes them. For the others it hands the machine's own primitive the plain numbers.
#include <algorithm>

#include "checker/machine/shadow.hpp"

namespace memcontract::machine {
namespace {

constexpr code::Instruction load_of_byte = {.op = code::Op::load, .bits = 8};
constexpr code::Instruction load_of_word = {.op = code::Op::load, .bits = 64};

/// A `double` has 32 bits on some targets.
Value as_real(Value value, int bits) {
  return {.number = calculate(code::Native::float_resize, {value.bits, bits}, value.number, 0),
          .bits = bits,
          .is_loose = value.depends_on_inputs()};
}

}  // namespace

Value Shadow::offset_by(const Value& pointer, Word bytes) {
  return trail.apply(code::Op::add, pointer.bits, pointer, plain_value(pointer.bits, bytes));
}

Word Shadow::call_primitive(const Primitive& primitive, const Values& arguments) {
  std::array<Word, least_arguments> numbers{};
  for (std::size_t i = 0; i < std::min(arguments.size(), numbers.size()); ++i)
    numbers[i] = arguments[i].number;
  return primitive(machine_, numbers);
}

Value Shadow::call_maths(const code::Symbol& function, const Values& arguments, int bits) {
  const bool has_short_doubles = bits == 32 && !function.link_name.ends_with('f');
  const Primitive primitive = maths_primitive(function.link_name + (has_short_doubles ? "f" : ""));
  trail.note_real(arguments.front());
  return {.number = call_primitive(primitive, arguments) & code::all_ones(bits),
          .bits = bits,
          .is_loose = std::ranges::any_of(arguments, &Value::depends_on_inputs)};
}

/// strtod(text, end)
Value Shadow::read_real(const Primitive& primitive, const Values& arguments, int bits) {
  constexpr Address end_pointer = ShadowMemory::scratch;
  constexpr Address text = end_pointer + sizeof(Word);
  constexpr Word longest_text = ShadowMemory::scratch_bytes - sizeof(Word);
  bool is_loose = false;
  for (Word i = 0;; ++i) {
    trail.spend(2);
    const Value byte = i + 1 < longest_text ? memory.load(offset_by(arguments[0], i), load_of_byte) : Value();
    is_loose = is_loose || byte.depends_on_inputs();
    machine_.memory.write(text + i, 1, byte.number);
    if (byte.number == 0) break;
  }
  const Word real = call_primitive(primitive, {plain_value(64, text), plain_value(64, end_pointer)});
  if (!trail.decide(trail.equal(arguments[1], 0))) {
    Value end = offset_by(arguments[0], machine_.memory.read(end_pointer, trail.pointer_bits / 8) - text);
    end.is_loose = end.is_loose || is_loose;
    memory.store(arguments[1], end);
  }
  return as_real({.number = real, .bits = 64, .is_loose = is_loose}, bits);
}

/// (buffer, its size, conversion, precision, whether `#` was given, value)
Value Shadow::write_real(const Primitive& primitive, const Values& arguments, int bits) {
  Values given = arguments;
  given[0] = plain_value(64, ShadowMemory::scratch);
  given[1].number = std::min<Word>(given[1].number, ShadowMemory::scratch_bytes);
  given[5] = as_real(given[5], 64);
  trail.note_real(arguments[5]);
  const Word length = call_primitive(primitive, given);
  const bool is_loose = std::ranges::any_of(arguments, &Value::depends_on_inputs);
  for (Word i = 0; i < length; ++i) {
    const Word byte = machine_.memory.read(ShadowMemory::scratch + i, 1);
    memory.store(offset_by(arguments[0], i), {.number = byte, .bits = 8, .is_loose = is_loose});
  }
  return {.number = length, .bits = bits, .is_loose = is_loose};
}

/// vsnprintf(text, size, format, arguments). Each digit of a number is a decision, and few texts decide a
/// size, so the search is spared them all.
void Shadow::begin_format() {
  frame().is_formatting = frame().symbol->parameters.size() > 2 && !trail.skipped;
  if (frame().is_formatting) trail.skipped.emplace();
}

/// A text that depends on inputs is loose. In a run that is there to prove, it is any text that fits, and the
/// same in two builds that have the same format.
void Shadow::end_format() {
  const Skipped skipped = std::exchange(trail.skipped, std::nullopt).value_or(Skipped());
  if ((skipped.conditions.empty() && !skipped.is_loose) || returned_.empty()) return;
  std::ranges::copy(skipped.conditions, std::back_inserter(trail.trace.formatted));
  const Value text = value_of(0);
  const Value size = value_of(1);
  const Object* format = memory.object_at(value_of(2));
  if (!trail.start.is_in_any_state || skipped.is_loose || format == nullptr || !format->is_fixed) {
    if (text.number != 0) memory.loosen(text);
    returned_.front().is_loose = true;
    return;
  }
  support::Hasher question = support::Hasher().add(returned_.front().number);
  for (const code::Term condition : skipped.conditions) question.add(condition->id);
  const Source source = {.identity = support::digest_of(build_.symbol(format->variable).bytes),
                         .label = "a formatted text",
                         .question = question.digest()};
  if (text.number != 0) memory.take_text(text, size, source);
  returned_.front() = trail.reading(source, {.bits = static_cast<std::uint8_t>(returned_.front().bits)});
}

Value Shadow::serve(support::Index function, Values arguments, const code::Instruction& x) {
  const code::Symbol& callee = build_.symbol(function);
  const Primitive primitive = library_primitive(callee);
  const Value scratch = plain_value(64, ShadowMemory::scratch);
  const int bits = std::max<int>(x.bits, 1);
  arguments.resize(std::max(arguments.size(), least_arguments), trail.word(0));
  switch (build_.service(function)) {
    case Service::copy:
      memory.copy(arguments[0], arguments[1], arguments[2]);
      return arguments[0];
    case Service::fill:
      memory.fill(arguments[0], arguments[1], arguments[2]);
      return arguments[0];
    case Service::text_length:
      return memory.text_length(arguments[0]);
    case Service::run_later:
      if (const support::Index later = memory.function_at(arguments[0]); later != support::no_index)
        run_later(later, {arguments[1]});
      return {};
    case Service::maths:
      return call_maths(callee, arguments, bits);
    case Service::read_real:
      return read_real(primitive, arguments, bits);
    case Service::write_real:
      return write_real(primitive, arguments, bits);
    case Service::set_jump:
      call_primitive(primitive, {scratch});
      memory.store(arguments[0], plain_value(64, machine_.memory.read(scratch.number, sizeof(Word))));
      return {};
    case Service::long_jump: {
      // A buffer that the run did not fill is an outer caller's.
      const Value buffer = memory.load(arguments[0], load_of_word);
      machine_.memory.write(scratch.number, sizeof(Word), buffer.term == nullptr ? buffer.number : 0);
      const Value given = arguments[1];
      const Value result = trail.choose(trail.equal(given, 0), plain_value(given.bits, 1), given);
      call_primitive(primitive, {scratch, given});
      return result;
    }
    case Service::restore_stack:
      return plain_value(
          bits, call_primitive(primitive, {plain_value(64, arguments[0].number + build_.space.bank)}));
    default:
      return plain_value(bits, call_primitive(primitive, arguments));
  }
}

}  // namespace memcontract::machine
