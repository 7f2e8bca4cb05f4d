// The names of functions, without what a compiler adds to them.
#pragma once

#include "checker/code/program.hpp"

namespace memcontract::code {

/// `Traits<App::Dice>::make` gives `Traits::make`.
std::string without_template_arguments(std::string_view name);

/// For a message: a library's function goes without its template arguments.
inline std::string short_name(const Symbol& function) {
  return function.in_library ? without_template_arguments(function.name) : function.name;
}

}  // namespace memcontract::code
