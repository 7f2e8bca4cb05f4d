// The generated header is force-included, into assembler files too, so it holds nothing but macros. Of the
// contract's text only identifiers and escaped release names reach it, sorted: an edit that changes no budget
// rebuilds nothing.
#include "contract/header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "checker/support/error.hpp"
#include "checker/support/watch.hpp"
#include "contract/libraries.hpp"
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

std::string definitions(const TypePromise& type, const Target& target,
                        const std::vector<std::string>& generations) {
  return fmt::format(
             "#define MEMCONTRACT_BUDGET_{0} {1}\n#define MEMCONTRACT_CAPPED_{0} 1\n"
             "#define MEMCONTRACT_PROMISE_{0}(generation, otherwise) {2}\n",
             type.key, *type.budget, promise_expression(type, target, generations)) +
         (type.pad == Pad::in_struct ? fmt::format("#define MEMCONTRACT_PADDED_{} 1\n", type.key) : "");
}

/// Empty if the target gives the key no budget.
std::string definitions(const std::string& key, const Target& target, const Contract& contract) {
  const auto type = std::ranges::find(target.types, key, &TypePromise::key);
  return type != target.types.end() && type->budget ? definitions(*type, target, contract.generations) : "";
}

std::string undefinitions(const std::string& key) {
  return fmt::format(
      "#undef MEMCONTRACT_BUDGET_{0}\n#undef MEMCONTRACT_CAPPED_{0}\n#undef MEMCONTRACT_PROMISE_{0}\n"
      "#undef MEMCONTRACT_PADDED_{0}\n",
      key);
}

std::string header_for(const Target& target, const Contract& contract) {
  std::map<std::string, const TypePromise*> budgeted;
  for (const TypePromise& type : target.types) {
    if (type.budget && is_identifier(type.key)) budgeted[type.key] = &type;
  }
  for (const std::string& key : keys_with_own_header(contract)) {
    if (is_alike_in_all_targets(contract, key)) budgeted.erase(key);
  }
  std::string text(header_preamble);
  for (std::size_t i = 0; i < contract.generations.size(); ++i)
    text += fmt::format("#define MEMCONTRACT_GENERATION_{} {}\n", contract.generations[i], i);
  for (const auto& [key, type] : budgeted) {
    text += fmt::format("\n#ifndef MEMCONTRACT_PLAIN_{}\n{}#endif\n", key,
                        definitions(*type, target, contract.generations));
  }
  return text;
}

}  // namespace

std::filesystem::path padding_folder(const Contract& contract) {
  return contract.root / contract.file.filename().replace_extension(".padding");
}

std::filesystem::path own_header_file(const Contract& contract, const std::string& key) {
  return padding_folder(contract) / (key + ".h");
}

std::set<std::string> keys_with_own_header(const Contract& contract) {
  std::set<std::string> keys;
  std::error_code missing;
  for (const std::filesystem::path& file :
       std::filesystem::directory_iterator(support::watched_listing(padding_folder(contract)), missing)) {
    if (file.extension() == ".h" && is_identifier(file.stem().native())) keys.insert(file.stem());
  }
  return keys;
}

bool is_alike_in_all_targets(const Contract& contract, const std::string& key) {
  const std::string first = definitions(key, contract.targets.front(), contract);
  return std::ranges::all_of(
      contract.targets, [&](const Target& target) { return definitions(key, target, contract) == first; });
}

std::string own_header(const Contract& contract, const std::string& key) {
  std::string head =
      "/* Written by `memcontract pad`. Edit the contract, and run `memcontract pad --write`. */\n"
      "#include \"shared/enabled.h\"\n";
  const std::string budget = definitions(key, contract.targets.front(), contract);
  if (budget.empty() || !is_alike_in_all_targets(contract, key)) return head;
  return fmt::format("{}#if defined(MEMCONTRACT_ENABLED) && !defined(MEMCONTRACT_PLAIN_{})\n{}{}#endif\n",
                     head, key, undefinitions(key), budget);
}

std::map<std::filesystem::path, std::string> shared_padding_files(const Contract& contract,
                                                                  int pointer_size) {
  const std::filesystem::path folder = padding_folder(contract) / "shared";
  return {{folder / "memcontract.h", std::string(macros_header())},
          {folder / "enabled.h",
           fmt::format("/* Written by `memcontract pad`. A build for another processor, or one that defines\n"
                       " * MEMCONTRACT_UNPADDED, gets plain structs. */\n"
                       "#include \"memcontract.h\"\n"
                       "#if defined(__SIZEOF_POINTER__) && __SIZEOF_POINTER__ == {} && "
                       "!defined(MEMCONTRACT_UNPADDED)\n#define MEMCONTRACT_ENABLED 1\n#endif\n",
                       pointer_size)}};
}

std::vector<std::string> overriding_macros(const std::map<std::string, Bytes>& budgets) {
  std::vector<std::string> macros;
  for (const auto& [key, budget] : budgets) {
    macros.push_back(fmt::format("MEMCONTRACT_PLAIN_{}=1", key));
    if (budget == 0) continue;
    macros.insert(macros.end(),
                  {fmt::format("MEMCONTRACT_BUDGET_{}={}", key, budget),
                   fmt::format("MEMCONTRACT_CAPPED_{}=1", key), fmt::format("MEMCONTRACT_PADDED_{}=1", key),
                   fmt::format("MEMCONTRACT_PROMISE_{}(generation,otherwise)={}u", key, budget)});
  }
  return macros;
}

std::string generate_header(const Contract& contract, std::string_view target) {
  const std::vector<const Target*> targets = select_targets(contract, target);
  std::string header = header_for(*targets.front(), contract);
  for (const Target* other : targets) {
    if (header_for(*other, contract) == header) continue;
    throw InputError(
        fmt::format("{}: targets '{}' and '{}' differ in budgets or padding; pick one with --target",
                    contract.file.string(), targets.front()->name, other->name));
  }
  return header + grants_text(contract.reserve);
}

}  // namespace memcontract::contract
