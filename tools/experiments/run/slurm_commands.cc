#include "tools/experiments/run/slurm_commands.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "isa/source.h"
#include "sim/io/environment.h"
#include "sim/io/installation.h"
#include "sim/io/quantity.h"
#include "sim/io/temporary_folder.h"
#include "sim/workload/params.h"
#include "tools/experiments/text.h"

namespace heddle::experiments {
namespace {

constexpr const char* kDigits = "0123456789";

// Slurm's own "30" and "1-12:00:00" pass as they are.
std::string readTime(const YamlNode& node) {
  const std::string& text = node.scalar();
  const bool isSlurms = text.find_first_of(kDigits) == 0 &&
                        text.find_first_not_of("0123456789:-") == std::string::npos;
  return isSlurms ? text : exactNumber(std::ceil(readDuration(node) / 60));
}

// So do its "4096" and "4G".
std::string readMemory(const YamlNode& node) {
  const std::string& text = node.scalar();
  const size_t digits = std::min(text.find_first_not_of(kDigits), text.size());
  const std::string unit = sim::lowerCase(text.substr(digits));
  if (digits > 0 && unit.size() <= 1 && std::string_view("kmgt").find(unit) != std::string::npos) {
    return text;
  }
  const uint64_t bytes =
      sim::at(node, "memory: ", [&] { return sim::parseQuantity(text, sim::Dimension::Size); });
  return exactNumber(std::ceil(static_cast<double>(bytes) / (1 << 20))) + "M";
}

// The one setting that all of Slurm's commands heed, and so the way to use another cluster.
constexpr const char* kClusterVariable = "SLURM_CLUSTERS";

// Whether a word is this option of sbatch. It takes any abbreviation of a long name, and short
// options that have no value may stand before another in one word.
bool isSbatchOption(std::string_view word, std::string_view longName, std::string_view shortest,
                    char letter) {
  if (word.starts_with("--")) {
    const std::string_view name = word.substr(0, word.find('='));
    return name.starts_with(shortest) && longName.starts_with(name);
  }
  constexpr std::string_view kWithoutValue = "hHkOQsvVW";
  if (letter == 0 || !word.starts_with('-')) return false;
  const size_t withValue = word.find_first_not_of(kWithoutValue, 1);
  return word.find(letter) != std::string_view::npos && word.find(letter) <= withValue;
}

// These would leave a task where it cannot be followed, or submit none.
void checkSbatchOption(const YamlNode& option) {
  const std::string& word = option.scalar();
  if (isSbatchOption(word, "--clusters", "--cl", 'M')) {
    option.fail(
        fmt::format("'{}' would submit to a cluster whose queue is not the one watched; set "
                    "{}=NAME in the environment instead",
                    word, kClusterVariable));
  }
  if (isSbatchOption(word, "--wait", "--wait", 'W') ||
      isSbatchOption(word, "--test-only", "--te", 0) || isSbatchOption(word, "--wrap", "--wr", 0)) {
    option.fail(fmt::format(
        "'{}' cannot be among sbatch's options: Heddle submits its own script, and waits for it",
        word));
  }
}

}  // namespace

void SlurmSettings::set(const YamlNode& entry) {
  if (entry.key == "partition" || entry.key == "account") {
    sbatchOptions.push_back(fmt::format("--{}={}", entry.key, entry.scalar()));
  } else if (entry.key == "time") {
    sbatchOptions.push_back("--time=" + readTime(entry));
  } else if (entry.key == "memory") {
    sbatchOptions.push_back("--mem=" + readMemory(entry));
  } else if (entry.key == "cpus") {
    cpus = readWhole(entry, entry.scalar(), 1, 1024);
  } else if (entry.key == "attempts") {
    attempts = readWhole(entry, entry.scalar(), 1, 100);
  } else if (entry.key == "options") {
    for (const YamlNode& option : entry.list()) {
      sbatchOptions.push_back(option.scalar());
      optionsToCheck.push_back(option);
    }
  } else {
    entry.fail(fmt::format("unknown key '{}'{}", entry.key,
                           suggest(entry.key, {"partition", "account", "time", "memory", "cpus",
                                               "attempts", "options"})));
  }
}

bool SlurmTask::hasEnded() const {
  constexpr std::string_view kFinal[] = {"BOOT_FAIL", "CANCELLED",     "COMPLETED",
                                         "DEADLINE",  "FAILED",        "NODE_FAIL",
                                         "PREEMPTED", "OUT_OF_MEMORY", "TIMEOUT"};
  return std::ranges::find(kFinal, state) != std::end(kFinal);
}

void SlurmCommands::requireUsable(const SlurmSettings& settings) {
  for (const char* command : {"sbatch", "squeue", "scancel", "scontrol"}) {
    if (sim::findExecutable(command)) continue;
    throw InputError(fmt::format("--executor slurm needs '{}', which is not on the PATH", command));
  }
  for (const YamlNode& option : settings.optionsToCheck) checkSbatchOption(option);
  const std::string cluster = sim::environmentValue(kClusterVariable);
  if (cluster == "all" || cluster.find(',') != std::string::npos) {
    throw InputError(fmt::format("{} is '{}', but a command's tasks must all go to one cluster",
                                 kClusterVariable, cluster));
  }
  if (const std::string own = sim::environmentValue("SBATCH_CLUSTERS");
      !own.empty() && own != cluster) {
    throw InputError(fmt::format(
        "SBATCH_CLUSTERS would submit to '{}', whose queue is not the one watched; set {} instead",
        own, kClusterVariable));
  }
}

size_t SlurmCommands::largestArray() {
  const std::string config = outputOf({"scontrol", "show", "config"});
  size_t largest = SIZE_MAX;
  for (const std::string_view key : {"MaxArraySize", "max_array_tasks"}) {
    const size_t digits = config.find_first_of(kDigits, config.find(key));
    if (digits == std::string::npos) continue;
    largest = std::min<size_t>(largest, std::strtoull(&config[digits], nullptr, 10));
  }
  if (largest == 0) throw InputError("this cluster allows no job arrays (MaxArraySize is 0)");
  return largest;
}

std::vector<SlurmTask> SlurmCommands::tasks() {
  std::vector<SlurmTask> tasks;
  for (const std::string& line :
       linesOf(outputOf({"squeue", fmt::format("--user={}", getuid()), "--all", "--array",
                         "--states=all", "--noheader", "--format=%F %K %T %j"}))) {
    SlurmTask task;
    if (std::istringstream(line) >> task.arrayId >> task.index >> task.state >> task.arrayName) {
      tasks.push_back(task);
    }
  }
  return tasks;
}

void SlurmCommands::submit(const std::string& name, const std::string& script, size_t count,
                           const SlurmSettings& settings) {
  std::vector<std::string> command{"sbatch", "--nodes=1", "--ntasks=1", "--output=/dev/null",
                                   fmt::format("--cpus-per-task={}", settings.cpus)};
  command.insert(command.end(), settings.sbatchOptions.begin(), settings.sbatchOptions.end());
  // These come last, since the tasks are found again by them.
  command.insert(command.end(),
                 {"--job-name=" + name, fmt::format("--array=0-{}", count - 1), script});
  outputOf(command);
}

void SlurmCommands::cancel(const std::vector<SlurmTask>& tasks) {
  std::vector<std::string> command{"scancel"};
  for (const SlurmTask& task : tasks)
    command.push_back(fmt::format("{}_{}", task.arrayId, task.index));
  if (!tasks.empty()) outputOf(command);
}

std::string SlurmCommands::outputOf(const std::vector<std::string>& command) {
  constexpr double kPatience = 300;
  const auto scratch = std::make_shared<const sim::TemporaryFolder>();
  const auto status = std::make_shared<int>();
  // A user's own defaults for these commands could hide tasks, or make them wait.
  Process process{.command = {"env"},
                  .output = *scratch / "output",
                  .errors = *scratch / "errors",
                  .timeout = kPatience};
  for (char** variable = environ; *variable; ++variable) {
    const std::string_view setting = *variable;
    if (setting.starts_with("SQUEUE_") || setting.starts_with("SCANCEL_") ||
        setting.starts_with("SBATCH_WAIT=")) {
      process.command.push_back(fmt::format("--unset={}", setting.substr(0, setting.find('='))));
    }
  }
  process.command.push_back(command.front());
  if (const std::string cluster = sim::environmentValue(kClusterVariable); !cluster.empty()) {
    process.command.push_back("--clusters=" + cluster);
  }
  process.command.insert(process.command.end(), command.begin() + 1, command.end());
  pool_.start(process, [scratch, status](ProcessEnd end) { *status = end.status; });
  pool_.waitForAll();
  if (*status == 0) return isa::readFile(process.output);
  throw SlurmError(fmt::format("{} failed with status {}\n{}", command.front(), *status,
                               joined(linesOf(isa::readFile(process.errors)), "\n")));
}

}  // namespace heddle::experiments
