// Which of a check's causes `accept` accepts, and how that changes the waivers file.
#pragma once

#include "checker/check/result.hpp"
#include "contract/waivers_file.hpp"

namespace memcontract::accept {

struct Request {
  std::vector<std::string> subjects;  ///< empty: every error, and every open question that a waiver settles
  std::string reason;                 ///< empty: nothing new is accepted
  bool prunes = false;
  bool lets_apps_fail = false;
  bool saw_everything = true;  ///< no run was skipped, so that a state which is written anew is whole
};

struct Choice {
  std::vector<contract::WaiverEdit> edits;
  std::vector<contract::Waiver> accepted;
  std::vector<contract::Waiver> pruned;
  std::size_t rewritten = 0;  ///< from format 1
  std::string remaining;      ///< what is left for the user to do, a line each
};

/// Throws InputError if a subject names no open finding.
Choice choose(const Request& request, const check::CheckResult& result, const contract::Contract& contract);

}  // namespace memcontract::accept
