// `explain`: describes whatever has the given name, be it a rule, a type, a function or static RAM. A rule
// needs no build, and the others need no contract.
#include <fmt/core.h>

#include <algorithm>

#include "checker/check/advice.hpp"
#include "checker/cli/builds.hpp"
#include "checker/cli/checking.hpp"
#include "checker/cli/console.hpp"
#include "checker/project/baselines_folder.hpp"
#include "checker/report/json.hpp"
#include "checker/report/text.hpp"
#include "checker/support/error.hpp"
#include "contract/names.hpp"

namespace memcontract::cli {
namespace {

/// A type or function of this name is still explained as `struct coverage` or `coverage()`.
constexpr std::string_view coverage_topic = "coverage";

Exit explain_coverage(const ExplainOptions& options) {
  const Checking checking({.contract = options.contract, .build = options.build, .no_baseline = true});
  const check::CheckResult& result = checking.result();
  emit(options.output, options.output.format == "json" ? report::coverage_json(result)
                                                       : report::coverage_explanation_text(result));
  return result.problems.empty() ? Exit::ok : Exit::inconclusive;
}

std::string unknown_name_text(const std::string& name, const std::vector<check::TargetInput>& inputs) {
  if (name == model::static_ram_subject)
    return "static RAM is read from the linked program; give the target an `elf`, or use --elf";
  std::vector<std::string> names;
  for (const check::Rule* rule : check::all_rules()) names.emplace_back(rule->name);
  names.emplace_back(coverage_topic);
  for (const check::TargetInput& input : inputs) {
    for (const model::Api& api : input.snapshot.apis) names.push_back(api.name);
    for (const model::Allocation& site : input.snapshot.allocations) names.push_back(site.function);
    for (const model::Type& type : input.snapshot.types) {
      names.push_back(type.name);
      names.insert(names.end(), type.aliases.begin(), type.aliases.end());
    }
  }
  const auto close = contract::closest_name(name, names);
  const bool from_elf =
      std::ranges::any_of(inputs, [](const auto& input) { return !input.snapshot.coverage.sources; });
  return fmt::format("there is no type, function or rule '{}'{}{}", name,
                     from_elf ? fmt::format(" ({})", check::unused_types_hint) : "",
                     close ? "; did you mean '" + *close + "'?" : "");
}

std::string without_keyword(const std::string& name) {
  for (const std::string_view keyword : {"struct ", "union ", "class "}) {
    if (name.starts_with(keyword)) return name.substr(keyword.size());
  }
  return name;
}

}  // namespace

Exit run_explain(const ExplainOptions& options) {
  const bool json = options.output.format == "json";
  if (const check::Rule* rule = check::find_rule(options.name)) {
    emit(options.output, json ? report::rule_json(*rule) : report::rule_text(*rule));
    return Exit::ok;
  }
  if (options.name == coverage_topic) return explain_coverage(options);
  // Any function can be explained, under `apis` or not.
  const std::string function =
      options.name.ends_with("()") ? options.name.substr(0, options.name.size() - 2) : options.name;
  const auto written = optional_contract(options.contract);
  auto contract = written;
  if (contract) contract->apis.push_back({function});
  if (contract && options.name == model::static_ram_subject) {
    for (contract::Target& target : contract->targets) target.static_ram.emplace();
  }
  contract::Target chosen;
  std::vector<check::TargetInput> inputs;
  if (!contract) {
    inputs.push_back({&chosen, measure_without_contract(options.build, {function})});
  } else if (options.build.given()) {
    chosen = one_target(*contract, options.contract.target, options.build);
    inputs.push_back(project::gather_target(*contract, chosen));
  } else {
    for (const contract::Target* target : contract::select_targets(*contract, options.contract.target))
      inputs.push_back(project::gather_target(*contract, *target));
  }

  const contract::Contract promises = written.value_or(contract::Contract{});
  std::vector<explain::Explanation> explanations;
  std::vector<explain::ApiExplanation> apis;
  std::vector<explain::RamExplanation> ram;
  Exit result = Exit::ok;
  for (const check::TargetInput& input : inputs) {
    std::ranges::move(explain::explain_type(promises, input, without_keyword(options.name)),
                      std::back_inserter(explanations));
    std::ranges::move(explain::explain_apis(promises, input, function), std::back_inserter(apis));
    explain::RamExplanation own = {input.target->name};
    if (options.name == model::static_ram_subject) own.static_ram = input.snapshot.static_ram;
    std::ranges::copy_if(input.snapshot.stacks, std::back_inserter(own.stacks),
                         [&](const model::Stack& stack) { return stack.name == function; });
    if (own.static_ram || !own.stacks.empty()) ram.push_back(std::move(own));
    result = std::max(result, tell_problems(input.snapshot));
  }
  if (explanations.empty() && apis.empty() && ram.empty() && result == Exit::ok)
    throw InputError(unknown_name_text(options.name, inputs));
  std::string text = report::explanation_text(explanations);
  for (const explain::ApiExplanation& api : apis) text += (text.empty() ? "" : "\n") + report::api_text(api);
  for (const explain::RamExplanation& entry : ram) {
    if (!text.empty()) text += '\n';
    if (inputs.size() > 1) text += "On " + entry.target + ":\n";
    if (entry.static_ram) text += report::static_ram_text(*entry.static_ram);
    for (const model::Stack& stack : entry.stacks) text += report::stack_text(stack);
  }
  emit(options.output, json ? report::explanation_json(explanations, apis, ram) : text);
  return result;
}

}  // namespace memcontract::cli
