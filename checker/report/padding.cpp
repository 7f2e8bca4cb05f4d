#include "checker/report/padding.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "checker/check/advice.hpp"
#include "checker/check/script_words.hpp"
#include "checker/report/words.hpp"

namespace memcontract::report {
namespace {

using model::PaddingPlan;

std::string price_share(const model::PayingApp& app) {
  return fmt::format("{:.2f}%", app.percent());
}

std::string reserve_sentence(const model::ReserveComparison& reserve) {
  std::string text = fmt::format(
      "A reserve of the same {} would pay for a new pointer in any one of {} of the {} that apps hold; the "
      "padding has room for one in {}, all at once.",
      grouped_count(reserve.bytes, "byte"), reserve.by_reserve.fields,
      grouped_count(reserve.tried.fields, "type"), reserve.by_padding.fields);
  if (reserve.tried.updates > 0) {
    text += fmt::format(" Of {}, the padding would have absorbed {} and the reserve {}.",
                        grouped_count(reserve.tried.updates, "past update"), reserve.by_padding.updates,
                        reserve.by_reserve.updates);
  }
  return text +
         (reserve.favours_reserve() ? " The reserve is the better buy." : " Padding is the better buy.");
}

std::string table_of_types(const PaddingPlan& plan, std::size_t app_count) {
  using support::grouped_number;
  std::vector<std::vector<std::string>> rows = {{"type", "size", "budget", "room", "a block pays"}};
  for (const model::PlannedType& type : plan.types) {
    rows.push_back({type.name, grouped_number(type.size), grouped_number(type.budget),
                    grouped_number(type.room), grouped_number(type.block_price)});
    for (std::size_t app = 0; app < app_count; ++app) rows.back().push_back(grouped_number(type.prices[app]));
  }
  const std::size_t first_app = rows.front().size();
  if (app_count > 0) {
    for (const char* title : {"the app pays", "of its peak of", "which is"})
      rows.emplace_back(first_app).front() = title;
  }
  for (const model::PayingApp& app : std::span(plan.apps).first(app_count)) {
    rows.front().push_back(app.name);
    rows.end()[-3].push_back((app.is_measured ? "" : "about ") + grouped_number(app.price));
    rows.end()[-2].push_back(grouped_number(app.peak));
    rows.end()[-1].push_back(price_share(app));
  }
  std::vector<std::size_t> widths(rows.front().size());
  for (const std::vector<std::string>& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string text;
  for (std::size_t number = 0; number < rows.size(); ++number) {
    text += fmt::format("  {:<{}}", rows[number].front(), widths.front());
    for (std::size_t column = 1; column < widths.size(); ++column)
      text += fmt::format("  {:>{}}", rows[number][column], widths[column]);
    if (number >= 1 && number <= plan.types.size()) {
      const model::PlannedType& type = plan.types[number - 1];
      if (!type.kept.empty()) text += "  " + type.kept;
      if (type.kept.empty() && type.growths > 0) text += "  grew in " + grouped_count(type.growths, "update");
    }
    text += '\n';
  }
  return text;
}

std::string left_alone_text(const PaddingPlan& plan, Verbosity verbosity) {
  constexpr std::size_t most_reasons = 15;
  std::map<std::string, std::vector<std::string>> by_reason;
  std::set<std::string> from_trials;
  for (const model::UnpaddedType& type : plan.left_alone) {
    by_reason[type.reason].push_back(type.name);
    if (type.failed_trial) from_trials.insert(type.reason);
  }
  std::vector<std::pair<std::string, std::vector<std::string>>> reasons(by_reason.begin(), by_reason.end());
  // What a trial found is least expected.
  std::ranges::stable_sort(reasons, std::greater{}, [&](const auto& entry) {
    return std::pair(from_trials.contains(entry.first), entry.second.size());
  });
  const bool shows_all = verbosity == Verbosity::verbose;
  std::string text = "\nLeft alone:\n";
  std::size_t hidden = plan.left_alone.size();
  for (const auto& [reason, names] :
       std::span(reasons).first(shows_all ? reasons.size() : std::min(reasons.size(), most_reasons))) {
    text += fmt::format("  {}: {}\n", check::first_few(names, shows_all ? names.size() : 4), reason);
    hidden -= names.size();
  }
  if (hidden > 0) text += fmt::format("  and {} more, which --verbose lists\n", hidden);
  return plan.left_alone.empty() ? "" : text;
}

std::string closing_line(const PaddingPlan& plan) {
  const std::string files = grouped_count(plan.changed_files.size(), "file");
  if (plan.changed_files.empty()) return "The sources and the contract are as planned.";
  return plan.is_written ? fmt::format("Wrote {}. Build again, and commit them all.", files)
                         : fmt::format("Nothing was changed. --write writes {}.", files);
}

formats::Json absorbed_data(const model::Absorbed& absorbed) {
  return {{"updates", absorbed.updates}, {"fields", absorbed.fields}};
}

template <class T>
formats::Json value_or_null(const std::optional<T>& value) {
  return value ? formats::Json(*value) : formats::Json();
}

}  // namespace

std::string padding_answer(const PaddingPlan& plan) {
  if (plan.types.empty()) return "no type gets padding";
  Bytes room = 0;
  for (const model::PlannedType& type : plan.types) room += type.room;
  const std::string bought = fmt::format("padding buys {} of room in {}", grouped_count(room, "byte"),
                                         grouped_count(plan.types.size(), "type"));
  if (plan.apps.empty()) return bought + "; no app was counted";
  return fmt::format("{}, for at most {} of an app's peak", bought, price_share(plan.apps.front()));
}

std::vector<std::string> padding_summary(const PaddingPlan& plan) {
  std::vector<std::string> lines;
  if (!plan.types.empty()) {
    if (!plan.apps.empty() && !plan.apps.front().script.empty())
      lines.push_back(fmt::format("The dearest script is `{}`.", check::one_line(plan.apps.front().script)));
    if (plan.reserve) lines.push_back(reserve_sentence(*plan.reserve));
    lines.push_back(fmt::format("Verified: the build's {} compiled, no field moved, and {}.",
                                grouped_count(plan.files_compiled, "file"),
                                plan.scripts_compared == 0 ? "no script was run"
                                                           : grouped_count(plan.scripts_compared, "script") +
                                                                 " gave the same results"));
  }
  lines.insert(lines.end(), plan.notes.begin(), plan.notes.end());
  lines.push_back(closing_line(plan));
  return lines;
}

std::string padding_text(const PaddingPlan& plan, Verbosity verbosity) {
  constexpr std::size_t most_apps = 4;
  const std::size_t app_count =
      verbosity == Verbosity::verbose ? plan.apps.size() : std::min(plan.apps.size(), most_apps);
  std::string text = fmt::format("{}: {}\n", plan.target, padding_answer(plan));
  if (!plan.types.empty()) text += '\n' + table_of_types(plan, app_count);
  if (!plan.types.empty() && app_count < plan.apps.size())
    text += fmt::format("  {} pay no larger a share; --verbose shows them\n",
                        grouped_count(plan.apps.size() - app_count, "more app"));
  return printable(fmt::format("{}{}\n{}\n", text, left_alone_text(plan, verbosity),
                               fmt::join(padding_summary(plan), "\n")));
}

formats::Json padding_data(const PaddingPlan& plan) {
  formats::Json json = {{"target", plan.target},
                        {"allow", value_or_null(plan.allow)},
                        {"headroom", value_or_null(plan.headroom)},
                        {"types", formats::Json::array()},
                        {"left_alone", formats::Json::array()},
                        {"apps", formats::Json::array()},
                        {"reserve", nullptr},
                        {"verified", {{"files", plan.files_compiled}, {"scripts", plan.scripts_compared}}},
                        {"notes", plan.notes},
                        {"files", plan.changed_files},
                        {"written", plan.is_written}};
  for (const model::PlannedType& type : plan.types) {
    json["types"].push_back({{"name", type.name},
                             {"key", type.key},
                             {"file", type.file},
                             {"line", type.line},
                             {"size", type.size},
                             {"budget", type.budget},
                             {"room", type.room},
                             {"block_price", type.block_price},
                             {"prices", type.prices},
                             {"growths", type.growths},
                             {"kept", type.kept}});
  }
  for (const model::UnpaddedType& type : plan.left_alone) {
    json["left_alone"].push_back(
        {{"name", type.name}, {"file", type.file}, {"line", type.line}, {"reason", type.reason}});
  }
  for (const model::PayingApp& app : plan.apps) {
    json["apps"].push_back({{"name", app.name},
                            {"script", app.script},
                            {"peak", app.peak},
                            {"price", app.price},
                            {"percent", app.percent()},
                            {"measured", app.is_measured}});
  }
  if (const auto& reserve = plan.reserve) {
    json["reserve"] = {{"bytes", reserve->bytes},
                       {"tried", absorbed_data(reserve->tried)},
                       {"by_padding", absorbed_data(reserve->by_padding)},
                       {"by_reserve", absorbed_data(reserve->by_reserve)},
                       {"better", reserve->favours_reserve() ? "reserve" : "padding"}};
  }
  return json;
}

std::string padding_json(const PaddingPlan& plan) {
  return formats::json_text(padding_data(plan));
}

std::string removal_json(const std::vector<std::string>& files, bool is_written) {
  return formats::json_text({{"files", files}, {"written", is_written}});
}

std::string removal_text(const std::vector<std::string>& files, bool is_written) {
  if (files.empty()) return "There is no padding that `memcontract pad` wrote.\n";
  const std::string count = grouped_count(files.size(), "file");
  return printable(is_written ? fmt::format("Restored or deleted {}.\n", count)
                              : fmt::format("Nothing was changed. --write restores or deletes {}:\n  {}\n",
                                            count, fmt::join(files, "\n  ")));
}

}  // namespace memcontract::report
