#include "checker/code/own_allocators.hpp"

#include <algorithm>
#include <regex>
#include <set>
#include <utility>

#include "checker/code/size_forms.hpp"
#include "checker/code/unlisted.hpp"
#include "contract/source.hpp"

namespace memcontract::code {
namespace {

using support::Index;

/// A function and one of its parameters, from 0.
using ParameterRef = std::pair<Index, std::size_t>;

bool has_word(const Symbol& function, const std::regex& words) {
  return std::regex_search(name_as_action(function.name), words);
}

const std::regex& allocating_word() {
  static const std::regex word("(z|m|c|re)?alloc(ate)?(?!at)");
  return word;
}

const std::regex& freeing_word() {
  static const std::regex word("free|dealloc(ate)?|release");
  return word;
}

bool is_named_as_allocator(const Symbol& function) {
  return has_word(function, allocating_word()) && !has_word(function, freeing_word());
}

bool is_record(const std::string& pointee) {
  return !pointee.empty() && pointee != "void";
}

/// Whether a function may write a pointer through a parameter, from 0. One that writes only numbers there
/// gives a count or a status, and no block.
bool may_output_pointer(const Symbol& function, std::size_t parameter) {
  if (!function.is_read() || function.parameters[parameter].pointee.ends_with('*')) return true;
  // Nothing says where a `char**` points, so its uses have to.
  return std::ranges::any_of(function.instructions, [&](const Instruction& x) {
    const std::span<const Index> operands = function.operands(x);
    if (x.op == Op::call) return std::ranges::count(operands, parameter) > 0;
    if (x.op != Op::store || operands[0] != parameter) return false;
    const Instruction& stored = function.instructions[based_address(function, operands[1]).base];
    return stored.is_pointer || stored.op == Op::address;
  });
}

/// The parameter that a size is made of, if it still counts bytes: it may be rounded, or have a header added.
std::optional<std::size_t> forwarded_parameter(Evaluator& evaluator, Term size, Index function) {
  std::set<std::size_t> parameters;
  walk({size}, [&](Term part) {
    if (part->is(Source::parameter) && !part->is_pointer) parameters.insert(part->value);
    return part->has(Source::parameter) && !part->is(Source::load) && part->bits > 1;
  });
  const auto counts_bytes = [](const model::Allocation& form) { return form.known && form.per_item == 1; };
  const bool is_in_units = size->is(Op::divide) || size->is(Op::signed_divide) || size->is(Op::shift_right);
  if (parameters.size() != 1 || is_in_units ||
      std::ranges::none_of(describe_size(evaluator, size, function), counts_bytes))
    return std::nullopt;
  return *parameters.begin();
}

class OwnAllocatorFinder {
 public:
  OwnAllocatorFinder(Evaluator& evaluator, const Sites& sites)
      : evaluator_(evaluator), graph_(evaluator.graph), program_(evaluator.program) {
    for (const Site& site : sites.all) {
      if (depends_on_integer_parameter(site.size)) wrappers_.insert(site.call.symbol);
    }
  }

  std::vector<OwnAllocator> run() {
    std::map<Index, OwnAllocator> found;
    for (Index function = 0; function < program_.symbols.size(); ++function) {
      if (auto own = describe(function)) found.emplace(function, std::move(*own));
    }
    std::set<Index> outer;
    for (const auto& [function, own] : found) {
      if (own.evidence == OwnAllocator::Evidence::name_or_code)
        outer.merge(inflow({function, own.allocator.size - 1}).wrappers);
    }
    std::vector<OwnAllocator> innermost;
    for (auto& [function, own] : found) {
      const bool is_listed =
          std::ranges::any_of(innermost, [&, &name = own.allocator.name](const OwnAllocator& other) {
            return other.allocator.name == name;
          });
      if (outer.contains(function) || is_listed) continue;
      own.frees = frees_of(function);
      innermost.push_back(std::move(own));
    }
    std::ranges::stable_sort(innermost, std::greater{}, &OwnAllocator::types);
    return innermost;
  }

 private:
  /// What callers pass in a parameter, through any wrappers.
  struct Inflow {
    std::set<model::TypeRef> types;
    bool has_whole_type = false;  ///< a size is part of the sum, and does not only bear on it
    std::set<Index> wrappers;
  };

  [[nodiscard]] std::vector<CodeRef> direct_calls(Index function) const {
    std::vector<CodeRef> calls = graph_.callers(function);
    std::erase_if(calls, [&](CodeRef call) {
      const Symbol& caller = program_.symbols[call.symbol];
      return !caller.is_read() || caller.direct_callee(call.instruction) != function;
    });
    return calls;
  }

  /// Whether it is only ever called on behalf of known allocators, whose requests already count.
  [[nodiscard]] bool is_part_of_known(Index function, int depth = 4) const {
    const Symbol& symbol = program_.symbols[function];
    if (graph_.roots.of_function(symbol, symbol.parameters.size()) != nullptr) return true;
    const std::vector<CodeRef>& callers = graph_.callers(function);
    return depth > 0 && !callers.empty() && std::ranges::all_of(callers, [&](CodeRef call) {
             return is_part_of_known(call.symbol, depth - 1);
           });
  }

  Inflow inflow(ParameterRef start) {
    constexpr std::size_t most_wrappers = 64;
    Inflow found;
    std::set<ParameterRef> seen = {start};
    for (std::vector<ParameterRef> pending = {start}; !pending.empty();) {
      const auto [function, position] = pending.back();
      pending.pop_back();
      for (const CodeRef call : direct_calls(function)) {
        const TermList arguments = evaluator_.arguments(call);
        if (position >= arguments.size()) continue;
        for (const model::Allocation& form : describe_size(evaluator_, arguments[position], call.symbol)) {
          for (const model::TypeUse& use : form.uses) found.types.insert(use.type);
          found.has_whole_type = found.has_whole_type || (form.known && !form.type.empty());
        }
        const auto parameter = forwarded_parameter(evaluator_, arguments[position], call.symbol);
        if (!parameter || call.symbol == start.first || seen.size() > most_wrappers) continue;
        found.wrappers.insert(call.symbol);
        if (seen.emplace(call.symbol, *parameter).second) pending.emplace_back(call.symbol, *parameter);
      }
    }
    return found;
  }

  /// The positions, from 1, of a function's integers and of its pointers that are to no record.
  struct Arguments {
    std::vector<int> integers;
    std::vector<int> plain_pointers;
    std::vector<int> locals;  ///< the addresses of the caller's variables
  };

  /// A function without source shows its parameters only at a call.
  [[nodiscard]] Arguments arguments_of(Index function) const {
    const Symbol& callee = program_.symbols[function];
    const std::vector<CodeRef> calls = direct_calls(function);
    Arguments sorted;
    const std::size_t count =
        callee.is_read() || calls.empty()
            ? callee.parameters.size()
            : program_.symbols[calls.front().symbol].arguments(calls.front().instruction).size();
    for (std::size_t position = 0; position < count; ++position) {
      const auto is_given = [&](const auto& test) {
        return std::ranges::any_of(calls, [&](CodeRef call) {
          const Symbol& caller = program_.symbols[call.symbol];
          const auto given = caller.arguments(call.instruction);
          return position < given.size() && test(caller.instructions[given[position]]);
        });
      };
      const bool is_local = is_given([](const Instruction& x) { return x.op == Op::stack_slot; });
      const bool is_pointer = callee.is_read() ? callee.instructions[position].is_pointer
                                               : is_local || is_given([](const Instruction& x) {
                                                   return x.is_pointer || x.op == Op::address;
                                                 });
      const int number = static_cast<int>(position) + 1;
      if (!is_pointer) sorted.integers.push_back(number);
      if (is_local) sorted.locals.push_back(number);
      if (is_pointer && (!callee.is_read() || !is_record(callee.parameters[position].pointee)))
        sorted.plain_pointers.push_back(number);
    }
    return sorted;
  }

  /// Whether it counts its size against a variable of its own, as a bump allocator does.
  bool keeps_count(Index function, int size) {
    const Symbol& symbol = program_.symbols[function];
    const auto is_size = [&](Term part) {
      return part->is(Source::parameter) && std::cmp_equal(part->value + 1, size);
    };
    return symbol.is_read() && std::ranges::any_of(symbol.instructions, [&](const Instruction& x) {
             if (x.op != Op::store) return false;
             const auto operands = symbol.operands(x);
             if (symbol.instructions[based_address(symbol, operands[0]).base].op != Op::address) return false;
             const Term stored = evaluator_.value({function, operands[1]});
             bool has_size = false;
             walk({stored}, [&](Term part) { return !(has_size = has_size || is_size(part)); });
             return has_size && stored->has(Source::load);
           });
  }

  std::optional<OwnAllocator> describe(Index function) {
    const Symbol& symbol = program_.symbols[function];
    const std::vector<CodeRef> calls = symbol.is_function() ? direct_calls(function) : std::vector<CodeRef>();
    if (calls.empty() || wrappers_.contains(function) || is_record(symbol.returned_record))
      return std::nullopt;
    const bool is_named = is_named_as_allocator(symbol);
    // One that logs or asserts can reach a heap, and yet take its blocks from elsewhere.
    if (!has_allocator_body(symbol) || (!is_named && graph_.effects(function).allocates)) return std::nullopt;
    const bool returns_block =
        std::ranges::any_of(calls, [&](CodeRef call) { return gives_used_pointer(program_, call); });
    if (!returns_block && !is_named) return std::nullopt;
    if (is_part_of_known(function)) return std::nullopt;

    const Arguments arguments = arguments_of(function);
    OwnAllocator own{.allocator = {.name = symbol.name, .size = 0}};
    for (const int position : arguments.integers) {
      const Inflow given = inflow({function, position - 1});
      const std::size_t types = is_named || given.has_whole_type ? given.types.size() : 0;
      if (types > own.types) std::tie(own.types, own.allocator.size) = std::pair(types, position);
    }
    if (own.types == 0 && is_named && returns_block && arguments.integers.size() == 1 &&
        keeps_count(function, arguments.integers.front()))
      own.allocator.size = arguments.integers.front();
    if (own.allocator.size == 0) return std::nullopt;
    add_other_arguments(symbol, arguments, own.allocator);
    if (!returns_block && arguments.locals.size() == 1 &&
        may_output_pointer(symbol, arguments.locals.front() - 1))
      own.allocator.output = arguments.locals.front();
    if (!returns_block && own.allocator.output == 0) return std::nullopt;
    // A cursor in the caller's frame is for scratch memory.
    const bool is_scratch = returns_block && !arguments.locals.empty();
    if (!is_scratch && (is_named || keeps_count(function, own.allocator.size)))
      own.evidence = OwnAllocator::Evidence::name_or_code;
    return own;
  }

  static void add_other_arguments(const Symbol& function, const Arguments& arguments,
                                  contract::Allocator& allocator) {
    const std::string name = contract::lower_case(function.name);
    const auto says = [&](std::string_view word) { return name.find(word) != std::string::npos; };
    if (says("calloc") && arguments.integers.size() >= 2) {
      const bool is_first = arguments.integers.front() == allocator.size;
      allocator.count = is_first ? arguments.integers[1] : arguments.integers[0];
    }
    if (says("realloc") && !arguments.plain_pointers.empty()) {
      allocator.frees = arguments.plain_pointers.back();
      // One that is also told the old size takes the new one last, which the same types reach.
      const auto after = std::ranges::upper_bound(arguments.integers, allocator.size);
      if (after != arguments.integers.end() && *after == allocator.size + 1 && function.is_read() &&
          function.parameters[allocator.size - 1].name.starts_with('o'))
        allocator.size = *after;
    }
  }

  /// The functions whose names differ from the allocator's only in the verb, or that free in its source file.
  std::vector<contract::Allocator> frees_of(Index allocator) {
    const Symbol& own = program_.symbols[allocator];
    const std::string stem = std::regex_replace(contract::lower_case(own.name), allocating_word(), "");
    const auto places_of = [](const Symbol& function) {
      std::set<std::uint64_t> places;
      for (const Instruction& x : function.instructions) {
        if (x.op == Op::store && x.value != 0) places.insert(x.value);
      }
      return places;
    };
    const std::set<std::uint64_t> state = places_of(own);
    std::vector<contract::Allocator> frees;
    for (Index function = 0; function < program_.symbols.size(); ++function) {
      const Symbol& symbol = program_.symbols[function];
      const bool is_near = symbol.file == own.file || symbol.name.starts_with(own.name.substr(0, 2));
      if (!symbol.is_function() || !is_near || !has_word(symbol, freeing_word()) ||
          graph_.roots.named(symbol.name, std::nullopt) != nullptr)
        continue;
      const bool is_namesake =
          std::regex_replace(contract::lower_case(symbol.name), freeing_word(), "") == stem;
      const bool shares_state =
          std::ranges::any_of(places_of(symbol), [&](std::uint64_t place) { return state.contains(place); });
      const std::vector<int> pointers = arguments_of(function).plain_pointers;
      if ((is_namesake || shares_state) && !pointers.empty())
        frees.push_back({.name = symbol.name, .size = 0, .frees = pointers.back()});
    }
    return frees;
  }

  Evaluator& evaluator_;
  const CallGraph& graph_;
  const Program& program_;
  std::set<Index> wrappers_;  ///< of known allocators
};

}  // namespace

std::vector<OwnAllocator> find_own_allocators(Evaluator& evaluator, const Sites& sites) {
  return OwnAllocatorFinder(evaluator, sites).run();
}

}  // namespace memcontract::code
