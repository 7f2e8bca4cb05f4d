// Scans one file after another. Most of a file's time goes into the headers that every file starts with, so a
// header that several files enter first, with the same flags, is precompiled once. Only a leading header will
// do: nothing can have changed its meaning yet, so the result is the one that parsing it again would give.
#pragma once

#include <map>

#include "checker/extract/scan/leading_headers.hpp"
#include "checker/extract/source_paths.hpp"

namespace memcontract::scan {

class FileScanner {
 public:
  /// Precompiled headers go into `scratch`.
  explicit FileScanner(std::string scratch) : scratch_(std::move(scratch)) {}

  extract::ScanReply scan(extract::ScanRequest request);

 private:
  struct Prefix {
    int sightings = 0;
    bool tried = false;
    std::string file;  ///< the precompiled header; empty if there is none
    extract::ScanReply reply;
    std::string text;  ///< of all that it read
  };

  extract::Words move_macros_to_file(const extract::Words& flags);
  extract::ScanReply scan_with_prefix(const extract::ScanRequest& request);
  const Prefix* prefix_for(const extract::ScanRequest& request);
  void precompile(const extract::ScanRequest& request, const std::string& header, Prefix& prefix);
  extract::SourcePaths& paths_for(const extract::ScanRequest& request);

  std::string scratch_;
  std::map<std::pair<std::string, extract::Words>, extract::SourcePaths> paths_;
  LeadingHeaders leading_;
  std::unordered_map<support::Digest, Prefix> prefixes_;
  int precompiled_ = 0;
};

}  // namespace memcontract::scan
