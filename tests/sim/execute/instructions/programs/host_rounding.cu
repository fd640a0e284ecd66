// A host that rounds upward and flushes subnormal numbers changes nothing on the device, and
// keeps its own modes. It is built with -ffast-math.
#include <cfenv>

#include "expect.h"

constexpr int kCount = 8;

// Both from memory and from constants, which the decoder may fold.
__device__ void compute(unsigned* out, float one, float least, double third) {
  out[0] = __float_as_uint(__fadd_rn(one, 0x1p-30f));
  out[1] = __float_as_uint(__fadd_rn(least, least));
  out[2] = __float_as_uint(__fmul_rn(one * 0x1p-126f, 0.5f));
  out[3] = __float_as_uint(__fadd_rd(one, -0x1p-30f));
  out[4] = __float_as_uint(__fadd_rn(one, 0x1p-30f * one));
  out[5] = __float2int_rn(2.5f * one);
  out[6] = __double2loint(__ddiv_rn(one, 3 * one));
  out[7] = __float_as_uint(__double2float_rn(-third));
}

__global__ void computeTwice(unsigned* out, const unsigned* in) {
  compute(out, __uint_as_float(in[0]), __uint_as_float(in[1]), __hiloint2double(in[2], in[3]));
  compute(out + kCount, 1, 0x1p-149f, 1 / 3.0);
  atomicAdd(reinterpret_cast<float*>(out + 2 * kCount), 0x1p-30f);
}

bool hostFlushes() {
  volatile float least = 0x1p-126f;
  volatile float half = least * 0.5f;
  return half == 0;
}

int main() {
  std::fesetround(FE_UPWARD);
  expectEqual("the host flushes at first", 0, hostFlushes(), true);
  unsigned* out = managed<unsigned>(2 * kCount + 1);
  out[2 * kCount] = 0x3f800000;
  computeTwice<<<1, 1>>>(out, upload<unsigned>({0x3f800000, 1, 0x3fd55555, 0x55555555}));
  finishKernel();
  const unsigned expected[kCount] = {0x3f800000, 2, 0x00400000, 0x3f7fffff,
                                     0x3f800000, 2, 0x55555555, 0xbeaaaaab};
  for (int i = 0; i <= 2 * kCount; ++i) expectEqual("result", i, out[i], expected[i % kCount]);

  volatile float one = 1;
  volatile float sum = one + 0x1p-30f;
  expectEqual("the host still rounds upward", 0, sum > 1, true);
  expectEqual("the host still flushes", 0, hostFlushes(), true);
  return verdict();
}
