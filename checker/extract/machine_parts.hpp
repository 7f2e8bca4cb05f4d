// Lowers the C that memcontract adds to a build for the machine. It needs nothing of the build but its
// target, so a release can be run from its baseline alone.
#pragma once

#include <string>
#include <vector>

#include "contract/contract.hpp"

namespace memcontract::extract {

class Scanner;

/// Each is an encoded code::Program.
struct MachineParts {
  std::string library;
  std::string driver;

  template <class Archive>
  void serialize(Archive& archive) {
    archive(library, driver);
  }
};

/// `driver` names a shipped one, or is empty. Throws InputError if clang cannot read them.
MachineParts lower_machine_parts(const std::string& target, const std::string& driver,
                                 const std::vector<contract::FileText>& own_models);

/// Adds to lowered models the part of the C library that API runs use. Both are an encoded code::Program.
std::string with_c_library(const std::string& models, const std::string& target_flag, Scanner& scanner);

}  // namespace memcontract::extract
