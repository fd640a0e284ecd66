// One thread chases pointers, as in a latency microbenchmark. Usage: chase [hops]
#include "common.cuh"

constexpr uint32_t kNodes = 1 << 21;
__global__ void chase(int hops, const uint32_t* next, uint32_t* out) {
  uint32_t at = 0;
  for (int i = 0; i < hops; ++i) at = next[at];
  *out = at;
}

int main(int argc, char** argv) {
  const int n = sizeArgument(argc, argv, 300000);
  std::vector<uint32_t> next(kNodes);
  for (uint32_t i = 0; i < kNodes; ++i) next[i] = (i * 1664525u + 1013904223u) % kNodes;
  uint32_t* out = zeros<uint32_t>(1);
  chase<<<1, 1>>>(n, upload(next), out);
  uint32_t at = 0;
  for (int i = 0; i < n; ++i) at = (at * 1664525u + 1013904223u) % kNodes;
  expect(download(out, 1)[0] == at, "a result is wrong");
  std::puts("PASS");
}
