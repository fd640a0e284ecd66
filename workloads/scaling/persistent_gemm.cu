// C = A B for n by n halves, with B stored by columns, in the manner of a library's kernel for
// Hopper. Each SM keeps one block, which takes tiles of 128 by 256 in turn. One warp feeds a ring
// of stages with TMA, and two warpgroups drain it with wgmma. Usage: persistent_gemm [n]
#include "../regression/hopper.cuh"
#include "../regression/product.cuh"

constexpr int kPanels = 2;  // A tile of C is this many of kTile by kTile wide.
constexpr int kStages = 4;
constexpr int kConsumerWarps = 8;
constexpr int kThreads = (kConsumerWarps + 1) * 32;

struct Stage {
  half a[kTile][kDepth];
  half b[kPanels][kTile][kDepth];
};

struct Ring {
  Stage stages[kStages];
  Barrier filled[kStages];
  Barrier drained[kStages];
};

// Calls visit(row, column) for the corner of each of the block's tiles.
template <class Visit>
__device__ void forEachTile(int n, Visit visit) {
  const int across = n / (kPanels * kTile);
  for (int tile = blockIdx.x; tile < n / kTile * across; tile += gridDim.x)
    visit(tile / across * kTile, tile % across * kPanels * kTile);
}

__device__ void produce(Ring& ring, int n, const CUtensorMap& a, const CUtensorMap& b) {
  int step = 0;
  forEachTile(n, [&](int row, int column) {
    for (int k = 0; k < n; k += kDepth, ++step) {
      const int slot = step % kStages;
      if (step >= kStages) ring.drained[slot].await(step / kStages - 1);
      ring.filled[slot].arriveExpecting(sizeof(Stage));
      fetch(ring.stages[slot].a, a, k, row, ring.filled[slot]);
      for (int panel = 0; panel < kPanels; ++panel)
        fetch(ring.stages[slot].b[panel], b, k, column + panel * kTile, ring.filled[slot]);
    }
  });
}

__device__ void consume(Ring& ring, int n, float* c) {
  const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  int step = 0;
  const auto releaseLastStage = [&] {
    if (lane == 0) ring.drained[(step - 1) % kStages].arrive();
  };
  forEachTile(n, [&](int row, int column) {
    float panels[kPanels][64];
    for (int first = 0; first < n; first += kDepth, ++step) {
      const Stage& stage = ring.stages[step % kStages];
      ring.filled[step % kStages].await(step / kStages);
      asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
      for (int k = 0; k < kDepth; k += 16) {
#pragma unroll
        for (int panel = 0; panel < kPanels; ++panel)
          multiplyAdd(panels[panel], &stage.a[warp / 4 * 64][k], &stage.b[panel][0][k],
                      first + k > 0);
      }
      // This step's products stay in flight, and the stage of the one before goes back.
      asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::
                       : "memory");
      if (first > 0) releaseLastStage();
    }
#pragma unroll
    for (float(&sums)[64] : panels)
      asm volatile("wgmma.wait_group.sync.aligned 0;" : ALL_SUMS::"memory");
    releaseLastStage();
    float* own = c + (row + warp * 16 + lane / 4) * n + column + lane % 4 * 2;
#pragma unroll
    for (int panel = 0; panel < kPanels; ++panel) storeSums(panels[panel], n, own + panel * kTile);
  });
}

__global__ void __launch_bounds__(kThreads, 1)
    persistentGemm(int n, const __grid_constant__ CUtensorMap a,
                   const __grid_constant__ CUtensorMap b, float* c) {
  extern __shared__ char memory[];
  Ring& ring = *reinterpret_cast<Ring*>(memory + -sharedAddress(memory) % kSwizzleAlignment);
  if (threadIdx.x == 0) {
    for (Barrier& barrier : ring.filled) barrier.init(1);
    for (Barrier& barrier : ring.drained) barrier.init(kConsumerWarps);
    asm volatile("fence.proxy.async;" ::: "memory");
  }
  __syncthreads();
  if (threadIdx.x / 32 < kConsumerWarps) {
    consume(ring, n, c);
  } else if (threadIdx.x % 32 == 0) {
    produce(ring, n, a, b);
  }
}

int main(int argc, char** argv) {
  const int n = sizeArgument(argc, argv, {.usual = 4096, .step = kPanels * kTile, .most = 16384});
  Random random(15);
  const auto a = random.integers<half>(n * n, -4, 4);
  const auto b = random.integers<half>(n * n, -4, 4);

  const DeviceArray<half> deviceA(a), deviceB(b);
  const DeviceArray<float> c(n * n);
  int sms = 0;
  check(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  constexpr int kSharedBytes = sizeof(Ring) + kSwizzleAlignment;
  check(cudaFuncSetAttribute(persistentGemm, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             kSharedBytes));
  persistentGemm<<<sms, kThreads, kSharedBytes>>>(n, mapTiles(n, deviceA), mapTiles(n, deviceB), c);
  expectProduct(n, a, b, LayoutOfB::Columns, c.download());
  return pass();
}
