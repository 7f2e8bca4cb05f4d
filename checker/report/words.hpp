// Wording that every format shares.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "checker/check/result.hpp"

namespace memcontract::report {

/// "file:line: ", "file: " or nothing.
std::string place_text(const std::string& file, int line);

/// The text as one word of a POSIX shell's command line.
std::string shell_word(const std::string& text);

/// "timer.h:8: 'timer'", or "timer.c:20: in timer_after()".
std::string account_text(const check::Account& account);

/// "1 type", "10,000 types".
std::string grouped_count(std::size_t count, std::string_view noun);

/// "API", "type": what a count of such things is a count of.
std::string_view item_noun(check::ItemKind kind);

/// Control characters, which a path or a reason may hold, would let it drive the terminal.
std::string printable(std::string text);

/// "8 in 1.0, 4 in 1.1 (period), 0 now (flags)": the bytes left at each step, and the fields that took them.
std::string room_history(const check::Room& room);

std::string_view verdict_name(check::Verdict verdict);

}  // namespace memcontract::report
