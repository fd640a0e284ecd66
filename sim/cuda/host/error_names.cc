#include "sim/cuda/host/error_names.h"

#include <driver_types.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <span>
#include <string>

namespace heddle::sim::cuda {
namespace {

constexpr ErrorName kRuntimeErrors[] = {
#include "sim/cuda/runtime_errors.inc"
};

constexpr ErrorName kDriverErrors[] = {
#include "sim/cuda/driver_errors.inc"
};

// Programs compare these with what a GPU gives. The driver numbers them alike.
constexpr ErrorName kCustomaryWords[] = {
    {cudaSuccess, "no error"},
    {cudaErrorInvalidValue, "invalid argument"},
    {cudaErrorMemoryAllocation, "out of memory"},
    {cudaErrorInvalidConfiguration, "invalid configuration argument"},
    {cudaErrorInvalidSymbol, "invalid device symbol"},
    {cudaErrorInvalidDevice, "invalid device ordinal"},
    {cudaErrorNoKernelImageForDevice, "no kernel image is available for execution on the device"},
    {cudaErrorNotReady, "device not ready"},
    {cudaErrorIllegalAddress, "an illegal memory access was encountered"},
    {cudaErrorLaunchOutOfResources, "too many resources requested for launch"},
    {cudaErrorAssert, "device-side assert triggered"},
    {cudaErrorIllegalInstruction, "an illegal instruction was encountered"},
    {cudaErrorLaunchFailure, "unspecified launch failure"},
    {cudaErrorNotSupported, "operation not supported"},
    {cudaErrorUnknown, "unknown error"},
};

const ErrorName* find(std::span<const ErrorName> errors, int code) {
  const auto found = std::ranges::find(errors, code, &ErrorName::code);
  return found == errors.end() ? nullptr : &*found;
}

// "cudaErrorInvalidPtx" and "CUDA_ERROR_INVALID_PTX" both give "invalid ptx".
std::string wordsOf(std::string_view name) {
  const bool isCamelCase = name.starts_with("cuda");
  name.remove_prefix(std::string_view(isCamelCase ? "cudaError" : "CUDA_ERROR_").size());
  std::string words;
  bool afterLowerCase = false;
  for (const char letter : name) {
    const bool isUpperCase = letter >= 'A' && letter <= 'Z';
    if (isUpperCase && afterLowerCase) words += ' ';
    words += letter == '_' ? ' ' : isUpperCase ? static_cast<char>(letter - 'A' + 'a') : letter;
    afterLowerCase = isCamelCase && !isUpperCase;
  }
  return words;
}

}  // namespace

const ErrorName* runtimeError(int code) { return find(kRuntimeErrors, code); }
const ErrorName* driverError(int code) { return find(kDriverErrors, code); }

const char* describe(const ErrorName& error) {
  if (const ErrorName* customary = find(kCustomaryWords, error.code)) return customary->name;
  static std::mutex mutex;
  static auto& descriptions = *new std::map<const ErrorName*, std::string>;
  const std::lock_guard lock(mutex);
  return descriptions.try_emplace(&error, wordsOf(error.name)).first->second.c_str();
}

}  // namespace heddle::sim::cuda
