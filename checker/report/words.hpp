// Wording that every format shares.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "checker/check/result.hpp"

namespace memcontract::report {

/// "file:line: ", "file: " or nothing.
std::string place_text(const std::string& file, int line);

/// The text as a YAML scalar that reads back as that text.
std::string yaml_text(const std::string& text);

/// A proposed waiver as an entry of `waivers`.
std::string waiver_yaml(const contract::Waiver& waiver);

/// Control characters, which a path or a reason may hold, would let it drive the terminal.
std::string printable(std::string text);

/// "8 in 1.0, 4 in 1.1 (period), 0 now (flags)": the bytes left at each step, and the fields that took them.
std::string room_history(const check::Room& room);

std::string_view verdict_name(check::Verdict verdict);

}  // namespace memcontract::report
