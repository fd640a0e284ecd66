#include "sim/decode/loaded_module.h"

#include <fmt/core.h>

#include <mutex>
#include <unordered_map>

#include "isa/error.h"
#include "sim/decode/decode_kernel.h"
#include "sim/decode/linking/kernel_info.h"

namespace heddle::sim {

struct LoadedModule::State {
  struct Kernel {
    uint32_t function = 0;
    KernelInfo info;
    std::shared_ptr<const Program> program;
    std::shared_ptr<const Program> measured;
  };

  std::shared_ptr<const isa::Module> module;
  const GpuConfig& config;
  VectorLevel level;
  decode::InstructionRules rules;
  decode::LinkedModule linked;
  decltype(LoadOptions::compiledKernel) compiledKernel;
  std::unordered_map<std::string_view, Kernel> kernels;
  std::unordered_map<std::string_view, const isa::Variable*> variables;
  std::mutex decoding;  // which may add variables

  State(std::shared_ptr<const isa::Module> loaded, const GpuConfig& config, DeviceMemory& memory,
        VectorLevel level, const LoadOptions& options)
      : module(std::move(loaded)),
        config(config),
        level(level),
        rules(config),
        linked{{*module, memory, options}},
        compiledKernel(options.compiledKernel) {}

  std::shared_ptr<const Program> programOf(std::string_view name, decode::Purpose purpose);
};

LoadedModule::LoadedModule(std::shared_ptr<const isa::Module> module, const GpuConfig& config,
                           DeviceMemory& memory, VectorLevel level, const LoadOptions& options)
    : state_(std::make_unique<State>(std::move(module), config, memory, level, options)) {
  for (const isa::Variable& variable : state_->module->variables) {
    state_->variables.try_emplace(variable.name, &variable);
  }
  const auto& functions = state_->module->functions;
  for (uint32_t index = 0; index < functions.size(); ++index) {
    const isa::Function& function = functions[index];
    if (function.isKernel && function.hasBody()) {
      state_->kernels[function.name] = {index, decode::describeKernel(function)};
    }
  }
}

LoadedModule::~LoadedModule() = default;

const isa::Module& LoadedModule::module() const { return *state_->module; }

std::optional<VariableInfo> LoadedModule::variable(std::string_view name) const {
  const std::scoped_lock lock(state_->decoding);
  const auto found = state_->variables.find(name);
  if (found == state_->variables.end()) return std::nullopt;
  return state_->linked.variables.find(*found->second);
}

std::vector<std::string> LoadedModule::kernelNames() const {
  std::vector<std::string> names;
  for (const isa::Function& function : module().functions) {
    if (state_->kernels.contains(function.name)) names.push_back(function.name);
  }
  return names;
}

const KernelInfo* LoadedModule::kernelInfo(std::string_view name) const {
  const auto found = state_->kernels.find(name);
  return found == state_->kernels.end() ? nullptr : &found->second.info;
}

std::shared_ptr<const Program> LoadedModule::kernel(std::string_view name) {
  return state_->programOf(name, decode::Purpose::Run);
}

std::shared_ptr<const Program> LoadedModule::measure(std::string_view name) {
  return state_->programOf(name, decode::Purpose::Measure);
}

std::shared_ptr<const Program> LoadedModule::State::programOf(std::string_view name,
                                                              decode::Purpose purpose) {
  const auto found = kernels.find(name);
  if (found == kernels.end()) {
    throw InputError(fmt::format("{}: there is no kernel '{}'", module->source->name(), name));
  }
  Kernel& kernel = found->second;
  const std::scoped_lock lock(decoding);
  auto& wanted = purpose == decode::Purpose::Run ? kernel.program : kernel.measured;
  if (!wanted) {
    decode::Context context(*module, kernel.info, config, rules);
    if (compiledKernel) context.compiled = compiledKernel(kernel.info.name);
    Program program = decode::decodeKernel(context, kernel.function, linked, level, purpose);
    program.module = module;
    wanted = std::make_shared<Program>(std::move(program));
    if (!wanted->uops.empty()) kernel.program = kernel.measured = wanted;
  }
  return wanted;
}

}  // namespace heddle::sim
