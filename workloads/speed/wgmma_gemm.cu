// C = A * B^T on halves with wgmma. Needs -arch=sm_90a. Usage: wgmma_gemm [n, a multiple of 128]
#include <cuda_fp16.h>

#include "gemm_host.cuh"

__device__ uint64_t describe(const void* p) {  // 128-byte swizzle
  return (__cvta_generic_to_shared(p) & 0x3ffff) >> 4 | uint64_t{64} << 32 | uint64_t{1} << 62;
}

__global__ void __launch_bounds__(256) gemm(int n, const __half* a, const __half* b, float* c) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  __shared__ __align__(1024) __half sa[128][64], sb[128][64];
  float sum[64] = {};
  for (int k0 = 0; k0 < n; k0 += 64) {
    for (int i = threadIdx.x; i < 1024; i += 256) {
      const int row = i / 8, at = (i % 8 ^ row % 8) * 8;
      *(uint4*)&sa[row][at] = *(const uint4*)&a[(blockIdx.y * 128 + row) * n + k0 + i % 8 * 8];
      *(uint4*)&sb[row][at] = *(const uint4*)&b[(blockIdx.x * 128 + row) * n + k0 + i % 8 * 8];
    }
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int k = 0; k < 64; k += 16)
      asm volatile(
          "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 "
          "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%"
          "24,%25,%26,%27,%28,%29,%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%"
          "46,%47,%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63}, %64, %65, 1, "
          "1, 1, 0, 0;"
          : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3]), "+f"(sum[4]), "+f"(sum[5]),
            "+f"(sum[6]), "+f"(sum[7]), "+f"(sum[8]), "+f"(sum[9]), "+f"(sum[10]), "+f"(sum[11]),
            "+f"(sum[12]), "+f"(sum[13]), "+f"(sum[14]), "+f"(sum[15]), "+f"(sum[16]),
            "+f"(sum[17]), "+f"(sum[18]), "+f"(sum[19]), "+f"(sum[20]), "+f"(sum[21]),
            "+f"(sum[22]), "+f"(sum[23]), "+f"(sum[24]), "+f"(sum[25]), "+f"(sum[26]),
            "+f"(sum[27]), "+f"(sum[28]), "+f"(sum[29]), "+f"(sum[30]), "+f"(sum[31]),
            "+f"(sum[32]), "+f"(sum[33]), "+f"(sum[34]), "+f"(sum[35]), "+f"(sum[36]),
            "+f"(sum[37]), "+f"(sum[38]), "+f"(sum[39]), "+f"(sum[40]), "+f"(sum[41]),
            "+f"(sum[42]), "+f"(sum[43]), "+f"(sum[44]), "+f"(sum[45]), "+f"(sum[46]),
            "+f"(sum[47]), "+f"(sum[48]), "+f"(sum[49]), "+f"(sum[50]), "+f"(sum[51]),
            "+f"(sum[52]), "+f"(sum[53]), "+f"(sum[54]), "+f"(sum[55]), "+f"(sum[56]),
            "+f"(sum[57]), "+f"(sum[58]), "+f"(sum[59]), "+f"(sum[60]), "+f"(sum[61]),
            "+f"(sum[62]), "+f"(sum[63])
          : "l"(describe(&sa[threadIdx.x / 128 * 64][k])), "l"(describe(&sb[0][k])));
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
    __syncthreads();
  }
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int e = 0; e < 64; e += 2)
    *(float2*)&c[(blockIdx.y * 128 + threadIdx.x / 32 * 16 + lane / 4 + 4 * (e & 2)) * n +
                 blockIdx.x * 128 + e / 4 * 8 + lane % 4 * 2] = {sum[e], sum[e + 1]};
#endif
}

int main(int argc, char** argv) { runGemm(gemm, argc, argv); }
