// Compares this build's code with a release's, in layers that each stand without the next.
//
// APIs are run, which can prove or disprove growth. Sites are compared as formulas, which works on any size
// of program. Where an API could not be run through, the calls of the functions that changed are compared,
// which can only raise a doubt. Code that did not change is held without any of this.
#pragma once

#include <functional>
#include <memory>

#include "checker/code/program.hpp"
#include "checker/prove/changes.hpp"
#include "contract/contract.hpp"

namespace memcontract::code {
struct Analysis;
}

namespace memcontract::prove {

/// This build's code, read once for all releases. Both sides are read by today's contract and today's models.
class CodeComparer {
 public:
  CodeComparer(const model::Snapshot& now, const contract::Contract& contract,
               const contract::Target& target);
  CodeComparer(const CodeComparer&) = delete;
  CodeComparer& operator=(const CodeComparer&) = delete;
  ~CodeComparer();

  using HistoryOf = std::function<SizeHistory(const code::TypeSize&)>;
  /// Both snapshots must have code. Throws InputError if the release's is damaged.
  CodeChanges compare(const model::Snapshot& then, const HistoryOf& history_of);

 private:
  std::unique_ptr<code::Analysis> analyse(const model::Code& code) const;

  const model::Snapshot& now_;
  const contract::Contract& contract_;
  const contract::Target& target_;
  code::Program library_;
  std::unique_ptr<code::Analysis> analysis_;
};

}  // namespace memcontract::prove
