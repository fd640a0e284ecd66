#include "sim/execute/instructions/memory/coalescing.h"

#include "sim/model/fibonacci_hash.h"

namespace heddle::sim {
namespace {

constexpr unsigned kMaxBanks = 32;
// Local memory's physical addresses start far from any allocation's. Each thread has room there for
// its frame and for this many bytes of spills.
constexpr uint64_t kLocalBase = uint64_t{1} << 46;
constexpr uint64_t kSpillBytes = 2048;
constexpr uint64_t kWarpSlots = kMaxSubCores * kMaxWarpsPerSubCore;

// Returns the most distinct units that the lanes need from any one bank. A unit is what one lane
// accesses, and is at least a word.
uint32_t deepestBank(const Row& units, LaneMask lanes, unsigned banks, uint32_t highestUnit) {
  const unsigned shift = std::countr_zero(banks);
  std::array<uint8_t, kMaxBanks> depth{};
  // As a rule each bank has at most 64 rows in play, so one word can mark those that were seen.
  if (highestUnit >> shift < 64) {
    std::array<uint64_t, kMaxBanks> rows{};
    forEachLane(lanes, [&](unsigned lane) {
      const unsigned bank = units[lane] & (banks - 1);
      const uint64_t row = uint64_t{1} << (units[lane] >> shift);
      depth[bank] += (rows[bank] & row) == 0 ? 1 : 0;
      rows[bank] |= row;
    });
  } else {
    std::array<LaneMask, kMaxBanks> earlier{};
    forEachLane(lanes, [&](unsigned lane) {
      const unsigned bank = units[lane] & (banks - 1);
      LaneMask others = earlier[bank];
      while (others != 0 && units[firstLane(others)] != units[lane]) others &= others - 1;
      if (others != 0) return;
      earlier[bank] |= 1U << lane;
      ++depth[bank];
    });
  }
  uint8_t deepest = 0;
  for (const uint8_t count : depth) deepest = std::max(deepest, count);
  return deepest;
}

// Whether each lane has the address of the lane `kDistance` away, or one of the two is inactive.
template <unsigned kDistance>
bool pairsUp(const Spread& spread) {
  if (spread.lanes == kAllLanes) {
    uint32_t differ = 0;
    for (unsigned first = 0; first < kWarpSize; first += 2 * kDistance) {
      for (unsigned lane = first; lane < first + kDistance; ++lane)
        differ |= spread.offsets[lane] ^ spread.offsets[lane + kDistance];
    }
    return differ == 0;
  }
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const unsigned other = lane ^ kDistance;
    if ((spread.lanes >> lane & spread.lanes >> other & 1) != 0 &&
        spread.offsets[lane] != spread.offsets[other])
      return false;
  }
  return true;
}

}  // namespace

uint32_t scatteredBankPasses(const Spread& spread, unsigned banks) {
  const unsigned unitShift = std::countr_zero(std::max(spread.bytes, 4U));
  const uint32_t inWord = spread.place.address % 4;
  Row units;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    units[lane] = (spread.offsets[lane] + inWord) >> unitShift;
  const uint32_t highestUnit = (spread.highest + inWord) >> unitShift;
  if (spread.bytes <= 4) return deepestBank(units, spread.lanes, banks, highestUnit);

  // Wide accesses go half or a quarter of a warp at a time, or twice that if lanes pair up.
  const unsigned words = spread.bytes / 4;
  const unsigned groupLanes =
      kWarpSize / words * (pairsUp<1>(spread) || pairsUp<2>(spread) ? 2 : 1);
  const unsigned unitBanks = std::max(banks / words, 1U);
  uint32_t passes = 0;
  for (unsigned first = 0; first < kWarpSize; first += groupLanes) {
    const LaneMask group = spread.lanes & kAllLanes >> (kWarpSize - groupLanes) << first;
    if (group != 0)
      passes += highestUnit < unitBanks ? 1 : deepestBank(units, group, unitBanks, highestUnit);
  }
  return passes;
}

uint32_t atomicBankPasses(const Spread& spread, unsigned banks) {
  std::array<uint8_t, kMaxBanks> depth{};
  uint8_t deepest = 0;
  forEachLane(spread.lanes, [&](unsigned lane) {
    deepest =
        std::max(deepest, ++depth[(spread.place.address + spread.offsets[lane]) / 4 & (banks - 1)]);
  });
  return deepest;
}

void chargeScattered(TimingRequest& request, const Spread& spread, LineAccess access,
                     LineIndices& indices) {
  std::vector<LineAccess>& lines = request.lines;
  const size_t first = lines.size();
  // This table only saves the host a search. At a hash of the line, it has the last lane that used
  // such a line, plus one. The search is needed only if two lines collide.
  constexpr unsigned kHints = 256;
  std::array<uint8_t, kHints> hints{};
  forEachLane(spread.lanes, [&](unsigned lane) {
    const uint64_t address = spread.place.address + spread.offsets[lane];
    access.line = address / kLineBytes;
    uint8_t& hint = hints[fibonacciHash<8>(access.line)];
    size_t index = hint == 0 ? lines.size() : indices[hint - 1];
    if (hint != 0 && lines[index].line != access.line) {
      for (index = first; index < lines.size() && lines[index].line != access.line;) ++index;
    }
    if (index == lines.size()) lines.push_back(access);
    lines[index].sectors |= 1U << (address / kSectorBytes % 4);
    indices[lane] = index;
    hint = lane + 1;
  });
}

void chargeLocal(Warp& warp, const Spread& spread, LineAccess::Kind kind) {
  TimingRequest& request = warp.processor->request;
  const uint64_t warpBytes = (warp.block->grid->localBytes / 4 * 4 + 4 + kSpillBytes) * kWarpSize;
  const uint64_t base = kLocalBase + (warp.block->smIndex * kWarpSlots + warp.slot) * warpBytes;
  Spread word;
  word.lanes = spread.lanes;
  word.bytes = 4;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    word.offsets[lane] = (spread.place.address + spread.offsets[lane]) / 4 * kLineBytes + lane * 4;
  }
  for (unsigned offset = 0; offset < spread.bytes; offset += 4) {
    word.place.address = base + offset * kWarpSize;
    const LineAccess access{.kind = kind, .isLocal = true};
    if (spread.pattern == Spread::Pattern::Same && spread.lanes == kAllLanes) {
      chargeRange(request, word.place.address + word.offsets[0], kLineBytes, access);
    } else {
      LineIndices unused;
      chargeScattered(request, word, access, unused);
    }
    ++request.l1Passes;
  }
}

void chargeConstant(TimingRequest& request, const Spread& spread) {
  std::vector<uint32_t>& addresses = request.constantAddresses;
  // Parameters are a bank of their own.
  const uint32_t base =
      spread.place.address + (spread.place.space == StateSpace::Param ? kWindowBytes : 0);
  if (spread.pattern == Spread::Pattern::Same) {
    addresses.push_back(base);
    return;
  }
  forEachLane(spread.lanes, [&](unsigned lane) {
    const uint32_t address = base + spread.offsets[lane];
    if (std::ranges::find(addresses, address) == addresses.end()) addresses.push_back(address);
  });
}

}  // namespace heddle::sim
