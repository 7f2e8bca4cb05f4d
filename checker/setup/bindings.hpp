// The functions that a firmware offers to scripts and apps, found from where it puts their addresses.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "checker/code/program.hpp"
#include "contract/contract.hpp"

namespace memcontract::setup {

struct Binding {
  enum class Evidence {
    engine,        ///< it reaches a call or a field that a platform lists under `bindings`
    export_table,  ///< it lies among functions of many other types, so only outside code can know how to call
                   ///< it
    named_table,   ///< it lies in a table beside a name, as does a command or an app
  };

  support::Index function = 0;
  Evidence evidence = Evidence::engine;
};

/// Each function once, with its strongest evidence. It counts only if `is_own` holds for the file that
/// binds it, so an engine's built-ins do not.
std::vector<Binding> find_bindings(const code::Program& program,
                                   const std::vector<contract::Platform>& platforms,
                                   const std::function<bool(const std::string& file)>& is_own);

}  // namespace memcontract::setup
