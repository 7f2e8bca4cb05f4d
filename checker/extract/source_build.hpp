// Runs libclang and the compiler over the files of a compile database, as far as the cache has no answer.
#pragma once

#include <mutex>

#include "checker/extract/build/database.hpp"
#include "checker/extract/cache/cache.hpp"
#include "checker/extract/measure.hpp"

namespace memcontract {

struct SourceFile {
  const Compilation* compilation = nullptr;
  std::string name;
  Toolchain* toolchain = nullptr;
  Digest key = 0;
  CachedUnit* unit = nullptr;
  std::optional<Problem> failure;
};

/// A file, and the keys whose padding is to be off.
using ProbeJob = std::pair<SourceFile*, Words>;

class SourceBuild {
 public:
  SourceBuild(const MeasureRequest& request, const Database& database, Cache& cache);

  /// Afterwards each file has a scan or a failure.
  void scan();
  /// Afterwards each job's file has that probe or a failure.
  void probe(const std::vector<ProbeJob>& jobs);

  std::vector<SourceFile> files;

 private:
  void find_toolchains();
  /// Scans `source` with the file's flags, again whenever the compiler had to answer a feature test.
  ScanReply scan_with_answers(const SourceFile& file, const std::string& source, Scanner& scanner);
  void scan_file(SourceFile& file, Scanner& scanner);
  void probe_file(SourceFile& file, const Words& plain_keys);
  /// Runs the steps on all cores, and gives a step's error to its file.
  void run_steps(std::string_view stage, const std::vector<SourceFile*>& steps,
                 const std::function<void(std::size_t, std::size_t)>& step);
  void add_inputs(SourceFile& file, const Words& inputs);

  const MeasureRequest& request_;
  Cache& cache_;
  SourcePaths paths_;
  std::mutex mutex_;  ///< for the cache, the toolchains' features and `paths_`
};

}  // namespace memcontract
