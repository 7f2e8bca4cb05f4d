// The built-in scripts: those written in contract/scripts, and calls of every function that an engine has.
//
// In a `.txt` file there, each line is a script, and one that begins with two spaces continues the last. A
// part between « and » is repeated several times over, with § for the number of the repetition, and ¤ is a
// number at several sizes. Each script of a file whose name ends in `syntax.txt` is also compiled without
// being run, and each of `errors.txt` is also run in a function.
#pragma once

#include <string>
#include <vector>

#include "checker/apps/session.hpp"

namespace memcontract::apps {

enum class Purpose {
  any_outcome,  ///< an error is as good a result as another
  to_succeed,   ///< an error means that the engine lacks something that it uses
  listing,      ///< of an object's names, which takes more for a moment whenever one is added
};

struct Script {
  std::string text;
  std::string name;  ///< of its file, if it is all of one
  std::int64_t most_steps = 0;
  Purpose purpose = Purpose::any_outcome;
};

/// For an app, or a script of the user's: about half a minute.
inline constexpr std::int64_t steps_for_an_app = 20'000'000'000;

/// Walks the global object of the session's engine. No two scripts are the same.
std::vector<Script> built_in_scripts(Session& session);

}  // namespace memcontract::apps
