#include "checker/trace/labels.hpp"

namespace memcontract::trace {
namespace {

constexpr std::size_t label_window = 16384;

}  // namespace

void LabelWindow::take(const Event& event, const TraceInfo& trace) {
  if (trace.types.empty()) {
    if (event.kind != Event::Kind::label) next_.take(event, trace);
    return;
  }
  // What the trace says of its heaps is about to change.
  if (event.kind == Event::Kind::start) flush(trace);

  const Key key(event.heap, event.address);
  if (event.kind == Event::Kind::label) {
    const auto block = support::take_out(untyped_, key);
    if (block && *block >= passed_) held_[*block % label_window].type = event.type;
    return;
  }
  if (event.kind == Event::Kind::allocate && event.type == 0) {
    if (untyped_.size() >= 2 * label_window) {
      for (auto block = untyped_.begin(); block != untyped_.end();)
        block = block->second < passed_ ? untyped_.erase(block) : std::next(block);
    }
    untyped_[key] = taken_;
  } else if (event.kind == Event::Kind::free) {
    untyped_.erase(key);
  } else if (event.kind == Event::Kind::resize) {
    if (const auto block = support::take_out(untyped_, Key(event.heap, event.old_address)))
      untyped_[key] = *block;
  }
  if (held_.size() < label_window) held_.emplace_back();
  if (taken_ - passed_ == label_window) next_.take(held_[passed_++ % label_window], trace);
  held_[taken_++ % label_window] = event;
}

void LabelWindow::flush(const TraceInfo& trace) {
  while (passed_ < taken_) next_.take(held_[passed_++ % label_window], trace);
  untyped_.clear();
}

}  // namespace memcontract::trace
