// Inserting and deleting whole lines so that one undoes the other, whatever the line ends are, and whether or
// not the last line has one.
#pragma once

#include <string>
#include <string_view>

namespace memcontract::pad {

/// Past any byte order mark.
std::size_t line_start(std::string_view text, std::size_t offset);
/// Before its CR or LF.
std::size_t line_end(std::string_view text, std::size_t offset);
/// The blanks that the line at this offset begins with.
std::string_view indent_at(std::string_view text, std::size_t offset);
/// CRLF or LF, as the file's first line has it.
std::string_view line_break_of(std::string_view text);
bool is_blank(std::string_view text);

void erase_line(std::string& text, std::size_t offset);

}  // namespace memcontract::pad
