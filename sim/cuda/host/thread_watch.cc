#include "sim/cuda/host/thread_watch.h"

#include <fmt/core.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <utility>

#include "sim/execute/host/thread_team.h"

namespace heddle::sim::cuda {
namespace {

// They never end. They have no name of their own, which a host function's threads would inherit.
std::atomic<unsigned> libraryThreads = 0;

pid_t caller() {
  thread_local const pid_t id = gettid();
  return id;
}

}  // namespace

void ThreadWatch::watchCaller() {
  thread_ = caller();
  pthread_getcpuclockid(pthread_self(), &clock_);
  restart();
}

bool ThreadWatch::watchesCaller() const { return thread_ == caller(); }

// The file starts with the number of the system call that the thread is blocked in. A thread that
// has ended has no file, and counts as blocked.
ThreadWatch::State ThreadWatch::state() const {
  std::string call;
  std::ifstream(fmt::format("/proc/self/task/{}/syscall", thread_)) >> call;
  if (call == "running") return State::Runnable;
  const bool sleeps =
      call == std::to_string(SYS_clock_nanosleep) || call == std::to_string(SYS_nanosleep);
  return sleeps ? State::Asleep : State::Blocked;
}

Duration ThreadWatch::cpuTime() const {
  timespec time{};
  if (clock_gettime(clock_, &time) != 0) return seen_.cpuTime;
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

void ThreadWatch::look(Duration most) {
  const auto now = std::chrono::steady_clock::now();
  const Duration passed = std::min(most, now - std::exchange(seen_.when, now).value_or(now));
  const Duration ran = cpuTime() - seen_.cpuTime;
  if (ran > passed / 2) {
    seen_.state = State::Runnable;
  } else if (ran > Duration::zero() || seen_.state == State::Runnable) {
    seen_.state = state();
  }
  seen_.cpuTime = cpuTime();
  if (seen_.state == State::Asleep && !seen_.cpuTimeOfFirstSleep) {
    seen_.cpuTimeOfFirstSleep = seen_.cpuTime;
  }
  if (seen_.state == State::Runnable) {
    seen_.running += std::min(ran, passed);
  } else if (seen_.state == State::Blocked || seen_.cpuTime != seen_.cpuTimeOfFirstSleep) {
    seen_.blocked += passed;
  }
}

unsigned programThreads() {
  unsigned count = 0;
  std::error_code unreadable;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task", unreadable)) {
    std::string name;
    std::getline(std::ifstream(task.path() / "comm"), name);
    count += name != kTeamThreadName ? 1 : 0;
  }
  return count - libraryThreads;
}

void startLibraryThread(std::function<void()> body) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread(std::move(body)).detach();
  ++libraryThreads;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

}  // namespace heddle::sim::cuda
