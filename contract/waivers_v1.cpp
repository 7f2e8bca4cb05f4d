#include "contract/waivers_v1.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "contract/values.hpp"

namespace memcontract::contract {
namespace {

using Kind = Measured::Kind;

/// A size, or a size that grows with a length: `24`, `4 * n` or `24 + 4 * n`.
void read_up_to(const yaml::Value& node, Ceilings& ceilings) {
  constexpr std::size_t longest_formula = 100;
  static const std::regex formula(R"(\s*(?:([^+*]+)\+)?\s*(?:([^+*]+)\*\s*n|n\s*\*([^+*]+)|n)\s*)",
                                  std::regex::icase);
  std::smatch parts;
  if (node.scalar.size() > longest_formula || !std::regex_match(node.scalar, parts, formula)) {
    if (node.scalar.find_first_of("+*") != std::string::npos)
      node.expected("a size, or a formula such as 24 + 4 * n");
    ceilings.up_to = read_size(node);
    return;
  }
  const auto size_in = [&](const std::ssub_match& part, Bytes otherwise) {
    yaml::Value number = node;
    number.scalar = part.str();
    return part.matched ? read_size(number) : otherwise;
  };
  ceilings.up_to = size_in(parts[1], 0);
  ceilings.per_item = size_in(parts[2].matched ? parts[2] : parts[3], 1);
}

void refuse_idle_keys(const yaml::Value& node, const std::string& rule) {
  const Limited limited = limit_in_format_1(rule);
  const auto refuse = [&](const char* key, bool is_of_use, std::string_view what) {
    if (const yaml::Value* value = node.find(key); value != nullptr && !is_of_use)
      value->fail(fmt::format("'{}' is not about {}, so '{}' would limit nothing", rule, what, key));
  };
  for (const char* key : {"up_to", "by", "apps", "grant"})
    refuse(key, limited == Limited::by_ceiling, limited == Limited::by_floor ? "growth" : "a size");
  refuse("down_to", limited == Limited::by_floor, "a heap's size");
  refuse("sites", rule == "allocation-grew" || rule == "heap-changed", "a function's requests");
  refuse("total", rule == "allocation-grew" || rule == "price-grew", "the sizes of requests");
}

std::string up_to_text(const Ceilings& ceilings) {
  if (ceilings.per_item == 0) return std::to_string(*ceilings.up_to);
  const std::string items = ceilings.per_item == 1 ? "n" : fmt::format("{} * n", ceilings.per_item);
  return *ceilings.up_to == 0 ? items : fmt::format("{} + {}", *ceilings.up_to, items);
}

/// A plain number applied at a length of 1, and a formula at every length.
bool is_below(const Ceilings& ceilings, const Measured& figure) {
  if (figure.by_length.empty()) return number_in(figure.amount) <= ceilings.up_to;
  if (ceilings.per_item == 0) return figure.by_length.front().second <= ceilings.up_to;
  return std::ranges::all_of(figure.by_length, [&](const auto& sample) {
    return sample.second <= *ceilings.up_to + ceilings.per_item * sample.first;
  });
}

std::string shortfall_of(const Ceilings& ceilings, const Measured& figure, bool has_size) {
  if (figure.label == label::apps) {
    const Bytes allowed = has_size || !ceilings.by ? ceilings.apps : *ceilings.by;
    return figure.growth <= allowed
               ? ""
               : fmt::format("lets apps need {} bytes more, and this needs {}", allowed, figure.growth);
  }
  if (figure.has_lost_bound && !ceilings.may_lose_bound)
    return "is for a size with a bound, and this has none";
  if (figure.kind == Kind::floor) {
    return ceilings.down_to <= number_in(figure.amount)
               ? ""
               : fmt::format("reaches only down to {}, and {} is left", *ceilings.down_to, figure.amount);
  }
  if (ceilings.by) {
    return figure.growth <= *ceilings.by ? ""
                                         : fmt::format("allows growth by only {} bytes, and this needs {}",
                                                       *ceilings.by, figure.growth);
  }
  const bool is_size = figure.kind == Kind::size || figure.kind == Kind::aside;
  if (ceilings.up_to && (is_size ? is_below(ceilings, figure) : has_size)) return "";
  return fmt::format("reaches only {} bytes, and this needs {}{}",
                     ceilings.up_to ? up_to_text(ceilings) : "0", figure.amount, is_size ? "" : " more");
}

}  // namespace

bool Ceilings::is_for(const std::string& release) const {
  return releases.empty() || std::ranges::count(releases, release) != 0;
}

bool Ceilings::allows_as_much_as(const Ceilings& other) const {
  const auto is_no_tighter = [](std::optional<Bytes> own, std::optional<Bytes> others) {
    return !own || (others && own >= others);
  };
  // A plain ceiling also limits a size with one item, so dropping the formula can allow more.
  const bool is_same_form =
      (per_item == 0) == (other.per_item == 0) && may_lose_bound == other.may_lose_bound;
  const bool is_as_wide =
      releases.empty() || (!other.releases.empty() &&
                           std::ranges::all_of(other.releases, std::bind_front(&Ceilings::is_for, this)));
  return is_same_form && is_as_wide && up_to >= other.up_to && per_item >= other.per_item && by >= other.by &&
         down_to <= other.down_to && apps >= other.apps && is_no_tighter(sites, other.sites) &&
         is_no_tighter(total, other.total);
}

Limited limit_in_format_1(std::string_view rule) {
  if (rule == "heap-shrank") return Limited::by_floor;
  const bool is_of_size = rule.ends_with("grew") || rule == "predicted-growth" || rule == "over-budget" ||
                          rule == "budget-raised" || rule == "reserve-exceeded";
  return is_of_size ? Limited::by_ceiling : Limited::by_nothing;
}

std::vector<std::string> keys_of_format_1() {
  return {"up_to", "by", "down_to", "sites", "total", "apps", "grant", "releases"};
}

void read_ceilings(const yaml::Value& node, Waiver& waiver) {
  refuse_idle_keys(node, waiver.rule);
  Ceilings ceilings;
  constexpr std::string_view unbounded = ":unbounded";
  ceilings.may_lose_bound = waiver.subject.ends_with(unbounded);
  if (ceilings.may_lose_bound) waiver.subject.resize(waiver.subject.size() - unbounded.size());
  if (const auto* releases = node.find("releases")) {
    ceilings.releases = read_texts(*releases, "a release's name");
    if (ceilings.releases.empty()) releases->fail("'releases' is empty; leave it out to cover every release");
  }
  if (const auto* apps = node.find("apps")) ceilings.apps = read_size(*apps);
  if (const auto* total = node.find("total")) ceilings.total = read_size(*total);
  if (const auto* sites = node.find("sites"))
    ceilings.sites = read_number(*sites, "a count of requests", 1, 1'000'000);
  if (const auto* grant = node.find("grant")) {
    ceilings.grant = read_size(*grant);
    if (ceilings.releases.empty())
      grant->fail("a 'grant' goes to the apps of a release; add `releases: [NAME]`");
    for (const std::string& release : ceilings.releases) waiver.grants[release] += ceilings.grant;
  }
  if (const auto* floor = node.find("down_to")) ceilings.down_to = read_size(*floor);
  if (const auto* up_to = node.find("up_to")) read_up_to(*up_to, ceilings);
  if (const auto* by = node.find("by")) {
    if (ceilings.up_to) by->fail("'up_to' limits a size and 'by' limits its growth; give one of them");
    ceilings.by = read_size(*by);
  }
  const bool only_grants = waiver.subject == all_apps && ceilings.grant > 0;
  const bool has_limit = ceilings.up_to || ceilings.by || ceilings.down_to || only_grants;
  if (waiver.rule == "function-grew" || (!has_limit && limit_in_format_1(waiver.rule) != Limited::by_nothing))
    required(node, node, "accepted", "BYTES");
  waiver.ceilings = std::make_shared<const Ceilings>(std::move(ceilings));
}

std::string shortfall(const Ceilings& ceilings, std::string_view rule, const std::vector<Measured>& figures) {
  const bool has_size = std::ranges::any_of(figures, [](const Measured& figure) {
    return figure.kind != Kind::effect && figure.label != label::apps;
  });
  const bool has_absolute_size = std::ranges::any_of(figures, [](const Measured& figure) {
    return (figure.kind == Kind::size || figure.kind == Kind::aside) && figure.label != label::apps;
  });
  Bytes requests = 0;
  Bytes total = 0;
  for (const Measured& figure : figures) {
    // A peak that was accepted was never meant to rise with each call.
    if (figure.label.starts_with(label::leaks) && rule != "new-allocation") return "does not accept a leak";
    if (figure.kind == Kind::effect || figure.kind == Kind::saving) continue;
    const bool is_request = figure.kind == Kind::mark || !figure.by_length.empty();
    requests += is_request ? 1 : 0;
    total += is_request || figure.label == label::total ? figure.growth : 0;
    const bool is_limited = limit_in_format_1(rule) != Limited::by_nothing && figure.kind != Kind::mark;
    if (!is_limited || figure.is_of_sibling || figure.label == label::total) continue;
    std::string text =
        shortfall_of(ceilings, figure, figure.label == label::apps ? has_size : has_absolute_size);
    if (!text.empty()) return text;
  }
  if (ceilings.sites && requests > *ceilings.sites)
    return fmt::format("covers {} of its requests, and this needs {}", *ceilings.sites, requests);
  if (ceilings.total && total > *ceilings.total)
    return fmt::format("lets them grow by {} bytes together, and this needs {}", *ceilings.total, total);
  return "";
}

std::string ceilings_text(const Ceilings& ceilings) {
  std::string text = ceilings.may_lose_bound ? ", without a bound" : "";
  if (ceilings.up_to) text += fmt::format(", up to {} bytes", up_to_text(ceilings));
  if (ceilings.by) text += fmt::format(", by {} bytes", *ceilings.by);
  if (ceilings.down_to) text += fmt::format(", down to {}", *ceilings.down_to);
  if (ceilings.sites) text += fmt::format(", for {} of its requests", *ceilings.sites);
  if (ceilings.total) text += fmt::format(", by {} bytes in total", *ceilings.total);
  if (ceilings.apps > 0) text += fmt::format(", with apps needing {} bytes more", ceilings.apps);
  if (ceilings.releases.empty()) return text;
  return fmt::format("{}, for release{} {}", text, ceilings.releases.size() == 1 ? "" : "s",
                     fmt::join(ceilings.releases, ", "));
}

Ceilings ceilings_of(const Waiver& waiver) {
  if (waiver.ceilings) return *waiver.ceilings;
  const auto number = [&](std::string_view label) {
    const Figure* figure = waiver.find(label);
    return figure != nullptr ? number_in(figure->amount) : std::nullopt;
  };
  Ceilings nearest = {.up_to = std::max(number(label::bytes), number("asks")),
                      .by = number("more"),
                      .down_to = number("left"),
                      .total = number(label::total),
                      .apps = number(label::apps).value_or(0)};
  for (const auto& [release, grant] : waiver.grants) nearest.grant = std::max(nearest.grant, grant);
  if (!waiver.since.empty()) nearest.releases = {waiver.since};
  return nearest;
}

}  // namespace memcontract::contract
