// C = A * B^T on halves with ldmatrix and mma.sync. Usage: mma_gemm [n, a multiple of 128]
#include <cuda_fp16.h>

#include "gemm_host.cuh"

__device__ void load4(uint32_t (&r)[4], const __half* p) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3])
               : "r"((uint32_t)__cvta_generic_to_shared(p))
               : "memory");
}

__global__ void __launch_bounds__(256) gemm(int n, const __half* a, const __half* b, float* c) {
  __shared__ __align__(16) __half sa[128][40], sb[128][40];
  const int lane = threadIdx.x % 32, m0 = threadIdx.x / 128 * 64, n0 = threadIdx.x / 32 % 4 * 32;
  float sum[4][4][4] = {};
  for (int k0 = 0; k0 < n; k0 += 32) {
    for (int i = threadIdx.x; i < 512; i += 256) {
      *(uint4*)&sa[i / 4][i % 4 * 8] =
          *(const uint4*)&a[(blockIdx.y * 128 + i / 4) * n + k0 + i % 4 * 8];
      *(uint4*)&sb[i / 4][i % 4 * 8] =
          *(const uint4*)&b[(blockIdx.x * 128 + i / 4) * n + k0 + i % 4 * 8];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 32; k += 16) {
      uint32_t fa[4][4], fb[2][4];
#pragma unroll
      for (int i = 0; i < 4; ++i) load4(fa[i], &sa[m0 + 16 * i + lane % 16][k + lane / 16 * 8]);
#pragma unroll
      for (int j = 0; j < 2; ++j)
        load4(fb[j], &sb[n0 + 16 * j + lane % 8 + lane / 16 * 8][k + (lane & 8)]);
#pragma unroll
      for (int i = 0; i < 4; ++i)
#pragma unroll
        for (int j = 0; j < 4; ++j)
          asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, "
              "{%8,%9}, {%0,%1,%2,%3};"
              : "+f"(sum[i][j][0]), "+f"(sum[i][j][1]), "+f"(sum[i][j][2]), "+f"(sum[i][j][3])
              : "r"(fa[i][0]), "r"(fa[i][1]), "r"(fa[i][2]), "r"(fa[i][3]),
                "r"(fb[j / 2][j % 2 * 2]), "r"(fb[j / 2][j % 2 * 2 + 1]));
    }
    __syncthreads();
  }
#pragma unroll
  for (int e = 0; e < 64; e += 2) {
    const int i = e / 16, j = e / 4 % 4, h = e & 2;
    *(float2*)&c[(blockIdx.y * 128 + m0 + 16 * i + lane / 4 + 4 * h) * n + blockIdx.x * 128 + n0 +
                 8 * j + lane % 4 * 2] = {sum[i][j][h], sum[i][j][h + 1]};
  }
}

int main(int argc, char** argv) { runGemm(gemm, argc, argv); }
