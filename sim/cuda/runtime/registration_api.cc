// The calls by which nvcc's code registers kernels and variables, and those that look them up.

#include "sim/cuda/host/loading.h"
#include "sim/cuda/runtime/api.h"

extern "C" {

// nvcc declares the handle as a void**, but only passes it back.
void* __cudaRegisterFatBinary(void* wrapper) {
  Module* module = nullptr;
  hostCall([&] { module = &modules().add(std::make_shared<Module>(wrapper)); });
  return module;
}

void __cudaRegisterFatBinaryEnd(void* /*module*/) {}

void __cudaUnregisterFatBinary(void* module) {
  // At exit, static destructors may still launch its kernels.
  if (!isExiting()) hostCall([&] { unloadModule(modules()[module]); });
}

void __cudaRegisterFunction(void* module, const char* hostStub, char* /*deviceFunction*/,
                            const char* name) {
  hostCall([&] { modules().addStub(modules().kernelNamed(modules()[module], name), hostStub); });
}

void __cudaRegisterVar(void* module, char* hostShadow, char* /*deviceAddress*/, const char* name) {
  hostCall([&] { modules().addVariable(modules()[module], hostShadow, name); });
}

void __cudaRegisterManagedVar(void* module, void** hostPointer, char* /*deviceAddress*/,
                              const char* name, int /*isExtern*/, size_t bytes) {
  hostCall([&] {
    *hostPointer = modules()[module].managedStorage(name, bytes);
    modules().addVariable(modules()[module], *hostPointer, name);
  });
}

// The host is about to use a __managed__ variable.
char __cudaInitModule(void* module) {
  return hostCall([&] { modules()[module].loaded(); }) == cudaSuccess ? 1 : 0;
}

cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* hostStub) {
  return hostCall([&] { required(kernel) = modules().kernel(hostStub).handle(); });
}

cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* hostStub) {
  return cudaGetKernel(kernel, hostStub);
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* hostStub) {
  return cudaGetKernel(reinterpret_cast<cudaKernel_t*>(function), hostStub);
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  return deviceCall([&] { required(address) = pointerTo(modules().variable(symbol).address); });
}

cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return deviceCall([&] { required(size) = modules().variable(symbol).size; });
}
}
