// Counts failed expectations, and keeps data where both the host and kernels reach it.
#pragma once

#include "../../../cuda/features/probe.h"

inline int failures = 0;

inline void expectEqual(const char* what, int index, double got, double expected) {
  if (got == expected) return;
  if (++failures <= 20)
    std::printf("FAIL: %s [%d] = %.9g, expected %.9g\n", what, index, got, expected);
}

inline int verdict() {
  if (failures == 0) std::puts("PASS");
  return failures == 0 ? 0 : 1;
}

template <class T>
T* managed(size_t count) {
  T* values;
  CHECK(cudaMallocManaged(&values, count * sizeof(T)));
  CHECK(cudaMemset(values, 0, count * sizeof(T)));
  CHECK(cudaDeviceSynchronize());
  return values;
}

inline void finishKernel() {
  CHECK(cudaGetLastError());
  CHECK(cudaDeviceSynchronize());
}

// From -4 to 4, so that sums of products are exact in every type.
inline int smallNumber() { return std::rand() % 9 - 4; }
