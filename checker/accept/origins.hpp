// Which findings a change brought, and which its base had already. The base's sources are checked as today's
// are, and the two results are set side by side. Where that cannot be done, no finding is called inherited.
#pragma once

#include "checker/check/check.hpp"
#include "checker/project/repository.hpp"

namespace memcontract::accept {

struct Base {
  const project::Commit& commit;
  const std::string& name;
  bool has_same_contract = true;  ///< apart from its waivers
};

/// Gives one target's findings their origins.
void find_origins(const Base& base, const contract::Contract& contract, const check::TargetInput& today,
                  check::CheckResult& result);

}  // namespace memcontract::accept
