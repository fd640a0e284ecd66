#include "sim/cuda/host/modules.h"

#include <fatbinary_section.h>
#include <fmt/core.h>

#include <algorithm>

#include "frontend/parse.h"
#include "sim/cuda/binary/device_runtime.h"
#include "sim/cuda/binary/fat_binary.h"
#include "sim/cuda/host/context.h"
#include "sim/workload/parse_options.h"
#include "sim/workload/ptxas_options.h"

namespace heddle::sim::cuda {
namespace {

void applyPtxasOptions(isa::Module& module, std::string_view ofWholeText) {
  const OptionsByPlace commandLines(module.source->text(), ofWholeText);
  std::map<std::string_view, PtxasOptions> parsed;
  for (isa::Function& function : module.functions) {
    const std::string_view commandLine = commandLines.at(function.range.offset);
    const auto [options, isNew] = parsed.try_emplace(commandLine);
    if (isNew) options->second = PtxasOptions::parse(commandLine);
    options->second.applyTo(function);
  }
}

void noteIfForOtherGpu(const isa::Target& target, const std::string& name) {
  const FatBinary::Entry ptx{FatBinary::Entry::Kind::Ptx, target.sm, target.suffix};
  if (!ptx.runsOn(context().config().architecture)) Substitution{ptx.target()}.note(name);
}

}  // namespace

const KernelInfo& Kernel::info() const {
  const KernelInfo* info = module->loaded().kernelInfo(name);
  if (info == nullptr) module->refuseWithoutPtx(name);
  return *info;
}

std::shared_ptr<const Program> Kernel::program() const {
  info();
  return module->program(name);
}

std::shared_ptr<const Program> Kernel::measured() const {
  info();
  return module->program(name, true);
}

Module::~Module() {
  unload();
  for (const auto& [name, storage] : managed_) freeHostPages(storage.data(), storage.size());
}

void Module::readWrapper() {
  const auto& wrapper = *static_cast<const __fatBinC_Wrapper_t*>(wrapper_);
  CodeRequest request{context().config().architecture};
  name_ = fileHolding(wrapper_);
  if (wrapper.version != FATBINC_LINK_VERSION) return code_.add(imageAt(wrapper.data), request);
  // nvlink's output has at most the PTX of some parts, but the program keeps all that went in.
  const FatBinary linked(imageAt(wrapper.data));
  const FatBinary::Entry* cubin = linked.cubinFor(request.architecture);
  if (cubin != nullptr) request.linkedInto = cubin->target();
  for (auto* const* part = static_cast<void* const*>(wrapper.filename_or_fatbins); *part != nullptr;
       ++part) {
    code_.add(imageAt(*part), request);
  }
  if (code_.ptx.empty()) return code_.add(imageAt(wrapper.data), request);
  // Only the linked code knows the registers that a kernel needs along with its callees.
  if (cubin == nullptr || !code_.substitutions.empty()) return;
  const std::string contents = cubin->contents();
  code_.compiled = compiledKernelsIn(std::as_bytes(std::span(contents)));
}

std::shared_ptr<const isa::Module> Module::parse() {
  const RunOptions& options = context().options;
  try {
    if (wrapper_ != nullptr) readWrapper();
    code_.requireRunnable(name_);
    PtxUnit unit =
        code_.ptx.size() == 1 ? std::move(code_.ptx.front()) : PtxUnit{linkPtx(code_.ptx)};
    code_.ptx.clear();
    addDeviceRuntime(unit.text);
    const std::shared_ptr<isa::Module> module =
        frontend::parseOrThrow(std::move(unit.text), wrapper_ != nullptr ? name_ + ".ptx" : name_,
                               parseOptionsFor(options));
    applyPtxasOptions(*module, unit.ptxasOptions);
    if (code_.isUnchecked) noteIfForOtherGpu(module->target, name_);
    // A driver reports such mistakes when the module is loaded.
    for (const isa::Function& function : module->functions) {
      if (code_.isUnchecked && function.hasBody()) function.body();
    }
    return module;
  } catch (const InputError& error) {
    const std::string_view message = error.what();
    const std::string reason =
        message.starts_with(name_) ? std::string(message) : name_ + ": " + error.what();
    // A program that loads text itself sees this error, as it would on a GPU, and may expect it.
    if (wrapper_ == nullptr) fail(cudaErrorInvalidPtx, reason);
    refuse(cudaErrorInvalidPtx, reason);
  }
}

std::optional<Address> Module::provide(const isa::Variable& variable) {
  if (const auto symbol = symbols_.find(variable.name); symbol != symbols_.end()) {
    if (variable.linkage == isa::Linkage::Extern) return symbol->second;
    fail(cudaErrorInvalidValue,
         fmt::format("{} defines '{}', so CU_JIT_GLOBAL_SYMBOL_NAMES may not name it", name_,
                     variable.name));
  }
  if (!variable.managed || variable.size == 0) return std::nullopt;
  void* storage = managedStorage(variable.name, variable.size);
  if (Block* block = context().memory.map(MemoryKind::Managed, storage, variable.size)) {
    block->isVariable = true;
  }
  return addressOf(storage);
}

LoadedModule& Module::loaded() {
  if (loaded_ != nullptr) return *loaded_;
  if (refusal_) fail(refusal_->code, refusal_->reason);
  try {
    if (parsed_ == nullptr) parsed_ = parse();
  } catch (const ApiError& error) {
    refusal_ = error;
    throw;
  }
  Context& gpu = context();
  try {
    loaded_ = std::make_unique<LoadedModule>(
        parsed_, gpu.config(), gpu.device.memory(), gpu.device.options().vectorLevel,
        LoadOptions{.provideVariable = std::bind_front(&Module::provide, this),
                    .compiledKernel = std::bind_front(&Module::compiledKernel, this)});
  } catch (const InputError& error) {
    refuse(cudaErrorInvalidPtx, error.what());
  }
  return *loaded_;
}

std::shared_ptr<const Program> Module::program(const std::string& kernel, bool onlyMeasured) {
  try {
    return onlyMeasured ? loaded().measure(kernel) : loaded().kernel(kernel);
  } catch (const InputError& error) {
    const std::string reason = error.what();
    if (isDeviceRuntime(reason)) {
      refuse(cudaErrorNotSupported,
             reason +
                 ". Kernels cannot call the CUDA runtime or launch kernels (dynamic parallelism).");
    }
    refuse(cudaErrorInvalidPtx, reason);
  }
}

void Module::refuseWithoutPtx(const std::string& kernel) const {
  refuse(cudaErrorNoKernelImageForDevice,
         fmt::format("kernel '{}' has no PTX in {}, and Heddle runs PTX. Compile its source with "
                     "an option that keeps PTX, such as '-arch=sm_90', or '-lineinfo' for a cubin.",
                     kernel, name_));
}

void Module::unload() {
  if (loaded_ == nullptr) return;
  loaded_ = nullptr;
  Memory& memory = context().memory;
  for (const auto& [name, storage] : managed_) {
    if (const Block* block = memory.startingAt(addressOf(storage.data()))) memory.release(*block);
    std::ranges::fill(storage, std::byte{0});
  }
  for (const auto& [name, kernel] : kernels) kernel->settings = {};
}

std::optional<CompiledKernel> Module::compiledKernel(const std::string& kernel) const {
  const auto found = code_.compiled.find(kernel);
  return found == code_.compiled.end() ? std::nullopt : std::optional(found->second);
}

void* Module::managedStorage(const std::string& name, uint64_t bytes) {
  std::span<std::byte>& storage = managed_[name];
  if (storage.data() == nullptr)
    storage = {static_cast<std::byte*>(allocateHostPages(bytes)), bytes};
  return storage.data();
}

Module& Modules::add(std::shared_ptr<Module> module) {
  inOrder_.push_back(module.get());
  return modules_[modules_.add(std::move(module))];
}

void Modules::remove(Module& module) {
  for (const auto& [name, kernel] : module.kernels) {
    kernels_.erase(kernel.get());
    std::erase(kernels_[kernel->hostStub], kernel.get());
  }
  std::erase_if(variables_, [&](const auto& entry) { return entry.second.module == &module; });
  std::erase(inOrder_, &module);
  modules_.remove(&module);
}

Kernel& Modules::kernelNamed(Module& module, const std::string& name) {
  std::shared_ptr<Kernel>& kernel = module.kernels[name];
  if (kernel == nullptr) {
    kernel = std::make_shared<Kernel>();
    kernel->module = &module;
    kernel->name = name;
    kernels_[kernel.get()] = {kernel.get()};
  }
  return *kernel;
}

void Modules::addStub(Kernel& kernel, const void* hostStub) {
  if (kernel.hostStub == hostStub) return;
  kernel.hostStub = hostStub;
  kernels_[hostStub].push_back(&kernel);
}

Kernel& Modules::kernel(const void* function) const {
  const auto found = kernels_.find(function);
  require(found != kernels_.end() && !found->second.empty(), cudaErrorInvalidDeviceFunction);
  return *found->second.front();
}

void Modules::addVariable(Module& module, const void* hostShadow, const char* name) {
  variables_.try_emplace(hostShadow, Variable{&module, name});
}

VariableInfo Modules::variable(const void* hostShadow) const {
  const auto found = variables_.find(hostShadow);
  require(found != variables_.end(), cudaErrorInvalidSymbol);
  const auto info = found->second.module->loaded().variable(found->second.name);
  require(info.has_value(), cudaErrorInvalidSymbol);
  return *info;
}

void Modules::unloadAll() {
  for (Module* module : std::vector(inOrder_)) {
    module->unload();
    if (!module->isPartOfProgram() && !module->outlivesReset) remove(*module);
  }
}

void Modules::unloadAll(const DriverContext& owner) {
  for (Module* module : std::vector(inOrder_)) {
    if (module->isPartOfProgram()) {
      if (&owner == &context().primary) module->unload();
    } else if (module->owner == &owner && !module->outlivesReset) {
      remove(*module);
    }
  }
}

void Modules::loadManagedVariables() {
  for (Module* module : inOrder_) {
    if (module->isPartOfProgram() && module->hasManagedVariables()) module->loaded();
  }
}

}  // namespace heddle::sim::cuda
