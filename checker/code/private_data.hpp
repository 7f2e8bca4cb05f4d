// Strings and byte arrays that a repository does not hold, and so a baseline must not: those from the command
// line, from a file that git ignores, and from outside. They are withheld, which leaves only their length.
// No digest of them is kept either, since a password can be found from one by trying.
#pragma once

#include <functional>

#include "checker/code/program.hpp"

namespace memcontract::code {

/// Stands among DataPart::files.
inline constexpr std::string_view command_line = "the command line";

/// Of one file's code, moves those written parts to Symbol::private_parts for which `private_ones` leaves a
/// file, and drops the others. There, the `bytes` of a refused function are a digest in which strings count
/// by their length, and a private one is known by that.
void mark_private(
    Program& unit,
    const std::function<std::vector<std::string>(const std::vector<std::string>&)>& private_ones);

/// The link name that equal literals share.
std::string literal_name(const Symbol& literal);
/// Of a linked program. A string or bytes that are a template's arguments are spelled out in mangled names.
void blank_bytes_in_names(Program& program);
/// Of a linked program. Their names then say where they are used, and nothing of their bytes.
void name_private_literals(Program& program);

bool is_from_any(const DataPart& part, const std::set<std::string>& files);

void withhold(Symbol& variable, DataPart& part);

/// All that sizes and calls are worked out from. Whatever is private is withheld, so no finding can show it.
Program without_private_data(Program program);

/// Whether a function itself reads from a private array, so that a change of its bytes could change what it
/// does.
bool loads_private_bytes(const Program& program, const Symbol& function);

/// Gives withheld parts letters, for a run. They are the same in every build, and differ from part to part,
/// since an engine keeps equal strings only once.
std::string stand_in(const Symbol& variable, const DataPart& part);

/// Changes the name of every file that the program mentions.
void rename_files(Program& program, const std::function<void(std::string&)>& rename);

}  // namespace memcontract::code
