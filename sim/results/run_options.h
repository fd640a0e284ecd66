#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/model/config.h"

namespace heddle::sim {

class Observer;

// Where the PTX of a run is lexed and read.
enum class LexerChoice : uint8_t { Cpu, Cuda, Sim };

// The cores that this process may use.
unsigned usableCores();

struct NumberRange {
  uint64_t first = 0;
  uint64_t last = 0;
};
bool contains(const std::vector<NumberRange>& ranges, uint64_t number);

enum class TraceDetail : uint8_t { Blocks, Warps, Instructions };

struct TraceOptions {
  std::string path;  // empty for no trace
  TraceDetail detail = TraceDetail::Warps;
  std::vector<NumberRange> sms;  // empty for all
  std::vector<NumberRange> launches;
  uint64_t maxEvents = 500'000;  // not counting the launches themselves
};

// What `heddle run` was asked for, whether it runs a manifest or a program.
struct RunOptions {
  GpuConfig config;
  bool functional = false;
  unsigned threads = usableCores();
  LexerChoice lexer = LexerChoice::Cpu;
  bool flushCaches = false;
  bool check = false;
  bool sample = false;
  bool skipTensorMath = false;
  std::optional<uint64_t> maxCycles;
  bool anyPtx = false;        // runs a program's PTX even if its machine code came from other PTX
  uint64_t overrunBytes = 0;  // how far kernels may reach past the end of an allocation

  // If any of these three is given, only the launches that they choose are timed. LaunchChooser
  // has the rule.
  std::vector<std::string> timedKernels;  // shell patterns for mangled or demangled names
  std::vector<NumberRange> timedLaunches;
  std::optional<uint64_t> timeFirst;  // launches of each kernel
  std::optional<uint64_t> stopAfter;  // timed launches

  std::string statsPath;
  std::string reportPath;  // the command writes this page, and RunReport does not
  bool profile = false;    // adds costs by instruction, and activity over time, to the statistics
  TraceOptions trace;
  std::vector<Observer*> observers;  // in this process only
  std::string journal;               // where a RunRecorder writes; set by RunReport
  std::string incidentLog;           // likewise, for what bears on the run's verdict

  // The files that the run is to write.
  std::vector<std::string> outputPaths() const;
};

// These hand the options to another process, as JSON, and that process loads the same plugins. Text
// from another version is an InputError.
std::string serialize(const RunOptions& options);
RunOptions deserializeRunOptions(const std::string& text);

}  // namespace heddle::sim
