// allocation-grew and new-allocation for a release that was frozen without its code, and so has only the
// linear form of each size. Sites are matched by function and type, never by line.
#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <set>

#include "checker/check/advice.hpp"
#include "checker/check/requests.hpp"
#include "checker/check/rules.hpp"
#include "checker/code/encoding.hpp"
#include "checker/diff/fields.hpp"

namespace memcontract::check {
namespace {

using SiteList = std::vector<const model::Allocation*>;

struct SiteGroup {
  SiteList was;
  SiteList now;
};

auto size_order(const model::Allocation* site) {
  return std::tuple(!site->known, site->per_item, site->fixed);
}

/// Removes each site of today that some site of the release is the same as, but for the growth of its types.
void drop_unchanged(const Release& release, SiteGroup& group) {
  const auto shape = [](const model::Allocation& s) {
    return std::tuple(s.known, s.per_item, s.fixed, s.round_to, s.strides);
  };
  std::multimap<decltype(shape({})), const model::Allocation*> before;
  for (const model::Allocation* site : group.was) before.emplace(shape(*site), site);
  std::erase_if(group.now, [&](const model::Allocation* site) {
    return !before.extract(shape(without_type_growth(release, *site).request)).empty();
  });
  group.was.clear();
  for (const auto& [key, site] : before) group.was.push_back(site);
  std::ranges::stable_sort(group.was, std::greater{}, size_order);
  std::ranges::stable_sort(group.now, std::greater{}, size_order);
}

/// Whether a store writes back a multiple of what its own place held, as `list.capacity *= 2` does.
bool scales_in_place(const code::Symbol& function, const code::Instruction& store) {
  const code::Instruction& value = function.instructions[function.operands(store)[1]];
  const auto is_old_value = [&](support::Index operand) {
    const code::Instruction& source = function.instructions[operand];
    return source.op == code::Op::load && source.value == store.value;
  };
  return (value.op == code::Op::multiply || value.op == code::Op::shift_left) &&
         std::ranges::any_of(function.operands(value), is_old_value);
}

/// Whether a call on this line takes a length that the function has just scaled in place. A baseline without
/// code holds such a length as a plain input, without its factor.
bool takes_scaled_length(const code::Symbol& function, int line) {
  std::set<support::Index> scaled;
  std::set<std::uint64_t> scaled_places;
  for (support::Index i = function.first_executed(); i < function.instructions.size(); ++i) {
    const code::Instruction& instruction = function.instructions[i];
    const bool uses_scaled =
        std::ranges::any_of(function.operands(i), [&](support::Index x) { return scaled.contains(x); });
    const bool loads_scaled = instruction.op == code::Op::load && scaled_places.contains(instruction.value);
    if (instruction.op == code::Op::store && scales_in_place(function, instruction)) {
      scaled.insert(function.operands(i)[1]);
      scaled_places.insert(instruction.value);
    }
    if (loads_scaled || (code::is_arithmetic(instruction.op) && uses_scaled)) scaled.insert(i);
    if (instruction.op == code::Op::call && uses_scaled && static_cast<int>(instruction.line) == line)
      return true;
  }
  return false;
}

class SiteRule {
 public:
  SiteRule(const Release& release, Ledger& ledger) : release_(release), ledger_(ledger) {}

  void run() {
    std::map<std::pair<std::string_view, std::string>, SiteGroup> by_function;
    for (const model::Allocation& site : release_.then.snapshot().allocations) {
      const Build& judge = release_.now.allocator(site.allocator) != nullptr ? release_.now : release_.then;
      if (!judge.is_internal(site))
        by_function[{site.function, type_name_now(release_, site)}].was.push_back(&site);
    }
    for (const model::Allocation& site : release_.now.snapshot().allocations) {
      if (is_judged(site)) by_function[{site.function, site.type}].now.push_back(&site);
    }

    // What is left over in a function may have moved to another one, or the function has a new name.
    std::map<std::string, SiteGroup> moved;
    for (auto& [key, group] : by_function) {
      drop_unchanged(release_, group);
      const auto pairs = static_cast<std::ptrdiff_t>(std::min(group.was.size(), group.now.size()));
      for (std::ptrdiff_t i = 0; i < pairs; ++i) compare(*group.was[i], *group.now[i]);
      if (group.was.size() == group.now.size()) continue;
      SiteGroup& rest = moved[key.second];
      rest.was.insert(rest.was.end(), group.was.begin() + pairs, group.was.end());
      rest.now.insert(rest.now.end(), group.now.begin() + pairs, group.now.end());
    }
    for (auto& [type, group] : moved) {
      drop_unchanged(release_, group);
      for (const model::Allocation* site : group.now) find_origin(*site, group.was);
    }
  }

 private:
  [[nodiscard]] bool is_judged(const model::Allocation& site) const {
    if (release_.now.is_internal(site) || !release_.then.would_list(site)) return false;
    return !site.in_library && !is_of_internal_type(release_.now, site);
  }

  [[nodiscard]] Finding finding(const char* rule, const model::Allocation& site) const {
    return {.rule = rule,
            .subject = site.function,
            .release = release_.name,
            .file = site.file,
            .line = site.line};
  }

  bool has_scaled_length(const model::Allocation& site) {
    const std::optional<model::Code>& stored = release_.now.snapshot().code;
    if (!stored) return false;
    if (!program_) program_ = code::decode(stored->program());
    return std::ranges::any_of(program_->symbols, [&](const code::Symbol& symbol) {
      return symbol.name == site.function && symbol.file == site.file &&
             takes_scaled_length(symbol, site.line);
    });
  }

  void report_doubt(const model::Allocation& site) {
    Finding doubt = finding("unproved-change", site);
    doubt.message = fmt::format("{}() asks for {}{}; that may cost more than in release {}", site.function,
                                request_text(site), for_type(site), release_.name);
    doubt.details = {
        {.message = "the release was frozen without its code, and so without the factor of this length"}};
    doubt.help = {freeze_again_advice(release_.name)};
    ledger_.report(std::move(doubt), {{site.function}});
  }

  void compare(const model::Allocation& was, const model::Allocation& now) {
    if (!asks_for_more(release_, was, now) || !grown_types_behind(release_, was, now).empty()) return;
    if (was.per_item != 0 && now.fixed <= was.fixed && has_scaled_length(now)) return report_doubt(now);
    const contract::HeapModel& heap = release_.now.heap_of(now);
    const Price before = price_of(was, heap);
    const Price after = price_of(now, heap);
    const std::int64_t length = costlier_length(before, after).value_or(1);
    Finding grew = finding("allocation-grew", now);
    grew.was = size_with_one_item(was);
    grew.now = size_with_one_item(now);
    grew.cost_was = before.cost(length);
    grew.cost_now = after.cost(length);
    grew.message = fmt::format("{}() asks for {}{}, and asked for {} in release {}", now.function,
                               request_text(now), for_type(now), request_text(was), release_.name);
    if (!now.via.empty())
      grew.details.push_back(
          {.message = fmt::format("the size reaches {}() through {}()", now.allocator, now.via)});
    if (!now.known) grew.details.push_back({.message = now.reason});
    ledger_.report(std::move(grew), {{now.function}, size_with_one_item(now)});
  }

  void find_origin(const model::Allocation& site, SiteList& gone) {
    const auto origin = std::ranges::find_if(gone.rbegin(), gone.rend(), [&](const model::Allocation* was) {
      return (was->known || !site.known) &&
             (!asks_for_more(release_, *was, site) || !grown_types_behind(release_, *was, site).empty());
    });
    if (origin != gone.rend()) {
      gone.erase(std::next(origin).base());
      return;
    }
    // A function that was renamed, or a site that moved, while its size grew: nothing else of its kind is
    // gone.
    if (gone.size() == 1 && gone.front()->file == site.file && gone.front()->known && !site.type.empty()) {
      compare(*gone.front(), site);
      return gone.clear();
    }
    report_new_allocation(release_, site, ledger_);
  }

  const Release& release_;
  Ledger& ledger_;
  std::optional<code::Program> program_;
};

}  // namespace

void report_new_allocation(const Release& release, const model::Allocation& site, Ledger& ledger) {
  const auto is_reworked = [&](const model::Type* type) { return release.is_reworked(nullptr, type); };
  if (std::ranges::any_of(release.now.types_called(site.type), is_reworked)) return;
  Finding added{.rule = "new-allocation",
                .subject = site.function,
                .release = release.name,
                .file = site.file,
                .line = site.line};
  if (site.known) {
    added.now = site.fixed + site.per_item;
    added.cost_now = price_of(site, release.now.heap_of(site)).cost(1);
  }
  added.message = fmt::format("{}() asks for {}{}, which it did not in release {}", site.function,
                              request_text(site), for_type(site), release.name);
  ledger.report(std::move(added), {{site.function}});
}

void check_linear_sites(const Release& release, Ledger& ledger) {
  SiteRule(release, ledger).run();
}

}  // namespace memcontract::check
