// The keys that name functions: `apis`, `api_list`, `api_headers`, `stack` and `calls`. At most one entry of
// `apis` or `stack` applies to a function.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <set>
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

void read_api_list(const yaml::Value& node, FileText file, std::vector<ApiPromise>& apis) {
  constexpr std::size_t most_names = 10'000;
  constexpr std::string_view blanks = " \t";
  const auto is_of_name = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_:~$*").find(static_cast<char>(c)) != std::string_view::npos;
  };
  const Source source = decode_source(std::move(file.bytes), file.name, "list of APIs");
  const std::vector<ApiPromise> written = apis;
  std::set<std::string> names;
  for (int number = 1; number <= std::ssize(source.lines); ++number) {
    std::string name = source.lines[number - 1].substr(0, source.lines[number - 1].find('#'));
    name.erase(name.find_last_not_of(blanks) + 1);
    if (name.empty()) continue;
    const Position position{number, static_cast<int>(name.find_first_not_of(blanks)) + 1};
    name.erase(0, position.column - 1);
    if (!std::ranges::all_of(name, is_of_name))
      source.fail(position, "expected one function's name on each line, found " + in_quotes(name));
    if (!names.insert(name).second) continue;
    if (names.size() > most_names)
      source.fail(position, fmt::format("a list of APIs is limited to {} names", most_names));
    // A name outranks a pattern, so it has to carry the budget that the pattern gives it.
    const ApiPromise* promise = promise_for(written, name);
    if (promise == nullptr)
      apis.push_back({.key = name, .position = node.position});
    else if (promise->key != name)
      apis.push_back({.key = name, .budget = promise->budget, .position = promise->position});
  }
  if (names.empty()) node.fail(in_quotes(node.scalar) + " names no function");
}

std::vector<PathPattern> read_api_headers(const yaml::Value& node) {
  std::vector<PathPattern> patterns;
  for (const yaml::Value* item : node.items())
    patterns.push_back({item->text("a header's path, or a pattern"), item->position});
  return patterns;
}

std::vector<std::string> Contract::api_header_patterns() const {
  std::vector<std::string> patterns;
  patterns.reserve(api_headers.size());
  for (const PathPattern& entry : api_headers) patterns.push_back(entry.pattern);
  return patterns;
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
