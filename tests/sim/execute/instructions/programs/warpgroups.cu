// wgmma.mma_async: types, swizzles, transposes, negation and sparsity.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <cstdint>
#include <cstring>

#include "expect.h"

constexpr int kM = 64;
constexpr int kN = 32;
constexpr int kThreads = 128;
constexpr int kMatrixBytes = 16384;

struct Operands {
  uint8_t shared[2 * kMatrixBytes];
  uint64_t descriptors[2];
  uint32_t a[kThreads][4];
  uint32_t metadata[kThreads];
  uint32_t sums[kThreads][16];
  int accumulates;
};

#define SUMS "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15}"
#define HALF_SUMS "{%0, %1, %2, %3, %4, %5, %6, %7}"
#define SHARED_A ", %16, %17"
#define HELD_A ", {%18, %19, %20, %21}, %17"
#define METADATA ", %22"
#define KERNEL(name, text)                                                                        \
  __global__ void name(Operands* operands) {                                                      \
    __shared__ __align__(1024) uint4 shared[2 * kMatrixBytes / 16];                               \
    const auto* image = reinterpret_cast<const uint4*>(operands->shared);                         \
    for (int i = threadIdx.x; i < 2 * kMatrixBytes / 16; i += kThreads) shared[i] = image[i];     \
    asm volatile("fence.proxy.async;" ::: "memory");                                              \
    __syncthreads();                                                                              \
    const uint64_t base = __cvta_generic_to_shared(shared) >> 4;                                  \
    const uint32_t* a = operands->a[threadIdx.x];                                                 \
    uint32_t* d = operands->sums[threadIdx.x];                                                    \
    asm volatile(                                                                                 \
        "{ .reg .pred p; setp.ne.b32 p, %23, 0; wgmma.fence.sync.aligned;"                        \
        "wgmma.mma_async" text                                                                    \
        "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; }"                   \
        : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]), "+r"(d[4]), "+r"(d[5]), "+r"(d[6]),     \
          "+r"(d[7]), "+r"(d[8]), "+r"(d[9]), "+r"(d[10]), "+r"(d[11]), "+r"(d[12]), "+r"(d[13]), \
          "+r"(d[14]), "+r"(d[15])                                                                \
        : "l"(operands->descriptors[0] + base), "l"(operands->descriptors[1] + base), "r"(a[0]),  \
          "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(operands->metadata[threadIdx.x]),                  \
          "r"(operands->accumulates)                                                              \
        : "memory");                                                                              \
  }

KERNEL(halves, ".sync.aligned.m64n32k16.f32.f16.f16 " SUMS SHARED_A ", p, 1, 1, 0, 0")
KERNEL(halvesAcross, ".sync.aligned.m64n32k16.f32.f16.f16 " SUMS SHARED_A ", p, -1, -1, 1, 1")
KERNEL(intoHalves, ".sync.aligned.m64n32k16.f16.f16.f16 " HALF_SUMS SHARED_A ", p, 1, 1, 1, 0")
KERNEL(bfloats, ".sync.aligned.m64n32k16.f32.bf16.bf16 " SUMS HELD_A ", p, 1, -1, 1")
KERNEL(tf32s, ".sync.aligned.m64n32k8.f32.tf32.tf32 " SUMS SHARED_A ", p, -1, 1")
KERNEL(fp8s, ".sync.aligned.m64n32k32.f32.e4m3.e4m3 " SUMS HELD_A ", p, -1, 1")
KERNEL(bytes, ".sync.aligned.m64n32k32.s32.s8.s8 " SUMS SHARED_A ", p")
KERNEL(sparseHalves,
       ".sp.sync.aligned.m64n32k32.f32.f16.f16 " SUMS SHARED_A METADATA ", 1, p, 1, 1, 0, 1")
KERNEL(sparseBytes, ".sp.sync.aligned.m64n32k64.s32.s8.s8 " SUMS HELD_A METADATA ", 0, p")

struct Form {
  const char* name;
  void (*kernel)(Operands*);
  bool aAcross = false;
  bool bAcross = false;
  int sign = 1;
  bool sparse = false;
  int selector = 0;
};

// Places an element by the manual's canonical layouts. `width` is the swizzle's, and 16 for none.
struct Layout {
  int start;
  int width;
  bool across;
  static constexpr int kLeading = 4096;
  static constexpr int kStride = 1024;

  // Without a swizzle, a K-major matrix has its blocks closer, so that 64 rows fit.
  int stride() const { return width == 16 ? 256 : kStride; }
  uint64_t descriptor() const {
    const uint64_t mode = width == 16 ? 0 : (width == 128 ? 1 : (width == 64 ? 2 : 3));
    return start >> 4 | kLeading >> 4 << 16 | uint64_t(stride() >> 4) << 32 | mode << 62;
  }
  int addressOf(int line, int k, int size) const {
    int offset;
    if (!across) {
      const int along = width == 16 ? k * size / 16 * kLeading + k * size % 16 : k * size;
      offset = line % 8 * width + line / 8 * stride() + along;
    } else if (width == 16) {
      offset = line % 8 * size + line / 8 * stride() + k % 8 * 16 + k / 8 * kLeading;
    } else {
      offset =
          line * size % width + line * size / width * kLeading + k % 8 * width + k / 8 * stride();
    }
    const int address = start + offset;
    return address ^ (address >> 7 & (width / 16 - 1)) << 4;
  }
};

template <class In, class Sum>
void check(const Form& form, int width, bool accumulates) {
  constexpr int kSize = sizeof(In);
  constexpr int kStored = 32 / kSize;
  const int depth = form.sparse ? 2 * kStored : kStored;
  Operands& operands = *managed<Operands>(1);
  // Moving along K inside a swizzled row is how programs step through a tile.
  const Layout aLayout{width == 128 && !form.aAcross ? 64 : 0, width, form.aAcross};
  const Layout bLayout{kMatrixBytes, width, form.bAcross};
  operands.descriptors[0] = aLayout.descriptor();
  operands.descriptors[1] = bLayout.descriptor();
  operands.accumulates = accumulates;

  int b[kN][64];
  for (int column = 0; column < kN; ++column) {
    for (int k = 0; k < depth; ++k) {
      const In value = In(float(b[column][k] = smallNumber()));
      std::memcpy(&operands.shared[bLayout.addressOf(column, k, kSize)], &value, kSize);
    }
  }
  int a[kM][64] = {};
  for (int row = 0; row < kM; ++row) {
    const int firstThread = row / 16 * 32 + row % 8 * 4;
    const int lower = row / 8 % 2;
    for (int i = 0; i < kStored; ++i) {
      int k = i;
      if (form.sparse) {
        const int place = i % 2 * 2 + std::rand() % 2;
        k = i / 2 * 4 + place;
        const int thread = kSize == 2 ? 2 * form.selector + i / 8 : i / 16 * 2 + lower;
        operands.metadata[firstThread + thread] |= place
                                                   << 2 * (kSize == 2 ? lower * 8 + i % 8 : i % 16);
      }
      const In value = In(float(a[row][k] = smallNumber()));
      const int byte = i * kSize;
      std::memcpy(&operands.shared[aLayout.addressOf(row, i, kSize)], &value, kSize);
      std::memcpy(
          reinterpret_cast<char*>(&operands.a[firstThread + byte / 4 % 4][byte / 16 * 2 + lower]) +
              byte % 4,
          &value, kSize);
    }
  }
  const auto sumAt = [&](int row, int column) {
    auto* held =
        reinterpret_cast<char*>(operands.sums[row / 16 * 32 + row % 8 * 4 + column % 8 / 2]);
    return held + (column / 8 * 4 + row / 8 % 2 * 2 + column % 2) * sizeof(Sum);
  };
  for (int i = 0; i < kM * kN; ++i) {
    const Sum value = Sum(float(i % 7));
    std::memcpy(sumAt(i / kN, i % kN), &value, sizeof value);
  }

  form.kernel<<<1, kThreads>>>(&operands);
  finishKernel();
  for (int i = 0; i < kM * kN; ++i) {
    int expected = accumulates ? i % 7 : 0;
    for (int k = 0; k < depth; ++k) expected += form.sign * a[i / kN][k] * b[i % kN][k];
    Sum got;
    std::memcpy(&got, sumAt(i / kN, i % kN), sizeof got);
    expectEqual(form.name, width, float(got), expected);
  }
}

int main() {
  for (const int width : {16, 32, 64, 128}) {
    const bool accumulates = width != 64;
    check<half, float>({"f16", halves}, width, accumulates);
    check<half, float>({"f16 transposed", halvesAcross, true, true}, width, accumulates);
    check<half, half>({"f16 into f16", intoHalves, true}, width, accumulates);
    check<__nv_bfloat16, float>({"bf16", bfloats, false, true, -1}, width, accumulates);
    check<float, float>({"tf32", tf32s, false, false, -1}, width, accumulates);
    check<__nv_fp8_e4m3, float>({"e4m3", fp8s, false, false, -1}, width, accumulates);
    check<int8_t, int>({"s8", bytes}, width, accumulates);
    check<half, float>({"sparse f16", sparseHalves, false, true, 1, true, 1}, width, accumulates);
    if (width != 32)
      check<int8_t, int>({"sparse s8", sparseBytes, false, false, 1, true}, width, accumulates);
  }
  return verdict();
}
