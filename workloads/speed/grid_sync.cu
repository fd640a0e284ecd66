// A persistent kernel with a grid-wide barrier each step. Usage: grid_sync [steps]
#include <cooperative_groups.h>

#include "common.cuh"

__global__ void rotate(int steps, uint32_t* a, uint32_t* b) {
  const auto grid = cooperative_groups::this_grid();
  const uint32_t i = grid.thread_rank(), from = (i + 128) % grid.size();
  a[i] = i;
  grid.sync();
  for (int s = 0; s < steps; ++s) {
    (s & 1 ? a : b)[i] = (s & 1 ? b : a)[from] + 1;
    grid.sync();
  }
}

int main(int argc, char** argv) {
  const int n = sizeArgument(argc, argv, 400);
  constexpr uint32_t kThreads = 132 * 128;
  uint32_t *a = zeros<uint32_t>(kThreads), *b = zeros<uint32_t>(kThreads);
  int steps = n;
  void* arguments[] = {&steps, &a, &b};
  check(cudaLaunchCooperativeKernel((void*)rotate, 132, 128, arguments));
  const auto got = download(n & 1 ? b : a, kThreads);
  for (uint32_t i = 0; i < kThreads; ++i)
    expect(got[i] == (i + 128ull * n) % kThreads + n, "a result is wrong");
  std::puts("PASS");
}
