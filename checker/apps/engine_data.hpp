// Which private data an engine needs if it is to run from a baseline. A file is judged as a whole.
//
// An engine that lies outside the repository needs its own strings and tables. Of any other private file that
// it reaches, it may need a generated table, or merely hand on a password. Only running it tells which.
#pragma once

#include <functional>
#include <memory>

#include "checker/apps/corpus.hpp"

namespace memcontract::apps {

using Files = std::set<std::string>;

struct ReachedData {
  Files own;  ///< sources of the engine itself, and if it is mostly private, the headers beside them that
              ///< they use
  Files others;
};

ReachedData private_data_reached(const Engine& engine, const Files& private_files);

/// The strings that come from some of those files, and those that are withheld already.
std::vector<PrivateText> private_texts(const Engine& engine, const Files& files);

/// Whether a script behaves on two engines alike. Handing on a longer password is no other behaviour, so what
/// that costs is compared.
class SameAnswers {
 public:
  SameAnswers(const Engine& then, const Engine& now);
  bool operator()(const ScriptRun& was, const ScriptRun& now) const;

 private:
  std::vector<PrivateText> then_;
  std::vector<PrivateText> now_;
};

/// Those of `candidates` without which every built-in script, and each of `own_scripts`, runs as it did.
/// `load` gives the engine with stand-ins for the data of some files. Throws EngineError.
Files needless_files(const Engine& engine, const Files& candidates, const std::vector<Script>& own_scripts,
                     const std::function<std::unique_ptr<Engine>(const Files&)>& load);

}  // namespace memcontract::apps
