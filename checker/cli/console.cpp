#include "checker/cli/console.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "checker/project/whole_build.hpp"
#include "checker/report/words.hpp"
#include "checker/support/error.hpp"
#include "checker/support/files.hpp"
#include "checker/support/scratch.hpp"

namespace memcontract::cli {

void emit(const OutputFlags& output, std::string_view result) {
  if (!output.file.empty() && output.file != "-") {
    if (!fs::is_other(output.file)) support::defer_interrupts();  // or its draft would stay
    support::write_file(output.file, result);
  } else if (std::fwrite(result.data(), 1, result.size(), stdout) != result.size() ||
             std::fflush(stdout) != 0) {
    throw InputError(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
  }
}

void tell_problems(const check::CheckResult& result) {
  for (const auto& [target, problem] : result.problems)
    tell(report::printable(fmt::format("{}inconclusive: {}\n", report::place_text(problem.file, problem.line),
                                       problem.message)));
}

Exit tell_problems(const model::Snapshot& snapshot) {
  for (const model::Problem& problem : snapshot.problems) {
    tell(report::printable(fmt::format("{}inconclusive: {}\n", report::place_text(problem.file, problem.line),
                                       problem.message)));
  }
  return snapshot.problems.empty() ? Exit::ok : Exit::inconclusive;
}

void warn_of_partial_recording(const model::Snapshot& snapshot, const std::string& root) {
  if (const std::string text = project::partial_recording_text(snapshot, root); !text.empty())
    tell(report::printable("memcontract: warning: " + text + '\n'));
}

}  // namespace memcontract::cli
