// C = A B for n by n halves, with B stored by columns. One warp feeds a ring of stages with TMA,
// and two warpgroups drain it with wgmma. It needs sm_90a. Usage: hopper_gemm [n]
#include "hopper.cuh"
#include "product.cuh"

constexpr int kStages = 3;  // few enough for two blocks on an SM
constexpr int kConsumerWarps = 8;
constexpr int kThreads = (kConsumerWarps + 1) * 32;

struct Stage {
  half a[kTile][kDepth];
  half b[kTile][kDepth];
};

struct Ring {
  Stage stages[kStages];
  Barrier filled[kStages];
  Barrier drained[kStages];
};

__device__ void produce(Ring& ring, int steps, const CUtensorMap& a, const CUtensorMap& b) {
  for (int step = 0; step < steps; ++step) {
    const int slot = step % kStages;
    if (step >= kStages) ring.drained[slot].await(step / kStages - 1);
    ring.filled[slot].arriveExpecting(sizeof(Stage));
    fetch(ring.stages[slot].a, a, step * kDepth, blockIdx.y * kTile, ring.filled[slot]);
    fetch(ring.stages[slot].b, b, step * kDepth, blockIdx.x * kTile, ring.filled[slot]);
  }
}

__device__ void consume(Ring& ring, int steps, int n, float* c) {
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  float sums[64];
  for (int step = 0; step < steps; ++step) {
    const Stage& stage = ring.stages[step % kStages];
    ring.filled[step % kStages].await(step / kStages);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int k = 0; k < kDepth; k += 16) {
      multiplyAdd(sums, &stage.a[warp / 4 * 64][k], &stage.b[0][k], step > 0 || k > 0);
    }
    // This step's products stay in flight, and the stage of the one before goes back.
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
    if (step > 0 && lane == 0) ring.drained[(step - 1) % kStages].arrive();
  }
  asm volatile("wgmma.wait_group.sync.aligned 0;" : ALL_SUMS::"memory");

  c += (blockIdx.y * kTile + warp * 16 + lane / 4) * n + blockIdx.x * kTile + lane % 4 * 2;
  storeSums(sums, n, c);
}

__global__ void __launch_bounds__(kThreads, 2)
    hopperGemm(int n, const __grid_constant__ CUtensorMap a, const __grid_constant__ CUtensorMap b,
               float* c) {
  extern __shared__ char memory[];
  Ring& ring = *reinterpret_cast<Ring*>(memory + -sharedAddress(memory) % kSwizzleAlignment);
  if (threadIdx.x == 0) {
    for (Barrier& barrier : ring.filled) barrier.init(1);
    for (Barrier& barrier : ring.drained) barrier.init(kConsumerWarps);
    asm volatile("fence.proxy.async;" ::: "memory");
  }
  __syncthreads();
  if (threadIdx.x / 32 < kConsumerWarps) {
    consume(ring, n / kDepth, n, c);
  } else if (threadIdx.x % 32 == 0) {
    produce(ring, n / kDepth, a, b);
  }
}

int main(int argc, char** argv) {
  const int n = sizeArgument(argc, argv, {.usual = 2048, .step = kTile, .most = 16384});
  Random random(14);
  const auto a = random.integers<half>(n * n, -4, 4);
  const auto b = random.integers<half>(n * n, -4, 4);

  const DeviceArray<half> deviceA(a), deviceB(b);
  const DeviceArray<float> c(n * n);
  constexpr int kSharedBytes = sizeof(Ring) + kSwizzleAlignment;
  check(
      cudaFuncSetAttribute(hopperGemm, cudaFuncAttributeMaxDynamicSharedMemorySize, kSharedBytes));
  hopperGemm<<<dim3(n / kTile, n / kTile), kThreads, kSharedBytes>>>(n, mapTiles(n, deviceA),
                                                                     mapTiles(n, deviceB), c);
  expectProduct(n, a, b, LayoutOfB::Columns, c.download());
  return pass();
}
