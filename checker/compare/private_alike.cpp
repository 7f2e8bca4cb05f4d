#include "checker/compare/private_alike.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "checker/code/private_data.hpp"
#include "checker/compare/matching.hpp"

namespace memcontract::compare {
namespace {

using code::DataPart;
using code::Symbol;
using support::Index;

/// Whether `open` would be `withheld`, if the same parts were withheld of it.
bool is_alike(const Symbol& open, const Symbol& withheld) {
  return open.size == withheld.size && std::ranges::all_of(withheld.private_parts, [&](const DataPart& part) {
           const std::size_t end = std::min(open.bytes.find('\0', part.offset), open.bytes.size());
           return !part.is_text || end == part.offset + part.length;
         });
}

void withhold_parts(Symbol& variable, std::vector<DataPart> parts) {
  variable.omitted = 0;
  for (DataPart& part : parts) code::withhold(variable, part);
  variable.private_parts = std::move(parts);
}

void withhold_all(Symbol& variable, std::vector<std::string> files) {
  const auto length = static_cast<Index>(std::min<std::size_t>(variable.bytes.size(), variable.size));
  if (length == 0) return;
  const bool is_text = length < variable.size && variable.bytes.find('\0') == std::string::npos;
  withhold_parts(variable, {{.length = length, .is_text = is_text, .files = std::move(files)}});
}

void open_parts(Symbol& variable, const Symbol& open) {
  for (const DataPart& part : std::exchange(variable.private_parts, {})) {
    for (Index at = part.offset; at < part.offset + part.length; ++at)
      variable.bytes[at] = at < open.bytes.size() ? open.bytes[at] : '\0';
  }
  variable.bytes.erase(variable.bytes.find_last_not_of('\0') + 1);
  variable.omitted = open.omitted;
  if (variable.is_literal) variable.link_name = open.link_name;
}

/// The files of the private literals that a symbol names.
std::vector<std::string> private_files_of_literals(const code::Program& program, const Symbol& user) {
  std::vector<std::string> files;
  for (const code::Instruction& x : user.instructions) {
    if (x.op != code::Op::address || !program.symbols[x.value].is_literal) continue;
    for (const DataPart& part : program.symbols[x.value].private_parts)
      std::ranges::copy(part.files, std::back_inserter(files));
  }
  return files;
}

/// Such as a password that has been changed since, in a function that was edited too.
void withhold_unknown_literals(code::Program& then, const code::Program& now, const Matching& matching,
                               std::set<std::string>& exposed) {
  std::unordered_set<std::string_view> public_names;
  for (const Symbol& symbol : now.symbols) {
    if (symbol.is_literal) public_names.insert(symbol.link_name);
  }
  for (Index user = 0; user < then.symbols.size(); ++user) {
    const Index twin = matching.counterpart(Side::then, user);
    for (const code::Instruction& x : then.symbols[user].instructions) {
      if (x.op != code::Op::address) continue;
      Symbol& used = then.symbols[x.value];
      const bool is_unknown = matching.counterpart(Side::then, x.value) == support::no_index &&
                              !public_names.contains(used.link_name);
      if (!used.is_literal || !used.computed.empty() || !is_unknown) continue;
      withhold_all(used, {then.symbols[user].file});
      if (twin == support::no_index) continue;
      for (std::string& file : private_files_of_literals(now, now.symbols[twin]))
        exposed.insert(std::move(file));
    }
  }
}

/// Strings and keys have few zeros, and tables of numbers many.
void withhold_lost_variables(code::Program& then, const code::Program& now, const Matching& matching) {
  for (Index index = 0; index < then.symbols.size(); ++index) {
    Symbol& was = then.symbols[index];
    const Index twin = matching.counterpart(Side::then, index);
    const bool is_lost = twin == support::no_index ? !was.is_literal : now.symbols[twin].bytes.empty();
    const bool may_be_secret =
        was.bytes.size() >= 4 && 8 * std::ranges::count(was.bytes, '\0') <= std::ssize(was.bytes);
    if (is_lost && may_be_secret && was.private_parts.empty()) withhold_all(was, {was.file});
  }
}

}  // namespace

std::set<std::string> withhold_alike(code::Program& then, const code::Program& now, bool kept_everything) {
  const Matching matching(then, now);
  std::set<std::string> exposed;
  for (Index index = 0; index < then.symbols.size(); ++index) {
    const Index twin = matching.counterpart(Side::then, index);
    if (twin == support::no_index) continue;
    Symbol& was = then.symbols[index];
    const Symbol& is = now.symbols[twin];
    if (was.private_parts.empty() == is.private_parts.empty() || !was.is_defined()) continue;
    if (is.private_parts.empty()) {
      if (is_alike(is, was)) open_parts(was, is);
      continue;
    }
    for (const DataPart& part : is.private_parts) {
      if (part.offset < was.bytes.size()) exposed.insert(part.files.begin(), part.files.end());
    }
    if (is_alike(was, is)) {
      withhold_parts(was, is.private_parts);
    } else {
      withhold_all(was, is.private_parts.front().files);
    }
  }
  if (kept_everything) {
    withhold_unknown_literals(then, now, matching, exposed);
    withhold_lost_variables(then, now, matching);
  }
  code::name_private_literals(then);
  return exposed;
}

}  // namespace memcontract::compare
