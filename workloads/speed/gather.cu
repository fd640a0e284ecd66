// Random gather from a 64 MiB table, as in an embedding look-up. Usage: gather [threads]
#include "common.cuh"

constexpr uint32_t kWords = 1 << 24;
__global__ void gather(int n, const uint32_t* table, uint32_t* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  uint32_t sum = 0;
  for (int k = 0; k < 8; ++k) sum += table[mix(i * 8 + k) % kWords];
  out[i] = sum;
}

int main(int argc, char** argv) {
  const int n = sizeArgument(argc, argv, 1 << 18);
  std::vector<uint32_t> table(kWords);
  for (uint32_t i = 0; i < kWords; ++i) table[i] = i * 3;
  uint32_t* out = zeros<uint32_t>(n);
  gather<<<(n + 255) / 256, 256>>>(n, upload(table), out);
  const auto got = download(out, n);
  for (int i = 0; i < n; i += 37) {
    uint32_t sum = 0;
    for (int k = 0; k < 8; ++k) sum += table[mix(i * 8 + k) % kWords];
    expect(got[i] == sum, "a result is wrong");
  }
  std::puts("PASS");
}
