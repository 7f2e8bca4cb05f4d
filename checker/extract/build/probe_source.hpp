// Rewrites preprocessed C so that compiling it is quick and its DWARF is complete.
//
// Code generation is nine tenths of compiling Duktape, and layouts need none, so function bodies go unless
// they declare a type. DWARF holds no natural alignment, so a marker struct that does follows each type.
#pragma once

#include <string>
#include <string_view>

namespace memcontract::extract {

/// One line that declares the marker for `type`.
std::string alignment_marker(std::string_view type, std::size_t number);

/// Every line keeps its number.
std::string probe_source(std::string_view preprocessed);

}  // namespace memcontract::extract
