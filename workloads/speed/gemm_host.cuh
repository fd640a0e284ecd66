#pragma once

#include <cuda_fp16.h>

#include "common.cuh"

// Runs a kernel that computes C = A * B^T in tiles of 128 by 128, and checks 200 of its results.
inline void runGemm(void (*gemm)(int, const __half*, const __half*, float*), int argc,
                    char** argv) {
  const int n = sizeArgument(argc, argv, 1024);
  expect(n % 128 == 0, "the size must be a multiple of 128");
  std::vector<__half> a(n * n), b(n * n);
  __half values[1024];
  for (int i = 0; i < 1024; ++i) values[i] = __float2half((int(mix(i) % 20001) - 10000) / 10000.0f);
  for (int i = 0; i < n * n; ++i) {
    a[i] = values[mix(i) % 1024];
    b[i] = values[mix(~i) % 1024];
  }
  float* c = zeros<float>(n * n);
  gemm<<<dim3(n / 128, n / 128), 256>>>(n, upload(a), upload(b), c);
  const auto got = download(c, n * n);
  for (int s = 0; s < 200; ++s) {
    const int row = mix(s) % n, column = mix(s + 999) % n;
    double sum = 0;
    for (int k = 0; k < n; ++k)
      sum += double(__half2float(a[row * n + k])) * __half2float(b[column * n + k]);
    expect(std::fabs(got[row * n + column] - sum) < 1e-2, "a result is wrong");
  }
  std::puts("PASS");
}
