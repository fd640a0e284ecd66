#include <fcntl.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <mutex>
#include <utility>

#include "sim/io/blocked_signals.h"
#include "sim/io/memory_file.h"
#include "sim/io/output_checks.h"
#include "sim/io/output_file.h"
#include "sim/io/temporary_folder.h"
#include "sim/results/run_record.h"
#include "sim/results/stats_json.h"
#include "sim/results/summary.h"
#include "sim/results/trace.h"

namespace heddle::sim {
namespace {

using Clock = std::chrono::steady_clock;

FILE* openUnnamedFile() {
  const char* chosen = std::getenv("TMPDIR");
  const std::string folder = chosen && *chosen ? chosen : P_tmpdir;
  std::string path = folder + "/heddle-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) {
    throw InputError(
        fmt::format("cannot make a temporary file in '{}': {}", folder, std::strerror(errno)));
  }
  ::unlink(path.c_str());
  return fdopen(descriptor, "rb");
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

void addToTotals(RunTotals& run, const JournalEntry& entry, const std::string& text) {
  run.host.simulationCpuSeconds += static_cast<double>(entry.simulationNanoseconds) / 1e9;
  run.host.peakMemoryBytes = std::max(run.host.peakMemoryBytes, entry.peakMemoryBytes);
  if (const auto* launch = std::get_if<LaunchRecord>(&entry.record)) {
    run.all.add(*launch);
    KernelTotals& kernel = run.kernels[text];
    kernel.totals.add(*launch);
    if (launch->cycles >= kernel.longest.cycles) kernel.longest = *launch;
  } else if (const auto* copy = std::get_if<CopyRecord>(&entry.record)) {
    ++run.copies;
    run.copiedBytes.at(static_cast<size_t>(copy->kind)) += copy->bytes;
    run.copyTime += copy->time;
  } else if (std::holds_alternative<DeviceRecord>(entry.record)) {
    ++run.devices;
  }
}

}  // namespace

struct RunReport::State {
  RunOptions options;
  std::unique_ptr<FILE, int (*)(FILE*)> journal{openUnnamedFile(), std::fclose};
  MemoryFile incidentLog;
  Incidents incidents;
  Clock::time_point start = Clock::now();
  std::mutex finishing;
  bool finished = false;

  UseStatistics useStatistics;
  // After an interrupt the journal may still be growing, so every reading stops where the first
  // did.
  uint64_t journalEnd = std::numeric_limits<uint64_t>::max();

  // Calls visit(entry, text, where it ends).
  template <class Visit>
  void readJournal(Visit visit) {
    if (std::fseek(journal.get(), 0, SEEK_SET) != 0) throw InputError("cannot read the journal");
    std::string text;
    uint64_t end = 0;
    while (end < journalEnd) {
      const auto entry = readFromJournal(journal.get(), text);
      if (!entry) break;
      end = std::ftell(journal.get());
      visit(*entry, text, end);
    }
    journalEnd = end;
  }

  void writeStatistics(const RunTotals& run, const std::string& path) {
    OutputFile file(path);
    StatsJson json(options, std::bind_front(&OutputFile::write, &file));
    readJournal(std::bind_front(&StatsJson::add, &json));
    json.finish(run);
    file.commit();
  }

  // The statistics' own path may be a pipe.
  void lendStatistics(const RunTotals& run) {
    const TemporaryFolder folder;
    writeStatistics(run, folder / "stats.json");
    useStatistics(folder / "stats.json");
  }

  void writeTrace() {
    OutputFile file(options.trace.path);
    file.write(traceHead(options.config));
    bool isEmpty = true;
    readJournal([&](const JournalEntry& entry, const std::string& text, uint64_t /*end*/) {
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
  // Ctrl-C may be pressed twice, and it also ends the `tee` that reads the summary.
  const BlockedSignals untilWritten({SIGINT, SIGTERM, SIGHUP, SIGPIPE});
  const RunOptions& options = state_->options;
  RunTotals run;
  state_->readJournal([&](const JournalEntry& entry, const std::string& text, uint64_t /*end*/) {
    addToTotals(run, entry, text);
  });
  run.incidents = state_->incidents = Incidents(options.incidentLog);
  run.endedEarly = run.incidents.has(Incident::Failure) ? run.incidents[Incident::Failure].front()
                   : run.incidents.has(Incident::Fault) ? run.incidents[Incident::Fault].front()
                                                        : endedEarly;
  run.host.cpuSeconds = cpuSecondsWithChildren();
  run.host.wallSeconds = std::chrono::duration<double>(Clock::now() - state_->start).count();
  run.host.threads = options.threads;

  std::fflush(stdout);
  for (const std::string& message : run.incidents.printedElsewhere())
    std::fputs(("heddle: " + message + "\n").c_str(), stderr);
  std::fputs(summarize(run, options.config).c_str(), stderr);
  if (!options.functional && run.all.launches > 0 && run.all.timedLaunches == 0) {
    std::fputs("heddle: warning: --time-kernel and --time-launch chose no launch\n", stderr);
  }
  if (options.sample && run.all.timedLaunches > 0 && run.all.estimatedLaunches == 0) {
    std::fputs(
        "heddle: note: --sample estimated nothing. It needs repeated launches, or four waves of "
        "blocks that do not poll memory.\n",
        stderr);
  }
  std::string failures;
  const auto attempt = [&](const std::function<void()>& write) {
    try {
      write();
    } catch (const std::runtime_error& error) {
      failures += fmt::format("{}{}", failures.empty() ? "" : "\n", error.what());
    }
  };
  if (!options.statsPath.empty()) attempt([&] { state_->writeStatistics(run, options.statsPath); });
  if (!options.trace.path.empty()) attempt([&] { state_->writeTrace(); });
  if (state_->useStatistics) attempt([&] { state_->lendStatistics(run); });
  if (!failures.empty()) throw InputError(failures);
}

}  // namespace heddle::sim
