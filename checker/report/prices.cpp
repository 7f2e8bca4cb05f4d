#include "checker/report/prices.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "checker/report/escape.hpp"
#include "checker/report/words.hpp"
#include "contract/prices.hpp"

namespace memcontract::report {
namespace {

using model::Price;
using support::grouped_number;

/// Null unless the release measured the same script in the same way.
const Price* released_price(const PricePage& page, const Price& price) {
  const Price* was = page.was.find(price.name);
  return was != nullptr && was->probe == price.probe && page.was.model == page.now.model ? was : nullptr;
}

bool is_start(const Price& price) {
  return price.name == contract::start_price;
}

std::string figure_cell(Bytes now, std::optional<Bytes> was) {
  return grouped_number(now) +
         (was && was != now ? fmt::format(" ({})", support::signed_number(now - *was)) : "");
}

std::string start_sentence(const model::PriceList& list, const Price* was) {
  const Price* start = list.find(contract::start_price);
  if (start == nullptr) return {};
  const auto kept = [](const Price& price) { return price.first_use.bytes; };
  const auto peak = [](const Price& price) { return price.first_use.bytes + price.transient.bytes; };
  const auto cell = [&](auto figure) {
    return figure_cell(figure(*start), was == nullptr ? std::nullopt : std::optional(figure(*was)));
  };
  if (list.is_estimate) return fmt::format("An empty app needs a heap of {} bytes.\n", cell(kept));
  return fmt::format("The engine's start keeps {} bytes, and an empty app peaks at {}.\n", cell(kept),
                     cell(peak));
}

std::string price_page_text(const PricePage& page) {
  const model::PriceList& list = page.now;
  std::string text =
      fmt::format("Prices on {}, in bytes of heap (model: {}){}\n", page.target, list.model,
                  page.release.empty() ? "" : ", with the change since release " + page.release);
  if (!list.inexact.empty()) text += fmt::format("They are not exact: {}.\n", list.inexact);
  const Price* start = list.find(contract::start_price);
  text += start_sentence(list, start == nullptr ? nullptr : released_price(page, *start));
  std::size_t width = 0;
  for (const Price& price : list.prices) width = std::max(width, price.name.size());
  const auto row = [&](std::string_view name, std::array<std::string, 3> cells, std::string_view what) {
    const std::string more = list.is_estimate ? "" : fmt::format("{:>15}{:>15}", cells[1], cells[2]);
    return fmt::format("{:{}}{:>15}{}{}{}\n", name, width, cells[0], more, what.empty() ? "" : "  ", what);
  };
  text += '\n' + row("probe", {"each", "first use", "transient"}, "");
  for (const Price& price : list.prices) {
    if (is_start(price)) continue;
    const Price* was = released_price(page, price);
    const auto cell = [&](model::Charge Price::* charge) {
      return figure_cell((price.*charge).bytes,
                         was == nullptr ? std::nullopt : std::optional((was->*charge).bytes));
    };
    text +=
        row(price.name, {cell(&Price::each), cell(&Price::first_use), cell(&Price::transient)}, price.what);
  }
  if (!list.absent.empty())
    text += fmt::format("\nSkipped, since the engine lacks them: {}\n", fmt::join(list.absent, ", "));
  return text;
}

std::string page_markdown(const PricePage& page) {
  const model::PriceList& list = page.now;
  std::string text = fmt::format("# What JavaScript costs on {}\n\n", markdown_text(page.target));
  text += fmt::format("All figures are bytes of your app's heap, {}. ",
                      list.is_estimate        ? "estimated from the smallest heap on which many items fit"
                      : list.model == "exact" ? "as the engine requests them, measured on the firmware"
                                              : "with the allocator's overhead, measured on the firmware");
  if (!list.is_estimate && !list.inexact.empty()) text += "They include garbage that was not yet collected. ";
  text += start_sentence(list, nullptr) +
          "\n- **Each** is what one more stays in the heap for, while you keep it.\n";
  if (!list.is_estimate) {
    const Price* floor = list.find(contract::null_probe);
    text += fmt::format(
        "- **First use** is paid once, on top, for what the engine makes on demand. Operations may share "
        "it.\n"
        "- **While making it** is needed for a moment, on top. Up to {} bytes of it belong to the "
        "measurement.\n",
        floor == nullptr ? 0 : floor->transient.bytes);
  }
  text += list.is_estimate ? "\n| Operation | Each |\n|---|--:|\n"
                           : "\n| Operation | Each | First use | While making it |\n|---|--:|--:|--:|\n";
  for (const Price& price : list.prices) {
    if (is_start(price) || price.name == contract::null_probe || price.name == contract::garbage_probe)
      continue;
    text += fmt::format("| {} | {} |", markdown_text(price.what), grouped_number(price.each.bytes));
    if (!list.is_estimate)
      text += fmt::format(" {} | {} |", grouped_number(price.first_use.bytes),
                          grouped_number(price.transient.bytes));
    text += '\n';
  }
  std::vector<std::string> absent;
  for (const std::string& name : list.absent) {
    const auto probe = std::ranges::find(contract::built_in_probes(), name, &contract::Probe::name);
    absent.push_back(markdown_text(probe == contract::built_in_probes().end() ? name : probe->what));
  }
  return absent.empty() ? text : text + fmt::format("\nNot available: {}.\n", fmt::join(absent, "; "));
}

template <class Write>
std::string joined_pages(std::span<const PricePage> pages, Write write) {
  std::string text;
  for (const PricePage& page : pages) text += (text.empty() ? "" : "\n") + write(page);
  return text;
}

}  // namespace

formats::Json price_page_data(const PricePage& page) {
  const auto figures = [](const Price& price) {
    return formats::Json{{"each", price.each.bytes},
                         {"first_use", price.first_use.bytes},
                         {"transient", price.transient.bytes}};
  };
  formats::Json prices = formats::Json::array();
  for (const Price& price : page.now.prices) {
    formats::Json& data = prices.emplace_back(formats::Json{{"name", price.name}, {"what", price.what}});
    data.update(figures(price));
    const Price* was = released_price(page, price);
    data["was"] = was == nullptr ? formats::Json() : figures(*was);
  }
  return {{"target", page.target},
          {"model", page.now.model},
          {"estimate", page.now.is_estimate},
          {"inexact", page.now.inexact.empty() ? formats::Json() : formats::Json(page.now.inexact)},
          {"release", page.release.empty() ? formats::Json() : formats::Json(page.release)},
          {"absent", page.now.absent},
          {"prices", std::move(prices)}};
}

std::string prices_text(std::span<const PricePage> pages) {
  return printable(joined_pages(pages, price_page_text));
}

std::string prices_markdown(std::span<const PricePage> pages) {
  return joined_pages(pages, page_markdown);
}

std::string prices_json(std::span<const PricePage> pages) {
  formats::Json targets = formats::Json::array();
  for (const PricePage& page : pages) targets.push_back(price_page_data(page));
  return formats::json_text({{"targets", std::move(targets)}});
}

}  // namespace memcontract::report
