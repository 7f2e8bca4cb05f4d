// A program with all that is worked out from it and a contract: its calls, its values and its sites.
#pragma once

#include "checker/code/arenas.hpp"
#include "checker/code/linker.hpp"
#include "checker/code/private_data.hpp"

namespace memcontract::code {

struct Analysis {
  Analysis(Program own, const Program& library, const std::vector<contract::Allocator>& allocators,
           const std::vector<contract::CallTargets>& calls,
           const std::vector<contract::HeapPromise>& heaps = {})
      : program(with_models(without_private_data(std::move(own)), library)),
        roots(allocators),
        graph(program, roots, calls),
        evaluator(graph),
        sites(with_arenas_marked(find_sites(evaluator), evaluator, heaps)) {}
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;

  const Program program;
  const RootAllocators roots;
  const CallGraph graph;
  Evaluator evaluator;
  const Sites sites;
};

}  // namespace memcontract::code
