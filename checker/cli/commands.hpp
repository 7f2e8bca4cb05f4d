// Each command, with its own flags and arguments. They are plain structs, so that only main.cpp pays for
// compiling the argument parser. An empty string was not given.
#pragma once

#include <string>
#include <vector>

#include "checker/cli/flags.hpp"

namespace memcontract::cli {

enum class Exit { ok = 0, violated = 1, bad_input = 2, inconclusive = 3 };

extern const char* const program_version;

struct InitOptions {
  BuildFlags build;
  ContractFlags contract;  ///< the file to write, and the name to give its target
  OutputFlags output;
  std::string heap_model;
  std::string headroom;
  std::vector<std::string> platform_files;
  bool force = false;
};
Exit run_init(const InitOptions& options);

struct PadOptions {
  std::vector<std::string> types;
  std::string allow;
  std::string headroom;
  std::vector<std::string> traces;
  bool write = false;
  bool remove = false;
  bool verbose = false;
  ContractFlags contract;
  BuildFlags build;
  OutputFlags output;
};
Exit run_pad(const PadOptions& options);

struct ImportOptions {
  std::string kind;
  std::string file;
  std::string build;  ///< only named in the contract, never read
  std::string exports;
  std::string join;  ///< the contract to add to
  std::string header;
  OutputFlags output;
  bool force = false;
};
Exit run_import(const ImportOptions& options);

struct HeaderOptions {
  ContractFlags contract;
  OutputFlags output;
  bool check = false;
};
Exit run_header(const HeaderOptions& options);

struct SnapshotOptions {
  std::string release;
  ContractFlags contract;
  BuildFlags build;
  OutputFlags output;
};
Exit run_snapshot(const SnapshotOptions& options);

struct BaselineOptions {
  std::string release;
  ContractFlags contract;
  BuildFlags build;
  OutputFlags output;
  std::string git;
  bool force = false;
};
Exit run_baseline(const BaselineOptions& options);

struct CheckOptions {
  CheckFlags check;
  OutputFlags output;
  bool verbose = false;
};
Exit run_check(const CheckOptions& options);

struct AcceptOptions {
  CheckFlags check;
  std::string reason;
  std::vector<std::string> subjects;  ///< empty: every error
  bool prune = false;
  bool without_grant = false;
};
Exit run_accept(const AcceptOptions& options);

struct PricesOptions {
  ContractFlags contract;
  OutputFlags output;
};
Exit run_prices(const PricesOptions& options);

struct RunOptions {
  std::string script;
  std::string release;
  std::string heap;
  bool built_in = false;
  ContractFlags contract;
  OutputFlags output;
};
Exit run_run(const RunOptions& options);

struct HistoryOptions {
  ContractFlags contract;
  OutputFlags output;
};
Exit run_history(const HistoryOptions& options);

struct DiffOptions {
  std::string old_file;
  std::string new_file;
  OutputFlags output;
};
Exit run_diff(const DiffOptions& options);

struct ExplainOptions {
  std::string name;
  ContractFlags contract;
  BuildFlags build;
  OutputFlags output;
};
Exit run_explain(const ExplainOptions& options);

struct HeapRecordOptions {
  std::string trace;                 ///< the file to write
  std::vector<std::string> command;  ///< the program to record
  std::string serial;
  int baud = 115200;
  int timeout = 0;  ///< seconds
  bool preload = false;
};
Exit run_heap_record(const HeapRecordOptions& options);

struct HeapReportOptions {
  std::string trace;
  TraceFlags reading;
  OutputFlags output;
};
Exit run_heap_report(const HeapReportOptions& options);

struct HeapDiffOptions {
  std::string old_trace;
  std::string new_trace;
  TraceFlags reading;
  OutputFlags output;
};
Exit run_heap_diff(const HeapDiffOptions& options);

struct HeapSweepOptions {
  std::string workload;
  ContractFlags contract;
  OutputFlags output;
  std::string from;
  std::string to;
  std::string step;
};
Exit run_heap_sweep(const HeapSweepOptions& options);

struct HeapReplayOptions {
  std::string trace;
  std::string heap_model;
  HeapSizeFlags sizes;
  OutputFlags output;
};
Exit run_heap_replay(const HeapReplayOptions& options);

struct HeapPredictOptions {
  std::vector<std::string> traces;
  std::string old_file;  ///< a snapshot or a baseline, like `new_file`
  std::string new_file;
  TraceFlags reading;
  HeapSizeFlags sizes;
  OutputFlags output;
};
Exit run_heap_predict(const HeapPredictOptions& options);

}  // namespace memcontract::cli
