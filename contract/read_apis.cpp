// The keys that name functions: `apis`, `stack` and `calls`. At most one entry of `apis` or `stack` applies
// to a function.
#include <algorithm>
#include <tuple>

#include "contract/names.hpp"
#include "contract/sections.hpp"
#include "contract/values.hpp"

namespace memcontract::contract {

std::vector<ApiPromise> read_functions(const yaml::Value& node, std::string_view what) {
  std::vector<ApiPromise> apis;
  for (const auto& [key, value] : node.entries("a map of functions, such as {\"timer_*\": {}}")) {
    ApiPromise& api =
        apis.emplace_back(ApiPromise{.key = key->text("a function's name"), .position = key->position});
    if (value->kind == yaml::Value::Kind::scalar) {
      api.budget = read_size(*value);
      continue;
    }
    check_keys(*value, what, {"budget"});
    if (const auto* budget = value->find("budget")) api.budget = read_size(*budget);
  }
  return apis;
}

const ApiPromise* promise_for(const std::vector<ApiPromise>& promises, std::string_view function) {
  const auto rank = [&](const ApiPromise& promise) {
    return std::tuple(name_matches(promise.key, function), promise.key == function, promise.key.size());
  };
  const auto best = std::ranges::max_element(promises, {}, rank);
  return best != promises.end() && std::get<0>(rank(*best)) ? &*best : nullptr;
}

std::vector<CallTargets> read_calls(const yaml::Value& node) {
  std::vector<CallTargets> calls;
  for (const auto& [key, value] : node.entries("a map of functions, such as {dispatch: [\"on_*\"]}")) {
    // An entry left unfinished must not read as "its calls allocate nothing".
    if (value->kind == yaml::Value::Kind::nothing)
      key->fail("list the functions that it can call, or write [] for none");
    calls.push_back({key->text("a function's name"), read_texts(*value, "a function's name"), key->position});
  }
  return calls;
}

}  // namespace memcontract::contract
