#include "checker/check/measures.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>

#include "checker/compare/amounts.hpp"

namespace memcontract::check {
namespace {

namespace label = contract::label;
using compare::is_within;
using contract::Figure;

/// What may be leaked may be kept, and what may be kept may be taken and given back.
bool allows(std::string_view accepted, std::string_view measured) {
  constexpr std::array by_gravity = {label::takes, label::keeps, label::leaks};
  const auto verb = [&](std::string_view text) {
    return std::ranges::find(by_gravity, text.substr(0, text.find(' ')));
  };
  return accepted == measured ||
         (verb(accepted) != by_gravity.end() && verb(measured) < verb(accepted) &&
          accepted.substr(verb(accepted)->size()) == measured.substr(verb(measured)->size()));
}

bool covers(const Figure& accepted, const Measured& measured) {
  if (!allows(accepted.label, measured.label)) return false;
  if (measured.kind == Measured::Kind::mark) return accepted.amount == measured.amount;
  return measured.is_floor() ? is_within(accepted.amount, measured.amount)
                             : is_within(measured.amount, accepted.amount);
}

}  // namespace

/// A largest matching, by augmenting paths. Figures that are as they were accepted are placed first, so that
/// it is the new one that is left over.
std::vector<const Measured*> beyond(const std::vector<Figure>& accepted,
                                    const std::vector<Measured>& measured) {
  std::vector<const Measured*> holders(accepted.size());
  std::vector<bool> is_tried;
  const std::function<bool(const Measured&)> place = [&](const Measured& figure) {
    for (const bool may_displace : {false, true}) {
      for (std::size_t i = 0; i < accepted.size(); ++i) {
        if (is_tried[i] || (holders[i] != nullptr) != may_displace || !covers(accepted[i], figure)) continue;
        is_tried[i] = true;
        if (may_displace && !place(*holders[i])) continue;
        holders[i] = &figure;
        return true;
      }
    }
    return false;
  };
  std::vector<const Measured*> left;
  for (const Measured& figure : measured) {
    const bool is_limited = std::ranges::count(accepted, figure.label, &Figure::label) > 0;
    const bool is_needed = !figure.is_implied && figure.kind != Measured::Kind::saving;
    if (figure.kind != Measured::Kind::aside && (is_needed || is_limited)) left.push_back(&figure);
  }
  std::ranges::stable_partition(left, [&](const Measured* figure) {
    return std::ranges::any_of(accepted, [&](const Figure& each) {
      return each.label == figure->label && each.amount == figure->amount;
    });
  });
  std::vector<const Measured*> unplaced;
  for (const Measured* figure : left) {
    is_tried.assign(accepted.size(), false);
    if (!place(*figure) && !figure->is_of_sibling) unplaced.push_back(figure);
  }
  return unplaced;
}

Measured size_figure(std::optional<Bytes> was, Bytes now, std::string_view label) {
  Measured figure = {{std::string(label), std::to_string(now), was}};
  figure.growth = now - was.value_or(0);
  return figure;
}

Measured rise_figure(Bytes growth, std::string_view label) {
  Measured figure = size_figure(std::nullopt, growth, label);
  figure.kind = Measured::Kind::rise;
  return figure;
}

Measured mark_figure(std::string_view label, std::string text) {
  return {{std::string(label), std::move(text)}, Measured::Kind::mark};
}

/// The letter keeps it from being read as a number.
Measured digest_figure(std::string_view label, support::Digest digest) {
  return mark_figure(label, fmt::format("x{:08x}", static_cast<std::uint32_t>(digest)));
}

Measure with_need_of_apps(Measure measure, Bytes need) {
  measure.figures.push_back(size_figure(std::nullopt, need, contract::label::apps));
  return measure;
}

std::vector<Measured> figures_of(const std::vector<compare::Effect>& effects, Certainty certainty) {
  std::vector<Measured> figures;
  for (const compare::Effect& effect : effects) {
    if (effect.is_sure != (certainty == Certainty::sure)) continue;
    const bool is_saving = effect.label == compare::Effect::saves;
    Measured& figure = figures.emplace_back(
        Measured{{effect.label, effect.amount}, is_saving ? Measured::Kind::saving : Measured::Kind::effect});
    figure.is_implied = is_saving && effect.amount == "0";
    figure.file = effect.place.file;
    figure.line = effect.place.line;
    figure.change = is_saving
                        ? fmt::format("{}() makes up for less of it", effect.place.function)
                        : fmt::format("{}() {}", effect.place.function, contract::figure_sentence(figure));
  }
  return figures;
}

}  // namespace memcontract::check
