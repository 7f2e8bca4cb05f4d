// Price lists for people and programs. Each format says when its figures are not exact.
#pragma once

#include <span>

#include "checker/formats/json_file.hpp"
#include "checker/model/prices.hpp"

namespace memcontract::report {

struct PricePage {
  std::string target;
  model::PriceList now;
  std::string release;  ///< empty: there is none to compare with
  model::PriceList was;
};

std::string prices_text(std::span<const PricePage> pages);
std::string prices_json(std::span<const PricePage> pages);
/// The page that a vendor publishes for app authors. It has no release's figures.
std::string prices_markdown(std::span<const PricePage> pages);

/// One page as in prices_json(), which the HTML report draws too.
formats::Json price_page_data(const PricePage& page);

}  // namespace memcontract::report
