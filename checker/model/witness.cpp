#include "checker/model/witness.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace memcontract::model {
namespace {

std::string value_text(const NamedValue& value) {
  return value.text.empty() ? std::to_string(value.value) : value.text;
}

std::string call_text(const WitnessCall& call) {
  std::vector<std::string> arguments;
  arguments.reserve(call.arguments.size());
  for (const NamedValue& argument : call.arguments)
    arguments.push_back(argument.text == argument.name ? argument.name
                                                       : argument.name + '=' + value_text(argument));
  return fmt::format("{}({})", call.function, fmt::join(arguments, ", "));
}

}  // namespace

std::string calls_text(const Witness& witness) {
  constexpr std::ptrdiff_t most_written_out = 3;
  std::vector<std::string> parts;
  for (auto first = witness.calls.begin(); first != witness.calls.end();) {
    const auto end = std::find_if(first, witness.calls.end(),
                                  [&](const auto& call) { return call.function != first->function; });
    const std::ptrdiff_t count = end - first;
    if (count > 1 && std::count(first, end, *first) == count) {
      parts.push_back(fmt::format("{} {} times", call_text(*first), count));
    } else if (count > most_written_out) {
      parts.push_back(fmt::format("{} calls from {} to {}", count, call_text(*first), call_text(end[-1])));
    } else {
      std::transform(first, end, std::back_inserter(parts), call_text);
    }
    first = end;
  }
  return fmt::format("{}", fmt::join(parts, ", then "));
}

std::string inputs_text(const Witness& witness) {
  constexpr std::size_t most_shown = 4;
  std::vector<std::string> parts;
  for (const NamedValue& input : witness.inputs) {
    if (parts.size() < most_shown) parts.push_back(input.name + " is " + value_text(input));
  }
  if (witness.inputs.size() > most_shown) parts.emplace_back("so on");
  return parts.empty() ? "" : fmt::format(" when {}", fmt::join(parts, " and "));
}

}  // namespace memcontract::model
