#include "checker/replay/script.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "checker/support/error.hpp"
#include "checker/support/flat_map.hpp"
#include "checker/trace/reader.hpp"

namespace memcontract::replay {
namespace {

class ScriptWriter final : public trace::EventSink {
 public:
  explicit ScriptWriter(std::string name) : script_{std::move(name)} {}

  void take(const trace::Event& event, const trace::TraceInfo& trace) override {
    using Kind = trace::Event::Kind;
    Heap& heap = heaps_[event.heap];
    if (event.kind == Kind::start) {
      for (Heap& each : heaps_) restart(each);
    } else if (event.kind == Kind::pools_flushed) {
      add(heap, {ScriptStep::Kind::flush_pools});
    } else if (event.kind == Kind::free) {
      if (const auto block = take_block(heap, event.address)) {
        add(heap, {.kind = ScriptStep::Kind::free, .slot = block->slot});
        heap.spare_slots.push_back(block->slot);
      }
    } else if (event.kind == Kind::allocate || event.kind == Kind::resize || event.kind == Kind::failed) {
      request(heap, event, trace);
    }
  }

  Script finish(const trace::TraceInfo& trace, const heap::Programs& programs) {
    script_.problems = trace.problems;
    if (contradicted_)
      script_.problems.emplace_back("it frees a block that is not live, or allocates one that is");
    const heap::SiteNamer name_site = heap::site_namer(trace, programs);
    script_.origins.resize(origins_.size());
    for (const auto& [key, index] : origins_) {
      if (key.first != 0) script_.origins[index].type = trace.type_name(key.first);
      if (key.second != 0) name_site(key.second, script_.origins[index]);
    }
    for (std::size_t i = 0; i < heaps_.size(); ++i) {
      heaps_[i].script.heap = trace.heaps[i];
      if (heaps_[i].script.slots > 0) script_.heaps.push_back(std::move(heaps_[i].script));
    }
    if (script_.heaps.empty() && script_.problems.empty())
      script_.problems.emplace_back("it has no allocation");
    return std::move(script_);
  }

 private:
  struct Live {
    std::uint32_t slot = 0;
    std::uint16_t type = 0;
  };
  struct Heap {
    HeapScript script;
    support::FlatMap<trace::Address, Live> live;
    std::vector<std::uint32_t> spare_slots;
  };

  void add(Heap& heap, const ScriptStep& step) {
    if (++steps_ > most_script_steps)
      throw InputError(fmt::format("{}: a replay is limited to {} events", script_.name, most_script_steps));
    heap.script.steps.push_back(step);
  }

  void restart(Heap& heap) {
    if (heap.script.steps.empty()) return;
    for (const auto& [address, block] : heap.live) heap.spare_slots.push_back(block.slot);
    heap.live.clear();
    add(heap, {ScriptStep::Kind::restart});
  }

  std::optional<Live> take_block(Heap& heap, trace::Address address) {
    const std::optional<Live> block = support::take_out(heap.live, address);
    contradicted_ = contradicted_ || !block;
    return block;
  }

  void request(Heap& heap, const trace::Event& event, const trace::TraceInfo& trace) {
    constexpr std::uint64_t usual_alignment = 8;
    constexpr std::uint64_t largest = std::numeric_limits<std::uint32_t>::max();
    const std::uint64_t room = std::clamp(event.alignment, usual_alignment, largest) - usual_alignment;
    heap.script.aligned += room > 0 ? 1 : 0;
    ScriptStep step = {.size = static_cast<std::uint32_t>(std::min(event.size + room, largest)),
                       .address = static_cast<std::uint32_t>(event.address)};
    Live block = {0, event.type};
    if (event.kind == trace::Event::Kind::failed) {
      step.kind = ScriptStep::Kind::refused;
      ++heap.script.refused;
    } else if (event.kind == trace::Event::Kind::resize) {
      step.kind = ScriptStep::Kind::resize;
      block = take_block(heap, event.old_address).value_or(block);
    } else if (heap.spare_slots.empty()) {
      block.slot = heap.script.slots++;
    } else {
      block.slot = heap.spare_slots.back();
      heap.spare_slots.pop_back();
    }
    if (step.kind != ScriptStep::Kind::refused && !heap.live.emplace(event.address, block).second)
      contradicted_ = true;
    const auto [origin, added] = origins_.try_emplace({block.type, event.site}, origins_.size());
    if (added) {
      using enum ScriptStep::Pool;
      const std::string type = block.type != 0 ? trace.type_name(block.type) : "";
      pools_.push_back(type == "pool chunk"       ? takes_and_returns
                       : type == "new pool chunk" ? only_returns
                                                  : never);
    }
    step.slot = block.slot;
    step.origin = origin->second;
    step.pool = pools_[step.origin];
    add(heap, step);
  }

  Script script_;
  std::array<Heap, trace::most_heaps> heaps_;
  support::FlatMap<std::pair<std::uint16_t, trace::Address>, std::uint32_t> origins_;
  std::vector<ScriptStep::Pool> pools_;  ///< by origin
  std::size_t steps_ = 0;
  bool contradicted_ = false;
};

}  // namespace

Script read_script(const std::filesystem::path& file, const std::vector<std::filesystem::path>& programs) {
  const std::string name = file == "-" ? "standard input" : file.string();
  ScriptWriter writer(name);
  trace::TraceReader reader(name, writer);
  trace::read_trace_file(file, reader);
  const trace::TraceInfo& trace = reader.finish();
  if (trace.format == trace::TraceInfo::Format::none)
    throw InputError(name + ": it holds no frame of the recorder, and is no mtrace log");
  return writer.finish(trace, heap::open_programs(programs, std::filesystem::current_path()));
}

}  // namespace memcontract::replay
