#include <fmt/core.h>

#include "isa/error.h"
#include "sim/config/load.h"
#include "sim/io/quantity.h"
#include "sim/timing/policies/registry.h"
#include "tools/heddle/commands.h"

namespace heddle::cli {
namespace {

void declareOverrides(Options& options, std::vector<std::string>& overrides) {
  options.values("--set", overrides, "Change one value of the config, as in sm.count=80")
      .shownAs("KEY=VALUE");
}

class Show : public Command {
 public:
  void declare(Options& options) override {
    options.value("CONFIG", config_, "A shipped config or a YAML file; h100 by default");
    declareOverrides(options, overrides_);
    plugins_.declare(options);
  }
  int run() override {
    plugins_.load();
    fmt::print("{}", sim::configToYaml(sim::loadConfig(config_, overrides_)));
    return kSuccess;
  }

 private:
  std::string config_ = "h100";
  std::vector<std::string> overrides_;
  PluginOptions plugins_;
};

class Check : public Command {
 public:
  void declare(Options& options) override {
    options.values("FILE", files_, "YAML files or shipped configs").required();
    declareOverrides(options, overrides_);
    plugins_.declare(options);
  }
  int run() override {
    plugins_.load();
    int status = kSuccess;
    for (const std::string& file : files_) {
      try {
        sim::loadConfig(file, overrides_);
        fmt::print("{}: valid\n", file);
      } catch (const InputError& error) {
        printError(error.what());
        status = kRejected;
      }
    }
    return status;
  }

 private:
  std::vector<std::string> files_;
  std::vector<std::string> overrides_;
  PluginOptions plugins_;
};

class List : public Command {
 public:
  void declare(Options& /*options*/) override {}
  int run() override {
    for (const std::string& name : sim::shippedConfigs()) {
      const sim::GpuConfig config = sim::loadConfig(name);
      fmt::print("{:<10} {}: sm_{}, {} SMs at {}\n", name, config.name, config.architecture,
                 config.sm.count, sim::formatQuantity(config.sm.clock, sim::Dimension::Frequency));
    }
    return kSuccess;
  }
};

const GroupRegistration kConfig{"config", "Show, check and list GPU configs"};
const Registration<Show> kShow{"config show", "Print every resolved value of a config"};
const Registration<Check> kCheck{"config check", "Validate configs"};
const Registration<List> kList{"config list", "List the shipped configs"};

}  // namespace

void PluginOptions::declare(Options& options) {
  options.values("--plugin", paths_, "Load policies from a shared library").shownAs("FILE.so");
}

void PluginOptions::load() const {
  for (const std::string& path : paths_) sim::loadPlugin(path);
}

void ConfigOptions::declare(Options& options) {
  options.value("--config", nameOrFile_, "The simulated GPU; h100 by default")
      .shownAs("NAME|FILE.yaml");
  declareOverrides(options, overrides_);
  plugins_.declare(options);
}

sim::GpuConfig ConfigOptions::load() const {
  plugins_.load();
  return sim::loadConfig(nameOrFile_, overrides_);
}

std::vector<std::string> ConfigOptions::inputs() const {
  std::vector<std::string> paths = sim::loadedPlugins();
  paths.push_back(nameOrFile_);
  return paths;
}

}  // namespace heddle::cli
