#include "tools/experiments/run/run_points.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "sim/results/run_options.h"
#include "tools/experiments/run/attempt.h"
#include "tools/experiments/run/builds.h"
#include "tools/experiments/run/run_on_slurm.h"
#include "tools/experiments/text.h"

namespace heddle::experiments {
namespace {

void runHere(const std::vector<const Point*>& points, const Store& store, unsigned jobs,
             ProcessPool& pool, const OutcomeSink& sink) {
  // Points in parallel use cores better than the threads of one point do.
  const unsigned cores = std::min(jobs, sim::usableCores());
  const auto threads = static_cast<unsigned>(std::max<size_t>(cores / points.size(), 1));
  for (const Point* point : points) {
    const std::string& id = point->id;
    preparePoint(store, *point);
    pool.waitUntilFewerThan(jobs);
    startAttempt(pool, store, id, threads, [&store, &sink, id](const std::string& killed) {
      std::optional<Outcome> outcome = readResult(store, id);
      if (!outcome) outcome = readFailure(store, id);
      sink(id, outcome.value_or(Outcome{killed.empty() ? "its result was removed" : killed}));
    });
  }
  pool.waitForAll();
}

class Run {
 public:
  Run(const Store& store, const Execution& execution) : store_(store), execution_(execution) {}

  // Points with one hash are run once.
  void consider(const Point& point) {
    if (!point.gpu->problem.empty()) {
      fmt::print(stderr, "{} cannot run:\n{}\n", printable(point.label),
                 indented(point.gpu->problem));
      return;
    }
    if (!byId_.emplace(point.id, &point).second) return;
    if (execution_.fresh) Store::discard(store_.result(point.id));
    if (std::optional<Outcome> kept = readResult(store_, point.id)) {
      outcomes_[point.id] = *kept;
    } else {
      missing_.push_back(&point);
    }
  }

  void runMissing() {
    fmt::print(stderr, "{} to run, and {} kept in {}\n", counted(missing_.size(), "point"),
               outcomes_.size(), store_.folder());
    const unsigned cores = sim::usableCores();
    const unsigned jobs = execution_.onSlurm || execution_.jobs == 0 ? cores : execution_.jobs;
    const OutcomeSink sink = [this](const std::string& id, Outcome outcome) {
      note(id, std::move(outcome));
    };
    std::vector<const Build*> builds;
    for (const Point* point : missing_) {
      if (point->build) builds.push_back(point->build.get());
    }
    ProcessPool pool;
    const std::map<std::string, std::string> unbuilt = buildPrograms(builds, store_, jobs, pool);
    std::vector<const Point*> ready;
    for (const Point* point : missing_) {
      if (point->build && unbuilt.contains(point->build->id)) {
        note(point->id, {unbuilt.at(point->build->id)});
      } else {
        ready.push_back(point);
      }
    }
    if (ready.empty()) return;
    if (!execution_.onSlurm) return runHere(ready, store_, jobs, pool, sink);
    std::vector<std::string> ids;
    for (const Point* point : ready) {
      preparePoint(store_, *point);
      ids.push_back(point->id);
    }
    runOnSlurm(ids, store_, execution_, pool, sink);
  }

  void sayStopped() const {
    const auto passed = std::ranges::count_if(
        outcomes_, [](const auto& entry) { return entry.second.failure.empty(); });
    fmt::print(stderr, "\nStopped with {} of {} kept. The same command runs the rest.\n", passed,
               counted(byId_.size(), "result"));
  }

  Outcome outcomeOf(const Point& point) const {
    return point.gpu->problem.empty() ? outcomes_.at(point.id) : Outcome{point.gpu->problem};
  }

 private:
  void note(const std::string& id, Outcome outcome) {
    const std::string news = outcome.failure.empty()
                                 ? readableNumber(outcome.total.cycles) + " cycles"
                                 : "failed: " + linesOf(outcome.failure).front();
    fmt::print(stderr, "[{}/{}] {}: {}\n", ++ended_, missing_.size(),
               printable(byId_.at(id)->label), news);
    outcomes_[id] = std::move(outcome);
  }

  const Store& store_;
  const Execution& execution_;
  std::map<std::string, const Point*> byId_;
  std::map<std::string, Outcome> outcomes_;
  std::vector<const Point*> missing_;
  size_t ended_ = 0;
};

}  // namespace

std::vector<Outcome> runPoints(const std::vector<Point>& points, const Store& store,
                               const Execution& execution) {
  if (execution.onSlurm) SlurmCommands::requireUsable(execution.slurm);
  store.create();
  Run run(store, execution);
  for (const Point& point : points) run.consider(point);
  try {
    run.runMissing();
  } catch (const Interruption& interruption) {
    run.sayStopped();
    interruption.obey();
  }
  std::vector<Outcome> outcomes;
  outcomes.reserve(points.size());
  for (const Point& point : points) outcomes.push_back(run.outcomeOf(point));
  return outcomes;
}

}  // namespace heddle::experiments
