// Finds the headers that a source file begins with, from its text alone. Where there is any doubt, the list
// ends.
#pragma once

#include <unordered_map>

#include "checker/extract/scan.hpp"

namespace memcontract::scan {

/// A header that a file enters before anything else has happened but the opening of include guards.
struct LeadingHeader {
  std::string path;
  std::string guard;  ///< the macro; with `#pragma once` or no guard, the file's name
};

class LeadingHeaders {
 public:
  /// The file's first header, that header's first, and so on, as far as there can be no doubt about it.
  std::vector<LeadingHeader> of(const extract::ScanRequest& request);

 private:
  struct Opening {
    std::string guard;
    std::string include;  ///< with its first quote or bracket; empty if something else comes first
  };
  static Opening read_opening(const std::string& file);

  std::unordered_map<std::string, Opening> openings_;
};

}  // namespace memcontract::scan
