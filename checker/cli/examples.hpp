// The examples that end each command's `--help`.
#pragma once

#include <string>

namespace memcontract::cli {

/// The end of a command's help. A subcommand's name includes its parent's: "heap report".
std::string help_examples(const std::string& command);

}  // namespace memcontract::cli
