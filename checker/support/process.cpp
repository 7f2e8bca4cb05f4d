#include "checker/support/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstring>
#include <fstream>
#include <sstream>
#include <system_error>
#include <utility>

#include "checker/support/error.hpp"
#include "checker/support/watch.hpp"

namespace memcontract::support {
namespace {

std::vector<char*> environment_with(const std::vector<std::string>& changes) {
  const auto name_of = [](std::string_view entry) { return entry.substr(0, entry.find('=')); };
  std::vector<char*> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::ranges::find(changes, name_of(*entry), name_of) == changes.end()) entries.push_back(*entry);
  }
  for (const std::string& change : changes) {
    if (name_of(change) != change) entries.push_back(const_cast<char*>(change.c_str()));
  }
  entries.push_back(nullptr);
  return entries;
}

/// A script leaves its emulator running if only the script is killed. A process group would do, but would
/// also shield them from Ctrl-C.
void kill_tree(pid_t root) {
  kill(root, SIGSTOP);
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; entry != end; entry.increment(error)) {
    const pid_t id = std::atoi(entry->path().filename().c_str());
    std::string status;  // id (name) state parent
    if (id <= 0 || !std::getline(std::ifstream(entry->path() / "stat"), status, '\0')) continue;
    const std::size_t parent = status.rfind(')') + 4;
    if (parent < status.size() && std::atoi(&status[parent]) == root) kill_tree(id);
  }
  kill(root, SIGKILL);
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

off_t Descriptor::size() const {
  struct stat status{};
  return fstat(number_, &status) == 0 ? status.st_size : 0;
}

std::string Descriptor::contents() const {
  std::string bytes(size(), '\0');
  bytes.resize(std::max<ssize_t>(0, pread(number_, bytes.data(), bytes.size(), 0)));
  return bytes;
}

bool Descriptor::wait_readable(std::chrono::milliseconds limit) const {
  pollfd wanted{number_, POLLIN, 0};
  return TEMP_FAILURE_RETRY(poll(&wanted, 1, static_cast<int>(limit.count()))) != 0;
}

Child::Child(const Command& command, int input, int output, int errors) {
  // If whoever started us ignores this signal, the kernel throws each child's exit code away.
  std::signal(SIGCHLD, SIG_DFL);
  std::vector<char*> arguments;
  arguments.reserve(command.arguments.size() + 1);
  for (const std::string& word : command.arguments) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
  if (command.inherited >= 0)
    posix_spawn_file_actions_adddup2(&actions, command.inherited, command.inherited);
  if (!command.folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());
  const int error = posix_spawnp(&id_, arguments[0], &actions, nullptr, arguments.data(),
                                 environment_with(command.environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "could not start");
}

Child::~Child() {
  if (id_ == 0) return;
  kill_tree(id_);
  waitpid(id_, nullptr, 0);
}

bool Child::ended() const {
  siginfo_t status{};
  return waitid(P_PID, id_, &status, WEXITED | WNOHANG | WNOWAIT) != 0 || status.si_pid != 0;
}

std::string Child::wait(std::chrono::seconds limit, const std::function<std::string()>& objection) {
  // Where the kernel or a container refuses a handle, the wait on it is only a pause.
  const Descriptor handle(static_cast<int>(syscall(SYS_pidfd_open, id_, 0)));
  const std::chrono::milliseconds pause(handle.get() >= 0 ? 100 : 2);
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!ended() && !handle.wait_readable(pause)) {
    if (std::string text = objection ? objection() : ""; !text.empty()) return text;
    if (std::chrono::steady_clock::now() > deadline)
      return fmt::format("did not finish in {} seconds", limit.count());
  }
  int status = 0;
  const pid_t id = std::exchange(id_, 0);
  if (TEMP_FAILURE_RETRY(waitpid(id, &status, 0)) < 0)
    return fmt::format("ended, and how is not known ({})", std::strerror(errno));
  if (WIFSIGNALED(status)) return fmt::format("crashed ({})", strsignal(WTERMSIG(status)));
  return WEXITSTATUS(status) == 0 ? "" : fmt::format("exited with code {}", WEXITSTATUS(status));
}

std::chrono::seconds file_time_limit() {
  const char* const set = std::getenv("MEMCONTRACT_TIME_LIMIT");
  const std::string_view text = set == nullptr || *set == '\0' ? "300" : set;
  int seconds = 0;
  if (std::from_chars(text.begin(), text.end(), seconds).ptr != text.end() || seconds < 1 || seconds > 86'400)
    throw InputError("MEMCONTRACT_TIME_LIMIT must be a number of seconds, from 1 to 86400");
  return std::chrono::seconds(seconds);
}

Outcome run_command(const Command& command, std::chrono::seconds limit, std::string_view given) {
  const Descriptor input(memfd_create("input", MFD_CLOEXEC));
  if (!given.empty() && pwrite(input.get(), given.data(), given.size(), 0) != std::ssize(given))
    return {.failure = "could not be given its input"};
  const Descriptor output(memfd_create("output", MFD_CLOEXEC));
  const Descriptor errors(memfd_create("errors", MFD_CLOEXEC));
  const auto excess = [&]() -> std::string {
    if (output.size() + errors.size() <= command.most_printed_mebibytes << 20) return {};
    return fmt::format("printed more than {} MiB", command.most_printed_mebibytes);
  };
  Outcome outcome;
  try {
    outcome.failure = Child(command, input.get(), output.get(), errors.get()).wait(limit, excess);
  } catch (const std::system_error& error) {
    outcome.failure = error.what();
  }
  if (std::string failure = excess(); !failure.empty()) return {.failure = std::move(failure)};
  outcome.output = output.contents();
  outcome.errors = errors.contents();
  return outcome;
}

std::filesystem::path find_program(const std::string& name, const std::filesystem::path& folder) {
  const char* search = std::getenv("PATH");
  std::istringstream folders(name.find('/') != std::string::npos || search == nullptr ? "." : search);
  for (std::string entry; std::getline(folders, entry, ':');) {
    const std::filesystem::path file = watched((folder / entry / name).lexically_normal());
    std::error_code error;
    if (access(file.c_str(), X_OK) == 0 && is_regular_file(file, error)) return file;
  }
  return {};
}

}  // namespace memcontract::support
