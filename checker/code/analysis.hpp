// A program with all that is worked out from it and a contract: its calls, its values and its sites.
#pragma once

#include "checker/code/linker.hpp"
#include "checker/code/sites.hpp"

namespace memcontract::code {

struct Analysis {
  Analysis(Program own, const Program& library, const std::vector<contract::Allocator>& allocators,
           const std::vector<contract::CallTargets>& calls)
      : program(with_models(std::move(own), library)),
        roots(allocators),
        graph(program, roots, calls),
        evaluator(graph),
        sites(find_sites(evaluator)) {}
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;

  const Program program;
  const RootAllocators roots;
  const CallGraph graph;
  Evaluator evaluator;
  const Sites sites;
};

}  // namespace memcontract::code
