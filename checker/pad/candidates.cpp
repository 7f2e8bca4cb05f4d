#include "checker/pad/candidates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "checker/code/allocators.hpp"
#include "checker/diff/fields.hpp"
#include "contract/platform.hpp"

namespace memcontract::pad {
namespace {

/// The position of a parameter that the function gives to one that frees it, from 1; or 0.
int freed_parameter(const code::Program& program, const code::Symbol& function,
                    const std::map<std::string, int>& frees) {
  for (support::Index call = 0; call < function.instructions.size(); ++call) {
    const support::Index callee =
        function.instructions[call].op == code::Op::call ? function.direct_callee(call) : support::no_index;
    const auto freeing = callee == support::no_index ? frees.end() : frees.find(program.symbols[callee].name);
    if (freeing == frees.end() || freeing->second > std::ssize(function.arguments(call))) continue;
    const code::Instruction& block = function.instructions[function.arguments(call)[freeing->second - 1]];
    if (block.op == code::Op::parameter) return static_cast<int>(block.value) + 1;
  }
  return 0;
}

/// Those that take or give back a block of the size that they are told.
std::set<std::string> heap_functions(const contract::Contract& contract, const model::Snapshot& build) {
  std::set<std::string> names = {"operator new", "operator new[]", "operator delete", "operator delete[]"};
  std::map<std::string, int> frees;
  for (const contract::Allocator& allocator : contract::known_allocators(contract)) {
    names.insert(allocator.name.substr(allocator.name.rfind('.') + 1));
    if (allocator.frees != 0) frees[allocator.name] = allocator.frees;
  }
  for (const Allocation& site : build.allocations) {
    if (!site.via.empty() && !site.type.empty()) names.insert(site.via);
  }
  const code::Program program = build.code->program();
  for (std::size_t known = 0; std::exchange(known, frees.size()) != frees.size();) {
    for (const code::Symbol& function : program.symbols) {
      if (const int freed = freed_parameter(program, function, frees)) frees.emplace(function.name, freed);
    }
  }
  for (const auto& [name, position] : frees) names.insert(name);
  return names;
}

std::string harm_of(const extract::RecordUse& use) {
  using Kind = extract::RecordUse::Kind;
  const std::string place = fmt::format("{}:{}", use.file, use.line);
  if (use.kind == Kind::positional_initialiser) return place + " initialises it by position, and not by name";
  if (use.kind == Kind::array)
    return fmt::format("it is an element of the array '{}' ({})", use.subject, place);
  return fmt::format("{} gives its size to {}, which is no allocator", place,
                     use.subject.empty() ? "a function pointer" : use.subject + "()");
}

bool is_before_other_fields(const Type& holder, const model::Field& field) {
  return std::ranges::any_of(holder.fields, [&](const model::Field& other) {
    return &other != &field && other.offset_bits >= field.offset_bits + field.size_bits;
  });
}

}  // namespace

Candidates::Candidates(const Sizes& sizes, const contract::Contract& contract,
                       const extract::RecordsInSource& declarations,
                       const std::function<bool(const std::string&)>& may_edit)
    : sizes_(sizes), cells_(check::pool_cells(contract, sizes.build.snapshot())) {
  for (const extract::Declaration& declaration : declarations.records) {
    declarations_.emplace(declaration.name, &declaration);
    const auto is_allocated = [&](const Type* type) { return !sizes.sites(*type).empty(); };
    if (!editable_.contains(declaration.file) &&
        std::ranges::any_of(sizes.build.types_called(declaration.name), is_allocated))
      editable_[declaration.file] = may_edit(declaration.file);
  }
  const std::set<std::string> harmless = heap_functions(contract, sizes.build.snapshot());
  for (const extract::RecordUse& use : declarations.uses) {
    if (use.kind == extract::RecordUse::Kind::passed_size && harmless.contains(use.subject)) continue;
    harmful_uses_.try_emplace(use.record, harm_of(use));
  }
}

const extract::Declaration* Candidates::declaration_of(const Type& type) const {
  const auto [first, last] = declarations_.equal_range(type.name);
  // C and C++ files that share a header see one declaration, and the stricter word holds.
  const auto is_elsewhere = [&, first = first](const auto& entry) {
    return entry.second->file != first->second->file;
  };
  if (first == last || std::any_of(first, last, is_elsewhere)) return nullptr;
  const auto refused =
      std::find_if(first, last, [](const auto& entry) { return !entry.second->obstacle.empty(); });
  return (refused == last ? first : refused)->second;
}

std::string Candidates::why_sites_fix_size(const Type& type) const {
  for (const Allocation* site : sizes_.build.sites(type)) {
    for (const model::TypeUse& use : site->uses) {
      if (use.type != type.ref() || (use.fixed == 0 && use.per_item == 0)) continue;
      const std::string place = fmt::format("{}:{}", site->file, site->line);
      if (const auto cell = cells_.find(site->allocator); cell != cells_.end())
        return fmt::format("it lies in a cell of {}(), which holds {}", site->allocator,
                           support::bytes_text(cell->second.size));
      if (use.per_item != 0) return place + " allocates an array of it";
      if (use.fixed > 1) return place + " allocates several of it in one block";
      if (use.fixed < 0) return place + " subtracts its size from a request";
      if (!use.member.empty() && (type.tail() == nullptr || type.tail()->name != use.member))
        return fmt::format("{} allocates it only as far as '{}'", place, use.member);
    }
  }
  return {};
}

std::string Candidates::why_size_is_fixed(const Type& type) const {
  const check::Promised promised = sizes_.build.promised(type);
  if (promised.frozen) return "the contract freezes it";
  if (type.padding || promised.is_padded_at_allocation()) return "it is padded already, by hand";
  if (std::string why = why_sites_fix_size(type); !why.empty()) return why;
  const auto use = harmful_uses_.find(type.name);
  return use == harmful_uses_.end() ? "" : use->second;
}

std::string Candidates::why_holders_fix_size(const Type& type) const {
  for (const Type* member : sizes_.enlarged_by(type)) {
    for (const Type* holder : sizes_.holders(*member)) {
      for (const model::Field& field : holder->fields) {
        if (sizes_.held_type(field) != member) continue;
        if (field.element_size != 0) return fmt::format("'{}' holds an array of it", holder->name);
        if (is_before_other_fields(*holder, field))
          return fmt::format("'{}' holds it before other fields, which would move", holder->name);
      }
      if (const std::string why = why_size_is_fixed(*holder); !why.empty())
        return fmt::format("'{}' holds it, and must keep its size: {}", holder->name, why);
    }
  }
  return {};
}

std::string Candidates::obstacle(const Type& type) const {
  const check::Build& build = sizes_.build;
  if (build.promised(type).internal || sizes_.sites(type).empty()) {
    if (type.padding || build.promised(type).is_padded_at_allocation()) return why_size_is_fixed(type);
    const bool is_paid_by_no_app =
        build.promised(type).internal || (!build.sites(type).empty() && build.paid_sites(type).empty());
    return is_paid_by_no_app ? "no app pays for it" : "it is no heap block";
  }
  if (std::string why = why_size_is_fixed(type); !why.empty()) return why;
  if (std::string why = why_holders_fix_size(type); !why.empty()) return why;
  if (!type.certified) return "the compiler did not confirm its layout";
  if (type.tail() == nullptr && diff::tail_of(build.snapshot(), type).field != nullptr)
    return "its last member has a flexible tail";
  if (build.types_called(type.name).size() > 1) return "several types or layouts have its name";
  const extract::Declaration* declaration = declaration_of(type);
  if (declaration == nullptr) return "the project's sources have no one declaration of that name";
  if (declaration->key.empty() && !editable_.at(declaration->file))
    return "its file is generated, or lies outside the repository";
  return declaration->obstacle;
}

bool Candidates::fits_budgets(const Type& type, const Sizing& sizing) const {
  return std::ranges::all_of(sizes_.enlarged_by(type), [&](const Type* each) {
    const auto planned = sizing.budgets.find(each);
    const std::optional<Bytes> budget =
        planned != sizing.budgets.end() ? planned->second : sizes_.build.promised(*each).budget();
    return !budget || sizes_.size(*each, sizing) <= *budget;
  });
}

}  // namespace memcontract::pad
