// The outcome of each type, site, API, heap and app of one target. The things are listed from the snapshots
// before any rule runs, and a release cannot be closed while one of them has no outcome. So a rule that skips
// what it does not recognise stops the check, and cannot pass it.
#pragma once

#include <stdexcept>
#include <unordered_map>
#include <variant>

#include "checker/check/result.hpp"
#include "checker/check/vocabulary.hpp"
#include "checker/compare/changes.hpp"

namespace memcontract::check {

/// Something in a snapshot or in the contract, known by its address. A string is a file's name.
using Item = std::variant<const Type*, const Allocation*, const Api*, const compare::ChangedFunction*,
                          const contract::HeapPromise*, const model::Heap*, const model::Price*,
                          const contract::Workload*, const model::WorkloadRun*, const model::Stack*,
                          const model::StaticRam*, const std::string*>;

/// A bug in a rule, never a fault of the firmware's.
class UnbalancedLedger : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

class Accounts {
 public:
  /// Each of the items is due an outcome against this release.
  void open(const std::string& release, const std::vector<Item>& items);
  /// If it has an outcome already, the graver one holds. Throws UnbalancedLedger if it is not due one.
  void settle(Item item, Judgement judgement);
  /// Throws UnbalancedLedger if something has no outcome.
  void close();

  /// Each thing once, with its gravest outcome against any release.
  std::vector<Account> take();

 private:
  std::string release_;
  std::vector<Item> order_;
  std::unordered_map<Item, std::optional<Judgement>> due_;
  std::unordered_map<Item, std::size_t> places_;  ///< in `accounts_`
  std::vector<Account> accounts_;
};

}  // namespace memcontract::check
