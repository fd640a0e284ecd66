#pragma once

// What the GEMMs for sm_90a share: mbarriers, TMA copies of tiles of halves, and wgmma on them.

#include <cuda.h>
#include <cuda_fp16.h>

#include "workload.cuh"

constexpr int kTile = 128;
constexpr int kDepth = 64;  // a row of a stage is as wide as the 128-byte swizzle
constexpr int kSwizzleAlignment = 1024;

__device__ unsigned sharedAddress(const void* place) { return __cvta_generic_to_shared(place); }

struct Barrier {
  uint64_t state;

  __device__ void init(int arrivals) {
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(sharedAddress(this)), "r"(arrivals)
                 : "memory");
  }
  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared.b64 _, [%0];" ::"r"(sharedAddress(this)) : "memory");
  }
  __device__ void arriveExpecting(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(sharedAddress(this)),
                 "r"(bytes)
                 : "memory");
  }
  __device__ void await(int phase) {
    for (int done = 0; !done;) {
      asm volatile(
          "{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
          : "=r"(done)
          : "r"(sharedAddress(this)), "r"(phase % 2)
          : "memory");
    }
  }
};

__device__ void fetch(void* to, const CUtensorMap& map, int column, int row, Barrier& filled) {
  asm volatile(
      "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes "
      "[%0], [%1, {%2, %3}], [%4];" ::"r"(sharedAddress(to)),
      "l"(&map), "r"(column), "r"(row), "r"(sharedAddress(&filled))
      : "memory");
}

// PTX ISA, "Matrix Descriptor Format": the start, the bytes in eight rows, and the swizzle.
__device__ uint64_t describe(const half* start) {
  constexpr uint64_t kEightRows = 8 * kDepth * sizeof(half), kSwizzle128 = 1;
  return (sharedAddress(start) & 0x3ffff) >> 4 | kEightRows >> 4 << 32 | kSwizzle128 << 62;
}

#define FOUR_SUMS(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define SIXTEEN_SUMS(i) FOUR_SUMS(i), FOUR_SUMS(i + 4), FOUR_SUMS(i + 8), FOUR_SUMS(i + 12)
#define ALL_SUMS SIXTEEN_SUMS(0), SIXTEEN_SUMS(16), SIXTEEN_SUMS(32), SIXTEEN_SUMS(48)

__device__ void multiplyAdd(float (&sums)[64], const half* a, const half* b, bool accumulate) {
  asm volatile(
      "{ .reg .pred p; setp.ne.b32 p, %66, 0;"
      "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {"
      "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
      "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
      "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
      "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
      "}, %64, %65, p, 1, 1, 0, 0; }"
      : ALL_SUMS
      : "l"(describe(a)), "l"(describe(b)), "r"(int{accumulate}));
}

// Stores a warp's 16 by 128 sums. `c` points to the lane's first one.
__device__ void storeSums(const float (&sums)[64], int n, float* c) {
#pragma unroll
  for (int i = 0; i < 64; i += 2) {
    *reinterpret_cast<float2*>(c + i / 2 % 2 * 8 * n + i / 4 * 8) = {sums[i], sums[i + 1]};
  }
}

inline CUtensorMap mapTiles(int n, half* matrix) {
  // Asking the runtime for this driver function saves linking with the driver.
  void* encode = nullptr;
  check(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, 12000,
                                         cudaEnableDefault));
  if (encode == nullptr) fail("the driver lacks %s", "cuTensorMapEncodeTiled");
  const cuuint64_t extents[] = {cuuint64_t(n), cuuint64_t(n)}, rowBytes[] = {n * sizeof(half)};
  const cuuint32_t box[] = {kDepth, kTile}, elementStrides[] = {1, 1};
  CUtensorMap map;
  const CUresult status = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(encode)(
      &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, matrix, extents, rowBytes, box, elementStrides,
      CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS) fail("cuTensorMapEncodeTiled returned %d", int(status));
  return map;
}
