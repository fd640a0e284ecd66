#include "sim/cuda/host/loading.h"

#include <fmt/core.h>

#include "isa/source.h"
#include "sim/cuda/host/context.h"

namespace heddle::sim::cuda {

std::string readCodeFile(const char* path) {
  require(path != nullptr);
  try {
    return isa::readFile(path);
  } catch (const InputError& error) {
    fail(cudaErrorFileNotFound, error.what());
  }
}

void addCode(DeviceCode& code, ByteSpan image, const std::string& name) {
  try {
    code.add(image, context().config().architecture);
  } catch (const InputError& error) {
    fail(cudaErrorInvalidKernelImage, fmt::format("{}: {}", name, error.what()));
  }
}

Module& loadModule(ByteSpan image, const std::string& name) {
  DeviceCode code;
  addCode(code, image, name);
  auto module = std::make_shared<Module>(std::move(code), name);
  module->loaded();
  return modules().add(std::move(module));
}

void unloadModule(Module& module) {
  if (module.isLoaded()) context().scheduler.drain();
  modules().remove(module);
}

}  // namespace heddle::sim::cuda
