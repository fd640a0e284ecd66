// half2 and bfloat162 recurrences with an activation. Usage: half_math [threads]
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "common.cuh"

__global__ void run(int n, float* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float c = 0.25f + (i % 64) / 128.0f;
  const __half2 hc = __float2half2_rn(c), hh = __float2half2_rn(0.5f);
  const __nv_bfloat162 bc = __float2bfloat162_rn(c), bh = __float2bfloat162_rn(0.5f);
  __half2 h = hh;
  __nv_bfloat162 b = bh;
  for (int k = 0; k < 128; ++k) {  // both tend to 2c
    h = __hmax2(__hadd2(__hmul2(__hfma2(h, hh, hc), hh), hc), hc);
    b = __hmax2(__hadd2(__hmul2(__hfma2(b, bh, bc), bh), bc), bc);
    if (k % 8 == 0) h = __float22half2_rn(__bfloat1622float2(b));
  }
  out[i] = __low2float(h) + __high2float(b);
}

int main(int argc, char** argv) {
  const int n = sizeArgument(argc, argv, 1 << 18);
  float* out = zeros<float>(n);
  run<<<(n + 255) / 256, 256>>>(n, out);
  const auto got = download(out, n);
  for (int i = 0; i < n; ++i)
    expect(std::fabs(got[i] - 4 * (0.25f + (i % 64) / 128.0f)) < 0.03f, "a result is wrong");
  std::puts("PASS");
}
