// What a comparison of two builds' code found. It owns its text and knows nothing of rules or waivers.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "checker/compare/verdict.hpp"
#include "checker/model/outcome.hpp"
#include "checker/model/snapshot.hpp"
#include "checker/model/witness.hpp"
#include "contract/heap_model.hpp"

namespace memcontract::compare {

/// Is told how far a stage has come, by one thread at a time. It may be empty.
using Progress = std::function<void(std::string_view stage, std::size_t done, std::size_t total)>;

/// An API, or the start-up code, whose peak of live bytes is higher on some input.
struct ApiGrowth {
  CodePlace api;
  model::Witness witness;
  Bytes was = 0;
  Bytes now = 0;
  CodePlace responsible;
  std::string what;  ///< happens there, such as "takes 6 bytes here, where the release took 3"
  /// The grown types, and the entries of CodeChanges::sites, that together account for all of it. Both are
  /// empty if it grew without them too.
  std::vector<model::TypeRef> types;
  std::vector<std::size_t> sites;
  Bytes own_growth = 0;  ///< without that of any type or site
};

/// One request as a waiver holds it.
struct GrownRequest {
  std::string was;
  std::string now;                                 ///< with the sizes that types had in the release
  std::vector<std::pair<Bytes, Bytes>> by_length;  ///< its size where every input has one value, from 1 up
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
  /// A call of a wrapper can make several.
  std::vector<GrownRequest> requests;
};

/// An allocator whose own blocks take more of its heap.
struct AllocatorGrowth {
  CodePlace place;
  Bytes request = 0;
  Both<Bytes> cost;
};

/// An error or a doubt that is part of another finding.
struct Told {
  Verdict verdict;
  std::string teller;  ///< the function that is the cause of that finding
};

/// A function that changed, and that has or may have to do with a heap.
struct ChangedFunction {
  CodePlace place;
  model::Judgement judgement;
};

/// A request that goes to another heap than it did, or asks for scarcer memory.
struct HeapMove {
  CodePlace place;
  std::string change;            ///< follows the function's name
  std::string doubt;             ///< why it may be no move at all
  std::vector<CodePlace> sites;  ///< all that feel it

  [[nodiscard]] bool is_sure() const { return doubt.empty(); }
};

/// What a site costs, with each build's sizes of types and each build's heap model.
struct SitePrice {
  Verdict verdict;
  Both<contract::HeapModel> heap;
  Both<Bytes> request;  ///< on the witness, or else with every input 1
};

/// By a site's place and a type that its size is made of.
using SitePrices = std::multimap<std::pair<CodePlace, model::TypeRef>, SitePrice>;

/// By allocator, what the release's requests and today's are priced by.
using HeapHistory = std::map<std::string, Both<contract::HeapModel>>;

inline model::Judgement of_two_readers() {
  return {model::Outcome::not_covered, "another version of memcontract read the release"};
}

struct CodeChanges {
  /// The two builds have the same code, so every site and API is held. Only `prices` may be filled in.
  bool is_unchanged = false;

  SitePrices prices;
  std::vector<ApiGrowth> apis;
  std::vector<SiteGrowth> sites;
  std::vector<AllocatorGrowth> allocators;
  std::vector<More> paths;      ///< through a changed function, where no API or site says the same
  std::vector<HeapMove> moves;  ///< the sure ones
  std::vector<model::Allocation> new_sites;
  std::vector<Unknown> unproved;
  std::vector<Told> told;
  std::map<std::string, std::string> former_names;  ///< of the functions that were renamed
  /// Changed functions that clang cannot read and that may allocate.
  std::vector<Unknown> unread;
  std::vector<ChangedFunction> functions;
  /// By file and name, those that ask in another way and take no more, though a type of theirs may have
  /// grown.
  std::set<std::pair<std::string, std::string>> cleared;

  /// What differs, and may only have been read in another way.
  std::set<CodePlace> set_aside;
  /// The private files whose strings or bytes the release has in clear, though its engine needs none of them.
  std::set<std::string> exposed_files;

  /// Of each of this build's sites that was compared, and each API that both builds list.
  std::map<CodePlace, model::Judgement> site_outcomes;
  std::map<std::string, model::Judgement> api_outcomes;
  /// The release's sites that have a successor, and those that were looked for and have none.
  std::set<CodePlace> kept_sites;
  std::set<CodePlace> gone_sites;
  /// By the name of one of the release's APIs, today's name for it: where that is another, and where it is no
  /// API.
  std::map<std::string, std::string> renamed;
  std::map<std::string, std::string> unlisted_apis;
  /// The release's APIs that this build has no code for.
  std::set<std::string> gone_apis;

  /// One line can hold several sites, and has the gravest of their outcomes.
  void settle(const CodePlace& site, const model::Judgement& judgement) {
    const auto [entry, is_first] = site_outcomes.try_emplace(site, judgement);
    if (!is_first && judgement.is_graver_than(entry->second)) entry->second = judgement;
  }
};

/// One `sizeof` or `offsetof` of this build, beside the release.
struct SizeHistory {
  Bytes released = 0;  ///< what it was there; its own value if there is nothing to compare it with
  Bytes charged = 0;   ///< what apps pay for it now: its own value, unless that growth was paid for
  /// The release had the type in several layouts, so a site may be paired with that of another program.
  bool had_several = false;

  bool operator==(const SizeHistory&) const = default;
};

}  // namespace memcontract::compare
