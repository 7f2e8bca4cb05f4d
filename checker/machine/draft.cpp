#include "checker/machine/draft.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <ranges>
#include <string_view>

namespace memcontract::machine {
namespace {

using support::Index;
using support::no_index;

std::string_view fields_of(Kind kind) {
#define MEMCONTRACT_STEP(name, fields) std::string_view(fields),
  static constexpr std::array all = {MEMCONTRACT_STEPS(MEMCONTRACT_STEP)};
#undef MEMCONTRACT_STEP
  return all[static_cast<std::size_t>(kind)];
}

/// `roles` are letters of MEMCONTRACT_STEPS.
template <class Visit>
void for_fields(Step& step, std::string_view roles, const Visit& visit) {
  const std::array fields = {&step.a, &step.b, &step.c, &step.d};
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (roles.find(fields_of(step.kind)[i]) != std::string_view::npos) visit(*fields[i]);
  }
}

bool is_switch(const Step& step) {
  return step.kind == Kind::switch_table || step.kind == Kind::switch_search;
}

class Assembler {
 public:
  explicit Assembler(Draft draft) : draft_(std::move(draft)), reads_(draft_.constants.size()) {}

  Routine run() {
    if (draft_.is_traced) {
      for (const std::optional<Word>& constant : draft_.constants)
        routine_.registers.push_back(constant.value_or(0));
    } else {
      drop_unused_steps();
      if (!draft_.returns_twice)
        std::ranges::for_each(draft_.blocks, [&](std::vector<Step>& block) { drop_moves(block); });
      give_registers();
    }
    join_blocks();
    routine_.parameter_count = draft_.parameter_count;
    return std::move(routine_);
  }

 private:
  void drop_unused_steps() {
    const auto count_reads = [&](std::vector<Step>& block) {
      for (Step& step : block) for_fields(step, "r", [&](Index value) { ++reads_[value]; });
    };
    const auto drop = [&](std::vector<Step>& block) {
      std::vector<Step> kept;
      for (Step& step : std::views::reverse(block)) {
        if (fields_of(step.kind)[0] == 'v' && reads_[step.a] == 0) {
          for_fields(step, "r", [&](Index value) { --reads_[value]; });
        } else {
          kept.push_back(step);
        }
      }
      block.assign(kept.rbegin(), kept.rend());
    };
    count_reads(draft_.prologue);
    std::ranges::for_each(draft_.blocks, count_reads);
    std::ranges::for_each(std::views::reverse(draft_.blocks), drop);
    drop(draft_.prologue);
  }

  /// A value that is only moved on is made where it goes, if that register is not used in between.
  void drop_moves(std::vector<Step>& block) {
    if (block.back().kind != Kind::jump) return;
    std::map<Index, std::size_t> made_at;
    std::map<Index, std::size_t> used_at;
    std::vector<Step> kept;
    for (Step& step : block) {
      const auto maker =
          step.kind == Kind::move && reads_[step.b] == 1 ? made_at.find(step.b) : made_at.end();
      if (maker != made_at.end() && used_at[step.a] <= maker->second) {
        kept[maker->second].a = step.a;
        continue;
      }
      for_fields(step, "rvw", [&](Index value) { used_at[value] = kept.size(); });
      for_fields(step, "vw", [&](Index value) { made_at[value] = kept.size(); });
      kept.push_back(step);
    }
    block = std::move(kept);
  }

  /// Whether each value lives within one pass through one block.
  std::vector<bool> find_local_values() {
    std::vector<bool> is_local(reads_.size(), !draft_.returns_twice);
    std::vector<Index> made_in(reads_.size(), no_index);
    for (Index block = 0; block < draft_.blocks.size(); ++block) {
      for (Step& step : draft_.blocks[block]) {
        for_fields(step, "r",
                   [&](Index value) { is_local[value] = is_local[value] && made_in[value] == block; });
        for_fields(step, "vw", [&](Index value) {
          is_local[value] = is_local[value] && std::exchange(made_in[value], block) == no_index;
        });
      }
    }
    for (Step& step : draft_.prologue) for_fields(step, "rvw", [&](Index value) { is_local[value] = false; });
    return is_local;
  }

  /// All blocks share the registers of their local values, which keeps the call of an interpreter in the
  /// cache.
  void give_registers() {
    std::vector<Word>& registers = routine_.registers;
    registers.resize(std::max(draft_.parameter_count, direct_arguments));
    const auto add_register = [&](Word initial) {
      registers.push_back(initial);
      return static_cast<Index>(registers.size() - 1);
    };
    const std::vector<bool> is_local = find_local_values();
    std::vector<Index> given(reads_.size(), no_index);
    for (Index parameter = 0; parameter < draft_.parameter_count; ++parameter) given[parameter] = parameter;
    std::map<Word, Index> of_constant;
    std::vector<Index> shared;
    const auto rename = [&](std::vector<Step>& block) {
      std::size_t shared_taken = 0;
      const auto register_for = [&](Index value) {
        if (const std::optional<Word> constant = draft_.constants[value]) {
          const auto [entry, is_new] = of_constant.try_emplace(*constant);
          return is_new ? entry->second = add_register(*constant) : entry->second;
        }
        if (!is_local[value]) return add_register(0);
        if (shared_taken == shared.size()) shared.push_back(add_register(0));
        return shared[shared_taken++];
      };
      for (Step& step : block) {
        for_fields(step, "rvw", [&](Index& value) {
          if (given[value] == no_index) given[value] = register_for(value);
          value = given[value];
        });
      }
    };
    rename(draft_.prologue);
    std::ranges::for_each(draft_.blocks, rename);
  }

  /// A block keeps at least one step, so that it can be watched.
  static void shorten_jump(std::vector<Step>& block, Index next_block) {
    if (block.size() < 2 || block.back().kind != Kind::jump) return;
    const Index target = block.back().c;
    Step& before = block.end()[-2];
    if (target != next_block && before.kind != Kind::move) return;
    if (target != next_block) before = {.kind = Kind::move_jump, .a = before.a, .b = before.b, .c = target};
    block.pop_back();
  }

  void join_blocks() {
    std::vector<Step>& steps = routine_.steps = std::move(draft_.prologue);
    for (Index block = 0; block < draft_.blocks.size(); ++block) {
      routine_.block_steps.push_back(steps.size());
      shorten_jump(draft_.blocks[block], block + 1);
      steps.insert(steps.end(), draft_.blocks[block].begin(), draft_.blocks[block].end());
    }
    routine_.switches = std::move(draft_.switches);
    std::size_t since_charged = 0;
    for (Index position = 0; position < steps.size(); ++position) {
      Step& step = steps[position];
      const auto link = [&](Index& target) { target = routine_.block_steps[target] - position; };
      for_fields(step, "t", link);
      if (is_switch(step)) std::ranges::for_each(routine_.switches[step.c].targets, link);
      if (!draft_.is_traced || step.kind == Kind::trace) ++since_charged;
      const bool calls = step.kind == Kind::call || step.kind == Kind::call_pointer;
      const bool leads_elsewhere = step.kind >= Kind::jump || (calls && !draft_.is_traced);
      if (!leads_elsewhere) continue;
      if (since_charged > std::numeric_limits<std::uint16_t>::max())
        throw Stop("has a block of more than 65,535 steps");
      step.cost = std::exchange(since_charged, 0);
    }
  }

  Draft draft_;
  std::vector<Index> reads_;  ///< by value
  Routine routine_;
};

}  // namespace

Routine assemble(Draft draft) {
  return Assembler(std::move(draft)).run();
}

}  // namespace memcontract::machine
