#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <span>
#include <utility>

#include "sim/io/blocked_signals.h"
#include "sim/io/memory_file.h"
#include "sim/io/output_checks.h"
#include "sim/io/output_file.h"
#include "sim/io/temporary_folder.h"
#include "sim/results/incidents.h"
#include "sim/results/recording/journal_statistics.h"
#include "sim/results/recording/trace.h"
#include "sim/results/run_record.h"
#include "sim/results/text/summary.h"

namespace heddle::sim {
namespace {

using Clock = std::chrono::steady_clock;

FILE* openUnnamedFile(std::span<char> buffer) {
  const char* chosen = std::getenv("TMPDIR");
  const std::string folder = chosen && *chosen ? chosen : P_tmpdir;
  std::string path = folder + "/heddle-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) {
    throw InputError(
        fmt::format("cannot make a temporary file in '{}': {}", folder, std::strerror(errno)));
  }
  ::unlink(path.c_str());
  FILE* file = fdopen(descriptor, "rb");
  std::setvbuf(file, buffer.data(), _IOFBF, buffer.size());
  return file;
}

double cpuSecondsWithChildren() {
  double seconds = 0;
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime}) {
      seconds += static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
    }
  }
  return seconds;
}

// A failure of the simulator or a kernel's fault says more about an early end than the caller can.
void addIncidents(results::Statistics& run, const Incidents& incidents,
                  const std::string& endedEarly) {
  run.faults = incidents[Incident::Fault];
  run.findings = incidents[Incident::Finding];
  run.refusals = incidents.refusals();
  run.substitutePtx = incidents[Incident::SubstitutePtx];
  run.partialReason = incidents.has(Incident::Failure) ? incidents[Incident::Failure].front()
                      : !run.faults.empty()            ? run.faults.front()
                                                       : endedEarly;
  run.partial = !run.partialReason.empty();
}

void printWarnings(const RunOptions& options, const results::LaunchCount& launches) {
  if (!options.functional && launches.all > 0 && launches.timed == 0) {
    std::fputs("heddle: warning: --time-kernel and --time-launch chose no launch\n", stderr);
  }
  if (options.sample && launches.timed > 0 && launches.estimated == 0) {
    std::fputs(
        "heddle: note: --sample estimated nothing. It needs repeated launches, or many waves or "
        "long loops in blocks that do not poll global memory.\n",
        stderr);
  }
}

}  // namespace

struct RunReport::State {
  RunOptions options;
  std::array<char, 32 << 10> journalBuffer;
  std::unique_ptr<FILE, int (*)(FILE*)> journal{openUnnamedFile(journalBuffer), std::fclose};
  JournalReader reader{journal.get()};
  MemoryFile incidentLog;
  Incidents incidents;
  Clock::time_point start = Clock::now();
  std::mutex finishing;
  bool finished = false;
  UseStatistics useStatistics;

  void writeStatistics(JournalStatistics& source, results::Statistics& run,
                       const std::string& path) const {
    OutputFile file(path);
    if (options.profile && !run.activity) source.addProfiles(run);
    results::writeStatistics(run, options.config,
                             std::bind_front(&JournalStatistics::forEachLaunch, &source),
                             std::bind_front(&OutputFile::write, &file));
    file.commit();
  }

  // The caller gets a file of its own, since the path of --stats may be a pipe.
  void lendStatistics(JournalStatistics& source, results::Statistics& run) const {
    const TemporaryFolder folder;
    writeStatistics(source, run, folder / "stats.json");
    useStatistics(folder / "stats.json");
  }

  void writeTrace() {
    OutputFile file(options.trace.path);
    file.write(traceHead(options.config));
    bool isEmpty = true;
    reader.forEach([&](const JournalEntry& entry, const std::string& text, uint64_t /*end*/) {
      if (!std::holds_alternative<TraceRecord>(entry.record)) return;
      file.write(text);
      isEmpty = false;
    });
    if (isEmpty) std::fputs("heddle: warning: the trace holds no timed launch\n", stderr);
    file.write(kTraceTail);
    file.commit();
  }
};

RunReport::RunReport(RunOptions options, UseStatistics useStatistics)
    : state_(std::make_unique<State>()) {
  for (const std::string& path : options.outputPaths()) refuseInputSuffix(path);
  checkOutputs(options.outputPaths());
  options.journal = fmt::format("/proc/{}/fd/{}", ::getpid(), fileno(state_->journal.get()));
  options.incidentLog = state_->incidentLog.path();
  state_->options = std::move(options);
  state_->useStatistics = std::move(useStatistics);
}

RunReport::~RunReport() = default;

const RunOptions& RunReport::options() const { return state_->options; }

const Incidents& RunReport::incidents() const { return state_->incidents; }

void RunReport::finish(const std::string& endedEarly) {
  const std::scoped_lock lock(state_->finishing);
  if (std::exchange(state_->finished, true)) return;
  // Signals wait until the files are written. Ctrl-C may be pressed twice, and it may also end a
  // `tee` that reads the summary, which would raise SIGPIPE here.
  const BlockedSignals untilWritten({SIGINT, SIGTERM, SIGHUP, SIGPIPE});
  const RunOptions& options = state_->options;
  JournalStatistics source(state_->reader, options.config);
  results::Statistics run = source.addUp();
  const Incidents& incidents = state_->incidents = Incidents(options.incidentLog);
  addIncidents(run, incidents, endedEarly);
  if (incidents.has(Incident::Stop)) run.stoppedAfter = options.stopAfter;
  run.skippedTensorMath = options.skipTensorMath;
  run.allowedOverrunBytes = options.overrunBytes;
  run.host.heddleVersion = HEDDLE_VERSION;
  run.host.cpuSeconds = cpuSecondsWithChildren();
  run.host.wallSeconds = std::chrono::duration<double>(Clock::now() - state_->start).count();
  run.host.threads = options.threads;

  std::fflush(stdout);
  for (const std::string& message : incidents.printedElsewhere())
    std::fputs(("heddle: " + message + "\n").c_str(), stderr);
  std::fputs(summarize(run, options.config.name, incidents).c_str(), stderr);
  printWarnings(options, run.total.launches);
  std::string failures;
  const auto attempt = [&](const std::function<void()>& write) {
    try {
      write();
    } catch (const std::runtime_error& error) {
      failures += fmt::format("{}{}", failures.empty() ? "" : "\n", error.what());
    }
  };
  if (!options.statsPath.empty())
    attempt([&] { state_->writeStatistics(source, run, options.statsPath); });
  if (!options.trace.path.empty()) attempt([&] { state_->writeTrace(); });
  if (state_->useStatistics) attempt([&] { state_->lendStatistics(source, run); });
  if (!failures.empty()) throw InputError(failures);
}

}  // namespace heddle::sim
