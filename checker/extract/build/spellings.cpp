#include "checker/extract/build/spellings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

namespace memcontract::extract {
namespace {

using TypesByName = std::map<std::string_view, const model::Type*>;

/// Undoes the naming that Type::name describes.
std::string source_spelling(const model::Type& type, const TypesByName& types) {
  const std::string& name = type.name;
  const auto dot = name.rfind('.');
  const auto outer =
      dot == std::string::npos ? types.end() : types.find(std::string_view(name).substr(0, dot));
  if (outer != types.end()) {
    const std::string member = name.substr(dot + 1);
    const auto field = std::ranges::find(outer->second->fields, member, &model::Field::name);
    std::string steps;
    for (const char c : field == outer->second->fields.end() ? "" : field->type) {
      if (c == '*' || c == '[') steps += "[0]";
    }
    return fmt::format("__typeof__((({} *)0)->{}{})", source_spelling(*outer->second, types), member, steps);
  }
  if (name.starts_with('*')) return fmt::format("__typeof__((*({} *)0)[0])", name.substr(1));
  if (name.starts_with("typeof(")) return "__typeof__" + name.substr(name.find('('));
  return std::ranges::count(type.aliases, name) > 0 ? name
                                                    : std::string(model::kind_name(type.kind)) + ' ' + name;
}

/// As `std::function<main()::<lambda()> >` does.
bool names_what_has_no_name(const std::string& spelling) {
  return std::ranges::any_of(std::array{"<lambda(", "<unnamed", "(lambda at", "(unnamed ", "(anonymous "},
                             [&](const char* mark) { return spelling.find(mark) != std::string::npos; });
}

}  // namespace

Words spellings_to_mark(const DebugTypes& found) {
  TypesByName types;
  for (const auto& [type, system] : found.types.all()) {
    if (!system && type.function.empty()) types.emplace(type.name, &type);
  }
  Words spellings = found.spellings;
  for (const auto& [name, type] : types) {
    if (type->align_derived) spellings.push_back(source_spelling(*type, types));
  }
  std::erase_if(spellings, names_what_has_no_name);
  return spellings;
}

}  // namespace memcontract::extract
