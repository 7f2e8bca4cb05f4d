#include "checker/check/advice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "contract/waivers_file.hpp"

namespace memcontract::check {
namespace {

std::string budget_text(const TypePromise& promise) {
  std::vector<std::string> sizes;
  sizes.reserve(promise.generations.size());
  for (const auto& [generation, size] : promise.generations)
    sizes.push_back(fmt::format("{}: {}", contract::yaml_text(generation), size));
  return sizes.empty() ? std::to_string(*promise.budget) : fmt::format("{{{}}}", fmt::join(sizes, ", "));
}

}  // namespace

void shorten(std::vector<Remark>& remarks) {
  constexpr std::size_t most = 8;
  if (remarks.size() <= most + 1) return;
  const std::size_t left_out = remarks.size() - most;
  remarks.resize(most);
  remarks.push_back({.message = fmt::format("and {} more", left_out)});
}

std::string first_few(const std::vector<std::string>& names, std::size_t most) {
  const std::string shown =
      fmt::format("{}", fmt::join(std::span(names).first(std::min(most, names.size())), ", "));
  return names.size() > most ? fmt::format("{} and {} more", shown, names.size() - most) : shown;
}

std::string freeze_again_advice(const std::string& release) {
  return fmt::format("freeze it again from its tag: `memcontract baseline {} --git TAG --force`", release);
}

std::string type_entry(const TypePromise& promise) {
  std::vector<std::string> keys;
  if (promise.type != promise.key) keys.push_back("type: " + contract::yaml_text(promise.type));
  if (!promise.file.empty()) keys.push_back("file: " + contract::yaml_text(promise.file));
  if (promise.budget) keys.push_back("budget: " + budget_text(promise));
  if (promise.pad != Pad::none)
    keys.emplace_back(promise.pad == Pad::in_struct ? "pad: struct" : "pad: allocation");
  if (promise.frozen) keys.emplace_back("frozen: true");
  if (promise.internal) keys.emplace_back("tier: internal");
  if (!promise.was.empty()) keys.push_back(fmt::format("was: [{:?}]", fmt::join(promise.was, ", ")));
  return fmt::format("{}: {{{}}}", contract::yaml_text(promise.key), fmt::join(keys, ", "));
}

std::string callee_text(const model::UnlistedAllocation& call) {
  return call.allocator.empty() ? "an indirect call" : call.allocator + "()";
}

std::string allocator_entry(const model::UnlistedAllocation& call) {
  if (call.allocator.empty()) return fmt::format("types: {{{}: {{}}}}", contract::yaml_text(call.type.name));
  return fmt::format("allocators: {{{}: {{size: {}}}}}", contract::yaml_text(call.allocator), call.argument);
}

std::string c_name(const TypePromise& promise, const Type& type) {
  const bool is_typedef = std::ranges::count(type.aliases, promise.type) != 0;
  return (is_typedef ? "" : std::string(model::kind_name(type.kind)) + " ") + promise.type;
}

std::string grant_lines(const contract::Reserve& reserve, const std::string& release, Bytes grant) {
  std::vector<std::string> grants = {fmt::format("{:?}: {}", release, grant)};
  for (const auto& [other, given] : reserve.grants) {
    if (other != release) grants.push_back(fmt::format("{:?}: {}", other, given.bytes));
  }
  return fmt::format(
      "`reserve: {{total: {}, grants: {{{}}}}}`, with MEMCONTRACT_GRANT() added to the heap of apps built "
      "for that release",
      std::max(reserve.total, grant), fmt::join(grants, ", "));
}

std::string grant_help(const contract::Reserve& reserve, const std::string& release, Bytes own,
                       Bytes for_all) {
  const Bytes grant = std::max(own, for_all);
  return fmt::format(
      "it takes a grant of at least {} bytes{}: {}; with `fit: true`, a check finds one that is enough", own,
      grant > own ? fmt::format(" ({} for every app)", grant) : "", grant_lines(reserve, release, grant));
}

}  // namespace memcontract::check
