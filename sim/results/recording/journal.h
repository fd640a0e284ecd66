#pragma once

#include <array>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <string>
#include <variant>

#include "sim/io/guarded_file.h"
#include "sim/model/launch.h"
#include "sim/results/model/statistics.h"
#include "sim/results/recording/kernel_profile.h"
#include "sim/results/run_record.h"

// The file that carries results from the processes that simulate to the one that started the run.
// An entry is a record of fixed size and then a text. The journal lasts for one run, and the same
// build writes and reads it, so records are stored as they lie in memory.
namespace heddle::sim {

// Its text is that of packLaunchText.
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
  std::optional<results::CubinComparison> cubin;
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

// Its text is a kernel's listing and then an InstructionProfile for each instruction. Every launch
// overwrites those in place, so a kernel takes the same room however often it is launched.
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
  uint64_t timingNanoseconds = 0;      // These two are those of HostTimes, likewise.
  uint64_t parallelNanoseconds = 0;
  uint64_t peakMemoryBytes = 0;
};

// A failure to write is an InputError.
class JournalWriter {
 public:
  explicit JournalWriter(const std::string& path);

  // An entry goes out in a single write, so that several processes can share a journal.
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

// Gives the kernel's name, and then what the policies counted.
std::string packLaunchText(const LaunchResult& result);
void unpackLaunchText(std::string_view text, results::LaunchEntry& launch);

std::string packListing(const KernelListing& listing);
// Takes a listing from the front of the text.
KernelListing takeListing(std::string_view& text);

class JournalReader {
 public:
  // It is given an entry, the entry's text, and the place in the journal where that ends.
  using Visitor = std::function<void(const JournalEntry&, const std::string&, uint64_t end)>;

  explicit JournalReader(FILE* journal) : journal_(journal) {}

  // Goes through the entries from the start, and stops before one that a crash cut short. After an
  // interrupt the journal may still be growing, so every pass stops where the first one did.
  void forEach(const Visitor& visit);

 private:
  FILE* journal_;
  uint64_t end_ = UINT64_MAX;
};

}  // namespace heddle::sim
