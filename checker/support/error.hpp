// The exception for faults that the user can mend. One that reaches main() is printed as it is, so its text
// must stand alone.
#pragma once

#include <stdexcept>

namespace memcontract {

/// Bad usage or a bad input file (exit 2). The text names the file, the line where there is one, and the
/// cause. A violated contract is a result and never an exception.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace memcontract
