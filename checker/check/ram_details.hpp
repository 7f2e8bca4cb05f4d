// The details of findings about static RAM and stacks, which the rules for growth and for budgets share.
#pragma once

#include <map>

#include "checker/check/result.hpp"
#include "checker/check/vocabulary.hpp"

namespace memcontract::check {

/// Sentences on what takes more RAM, by how many bytes more.
using GrowthList = std::multimap<Bytes, std::string, std::greater<>>;

/// Each symbol that grew, and each section's bytes that belong to none. Heaps are left out.
GrowthList ram_growth(const model::StaticRam& was, const model::StaticRam& now);
std::vector<Remark> growth_remarks(const GrowthList& growth);

/// What takes more RAM in `now`, most first. With an empty `was`, that is what takes most.
std::vector<Remark> ram_details(const model::StaticRam& was, const model::StaticRam& now);

/// A finding at an entry point, with each frame of its deepest path. It has no message yet.
Finding stack_finding(const model::Stack& stack, Bytes was);

/// Why a stack has no bound.
std::vector<Remark> unbounded_causes(const model::Stack& stack);

}  // namespace memcontract::check
