// The results of `run`.
#pragma once

#include <optional>
#include <string>

#include "checker/apps/app_needs.hpp"

namespace memcontract::report {

struct RunPage {
  std::string script;
  std::string release;  ///< empty: this build
  Bytes heap = 0;       ///< 0: none was given
  /// Its outcome is that on the given heap. Where that is too small, its figures are those on a roomy one.
  apps::AppRun app;
  std::optional<Bytes> smallest_heap;
};

/// One sentence, without its full stop.
std::string run_answer(const RunPage& page);
/// The figures, a sentence each.
std::vector<std::string> run_summary(const RunPage& page);
std::string run_text(const RunPage& page);
std::string run_json(const RunPage& page);

std::string scripts_text(const std::vector<apps::Script>& scripts, const std::vector<apps::ScriptRun>& runs);
std::string scripts_json(const std::vector<apps::Script>& scripts, const std::vector<apps::ScriptRun>& runs);

}  // namespace memcontract::report
