#pragma once

#include <driver_types.h>

#include "sim/cuda/host/task.h"

// Checks requests for copies and fills, and queues them as CUDA's rules on synchronising say.
namespace heddle::sim::cuda {

inline constexpr size_t kMaxPitch = 2147483647;

// One end of a copy: an array or pitched memory, and a corner whose x is in bytes.
struct CopyEnd {
  cudaArray_const_t array = nullptr;
  cudaPitchedPtr memory{};
  cudaPos corner{};
};

CopyEnd pitched(const void* pointer, size_t pitch, size_t rows = 0);

CopyTask copyOf(const CopyEnd& to, const CopyEnd& from, const Box& box, cudaMemcpyKind kind);
CopyTask copyOf(const cudaMemcpy3DParms& request);
CopyTask copyOf(void* to, const void* from, size_t bytes, cudaMemcpyKind kind);
CopyTask copyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                      cudaMemcpyKind kind);
CopyTask copyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                        cudaMemcpyKind kind);

// The box's width counts values.
FillTask fillOf(const Region& to, Box box, uint32_t value, uint32_t valueBytes);
FillTask fillOf(const cudaMemsetParams& request);

// The calls without a stream, and those with one.
void transfer(CopyTask copy);
void transfer(CopyTask copy, cudaStream_t stream);
void transfer(const FillTask& fill);
void transfer(const FillTask& fill, cudaStream_t stream);
// Without a stream, such a copy is ordered with the work of every stream.
void transferBetweenPeers(CopyTask copy);

}  // namespace heddle::sim::cuda
