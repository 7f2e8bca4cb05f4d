// Adds budgets to the text of a contract, and takes them out again. A comment marks each line that was added
// or changed, and on a changed one says what it was, so the original bytes can be had back.
#pragma once

#include <map>

#include "contract/contract.hpp"

namespace memcontract::pad {

struct Budget {
  Bytes bytes = 0;
  std::string type;  ///< the C name

  bool operator==(const Budget&) const = default;
};

/// By key.
using Budgets = std::map<std::string, Budget>;

class ContractText {
 public:
  /// Throws InputError if a marked line was edited so that undoing it would lose the edit.
  ContractText(const contract::Contract& today, const std::string& bytes);

  /// As people wrote it.
  [[nodiscard]] const contract::Contract& unpadded() const { return unpadded_; }
  /// By target, those on the marked lines.
  [[nodiscard]] const std::map<std::string, Budgets>& added() const { return added_; }

  /// With these in their place. Throws InputError if the text has a form that cannot be edited.
  [[nodiscard]] std::string with(const std::map<std::string, Budgets>& budgets) const;
  [[nodiscard]] contract::Contract parsed(const std::string& bytes) const;

 private:
  const contract::Contract& today_;
  std::string unpadded_bytes_;
  contract::Contract unpadded_;
  std::map<std::string, Budgets> added_;
};

}  // namespace memcontract::pad
