#include "checker/trace/events.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace memcontract::trace {

void TraceInfo::add_problem(const std::string& text) {
  constexpr std::size_t most_problems = 16;
  if (problems.size() < most_problems && std::ranges::find(problems, text) == problems.end()) {
    problems.push_back(text);
  }
}

std::string TraceInfo::type_name(std::uint16_t type) const {
  if (type == 0) return {};
  const auto found = types.find(type);
  return found == types.end() ? fmt::format("type {}", type) : found->second;
}

std::int64_t TraceInfo::nanoseconds(std::uint64_t ticks) const {
  if (ticks_per_second == 0) return 0;
  constexpr long double latest = 1ULL << 55;  // over a year, and what a baseline can hold
  return static_cast<std::int64_t>(std::min(ticks * 1e9L / ticks_per_second, latest));
}

}  // namespace memcontract::trace
