#pragma once

// What the programs of this folder share: device memory, a hash, and the verdict.

#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

inline void expect(bool holds, const char* what) {
  if (holds) return;
  std::printf("FAIL: %s\n", what);
  std::exit(1);
}
inline void check(cudaError_t status) { expect(status == cudaSuccess, cudaGetErrorString(status)); }

inline int sizeArgument(int argc, char** argv, int byDefault) {
  const int size = argc > 1 ? std::atoi(argv[1]) : byDefault;
  expect(size > 0, "the size must be positive");
  return size;
}

__host__ __device__ inline uint32_t mix(uint32_t x) {
  x *= 0x9e3779b1u;
  x ^= x >> 15;
  x *= 0x85ebca6bu;
  return x ^ x >> 13;
}

template <class T>
T* zeros(size_t count) {
  T* device;
  check(cudaMalloc(&device, count * sizeof(T)));
  check(cudaMemset(device, 0, count * sizeof(T)));
  return device;
}

template <class T>
T* upload(const std::vector<T>& values) {
  T* device;
  check(cudaMalloc(&device, values.size() * sizeof(T)));
  check(cudaMemcpy(device, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return device;
}

template <class T>
std::vector<T> download(const T* device, size_t count) {
  std::vector<T> values(count);
  check(cudaGetLastError());
  check(cudaMemcpy(values.data(), device, count * sizeof(T), cudaMemcpyDeviceToHost));
  return values;
}
