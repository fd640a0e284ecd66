#pragma once

#include <driver_types.h>

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "sim/cuda/host/api_error.h"
#include "sim/cuda/host/device_code.h"
#include "sim/cuda/host/handles.h"
#include "sim/decode/loaded_module.h"
#include "sim/model/launch.h"

namespace heddle::sim::cuda {

class Module;
struct DriverContext;

// What the program can set for a kernel.
struct KernelSettings {
  std::optional<uint32_t> maxDynamicShared;
  std::optional<uint32_t> carveoutPercent;
  Dim3 cluster{0, 0, 0};
  bool nonPortableCluster = false;
  int clusterPolicy = 0;
  // What is set for the function takes the place of what is set for the kernel, in either order.
  std::map<cudaFuncAttribute, int> setForKernel;
  std::set<cudaFuncAttribute> setForFunction;
};

// Its address serves as a CUfunction, a CUkernel and a cudaKernel_t.
struct Kernel : std::enable_shared_from_this<Kernel> {
  Module* module = nullptr;
  std::string name;
  const void* hostStub = nullptr;
  KernelSettings settings;

  cudaKernel_t handle() { return reinterpret_cast<cudaKernel_t>(this); }
  // These load the module, and the second decodes the kernel, on first need.
  const KernelInfo& info() const;
  std::shared_ptr<const Program> program() const;
  // Enough of it for the kernel's attributes, which some runtimes ask of every kernel.
  std::shared_ptr<const Program> measured() const;
};

// One unit of device code. Nothing of it is read until it is first needed.
class Module {
 public:
  // nvcc's wrapper around a fat binary in the program, or around the parts of a linked one.
  explicit Module(const void* wrapper) : wrapper_(wrapper) {}
  // `symbols` are the addresses of extern variables.
  Module(DeviceCode code, std::string name, std::map<std::string, Address> symbols)
      : code_(std::move(code)), name_(std::move(name)), symbols_(std::move(symbols)) {}
  ~Module();

  // These say why, and fail, if the code cannot run.
  LoadedModule& loaded();
  std::shared_ptr<const Program> program(const std::string& kernel, bool onlyMeasured = false);
  [[noreturn]] void refuseWithoutPtx(const std::string& kernel) const;

  bool isLoaded() const { return loaded_ != nullptr; }
  bool isPartOfProgram() const { return wrapper_ != nullptr; }
  // Forgets what was on the device, which is being reset.
  void unload();

  std::optional<CompiledKernel> compiledKernel(const std::string& kernel) const;
  // The host's storage for a __managed__ variable, which lasts as long as the module.
  void* managedStorage(const std::string& name, uint64_t bytes);
  bool hasManagedVariables() const { return !managed_.empty(); }

  const DriverContext* owner = nullptr;  // that the program loaded it into
  bool outlivesReset = false;            // as a CUlibrary does, which belongs to no context
  // Those that the program has asked for or registered.
  std::map<std::string, std::shared_ptr<Kernel>, std::less<>> kernels;

 private:
  void readWrapper();
  std::shared_ptr<const isa::Module> parse();
  std::optional<Address> provide(const isa::Variable& variable);

  const void* wrapper_ = nullptr;
  DeviceCode code_;
  std::string name_;
  std::map<std::string, Address> symbols_;
  std::shared_ptr<const isa::Module> parsed_;
  std::optional<ApiError> refusal_;  // so that each further launch does not read the code again
  std::unique_ptr<LoadedModule> loaded_;
  std::map<std::string, std::span<std::byte>> managed_;
};

// The process's modules. Programs register theirs before there is a device.
class Modules {
 public:
  Module& add(std::shared_ptr<Module> module);
  void remove(Module& module);
  Module& operator[](const void* handle) const { return modules_[handle]; }

  // The module's kernel of this name, without a look at whether it exists.
  Kernel& kernelNamed(Module& module, const std::string& name);
  void addStub(Kernel& kernel, const void* hostStub);
  // Takes a host stub or a kernel's own handle.
  Kernel& kernel(const void* function) const;

  void addVariable(Module& module, const void* hostShadow, const char* name);
  VariableInfo variable(const void* hostShadow) const;

  // Drops the modules that the program loaded, and takes its own off the device.
  void unloadAll();
  // The same for one context. The program's own modules count as the primary context's.
  void unloadAll(const DriverContext& owner);
  // The host can reach __managed__ variables without a call, so they need their first values now.
  void loadManagedVariables();

 private:
  struct Variable {
    Module* module;
    std::string name;
  };

  HandleTable<Module, const void*> modules_;
  std::vector<Module*> inOrder_;
  // A template's stub is shared by all the modules that instantiate it.
  std::unordered_map<const void*, std::vector<Kernel*>> kernels_;
  std::unordered_map<const void*, Variable> variables_;
};

}  // namespace heddle::sim::cuda
