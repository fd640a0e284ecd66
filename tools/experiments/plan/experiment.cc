#include "tools/experiments/plan/experiment.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "sim/timing/policies/registry.h"
#include "tools/experiments/files.h"
#include "tools/experiments/plan/point_planner.h"
#include "tools/experiments/text.h"

namespace heddle::experiments {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kExperimentFormat = 1;

template <class Range, class Item>
bool holds(const Range& range, const Item& item) {
  return std::find(range.begin(), range.end(), item) != range.end();
}

YamlNode readRoot(const std::string& path, const std::vector<std::string_view>& ownKeys) {
  YamlNode root = readYamlFile(path);
  root.checkFormat(kExperimentFormat);
  if (root.find("launches")) root.fail("this is a workload's manifest, which 'heddle run' takes");
  std::vector<std::string_view> keys{"format",  "configs", "workloads", "size",   "params",
                                     "options", "timeout", "slurm",     "plugins"};
  keys.insert(keys.end(), ownKeys.begin(), ownKeys.end());
  root.allowOnly(keys);
  for (const YamlNode& plugin : itemsOf(root, "plugins")) {
    const std::string file = besideFile(path, plugin.scalar());
    try {
      sim::loadPlugin(file);
    } catch (const InputError& error) {
      plugin.fail(error.what());
    }
  }
  return root;
}

}  // namespace

Experiment::Experiment(const std::string& path, const std::vector<std::string_view>& ownKeys,
                       ExperimentOptions options)
    : options_(std::move(options)),
      root_(readRoot(path, ownKeys)),
      store_(options_.store),
      configs_(root_, options_.configs, options_.settings) {
  readWorkloads(holds(ownKeys, "tolerances"));
  chooseSize();
  readExecution();
  readParamOverrides();
}

std::string Experiment::name() const { return fs::path(*root_.file).stem(); }

void Experiment::readWorkloads(bool haveTolerances) {
  const YamlNode& listed = root_.require("workloads", "the file");
  for (YamlNode entry : listed.kind == YamlNode::Kind::Map ? listed.entries() : listed.list()) {
    if (listed.kind == YamlNode::Kind::List) {
      if (entry.kind != YamlNode::Kind::Scalar) {
        entry.fail("a list of workloads holds manifests only; write 'NAME: {...}', without '-'");
      }
      entry.key = fs::path(entry.text).stem();
    }
    requireLabel(entry, entry.key);
    if (std::ranges::find(workloads_, entry.key, &Workload::name) != workloads_.end()) {
      entry.fail(fmt::format("two workloads are named '{}'", entry.key));
    }
    const Workload& workload = workloads_.emplace_back(entry, root_, haveTolerances);
    for (const YamlNode& only : itemsOf(workload.node(), "configs")) {
      if (holds(configs_.namesInFile(), only.scalar())) continue;
      only.fail(fmt::format("'{}' is not among the file's configs{}", only.text,
                            suggestFrom(only.text, configs_.namesInFile())));
    }
  }
  if (workloads_.empty()) listed.fail("there are no workloads");
}

void Experiment::chooseSize() {
  std::vector<std::string> sizes;
  for (const Workload& workload : workloads_) {
    for (const YamlNode& size : entriesOf(workload.node(), "sizes")) {
      requireLabel(size, size.key);
      if (!holds(sizes, size.key)) sizes.push_back(size.key);
    }
  }
  const YamlNode given = givenValue("--size " + options_.size, "", options_.size);
  const YamlNode* chosen = options_.size.empty() ? root_.find("size") : &given;
  size_ = chosen ? chosen->scalar() : sizes.empty() ? "" : sizes.front();
  if (chosen && !holds(sizes, size_)) {
    chosen->fail(fmt::format("no workload has the size '{}'{}", size_, suggestFrom(size_, sizes)));
  }
}

void Experiment::readExecution() {
  execution_ = {.onSlurm = options_.onSlurm, .jobs = options_.jobs, .fresh = options_.fresh};
  for (const YamlNode& entry : entriesOf(root_, "slurm")) execution_.slurm.set(entry);
  for (const YamlNode& entry : options_.slurm) execution_.slurm.set(entry);
}

void Experiment::readParamOverrides() {
  for (const YamlNode& param : options_.params) {
    overrides_[param.key] = param;
    std::vector<std::string> known;
    for (const Workload& workload : workloads_) {
      for (const std::string& name : paramNames(workload)) {
        if (!holds(known, name)) known.push_back(name);
      }
    }
    if (holds(known, param.key)) continue;
    param.fail(
        fmt::format("no workload has the param '{}'{}", param.key, suggestFrom(param.key, known)));
  }
}

const std::vector<std::string>& Experiment::paramNames(const Workload& workload) {
  const auto [names, isNew] = paramNames_.try_emplace(workload.name());
  if (isNew) names->second = workload.paramNames();
  return names->second;
}

const YamlNode* Experiment::overrideOf(const std::string& key) const {
  const auto found = overrides_.find(key);
  return found == overrides_.end() ? configs_.settingOf(key) : &found->second;
}

std::vector<Pairing> Experiment::pairings() const {
  std::vector<Pairing> chosen;
  std::set<std::string> usedFilters;
  std::vector<std::string> names;
  for (const Workload& workload : workloads_) {
    if (!workload.sizes().empty() && !holds(workload.sizes(), size_)) continue;
    names.push_back(workload.name());
    for (const NamedConfig& config : configs_.inUse()) {
      if (!workload.runsOn(config.name)) continue;
      const Pairing pairing{&workload, &config};
      bool matches = options_.filters.empty();
      for (const std::string& filter : options_.filters) {
        for (const std::string& name : {workload.name(), pairing.label()}) {
          if (filter != name && fnmatch(filter.c_str(), name.c_str(), FNM_PATHNAME) != 0) continue;
          matches = true;
          usedFilters.insert(filter);
        }
      }
      if (matches) chosen.push_back(pairing);
    }
  }
  for (const std::string& filter : options_.filters) {
    if (usedFilters.contains(filter)) continue;
    throw InputError(fmt::format("--filter {}: error: it matches no WORKLOAD or WORKLOAD/CONFIG{}",
                                 filter, suggestFrom(filter, names)));
  }
  if (chosen.empty()) root_.fail("no workload runs on the chosen configs");
  return chosen;
}

Point Experiment::plan(const Pairing& pairing, const std::vector<YamlNode>& settings,
                       Params params) {
  const Workload& workload = *pairing.workload;
  for (const auto& [name, value] : overrides_) {
    if (holds(paramNames(workload), name)) params.try_emplace(name, value);
  }
  std::shared_ptr<const Gpu> gpu = configs_.resolve(*pairing.config, settings);
  std::vector<std::string> key{workload.name()};
  for (const auto& [name, value] : params) key.insert(key.end(), {name, textOf(value)});
  auto planned = plannedWorkloads_.find(key);
  if (planned == plannedWorkloads_.end()) {
    planned =
        plannedWorkloads_
            .emplace(key, planWorkload(workload, workload.paramsFor(size_, params), store_, cache_))
            .first;
    checkOptions(workload, planned->second.task.command);
  }
  Point point = placeOnGpu(planned->second, std::move(gpu));
  point.label = pairing.label();
  return point;
}

void Experiment::checkOptions(const Workload& workload, const std::vector<std::string>& command) {
  const bool hasOptions = root_.find("options") || workload.node().find("options");
  // The user's options come before these words, and only they can be wrong.
  constexpr std::array kAfterOptions{"--param", "--save-in", "--engine", "--"};
  const auto end = std::ranges::find_first_of(command, kAfterOptions);
  if (!hasOptions || !checkedOptions_.emplace(command.begin(), end).second) return;
  if (const std::string mistake = options_.findUsageError(command); !mistake.empty()) {
    workload.node().fail(fmt::format("wrong options for '{}': {}", workload.name(), mistake));
  }
}

std::vector<std::string> Experiment::inputs() const {
  std::vector<std::string> paths{*root_.file};
  for (const NamedConfig& config : configs_.inUse()) paths.push_back(config.base.text);
  for (const Workload& workload : workloads_) {
    for (const std::string& file : workload.namedFiles()) paths.push_back(file);
  }
  for (const auto& [path, digest] : cache_.digests) paths.push_back(path);
  return paths;
}

void Experiment::list(const std::vector<Point>& points) const {
  for (const Point& point : points) {
    std::vector<std::string> words{"heddle", point.task.command.front()};
    words.insert(words.end(), point.gpu->arguments.begin(), point.gpu->arguments.end());
    words.insert(words.end(), point.task.command.begin() + 1, point.task.command.end());
    const char* state = !point.gpu->problem.empty()           ? "invalid"
                        : pathExists(store_.result(point.id)) ? "kept"
                                                              : "missing";
    fmt::print("{}\t{}\t{}\n", point.label, state, shellCommand(words));
  }
}

std::vector<Outcome> Experiment::run(const std::vector<Point>& points) const {
  return runPoints(points, store_, execution_);
}

}  // namespace heddle::experiments
