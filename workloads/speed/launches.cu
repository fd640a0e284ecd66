// Many tiny launches of two kernels with different shared memory. Usage: launches [count]
#include "common.cuh"

__global__ void bump(uint32_t* v) { v[blockIdx.x * blockDim.x + threadIdx.x] += 1; }
__global__ void mirror(uint32_t* v) {
  __shared__ uint32_t s[4096];
  s[threadIdx.x] = v[blockIdx.x * blockDim.x + threadIdx.x];
  __syncthreads();
  v[blockIdx.x * blockDim.x + threadIdx.x] = s[127 - threadIdx.x] + 1;
}

int main(int argc, char** argv) {
  const int n = sizeArgument(argc, argv, 5000);
  uint32_t* v = zeros<uint32_t>(512);
  for (int i = 0; i < n; ++i) {
    if (i % 2)
      mirror<<<4, 128>>>(v);
    else
      bump<<<4, 128>>>(v);
  }
  for (const uint32_t x : download(v, 512)) expect(x == n, "a result is wrong");
  std::puts("PASS");
}
