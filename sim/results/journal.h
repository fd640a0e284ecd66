#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <variant>

#include "sim/io/guarded_file.h"
#include "sim/model/launch.h"
#include "sim/results/kernel_profile.h"
#include "sim/results/run_record.h"

// The journal lasts for one run and both its ends are one build, so records are stored as they lie
// in memory.
namespace heddle::sim {

struct LaunchRecord {
  uint64_t number = 0;
  bool timed = false;
  bool estimated = false;
  bool registersAreExact = false;
  uint16_t ptxArchitecture = 0;  // from its module's .target
  char ptxSuffix = 0;
  Dim3 grid;
  Dim3 block;
  Dim3 cluster;
  uint32_t registersPerThread = 0;
  uint32_t blocksPerSm = 0;
  uint32_t warpsPerSm = 0;
  Bytes sharedPerBlock = 0;
  std::array<char, 24> occupancyLimit{};
  uint64_t cycles = 0;
  Picoseconds start = 0;
  Picoseconds duration = 0;
  Picoseconds overhead = 0;
  Counters counters;
  WarpStateCycles warpStates;
  UnitCycles unitCycles{};
  uint64_t profile = 0;  // where the text of its kernel's ProfileRecord ends; 0 if it has none
};

// A process has started a GPU of its own.
struct DeviceRecord {};

struct CopyRecord {
  CopyKind kind = CopyKind::HostToDevice;
  uint64_t bytes = 0;
  Picoseconds time = 0;
};

// Its text is a kernel's listing and then its costs, which each launch updates where they lie.
struct ProfileRecord {};

// Its text is a launch's ActivitySamples.
struct ActivityRecord {
  Picoseconds start = 0;
  Picoseconds duration = 0;
};

// Its text is events of the trace.
struct TraceRecord {};

struct JournalEntry {
  std::variant<LaunchRecord, DeviceRecord, CopyRecord, ProfileRecord, ActivityRecord, TraceRecord>
      record;
  uint64_t simulationNanoseconds = 0;  // of CPU time, since the writer's last entry
  uint64_t peakMemoryBytes = 0;
};

// Failures are InputErrors.
class JournalWriter {
 public:
  explicit JournalWriter(const std::string& path);

  // In one write, so that several processes can share a journal. `text` is the kernel's name, or
  // what the record says.
  void append(const JournalEntry& entry, std::string_view text);
  // Where the entry that was just appended ends.
  uint64_t end();
  // Overwrites the bytes before `end`.
  void replace(uint64_t end, std::string_view bytes);

 private:
  GuardedFile appending_;
  GuardedFile overwriting_;
};

template <class Values>
std::string_view bytesOf(const Values& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(values[0])};
}

template <class T>
std::vector<T> valuesIn(std::string_view bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  bytes.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
  return values;
}

std::string packListing(const KernelListing& listing);
// Takes a listing from the front of the text.
KernelListing takeListing(std::string_view& text);

// Nothing at the end of the journal, or at an entry that a crash cut short.
std::optional<JournalEntry> readFromJournal(FILE* journal, std::string& text);

}  // namespace heddle::sim
