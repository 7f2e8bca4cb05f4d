// What the last check with the same flags printed. It is said again for as long as every path that the check
// looked at is unchanged, which takes one `stat` for each and no other work.
#pragma once

#include <filesystem>
#include <optional>

#include "checker/cli/commands.hpp"
#include "checker/cli/reports.hpp"
#include "checker/support/hash.hpp"
#include "contract/contract.hpp"

namespace memcontract::cli {

struct CheckOutput {
  Exit exit = Exit::inconclusive;
  std::vector<std::string> reports;  ///< in the order in which they were requested
};

class CheckMemory {
 public:
  /// support::begin_watch() must have been called before the contract was read.
  CheckMemory(const CheckOptions& options, const std::vector<RequestedReport>& reports,
              const contract::Contract& contract);

  [[nodiscard]] std::optional<CheckOutput> recall() const;
  /// Ends the watch. Keeps nothing if that was spoiled.
  void remember(const CheckOutput& output) const;

 private:
  [[nodiscard]] std::filesystem::path file() const;

  std::filesystem::path measured_;  ///< the first target's compile database, or else its first ELF file
  support::Digest flags_ = 0;       ///< names the file
  support::Digest key_ = 0;         ///< seals it
};

}  // namespace memcontract::cli
