// Waivers of format 1, which gave ceilings in seven keys. Nothing else knows those keys. Each is held against
// the figures that the rules measure, and `accept` writes the waiver anew from those.
#pragma once

#include "contract/waiver.hpp"
#include "contract/yaml.hpp"

namespace memcontract::contract {

struct Ceilings {
  std::optional<Bytes> up_to;
  Bytes per_item = 0;  ///< `up_to` is a formula, and rises by this much with each item
  std::optional<Bytes> by;
  std::optional<Bytes> down_to;
  std::optional<Bytes> sites;
  std::optional<Bytes> total;
  Bytes apps = 0;
  Bytes grant = 0;
  bool may_lose_bound = false;        ///< its subject ended in `:unbounded`
  std::vector<std::string> releases;  ///< empty: every release

  [[nodiscard]] bool is_for(const std::string& release) const;
  [[nodiscard]] bool allows_as_much_as(const Ceilings& other) const;
};

/// What a waiver of a rule had to give.
enum class Limited { by_nothing, by_ceiling, by_floor };
Limited limit_in_format_1(std::string_view rule);

/// The keys that only format 1 has.
std::vector<std::string> keys_of_format_1();

/// Reads those into a waiver that has its rule and subject.
void read_ceilings(const yaml::Value& node, Waiver& waiver);

/// How the figures go past the ceilings, such as "reaches only 24 bytes, and this needs 28"; or nothing.
std::string shortfall(const Ceilings& ceilings, std::string_view rule, const std::vector<Measured>& figures);

/// ", up to 24 bytes, for release 1.0".
std::string ceilings_text(const Ceilings& ceilings);

/// The waiver's own, or the nearest that format 1 could have said. A check's JSON gives them.
Ceilings ceilings_of(const Waiver& waiver);

}  // namespace memcontract::contract
