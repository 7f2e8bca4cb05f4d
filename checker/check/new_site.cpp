#include "checker/check/new_site.hpp"

#include <fmt/core.h>

#include "checker/check/causes.hpp"
#include "checker/check/code_changes.hpp"
#include "checker/compare/flow_effects.hpp"
#include "checker/diff/requests.hpp"

namespace memcontract::check {

std::shared_ptr<const Cause> new_site_cause(const Release& release, const Allocation& site) {
  const std::string message = fmt::format("{}() asks for {}{}, which it did not in release {}", site.function,
                                          diff::request_text(site), diff::for_type(site), release.name);
  Measure measure = {RuleId::new_allocation, {site.function}};
  for (const Allocation& each : release.changes.new_sites) {
    if (each.function != site.function) continue;
    const bool is_constant = each.known && each.per_item == 0;
    const std::string formula = is_constant         ? std::to_string(each.fixed)
                                : each.size.empty() ? diff::request_text(each)
                                                    : each.size;
    Measured& figure = measure.figures.emplace_back(Measured{{"asks", compare::without_lines(formula)}});
    figure.by_length = {{1, diff::size_with_one_item(each)}};
    figure.is_of_sibling = each.line != site.line;
  }
  return line_cause(
      {.subject = site.function, .remark = {site.file, site.line, message}, .decision = std::move(measure)});
}

std::vector<OtherFinding> apis_above(const Release& release, const Allocation& site) {
  std::vector<OtherFinding> apis;
  for (const compare::ApiGrowth& growth : release.changes.apis) {
    if (growth.responsible == place_of(site)) apis.push_back({RuleId::api_grew, growth.api.function});
  }
  return apis;
}

}  // namespace memcontract::check
