// Other programs, started with posix_spawn: safe from any thread, and never through a shell.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace memcontract::support {

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  [[nodiscard]] off_t size() const;
  /// All that was written to a file in memory.
  [[nodiscard]] std::string contents() const;
  /// False if the time passed with nothing to read.
  [[nodiscard]] bool wait_readable(std::chrono::milliseconds limit) const;

 private:
  int number_;
};

struct Command {
  std::vector<std::string> arguments;
  std::filesystem::path folder;          ///< empty: the current one
  std::vector<std::string> environment;  ///< `NAME=value` sets a variable and `NAME` removes it
  int inherited = -1;                    ///< a descriptor that it gets beside its standard streams
  off_t most_printed_mebibytes = 4096;   ///< run_command() ends it past this
};

/// A running program. It is killed, with every process below it, if it is still running when this object
/// goes.
class Child {
 public:
  /// The three descriptors become its standard streams. Throws std::system_error if it cannot start.
  Child(const Command& command, int input, int output, int errors);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Whether wait() would return at once.
  [[nodiscard]] bool ended() const;
  /// Empty for exit code 0; otherwise how it ended, such as "exited with code 1".
  /// It stops waiting as soon as `objection`, if there is one, gives a text.
  std::string wait(std::chrono::seconds limit, const std::function<std::string()>& objection = {});

 private:
  pid_t id_ = 0;
};

struct Outcome {
  std::string failure;  ///< empty on success
  std::string output;
  std::string errors;
};

/// How long a compiler or clang may take over one file: MEMCONTRACT_TIME_LIMIT, or else 300 seconds.
std::chrono::seconds file_time_limit();

/// Runs a program to its end. It reads `given` and nothing else.
Outcome run_command(const Command& command, std::chrono::seconds limit, std::string_view given = {});

/// The file that a command's first word names, as seen from `folder`; empty if there is none.
std::filesystem::path find_program(const std::string& name, const std::filesystem::path& folder);

}  // namespace memcontract::support
