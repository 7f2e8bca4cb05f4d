#include <fmt/core.h>

#include <algorithm>

#include "checker/check/advice.hpp"
#include "checker/cli/baselines_folder.hpp"
#include "checker/cli/builds.hpp"
#include "checker/cli/console.hpp"
#include "checker/report/json.hpp"
#include "checker/report/text.hpp"
#include "contract/error.hpp"
#include "contract/names.hpp"

namespace memcontract {
namespace {

std::string unknown_name_text(const std::string& name, const std::vector<TargetInput>& inputs) {
  if (name == static_ram_subject)
    return "static RAM is read from the linked program; give the target an `elf`, or use --elf";
  std::vector<std::string> names;
  for (const Rule& rule : all_rules()) names.emplace_back(rule.id);
  for (const TargetInput& input : inputs) {
    for (const Api& api : input.snapshot.apis) names.push_back(api.name);
    for (const Allocation& site : input.snapshot.allocations) names.push_back(site.function);
    for (const Type& type : input.snapshot.types) {
      names.push_back(type.name);
      names.insert(names.end(), type.aliases.begin(), type.aliases.end());
    }
  }
  const auto close = closest_name(name, names);
  const bool from_elf =
      std::ranges::any_of(inputs, [](const auto& input) { return !input.snapshot.coverage.sources; });
  return fmt::format("there is no type, function or rule '{}'{}{}", name,
                     from_elf ? fmt::format(" ({})", unused_types_hint) : "",
                     close ? "; did you mean '" + *close + "'?" : "");
}

std::string without_keyword(const std::string& name) {
  for (const std::string_view keyword : {"struct ", "union ", "class "}) {
    if (name.starts_with(keyword)) return name.substr(keyword.size());
  }
  return name;
}

}  // namespace

Exit run_explain(const Options& options) {
  const bool json = options.format == "json";
  if (const Rule* rule = find_rule(options.name)) {
    emit(options, json ? rule_json(*rule) : rule_text(*rule));
    return Exit::ok;
  }
  // Any function can be explained, under `apis` or not.
  const std::string function =
      options.name.ends_with("()") ? options.name.substr(0, options.name.size() - 2) : options.name;
  const auto written = optional_contract(options);
  auto contract = written;
  if (contract) contract->apis.push_back({function});
  if (contract && options.name == static_ram_subject) {
    for (Target& target : contract->targets) target.static_ram.emplace();
  }
  Target chosen;
  std::vector<TargetInput> inputs;
  if (!contract) {
    inputs.push_back({&chosen, measure_without_contract(options, {function})});
  } else if (options.names_build()) {
    chosen = one_target(*contract, options);
    inputs.push_back(gather_target(*contract, chosen));
  } else {
    for (const Target* target : select_targets(*contract, options.target))
      inputs.push_back(gather_target(*contract, *target));
  }

  const std::vector<Allocator> allocators = contract ? contract->allocators : std::vector<Allocator>{};
  std::vector<Explanation> explanations;
  std::vector<ApiExplanation> apis;
  std::vector<RamExplanation> ram;
  Exit result = Exit::ok;
  for (const TargetInput& input : inputs) {
    std::ranges::move(explain_type(allocators, input, without_keyword(options.name)),
                      std::back_inserter(explanations));
    std::ranges::move(explain_apis(written.value_or(Contract{}), input, function), std::back_inserter(apis));
    RamExplanation own = {input.target->name};
    if (options.name == static_ram_subject) own.static_ram = input.snapshot.static_ram;
    std::ranges::copy_if(input.snapshot.stacks, std::back_inserter(own.stacks),
                         [&](const Stack& stack) { return stack.name == function; });
    if (own.static_ram || !own.stacks.empty()) ram.push_back(std::move(own));
    result = std::max(result, tell_problems(input.snapshot));
  }
  if (explanations.empty() && apis.empty() && ram.empty() && result == Exit::ok)
    throw InputError(unknown_name_text(options.name, inputs));
  std::string text = explanation_text(explanations);
  for (const ApiExplanation& api : apis) text += (text.empty() ? "" : "\n") + api_text(api);
  for (const RamExplanation& entry : ram) {
    if (!text.empty()) text += '\n';
    if (inputs.size() > 1) text += "On " + entry.target + ":\n";
    if (entry.static_ram) text += static_ram_text(*entry.static_ram);
    for (const Stack& stack : entry.stacks) text += stack_text(stack);
  }
  emit(options, json ? explanation_json(explanations, apis, ram) : text);
  return result;
}

}  // namespace memcontract
