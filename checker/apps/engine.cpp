#include "checker/apps/engine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "checker/code/linker.hpp"
#include "contract/platform.hpp"

namespace memcontract::apps {
namespace {

using support::Index;
using support::no_index;

constexpr std::string_view driver_prefix = "memcontract_";
constexpr std::string_view wrap_prefix = "memcontract_wrap_";

code::Program link_parts(code::Program firmware, const EngineParts& parts) {
  code::Linker linker(std::move(firmware));
  linker.add(parts.driver);
  linker.add_models(parts.library);
  return linker.finish();
}

/// As the callback does through which an engine reaches malloc(). No site names such a function, since the
/// pointer to it is listed as the allocator.
bool hands_on_size(const code::Symbol& function, Index call, int size_bits) {
  constexpr std::size_t longest_wrapper = 80;
  return function.instructions.size() <= longest_wrapper &&
         std::ranges::any_of(function.arguments(call), [&](Index argument) {
           const code::Instruction& x = function.instructions[argument];
           return x.op == code::Op::parameter && !x.is_pointer && x.bits == size_bits;
         });
}

Index function_named(const code::Program& program, std::string_view name) {
  const auto found = std::ranges::find_if(program.symbols, [&](const code::Symbol& symbol) {
    return symbol.name == name && symbol.is_function() && symbol.is_defined();
  });
  return found == program.symbols.end() ? no_index : static_cast<Index>(found - program.symbols.begin());
}

}  // namespace

std::string with_stand_ins(std::string said, const std::vector<PrivateText>& texts) {
  for (const auto& [text, stand_in] : texts)
    said = contract::with_placeholder_filled(std::move(said), text, stand_in);
  return said;
}

Engine::Engine(code::Program firmware, const EngineParts& parts, const contract::Contract& contract,
               const contract::HeapModel& heap, const std::vector<model::Allocation>& sites)
    : roots_(contract::known_allocators(contract)), heap_(heap) {
  for (const model::Allocation& site : sites) {
    wrappers_.insert(site.via);
    if (!site.type.empty()) site_types_.try_emplace({site.function, site.line}, site.type);
  }
  code::Program program = link_parts(std::move(firmware), parts);
  find_entries(program, contract.engine);
  wrap_functions(program);
  const Entries& own = entries_;
  std::vector<Index> roots = {own.create,   own.evaluate, own.result, own.collect,
                              own.run_jobs, own.engine,   own.start,  own.jobs};
  std::erase(roots, no_index);
  roots.insert(roots.end(), own.constructors.begin(), own.constructors.end());
  try {
    image_.emplace(std::move(program), roots,
                   [&](const code::Symbol& function) { return served_allocator(function) != nullptr; });
  } catch (const machine::Stop& stop) {
    throw EngineError(fmt::format("it {}; run apps with a command of your own", stop.what()));
  }
}

void Engine::find_entries(const code::Program& program, const contract::EngineSettings& settings) {
  const auto of_driver = [&](std::string_view name) {
    return function_named(program, fmt::format("{}{}", driver_prefix, name));
  };
  const auto required = [&](std::string_view name) {
    if (const Index function = of_driver(name); function != no_index) return function;
    throw EngineError(fmt::format(
        "its driver has no {}{}(); <memcontract/driver.h> says what a driver defines", driver_prefix, name));
  };
  const auto of_firmware = [&](std::string_view key, const std::string& name) {
    const Index function = name.empty() ? no_index : function_named(program, name);
    if (function == no_index && !name.empty())
      throw EngineError(fmt::format("it has no source of {}(); correct `engine.{}`", name, key));
    return function;
  };
  entries_.create = required("create");
  entries_.evaluate = required("evaluate");
  entries_.result = required("result");
  entries_.collect = required("collect");
  entries_.run_jobs = of_driver("run_jobs");
  entries_.engine = of_driver("engine");
  entries_.start = of_firmware("start", settings.start);
  entries_.jobs = of_firmware("jobs", settings.jobs);
  // An engine in C has none, and those of the rest of a firmware matter only to its own start.
  if (settings.start.empty() && settings.driver.empty()) return;
  for (Index index = 0; index < program.symbols.size(); ++index) {
    if (program.symbols[index].runs_at_start) entries_.constructors.push_back(index);
  }
}

/// Like a linker's --wrap, but it also reaches static functions, as does any other name that the driver uses.
void Engine::wrap_functions(code::Program& program) {
  const std::string driver_file = program.symbols[entries_.create].file;
  std::unordered_map<std::string_view, Index> statics;
  std::unordered_map<std::string_view, Index> wrapper_of;
  for (Index index = 0; index < program.symbols.size(); ++index) {
    const code::Symbol& symbol = program.symbols[index];
    if (symbol.linkage == code::Linkage::local && !is_added(symbol))
      statics.try_emplace(symbol.link_name, index);
    if (!symbol.link_name.starts_with(wrap_prefix) || !symbol.is_defined()) continue;
    const std::string_view wrapped = std::string_view(symbol.link_name).substr(wrap_prefix.size());
    wrapper_of.emplace(wrapped, index);
    wrappers_.emplace(wrapped);
  }
  for (code::Symbol& symbol : program.symbols) {
    const bool is_of_driver = symbol.file == driver_file;
    const auto& replacements = is_of_driver ? statics : wrapper_of;
    for (code::Instruction& x : symbol.instructions) {
      if (x.op != code::Op::address || (is_of_driver && program.symbols[x.value].is_defined())) continue;
      if (const auto found = replacements.find(program.symbols[x.value].link_name);
          found != replacements.end())
        x.value = found->second;
    }
  }
}

const code::RootAllocator* Engine::served_allocator(const code::Symbol& function) const {
  const bool has_source = function.linkage > code::Linkage::model;
  const code::RootAllocator* root = has_source || function.name.starts_with("operator")
                                        ? roots_.of_function(function, function.parameters.size())
                                        : roots_.named(function.name, std::nullopt);
  if (root == nullptr || contract::is_of_engine(*root)) return nullptr;
  const bool is_of_system = root->origin == code::RootAllocator::Origin::shipped || !root->from.empty();
  return is_of_system || !has_source ? root : nullptr;
}

bool Engine::passes_on(code::CodeRef call) const {
  const code::Symbol& function = symbol(call.symbol);
  if (is_added(function) || function.name.starts_with("std::")) return true;
  if (function.link_name.starts_with(wrap_prefix) ||
      roots_.of_function(function, function.parameters.size()) != nullptr)
    return true;
  return (wrappers_.contains(function.name) ||
          hands_on_size(function, call.instruction, image_->program.pointer_bits)) &&
         place_of(call).type.empty();
}

SitePlace Engine::place_of(code::CodeRef call) const {
  const code::Symbol& function = symbol(call.symbol);
  const auto line = static_cast<int>(function.instructions[call.instruction].line);
  const auto type = site_types_.find({function.name, line});
  return {function.name, function.file, line, type == site_types_.end() ? "" : type->second};
}

std::vector<Index> Engine::reached_by_driver() const {
  std::vector<Index> found = {entries_.create, entries_.evaluate, entries_.collect};
  if (entries_.run_jobs != no_index) found.push_back(entries_.run_jobs);
  std::set<Index> seen(found.begin(), found.end());
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows
  for (std::size_t next = 0; next < found.size(); ++next) {
    if (image_->is_replaced(found[next])) continue;
    for (const code::Instruction& x : symbol(found[next]).instructions) {
      if (x.op == code::Op::address && seen.insert(x.value).second) found.push_back(x.value);
    }
  }
  std::erase_if(found, [&](Index index) { return !symbol(index).is_function(); });
  return found;
}

}  // namespace memcontract::apps
