#include "checker/check/states.hpp"

#include <algorithm>

namespace memcontract::check {
namespace {

/// Adds the figures that are not accepted yet. A size that has one place is raised, and keeps what it was.
void widen(std::vector<contract::Figure>& accepted, std::vector<Measured> figures) {
  std::erase_if(figures, std::not_fn(&Measured::is_written));
  for (Measured& figure : figures) figure.is_of_sibling = false;
  std::vector<const Measured*> lacking = beyond(accepted, figures);
  for (const Measured& figure : figures) {
    if (figure.kind == Measured::Kind::saving &&
        std::ranges::count(accepted, figure.label, &contract::Figure::label) == 0)
      lacking.push_back(&figure);
  }
  std::ranges::sort(lacking);
  for (const Measured* figure : lacking) {
    const bool has_one_place = figure->kind != Measured::Kind::effect &&
                               figure->kind != Measured::Kind::mark && figure->by_length.empty();
    const auto known = std::ranges::find(accepted, figure->label, &contract::Figure::label);
    if (has_one_place && known != accepted.end()) {
      known->amount = figure->amount;
    } else {
      accepted.push_back(*figure);
    }
  }
}

}  // namespace

Waiver States::add(const Measure& measure, const std::string& target, const std::string& release) {
  Waiver waiver = {.rule = std::string(rule_of(measure.rule).name),
                   .subject = measure.subjects.front(),
                   .target = contract_.targets.size() > 1 ? target : ""};
  figures_[decision_key(waiver)][release].push_back(measure.figures);
  return waiver;
}

Waiver States::completed(Waiver waiver) const {
  const Figures& all = figures_.at(decision_key(waiver));
  waiver.since = all.begin()->first;
  for (const auto& [release, measures] : all) {
    for (std::vector<Measured> figures : measures) {
      if (release != waiver.since) std::erase_if(figures, std::not_fn(holds_for_every_release));
      widen(waiver.accepted, std::move(figures));
    }
  }
  return waiver;
}

Waiver States::with_grants(Waiver waiver) const {
  waiver = completed(std::move(waiver));
  std::erase_if(waiver.accepted,
                [](const contract::Figure& figure) { return figure.label == contract::label::apps; });
  for (const auto& [release, measures] : figures_.at(decision_key(waiver))) {
    for (const std::vector<Measured>& figures : measures) {
      const auto need = std::ranges::find(figures, contract::label::apps, &Measured::label);
      if (need != figures.end()) waiver.grants[release] = std::max(waiver.grants[release], need->growth);
    }
  }
  return waiver;
}

}  // namespace memcontract::check
