// The `heaps` of a first contract.
#pragma once

#include "checker/setup/init_survey.hpp"

namespace memcontract::setup {

std::string proposed_heaps(const NamedBuild& build, const BuildSurvey& survey);

}  // namespace memcontract::setup
