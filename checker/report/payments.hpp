// What a change costs apps, for a check with `--against`: who pays how many more bytes than at the ref.
#pragma once

#include "checker/check/result.hpp"

namespace memcontract::report {

struct Payment {
  std::string target;
  check::ItemKind kind = check::ItemKind::other;
  std::string payer;       ///< an API or another function, a script, an app, a type or a heap
  std::string generation;  ///< empty: all
  Bytes bytes = 0;
  std::string release;  ///< set if the bytes are since this release, because the ref's are not known
  bool is_accepted = false;
  std::string text;  ///< "menu_create() takes 24 more bytes"
};

/// Apps first, then scripts and APIs, and in each the largest.
std::vector<Payment> payments_of(const check::CheckResult& result);

/// The first few of those, a line each.
std::vector<std::string> payment_lines(const check::CheckResult& result);

/// "main had 2 warnings already", or nothing.
std::string inherited_warnings_text(const check::CheckResult& result);

/// Both of those, for a report that leaves the ref's warnings out. Empty without `--against`.
std::vector<std::string> lead_lines(const check::CheckResult& result);

/// Whether the ref had all of a cause's open findings already.
bool is_inherited(const check::CauseGroup& group, const check::CheckResult& result);

}  // namespace memcontract::report
