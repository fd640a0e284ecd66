#include "tools/experiments/run/run_on_slurm.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "isa/source.h"
#include "sim/io/temporary_folder.h"
#include "tools/experiments/files.h"
#include "tools/experiments/run/attempt.h"
#include "tools/experiments/run/excerpts.h"
#include "tools/experiments/text.h"

// Each job array has a folder in the store, which bears its job name and lists its points. That is
// written before the array is submitted, so the queue and the store alone say what is under way.
namespace heddle::experiments {
namespace {

constexpr size_t kDefaultQueued = 1000;
constexpr std::string_view kNamePrefix = "heddle-";
// A network file system has this long to show what a finished task wrote.
constexpr double kFileSystemPatience = 90;
// The controller has this long to come back, or the queue to take more jobs.
constexpr double kControllerPatience = 900;

class SlurmRun {
 public:
  SlurmRun(const std::vector<std::string>& ids, const Store& store, const Execution& execution,
           ProcessPool& pool, const OutcomeSink& sink)
      : store_(store),
        settings_(execution.slurm),
        mostQueued_(execution.jobs == 0 ? kDefaultQueued : execution.jobs),
        pool_(pool),
        slurm_(pool),
        sink_(sink) {
    for (const std::string& id : ids) open_.push_back({id});
  }

  void run() {
    largestArray_ = slurm_.largestArray();
    const double start = secondsNow();
    step();
    if (adopted_ > 0) {
      fmt::print(stderr, "Waiting for {} of an earlier command\n", counted(adopted_, "Slurm task"));
    }
    for (double lastSuccess = start; !open_.empty();) {
      // The longer the wait has been, the less often the controller is asked.
      pool_.sleep(std::clamp((secondsNow() - start) / 20, 0.5, 30.0));
      try {
        step();
        lastSuccess = secondsNow();
      } catch (const SlurmError& error) {
        if (secondsNow() - lastSuccess > kControllerPatience) throw;
        warn(error);
      }
    }
  }

  void cancel() {
    // An sbatch may be under way.
    pool_.waitForAll();
    std::vector<SlurmTask> active;
    const std::multimap<std::string, SlurmTask> queue = readQueue();
    for (const Open& point : open_) {
      for (auto [task, end] = queue.equal_range(point.id); task != end; ++task) {
        if (!task->second.hasEnded()) active.push_back(task->second);
      }
    }
    slurm_.cancel(active);
    fmt::print(stderr, "\nCancelled {}", counted(active.size(), "Slurm task"));
  }

 private:
  // A point that has no outcome yet.
  struct Open {
    std::string id;
    std::string arrayName;  // of its latest task; empty while it waits to be submitted
    size_t index = 0;
    unsigned attempts = 0;
    double completedAt = 0;
  };

  std::string folderOf(const std::string& arrayName) const {
    return store_.slurmBatches() + "/" + arrayName;
  }

  // By the id of their point.
  std::multimap<std::string, SlurmTask> readQueue() {
    std::multimap<std::string, SlurmTask> queue;
    for (const SlurmTask& task : slurm_.tasks()) {
      if (!task.arrayName.starts_with(kNamePrefix)) continue;
      const auto [ids, isNew] = arrays_.try_emplace(task.arrayName);
      const std::string list = folderOf(task.arrayName) + "/points";
      if (isNew && isFile(list)) ids->second = linesOf(isa::readFile(list));
      if (task.index < ids->second.size()) queue.emplace(ids->second[task.index], task);
    }
    return queue;
  }

  void step() {
    // The queue is read before the store, or a task that ends in between would seem lost.
    const std::multimap<std::string, SlurmTask> queue = readQueue();
    std::vector<Open> stillOpen;
    for (Open& point : open_) {
      const SlurmTask* own = nullptr;
      for (auto [entry, end] = queue.equal_range(point.id); entry != end; ++entry) {
        const SlurmTask& task = entry->second;
        if (point.arrayName.empty() && !task.hasEnded()) {
          point = {point.id, task.arrayName, task.index, point.attempts + 1};
          ++adopted_;
        }
        if (task.arrayName == point.arrayName) own = &task;
      }
      if (std::optional<Outcome> outcome = review(point, own)) {
        sink_(point.id, std::move(*outcome));
      } else {
        stillOpen.push_back(point);
      }
    }
    open_ = std::move(stillOpen);
    submitWaiting();
  }

  // `task` is null if Slurm has forgotten it.
  std::optional<Outcome> review(Open& point, const SlurmTask* task) const {
    if (std::optional<Outcome> result = readResult(store_, point.id)) return result;
    if (point.arrayName.empty() || (task && !task->hasEnded())) return std::nullopt;
    const std::string state = task ? task->state : "";
    // The failure that a task files as it is cancelled is not the point's.
    if (state.empty() || state == "FAILED") {
      if (std::optional<Outcome> failure = readFailure(store_, point.id)) return failure;
    }
    if (state == "COMPLETED") {
      if (point.completedAt == 0) point.completedAt = secondsNow();
      if (secondsNow() - point.completedAt < kFileSystemPatience) return std::nullopt;
    }
    if (state == "TIMEOUT") return Outcome{"it ran past Slurm's time limit; raise it with --time"};
    if (state == "OUT_OF_MEMORY") {
      return Outcome{"it went over Slurm's memory limit; raise it with --memory"};
    }
    const std::string ending = state.empty() ? "left the queue" : "ended as " + state;
    if (point.attempts >= settings_.attempts) {
      const std::string log = fmt::format("{}/{}.log", folderOf(point.arrayName), point.index);
      const bool neverWrote = state != "CANCELLED" && !state.empty() && !isFile(log);
      return Outcome{fmt::format("its Slurm task {} without a result, after {}{}{}", ending,
                                 counted(point.attempts, "attempt"),
                                 neverWrote ? "; can the nodes write to the store?" : "",
                                 excerptOf(log))};
    }
    fmt::print(stderr, "Task {} of {} {} without a result, and will be submitted again\n",
               point.index, point.arrayName, ending);
    Store::discard(store_.failure(point.id));
    point = {.id = point.id, .attempts = point.attempts};
    return std::nullopt;
  }

  void submitWaiting() {
    std::vector<Open*> waiting;
    for (Open& point : open_) {
      if (point.arrayName.empty()) waiting.push_back(&point);
    }
    size_t queued = open_.size() - waiting.size();
    const size_t room = mostQueued_ - std::min(queued, mostQueued_);
    // A few large arrays cost the controller less than many small ones.
    if (room < std::min(waiting.size(), (mostQueued_ + 3) / 4)) return;
    std::span<Open*> left = std::span(waiting).first(std::min(room, waiting.size()));
    try {
      while (!left.empty()) {
        const size_t count = std::min(left.size(), largestArray_);
        submit(left.first(count));
        left = left.subspan(count);
        queued += count;
      }
    } catch (const SlurmError& error) {
      // With tasks in the queue, this is likely a limit on their number.
      if (queued == 0) throw;
      warn(error);
    }
  }

  void submit(std::span<Open*> points) {
    const sim::TemporaryFolder draft(folderOf("draft-"));
    const std::string name =
        std::string(kNamePrefix) + draft.path().substr(draft.path().rfind('-') + 1);
    std::string list;
    for (const Open* point : points) list += point->id + "\n";
    writeFile(draft / "points", list);
    // The script opens the log, since Slurm would take a '%' or '\\' in its path for a pattern.
    writeFile(draft / "job.sh",
              fmt::format("#!/bin/sh\n"
                          "cd {} || exit\n"
                          "exec >>\"$SLURM_ARRAY_TASK_ID.log\" 2>&1\n"
                          "id=$(sed -n \"$((SLURM_ARRAY_TASK_ID + 1))p\" points) || exit\n"
                          "exec {} point --threads {} --store ../.. \"$id\"\n",
                          shellWord(folderOf(name)), shellWord(heddlePath()), settings_.cpus));
    Store::publish(draft.path(), folderOf(name));
    slurm_.submit(name, folderOf(name) + "/job.sh", points.size(), settings_);
    fmt::print(stderr, "Submitted {} as the job array {}\n", counted(points.size(), "point"), name);
    for (size_t i = 0; i < points.size(); ++i) {
      *points[i] = {points[i]->id, name, i, points[i]->attempts + 1};
    }
  }

  void warn(const SlurmError& error) {
    if (std::exchange(lastWarning_, error.what()) == error.what()) return;
    fmt::print(stderr, "heddle: warning: {}\nIt will be tried again.\n", error.what());
  }

  const Store& store_;
  const SlurmSettings& settings_;
  size_t mostQueued_;
  ProcessPool& pool_;
  SlurmCommands slurm_;
  const OutcomeSink& sink_;
  std::vector<Open> open_;
  std::map<std::string, std::vector<std::string>> arrays_;  // each one's points, by its name
  size_t largestArray_ = 0;
  size_t adopted_ = 0;
  std::string lastWarning_;
};

}  // namespace

void runOnSlurm(const std::vector<std::string>& ids, const Store& store, const Execution& execution,
                ProcessPool& pool, const OutcomeSink& sink) {
  SlurmRun run(ids, store, execution, pool, sink);
  try {
    run.run();
  } catch (const Interruption& interruption) {
    // A lost terminal is no reason to give up a place in the queue.
    if (interruption.signal != SIGHUP) run.cancel();
    throw;
  }
}

}  // namespace heddle::experiments
