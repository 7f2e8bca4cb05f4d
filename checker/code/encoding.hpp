// A Program as bytes, for the cache and for baselines: protocol buffers, so that later releases can add
// fields. A baseline comes from a pull request, so decoding checks every index before anything follows one.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "checker/code/program.hpp"

namespace memcontract::code {

class DamagedCode : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

std::string encode(const Program& program);

/// Throws DamagedCode.
Program decode(std::string_view bytes);
/// For a caller that has more to add, and calls validate() then.
Program decode_unchecked(std::string_view bytes);

/// Throws DamagedCode unless every index leads somewhere and every instruction has the operands that it
/// needs.
void validate(const Program& program);

}  // namespace memcontract::code
