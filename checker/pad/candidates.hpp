// Which types can be padded, and why the others are left alone. Padding must move no field and break no
// assumption about a size, so any doubt leaves a type as it is.
#pragma once

#include "checker/check/cells.hpp"
#include "checker/extract/declarations.hpp"
#include "checker/pad/sizes.hpp"

namespace memcontract::pad {

struct Candidate {
  const Type* type = nullptr;
  const extract::Declaration* declaration = nullptr;
  std::string key;
};

class Candidates {
 public:
  /// `may_edit` is given a file's absolute path.
  Candidates(const Sizes& sizes, const contract::Contract& contract,
             const extract::RecordsInSource& declarations,
             const std::function<bool(const std::string&)>& may_edit);

  /// Why it cannot be padded; or empty.
  [[nodiscard]] std::string obstacle(const Type& type) const;
  /// Null unless the sources have just one.
  [[nodiscard]] const extract::Declaration* declaration_of(const Type& type) const;
  /// Whether the padded type and all that hold it keep within their budgets.
  [[nodiscard]] bool fits_budgets(const Type& type, const Sizing& sizing) const;

 private:
  [[nodiscard]] std::string why_size_is_fixed(const Type& type) const;
  [[nodiscard]] std::string why_sites_fix_size(const Type& type) const;
  [[nodiscard]] std::string why_holders_fix_size(const Type& type) const;

  const Sizes& sizes_;
  check::Cells cells_;
  std::multimap<std::string, const extract::Declaration*> declarations_;  ///< by name
  std::map<std::string, bool> editable_;                                  ///< by file
  std::map<std::string, std::string> harmful_uses_;                       ///< by type, the first
};

}  // namespace memcontract::pad
