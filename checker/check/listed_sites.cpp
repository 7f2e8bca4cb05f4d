// The sites of a release that was frozen without its code, compared by the linear forms that it lists.
#include <fmt/core.h>

#include <algorithm>

#include "checker/check/code_changes.hpp"
#include "checker/code/encoding.hpp"

namespace memcontract::check {
namespace {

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

class ListedSites {
 public:
  explicit ListedSites(Release& release) : release_(release), changes_(release.changes) {}

  void compare() {
    const std::vector<Allocation>& then = release_.then.snapshot().allocations;
    const std::vector<Allocation>& now = release_.now.snapshot().allocations;
    const diff::SiteMatches& matches = release_.requests.site_matches();
    for (std::size_t index = 0; index < now.size(); ++index) {
      const std::optional<diff::SiteMatch>& match = matches.of_now[index];
      if (match) changes_.kept_sites.insert(place_of(then[match->was]));
      changes_.settle(place_of(now[index]), judge(match ? &then[match->was] : nullptr, now[index]));
    }
    for (const support::Index gone : matches.gone) {
      if (release_.now.would_list(then[gone])) changes_.gone_sites.insert(place_of(then[gone]));
    }
  }

 private:
  Judgement judge(const Allocation* was, const Allocation& now) {
    if (release_.now.is_internal(now) || !release_.then.would_list(now) || now.in_library)
      return Release::never_measured();
    if (was == nullptr || was_internal(*was)) {
      changes_.new_sites.push_back(now);
      return {Outcome::added};
    }
    const diff::RequestComparison& requests = release_.requests;
    if (!was->known) return {Outcome::not_covered, "the release does not say how large it was"};
    if (!requests.asks_for_more(*was, now) || !requests.grown_types_behind(*was, now).empty())
      return {Outcome::held};
    if (was->per_item != 0 && now.fixed <= was->fixed && has_scaled_length(now)) {
      const std::string reason =
          "the release was frozen without its code, and so without the factor of this length";
      changes_.unproved.push_back(
          {place_of(now), "asks for " + diff::request_text(now) + diff::for_type(now), reason});
      return {Outcome::unproved, reason};
    }
    changes_.sites.push_back({.was = {*was},
                              .now = {now},
                              .text_was = diff::request_text(*was),
                              .text_now = diff::request_text(now),
                              .bytes_was = diff::size_with_one_item(*was),
                              .bytes_now = diff::size_with_one_item(now)});
    return {Outcome::grew};
  }

  /// Today's word on an allocator's tier holds.
  [[nodiscard]] bool was_internal(const Allocation& site) const {
    return release_.now.allocator(site.allocator) != nullptr ? release_.now.is_internal(site)
                                                             : release_.then.is_internal(site);
  }

  bool has_scaled_length(const Allocation& site) {
    const std::optional<model::Code>& stored = release_.now.snapshot().code;
    if (!stored) return false;
    if (!program_) program_ = code::decode(stored->program());
    return std::ranges::any_of(program_->symbols, [&](const code::Symbol& symbol) {
      return symbol.name == site.function && symbol.file == site.file &&
             takes_scaled_length(symbol, site.line);
    });
  }

  const Release& release_;
  prove::CodeChanges& changes_;
  std::optional<code::Program> program_;
};

}  // namespace

void compare_listed_sites(Release& release) {
  ListedSites(release).compare();
}

}  // namespace memcontract::check
