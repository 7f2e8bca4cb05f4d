#include "checker/extract/code/program.hpp"

#include <algorithm>

namespace memcontract {

void Program::NameIndex::finish() {
  std::ranges::sort(entries_);
}

std::vector<CodeRef> Program::NameIndex::find(std::string_view name) const {
  std::vector<CodeRef> refs;
  for (const auto& [digest, ref] :
       std::ranges::equal_range(entries_, digest_of(name), {}, &std::pair<Digest, CodeRef>::first)) {
    refs.push_back(ref);
  }
  return refs;
}

Program::Program(std::vector<const UnitCode*> units, TypeFinder find_type)
    : units_(std::move(units)), find_type_(std::move(find_type)) {
  for (Index u = 0; u < units_.size(); ++u) {
    const UnitCode& code = *units_[u];
    const auto add = [&](NameIndex& index, const auto& list, auto name) {
      for (Index i = 0; i < list.size(); ++i) index.add(code.name(list[i].*name), {u, i});
    };
    add(functions_, code.functions, &FunctionCode::symbol);
    add(calls_, code.calls, &CallSite::symbol);
    add(stored_sizes_, code.stored_sizes, &StoredSize::place);
    add(stored_functions_, code.stored_functions, &StoredFunction::symbol);
  }
  for (NameIndex* index : {&functions_, &calls_, &stored_sizes_, &stored_functions_}) index->finish();
}

std::vector<CodeRef> Program::definitions(Index unit, std::string_view symbol) const {
  std::vector<CodeRef> found = functions_.find(symbol);
  const auto own = std::ranges::find(found, unit, &CodeRef::unit);
  if (own != found.end() && function(*own).local) return {*own};
  std::erase_if(found, [&](CodeRef ref) { return function(ref).local; });
  return found;
}

std::vector<CodeRef> Program::calls_of(std::string_view symbol) const {
  return calls_.find(symbol);
}

std::vector<CodeRef> Program::indirect_calls_of(std::string_view symbol) const {
  std::vector<CodeRef> calls;
  for (const CodeRef store : stored_functions_.find(symbol)) {
    const UnitCode& code = unit(store.unit);
    for (const CodeRef ref : calls_.find(code.name(code.stored_functions[store.index].place))) {
      if (call(ref).indirect) calls.push_back(ref);
    }
  }
  std::ranges::sort(calls);
  calls.erase(std::unique(calls.begin(), calls.end()), calls.end());
  return calls;
}

std::vector<CodeRef> Program::callers(CodeRef callee) const {
  const std::string_view symbol = unit(callee.unit).name(function(callee).symbol);
  std::vector<Index> shadowing;  // files with a function of their own by that name
  for (const CodeRef ref : functions_.find(symbol)) {
    if (function(ref).local) shadowing.push_back(ref.unit);
  }
  std::vector<CodeRef> calls = calls_.find(symbol);
  std::erase_if(calls, [&](CodeRef ref) {
    return function(callee).local ? ref.unit != callee.unit : std::ranges::binary_search(shadowing, ref.unit);
  });
  for (const CodeRef ref : indirect_calls_of(symbol)) calls.push_back(ref);
  return calls;
}

}  // namespace memcontract
