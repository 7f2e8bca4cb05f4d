// Gathers what was measured of each cause, in all its findings and against all releases, into the one waiver
// that accepts it.
#pragma once

#include "checker/check/waivers.hpp"

namespace memcontract::check {

class States {
 public:
  explicit States(const Contract& contract) : contract_(contract) {}

  /// Gives a waiver that only names the cause.
  Waiver add(const Measure& measure, const std::string& target, const std::string& release);
  /// Fills in such a waiver. What apps lack is among its figures.
  [[nodiscard]] Waiver completed(Waiver waiver) const;
  /// The same, with grants in the place of that.
  [[nodiscard]] Waiver with_grants(Waiver waiver) const;

 private:
  struct ByRelease {
    bool operator()(const std::string& a, const std::string& b) const { return model::release_before(b, a); }
  };
  /// Newest first.
  using Figures = std::map<std::string, std::vector<std::vector<Measured>>, ByRelease>;

  const Contract& contract_;
  std::map<DecisionKey, Figures> figures_;
};

}  // namespace memcontract::check
