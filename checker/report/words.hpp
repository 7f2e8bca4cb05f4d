// Wording that every format shares.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "checker/check/result.hpp"

namespace memcontract {

/// "file:line: ", "file: " or nothing.
std::string place_text(const std::string& file, int line);

/// "1 type" or "2 types".
std::string count_text(std::size_t count, std::string_view noun);

/// The text as a YAML scalar that reads back as that text.
std::string yaml_text(const std::string& text);

/// A proposed waiver as an entry of `waivers`.
std::string waiver_yaml(const Waiver& waiver);

/// Control characters, which a path or a reason may hold, would let it drive the terminal.
std::string printable(std::string text);

/// "8 in 1.0, 4 in 1.1 (period), 0 now (flags)": the bytes left at each step, and the fields that took them.
std::string room_history(const Room& room);

std::string_view verdict_name(Verdict verdict);

}  // namespace memcontract
