#include "checker/machine/library.hpp"

#include <fmt/format.h>
#include <fmt/printf.h>

#include <cstring>
#include <map>

#include "checker/code/arithmetic.hpp"

namespace memcontract::machine {
namespace {

constexpr Word bytes_for_a_step = 16;

Word copy_bytes(Machine& machine, Arguments x) {
  std::memmove(machine.memory.at(x[0], x[2]), machine.memory.at(x[1], x[2]), x[2]);
  machine.spend(x[2] / bytes_for_a_step);
  return x[0];
}

Word fill_bytes(Machine& machine, Arguments x) {
  std::memset(machine.memory.at(x[0], x[2]), static_cast<int>(x[1] & 0xff), x[2]);
  machine.spend(x[2] / bytes_for_a_step);
  return x[0];
}

/// The difference of the first bytes that differ, as small C libraries give it.
Word difference(Machine& machine, Word first, Word second, Word most, bool ends_at_zero) {
  if (most == 0) return 0;
  const auto* a = reinterpret_cast<const unsigned char*>(machine.memory.at(first, 1));
  const auto* b = reinterpret_cast<const unsigned char*>(machine.memory.at(second, 1));
  if (std::min(first, second) < machine.memory.low() || std::max(first, second) >= machine.memory.high())
    throw Stop("compares bytes in the board's RAM");
  const Word valid = machine.memory.high() - std::max(first, second);
  Word at = 0;
  while (at + 1 < most && a[at] == b[at] && (a[at] != 0 || !ends_at_zero)) {
    if (++at == valid) throw Stop("compares bytes past the end of memory");
  }
  machine.spend(at / 4);
  return static_cast<Word>(a[at] - b[at]);
}

Word compare_bytes(Machine& machine, Arguments x) {
  return difference(machine, x[0], x[1], x[2], false);
}

Word compare_texts(Machine& machine, Arguments x) {
  return difference(machine, x[0], x[1], ~Word{0}, true);
}

Word text_length(Machine& machine, Arguments x) {
  const Word length = machine.memory.text(x[0]).size();
  machine.spend(length / bytes_for_a_step);
  return length;
}

Word read_double(Machine& machine, Arguments x) {
  constexpr Word longest_number = 4096;
  const std::string text(machine.memory.text(x[0], longest_number));
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (x[1] != 0) machine.memory.write(x[1], machine.image.pointer_bytes(), x[0] + (end - text.c_str()));
  machine.spend(100 + text.size());
  return code::from_real(value, 64);
}

/// (buffer, its size, conversion, precision, whether `#` was given, value). Gives the length.
Word format_double(Machine& machine, Arguments x) {
  constexpr Word most_digits = 400;
  const auto conversion = static_cast<char>(x[2]);
  if (std::string_view("aAeEfFgG").find(conversion) == std::string_view::npos) return 0;
  const std::string format =
      fmt::format("%{}.{}{}", x[4] != 0 ? "#" : "", std::min(x[3], most_digits), conversion);
  const std::string text = fmt::sprintf(format, code::to_real(x[5], 64)).substr(0, x[1]);
  std::ranges::copy(text, machine.memory.at(x[0], text.size()));
  machine.spend(100 + 4 * text.size());
  return text.size();
}

Word set_jump(Machine& machine, Arguments x) {
  machine.set_jump(x[0]);
  return 0;
}

Word long_jump(Machine& machine, Arguments x) {
  machine.long_jump(x[0]);
  return x[1] == 0 ? 1 : x[1];
}

Word unwind(Machine& machine, Arguments) {
  machine.unwind();
  return 0;
}

Word restore_stack(Machine& machine, Arguments x) {
  machine.restore_stack(x[0]);
  return 0;
}

using PlainPrimitive = Word (*)(Machine&, Arguments);

PlainPrimitive plain_primitive(std::string_view name) {
  static const std::map<std::string_view, PlainPrimitive> all = {
      {"memmove", copy_bytes},
      {"memcpy", copy_bytes},
      {"memset", fill_bytes},
      {"memcmp", compare_bytes},
      {"bcmp", compare_bytes},
      {"strcmp", compare_texts},
      {"strlen", text_length},
      {"strtod", read_double},
      {"setjmp", set_jump},
      {"_setjmp", set_jump},
      {"sigsetjmp", set_jump},
      {"__sigsetjmp", set_jump},
      {"longjmp", long_jump},
      {"_longjmp", long_jump},
      {"siglongjmp", long_jump},
      {"__longjmp_chk", long_jump},
      {"memcontract_format_double", format_double},
      {"memcontract_unwind", unwind},
      {"memcontract_restore_stack", restore_stack}};
  const auto found = all.find(name);
  return found == all.end() ? nullptr : found->second;
}

bool halts(std::string_view name) {
  static constexpr auto names = std::to_array<std::string_view>(
      {"abort", "exit", "_exit", "_Exit", "__assert", "__assert_func", "__assert_fail", "__stack_chk_fail",
       "__cxa_pure_virtual", "_ZSt9terminatev"});
  return std::ranges::count(names, name) > 0;
}

}  // namespace

Primitive library_primitive(const code::Symbol& function) {
  const PlainPrimitive plain = plain_primitive(function.link_name);
  // Copies of structs are stored as calls of these, so a firmware's own would call themselves.
  if (plain == copy_bytes || plain == fill_bytes) return plain;
  if (function.linkage > code::Linkage::model) return {};
  if (plain != nullptr) return plain;
  if (halts(function.link_name))
    return
        [name = function.name](Machine&, Arguments) -> Word { throw Stop(fmt::format("calls {}()", name)); };
  return maths_primitive(function.link_name);
}

Service service_of(const code::Symbol& function) {
  const PlainPrimitive plain = plain_primitive(function.link_name);
  // A firmware's own would lose the terms that these keep.
  if (plain == copy_bytes) return Service::copy;
  if (plain == fill_bytes) return Service::fill;
  if (plain == text_length) return Service::text_length;
  if (function.linkage > code::Linkage::model) return Service::none;
  if (plain == read_double) return Service::read_real;
  if (plain == format_double) return Service::write_real;
  if (plain == set_jump) return Service::set_jump;
  if (plain == long_jump) return Service::long_jump;
  if (plain == unwind) return Service::unwind;
  if (plain == restore_stack) return Service::restore_stack;
  if (function.link_name == "vsnprintf" && function.is_read()) return Service::format;
  if (function.link_name == "memcontract_run") return Service::run_later;
  return maths_primitive(function.link_name) ? Service::maths : Service::none;
}

bool returns_twice(const code::Symbol& function) {
  return plain_primitive(function.link_name) == set_jump;
}

}  // namespace memcontract::machine
