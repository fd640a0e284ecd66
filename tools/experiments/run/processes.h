#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "sim/io/blocked_signals.h"

namespace heddle::experiments {

struct Process {
  std::vector<std::string> command;
  std::string folder = ".";
  std::vector<std::string> environment;  // NAME=VALUE, over this process's own
  std::string output;                    // a file
  std::string errors;                    // a file, or empty to share the output's
  double timeout = 0;                    // in seconds; 0 for none
};

struct ProcessEnd {
  int status = 0;  // or 128 plus the signal
  bool timedOut = false;
};

// Thrown when SIGINT, SIGTERM or SIGHUP asks this process to stop.
struct Interruption {
  int signal = 0;
  // Ends this process as the signal would have.
  [[noreturn]] void obey() const;
};

// On a steady clock.
double secondsNow();

// Child processes, none of which outlives the pool or this process. While the pool lives, signals
// that stop a command arrive only in its waiting functions, as an Interruption.
class ProcessPool {
 public:
  ProcessPool();
  ProcessPool(const ProcessPool&) = delete;
  ProcessPool& operator=(const ProcessPool&) = delete;
  ~ProcessPool();

  // `onEnd` is called from a waiting function, and may start another process.
  void start(const Process& process, std::function<void(ProcessEnd)> onEnd);
  void waitUntilFewerThan(size_t count);
  void waitForAll() { waitUntilFewerThan(1); }
  void sleep(double seconds);

 private:
  struct Child {
    pid_t id = 0;  // also of its process group
    double deadline = 0;
    bool askedToStop = false;
    std::function<void(ProcessEnd)> onEnd;
  };

  void waitForEvent(double until);
  void reapEnded();
  void suspend();
  static void askToStop(Child& child);

  std::vector<Child> children_;
  sim::BlockedSignals held_;
};

}  // namespace heddle::experiments
