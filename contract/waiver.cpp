#include "contract/waiver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace memcontract::contract {

const Figure* Waiver::find(std::string_view label) const {
  const auto found = std::ranges::find(accepted, label, &Figure::label);
  return found == accepted.end() ? nullptr : &*found;
}

std::optional<Bytes> number_in(std::string_view amount) {
  Bytes number = 0;
  const auto [end, error] = std::from_chars(amount.begin(), amount.end(), number);
  return error == std::errc() && end == amount.end() ? std::optional(number) : std::nullopt;
}

Measured as_measured(const Figure& figure) {
  const std::optional<Bytes> number = number_in(figure.amount);
  Measured measured = {figure};
  measured.growth = number.value_or(0) - figure.was.value_or(0);
  measured.kind = figure.label == "left"              ? Measured::Kind::floor
                  : figure.label.starts_with("saves") ? Measured::Kind::saving
                  : figure.label == "more"            ? Measured::Kind::rise
                  : figure.was || figure.label == label::bytes || figure.label == label::apps
                      ? Measured::Kind::size
                      : Measured::Kind::effect;
  return measured;
}

std::string figure_text(const Figure& figure) {
  return figure.was ? fmt::format("{} to {}", *figure.was, figure.amount) : figure.amount;
}

}  // namespace memcontract::contract
