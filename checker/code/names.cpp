#include "checker/code/names.hpp"

#include <algorithm>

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

}  // namespace memcontract::code
