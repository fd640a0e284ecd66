#pragma once

#include <bit>

#include "sim/execute/instructions/host_vectors.h"

namespace heddle::sim {

// Sorts a warp's lanes into groups that agree in some keys, such as their lines or their banks. It
// is tuned for the host, which splits all the groups at once by each bit of a key in turn.
template <class Lanes>
struct LaneGroups {
  // At first, each aligned run of `width` lanes is a group.
  explicit LaneGroups(LaneMask active, unsigned width = kWarpSize) : lanes(active) {
    Lanes::expand(peers, lanes);
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      peers[lane] &= lanes & kAllLanes >> (kWarpSize - width) << (lane & -width);
  }

  // Parts the lanes whose keys differ in a bit from `firstBit` up to, but not including, `endBit`.
  void split(const Row& keys, unsigned firstBit, unsigned endBit) {
    using Ops = HostOps<Lanes>;
    using Words = typename Ops::Words;
    if (firstBit >= endBit) return;
    Words own[Ops::kParts];
    Row shifted;
#pragma GCC unroll 8
    for (unsigned part = 0; part < Ops::kParts; ++part) {
      own[part] = loadVector<Words>(&peers, part);
      storeVector(&shifted, part, loadVector<Words>(&keys, part) << (32 - endBit));
    }
    // Each trip has the next bit at the top. A lane keeps the peers that are in `ones` if it is
    // there itself, and otherwise those that are not.
    for (unsigned bit = endBit; bit > firstBit; --bit) {
      const LaneMask ones = Lanes::signs(shifted);
#pragma GCC unroll 8
      for (unsigned part = 0; part < Ops::kParts; ++part) {
        const auto key = loadVector<Words>(&shifted, part);
        own[part] &= ~(Words(typename Ops::Integers(key) >> 31) ^ ones);
        storeVector(&shifted, part, key + key);
      }
    }
#pragma GCC unroll 8
    for (unsigned part = 0; part < Ops::kParts; ++part) storeVector(&peers, part, own[part]);
  }

  // Returns the lowest lane of each group.
  LaneMask leaders() const {
    Row leads;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      leads[lane] = (peers[lane] & kLanesBelow[lane]) == 0 ? kAllLanes : 0;
    return Lanes::signs(leads) & lanes;
  }

  // Gives each lane the number of its peers that are in maskOf(lane).
  template <class MaskOf>
  void count(Row& counts, MaskOf maskOf) const {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      // This adds the bits in pairs, then in fours, and so on, as few vector units can count them.
      uint32_t sums = peers[lane] & maskOf(lane);
      sums = (sums & 0x55555555) + (sums >> 1 & 0x55555555);
      sums = (sums & 0x33333333) + (sums >> 2 & 0x33333333);
      sums = (sums + (sums >> 4)) & 0x0f0f0f0f;
      sums += sums >> 8;
      counts[lane] = (sums + (sums >> 16)) & 0x3f;
    }
  }

  static constexpr Row kLanesBelow = [] {
    Row masks{};
    for (unsigned lane = 0; lane < kWarpSize; ++lane) masks.lane[lane] = (1U << lane) - 1;
    return masks;
  }();

  Row peers;  // This has each lane's group, or 0 for a lane that is not active.
  LaneMask lanes;
};

}  // namespace heddle::sim
