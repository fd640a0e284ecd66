#include "sim/execute/instructions/memory/coalescing.h"

#include "sim/execute/instructions/memory/lane_groups.h"

namespace heddle::sim {
namespace {

// Local memory's physical addresses start far from any allocation's. Each thread has room there for
// its frame and for this many bytes of spills.
constexpr uint64_t kLocalBase = uint64_t{1} << 46;
constexpr uint64_t kSpillBytes = 2048;
constexpr uint64_t kWarpSlots = kMaxSubCores * kMaxWarpsPerSubCore;

constexpr unsigned kWordBits = 2;
constexpr unsigned kSectorBits = std::countr_zero(kSectorBytes);
constexpr unsigned kLineBits = std::countr_zero(kLineBytes);

const VectorLevel kHostLevel = hostVectorLevel();

// Returns the most of the `counted` lanes that meet at a bank, summed over each run of `width`
// lanes.
template <class Lanes>
uint32_t sumOfDeepest(const LaneGroups<Lanes>& banks, LaneMask counted, unsigned width) {
  Row depths;
  banks.count(depths, [&](unsigned /*lane*/) { return counted; });
  const auto deepestOf = [&](unsigned first, unsigned count) {
    uint32_t deepest = 0;
    for (unsigned lane = first; lane < first + count; ++lane)
      deepest = std::max(deepest, depths[lane]);
    return deepest;
  };
  if (width == kWarpSize) return deepestOf(0, kWarpSize);
  uint32_t sum = 0;
  for (unsigned first = 0; first < kWarpSize; first += width) sum += deepestOf(first, width);
  return sum;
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

struct BankPasses {
  template <class Lanes>
  static uint32_t run(const Spread* spread, unsigned banks) {
    // A unit is what one lane accesses, and is at least a word.
    const unsigned unitBits = std::countr_zero(std::max(spread->bytes, 4U));
    const unsigned wordsBits = unitBits - kWordBits;
    const uint32_t inWord = spread->place.address % 4;
    Row units;
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      units[lane] = (spread->offsets[lane] + inWord) >> unitBits;
    // Wide accesses go half or a quarter of a warp at a time, or twice that if lanes pair up.
    const bool isPaired = wordsBits != 0 && (pairsUp<1>(*spread) || pairsUp<2>(*spread));
    const unsigned width = kWarpSize >> wordsBits << (isPaired ? 1 : 0);
    const unsigned bankBits = std::countr_zero(std::max(banks >> wordsBits, 1U));

    LaneGroups<Lanes> atBanks(spread->lanes, width);
    const uint32_t leastPasses = std::popcount(atBanks.leaders());
    atBanks.split(units, 0, bankBits);
    const LaneMask firstAtBanks = atBanks.leaders();
    if (firstAtBanks == spread->lanes) return leastPasses;
    LaneGroups<Lanes> atUnits = atBanks;
    atUnits.split(units, bankBits, std::bit_width((spread->highest + inWord) >> unitBits));
    const LaneMask firstAtUnits = atUnits.leaders();
    return firstAtUnits == firstAtBanks ? leastPasses : sumOfDeepest(atBanks, firstAtUnits, width);
  }
};

struct AtomicBankPasses {
  template <class Lanes>
  static uint32_t run(const Spread* spread, unsigned banks) {
    Row offsets;
    findOffsetsInLines(offsets, *spread);
    LaneGroups<Lanes> atBanks(spread->lanes);
    atBanks.split(offsets, kWordBits, kWordBits + std::countr_zero(banks));
    return sumOfDeepest(atBanks, spread->lanes, kWarpSize);
  }
};

struct ScatteredLines {
  template <class Lanes>
  static void run(std::vector<LineAccess>* lines, const Spread* spread, AccessKind kind,
                  bool isLocal, LineIndices* indices) {
    // Lines count from that of the place. The sum is split so that it cannot overflow.
    const uint32_t inLine = spread->place.address % kLineBytes;
    const auto lineOf = [&](uint32_t offset) {
      return offset / kLineBytes + (offset % kLineBytes + inLine) / kLineBytes;
    };
    Row numbers;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) numbers[lane] = lineOf(spread->offsets[lane]);
    LaneGroups<Lanes> groups(spread->lanes);
    groups.split(numbers, 0, std::bit_width(lineOf(spread->highest)));
    Lanes::copy(indices->peers, groups.peers);

    const auto lanesWithBit = [&](unsigned bit) {
      Row shifted;
      for (unsigned lane = 0; lane < kWarpSize; ++lane)
        shifted[lane] = (spread->offsets[lane] + inLine) << (31 - bit);
      return Lanes::signs(shifted);
    };
    const LaneMask odd = lanesWithBit(kSectorBits);
    const LaneMask upper = lanesWithBit(kSectorBits + 1);
    Row sectors;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const auto any = [&](LaneMask lanes) { return std::min(groups.peers[lane] & lanes, 1U); };
      sectors[lane] = any(~upper & ~odd) | any(~upper & odd) << 1 | any(upper & ~odd) << 2 |
                      any(upper & odd) << 3;
    }

    const LaneMask leaders = groups.leaders();
    const uint64_t firstLine = spread->place.address / kLineBytes;
    uint8_t index = 0;
    forEachLane(leaders, [&](unsigned lane) {
      LineAccess& line = lines->emplace_back();
      line.line = firstLine + numbers[lane];
      line.sectors = sectors[lane];
      line.kind = kind;
      line.isLocal = isLocal;
      indices->lanesOfLine[index] = groups.peers[lane];
      indices->lineOfLeader[lane] = index++;
    });
  }
};

struct AtomicPasses {
  template <class Lanes>
  static void run(std::span<LineAccess> lines, const Spread* spread, const LineIndices* indices) {
    Row offsets;
    findOffsetsInLines(offsets, *spread);
    LaneGroups<Lanes> passes(spread->lanes);
    Lanes::copy(passes.peers, indices->peers);
    passes.split(offsets, kSectorBits, kLineBits);
    LaneGroups<Lanes> words = passes;
    words.split(offsets, kWordBits, kSectorBits);
    // A sector's first pass serves the first lane at each word, its second the second, and so on.
    Row turns;
    words.count(turns, [](unsigned lane) { return LaneGroups<Lanes>::kLanesBelow[lane]; });
    passes.split(turns, 0, std::countr_zero(kWarpSize));
    const LaneMask leaders = passes.leaders();
    for (size_t i = 0; i < lines.size(); ++i)
      lines[i].atomicPasses = std::popcount(leaders & indices->lanesOfLine[i]);
  }
};

}  // namespace

uint32_t scatteredBankPasses(const Spread& spread, unsigned banks) {
  return callAt<BankPasses>(kHostLevel, &spread, banks);
}

uint32_t atomicBankPasses(const Spread& spread, unsigned banks) {
  return callAt<AtomicBankPasses>(kHostLevel, &spread, banks);
}

void chargeScattered(TimingRequest& request, const Spread& spread, AccessKind kind, bool isLocal,
                     LineIndices& indices) {
  callAt<ScatteredLines>(kHostLevel, &request.lines, &spread, kind, isLocal, &indices);
}

void countAtomicPasses(std::span<LineAccess> lines, const Spread& spread,
                       const LineIndices& indices) {
  callAt<AtomicPasses>(kHostLevel, lines, &spread, &indices);
}

void chargeLocal(Warp& warp, const Spread& spread, LineAccess::Kind kind) {
  TimingRequest& request = warp.processor->request;
  const uint64_t warpBytes = (warp.block->grid->localBytes / 4 * 4 + 4 + kSpillBytes) * kWarpSize;
  const uint64_t base = kLocalBase + (warp.block->smIndex * kWarpSlots + warp.slot) * warpBytes;
  Spread word;
  word.lanes = spread.lanes;
  word.bytes = 4;
  word.highest = (spread.place.address + spread.highest) / 4 * kLineBytes + kLineBytes - 4;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    word.offsets[lane] = (spread.place.address + spread.offsets[lane]) / 4 * kLineBytes + lane * 4;
  }
  for (unsigned offset = 0; offset < spread.bytes; offset += 4) {
    word.place.address = base + offset * kWarpSize;
    if (spread.pattern == Spread::Pattern::Same && spread.lanes == kAllLanes) {
      chargeRange(request, word.place.address + word.offsets[0], kLineBytes,
                  {.kind = kind, .isLocal = true});
    } else {
      LineIndices unused;
      chargeScattered(request, word, kind, true, unused);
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
