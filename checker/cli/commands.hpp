// The commands take plain options, so that only main.cpp pays for compiling the argument parser.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace memcontract::cli {

enum class Exit { ok = 0, violated = 1, bad_input = 2, inconclusive = 3 };

extern const char* const program_version;

inline constexpr const char* default_contract = "memcontract.yaml";

/// Every flag and argument. An empty string was not given.
struct Options {
  std::string contract;
  std::string target;
  std::string output;
  std::string format;
  std::vector<std::pair<std::string, std::string>> reports;  ///< formats and files
  std::string against;
  std::string git;
  std::string build;
  std::vector<std::string> elf;
  std::string name;  ///< the release to freeze, or the thing to explain
  std::string old_file;
  std::string new_file;
  std::string headroom;
  std::string heap;
  std::vector<std::string> skip;
  std::vector<std::string> command;  ///< the program to record
  std::vector<std::string> traces;
  std::string size;
  std::string from;  ///< the sizes to sweep
  std::string to;
  std::string step;
  std::string serial;
  int baud = 115200;
  int timeout = 0;  ///< seconds
  bool preload = false;
  bool force = false;
  bool no_baseline = false;

  [[nodiscard]] bool names_build() const { return !build.empty() || !elf.empty(); }
  [[nodiscard]] std::string contract_file() const { return contract.empty() ? default_contract : contract; }
};

Exit run_init(const Options& options);
Exit run_import(const Options& options);
Exit run_header(const Options& options);
Exit run_snapshot(const Options& options);
Exit run_baseline(const Options& options);
Exit run_check(const Options& options);
Exit run_diff(const Options& options);
Exit run_explain(const Options& options);
Exit run_heap_record(const Options& options);
Exit run_heap_report(const Options& options);
Exit run_heap_diff(const Options& options);
Exit run_heap_sweep(const Options& options);
Exit run_heap_replay(const Options& options);
Exit run_heap_predict(const Options& options);

}  // namespace memcontract::cli
