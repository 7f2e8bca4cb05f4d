// The `platforms`, `heap` and `allocators` that `init` writes. A function that may be no allocator is only
// suggested, in a comment.
#pragma once

#include "checker/setup/init_survey.hpp"

namespace memcontract::setup {

/// The target's `heap` key, indented.
std::string proposed_heap_model(const BuildSurvey& survey);
std::string proposed_platforms(const BuildSurvey& survey);
std::string proposed_allocators(const BuildSurvey& survey);

/// The names of the own allocators with that evidence.
std::vector<std::string> own_allocator_names(const BuildSurvey& survey,
                                             code::OwnAllocator::Evidence evidence);

}  // namespace memcontract::setup
