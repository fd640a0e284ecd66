#pragma once

#include "sim/execute/instructions/host_vectors.h"
#include "sim/execute/instructions/memory/ranges.h"
#include "sim/execute/instructions/textures/descriptors.h"

namespace heddle::sim {

// Red, green, blue and alpha of each lane: the bits of floats, or integers.
using Texels = std::array<Row, 4>;

// Returns the lanes for which test(lane) holds.
template <class Lanes, class Test>
LaneMask lanesWhere(Test test) {
  Row passes;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) passes[lane] = maskOf(test(lane));
  return Lanes::signs(passes);
}

// Calls visit(lanes, key) for each set of lanes that have one key, in the order of their first.
template <class Lanes, class Visit>
void forEachGroup(LaneMask lanes, const Row& keys, Visit visit) {
  while (lanes != 0) {
    const uint32_t key = keys[firstLane(lanes)];
    const LaneMask group = lanesWhere<Lanes>([&](unsigned lane) { return keys[lane] == key; });
    visit(group & lanes, key);
    lanes &= ~group;
  }
}

// A texel for each lane. The slice counts on through the layers and the faces of cubes.
struct TexelIndices {
  const Row& x;
  const Row& y;
  const Row& slice;
};

// Reads the texels of one mipmap level for a warp, and charges for their sectors.
class TexelReader {
 public:
  TexelReader(Warp& warp, const Uop& uop, const TextureDescriptor& texture,
              const TextureLevel& level);

  // Fills in the channels that the texture has. Other lanes get zeros.
  template <class Lanes>
  void read(Texels& texels, LaneMask lanes, const TexelIndices& indices) const {
    if (!readTogether<Lanes>(texels, lanes, indices)) [[unlikely]]
      readInRuns(texels, lanes, indices);
    if (texture_.channelBytes != 4) decode(texels, kLevelOf<Lanes>);
  }

  // Reads the squares of 2 by 2 texels that start at these indices, and lie inside the level. Bit 0
  // of a corner's number is a step along x, and bit 1 one along y. The result and the cost are
  // those of `read` for each corner and its lanes in turn, but the host finds the places only once.
  // It returns false, and has done nothing, if it cannot.
  template <class Lanes>
  bool readSquares(Texels* corners, const LaneMask* lanes, const TexelIndices& indices) const {
    using Ops = HostOps<Lanes>;
    using Words = typename Ops::Words;
    const auto rowPitch = static_cast<uint32_t>(level_.rowPitch);
    // A load of 8 bytes takes in both texels of a row.
    const uint32_t reach = rowPitch + 4;
    Row offsets[4];
    if (size_ > 4 ||
        !findOffsets<Lanes>(offsets[0], lanes[0] | lanes[1] | lanes[2] | lanes[3], indices, reach))
      return false;
    if (warp_.processor->listsLines) {
      for (unsigned corner = 1; corner < 4; ++corner) {
        for (unsigned lane = 0; lane < kWarpSize; ++lane)
          offsets[corner][lane] = offsets[0][lane] + corner % 2 * size_ + corner / 2 * rowPitch;
      }
      if (!charge<Lanes, 4>(offsets, lanes)) return false;
    }
    alignas(64) uint64_t pairs[2][kWarpSize];
    copyPairs(pairs, offsets[0]);
#pragma GCC unroll 4
    for (unsigned corner = 0; corner < 4; ++corner) {
      Row chosen;
      Lanes::expand(chosen, lanes[corner]);
      const unsigned shift = corner % 2 * 8 * size_;
#pragma GCC unroll 8
      for (unsigned part = 0; part < Ops::kParts; ++part) {
        using Pairs = typename Ops::template Of<uint64_t>;
        constexpr auto kLowWords = [](int i) { return 2 * i; };
        const Words words =
            shuffled<kLowWords>(Words(loadVector<Pairs>(pairs[corner / 2], 2 * part) >> shift),
                                Words(loadVector<Pairs>(pairs[corner / 2], 2 * part + 1) >> shift),
                                kElements<Ops::kWidth>);
        storeVector(corners[corner].data(), part, words & loadVector<Words>(&chosen, part));
      }
      if (texture_.channelBytes != 4) decode(corners[corner], kLevelOf<Lanes>);
    }
    return true;
  }

 private:
  // Finds where the lanes' texels start in the level, and gives other lanes 0. It returns false
  // unless a texel that starts `reach` bytes further on can be read at once too.
  template <class Lanes>
  bool findOffsets(Row& offsets, LaneMask lanes, const TexelIndices& indices,
                   uint32_t reach) const {
    Row chosen;
    Lanes::expand(chosen, lanes);
    const auto rowPitch = static_cast<uint32_t>(level_.rowPitch);
    const auto slicePitch = static_cast<uint32_t>(level_.slicePitch);
    const uint32_t size = size_;
    Row found;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      found[lane] = chosen[lane] & (indices.x[lane] * size + indices.y[lane] * rowPitch +
                                    indices.slice[lane] * slicePitch);
    }
    Lanes::copy(offsets, found);
    const uint32_t end = endOffset_ - std::min(endOffset_, reach);
    if (lanesWhere<Lanes>([&](unsigned lane) { return found[lane] >= end; }) != 0) return false;
    if (warp_.processor->tracker != nullptr && lanes != 0) {
      uint32_t lowest = ~0U;
      uint32_t highest = 0;
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        lowest = std::min(lowest, found[lane] | ~chosen[lane]);
        highest = std::max(highest, found[lane]);
      }
      warp_.processor->noteRead(host_ + lowest, highest - lowest + reach + size);
    }
    return true;
  }

  // Both ways to read give the texels' words as they are in memory. This one returns false, and has
  // done nothing, if some lane needs the other.
  template <class Lanes>
  bool readTogether(Texels& words, LaneMask lanes, const TexelIndices& indices) const {
    Row offsets;
    if (!findOffsets<Lanes>(offsets, lanes, indices, 0)) return false;
    if (warp_.processor->listsLines && !charge<Lanes, 1>(&offsets, &lanes)) return false;
    Row chosen;
    Lanes::expand(chosen, lanes);
    for (unsigned word = 0; 4 * word < size_; ++word) {
      const std::byte* first = host_ + 4 * word;
      Row gathered;
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        std::memcpy(&gathered[lane], first + offsets[lane], sizeof(uint32_t));
        gathered[lane] &= chosen[lane];
      }
      Lanes::copy(words[word], gathered);
    }
    return true;
  }

  // Charges for kReads reads in turn. It returns false instead if the SM has yet to commit a write
  // of its own to one of the lines.
  template <class Lanes, unsigned kReads>
  bool charge(const Row* offsets, const LaneMask* lanes) const {
    using Words = typename HostOps<Lanes>::Words;
    const auto inLine = static_cast<uint32_t>(physical_ % kLineBytes);
    Row lines[kReads];
    Row sectors[kReads];
    LaneMask left[kReads];
    for (unsigned read = 0; read < kReads; ++read) {
      Row chosen;
      Lanes::expand(chosen, left[read] = lanes[read]);
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        const uint32_t offset = offsets[read][lane] + inLine;
        lines[read][lane] = offset / kLineBytes;
        // The sector's bit goes to the top of the word, where the host can test all lanes at once.
        sectors[read][lane] = chosen[lane] & kSignBit >> offset / kSectorBytes % 4;
      }
    }
    struct {
      uint64_t line;
      unsigned sectors;
    } found[kReads * kWarpSize];
    unsigned count = 0;
    const WriteLog& log = warp_.processor->log;
#pragma GCC unroll 4
    for (unsigned read = 0; read < kReads; ++read) {
      while (left[read] != 0) {
        const uint32_t line = lines[read][firstLane(left[read])];
        if (!log.empty() && log.holds(physical_ / kLineBytes + line)) return false;
        Words bits{};
#pragma GCC unroll 4
        for (unsigned later = read; later < kReads; ++later) {
          Row same;
          for (unsigned lane = 0; lane < kWarpSize; ++lane)
            same[lane] = maskOf(lines[later][lane] == line);
          left[later] &= ~Lanes::signs(same);
#pragma GCC unroll 8
          for (unsigned part = 0; part < HostOps<Lanes>::kParts; ++part)
            bits |= loadVector<Words>(&same, part) & loadVector<Words>(&sectors[later], part);
        }
        found[count] = {physical_ / kLineBytes + line, 0};
#pragma GCC unroll 4
        for (unsigned sector = 0; sector < 4; ++sector)
          found[count].sectors |= unsigned{HostOps<Lanes>::anyNegative(bits << sector)} << sector;
        ++count;
      }
    }
    TimingRequest& request = warp_.processor->request;
    const bool areAllNew = request.lines.empty() && count <= kRecentLines;
    // Only a recent request for a line is found again, so among many the lanes' order matters.
    if (request.lines.size() + count > kRecentLines) {
      count = 0;
      for (unsigned read = 0; read < kReads; ++read) {
        forEachLane(lanes[read], [&](unsigned lane) {
          const uint64_t address = physical_ + offsets[read][lane];
          found[count++] = {address / kLineBytes, 1U << address / kSectorBytes % 4};
        });
      }
    }
    for (const auto& [line, sectorMask] : std::span(found, count)) {
      LineAccess& access = areAllNew ? request.lines.emplace_back(LineAccess{.line = line})
                                     : recentLineAccess(request, line, AccessKind::Load);
      access.sectors |= sectorMask;
    }
    return true;
  }

  // Copies 8 bytes from each offset, and from the row below it.
  void copyPairs(uint64_t (*pairs)[kWarpSize], const Row& offsets) const;

  // This one can fault, and shows its accesses to the checker.
  void readInRuns(Texels& words, LaneMask lanes, const TexelIndices& indices) const;

  // Turns words with channels of 8 or 16 bits into texels.
  void decode(Texels& texels, VectorLevel level) const;

  Warp& warp_;
  const Uop& uop_;
  const TextureDescriptor& texture_;
  const TextureLevel& level_;
  uint32_t size_;                    // of a texel
  const std::byte* host_ = nullptr;  // The level starts here,
  uint64_t physical_ = 0;            // and at this address.
  uint32_t endOffset_ = 0;           // readTogether can take the texels that start before this one.
};

}  // namespace heddle::sim
