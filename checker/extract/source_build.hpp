// Runs clang and the compiler over the files of a compile database, as far as the cache has no answer.
#pragma once

#include <mutex>

#include "checker/extract/build/database.hpp"
#include "checker/extract/cache/cache.hpp"
#include "checker/extract/cache/checkpoints.hpp"
#include "checker/extract/measure.hpp"

namespace memcontract::extract {

struct SourceFile {
  const Compilation* compilation = nullptr;
  std::string name;
  Toolchain* toolchain = nullptr;
  std::string* library = nullptr;  ///< its toolchain's
  support::Digest key = 0;
  CachedUnit* unit = nullptr;
  std::optional<model::Problem> failure;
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
  /// Afterwards each file's scan has frames, or the file has a failure. They come from the build's own output
  /// where that is newer than the database and all that the file reads.
  void find_frames();
  /// Parses every file again.
  RecordsInSource find_declarations();
  /// Afterwards each file has its code or a failure.
  void load_code();
  /// Takes what was written in these files out of the code that is cached, since a CI job uploads that.
  void withhold_data_of(const std::set<std::string>& private_files);
  /// The models of libraries for the build's target, as an encoded code::Program.
  [[nodiscard]] std::string library() const;
  /// The absolute paths of the sources, and of all that they include or embed.
  [[nodiscard]] Words files_read() const;
  /// Where the compilers look for headers unasked.
  [[nodiscard]] Words toolchain_folders() const;
  /// When the file, or a header that it reads, was last written.
  fs::file_time_type last_edit(const SourceFile& file);

  /// The names of the types that the contract asks for.
  [[nodiscard]] const Words& wanted_types() const { return request_.wanted; }

  std::vector<SourceFile> files;

 private:
  void find_toolchains();
  void find_units();
  /// Saves the files that are finished, without their private data.
  void checkpoint();
  /// Scans with the file's flags, again whenever the compiler had to answer a feature test.
  ScanReply scan_with_answers(const SourceFile& file, ScanRequest request, Scanner& scanner);
  void scan_file(SourceFile& file, Scanner& scanner);
  void claim_headers(const SourceFile& file);
  void claim_all_headers();
  [[nodiscard]] Words headers_read_before(const SourceFile& file) const;
  void read_inline_headers(std::vector<Scanner>& scanners);
  void lower_library(const SourceFile& file, Scanner& scanner);
  void probe_file(SourceFile& file, const Words& plain_keys);
  void read_frames(SourceFile& file);
  /// Runs the steps on all cores, and gives a step's error to its file.
  void run_steps(std::string_view stage, const std::vector<SourceFile*>& steps,
                 const std::function<void(std::size_t, std::size_t)>& step);
  void add_inputs(SourceFile& file, const Words& inputs);

  const MeasureRequest& request_;
  const Database& database_;
  Cache& cache_;
  std::unordered_map<support::Index, fs::file_time_type> edits_;
  SourcePaths paths_;
  std::map<std::string, const SourceFile*> first_reader_;  ///< for each of Scan::inline_headers
  Checkpoints checkpoints_;
  std::mutex mutex_;  ///< for the cache, the toolchains' features and the three members above
};

}  // namespace memcontract::extract
