#include <algorithm>

#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/instructions/families.h"
#include "sim/execute/instructions/handlers.h"
#include "sim/execute/instructions/matrix/dot_product.h"
#include "sim/execute/instructions/matrix/shared_tiles.h"
#include "sim/execute/instructions/matrix/skipped_products.h"
#include "sim/execute/instructions/memory/thread_access.h"

// wgmma.mma_async. Each warp computes its own 16 rows when it issues the instruction.
namespace heddle::sim {
namespace {

constexpr unsigned kBlocksOfWarp = 2;
constexpr unsigned kMaxResultRows = 128;

// A matrix descriptor, and the shared memory that it describes.
class SharedMatrix {
 public:
  SharedMatrix(uint32_t low, uint32_t high, bool isTransposed)
      : start_(byteField(low)),
        leadingOffset_(byteField(low >> 16)),
        strideOffset_(byteField(high)),
        baseOffset_(high >> 17 & 7),
        chunks_(kChunksOfSwizzle[high >> 30]),
        isTransposed_(isTransposed) {}

  bool operator==(const SharedMatrix&) const = default;

  using Lines = std::array<uint32_t, kTileLines>;
  Lines linesOf(unsigned block, unsigned along) const {
    const uint32_t first =
        start_ + (isTransposed_ ? offsetAcross(block, along) : offsetAlong(block, along));
    Lines addresses;
#pragma GCC unroll 1
    for (unsigned line = 0; line < kTileLines; ++line) {
      const uint32_t plain = first + line * chunks_ * kTileLineBytes;
      addresses[line] = plain ^ (((plain >> 7) - baseOffset_) & (chunks_ - 1)) * kTileLineBytes;
    }
    return addresses;
  }

  // Returns an address past all the tiles of these blocks. It need not be the least one.
  uint32_t endOf(unsigned endBlock, unsigned length) const {
    // A swizzle moves a line only within its own chunks, and offsets grow with the block except
    // within those.
    const uint32_t width = chunks_ * kTileLineBytes;
    const uint32_t last = isTransposed_ ? offsetAcross(endBlock - 1, length - 1)
                                        : offsetAlong(endBlock - 1, length - 1);
    const uint32_t spare = isTransposed_ && endBlock % chunks_ != 0 ? width : 0;
    return ((start_ + last + spare + (kTileLines - 1) * width) | (width - 1)) + 1;
  }

  template <class Lanes>
  void read(Row& tile, const std::byte* shared, unsigned block, unsigned along) const {
    const Lines lines = linesOf(block, along);
    // This keeps them in memory, from where the host gets each more cheaply than from a vector.
    asm("" : : "r"(lines.data()) : "memory");
    readTile<Lanes>(tile, shared, lines.data(), isTransposed_);
  }

 private:
  static constexpr uint8_t kChunksOfSwizzle[] = {1, 8, 4, 2};
  static uint32_t byteField(uint32_t bits) { return (bits & 0x3fff) << 4; }

  // The manual's canonical layouts, for memory that runs along K and across it.
  uint32_t offsetAlong(unsigned block, unsigned along) const {
    return block * strideOffset_ + along * (chunks_ == 1 ? leadingOffset_ : kTileLineBytes);
  }
  uint32_t offsetAcross(unsigned block, unsigned along) const {
    if (chunks_ == 1) return offsetAlong(block, along);
    return (block & (chunks_ - 1)) * kTileLineBytes +
           (block >> std::countr_zero(chunks_)) * leadingOffset_ + along * strideOffset_;
  }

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

// One warp's part of a wgmma.
class WarpProduct {
 public:
  WarpProduct(Warp& warp, const Uop& uop, LaneMask lanes)
      : warp_(warp),
        uop_(uop),
        form_(fromDetail<Multiplication>(uop.detail)),
        aInRegisters_(uop.sourceCount == Sources(form_, true).count),
        at_(form_, aInRegisters_),
        lanes_(lanes),
        lane_(firstLane(lanes)),
        firstBlock_(warp.index % kWarpsPerGroup * kBlocksOfWarp) {}

  // Checks and charges the reading of the operands in shared memory.
  void accessShared() const {
    const Stamp product =
        warp_.processor->checks ? ThreadAccess(warp_, uop_).startProduct() : Stamp{};
    if (!aInRegisters_)
      check(aMatrix(), firstBlock_, firstBlock_ + kBlocksOfWarp, form_.aLength, product);
    // A tile is one pass over the banks, and the group's warps share the reading of B.
    const unsigned passes =
        (aInRegisters_ ? 0 : kBlocksOfWarp * form_.aLength) +
        (form_.bBlocks * form_.bLength() + warp_.index % kWarpsPerGroup) / kWarpsPerGroup;
    ThreadAccess(warp_, uop_).chargeShared(passes, passes);
    check(bMatrix(), 0, form_.bBlocks, form_.bLength(), product);
  }

  // As a rule the results replace the addends, and then none has to wait for the others.
  bool isInPlace() const {
    const size_t count = uop_.destinationCount;
    return std::memcmp(uop_.operands, uop_.operands + count, count * sizeof(Operand)) == 0;
  }

  bool accumulates() const {
    const Operand flag = uop_.source(at_.accumulates);
    return flag.isPredicate() ? (warp_.predicate(flag) >> lane_ & 1) != 0
                              : warp_.row(flag)[lane_] != 0;
  }

  bool hasSameB(const WarpProduct& other) const { return bMatrix() == other.bMatrix(); }

  // Computes the parts of some warps that have the same B, which the host then unpacks only once.
  // There may be several only if their results are in place.
  template <class Lanes>
  static void multiply(std::span<const WarpProduct> products) {
    const WarpProduct& first = products.front();
    const Multiplication form = first.form_;
    Factors a[kWarpsPerGroup][kBlocksOfWarp];
    bool adds[kWarpsPerGroup];
    for (size_t i = 0; i < products.size(); ++i) {
      products[i].readA<Lanes>(a[i]);
      adds[i] = products[i].accumulates();
    }

    // The host reads each block of B one round ahead, which gives its stores time to land.
    const SharedMatrix matrix = first.bMatrix();
    const std::byte* shared = first.warp_.block->sharedMemory();
    Row tiles[PackedBlock::kMaxTiles];
    const PackedBlock packed{{tiles, tiles + 1, tiles + 2, tiles + 3}};
    Factors b[2];
    const bool inPlace = first.isInPlace();
    Row results[kMaxResultRows];
    for (unsigned next = 0; next <= form.bBlocks; ++next) {
      if (next < form.bBlocks) {
        for (unsigned i = 0; i < form.bLength(); ++i) matrix.read<Lanes>(tiles[i], shared, next, i);
        unpackB(&b[next % 2], &packed, 1, form, kLevelOf<Lanes>);
      }
      for (size_t i = 0; next > 0 && i < products.size(); ++i) {
        const unsigned block = next - 1;
        if (form.halfResult) {
          products[i].multiplyBlock<Lanes, 2>(results, a[i], b[block % 2], block, adds[i], inPlace);
        } else {
          products[i].multiplyBlock<Lanes, 4>(results, a[i], b[block % 2], block, adds[i], inPlace);
        }
      }
    }
    if (!inPlace) writeResults<Lanes>(first.warp_, first.uop_, results, first.lanes_);
  }

 private:
  // A block of B gives kRows rows of results. Unless they are in place, they wait in `results`.
  template <class Lanes, unsigned kRows>
  void multiplyBlock(Row* results, const Factors* a, const Factors& b, unsigned block, bool adds,
                     bool inPlace) const {
    static constexpr Row kZeros{};
    const unsigned first = block * kRows;
    const Operand* operands = uop_.operands + uop_.destinationCount + first;
    Row* sums[kRows];
    const Row* addends[kRows];
    for (unsigned i = 0; i < kRows; ++i) {
      sums[i] = &warp_.row(operands[i]);
      addends[i] = adds ? sums[i] : &kZeros;
    }
    if (block + 1 < form_.bBlocks) {
      for (unsigned i = 0; i < kRows; ++i) prefetchRow(warp_.row(operands[kRows + i]));
    }
    multiplyBlocks(results + (inPlace ? 0 : first), addends, a, b, form_, kLevelOf<Lanes>);
    if (!inPlace) return;
    for (unsigned i = 0; i < kRows; ++i) writeLanes<Lanes>(*sums[i], results[i], lanes_);
  }

  const Row& row(unsigned source) const { return warp_.row(uop_.source(source)); }

  SharedMatrix matrixAt(unsigned source, unsigned transposes) const {
    return {row(source)[lane_], row(source + 1)[lane_],
            bitsOf(form_.a) == 16 && row(transposes)[lane_] != 0};
  }
  SharedMatrix aMatrix() const { return matrixAt(at_.a, at_.transposes); }
  SharedMatrix bMatrix() const { return matrixAt(at_.b, at_.count - 1); }

  void check(const SharedMatrix& matrix, unsigned firstBlock, unsigned endBlock, unsigned length,
             const Stamp& product) const {
    if (!warp_.processor->checks && matrix.endOf(endBlock, length) <= warp_.block->sharedBytes)
      return;
    for (unsigned block = firstBlock; block < endBlock; ++block) {
      for (unsigned i = 0; i < length; ++i)
        ThreadAccess(warp_, uop_)
            .operandLines(lane_, matrix.linesOf(block, i), kTileLineBytes, product);
    }
  }

  template <class Lanes>
  void readA(Factors* a) const {
    const bool negates = isFloat(form_.a) && row(at_.scales)[lane_] != row(at_.scales + 1)[lane_];
    Row tiles[kBlocksOfWarp][2];
    PackedBlock blocks[kBlocksOfWarp] = {};
    for (unsigned block = 0; block < kBlocksOfWarp; ++block) {
      for (unsigned i = 0; i < form_.aLength; ++i) {
        Row& tile = tiles[block][i];
        if (aInRegisters_) {
          Lanes::copy(tile, row(at_.a + form_.aTiling().indexOf(block, i)));
        } else {
          aMatrix().read<Lanes>(tile, warp_.block->sharedMemory(), firstBlock_ + block, i);
        }
        if (negates) {
          const uint32_t signs = signBitsOf(form_.a);
          for (uint32_t& word : tile.lane) word ^= signs;
        }
        blocks[block].tiles[i] = &tile;
      }
      if (!form_.sparse) continue;
      blocks[block].metadata = &row(at_.metadata);
      blocks[block].selector = row(at_.metadata + 1)[lane_];
      blocks[block].index = block;
    }
    unpackA(a, blocks, kBlocksOfWarp, form_, kLevelOf<Lanes>);
  }

  Warp& warp_;
  const Uop& uop_;
  Multiplication form_;
  bool aInRegisters_;
  Sources at_;
  LaneMask lanes_;
  unsigned lane_;        // Operands that are the same in all lanes are read from this one.
  unsigned firstBlock_;  // This is the warp's first block among the group's.
};

struct MultiplyInWarpgroup {
  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    const WarpProduct product(Warp::of(registers), uop, lanes);
    product.accessShared();
    WarpProduct::multiply<Lanes>({&product, 1});
  }

  template <class Lanes>
  static void runGroup(WarpGroup group, const Uop& uop) {
    std::vector<WarpProduct> alike;
    alike.reserve(kWarpsPerGroup);
    const auto finish = [&] {
      if (!alike.empty()) WarpProduct::multiply<Lanes>(alike);
      alike.clear();
    };
    forEachWarp(group, uop.guard, [&](WarpRegisters& registers, LaneMask lanes) {
      const WarpProduct product(Warp::of(registers), uop, lanes);
      product.accessShared();
      if (alike.size() == kWarpsPerGroup ||
          (!alike.empty() && !(product.isInPlace() && product.hasSameB(alike.front())))) {
        finish();
      }
      alike.push_back(product);
    });
    finish();
  }
};

}  // namespace

void skipWarpgroupProduct(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  const WarpProduct product(Warp::of(registers), uop, lanes);
  product.accessShared();
  if (!product.accumulates() || !product.isInPlace()) clearResults(registers, uop, lanes);
}

MaybeBinding bindWarpgroupProduct(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  const isa::MatrixShape shape{kBlocksOfWarp * kTileLines, operation.shape.n, operation.shape.k};
  const auto& types = operation.types;
  const std::optional<Multiplication> form =
      multiplicationOf(request, shape, types[0], types[1], types[2], types[0]);
  if (!form || form->resultRows() > kMaxResultRows) return {};
  const bool aInRegisters = request.sources.size() == Sources(*form, true).count;
  return bindIfShaped(request, form->resultRows(), Sources(*form, aInRegisters).count,
                      handlersFor<MultiplyInWarpgroup>(request.level), toDetail(*form));
}

}  // namespace heddle::sim
