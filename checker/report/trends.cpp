#include "checker/report/trends.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "checker/report/words.hpp"

namespace memcontract::report {
namespace {

/// "8 in 1.0, 4 in 1.2": the first figure and each change.
std::string moves_text(const explain::Trend& trend, const std::vector<std::string>& releases) {
  std::vector<std::string> moves;
  std::optional<Bytes> before;
  for (std::size_t i = 0; i < releases.size(); ++i) {
    const std::optional<Bytes>& value = trend.values[i];
    if (value == before) continue;
    const std::string change =
        value && before ? fmt::format(" ({})", support::signed_number(*value - *before)) : "";
    moves.push_back(fmt::format("{} in {}{}", value ? support::grouped_number(*value) : "not measured",
                                releases[i], change));
    before = value;
  }
  return fmt::format("{}{}", fmt::join(moves, ", "),
                     moves.size() == 1 && releases.size() > 1 ? ", and unchanged since" : "");
}

std::string pace_text(const explain::Trend& trend) {
  if (!trend.releases_left) return {};
  if (*trend.releases_left == 0) return "; at that pace it does not last another release";
  return "; at that pace it lasts " + support::count_text(*trend.releases_left, "more release");
}

std::string target_trends_text(const explain::TargetTrends& target) {
  if (target.releases.empty()) return fmt::format("{}: no release is frozen yet\n", target.target);
  std::string text = fmt::format("{}: releases {}\n", target.target, fmt::join(target.releases, ", "));
  std::size_t steady_prices = 0;
  for (const explain::Trend& trend : target.trends) {
    if (trend.kind == explain::TrendKind::price && !trend.has_moved()) {
      ++steady_prices;
      continue;
    }
    const std::string name =
        trend.kind == explain::TrendKind::reserve ? "" : fmt::format(" '{}'", trend.name);
    text += fmt::format("  {}{}, {}: {}{}\n", explain::kind_name(trend.kind), name, trend.counts,
                        moves_text(trend, target.releases), pace_text(trend));
  }
  if (steady_prices > 0)
    text += fmt::format("  {} of the price list never moved\n", support::count_text(steady_prices, "figure"));
  if (target.trends.empty()) text += "  its baselines hold no heap, app, price or padded type\n";
  return text;
}

}  // namespace

std::string trends_text(std::span<const explain::TargetTrends> targets) {
  std::string text;
  for (const explain::TargetTrends& target : targets) text += target_trends_text(target);
  return printable(text);
}

std::string trends_headline(std::span<const explain::TargetTrends> targets) {
  const explain::Trend* first = nullptr;
  bool has_two_releases = false;
  for (const explain::TargetTrends& target : targets) {
    has_two_releases = has_two_releases || target.releases.size() > 1;
    for (const explain::Trend& trend : target.trends) {
      if (trend.releases_left && (first == nullptr || trend.releases_left < first->releases_left))
        first = &trend;
    }
  }
  if (!has_two_releases) return "a history takes two releases, and there are fewer";
  if (first == nullptr) return "no padding and no reserve is being spent";
  const bool is_reserve = first->kind == explain::TrendKind::reserve;
  return fmt::format("{} runs out first{}",
                     is_reserve ? "the reserve" : "the padding of '" + first->name + "'", pace_text(*first));
}

formats::Json trends_data(const explain::TargetTrends& target) {
  const auto figure = [](std::optional<Bytes> value) {
    return value ? formats::Json(*value) : formats::Json();
  };
  formats::Json trends = formats::Json::array();
  for (const explain::Trend& trend : target.trends) {
    formats::Json values = formats::Json::array();
    for (const std::optional<Bytes>& value : trend.values) values.push_back(figure(value));
    trends.push_back({{"kind", explain::kind_name(trend.kind)},
                      {"name", trend.name},
                      {"counts", trend.counts},
                      {"values", std::move(values)},
                      {"releases_left", figure(trend.releases_left)}});
  }
  return {{"name", target.target}, {"releases", target.releases}, {"trends", std::move(trends)}};
}

std::string trends_json(std::span<const explain::TargetTrends> targets) {
  formats::Json list = formats::Json::array();
  for (const explain::TargetTrends& target : targets) list.push_back(trends_data(target));
  return formats::json_text({{"targets", std::move(list)}});
}

}  // namespace memcontract::report
