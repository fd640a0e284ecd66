// Libraries: device code that a program loads as it runs.

#include "sim/cuda/host/loading.h"
#include "sim/cuda/runtime/api.h"

namespace {

cudaLibrary_t loadLibrary(ByteSpan image, const std::string& name, cudaJitOption* options,
                          void** values, unsigned count) {
  JitOptions jit;
  jit.add(count, reinterpret_cast<CUjit_option*>(options), values);
  Module& module = loadModule(image, name, jit);
  module.outlivesReset = true;
  return reinterpret_cast<cudaLibrary_t>(&module);
}

// That the program keeps the code in memory is only a hint.
void checkLibraryOptions(const cudaLibraryOption* options, unsigned count) {
  require(count == 0 || options != nullptr);
  for (const cudaLibraryOption option : std::span(options, count)) {
    if (option == cudaLibraryHostUniversalFunctionAndDataTable) {
      fail(cudaErrorNotSupported, "a library's table of host functions and data is not supported");
    }
    require(option == cudaLibraryBinaryIsPreserved);
  }
}

}  // namespace

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* code, cudaJitOption* options,
                                void** values, unsigned count, cudaLibraryOption* libraryOptions,
                                void**, unsigned libraryCount) {
  return hostCall([&] {
    require(library != nullptr && code != nullptr);
    checkLibraryOptions(libraryOptions, libraryCount);
    *library = loadLibrary(imageAt(code), kCodeInMemory, options, values, count);
  });
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path,
                                    cudaJitOption* options, void** values, unsigned count,
                                    cudaLibraryOption* libraryOptions, void**,
                                    unsigned libraryCount) {
  return hostCall([&] {
    require(library != nullptr);
    checkLibraryOptions(libraryOptions, libraryCount);
    const std::string bytes = readCodeFile(path);
    *library = loadLibrary(std::as_bytes(std::span(bytes)), path, options, values, count);
  });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return hostCall([&] {
    require(!modules()[library].isPartOfProgram(), cudaErrorNotPermitted);
    unloadModule(modules()[library]);
  });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return hostCall([&] {
    Module& module = modules()[library];
    if (module.loaded().kernelInfo(&required(name)) == nullptr) {
      // A cubin may have been linked from units of which only some kept their PTX.
      const bool isInPtx = module.loaded().module().findFunction(name) != nullptr;
      if (!isInPtx && module.compiledKernel(name)) module.refuseWithoutPtx(name);
      fail(cudaErrorSymbolNotFound);
    }
    required(kernel) = modules().kernelNamed(module, name).handle();
  });
}

cudaError_t cudaLibraryGetKernelCount(unsigned* count, cudaLibrary_t library) {
  return hostCall([&] { required(count) = modules()[library].loaded().kernelNames().size(); });
}

cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t* kernels, unsigned room,
                                        cudaLibrary_t library) {
  return hostCall([&] {
    Module& module = modules()[library];
    require(kernels != nullptr);
    const std::vector<std::string> names = module.loaded().kernelNames();
    for (size_t i = 0; i < names.size() && i < room; ++i) {
      kernels[i] = modules().kernelNamed(module, names[i]).handle();
    }
  });
}

cudaError_t cudaLibraryGetGlobal(void** address, size_t* bytes, cudaLibrary_t library,
                                 const char* name) {
  return deviceCall([&] {
    require(address != nullptr || bytes != nullptr);
    const auto variable = modules()[library].loaded().variable(&required(name));
    require(variable.has_value(), cudaErrorSymbolNotFound);
    storeIfWanted(address, pointerTo(variable->address));
    storeIfWanted(bytes, variable->size);
  });
}

cudaError_t cudaLibraryGetManaged(void** address, size_t* bytes, cudaLibrary_t library,
                                  const char* name) {
  const cudaError_t found = hostCall([&] {
    const auto* variable = modules()[library].loaded().module().findVariable(&required(name));
    require(variable != nullptr && variable->managed, cudaErrorSymbolNotFound);
  });
  return found != cudaSuccess ? found : cudaLibraryGetGlobal(address, bytes, library, name);
}
