// Wording that several rules share. Whatever a piece of advice tells people to write must work as it is
// printed; tests/e2e/test_advice.py applies each one.
#pragma once

#include "checker/check/result.hpp"
#include "checker/check/vocabulary.hpp"

namespace memcontract::check {

constexpr std::string_view unused_types_hint =
    "compilers leave unused types out of the debug information; build with -fno-eliminate-unused-debug-types";

/// Keeps a list short enough to read, and says how much was left out.
void shorten(std::vector<Remark>& remarks);

/// "a, b and 3 more"
std::string first_few(const std::vector<std::string>& names, std::size_t most = 3);

/// How an outdated baseline is replaced.
std::string freeze_again_advice(const std::string& release);

/// A whole entry of `types`, such as "timer: {budget: 24, pad: struct}".
std::string type_entry(const TypePromise& promise);

/// The contract line that lists a call's function as an allocator, or else its type if the function has no
/// name.
std::string allocator_entry(const model::UnlistedAllocation& call);
/// Such as "pool_take()".
std::string callee_text(const model::UnlistedAllocation& call);

/// The type as C code has to name it for an entry: with its keyword, unless the entry names a typedef.
std::string c_name(const TypePromise& promise, const Type& type);

/// The contract lines that give the apps of a release this grant, and what the firmware has to do with it.
std::string grant_lines(const contract::Reserve& reserve, const std::string& release, Bytes grant);

/// For an app that needs `own` bytes more, by a figure that is no proof. A release has one grant, so the
/// lines to paste are those for its neediest app, which needs `for_all`.
std::string grant_help(const contract::Reserve& reserve, const std::string& release, Bytes own,
                       Bytes for_all);

}  // namespace memcontract::check
