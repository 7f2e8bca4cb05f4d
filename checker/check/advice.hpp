// The words of a finding about a type that got larger: what did it, and the ways out.
#pragma once

#include <string>
#include <vector>

#include "checker/check/build.hpp"
#include "checker/check/result.hpp"
#include "checker/diff/comparison.hpp"

namespace memcontract::check {

constexpr std::string_view unused_types_hint =
    "compilers leave unused types out of the debug information; build with -fno-eliminate-unused-debug-types";

/// The fields that made a type grow, or failing those, whatever else did.
std::vector<Remark> growth_details(const diff::TypePair& pair);

/// How to lay `type` out in fewer bytes. `was` is its earlier layout, or null.
std::vector<std::string> layout_help(const model::Type& type, const model::Type* was);

/// What the padding or budget of a grown type has to do with it.
std::vector<std::string> budget_help(const diff::TypePair& pair, const Terms& terms,
                                     const std::string& release);

/// Keeps a list short enough to read, and says how much was left out.
void shorten(std::vector<Remark>& remarks);

/// How a release that was frozen without its code gets it.
std::string freeze_again_advice(const std::string& release);

}  // namespace memcontract::check
