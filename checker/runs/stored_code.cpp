#include "checker/runs/stored_code.hpp"

#include "checker/apps/engine_data.hpp"
#include "checker/code/large_tables.hpp"
#include "checker/code/private_data.hpp"

namespace memcontract::runs {
namespace {

struct EngineNeeds {
  std::set<support::Index> reached;
  apps::Files needed;
  apps::Files needless;
};

EngineNeeds find_needs(const contract::Contract& contract, const contract::Target& target,
                       const model::Snapshot& snapshot) {
  if (!contract.has_engine(target)) return {};
  Engines engines(contract, target);
  std::vector<apps::Script> scripts = read_engine_scripts(contract);
  for (const contract::Workload& workload : contract.workloads) {
    if (workload.is_of(target.name) && !workload.script.empty())
      scripts.push_back(read_script(workload.script, workload.name));
  }
  try {
    const apps::Engine& engine = engines.of_build(snapshot);
    apps::Session(engine, {}).require_sound();
    auto [own, others] = apps::private_data_reached(engine, snapshot.provenance.private_files);
    EngineNeeds needs = {
        .reached = {engine.image().reached().begin(), engine.image().reached().end()},
        .needed = std::move(own),
        .needless = apps::needless_files(engine, others, scripts, [&](const apps::Files& files) {
          return engines.make(snapshot, target.heap, [&](const code::Symbol&, const code::DataPart& part) {
            return code::is_from_any(part, files);
          });
        })};
    std::ranges::set_difference(others, needs.needless, std::inserter(needs.needed, needs.needed.end()));
    return needs;
  } catch (const apps::EngineError&) {
    return {};  // an engine that cannot be run needs nothing, and try_engine() says why
  }
}

}  // namespace

void reduce_to_stored_code(const contract::Contract& contract, const contract::Target& target,
                           model::Snapshot& snapshot) {
  if (!snapshot.code || !snapshot.problems.empty()) return;
  const auto program = std::make_shared<code::Program>(snapshot.code->program());
  snapshot.code->program = [program] { return *program; };
  const EngineNeeds needs = find_needs(contract, target, snapshot);

  code::shorten_large_tables(*program, needs.reached);
  for (support::Index index = 0; index < program->symbols.size(); ++index) {
    code::Symbol& symbol = program->symbols[index];
    const bool is_reached = needs.reached.contains(index);
    for (code::DataPart& part : symbol.private_parts) {
      if (!is_reached || code::is_from_any(part, needs.needless)) code::withhold(symbol, part);
    }
  }
  snapshot.code->engine_data.assign(needs.needed.begin(), needs.needed.end());
  snapshot.code->stood_in.assign(needs.needless.begin(), needs.needless.end());
}

}  // namespace memcontract::runs
