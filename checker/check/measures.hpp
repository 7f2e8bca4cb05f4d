// The state of a cause, as the rules measure it and as a waiver records it.
#pragma once

#include "checker/check/rule.hpp"
#include "checker/compare/verdict.hpp"
#include "contract/waiver.hpp"

namespace memcontract::check {

using contract::Measured;

struct Measure {
  RuleId rule{};
  std::vector<std::string> subjects;  ///< a waiver may name any of them; the first is proposed
  std::vector<Measured> figures;
  std::string release;  ///< set where a finding that is of no release proposes a waiver for one
};

/// The measured figures that are worse than the accepted ones, or that are not among them. Each accepted
/// figure stands for one measured figure.
std::vector<const Measured*> beyond(const std::vector<contract::Figure>& accepted,
                                    const std::vector<Measured>& measured);

Measured size_figure(std::optional<Bytes> was, Bytes now, std::string_view label = contract::label::bytes);
Measured rise_figure(Bytes growth, std::string_view label = "more");
Measured mark_figure(std::string_view label, std::string text);
Measured digest_figure(std::string_view label, support::Digest digest);

/// The measure of a cause, with what the apps lack because of it.
Measure with_need_of_apps(Measure measure, Bytes need);

enum class Certainty { sure, in_doubt };
std::vector<Measured> figures_of(const std::vector<compare::Effect>& effects, Certainty certainty);

}  // namespace memcontract::check
