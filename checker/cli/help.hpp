// The notes and examples that end each command's `--help`. The reference of commands is made from that.
#pragma once

#include <string>

namespace memcontract::cli {

/// A subcommand's name includes its parent's: "heap report".
std::string help_footer(const std::string& command);

}  // namespace memcontract::cli
