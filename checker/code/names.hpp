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

/// Whether one of the words is in a function's name, in either case.
bool name_has(const Symbol& function, std::initializer_list<std::string_view> words);

}  // namespace memcontract::code
