#include "tools/experiments/run/attempt.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "isa/error.h"
#include "isa/source.h"
#include "sim/io/output_file.h"
#include "sim/io/temporary_folder.h"
#include "sim/results/json/statistics_file.h"
#include "tools/experiments/files.h"
#include "tools/experiments/run/excerpts.h"
#include "tools/experiments/run/simulation_check.h"
#include "tools/experiments/text.h"

namespace heddle::experiments {
namespace {

namespace fs = std::filesystem;

// Line ends do not count, since an editor or Git may have changed those of the expected file.
std::string firstDifference(const std::string& output, const std::string& path) {
  const std::string expected = isa::readFile(path);
  const std::vector<std::string> found = linesOf(output);
  const std::vector<std::string> wanted =
      linesOf(std::string_view(expected).substr(expected.starts_with("\ufeff") ? 3 : 0));
  if (output == expected || found == wanted) return "";
  const auto [left, right] = std::ranges::mismatch(found, wanted);
  return fmt::format("the output differs from '{}' at line {}\nexpected: {}\nfound:    {}", path,
                     left - found.begin() + 1,
                     right == wanted.end() ? "(the end)" : clipped(*right),
                     left == found.end() ? "(the end)" : clipped(*left));
}

class Attempt {
 public:
  Attempt(Store store, const std::string& id)
      : store_(std::move(store)),
        id_(id),
        task_(Task::read(store_.point(id) + "/point.yaml")),
        folder_(store_.point(id) + "/attempt-") {}

  // Returns why the point cannot run, or nothing.
  std::string setUp() const {
    if (std::string changed = findChangedFile(task_.inputs); !changed.empty()) return changed;
    try {
      makeFolder(folder_ / "files");
      for (const Copy& copy : task_.copies) place(copy);
    } catch (const std::runtime_error& error) {
      return error.what();
    }
    return "";
  }

  // Paths are relative, so that no message names the attempt's own folder.
  Process process(unsigned threads) const {
    Process process{
        .command = {heddlePath(), task_.command.front(), "--config", "../../config.yaml", "--stats",
                    "../stats.json", "--threads", std::to_string(threads)},
        .folder = folder_ / "files",
        .environment = task_.environment,
        .output = folder_ / "stdout",
        .errors = folder_ / "stderr",
        .timeout = task_.timeout};
    process.command.insert(process.command.end(), task_.command.begin() + 1, task_.command.end());
    return process;
  }

  std::string whyKilled(ProcessEnd end) const {
    const int signal = end.status - 128;
    const bool fromOutside =
        signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
    if (!fromOutside || end.timedOut || end.status == task_.check.status) return "";
    return fmt::format("it was ended by a signal ({}){}", strsignal(signal),
                       signal == SIGKILL ? ", perhaps for want of memory" : "");
  }

  // Returns why it failed, or nothing.
  std::string judge(ProcessEnd end) const {
    if (end.timedOut) return fmt::format("it ran past its timeout of {:g} s", task_.timeout);
    // Otherwise the result would be kept under the hash of what it did not run.
    if (std::string changed = findChangedFile(task_.inputs); !changed.empty()) return changed;
    try {
      if (end.status != task_.check.status) {
        return fmt::format("exit status {}{}{}", end.status,
                           task_.check.status == 0
                               ? ""
                               : fmt::format(", where {} is expected", task_.check.status),
                           whatItSaid());
      }
      if (!isFile(folder_ / "stats.json")) return "it wrote no statistics" + whatItSaid();
      const auto run = sim::results::readStatisticsWithoutKernels(folder_ / "stats.json");
      if (run.skippedTensorMath && task_.check.checksOutput())
        return "its results are not valid with --skip-tensor-math, so 'expect' cannot check its "
               "output";
      // A program that --stop-after ended has not printed its results.
      const std::string wrong = run.stoppedAfter ? "" : checkOutput();
      return wrong.empty() ? findFlaw(run, task_) : wrong;
    } catch (const InputError& error) {
      return error.what();
    }
  }

  void file(const std::string& failure) const {
    // Another process has finished the same point, and may have tidied this folder away.
    if (pathExists(store_.result(id_))) return;
    for (const Copy& copy : task_.copies) removeIfUnchanged(copy);
    Store::discard(store_.failure(id_));
    if (!failure.empty()) {
      writeFile(folder_ / "cause.txt", failure + "\n");
      Store::publish(folder_.path(), store_.failure(id_));
      return;
    }
    Store::publish(folder_.path(), store_.result(id_));
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(store_.point(id_), ignored)) {
      if (entry.is_directory(ignored)) fs::remove_all(entry.path(), ignored);
    }
  }

 private:
  std::string pathOf(const Copy& copy) const { return folder_ / ("files/" + copy.to); }

  void place(const Copy& copy) const {
    makeFolder(fs::path(pathOf(copy)).parent_path());
    if (copy.times == 1) {
      fs::copy_file(copy.from, pathOf(copy), fs::copy_options::skip_existing);
      return;
    }
    const std::string text = isa::readFile(copy.from);
    sim::OutputFile file(pathOf(copy));
    for (uint64_t i = 0; i < copy.times; ++i) file.write(text);
    file.commit();
  }

  void removeIfUnchanged(const Copy& copy) const {
    const auto original = task_.inputs.find(copy.from);
    if (copy.times != 1 || (original != task_.inputs.end() &&
                            findChangedFile({{pathOf(copy), original->second}}).empty())) {
      Store::discard(pathOf(copy));
    }
  }

  // Only a program's standard output can say what went wrong.
  std::string whatItSaid() const {
    const bool isProgram = std::ranges::find(task_.command, "--") != task_.command.end();
    return excerptOf(folder_ / "stderr") + (isProgram ? excerptOf(folder_ / "stdout") : "");
  }

  std::string checkOutput() const {
    if (!task_.check.checksOutput()) return "";
    const std::string output = isa::readFile(folder_ / "stdout");
    for (const std::string& text : task_.check.outputHas) {
      if (output.find(text) != std::string::npos) continue;
      return fmt::format("the output lacks '{}'{}{}", clipped(text), excerptOf(folder_ / "stderr"),
                         excerptOf(folder_ / "stdout"));
    }
    return task_.check.outputIs.empty() ? "" : firstDifference(output, task_.check.outputIs);
  }

  Store store_;
  std::string id_;
  Task task_;
  sim::TemporaryFolder folder_;
};

}  // namespace

void preparePoint(const Store& store, const Point& point) {
  makeFolder(store.point(point.id));
  writeFile(store.point(point.id) + "/config.yaml", point.gpu->yaml());
  writeFile(store.point(point.id) + "/point.yaml", point.task.toYaml());
  Store::discard(store.failure(point.id));
}

void startAttempt(ProcessPool& pool, const Store& store, const std::string& id, unsigned threads,
                  std::function<void(const std::string& killed)> onEnd) {
  const auto attempt = std::make_shared<const Attempt>(store, id);
  if (const std::string obstacle = attempt->setUp(); !obstacle.empty()) {
    attempt->file(obstacle);
    onEnd("");
    return;
  }
  pool.start(attempt->process(threads), [attempt, onEnd = std::move(onEnd)](ProcessEnd end) {
    const std::string killed = attempt->whyKilled(end);
    if (killed.empty()) attempt->file(attempt->judge(end));
    onEnd(killed);
  });
}

std::optional<Outcome> readResult(const Store& store, const std::string& id) {
  const std::string folder = store.result(id);
  if (!pathExists(folder)) return std::nullopt;
  try {
    const auto run = sim::results::readStatisticsWithoutKernels(folder + "/stats.json");
    return Outcome{.folder = folder, .total = run.total, .seconds = run.host.wallSeconds};
  } catch (const InputError&) {
    Store::discard(folder);
    return std::nullopt;
  }
}

std::optional<Outcome> readFailure(const Store& store, const std::string& id) {
  const std::string folder = store.failure(id);
  if (!isFile(folder + "/cause.txt")) return std::nullopt;
  const std::string cause = joined(linesOf(isa::readFile(folder + "/cause.txt")), "\n");
  return Outcome{.failure = cause.empty() ? "its cause was lost" : cause, .folder = folder};
}

}  // namespace heddle::experiments
