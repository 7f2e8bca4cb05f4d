#include "checker/check/new_site.hpp"

#include <fmt/core.h>

#include "checker/check/causes.hpp"
#include "checker/check/code_changes.hpp"
#include "checker/diff/requests.hpp"

namespace memcontract::check {

std::shared_ptr<const Cause> new_site_cause(const Release& release, const Allocation& site) {
  const std::string message = fmt::format("{}() asks for {}{}, which it did not in release {}", site.function,
                                          diff::request_text(site), diff::for_type(site), release.name);
  return line_cause({.subject = site.function, .remark = {site.file, site.line, message}});
}

std::vector<OtherFinding> apis_above(const Release& release, const Allocation& site) {
  std::vector<OtherFinding> apis;
  for (const compare::ApiGrowth& growth : release.changes.apis) {
    if (growth.responsible == place_of(site)) apis.push_back({RuleId::api_grew, growth.api.function});
  }
  return apis;
}

}  // namespace memcontract::check
