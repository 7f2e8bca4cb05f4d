// Where the program's text goes: a result to standard output or the `-o` file, and progress and notes to
// standard error, so that a result can be piped.
#pragma once

#include <string_view>

#include "checker/check/result.hpp"
#include "checker/cli/commands.hpp"
#include "checker/model/snapshot.hpp"
#include "checker/report/status.hpp"

namespace memcontract::cli {

using report::tell;

/// Writes a command's result to the `-o` file, or else to standard output. Throws InputError if that fails.
void emit(const OutputFlags& output, std::string_view result);

/// Tells of what a snapshot could not measure, and gives the exit code that follows from it.
Exit tell_problems(const model::Snapshot& snapshot);
void tell_problems(const check::CheckResult& result);

/// Warns if the snapshot of the project in `root` was measured from a recording of part of a build.
void warn_of_partial_recording(const model::Snapshot& snapshot, const std::string& root);

}  // namespace memcontract::cli
