// What a suite and a study have in common: workloads on configs, and the points that they give.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tools/experiments/plan/configs.h"
#include "tools/experiments/plan/workload.h"
#include "tools/experiments/run/run_points.h"

namespace heddle::experiments {

// What the command line adds to the file.
struct ExperimentOptions {
  std::string size;
  std::vector<std::string> filters;
  std::vector<std::string> configs;
  std::vector<YamlNode> settings;
  std::vector<YamlNode> params;
  std::vector<YamlNode> slurm;
  std::string store = kDefaultStore;
  unsigned jobs = 0;
  bool fresh = false;
  bool onSlurm = false;
  // What is wrong with these arguments of heddle, or nothing.
  std::function<std::string(const std::vector<std::string>&)> findUsageError;
};

// A workload on a config.
struct Pairing {
  const Workload* workload = nullptr;
  const NamedConfig* config = nullptr;

  std::string label() const { return workload->name() + "/" + config->name; }
};

// Failures are InputErrors that name the place.
class Experiment {
 public:
  // `ownKeys` are those that only this kind of file may have.
  Experiment(const std::string& path, const std::vector<std::string_view>& ownKeys,
             ExperimentOptions options);
  Experiment(const Experiment&) = delete;
  Experiment& operator=(const Experiment&) = delete;

  const YamlNode& root() const { return root_; }
  // The file's name without its folder and suffix.
  std::string name() const;
  const std::string& size() const { return size_; }
  const std::vector<Workload>& workloads() const { return workloads_; }
  const Configs& configs() const { return configs_; }
  Configs& configs() { return configs_; }
  const std::vector<std::string>& paramNames(const Workload& workload);

  // What --param or --set gives this param or config key, or null.
  const YamlNode* overrideOf(const std::string& key) const;

  // Gives the pairings that the size and the filters choose. There is at least one.
  std::vector<Pairing> pairings() const;

  // Settings that give no valid GPU show in the result's `gpu->problem`.
  Point plan(const Pairing& pairing, const std::vector<YamlNode>& settings = {},
             Params params = {});

  // The files that it names, and those that the points planned so far read.
  std::vector<std::string> inputs() const;
  void list(const std::vector<Point>& points) const;
  std::vector<Outcome> run(const std::vector<Point>& points) const;

 private:
  void readWorkloads(bool haveTolerances);
  void chooseSize();
  void readExecution();
  void readParamOverrides();
  void checkOptions(const Workload& workload, const std::vector<std::string>& command);

  ExperimentOptions options_;
  YamlNode root_;
  Store store_;
  Configs configs_;
  std::vector<Workload> workloads_;
  std::string size_;
  Execution execution_;
  Params overrides_;
  Fingerprint::Cache cache_;
  std::map<std::string, std::vector<std::string>> paramNames_;  // by workload
  // These points have no GPU yet. They are keyed by the workload's name and its params.
  std::map<std::vector<std::string>, Point> plannedWorkloads_;
  std::set<std::vector<std::string>> checkedOptions_;
};

}  // namespace heddle::experiments
