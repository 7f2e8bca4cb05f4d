// Compares this build's code with a release's, in layers that each stand without the next.
//
// Each function that changed is compared with its former self, and each site's size as a formula; both work
// on any size of program. APIs are run, which finds what changed data and conditions cost. An error of one
// layer stands whatever the others find, and a doubt can be settled by another's proof.
#pragma once

#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>

#include "checker/code/program.hpp"
#include "checker/compare/changes.hpp"
#include "contract/contract.hpp"

namespace memcontract::code {
struct Analysis;
}

namespace memcontract::compare {

/// This build's code, read once for all releases, and compared once with those that are alike. Both sides are
/// read by today's contract and today's models.
class CodeComparer {
 public:
  CodeComparer(const model::Snapshot& now, const contract::Contract& contract,
               const contract::Target& target);
  CodeComparer(const CodeComparer&) = delete;
  CodeComparer& operator=(const CodeComparer&) = delete;
  ~CodeComparer();

  using HistoryOf = std::function<SizeHistory(const code::TypeSize&)>;
  /// This build must have code. Against a release without any, its sites are only priced. Throws InputError
  /// if the release's is damaged.
  CodeChanges compare(const model::Snapshot& then, const HistoryOf& history_of,
                      const HeapHistory& heaps = {});
  /// Starts to read the code of a release that is to be compared later.
  void read_ahead(const model::Snapshot& then);

  Progress progress;

 private:
  /// A finished comparison, with all that it depended on beside the two programs.
  struct Compared {
    std::vector<std::string> apis;
    std::vector<SizeHistory> sizes;
    HeapHistory heaps;
    CodeChanges changes;
  };

  [[nodiscard]] std::unique_ptr<code::Analysis> analyse(code::Program program);
  std::unique_ptr<code::Analysis> analyse_release(const model::Code& then,
                                                  std::set<std::string>& exposed_files);

  const model::Snapshot& now_;
  const contract::Contract& contract_;
  const contract::Target& target_;
  std::once_flag library_is_read_;
  code::Program library_;
  std::unique_ptr<code::Analysis> analysis_;
  // Both are by the digest of a release's code.
  std::map<support::Digest, std::future<std::unique_ptr<code::Analysis>>> being_read_;
  std::multimap<support::Digest, Compared> compared_;
};

}  // namespace memcontract::compare
