#include "tools/experiments/run/processes.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "isa/error.h"

namespace heddle::experiments {
namespace {

// A process has this long after SIGTERM to tidy up, and then gets SIGKILL.
constexpr double kGraceSeconds = 2;

bool reopen(int descriptor, const std::string& path, int flags) {
  return dup2(open(path.c_str(), flags | O_CLOEXEC, 0666), descriptor) >= 0;
}

[[noreturn]] void become(Process process, pid_t parent, const sigset_t& mask) {
  // In a group of its own, all that it starts can be stopped with it.
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigprocmask(SIG_SETMASK, &mask, nullptr);
  for (std::string& setting : process.environment) putenv(setting.data());
  std::vector<char*> words(process.command.size() + 1);
  std::ranges::transform(process.command, words.begin(), [](auto& word) { return word.data(); });
  constexpr int kWrite = O_WRONLY | O_CREAT | O_APPEND;
  if (getppid() == parent && reopen(STDIN_FILENO, "/dev/null", O_RDONLY) &&
      reopen(STDERR_FILENO, process.errors.empty() ? process.output : process.errors, kWrite) &&
      reopen(STDOUT_FILENO, process.output, kWrite) && chdir(process.folder.c_str()) == 0) {
    execvp(words[0], words.data());
  }
  dprintf(STDERR_FILENO, "cannot run '%s': %s\n", words[0], std::strerror(errno));
  _exit(127);
}

}  // namespace

void Interruption::obey() const {
  std::fflush(nullptr);
  std::raise(signal);
  std::_Exit(128 + signal);
}

double secondsNow() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

ProcessPool::ProcessPool()
    : held_(sim::withThoseHeeded(SIGCHLD, {SIGINT, SIGTERM, SIGHUP, SIGTSTP})) {
  // If SIGCHLD were ignored, the children's statuses would be lost.
  std::signal(SIGCHLD, SIG_DFL);
}

ProcessPool::~ProcessPool() {
  for (Child& child : children_) {
    askToStop(child);
    // Kept until its process has ended, since it may own that process's folder.
    child.onEnd = [unused = std::move(child.onEnd)](ProcessEnd) {};
  }
  while (!children_.empty()) {
    try {
      waitForAll();
    } catch (const Interruption&) {
      for (const Child& child : children_) killpg(child.id, SIGKILL);
    }
  }
}

void ProcessPool::start(const Process& process, std::function<void(ProcessEnd)> onEnd) {
  const pid_t parent = getpid();
  const pid_t id = fork();
  if (id < 0) throw InputError(std::string("cannot start a process: ") + std::strerror(errno));
  if (id == 0) become(process, parent, held_.before());
  setpgid(id, id);
  const double deadline = process.timeout > 0 ? secondsNow() + process.timeout : INFINITY;
  children_.push_back({.id = id, .deadline = deadline, .onEnd = std::move(onEnd)});
}

void ProcessPool::waitUntilFewerThan(size_t count) {
  waitForEvent(0);
  while (children_.size() >= count) waitForEvent(INFINITY);
}

void ProcessPool::sleep(double seconds) {
  for (const double until = secondsNow() + seconds; secondsNow() < until;) waitForEvent(until);
}

void ProcessPool::waitForEvent(double until) {
  for (const Child& child : children_) until = std::min(until, child.deadline);
  const double seconds = std::clamp(until - secondsNow(), 0.0, 60.0);
  const timespec patience{.tv_sec = static_cast<time_t>(seconds),
                          .tv_nsec = static_cast<long>(std::fmod(seconds, 1) * 1e9)};
  const int signal = sigtimedwait(&held_.blocked(), nullptr, &patience);
  if (signal == SIGTSTP) suspend();
  reapEnded();
  if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP) throw Interruption{signal};
  for (Child& child : children_) {
    if (child.deadline > secondsNow()) continue;
    if (child.askedToStop) killpg(child.id, SIGKILL);
    askToStop(child);
  }
}

void ProcessPool::reapEnded() {
  for (size_t i = 0; i < children_.size();) {
    siginfo_t end{};
    // Until it is reaped, its number cannot pass to another process group.
    waitid(P_PID, children_[i].id, &end, WEXITED | WNOHANG | WNOWAIT);
    if (end.si_pid == 0) {
      ++i;
      continue;
    }
    const Child child = std::move(children_[i]);
    children_.erase(children_.begin() + static_cast<ptrdiff_t>(i));
    killpg(child.id, SIGKILL);
    waitpid(child.id, nullptr, 0);
    child.onEnd(
        {end.si_code == CLD_EXITED ? end.si_status : 128 + end.si_status, child.askedToStop});
  }
}

// Ctrl-Z reaches only the terminal's own process group.
void ProcessPool::suspend() {
  const double start = secondsNow();
  for (const Child& child : children_) killpg(child.id, SIGSTOP);
  std::raise(SIGSTOP);
  for (Child& child : children_) {
    killpg(child.id, SIGCONT);
    child.deadline += secondsNow() - start;
  }
}

void ProcessPool::askToStop(Child& child) {
  killpg(child.id, SIGTERM);
  child.askedToStop = true;
  child.deadline = secondsNow() + kGraceSeconds;
}

}  // namespace heddle::experiments
