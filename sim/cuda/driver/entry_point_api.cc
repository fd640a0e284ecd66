// Finding functions by name, and what to say about those that are missing.

#include <dlfcn.h>
#include <fmt/core.h>

#include <string>

#include "sim/cuda/driver/api.h"
#include "sim/cuda/host/device_code.h"

extern "C" {

// One of this library's own functions, whatever else in the process has the name; or null.
void* heddleFunction(const char* name) {
  static void* const self = [] {
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(&threadState), &library);
    return dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  }();
  return dlsym(self, name);
}

int heddleUnsupported(const char* name) {
  noteFailedCall(cudaErrorNotSupported, fmt::format("{} is not supported", name));
  const std::string_view text = name;
  if (text.starts_with("cuda") || text.starts_with("__cuda"))
    threadState().lastError = cudaErrorNotSupported;
  return cudaErrorNotSupported;
}
}

namespace {

struct Version {
  std::string_view function;
  int since;
  const char* symbol;
};

// Each function's, oldest first.
constexpr Version kVersions[] = {
#include "sim/cuda/driver_versions.inc"
};

CUdriverProcAddressQueryResult lookUp(std::string_view name, int version, bool perThread,
                                      void*& function) {
  function = nullptr;
  std::string symbol;
  bool exists = false;
  for (const Version& known : kVersions) {
    if (known.function != name) continue;
    exists = true;
    if (known.since <= version) symbol = known.symbol;
  }
  if (!exists) return CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  if (symbol.empty()) return CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT;
  for (const char* suffix : {"_ptsz", "_ptds", ""}) {
    if (function == nullptr && (perThread || *suffix == '\0'))
      function = heddleFunction((symbol + suffix).c_str());
  }
  return function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
}

void explainPrivateUse(const void* caller) {
  const std::string name = fileHolding(caller);
  // The compilers ask, and do without.
  if (name.starts_with("libnvrtc") || name.starts_with("libnvJitLink") ||
      name.starts_with("libnvvm"))
    return;
  if (name.starts_with("libcudart")) {
    return noteRefusal(
        fmt::format("{} is not supported. Rebuild the program with CUDA 12 or 13.", name));
  }
  for (const char* library :
       {"libcublas", "libcufft", "libcurand", "libcusolver", "libcusparse", "libcudnn",
        "libcutensor", "libnccl", "libnpp", "libnvjpeg", "libcupti"}) {
    if (!name.starts_with(library)) continue;
    return noteRefusal(
        fmt::format("{} cannot run: NVIDIA's libraries use private interfaces of the driver, "
                    "which Heddle does not have. Use kernels compiled from source, such "
                    "as CUTLASS's, CUB's or cuRAND's device API.",
                    name));
  }
  const char* inPython = name.find(".cpython-") != std::string::npos
                             ? " From Python, use cuda.bindings.driver or cuda.core."
                             : "";
  noteRefusal(
      fmt::format("{} cannot run: it has NVIDIA's runtime linked in statically and has been "
                  "stripped, so its calls cannot be redirected. Rebuild it with 'nvcc -cudart "
                  "shared', or do not strip it.{}",
                  name, inPython));
}

}  // namespace

CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* status) {
  if (name == nullptr || function == nullptr ||
      flags > CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  const bool perThread = flags == CU_GET_PROC_ADDRESS_DEFAULT
                             ? threadState().perThreadDefaultStream
                             : flags != CU_GET_PROC_ADDRESS_LEGACY_STREAM;
  storeIfWanted(status, lookUp(name, version, perThread, *function));
  return CUDA_SUCCESS;
}

extern "C" CUresult firstGetProcAddress(const char*, void**, int,
                                        cuuint64_t) __asm__("cuGetProcAddress");
CUresult firstGetProcAddress(const char* name, void** function, int version, cuuint64_t flags) {
  const CUresult result = cuGetProcAddress(name, function, version, flags, nullptr);
  return result == CUDA_SUCCESS && *function == nullptr ? CUDA_ERROR_NOT_FOUND : result;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long flags,
                                             cudaDriverEntryPointQueryResult* status) {
  const CUresult result =
      cuGetProcAddress(name, function, static_cast<int>(version), flags,
                       reinterpret_cast<CUdriverProcAddressQueryResult*>(status));
  return hostCall([&] {
    require(result == CUDA_SUCCESS);
    context();  // the function may be called at once
  });
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion(name, function, CUDA_VERSION, flags, status);
}

// The tables are undocumented. NVIDIA's own runtime asks for them as it starts, so the caller is
// one that could not be redirected.
CUresult cuGetExportTable(const void** table, const CUuuid* /*id*/) {
  storeIfWanted(table, nullptr);
  explainPrivateUse(__builtin_return_address(0));
  return CUDA_ERROR_NOT_SUPPORTED;
}
