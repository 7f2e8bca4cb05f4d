// The generated header is force-included, into assembler files too, so it holds nothing but macros. Of the
// contract's text only identifiers and escaped release names reach it, sorted: an edit that changes no budget
// rebuilds nothing.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "checker/support/error.hpp"
#include "contract/contract.hpp"
#include "contract/names.hpp"

namespace memcontract::contract {
namespace {

constexpr std::string_view header_preamble =
    "/* Written by `memcontract header`. Edit the contract, not this file.\n"
    " * Give it to every file of the firmware with -include. */\n"
    "#define MEMCONTRACT_GENERATED 1\n";

/// The body of a macro of `generation` and `otherwise`. A number that is none of the target's generations
/// counts as its newest.
std::string promise_expression(const TypePromise& type, const Target& target,
                               const std::vector<std::string>& numbered) {
  if (type.generations.empty()) return fmt::format("{}u", *type.budget);
  std::vector<std::string> sizes;
  for (const std::string& name : target.generations) {
    const auto promise = type.generations.find(name);
    sizes.push_back(promise == type.generations.end() ? "(otherwise)" : fmt::format("{}u", promise->second));
  }
  while (sizes.size() > 1 && sizes.back() == sizes[sizes.size() - 2]) sizes.pop_back();
  std::string text = "(";
  for (std::size_t i = 0; i + 1 < sizes.size(); ++i)
    text += fmt::format("(generation) == {} ? {} : ",
                        std::ranges::find(numbered, target.generations[i]) - numbered.begin(), sizes[i]);
  return text + sizes.back() + ")";
}

std::string grants_text(const Reserve& reserve) {
  if (!reserve.is_set()) return {};
  std::string text =
      fmt::format("\n#define MEMCONTRACT_RESERVE {}u\n#define MEMCONTRACT_GRANTS(each)", reserve.total);
  for (const auto& [release, grant] : reserve.grants) {
    std::string name;
    for (const unsigned char c : release) {
      const bool plain = std::isalnum(c) != 0 || c == '.' || c == '-' || c == '_' || c == '+';
      name += plain ? std::string(1, static_cast<char>(c)) : fmt::format("\\{:03o}", c);
    }
    text += fmt::format(" \\\n  each(\"{}\", {}u)", name, grant.bytes);
  }
  return text + '\n';
}

std::string header_for(const Target& target, const std::vector<std::string>& generations) {
  std::map<std::string_view, const TypePromise*> budgeted;
  for (const TypePromise& type : target.types) {
    if (type.budget && is_identifier(type.key)) budgeted[type.key] = &type;
  }
  std::string text(header_preamble);
  for (std::size_t i = 0; i < generations.size(); ++i)
    text += fmt::format("#define MEMCONTRACT_GENERATION_{} {}\n", generations[i], i);
  for (const auto& [key, type] : budgeted) {
    text += fmt::format(
        "\n#ifndef MEMCONTRACT_PLAIN_{0}\n#define MEMCONTRACT_BUDGET_{0} {1}\n#define MEMCONTRACT_CAPPED_{0} "
        "1\n",
        key, *type->budget);
    text += fmt::format("#define MEMCONTRACT_PROMISE_{}(generation, otherwise) {}\n", key,
                        promise_expression(*type, target, generations));
    if (type->pad == Pad::in_struct) text += fmt::format("#define MEMCONTRACT_PADDED_{} 1\n", key);
    text += "#endif\n";
  }
  return text;
}

}  // namespace

std::string generate_header(const Contract& contract, std::string_view target) {
  const std::vector<const Target*> targets = select_targets(contract, target);
  std::string header = header_for(*targets.front(), contract.generations);
  for (const Target* other : targets) {
    if (header_for(*other, contract.generations) == header) continue;
    throw InputError(
        fmt::format("{}: targets '{}' and '{}' differ in budgets or padding; pick one with --target",
                    contract.file.string(), targets.front()->name, other->name));
  }
  return header + grants_text(contract.reserve);
}

}  // namespace memcontract::contract
