#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/model/vector_level.h"

namespace heddle::sim {

class Observer;

struct Progress {
  std::string_view kernel;
  uint64_t blocksDone = 0;
  uint64_t blocks = 0;
  uint64_t cycles = 0;
};

struct DeviceOptions {
  bool functional = false;
  unsigned threads = 1;         // host threads; results do not depend on their number
  bool flushCaches = false;     // before each kernel
  bool check = false;           // look for races, uninitialised reads and misused barriers
  bool sample = false;          // time only some blocks and launches, and estimate the rest
  bool skipTensorMath = false;  // tensor products take their time, but their results are wrong
  bool profile = false;         // fill in the last members of LaunchResult
  // For each launch. Without timing, it limits the micro-ops that one warp executes.
  std::optional<uint64_t> maxCycles;
  uint64_t overrunBytes = 0;  // of padding behind each allocation, which kernels may read and write
  VectorLevel vectorLevel = hostVectorLevel();
  std::function<void(std::string_view)> print;    // kernels' printf; standard output if empty
  std::function<void(const Progress&)> progress;  // called many times a second
  // Is told once of each distinct finding of `check`, and the launch goes on. If it is empty, the
  // first finding is a KernelFault.
  std::function<void(const std::string&)> finding;
  // Whether the host may still write to device memory before `advance` returns, as another of its
  // threads might. Until it says no, kernels that poll that memory are not called deadlocked.
  std::function<bool()> hostMayWrite;
  std::vector<Observer*> observers;  // of timed launches; they must outlive the device
};

}  // namespace heddle::sim
