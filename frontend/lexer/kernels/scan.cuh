#pragma once

// Prefix scans over any associative operation, at the levels of a warp, a block and an array. An
// `Op` has a type `Value` and the functions `identity()` and `combine(earlier, later)`. It need not
// be commutative, which matters for composing functions.
//
// An array is scanned by the scan-then-propagate method, so no block ever waits for another. Every
// lane of a warp reaches every shuffle, as Pascal requires.

#include <cstdint>

#include "frontend/lexer/kernels/arguments.h"

#ifndef HEDDLE_KERNEL
#define HEDDLE_KERNEL extern "C" __global__ __launch_bounds__(1024) void
#endif

namespace heddle::frontend {

// The last symbol stands for whatever lies outside the text.
__device__ inline uint32_t edgeSymbolOf(const DeviceTransducer& machine) {
  return machine.symbols - 1;
}

inline constexpr uint32_t kAllLanes = 0xffffffff;

__device__ inline uint32_t threadIndex() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline uint32_t laneIndex() { return threadIdx.x % kWarpLanes; }

// Returns the position of the highest bit that is set, or 0xffffffff if there is none.
__device__ inline uint32_t highestBit(uint32_t bits) {
  uint32_t bit;
  asm("bfind.u32 %0, %1;" : "=r"(bit) : "r"(bits));
  return bit;
}

// A warp shuffle for a value of any number of words. `lane` is taken modulo 32.
template <class Value>
__device__ Value fromLane(Value value, uint32_t lane) {
  auto* words = reinterpret_cast<uint32_t*>(&value);
  for (uint32_t i = 0; i < sizeof(Value) / 4; ++i)
    words[i] = __shfl_sync(kAllLanes, words[i], lane);
  return value;
}

// An inclusive scan over a warp, by the Kogge-Stone (or Hillis-Steele) method. In each of five
// rounds, a lane doubles the number of lanes that its value covers:
//
//   lane         0   1    2     3      4
//   at first     a   b    c     d      e
//   distance 1   a   ab   bc    cd     de
//   distance 2   a   ab   abc   abcd   bcde
template <class Op>
__device__ typename Op::Value scanWarp(typename Op::Value value) {
#pragma unroll
  for (uint32_t distance = 1; distance < kWarpLanes; distance *= 2) {
    const auto earlier = fromLane(value, laneIndex() - distance);
    if (laneIndex() >= distance) value = Op::combine(earlier, value);
  }
  return value;
}

// An exclusive scan over a block, which also stores the block's total. Each warp scans its own
// values, and warp 0 scans the warps' totals. A thread's result then combines the warps before its
// own with the lanes before its own. All threads of the block must call it.
template <class Op>
__device__ typename Op::Value scanBlock(typename Op::Value value, typename Op::Value* total) {
  __shared__ typename Op::Value ofWarps[kWarpLanes];
  const uint32_t warp = threadIdx.x / kWarpLanes;
  const auto throughMe = scanWarp<Op>(value);
  if (laneIndex() == kWarpLanes - 1) ofWarps[warp] = throughMe;
  __syncthreads();
  if (warp == 0) {
    const bool present = laneIndex() < blockDim.x / kWarpLanes;
    ofWarps[laneIndex()] = scanWarp<Op>(present ? ofWarps[laneIndex()] : Op::identity());
    if (laneIndex() == kWarpLanes - 1) *total = ofWarps[laneIndex()];
  }
  __syncthreads();
  const auto beforeMe = fromLane(throughMe, laneIndex() - 1);
  return Op::combine(warp == 0 ? Op::identity() : ofWarps[warp - 1],
                     laneIndex() == 0 ? Op::identity() : beforeMe);
}

// The first step in scanning an array. Each block makes an exclusive scan of its own tile in place,
// and stores the tile's total. A thread combines a few consecutive values serially, so that the
// scan over the block is paid once for all of them.
template <class Op>
__device__ void scanTile(const ScanArguments& arguments) {
  using Value = typename Op::Value;
  auto* values = static_cast<Value*>(arguments.values);
  const uint32_t first = threadIndex() * kScanValuesPerThread;
  Value mine[kScanValuesPerThread];
  Value sum = Op::identity();
  for (uint32_t i = 0; i < kScanValuesPerThread; ++i) {
    mine[i] = first + i < arguments.count ? values[first + i] : Op::identity();
  }
  for (const Value& value : mine) sum = Op::combine(sum, value);
  sum = scanBlock<Op>(sum, static_cast<Value*>(arguments.blockTotals) + blockIdx.x);
  for (uint32_t i = 0; i < kScanValuesPerThread; ++i) {
    if (first + i < arguments.count) values[first + i] = sum;
    sum = Op::combine(sum, mine[i]);
  }
}

// The last step, for an array of several tiles. The tiles' totals have by now been scanned in turn,
// and each block combines the total of the earlier tiles into its values.
template <class Op>
__device__ void carryIntoTile(const ScanArguments& arguments) {
  using Value = typename Op::Value;
  auto* values = static_cast<Value*>(arguments.values);
  const Value earlier = static_cast<Value*>(arguments.blockTotals)[blockIdx.x];
  for (uint32_t i = 0; i < kScanValuesPerThread; ++i) {
    const uint32_t index = (blockIdx.x * kScanValuesPerThread + i) * blockDim.x + threadIdx.x;
    if (index < arguments.count) values[index] = Op::combine(earlier, values[index]);
  }
}

}  // namespace heddle::frontend
