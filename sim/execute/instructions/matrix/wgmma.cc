#include <algorithm>
#include <cstring>

#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/instructions/families.h"
#include "sim/execute/instructions/matrix/dot_product.h"
#include "sim/execute/instructions/memory/memory_access.h"

// wgmma.mma_async. Each warp computes its own 16 rows when it issues the instruction.
namespace heddle::sim {
namespace {

constexpr unsigned kWarpsInGroup = 4;
constexpr unsigned kBlocksOfWarp = 2;
constexpr unsigned kMaxResultRows = 128;
constexpr unsigned kMaxLength = 4;

// A matrix descriptor, and the shared memory that it describes.
class SharedMatrix {
 public:
  SharedMatrix(const MemoryAccess& memory, const Stamp& product, unsigned lane, uint32_t low,
               uint32_t high, bool isTransposed)
      : memory_(memory),
        product_(product),
        lane_(lane),
        start_(byteField(low)),
        leadingOffset_(byteField(low >> 16)),
        strideOffset_(byteField(high)),
        baseOffset_(high >> 17 & 7),
        chunks_(std::array{1U, 8U, 4U, 2U}[high >> 30]),
        isTransposed_(isTransposed) {}

  Row tile(unsigned block, unsigned along) const {
    const uint32_t first =
        start_ + (isTransposed_ ? offsetAcross(block, along) : offsetAlong(block, along));
    std::array<uint32_t, kTileLines> addresses;
    for (unsigned line = 0; line < kTileLines; ++line) {
      const uint32_t plain = first + line * chunks_ * kTileLineBytes;
      addresses[line] = plain ^ (((plain >> 7) - baseOffset_) & (chunks_ - 1)) * kTileLineBytes;
    }
    const std::byte* shared = memory_.operandLines(lane_, addresses, kTileLineBytes, product_);
    Row lines;
    for (unsigned line = 0; line < kTileLines; ++line) {
      std::memcpy(&lines[line * kTileLineWords], shared + addresses[line], kTileLineBytes);
    }
    return isTransposed_ ? transposed(lines) : lines;
  }

 private:
  static uint32_t byteField(uint32_t bits) { return (bits & 0x3fff) << 4; }

  // The manual's canonical layouts, for memory that runs along K and across it.
  uint32_t offsetAlong(unsigned block, unsigned along) const {
    return block * strideOffset_ + along * (chunks_ == 1 ? leadingOffset_ : kTileLineBytes);
  }
  uint32_t offsetAcross(unsigned block, unsigned along) const {
    if (chunks_ == 1) return offsetAlong(block, along);
    return block % chunks_ * kTileLineBytes + block / chunks_ * leadingOffset_ +
           along * strideOffset_;
  }

  const MemoryAccess& memory_;
  const Stamp& product_;
  unsigned lane_;
  uint32_t start_;
  uint32_t leadingOffset_;
  uint32_t strideOffset_;
  uint32_t baseOffset_;
  uint32_t chunks_;  // of 16 bytes, in the width of the swizzle
  bool isTransposed_;
};

// Where each operand starts among the sources, of which the accumulators are the first.
struct Sources {
  Sources(Multiplication form, bool aInRegisters)
      : a(form.resultRows()),
        b(a + (aInRegisters ? form.aTiling().count() : 2)),
        metadata(b + 2),
        accumulates(metadata + (form.sparse ? 2 : 0)),
        scales(accumulates + 1),
        transposes(scales + (isFloat(form.a) ? 2 : 0)),
        count(transposes + (bitsOf(form.a) != 16 ? 0 : (aInRegisters ? 1 : 2))) {}

  unsigned a, b, metadata, accumulates, scales, transposes, count;
};

uint32_t signBitsOf(isa::Type type) {
  uint32_t signs = 0;
  for (unsigned bit = bitsOf(type); bit <= 32; bit += bitsOf(type)) signs |= 1U << (bit - 1);
  return signs;
}

template <bool kAInRegisters>
void multiplyInWarpgroup(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  prefetchSources(registers, uop);
  const auto form = fromDetail<Multiplication>(uop.detail);
  const Sources at(form, kAInRegisters);
  const MemoryAccess memory(registers, uop);
  const Stamp product = memory.startProduct();
  const unsigned lane = std::countr_zero(lanes);
  const auto row = [&](unsigned source) -> const Row& { return registers.row(uop.source(source)); };
  const auto matrixAt = [&](unsigned source, unsigned transposes) {
    return SharedMatrix(memory, product, lane, row(source)[lane], row(source + 1)[lane],
                        bitsOf(form.a) == 16 && row(transposes)[lane] != 0);
  };
  const Operand flag = uop.source(at.accumulates);
  const bool accumulates = flag.isPredicate() ? (registers.predicate(flag) >> lane & 1) != 0
                                              : registers.row(flag)[lane] != 0;
  const bool negates = isFloat(form.a) && row(at.scales)[lane] != row(at.scales + 1)[lane];
  const uint32_t flippedSigns = negates ? signBitsOf(form.a) : 0;

  Row tiles[kMaxLength];
  const Row* const tileList[kMaxLength] = {tiles, tiles + 1, tiles + 2, tiles + 3};
  Factors a[kBlocksOfWarp];
  for (unsigned block = 0; block < kBlocksOfWarp; ++block) {
    const unsigned blockInGroup = memory.warpInBlock() % kWarpsInGroup * kBlocksOfWarp + block;
    for (unsigned i = 0; i < form.aLength; ++i) {
      tiles[i] = kAInRegisters ? row(at.a + form.aTiling().indexOf(block, i))
                               : matrixAt(at.a, at.transposes).tile(blockInGroup, i);
      for (uint32_t& word : tiles[i].lane) word ^= flippedSigns;
    }
    unpack(a[block], {tileList, form.aLength}, form.a, form);
    if (form.sparse)
      readMetadata(a[block], block, row(at.metadata), row(at.metadata + 1)[lane], form);
  }

  // A tile is one pass over the banks, and the group's warps share the reading of B.
  const unsigned passes =
      (kAInRegisters ? 0 : kBlocksOfWarp * form.aLength) +
      (form.bBlocks * form.bLength() + memory.warpInBlock() % kWarpsInGroup) / kWarpsInGroup;
  memory.chargeShared(passes, passes);

  static constexpr Row kZeros{};
  const SharedMatrix bMatrix = matrixAt(at.b, at.count - 1);
  const unsigned rowsInTile = form.halfResult ? 1 : 2;
  Row results[kMaxResultRows];
  for (unsigned bBlock = 0; bBlock < form.bBlocks; ++bBlock) {
    for (unsigned i = 0; i < form.bLength(); ++i) tiles[i] = bMatrix.tile(bBlock, i);
    Factors b;
    unpack(b, {tileList, form.bLength()}, form.b, form);
    for (unsigned block = 0; block < kBlocksOfWarp; ++block) {
      const unsigned first = form.resultTiling().indexOf(block, bBlock) * rowsInTile;
      multiplyBlock(results + first, a[block], b, accumulates ? row(first) : kZeros,
                    accumulates ? row(first + rowsInTile - 1) : kZeros, form);
    }
  }
  writeResults(registers, uop, results, lanes);
}

}  // namespace

MaybeBinding bindWarpgroupProduct(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  const isa::MatrixShape shape{kBlocksOfWarp * kTileLines, operation.shape.n, operation.shape.k};
  const auto& types = operation.types;
  const std::optional<Multiplication> form =
      multiplicationOf(request, shape, types[0], types[1], types[2], types[0]);
  if (!form || form->resultRows() > kMaxResultRows) return {};
  const bool aInRegisters = request.sources.size() == Sources(*form, true).count;
  return bindIfShaped(request, form->resultRows(), Sources(*form, aInRegisters).count,
                      aInRegisters ? multiplyInWarpgroup<true> : multiplyInWarpgroup<false>,
                      toDetail(*form));
}

}  // namespace heddle::sim
