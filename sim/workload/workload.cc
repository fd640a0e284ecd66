#include "sim/workload/workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "sim/io/output_file.h"
#include "sim/io/quantity.h"
#include "sim/workload/expectation.h"
#include "sim/workload/launch_reader.h"
#include "sim/workload/manifest.h"
#include "sim/workload/nvcc.h"
#include "sim/workload/parse_options.h"
#include "sim/workload/ptxas_options.h"
#include "sim/workload/recorded_device.h"

namespace heddle::sim {
namespace {

constexpr uint32_t kOldestNvccTarget = 75;

// The device knows a buffer only as an allocation.
std::string withBufferNames(std::string message, const std::vector<Buffer>& buffers) {
  for (const Buffer& buffer : buffers) {
    const std::string allocation =
        fmt::format("the allocation of {} bytes at {:#x}", std::max<size_t>(buffer.bytes.size(), 1),
                    buffer.address);
    const size_t place = message.find(allocation);
    if (place == std::string::npos) continue;
    message.replace(
        place, allocation.size(),
        fmt::format("the buffer '{}', which has {} bytes ({} elements of {})", buffer.name(),
                    buffer.bytes.size(), elementCount(buffer.shape), buffer.type->name));
  }
  return message;
}

void moveSavedFiles(YamlNode& root, const std::string& folder) {
  namespace fs = std::filesystem;
  for (YamlNode& section : root.children) {
    if (section.key != "buffers" && section.key != "variables") continue;
    for (YamlNode& buffer : section.children) {
      const auto save = std::ranges::find(buffer.children, "save", &YamlNode::key);
      if (save == buffer.children.end()) continue;
      // Taken from the root, no path can lead upward.
      const fs::path within = (fs::path("/") / save->scalar()).lexically_normal().relative_path();
      const fs::path path = fs::absolute(folder) / within;
      std::error_code reportedOnWriting;
      fs::create_directories(path.parent_path(), reportedOnWriting);
      save->text = path;
    }
  }
}

}  // namespace

class Workload::State {
 public:
  State(const std::string& path, const std::vector<std::string>& overrides,
        const RunOptions& options, RunRecorder& recorder, const std::string& saveFolder)
      : root_(readManifest(path)),
        gpu_(options, recorder),
        inputs_{path},
        skipsTensorMath_(options.skipTensorMath) {
    Device& device = gpu_.device();
    if (!saveFolder.empty()) moveSavedFiles(root_, saveFolder);
    params_ = readParams(root_, parseOverrides(overrides));
    const YamlNode& launches = root_.require("launches", "a workload");
    module_.emplace(readModule(options), device.config(), device.memory(),
                    device.options().vectorLevel);
    readBuffers();
    recorder.rewordFindings(
        [this](std::string message) { return withBufferNames(std::move(message), buffers_); });
    for (const YamlNode& node : launches.list()) {
      launches_.push_back(readLaunch(node, params_, buffers_, *module_, device.config()));
    }
    for (const YamlNode& node : section("expect")) {
      inputs_.push_back(expectations_.emplace_back(node, params_, buffers_).path());
    }
    protectInputs(options.outputPaths());
  }

  void run() {
    for (const Buffer& buffer : buffers_) {
      if (buffer.written)
        gpu_.noteCopy(CopyKind::HostToDevice, buffer.address, buffer.bytes.size());
    }
    try {
      for (const auto& [launch, times] : launches_) {
        for (uint64_t i = 0; i < times; ++i) {
          if (gpu_.stopsHere()) return expectations_.clear();
          gpu_.run(launch);
        }
      }
    } catch (const KernelFault& fault) {
      throw KernelFault(fault.kind(), withBufferNames(fault.what(), buffers_));
    }
    for (const Buffer& buffer : buffers_) {
      const bool expected =
          std::ranges::any_of(expectations_, [&](const auto& one) { return one.isOf(buffer); });
      if (!expected && buffer.savePath.empty()) continue;
      gpu_.noteCopy(CopyKind::DeviceToHost, buffer.address, buffer.bytes.size());
      if (buffer.savePath.empty() || skipsTensorMath_) continue;
      OutputFile file(buffer.savePath);
      file.write(npyHeader(*buffer.type, buffer.shape));
      file.write({reinterpret_cast<const char*>(buffer.bytes.data()), buffer.bytes.size()});
      file.commit();
    }
  }

  std::vector<ExpectationResult> checkExpectations() const {
    std::vector<ExpectationResult> results;
    if (skipsTensorMath_) {
      const auto refuse = [&](const char* what) {
        results.push_back(
            {false, fmt::format("results are not valid with --skip-tensor-math, so {}", what)});
      };
      if (!expectations_.empty()) refuse("'expect' was not checked");
      if (std::ranges::any_of(buffers_, [](const Buffer& one) { return !one.savePath.empty(); }))
        refuse("no buffer was saved");
      return results;
    }
    results.reserve(expectations_.size());
    for (const Expectation& expectation : expectations_) results.push_back(expectation.check());
    return results;
  }

 private:
  std::span<const YamlNode> section(const char* key) const { return sectionOf(root_, key); }

  std::shared_ptr<isa::Module> readModule(const RunOptions& options) {
    const YamlNode& node = root_.require("module", "a workload");
    const std::string path = besideFile(*node.file, node.scalar());
    inputs_.push_back(path);
    std::string text = at(node, "", [&] { return frontend::readModuleFile(path); });
    if (!lowerCase(path).ends_with(".cu")) {
      for (const char* key : {"target", "defines"}) {
        if (const YamlNode* entry = root_.find(key)) {
          entry->fail(fmt::format("'{}' is for a module that is a .cu file", key));
        }
      }
      return frontend::parseOrThrow(std::move(text), path, parseOptionsFor(options));
    }
    CudaSource source{
        path, fmt::format("sm_{}", std::max(options.config.architecture, kOldestNvccTarget))};
    if (const YamlNode* target = root_.find("target")) source.target = target->scalar();
    for (const YamlNode& macro : section("defines")) {
      requireName(macro);
      source.macros.emplace_back(macro.key, toLiteral(params_.value(macro)));
    }
    text = at(node, "", [&] { return compileCuda(source); });
    auto module =
        frontend::parseOrThrow(std::move(text), "PTX of " + path, parseOptionsFor(options));
    const auto ptxas = PtxasOptions::parse(ptxasOptionsAmong(nvccFlagsFromEnvironment()));
    for (isa::Function& function : module->functions) ptxas.applyTo(function);
    return module;
  }

  void readBuffers() {
    DeviceMemory& memory = gpu_.device().memory();
    const auto add = [&](Buffer buffer) {
      if (params_.defines(buffer.name()) ||
          std::ranges::find(buffers_, buffer.name(), &Buffer::name) != buffers_.end()) {
        buffer.node->fail(fmt::format("'{}' is already a param or a buffer", buffer.name()));
      }
      buffers_.push_back(std::move(buffer));
    };
    for (const YamlNode& node : section("buffers")) add(makeBuffer(node, params_, memory));
    for (const YamlNode& node : section("variables")) {
      add(bindVariable(node, params_, *module_, memory));
    }
  }

  // A buffer may be saved over a buffer's file, to carry state from run to run. Nothing else may
  // replace a file that the run reads or writes.
  void protectInputs(const std::vector<std::string>& outputs) {
    std::set<std::string> taken;
    for (const std::string& path : inputs_) {
      if (!path.empty()) taken.insert(resolvePath(path));
    }
    for (const Buffer& buffer : buffers_) {
      if (buffer.savePath.empty() || taken.insert(resolvePath(buffer.savePath)).second) continue;
      buffer.node->find("save")->fail(
          fmt::format("saving would replace '{}', which this run also uses", buffer.savePath));
    }
    for (const Buffer& buffer : buffers_) {
      if (const YamlNode* file = buffer.node->find("file")) {
        taken.insert(resolvePath(besideFile(*file->file, file->text)));
      }
    }
    for (const std::string& path : outputs) {
      if (!taken.contains(resolvePath(path))) continue;
      throw InputError(
          fmt::format("the results would replace '{}', which this run also uses", path));
    }
  }

  YamlNode root_;
  RecordedDevice gpu_;
  std::vector<std::string> inputs_;
  bool skipsTensorMath_;
  Params params_;
  std::optional<LoadedModule> module_;
  std::vector<Buffer> buffers_;
  std::vector<RepeatedLaunch> launches_;
  std::vector<Expectation> expectations_;
};

Workload::Workload(const std::string& manifestPath, const std::vector<std::string>& overrides,
                   const RunOptions& options, RunRecorder& recorder, const std::string& saveFolder)
    : state_(std::make_unique<State>(manifestPath, overrides, options, recorder, saveFolder)) {}

Workload::~Workload() = default;

void Workload::run() { state_->run(); }

std::vector<ExpectationResult> Workload::checkExpectations() const {
  return state_->checkExpectations();
}

}  // namespace heddle::sim
