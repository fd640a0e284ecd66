// Contended atomics: tickets and float sums in 256 global bins. Usage: hot_atomics [threads]
#include "common.cuh"

__global__ void tally(int n, unsigned* counts, float* sums, unsigned* tickets) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  unsigned last = 0;
  for (int k = 0; k < 8; ++k) {
    const unsigned bin = mix(i * 8 + k) % 256;
    last = atomicAdd(&counts[bin], 1);
    atomicAdd(&sums[bin], 2.0f);
  }
  tickets[i] = last;
}

int main(int argc, char** argv) {
  const int n = sizeArgument(argc, argv, 1 << 18);
  unsigned* counts = zeros<unsigned>(256);
  float* sums = zeros<float>(256);
  tally<<<(n + 255) / 256, 256>>>(n, counts, sums, zeros<unsigned>(n));
  const auto c = download(counts, 256);
  const auto s = download(sums, 256);
  uint64_t total = 0;
  for (int b = 0; b < 256; ++b) {
    total += c[b];
    expect(s[b] == 2.0f * c[b], "a result is wrong");
  }
  expect(total == 8ull * n, "a result is wrong");
  std::puts("PASS");
}
