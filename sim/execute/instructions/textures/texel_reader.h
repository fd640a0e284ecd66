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

 private:
  // Both ways to read give the texels' words as they are in memory. This one returns false, and has
  // done nothing, if some lane needs the other.
  template <class Lanes>
  bool readTogether(Texels& words, LaneMask lanes, const TexelIndices& indices) const {
    Row chosen;
    Lanes::expand(chosen, lanes);
    Row offsets;
    Row isOutside;
    const auto rowPitch = static_cast<uint32_t>(level_.rowPitch);
    const auto slicePitch = static_cast<uint32_t>(level_.slicePitch);
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      offsets[lane] = chosen[lane] & (indices.x[lane] * size_ + indices.y[lane] * rowPitch +
                                      indices.slice[lane] * slicePitch);
      isOutside[lane] = maskOf(offsets[lane] >= endOffset_);
    }
    if (Lanes::signs(isOutside) != 0) return false;
    const Processor& processor = *warp_.processor;
    if (processor.tracker != nullptr && lanes != 0) {
      uint32_t lowest = ~0U;
      uint32_t highest = 0;
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        lowest = std::min(lowest, offsets[lane] | ~chosen[lane]);
        highest = std::max(highest, offsets[lane]);
      }
      processor.noteRead(host_ + lowest, highest - lowest + size_);
    }
    if (processor.listsLines && !charge<Lanes>(offsets, lanes)) return false;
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

  // Returns false instead if the SM has yet to commit a write of its own to one of the lines.
  template <class Lanes>
  bool charge(const Row& offsets, LaneMask lanes) const {
    const auto inLine = static_cast<uint32_t>(physical_ % kLineBytes);
    Row lines;
    Row sectorBits[2];
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const uint32_t offset = offsets[lane] + inLine;
      lines[lane] = offset / kLineBytes;
      sectorBits[0][lane] = offset / kSectorBytes << 31;
      sectorBits[1][lane] = offset / kSectorBytes << 30;
    }
    const LaneMask odd = Lanes::signs(sectorBits[0]);
    const LaneMask upper = Lanes::signs(sectorBits[1]);
    struct {
      uint64_t line;
      unsigned sectors;
    } found[kWarpSize];
    unsigned count = 0;
    bool isWritten = false;
    const WriteLog& log = warp_.processor->log;
    forEachGroup<Lanes>(lanes, lines, [&](LaneMask group, uint32_t line) {
      const auto bit = [&](LaneMask inSector) { return (group & inSector) != 0 ? 1U : 0U; };
      found[count] = {physical_ / kLineBytes + line, bit(~odd & ~upper) | bit(odd & ~upper) << 1 |
                                                         bit(~odd & upper) << 2 |
                                                         bit(odd & upper) << 3};
      isWritten |= log.holds(found[count++].line);
    });
    TimingRequest& request = warp_.processor->request;
    if (isWritten) return false;
    // Only a recent request for a line is found again, so among many the order of the lanes
    // matters.
    if (request.lines.size() + count > kRecentLines) {
      count = 0;
      forEachLane(lanes, [&](unsigned lane) {
        const uint64_t address = physical_ + offsets[lane];
        found[count++] = {address / kLineBytes, 1U << address / kSectorBytes % 4};
      });
    }
    for (unsigned i = 0; i < count; ++i)
      recentLineAccess(request, found[i].line, AccessKind::Load).sectors |= found[i].sectors;
    return true;
  }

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
