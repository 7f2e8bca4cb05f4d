#include "checker/setup/bindings.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "contract/names.hpp"

namespace memcontract::setup {
namespace {

using code::Instruction;
using code::Op;
using code::Symbol;
using support::Index;

/// A union or a vector table mixes two or three types of function, and is still the firmware's own affair.
constexpr std::size_t fewest_exported_signatures = 5;

/// The addresses and parameters that a value may be. Arithmetic is looked through, since Espruino packs the
/// offset of a binding's name into its address.
std::set<Index> origins_of(const Symbol& symbol, Index value) {
  std::set<Index> seen = {value};
  for (std::vector<Index> pending = {value}; !pending.empty();) {
    const Instruction& x = symbol.instructions[pending.back()];
    pending.pop_back();
    if (!code::is_arithmetic(x.op) && x.op != Op::select && x.op != Op::phi) continue;
    const std::span<const Index> operands = symbol.operands(x);
    for (std::size_t position = 0; position < operands.size(); ++position) {
      const bool is_condition = x.op == Op::select && position == 0;
      if (!is_condition && !code::is_block_operand(x.op, position) && seen.insert(operands[position]).second)
        pending.push_back(operands[position]);
    }
  }
  std::erase_if(seen, [&](Index at) {
    return symbol.instructions[at].op != Op::address && symbol.instructions[at].op != Op::parameter;
  });
  return seen;
}

class BindingFinder {
 public:
  BindingFinder(const code::Program& program, const std::vector<contract::Platform>& platforms,
                const std::function<bool(const std::string&)>& is_own)
      : program_(program), is_own_(is_own) {
    for (const contract::Platform& platform : platforms)
      binders_.insert(binders_.end(), platform.bindings.begin(), platform.bindings.end());
  }

  std::vector<Binding> run() {
    if (!binders_.empty()) follow_to_engine();
    for (const Symbol& symbol : program_.symbols) {
      const bool is_virtual_table = symbol.link_name.starts_with("_ZT");
      if (!symbol.computed.empty() && !is_virtual_table && is_own_(symbol.file)) read_table(symbol);
    }
    std::vector<Binding> bindings;
    bindings.reserve(found_.size());
    for (const auto& [function, evidence] : found_) bindings.push_back({function, evidence});
    return bindings;
  }

 private:
  [[nodiscard]] bool is_binder(const std::string& name) const {
    return std::ranges::any_of(
        binders_, [&](const std::string& pattern) { return contract::name_matches(pattern, name); });
  }

  void add(Index function, Binding::Evidence evidence) {
    Binding::Evidence& best = found_.try_emplace(function, evidence).first->second;
    best = std::min(best, evidence);
  }

  /// Notes the functions that a value of `owner` may be, and the parameters through which its callers bind.
  void bind(Index owner, Index value) {
    const Symbol& symbol = program_.symbols[owner];
    for (const Index origin : origins_of(symbol, value)) {
      const Instruction& x = symbol.instructions[origin];
      if (x.op == Op::parameter && x.is_pointer) passed_on_.emplace(owner, x.value);
      if (x.op == Op::address && program_.symbols[x.value].is_function() && is_own_(symbol.file))
        add(static_cast<Index>(x.value), Binding::Evidence::engine);
    }
  }

  /// Firmware wraps the engine's calls in its own, so this repeats until no wrapper is new.
  void follow_to_engine() {
    std::vector<bool> binds(program_.symbols.size());
    for (Index i = 0; i < binds.size(); ++i) binds[i] = is_binder(program_.symbols[i].name);
    std::vector<bool> holds_bindings(program_.places.size());
    for (Index i = 0; i < holds_bindings.size(); ++i) holds_bindings[i] = is_binder(program_.places[i].name);
    const auto visit = [&](Index owner, Index at) {
      const Symbol& symbol = program_.symbols[owner];
      const Instruction& x = symbol.instructions[at];
      if (x.op == Op::store && holds_bindings[x.value]) bind(owner, symbol.operands(x)[1]);
      const Index callee = x.op == Op::call ? symbol.direct_callee(at) : support::no_index;
      if (callee == support::no_index) return;
      const std::span<const Index> arguments = symbol.arguments(at);
      for (std::size_t position = 0; position < arguments.size(); ++position) {
        if (binds[callee] || passed_on_.contains({callee, position})) bind(owner, arguments[position]);
      }
    };
    for (bool has_new_wrapper = true; has_new_wrapper;) {
      const std::size_t wrappers = passed_on_.size();
      for (Index owner = 0; owner < program_.symbols.size(); ++owner) {
        for (Index at = 0; at < program_.symbols[owner].instructions.size(); ++at) visit(owner, at);
      }
      has_new_wrapper = passed_on_.size() > wrappers;
    }
  }

  void read_table(const Symbol& table) {
    std::map<Index, std::vector<Index>> columns;  // by field, the functions in it
    std::size_t names = 0;
    for (const code::ComputedValue& entry : table.computed) {
      for (const Index origin : origins_of(table, entry.instruction)) {
        const auto target = static_cast<Index>(table.instructions[origin].value);
        if (program_.symbols[target].is_function()) columns[entry.place].push_back(target);
        if (program_.symbols[target].is_literal) ++names;
      }
    }
    for (const auto& [place, functions] : columns) {
      std::set<std::uint32_t> signatures;
      for (const Index function : functions) signatures.insert(program_.symbols[function].signature);
      const auto add_all = [&, &all = functions](Binding::Evidence evidence) {
        for (const Index function : all) add(function, evidence);
      };
      if (is_binder(program_.places[place].name)) add_all(Binding::Evidence::engine);
      // A console's commands differ in their arguments too, but it is the firmware that looks them up.
      if (functions.size() > 1 && names >= functions.size()) {
        add_all(Binding::Evidence::named_table);
      } else if (place != 0 && signatures.size() >= fewest_exported_signatures) {
        add_all(Binding::Evidence::export_table);
      }
    }
  }

  const code::Program& program_;
  const std::function<bool(const std::string&)>& is_own_;
  std::vector<std::string> binders_;
  std::set<std::pair<Index, std::size_t>> passed_on_;  ///< a function, and a parameter that reaches a binder
  std::map<Index, Binding::Evidence> found_;
};

}  // namespace

std::vector<Binding> find_bindings(const code::Program& program,
                                   const std::vector<contract::Platform>& platforms,
                                   const std::function<bool(const std::string& file)>& is_own) {
  return BindingFinder(program, platforms, is_own).run();
}

}  // namespace memcontract::setup
