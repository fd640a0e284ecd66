// Each thread interprets its own random byte code: heavy divergence. Usage: divergent [threads]
#include "common.cuh"

__host__ __device__ inline uint32_t interpret(uint32_t seed) {
  uint32_t a = mix(seed), b = seed, state = mix(seed + 1);
  for (int left = 16 + state % 48; left > 0; --left) {
    state = state * 1664525u + 1013904223u;
    switch (state >> 29) {
      case 0:
        a += b * 3;
        b ^= a >> 3;
        break;
      case 1:
        for (uint32_t k = state >> 8 & 3; k > 0; --k) a = mix(a);
        break;
      case 2:
        b = (b << 5 | b >> 27) + a;
        break;
      case 3:
        while (a & 1) a >>= 1;
        a += b;
        break;
      case 4:
        a = a / (b % 97 + 1) + state;
        break;
      case 5:
        b = mix(a ^ b);
        a -= 11;
        break;
      case 6:
        if (a > b)
          a = mix(a - b);
        else
          b = b * b + a;
        break;
      default:
        a ^= state;
        b += 5;
    }
  }
  return a ^ b;
}

__global__ void run(int n, uint32_t* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = interpret(i);
}

int main(int argc, char** argv) {
  const int n = sizeArgument(argc, argv, 1 << 16);
  uint32_t* out = zeros<uint32_t>(n);
  run<<<(n + 127) / 128, 128>>>(n, out);
  const auto got = download(out, n);
  for (int i = 0; i < n; i += 61) expect(got[i] == interpret(i), "a result is wrong");
  std::puts("PASS");
}
