#include "checker/code/names.hpp"

#include <algorithm>

#include <algorithm>
#include <cctype>

namespace memcontract::code {

std::string without_template_arguments(std::string_view name) {
  const std::size_t end = std::min(name.find("operator"), name.size());
  std::string plain;
  int depth = 0;
  for (const char letter : name.substr(0, end)) {
    depth += letter == '<' ? 1 : 0;
    if (depth == 0) plain += letter;
    depth -= letter == '>' && depth > 0 ? 1 : 0;
  }
  return plain.append(name.substr(end));
}

bool name_has(const Symbol& function, std::initializer_list<std::string_view> words) {
  std::string name = function.name;
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return std::ranges::any_of(words,
                             [&](std::string_view word) { return name.find(word) != std::string::npos; });
}

}  // namespace memcontract::code
