#include <unistd.h>

#include <map>
#include <utility>

#include "isa/ir.h"
#include "sim/results/incidents.h"
#include "sim/results/recording/cubin_comparison.h"
#include "sim/results/recording/host_meter.h"
#include "sim/results/recording/journal.h"
#include "sim/results/recording/progress_line.h"
#include "sim/results/recording/trace.h"
#include "sim/results/run_record.h"
#include "sim/timing/host/host_times.h"

namespace heddle::sim {
namespace {

struct ProfiledKernel {
  KernelProfiler profiler;
  uint64_t inJournal = 0;
};

}  // namespace

struct RunRecorder::State {
  DeviceOptions deviceOptions;
  IfUnwritable ifUnwritable = IfUnwritable::Throw;
  std::string incidentLog;
  std::function<std::string(std::string)> rewordFinding = std::identity();
  std::optional<JournalWriter> journal;
  std::optional<Tracer> tracer;
  std::map<std::weak_ptr<const Program>, ProfiledKernel, std::owner_less<>> profiled;
  ProgressLine progress;
  uint64_t launches = 0;
  HostMeter meter;

  void say(const std::string& message) {
    progress.clear();
    std::fflush(stdout);
    std::fprintf(stderr, "heddle: %s%s", message.c_str(), message.ends_with('\n') ? "" : "\n");
  }

  // Every write to the journal goes through this, which handles a failure as the caller chose.
  template <class Write>
  auto writing(Write write) {
    try {
      return write();
    } catch (const InputError& error) {
      if (ifUnwritable == IfUnwritable::Throw) throw;
      say(error.what());
      logIncident(incidentLog, Incident::Failure, error.what());
      _exit(1);
    }
  }

  void append(JournalEntry entry, std::string_view text = {}) {
    if (!journal) return;
    // The last launch may be added while its own time is still being counted.
    entry.simulationNanoseconds = meter.takeNanoseconds();
    entry.timingNanoseconds = std::exchange(hostTimes.timing, {}).count();
    entry.parallelNanoseconds = std::exchange(hostTimes.parallel, {}).count();
    entry.peakMemoryBytes = meter.peakMemoryBytes();
    writing([&] { journal->append(entry, text); });
  }

  // Returns the place in the journal where the kernel's profile ends.
  uint64_t addToProfile(const LaunchResult& result, JournalWriter& writer) {
    const std::shared_ptr<const Program>& program = result.launch.program;
    auto found = profiled.find(program);
    if (found == profiled.end()) {
      std::erase_if(profiled, [](const auto& entry) { return entry.first.expired(); });
      KernelProfiler profiler(*program);
      writer.append({ProfileRecord{}},
                    packListing(profiler.listing()).append(bytesOf(profiler.profile())));
      found = profiled.emplace(program, ProfiledKernel{std::move(profiler), writer.end()}).first;
    }
    auto& [profiler, inJournal] = found->second;
    const std::string_view all = bytesOf(profiler.profile());
    for (const auto stretch : profiler.add(result)) {
      const std::string_view bytes = bytesOf(stretch);
      writer.replace(inJournal - (all.end() - bytes.end()), bytes);
    }
    std::vector<ActivitySample> samples = result.activity;
    samples.push_back({result.cycles, activitiesIn(result.counters)});
    writer.append({ActivityRecord{result.start, result.duration}}, bytesOf(samples));
    return inJournal;
  }
};

RunRecorder::RunRecorder(const RunOptions& options, IfUnwritable ifUnwritable)
    : state_(std::make_unique<State>()) {
  state_->ifUnwritable = ifUnwritable;
  state_->incidentLog = options.incidentLog;
  state_->deviceOptions = {.functional = options.functional,
                           .threads = options.threads,
                           .flushCaches = options.flushCaches,
                           .check = options.check,
                           .sample = options.sample,
                           .skipTensorMath = options.skipTensorMath,
                           .profile = options.profile,
                           .maxCycles = options.maxCycles,
                           .overrunBytes = options.overrunBytes,
                           .observers = options.observers};
  // Without a log, a finding could not fail the run later, so the device treats it as a fault.
  if (!options.incidentLog.empty()) {
    state_->deviceOptions.finding = [state = state_.get()](const std::string& found) {
      const std::string message = state->rewordFinding(found);
      state->say(message);
      logIncident(state->incidentLog, Incident::Finding, message);
    };
  }
  if (options.journal.empty()) return;
  state_->writing([&] { state_->journal.emplace(options.journal); });
  state_->append({DeviceRecord{}});
  if (options.trace.path.empty()) return;
  const auto write = [state = state_.get()](std::string_view events) {
    state->writing([&] { state->journal->append({TraceRecord{}}, events); });
  };
  state_->deviceOptions.observers.push_back(
      &state_->tracer.emplace(options.config, options.trace, write));
}

RunRecorder::~RunRecorder() = default;

DeviceOptions RunRecorder::deviceOptions() {
  DeviceOptions options = state_->deviceOptions;
  if (!state_->progress.onTerminal()) return options;
  options.progress = [state = state_.get()](const Progress& progress) {
    state->progress.show(progress, state->launches);
  };
  options.print = [state = state_.get()](std::string_view text) {
    state->progress.clear();
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
  };
  return options;
}

void RunRecorder::rewordFindings(std::function<std::string(std::string)> reword) {
  state_->rewordFinding = std::move(reword);
}

void RunRecorder::addLaunch(const LaunchResult& result) {
  LaunchRecord record{.number = result.id,
                      .timed = result.timed,
                      .estimated = result.estimated,
                      .registersAreExact = result.launch.registers.has_value(),
                      .grid = result.launch.grid,
                      .block = result.launch.block,
                      .cluster = result.launch.cluster.value_or(Dim3()),
                      .registersPerThread = result.occupancy.registersPerThread,
                      .blocksPerSm = result.occupancy.blocksPerSm,
                      .warpsPerSm = result.occupancy.warpsPerSm,
                      .sharedPerBlock = result.occupancy.sharedPerBlock,
                      .cubin = compareWithCubin(*result.launch.program),
                      .cycles = result.cycles,
                      .start = result.start,
                      .duration = result.duration,
                      .overhead = result.overhead,
                      .counters = result.counters,
                      .warpStates = result.warpStates,
                      .unitCycles = result.unitCycles};
  result.occupancy.limit.copy(record.occupancyLimit.data(), record.occupancyLimit.size() - 1);
  if (const auto& module = result.launch.program->module) {
    record.ptxArchitecture = module->target.sm;
    record.ptxSuffix = module->target.suffix;
  }
  if (state_->journal && state_->deviceOptions.profile) {
    record.profile =
        state_->writing([&] { return state_->addToProfile(result, *state_->journal); });
  }
  if (state_->tracer) state_->tracer->launchEnded(result);
  state_->append({record}, packLaunchText(result));
  ++state_->launches;
}

void RunRecorder::addCopy(CopyKind kind, uint64_t bytes, Picoseconds time) {
  state_->append({CopyRecord{kind, bytes, time}});
}

void RunRecorder::addFault(std::string_view message) {
  logIncident(state_->incidentLog, Incident::Fault, message);
  if (state_->tracer) state_->tracer->stop();
}

void RunRecorder::addFailure(std::string_view message) {
  logIncident(state_->incidentLog, Incident::Failure, message);
  if (state_->tracer) state_->tracer->stop();
}

void RunRecorder::addStop() { logIncident(state_->incidentLog, Incident::Stop, ""); }

RunRecorder::Simulating::Simulating(RunRecorder& recorder) : recorder_(recorder) {
  recorder_.state_->meter.startSimulating();
}

RunRecorder::Simulating::~Simulating() {
  State& state = *recorder_.state_;
  state.meter.stopSimulating();
  state.progress.clear();
}

}  // namespace heddle::sim
