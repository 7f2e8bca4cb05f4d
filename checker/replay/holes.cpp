#include "checker/replay/holes.hpp"

#include <algorithm>

namespace memcontract::replay {

Span Holes::lowest(Bytes size) const {
  for (const Run& run : runs_) {
    if (run.largest >= size)
      return *std::ranges::find_if(run.spans, [&](Span span) { return span.size >= size; });
  }
  return {};
}

Span Holes::highest(Bytes size) const {
  const auto run =
      std::find_if(runs_.rbegin(), runs_.rend(), [&](const Run& r) { return r.largest >= size; });
  if (run == runs_.rend()) return {};
  return *std::find_if(run->spans.rbegin(), run->spans.rend(), [&](Span span) { return span.size >= size; });
}

std::optional<Holes::Place> Holes::at_or_below(Bytes address) const {
  const auto run =
      std::ranges::upper_bound(runs_, address, {}, [](const Run& r) { return r.spans.front().start; });
  if (run == runs_.begin()) return std::nullopt;
  const std::vector<Span>& spans = run[-1].spans;
  return Place{static_cast<std::size_t>(run - runs_.begin() - 1),
               static_cast<std::size_t>(std::ranges::upper_bound(spans, address, {}, &Span::start) -
                                        spans.begin() - 1)};
}

Span Holes::span_at_or_below(Bytes address) const {
  const auto place = at_or_below(address);
  return place ? runs_[place->run].spans[place->index] : Span{};
}

Span Holes::starting_at(Bytes address) const {
  const Span span = span_at_or_below(address);
  return span.start == address ? span : Span{};
}

Span Holes::ending_at(Bytes address) const {
  const Span span = span_at_or_below(address - 1);
  return span.end() == address ? span : Span{};
}

void Holes::measure(Run& run) {
  run.largest = std::ranges::max(run.spans, {}, &Span::size).size;
}

void Holes::add(Span span) {
  constexpr std::ptrdiff_t longest_run = 32;
  if (span.size <= 0) return;
  if (const Span next = starting_at(span.end()); next.size != 0) {
    take(next);
    span.size += next.size;
  }
  if (runs_.empty()) return runs_.push_back({{span}, span.size});
  const auto place = at_or_below(span.start);
  const auto run = runs_.begin() + static_cast<std::ptrdiff_t>(place ? place->run : 0);
  const auto after = run->spans.begin() + static_cast<std::ptrdiff_t>(place ? place->index + 1 : 0);
  if (place && after[-1].end() == span.start) {
    after[-1].size += span.size;
    run->largest = std::max(run->largest, after[-1].size);
    return;
  }
  run->spans.insert(after, span);
  run->largest = std::max(run->largest, span.size);
  if (std::ssize(run->spans) <= longest_run) return;
  Run upper = {{run->spans.begin() + longest_run / 2, run->spans.end()}};
  run->spans.resize(longest_run / 2);
  measure(*run);
  measure(upper);
  runs_.insert(run + 1, std::move(upper));
}

void Holes::take(Span part) {
  const Place place = at_or_below(part.start).value_or(Place{});
  Run& run = runs_[place.run];
  Span& hole = run.spans[place.index];
  const bool was_largest = hole.size == run.largest;
  if (hole.start == part.start) hole.start += part.size;
  hole.size -= part.size;
  if (hole.size == 0) run.spans.erase(run.spans.begin() + static_cast<std::ptrdiff_t>(place.index));
  if (run.spans.empty()) {
    runs_.erase(runs_.begin() + static_cast<std::ptrdiff_t>(place.run));
  } else if (was_largest) {
    measure(run);
  }
}

}  // namespace memcontract::replay
