// What scripts cost on this build beside a release, where both were run on the machine. It is worked out in
// each check, and no baseline holds it.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "checker/support/index.hpp"
#include "checker/support/units.hpp"

namespace memcontract::model {

/// A line of a function, or a variable.
struct EnginePlace {
  std::string name;
  std::string file;
  int line = 0;
  std::string type;  ///< of the blocks that are taken there, if that is known
  bool is_variable = false;

  auto operator<=>(const EnginePlace&) const = default;
};

/// What one function's blocks of one type add up to, where the builds differ.
struct HeldChange {
  support::Index place = 0;  ///< in ScriptComparison::places
  Bytes was = 0;
  Bytes now = 0;
  std::int64_t blocks_was = 0;
  std::int64_t blocks_now = 0;
};

/// One figure of a script, the engine's start included.
struct ScriptFigure {
  Bytes was = 0;
  Bytes now = 0;
  std::vector<HeldChange> changes;  ///< largest rise first; empty unless it rose

  [[nodiscard]] Bytes rise() const { return now - was; }
};

struct DearerScript {
  std::string text;
  std::string name;  ///< of its file, if it is all of one
  bool throws = false;
  bool runs_out = false;  ///< of memory, where the release did not
  bool asks_as_often = false;
  ScriptFigure peak;
  ScriptFigure kept;
  Bytes leak = 0;  ///< what each repetition keeps, where the release kept nothing more
  /// Of the changes that it runs, the one that goes best with being dearer; no_index if it runs none.
  support::Index suspect = support::no_index;

  [[nodiscard]] Bytes rise() const { return std::max({peak.rise(), kept.rise(), leak}); }
};

struct CheaperScript {
  std::string text;
  std::string name;  ///< of its file, if it is all of one
  ScriptFigure peak;
  ScriptFigure kept;

  [[nodiscard]] Bytes saving() const { return -std::min(peak.rise(), kept.rise()); }
};

/// A changed line or variable that scripts reached, and then gave their old result.
struct ReachedChange {
  EnginePlace place;
  std::size_t scripts = 0;
  std::size_t dearer = 0;  ///< of those
};

/// How many of the dearest scripts a result names, and how many of the cheapest.
inline constexpr std::size_t most_named_scripts = 5;

struct ScriptComparison {
  /// Why there is no comparison, with the remedy; empty if there is one.
  std::string failure;
  bool fails_the_check = false;  ///< that leaves the check inconclusive, and not only the scripts uncovered

  std::size_t scripts = 0;  ///< 0 if nothing that the engine reaches has changed
  Bytes start_rise = 0;     ///< how much more the engine's start keeps
  std::size_t cheaper = 0;
  std::size_t other_result = 0;
  std::size_t unfinished = 0;
  std::vector<DearerScript> dearer;     ///< shortest first, and those that throw after the others
  std::vector<CheaperScript> cheapest;  ///< the few that save most
  std::vector<EnginePlace> places;
  std::vector<ReachedChange> reached;  ///< in the order of their places

  /// The functions that are the engine's own, and not the firmware's around it. Sorted.
  std::vector<EnginePlace> functions;
  /// Changed functions: those whose changes scripts have all run with the same result, and the others.
  std::vector<EnginePlace> tried;
  std::vector<EnginePlace> untried;
  std::vector<std::string> met;  ///< hardware and functions without source, which answered neutrally
};

template <class V>
void members(V& v, EnginePlace& x) {
  v.always("name", x.name);
  v.always("file", x.file);
  v.always("line", x.line);
  v.sparse("type", x.type);
  v.sparse("variable", x.is_variable);
}

template <class V>
void members(V& v, HeldChange& x) {
  v.always("place", x.place);
  v.always("was", x.was);
  v.always("now", x.now);
  v.always("blocks_was", x.blocks_was);
  v.always("blocks_now", x.blocks_now);
}

template <class V>
void members(V& v, ScriptFigure& x) {
  v.always("was", x.was);
  v.always("now", x.now);
  v.always("changes", x.changes);
}

template <class V>
void members(V& v, DearerScript& x) {
  v.always("text", x.text);
  v.always("name", x.name);
  v.always("throws", x.throws);
  v.always("runs_out", x.runs_out);
  v.always("asks_as_often", x.asks_as_often);
  v.always("peak", x.peak);
  v.always("kept", x.kept);
  v.always("leak", x.leak);
  v.always("suspect", x.suspect);
}

template <class V>
void members(V& v, CheaperScript& x) {
  v.always("text", x.text);
  v.always("name", x.name);
  v.always("peak", x.peak);
  v.always("kept", x.kept);
}

template <class V>
void members(V& v, ReachedChange& x) {
  v.always("place", x.place);
  v.always("scripts", x.scripts);
  v.always("dearer", x.dearer);
}

template <class V>
void members(V& v, ScriptComparison& x) {
  v.always("failure", x.failure);
  v.always("fails_the_check", x.fails_the_check);
  v.always("scripts", x.scripts);
  v.always("start_rise", x.start_rise);
  v.always("cheaper", x.cheaper);
  v.always("other_result", x.other_result);
  v.always("unfinished", x.unfinished);
  v.always("dearer", x.dearer);
  v.always("cheapest", x.cheapest);
  v.always("places", x.places);
  v.always("reached", x.reached);
  v.always("functions", x.functions);
  v.always("tried", x.tried);
  v.always("untried", x.untried);
  v.always("met", x.met);
}

}  // namespace memcontract::model
