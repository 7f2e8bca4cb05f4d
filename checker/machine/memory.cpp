#include "checker/machine/memory.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <new>

namespace memcontract::machine {

// The host gives pages only as they are touched.
Memory::Storage Memory::zeroed(std::size_t bytes) {
  Storage storage(static_cast<char*>(std::calloc(bytes + slack, 1)), std::free);
  if (!storage) throw std::bad_alloc();
  return storage;
}

Memory::Memory() : bytes_(zeroed(heap_start - lowest + limits::heap_bytes)) {}

void Memory::add_board_ram(Address address) {
  banks_.try_emplace(address >> bank_bits, nullptr, std::free);
}

char* Memory::on_board(Word address, Word length) const {
  constexpr Word bank_bytes = Word{1} << bank_bits;
  constexpr Word near_null = 256;
  const auto bank = banks_.find(address >> bank_bits);
  if (bank == banks_.end() || address < near_null || length > bank_bytes - address % bank_bytes)
    return nullptr;
  // The host clears a smaller block itself, where it would only map one of this size.
  if (!bank->second) bank->second = zeroed(4 * bank_bytes);
  return bank->second.get() + address % bank_bytes;
}

char* Memory::at(Word address, Word length) const {
  if (length == 0) return data();
  if (is_own(address, length)) return host(static_cast<Address>(address));
  if (char* bytes = on_board(address, length)) return bytes;
  throw Stop(fmt::format("uses {} bytes at address {:#x}, where there is no memory", length, address));
}

std::string_view Memory::text(Word address, Word most) const {
  if (most == 0) return {};
  if (!is_own(address, 1))
    throw Stop(fmt::format("uses 1 bytes at address {:#x}, where there is no memory", address));
  const char* first = at(address, 1);
  const std::size_t length = strnlen(first, std::min(most, high_ - address));
  return {at(address, std::min<Word>(most, length + 1)), length};
}

Word Memory::read(Word address, int bytes) const {
  Word value = 0;
  std::memcpy(&value, at(address, bytes), bytes);
  return value;
}

void Memory::write(Word address, int bytes, Word value) const {
  std::memcpy(at(address, bytes), &value, bytes);
}

void Memory::extend_stack(Address address) {
  if (address >= low_) return;
  const Address low = address / stack_step * stack_step;
  if (low < lowest) throw Stop("overflows the stack");
  std::memset(host(low), 0, low_ - low);
  low_ = low;
}

void Memory::extend_to_limits() {
  low_ = lowest;
  high_ = heap_start + limits::heap_bytes;
}

Address Memory::extend_heap(Word bytes) {
  if (bytes > heap_start + limits::heap_bytes - high_) return 0;
  const Address first = high_;
  high_ += static_cast<Address>(bytes);
  std::memset(host(first), 0, bytes + slack);
  return first;
}

void Memory::save(State& state) const {
  state.low = low_;
  state.bytes.assign(data(), high_ - low_);
}

void Memory::restore(const State& state) {
  for (auto& [number, bank] : banks_) bank.reset();
  low_ = state.low;
  high_ = low_ + static_cast<Address>(state.bytes.size());
  std::memcpy(data(), state.bytes.data(), state.bytes.size());
  std::memset(host(high_), 0, slack);
}

}  // namespace memcontract::machine
