#include "checker/apps/meter.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstring>

namespace memcontract::apps {
namespace {

constexpr Word natural_alignment = 16;
constexpr Word largest_exact_room = 1024;
constexpr std::size_t most_own_blocks = 2'000'000;

/// Where a block lies in the machine says nothing of the device, so the classes only have to be fast.
std::uint32_t size_class_of(Word size) {
  constexpr Word exact_classes = largest_exact_room / natural_alignment;
  if (size <= largest_exact_room)
    return std::max<Word>((size + natural_alignment - 1) / natural_alignment, 1);
  return exact_classes + std::bit_width((size - 1) / largest_exact_room);
}

Word room_of(std::uint32_t size_class) {
  constexpr Word exact_classes = largest_exact_room / natural_alignment;
  return size_class <= exact_classes ? size_class * natural_alignment
                                     : largest_exact_room << (size_class - exact_classes);
}

}  // namespace

void Meter::set_limit(const contract::HeapModel& model, Bytes bytes) {
  limit_ = bytes;
  const replay::ArenaKind* kind = replay::find_arena_kind(model.name);
  // An engine's own allocator, which runs, is never modelled as well.
  if (kind == nullptr || kind->caches_cells) return;
  placement_ = std::make_shared<Placement>();
  placement_->arena = kind->make(model, 0, std::min(bytes, kind->most_bytes));
}

void Meter::lift_limit() {
  limit_ = 0;
  placement_.reset();
}

Address Meter::take_room(machine::Memory& memory, std::uint32_t size_class, Word alignment) {
  if (alignment > natural_alignment) {
    const Word start = alignment > machine::limits::heap_bytes
                           ? 0
                           : memory.extend_heap(room_of(size_class) + std::bit_ceil(alignment));
    return static_cast<Address>(support::round_up(static_cast<Bytes>(start), static_cast<Bytes>(alignment)));
  }
  if (size_class >= free_.size() || free_[size_class].empty()) return memory.extend_heap(room_of(size_class));
  const Address address = free_[size_class].back();
  free_[size_class].pop_back();
  std::memset(memory.at(address, room_of(size_class)), 0, room_of(size_class));
  return address;
}

bool Meter::fits(Address old, const Request& request, Bytes growth, replay::Span& span) {
  if (limit_ == 0 || request.model == nullptr) return true;
  if (!placement_) return live_ + growth <= limit_;
  const auto size = static_cast<Bytes>(std::max<Word>(request.size, 1));
  const auto former = placement_->spans.find(old);
  span = former == placement_->spans.end() ? placement_->arena->allocate(size)
                                           : placement_->arena->resize(former->second, size);
  if (span.size == 0) return false;
  placement_->spans.erase(old);
  high_water_ = std::max(high_water_, span.end());
  return true;
}

/// `old` is 0 or a block.
Address Meter::replace(machine::Memory& memory, Address old, const Request& request) {
  const ServedBlock former = old != 0 ? blocks_.at(old) : ServedBlock();
  const bool is_possible = request.size <= machine::limits::heap_bytes;
  ServedBlock block = {.size = static_cast<std::uint32_t>(request.size),
                       .size_class = is_possible ? size_class_of(request.size) : 0};
  if (is_possible && request.model != nullptr)
    block.charge = {static_cast<std::uint32_t>(request.model->cost(block.size)), request.site};
  replay::Span span;
  Address address = 0;
  if (is_possible && fits(old, request, Bytes{block.charge.bytes} - former.charge.bytes, span))
    address =
        block.size_class == former.size_class ? old : take_room(memory, block.size_class, request.alignment);
  if (address == 0) {
    note_failure(request.size);
    return 0;
  }
  if (request.model != nullptr) count_request(request.size);
  if (address == old) {
    charge(former.charge, -1);
  } else if (old != 0) {
    const Word kept = std::min(block.size, former.size);
    std::memmove(memory.at(address, kept), memory.at(old, kept), kept);
    release(old);
  }
  if (span.size != 0) placement_->spans[address] = span;
  blocks_[address] = block;
  charge(block.charge, 1);
  return address;
}

Address Meter::allocate(machine::Memory& memory, const Request& request) {
  return replace(memory, 0, request);
}

Address Meter::resize(machine::Memory& memory, Word address, const Request& request) {
  if (address != 0 && !size_of(address))
    throw machine::Stop(fmt::format("resizes address {:#x}, which is no block", address));
  return replace(memory, static_cast<Address>(address), request);
}

void Meter::release(Word address) {
  if (address == 0) return;
  const std::optional<ServedBlock> block = support::take_out(blocks_, static_cast<Address>(address));
  if (!block) throw machine::Stop(fmt::format("frees address {:#x}, which is no block", address));
  if (block->size_class >= free_.size()) free_.resize(block->size_class + 1);
  free_[block->size_class].push_back(static_cast<Address>(address));
  charge(block->charge, -1);
  if (!placement_) return;
  if (const auto span = support::take_out(placement_->spans, static_cast<Address>(address)))
    placement_->arena->release(*span);
}

std::optional<Word> Meter::size_of(Word address) const {
  const auto found = blocks_.find(static_cast<Address>(address));
  return found == blocks_.end() ? std::nullopt : std::optional<Word>(found->second.size);
}

void Meter::took(Address address, Word bytes, support::Index site) {
  // An engine that was built to use malloc() has been counted there.
  const auto served = blocks_.find(address);
  if (address == 0 || (served != blocks_.end() && served->second.charge.site != support::no_index)) return;
  if (bytes > machine::limits::heap_bytes || own_blocks_.size() == most_own_blocks)
    throw machine::Stop("has more in its heap than the machine can hold");
  BlockCharge& own = own_blocks_[address];
  const bool shrinks = own.site != support::no_index && bytes <= own.bytes;
  if (!shrinks) count_request(bytes);
  charge(own, -1);
  own = {static_cast<std::uint32_t>(bytes), shrinks ? own.site : site};
  charge(own, 1);
  if (limit_ == 0 || live_ <= limit_) return;
  note_failure(bytes);
  throw machine::Stop("takes more than its heap has");
}

void Meter::gave(Address first, Word bytes) {
  auto block = own_blocks_.lower_bound(first);
  for (; block != own_blocks_.end() && block->first - first < bytes; block = own_blocks_.erase(block))
    charge(block->second, -1);
}

void Meter::expect_size(Address address, Word bytes) {
  const auto block = own_blocks_.find(address);
  if (block != own_blocks_.end() && block->second.bytes != bytes) ++wrong_frees_;
}

void Meter::moved(Address to, Address from, Word bytes) {
  if (to >= from) return;
  gave(to, from - to);
  for (auto block = own_blocks_.lower_bound(from);
       block != own_blocks_.end() && block->first - from < bytes;) {
    auto node = own_blocks_.extract(block++);
    node.key() -= from - to;
    own_blocks_.insert(block, std::move(node));
  }
}

void Meter::note_failure(Word size) {
  ++failures_;
  largest_failure_ = std::max(largest_failure_, static_cast<Bytes>(std::min<Word>(size, ~Address{0})));
}

void Meter::count_request(Word size) {
  if (requests_++ == restart_at_) restart_peak();
  requested_ += static_cast<Bytes>(size);
  live_at_requests_ += live_;
}

void Meter::restart_peak(std::int64_t after_requests) {
  restart_at_ = after_requests > 0 ? requests_ + after_requests : -1;
  floor_ = peak_ = live_;
  ++peak_number_;
}

/// When it is full, every two points become one.
void Meter::extend_timeline() {
  constexpr std::size_t most_points = 128;
  if (timeline_.empty() || requests_ > std::ssize(timeline_) * requests_in_point_) {
    if (timeline_.size() == most_points) {
      for (std::size_t i = 0; i < most_points / 2; ++i) {
        const Bytes peak = std::max(timeline_[2 * i].peak, timeline_[2 * i + 1].peak);
        (timeline_[i] = timeline_[2 * i + 1]).peak = peak;
      }
      timeline_.resize(most_points / 2);
      requests_in_point_ *= 2;
    }
    timeline_.emplace_back();
  }
  timeline_.back() = {.event = requests_,
                      .peak = std::max(timeline_.back().peak, live_),
                      .live = live_,
                      .high_water = std::max(high_water(), live_)};
}

void Meter::charge(BlockCharge charge, int sign) {
  if (charge.site == support::no_index) return;
  if (charge.site >= sites_.size()) sites_.resize(charge.site + 1);
  Site& site = sites_[charge.site];
  if (std::exchange(site.peak_number, peak_number_) != peak_number_) site.at_peak = site.live;
  site.live.bytes += sign * Bytes{charge.bytes};
  site.live.blocks += sign;
  live_ += sign * Bytes{charge.bytes};
  if (requests_in_point_ != 0) extend_timeline();
  if (live_ <= peak_) return;
  peak_ = live_;
  ++peak_number_;
}

std::vector<Share> Meter::live_shares() const {
  std::vector<Share> shares(sites_.size());
  std::ranges::transform(sites_, shares.begin(), &Site::live);
  return shares;
}

std::vector<Share> Meter::peak_shares() const {
  std::vector<Share> shares(sites_.size());
  std::ranges::transform(sites_, shares.begin(), [&](const Site& site) {
    return site.peak_number == peak_number_ ? site.at_peak : site.live;
  });
  return shares;
}

}  // namespace memcontract::apps
