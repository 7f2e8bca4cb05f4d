// The flags that several commands share, in the groups in which they are used. They hold the words as they
// were typed: an empty one was not given.
#pragma once

#include <string>
#include <vector>

namespace memcontract::cli {

inline constexpr const char* default_contract = "memcontract.yaml";

/// Which contract: `-c` and `--target`.
struct ContractFlags {
  std::string file;
  std::string target;

  [[nodiscard]] std::string file_or_default() const { return file.empty() ? default_contract : file; }
};

/// Which build: `-p` and `--elf`.
struct BuildFlags {
  std::string database;  ///< compile_commands.json, or its folder
  std::vector<std::string> elf;

  [[nodiscard]] bool given() const { return !database.empty() || !elf.empty(); }
};

/// What a check looks at: all of its flags but those for its output.
struct CheckFlags {
  ContractFlags contract;
  BuildFlags build;
  std::string against;
  std::vector<std::string> skip;
  std::string shard;
  bool no_baseline = false;
};

/// One `--report FORMAT=FILE`.
struct ReportFile {
  std::string format;
  std::string file;
};

/// Where the result goes: `-o`, `--format` and `--report`.
struct OutputFlags {
  std::string file;
  std::string format;
  std::vector<ReportFile> reports;
};

/// How traces are read: `--elf` and `--heap`.
struct TraceFlags {
  std::vector<std::string> elf;
  std::string heap_model;
};

/// The heap sizes of a replay: `--size` and `--step`.
struct HeapSizeFlags {
  std::string size;
  std::string step;
};

}  // namespace memcontract::cli
