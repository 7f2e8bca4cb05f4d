// What a comparison of two builds' code found. It owns its text and knows nothing of rules or waivers.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "checker/model/snapshot.hpp"
#include "checker/model/witness.hpp"

namespace memcontract::prove {

struct CodePlace {
  std::string function;
  std::string file;
  int line = 0;

  auto operator<=>(const CodePlace&) const = default;
};

/// An API, or the start-up code, whose peak of live bytes is higher on some input.
struct ApiGrowth {
  CodePlace api;
  model::Witness witness;
  Bytes was = 0;
  Bytes now = 0;
  CodePlace responsible;
  std::string what;  ///< happens there, such as "takes 6 bytes here, where the release took 3"
  /// The types whose growth accounts for all of it; empty if it grew without them too.
  std::vector<model::TypeRef> types;
};

/// A request that is larger on some input, even if no type had grown.
struct SiteGrowth {
  std::vector<model::Allocation> was;  ///< one for each size that it can choose
  std::vector<model::Allocation> now;
  std::string text_was;
  std::string text_now;
  model::Witness witness;  ///< without calls
  Bytes bytes_was = 0;     ///< on the witness
  Bytes bytes_now = 0;
};

/// A change that may cost more, where neither that nor the opposite could be shown.
struct UnprovedChange {
  CodePlace place;
  std::string change;  ///< follows the function's name: "now calls f(), which can allocate"
  std::string reason;

  auto operator<=>(const UnprovedChange&) const = default;
};

struct CodeChanges {
  std::vector<ApiGrowth> apis;
  std::vector<SiteGrowth> sites;
  std::vector<model::Allocation> new_sites;
  std::vector<UnprovedChange> unproved;
  /// Changed functions that clang cannot read and that may allocate.
  std::vector<UnprovedChange> unread;
  /// By file and name, the functions that only APIs reach which changed and were shown to take no more.
  std::set<std::pair<std::string, std::string>> cleared;
  /// Today's names of the APIs that have another one in the release, by that name.
  std::map<std::string, std::string> renamed;
  /// The release's APIs that this build has no code for.
  std::set<std::string> gone;
};

}  // namespace memcontract::prove
