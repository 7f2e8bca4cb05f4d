#include "checker/support/scratch.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <optional>
#include <system_error>

#include "checker/support/files.hpp"

namespace memcontract::support {
namespace {

sigset_t interrupt_signals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&signals, number);  // what nohup ignores stays ignored
  }
  return signals;
}

struct Ending {
  int status = 0;
  int signal = 0;
};

/// Waits for the worker, and then until nothing of its process group is left.
Ending supervise(pid_t worker, const sigset_t& signals) {
  constexpr timespec grace = {2, 0};
  Ending ending;
  int status = 0;
  while (waitpid(worker, &status, WNOHANG) == 0) {
    const int number = sigtimedwait(&signals, nullptr, ending.signal != 0 ? &grace : nullptr);
    if (number == SIGCHLD || (number < 0 && errno == EINTR)) continue;
    kill(-worker, ending.signal == 0 ? SIGTERM : SIGKILL);
    if (number > 0) ending.signal = number;
  }
  kill(-worker, SIGKILL);
  while (waitpid(-worker, nullptr, 0) > 0) {
  }
  if (ending.signal == 0 && WIFSIGNALED(status)) ending.signal = WTERMSIG(status);
  ending.status = WEXITSTATUS(status);
  return ending;
}

}  // namespace

void enter_scratch_folder() {
  sigset_t signals = interrupt_signals();
  sigaddset(&signals, SIGCHLD);
  sigset_t before;
  sigprocmask(SIG_BLOCK, &signals, &before);
  std::signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  static std::optional<TemporaryFolder> folder;
  const fs::path path = fs::canonical(folder.emplace().path());
  const pid_t worker = fork();
  if (worker < 0) throw std::system_error(errno, std::generic_category(), "fork");
  setpgid(worker, worker);
  if (worker == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    std::signal(SIGTTOU, SIG_IGN);  // its group is not the terminal's, and still writes there
    sigprocmask(SIG_SETMASK, &before, nullptr);
    setenv("TMPDIR", path.c_str(), 1);
    return;
  }
  const Ending ending = supervise(worker, signals);
  folder.reset();
  if (ending.signal != 0) {
    sigprocmask(SIG_SETMASK, &before, nullptr);
    raise(ending.signal);
  }
  _exit(ending.signal != 0 ? 128 + ending.signal : ending.status);
}

void defer_interrupts() {
  const sigset_t signals = interrupt_signals();
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace memcontract::support
