#include "checker/compare/scenarios.hpp"

#include <algorithm>

#include "checker/support/sorting.hpp"

namespace memcontract::compare {
namespace {

using code::Op;
using code::limits::runs_of_sequence;

bool is_initialiser(const code::Symbol& function) {
  std::string name = function.name.substr(function.name.rfind(':') + 1);
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  const auto has = [&](const char* word) { return name.find(word) != std::string::npos; };
  return function.is_constructor || (has("init") && !has("deinit") && !has("uninit")) || name == "begin" ||
         name.ends_with("setup");
}

/// How many words two names share: `cbor_array_push` has more to do with `cbor_new_array` than with
/// `cbor_new_map`.
std::ptrdiff_t kinship(std::string_view a, std::string_view b) {
  std::ptrdiff_t shared = 0;
  for (std::size_t start = 0, end = 0; start < a.size(); start = end + 1) {
    end = std::min(a.find_first_of("_:", start), a.size());
    if (end - start > 2 && b.find(a.substr(start, end - start)) != std::string_view::npos) ++shared;
  }
  return shared;
}

/// The record that a function makes and hands out; empty if there is none.
std::string made_record(const code::Symbol& function) {
  if (!function.returned_record.empty()) return function.returned_record;
  for (const code::Parameter& parameter : function.parameters) {
    if (parameter.pointee.ends_with('*')) return parameter.pointee.substr(0, parameter.pointee.size() - 1);
  }
  return "";
}

bool takes(const code::Symbol& function, const std::string& record) {
  return std::ranges::count(function.parameters, record, &code::Parameter::pointee) > 0;
}

}  // namespace

/// Puts calls in a row, each after the calls that make the objects which it needs.
class Scenarios::Builder {
 public:
  /// `choice` picks among the APIs that make the same kind of object.
  Builder(const Scenarios& all, const Entry& subject, std::size_t choice = 0)
      : all_(all), subject_(subject), choice_(choice) {
    if (subject.is_start_up) return;
    for (const Entry* writer : all.writers_for(subject)) {
      const code::Symbol& function = all.symbol(*writer);
      const auto first_record = [](const code::Symbol& own) {
        return own.parameters.empty() ? "" : own.parameters[0].pointee;
      };
      const bool is_of_same_object = first_record(function) == first_record(all.symbol(subject)) &&
                                     all.makers_of(first_record(function)).empty();
      const bool is_of_module = !function.is_constructor && made_record(function).empty() &&
                                all.makers_of(first_record(function)).empty();
      if (is_initialiser(function) && !is_initialiser(all.symbol(subject)) &&
          (is_of_same_object || is_of_module)) {
        add(*writer);
        break;
      }
    }
  }

  Builder& add(const Entry& entry, support::Index arguments = 0) {
    Step step{.function = entry.function, .is_subject = &entry == &subject_, .arguments = arguments};
    std::map<std::string, support::Index> counts;
    for (support::Index i = 0;
         entry.function.now != support::no_index && i < all_.symbol(entry).parameters.size(); ++i) {
      std::string record = all_.symbol(entry).parameters[i].pointee;
      // A function that ends an object may take its address, to clear the pointer.
      if (record.ends_with('*') && !all_.builds_.graph(Side::now).effects(entry.function.now).allocates)
        record.pop_back();
      if (const auto handle = handle_for(record, counts[record]++, entry)) step.handles[i] = *handle;
    }
    scenario_.steps.push_back(std::move(step));
    return *this;
  }

  /// Hands what the last call made to the API that ends such objects. What that leaves behind is the maker's
  /// doing.
  Builder& add_ending(const Entry& ender) {
    forget_handles().handles_[{made_record(all_.symbol(subject_)), 0}] = scenario_.steps.size() - 1;
    add(ender).scenario_.steps.back().is_subject = true;
    return forget_handles();
  }

  /// Later calls get new objects.
  Builder& forget_handles() {
    handles_.clear();
    return *this;
  }
  /// Later calls get new objects, but for their first one.
  Builder& forget_further_handles() {
    std::erase_if(handles_, [&](const auto& entry) { return entry.first != first_handle_; });
    return *this;
  }

  [[nodiscard]] bool has_handles() const { return !handles_.empty(); }
  [[nodiscard]] Trial trial(int most_runs) const { return {scenario_, most_runs}; }

 private:
  std::optional<support::Index> handle_for(const std::string& record, support::Index number,
                                           const Entry& user) {
    if (const auto known = handles_.find({record, number}); known != handles_.end()) return known->second;
    std::vector<const Entry*> makers = all_.makers_of(record);
    std::erase_if(
        makers, [&](const Entry* maker) { return maker == &user || std::ranges::count(making_, maker) > 0; });
    if (makers.empty() || making_.size() > 1) return std::nullopt;
    const bool is_first = making_.empty() && first_handle_.first.empty();
    if (is_first) {
      first_handle_ = {record, number};
      // Those that need such an object themselves stay last.
      const auto plain_end = std::ranges::find_if(
          makers, [&](const Entry* maker) { return takes(all_.symbol(*maker), record); });
      std::ranges::stable_sort(makers.begin(), plain_end, std::greater{}, [&](const Entry* maker) {
        return kinship(all_.symbol(subject_).name, all_.symbol(*maker).name);
      });
    }
    making_.push_back(makers[is_first ? choice_ % makers.size() : 0]);
    add(*making_.back(), number);
    making_.pop_back();
    scenario_.steps.back().is_subject = false;
    return handles_[{record, number}] = scenario_.steps.size() - 1;
  }

  const Scenarios& all_;
  const Entry& subject_;
  std::size_t choice_;
  Scenario scenario_;
  std::map<std::pair<std::string, support::Index>, support::Index> handles_;
  std::pair<std::string, support::Index> first_handle_;
  std::vector<const Entry*> making_;
};

Scenarios::Scenarios(const Builds& builds, const std::vector<Entry>& entries)
    : builds_(builds), entries_(entries) {
  const code::CallGraph& graph = builds.graph(Side::now);
  std::unordered_map<support::Index, Accesses> own;
  for (const Entry& entry : entries) {
    Accesses& all = accesses_.emplace_back();
    if (entry.function.now == support::no_index) continue;
    // No run gets through an interpreter, so it can bring about no state.
    if (graph.effects(entry.function.now).reaches_interpreter) continue;
    const std::vector<support::Index> reached = graph.reach({entry.function.now});
    all.functions = reached.size();
    for (const support::Index function : reached) {
      const auto [known, added] = own.try_emplace(function);
      if (added) known->second = own_accesses(function);
      all.reads.insert(all.reads.end(), known->second.reads.begin(), known->second.reads.end());
      all.writes.insert(all.writes.end(), known->second.writes.begin(), known->second.writes.end());
    }
    support::sort_distinct(all.reads);
    support::sort_distinct(all.writes);
    for (const support::Digest written : all.writes) writers_[written].push_back(accesses_.size() - 1);
    const std::string record = made_record(symbol(entry));
    if (!record.empty() && !record.starts_with("std::") && graph.effects(entry.function.now).allocates)
      makers_[record].push_back(&entry);
  }
  for (auto& [record, makers] : makers_) {
    // One that needs no object of the kind comes first, and then the simplest.
    std::ranges::stable_sort(makers, {}, [&, &made = record](const Entry* maker) {
      const std::vector<code::Parameter>& parameters = symbol(*maker).parameters;
      return std::pair(std::ranges::count(parameters, made, &code::Parameter::pointee),
                       accesses(*maker).functions + parameters.size());
    });
  }
  // A `void *` could be anything, unless just one API hands one out.
  if (makers_["void"].size() > 1) makers_.erase("void");
}

Scenarios::Accesses Scenarios::own_accesses(support::Index function) const {
  const code::Program& program = builds_.program(Side::now);
  const code::MemoryUses& memory = builds_.graph(Side::now).memory;
  const code::Symbol& own = program.symbols[function];
  Accesses found;
  if (own.in_library) return found;
  for (support::Index at = 0; at < own.instructions.size(); ++at) {
    const code::Instruction& x = own.instructions[at];
    if ((x.op == Op::load || x.op == Op::store) && x.value != 0)
      (x.op == Op::load ? found.reads : found.writes).push_back(memory.group_of(x.value));
    // A library may do anything with a variable or an object that it is handed.
    const support::Index callee = x.op == Op::call ? own.direct_callee(at) : support::no_index;
    for (const support::Index argument :
         callee != support::no_index ? own.arguments(at) : std::span<const support::Index>()) {
      const code::Instruction& base = own.instructions[code::based_address(own, argument).base];
      support::Digest key = 0;
      if (base.op == Op::address && !program.symbols[base.value].is_function() &&
          !memory.is_fixed(base.value)) {
        key = support::Hasher().add(base.value).digest();
      } else if (base.op == Op::parameter && program.symbols[callee].in_library &&
                 !own.parameters[base.value].pointee.empty()) {
        key = support::digest_of(own.parameters[base.value].pointee);
      } else {
        continue;
      }
      found.reads.push_back(key);
      found.writes.push_back(key);
    }
  }
  support::sort_distinct(found.reads);
  support::sort_distinct(found.writes);
  return found;
}

/// The API that frees such an object and does nothing else; null if there is none, or if it has changed
/// itself.
const Entry* Scenarios::ender_of(const std::string& record) const {
  for (const Entry& entry : entries_) {
    if (entry.is_start_up || record.empty() || makers_of(record).empty() ||
        symbol(entry).parameters.size() != 1)
      continue;
    const code::Effects& effects = builds_.graph(Side::now).effects(entry.function.now);
    const bool takes_it = takes(symbol(entry), record) || takes(symbol(entry), record + '*');
    if (takes_it && effects.frees && !effects.allocates) return entry.reaches_change ? nullptr : &entry;
  }
  return nullptr;
}

std::vector<const Entry*> Scenarios::makers_of(const std::string& record) const {
  const auto found = makers_.find(record);
  return found == makers_.end() ? std::vector<const Entry*>() : found->second;
}

/// Its own kin come first, then those that changed, initialisers, and those that write most of what it reads.
std::vector<const Entry*> Scenarios::writers_for(const Entry& entry) const {
  if (entry.function.now == support::no_index) return {};
  std::map<support::Index, int> overlaps;
  for (const support::Digest read : accesses(entry).reads) {
    const auto found = writers_.find(read);
    for (const support::Index writer :
         found != writers_.end() ? found->second : std::vector<support::Index>())
      ++overlaps[writer];
  }
  // A library can have a thousand APIs that all write one object, so each is ranked only once.
  using Rank = std::tuple<std::ptrdiff_t, bool, bool, int>;
  std::vector<std::pair<Rank, const Entry*>> ranked;
  for (const auto& [index, overlap] : overlaps) {
    const Entry& writer = entries_[index];
    if (&writer == &entry) continue;
    ranked.emplace_back(Rank(kinship(symbol(entry).name, symbol(writer).name), writer.reaches_change,
                             is_initialiser(symbol(writer)), overlap),
                        &writer);
  }
  std::ranges::stable_sort(ranked, std::greater{}, [](const auto& each) { return each.first; });
  std::vector<const Entry*> found;
  found.reserve(ranked.size());
  for (const auto& [rank, writer] : ranked) found.push_back(writer);
  return found;
}

bool Scenarios::reads_changed_state(const Entry& entry) const {
  const std::vector<const Entry*> writers = writers_for(entry);
  return std::ranges::any_of(std::span(writers).first(std::min(writers.size(), code::limits::writers)),
                             &Entry::reaches_change);
}

std::vector<Trial> Scenarios::single_calls(const Entry& entry) const {
  std::size_t choices = 1;
  for (std::size_t i = 0; !entry.is_start_up && i < symbol(entry).parameters.size(); ++i)
    choices = std::max(choices,
                       std::min(code::limits::makers, makers_of(symbol(entry).parameters[i].pointee).size()));
  std::vector<Trial> trials;
  trials.reserve(choices);
  for (std::size_t choice = 0; choice < choices; ++choice)
    trials.push_back(Builder(*this, entry, choice)
                         .add(entry)
                         .trial(choice == 0 ? code::limits::runs_of_one_call : runs_of_sequence));
  return trials;
}

Trial Scenarios::from_any_state(const Entry& entry) {
  return {{.steps = {{.function = entry.function, .is_subject = true}}, .from_any_state = true},
          code::limits::runs_of_one_call};
}

std::vector<Trial> Scenarios::sequences(const Entry& entry) const {
  std::vector<Trial> trials;
  if (entry.is_start_up) return trials;
  const Builder start(*this, entry);
  const auto repeated = [&](Builder builder, const Entry& which, support::Index count,
                            bool with_same_arguments) {
    for (support::Index i = 0; i < count; ++i)
      builder.forget_further_handles().add(which, with_same_arguments ? 0 : i);
    return builder;
  };
  const bool has_arguments = !symbol(entry).parameters.empty();
  trials.push_back(repeated(start, entry, code::limits::few_repeats, /*with_same_arguments=*/true)
                       .trial(runs_of_sequence));
  if (has_arguments)
    trials.push_back(repeated(start, entry, code::limits::few_repeats, /*with_same_arguments=*/false)
                         .trial(runs_of_sequence / 4));
  if (Builder(start).add(entry).has_handles())
    trials.push_back(Builder(start).add(entry).forget_handles().add(entry).trial(runs_of_sequence));

  if (const Entry* ender = ender_of(made_record(symbol(entry))); ender != nullptr && ender != &entry)
    trials.push_back(Builder(start).add(entry).add_ending(*ender).add(entry).trial(runs_of_sequence));

  const auto own_trials = std::ssize(trials);
  std::vector<const Entry*> writers = writers_for(entry);
  writers.resize(std::min(writers.size(), code::limits::writers));
  for (const Entry* writer : writers) {
    trials.push_back(Builder(start).add(*writer).add(entry).trial(runs_of_sequence));
    // What one call leaves behind shows when the pair is repeated.
    trials.push_back(Builder(start)
                         .add(*writer)
                         .forget_further_handles()
                         .add(entry)
                         .forget_handles()
                         .add(*writer)
                         .add(entry)
                         .trial(2));
  }
  const auto long_trial = std::ssize(trials);
  trials.push_back(
      repeated(start, entry, code::limits::many_repeats, /*with_same_arguments=*/!has_arguments).trial(1));
  writers.resize(std::min(writers.size(), code::limits::writers_in_pairs));
  for (const Entry* second : writers) {
    trials.push_back(repeated(start, *second, code::limits::few_repeats, /*with_same_arguments=*/false)
                         .add(entry)
                         .trial(2));
    for (const Entry* first : writers) {
      if (first != second)
        trials.push_back(Builder(start).add(*first).add(*second).add(entry).trial(runs_of_sequence / 2));
    }
  }
  for (auto i = own_trials; i < std::ssize(trials); ++i) trials[i].has_writers = i != long_trial;
  return trials;
}

std::vector<Trial> Scenarios::with_later_calls(const Entry& entry) const {
  std::vector<Trial> trials;
  for (const Entry& later : entries_) {
    if (trials.size() == code::limits::later_calls) break;
    if (later.is_start_up || &later == &entry ||
        !builds_.graph(Side::now).effects(later.function.now).allocates)
      continue;
    trials.push_back(
        Builder(*this, entry).add(entry).forget_handles().add(later).trial(runs_of_sequence / 2));
  }
  return trials;
}

}  // namespace memcontract::compare
