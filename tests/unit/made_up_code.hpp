// Programs made in code, for the parts that compare them. The tests in e2e have clang make real ones.
#pragma once

#include <array>

#include "checker/code/analysis.hpp"
#include "checker/code/encoding.hpp"
#include "checker/code/footprints.hpp"
#include "contract/platform.hpp"
#include "tests/unit/made_up.hpp"

namespace memcontract::made_up {

/// `malloc(fixed + per_item * n)`, or with `objects`, `malloc(objects * sizeof(T))` for the first type.
struct Request {
  std::uint64_t fixed = 0;
  std::uint64_t per_item = 0;
  std::uint64_t objects = 0;
};

/// `void name(size_t n)`, with one request on each line.
struct Function {
  std::string name;
  std::vector<Request> requests;
  std::uint16_t source_digest = 0;
};

inline code::Symbol symbol_of(const Function& function) {
  using code::Op;
  code::Symbol symbol = {.linkage = code::Linkage::external,
                         .link_name = function.name,
                         .name = function.name,
                         .file = "a.c",
                         .line = 1,
                         .parameters = {{.name = "n"}},
                         .source_digest = function.source_digest};
  support::Index line = 1;
  const auto add = [&](Op op, std::uint64_t value, const std::vector<support::Index>& operands = {}) {
    symbol.instructions.push_back({.op = op,
                                   .bits = static_cast<std::uint8_t>(op == Op::leave ? 0 : 32),
                                   .is_pointer = op == Op::call,
                                   .line = line,
                                   .first_operand = static_cast<support::Index>(symbol.operand_list.size()),
                                   .operand_count = static_cast<support::Index>(operands.size()),
                                   .value = value});
    symbol.operand_list.insert(symbol.operand_list.end(), operands.begin(), operands.end());
    return static_cast<support::Index>(symbol.instructions.size() - 1);
  };
  const support::Index length = add(Op::parameter, 0);
  const support::Index allocator = add(Op::address, 0);
  std::vector<std::array<support::Index, 3>> parts;
  parts.reserve(function.requests.size());
  for (const auto& [fixed, per_item, objects] : function.requests) {
    parts.push_back({add(Op::constant, fixed), add(Op::constant, objects > 0 ? objects : per_item),
                     objects > 0 ? add(Op::type_size, 0) : length});
  }
  symbol.blocks = {{.first = static_cast<support::Index>(symbol.instructions.size())}};
  for (const auto& [fixed, factor, item] : parts) {
    ++line;
    add(Op::call, 0, {allocator, add(Op::add, 0, {fixed, add(Op::multiply, 0, {item, factor})})});
  }
  add(Op::leave, 0);
  return symbol;
}

inline model::Snapshot compiled(const std::vector<Function>& functions,
                                const std::vector<std::string>& apis = {},
                                const std::vector<model::Type>& types = {}) {
  code::Program program = {.symbols = {{.link_name = "malloc", .name = "malloc"}}};
  std::ranges::transform(functions, std::back_inserter(program.symbols), symbol_of);
  for (const model::Type& type : types)
    program.sizes.push_back({.type = type.ref(), .value = type.size, .certified = true});
  code::validate(program);
  code::Analysis analysis(program, {}, contract::known_allocators({}), {});
  model::Snapshot snapshot = snapshot_of(types);
  for (const code::Site& site : analysis.sites.all)
    std::ranges::copy(site.listed, std::back_inserter(snapshot.allocations));
  code::Footprints footprints = code::find_footprints(analysis.evaluator, analysis.sites, apis, {});
  snapshot.apis = std::move(footprints.apis);
  snapshot.footprints = std::move(footprints.all);
  snapshot.coverage.apis = apis;
  snapshot.code = {.digest = support::digest_of(code::encode(program)),
                   .privacy = 0,
                   .program = [program] { return program; },
                   .library = code::encode({})};
  return snapshot;
}

}  // namespace memcontract::made_up
