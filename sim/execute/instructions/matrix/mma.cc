#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/instructions/families.h"
#include "sim/execute/instructions/float_modifiers.h"
#include "sim/execute/instructions/host_vectors.h"
#include "sim/execute/instructions/matrix/dot_product.h"

// mma and wmma.mma, whose matrices are all in registers.
namespace heddle::sim {
namespace {

using isa::Modifier;
using isa::Type;

constexpr unsigned kMaxBlocks = 4;
constexpr unsigned kMaxResultRows = 8;
// Whatever the shape, so that the first are repeated.
constexpr unsigned kWmmaHalfRows = 8;
constexpr Multiplication kUsualShape{.aBlocks = 2, .aLength = 2, .bBlocks = 1};

unsigned fragmentRows(Tiling tiling, Multiplication form, bool isWmma) {
  return isWmma && form.a == Type::F16 ? kWmmaHalfRows : tiling.count();
}

void findTiles(PackedBlock* blocks, const WarpRegisters& registers, const Operand* fragment,
               Tiling tiling) {
  for (unsigned block = 0; block < tiling.blocks; ++block) {
    for (unsigned i = 0; i < tiling.length; ++i)
      blocks[block].tiles[i] = &registers.row(fragment[tiling.indexOf(block, i)]);
  }
}

// With kUsual, the form is a dense mma of 16 by 8 results of 32 bits, and two tiles along K.
// Knowing that, the compiler unrolls every loop.
template <bool kWmma, bool kUsual>
struct MultiplyMatrices {
  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    const auto form = fromDetail<Multiplication>(uop.detail);
    const Multiplication shape = kUsual ? kUsualShape : form;
    const unsigned aRows = fragmentRows(shape.aTiling(), shape, kWmma);
    const unsigned bRows = fragmentRows(shape.bTiling(), shape, kWmma);
    const Operand* sources = uop.operands + shape.resultRows();
    const Row* addends[kMaxResultRows];
    for (unsigned i = 0; i < shape.addendRows(); ++i) {
      addends[i] = &registers.row(sources[aRows + bRows + i]);
      prefetchRow(*addends[i]);
    }

    PackedBlock blocks[kUsual ? 2 : kMaxBlocks] = {};
    findTiles(blocks, registers, sources + (shape.swapped ? bRows : 0), shape.aTiling());
    for (unsigned block = 0; shape.sparse && block < shape.aBlocks; ++block) {
      const Operand* sparsity = sources + aRows + bRows + shape.addendRows();
      blocks[block].metadata = &registers.row(sparsity[0]);
      blocks[block].selector = registers.row(sparsity[1])[0];
      blocks[block].index = block;
    }
    Factors a[kMaxBlocks];
    unpackA(a, blocks, shape.aBlocks, form, kLevelOf<Lanes>);
    findTiles(blocks, registers, sources + (shape.swapped ? 0 : aRows), shape.bTiling());

    Row results[kMaxResultRows];
    for (unsigned bBlock = 0; bBlock < shape.bBlocks; ++bBlock) {
      Factors b;
      unpackB(&b, blocks + bBlock, 1, form, kLevelOf<Lanes>);
      for (unsigned aBlock = 0; aBlock < shape.aBlocks; aBlock += 2) {
        const unsigned tile = shape.resultTiling().indexOf(aBlock, bBlock);
        multiplyBlocks(results + (shape.halfResult ? tile : 2 * tile),
                       addends + (shape.halfAddend ? tile : 2 * tile), a + aBlock, b, form,
                       kLevelOf<Lanes>);
      }
    }
    for (unsigned i = 0; i < shape.resultRows(); ++i)
      writeLanes<Lanes>(registers.row(uop.destination(i)), results[i], lanes);
  }
};

Handler handlerOf(Multiplication form, bool isWmma, VectorLevel level) {
  if (isWmma) return handlerFor<MultiplyMatrices<true, false>>(level);
  const bool isUsual = form.aBlocks == kUsualShape.aBlocks && form.aLength == kUsualShape.aLength &&
                       !form.sparse && !form.halfAddend && !form.halfResult;
  return isUsual ? handlerFor<MultiplyMatrices<false, true>>(level)
                 : handlerFor<MultiplyMatrices<false, false>>(level);
}

// In double precision, an element takes two rows, and a result is a chain of fused multiply-adds.
struct DoubleForm {
  using IsDetail = void;
  Rounding rounding;
  uint8_t blocks;
  uint16_t length;
};

struct MultiplyDoubles {
  template <class Lanes>
  static void run(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
    const auto form = fromDetail<DoubleForm>(uop.detail);
    const Tiling aTiling{form.blocks, form.length, true};
    const Operand* aFragment = uop.operands + uop.destinationCount;
    const Operand* bFragment = aFragment + 2 * aTiling.count();
    const Operand* addends = bFragment + 2 * form.length;
    const RoundingScope scope(form.rounding);
    Row results[kMaxResultRows];
    for (unsigned element = 0; element < 2U * form.blocks; ++element) {
      const Source<Lanes, double> addend(registers, uop, addends + 2 * element);
      double sums[kWarpSize];
      for (unsigned lane = 0; lane < kWarpSize; ++lane) sums[lane] = addend[lane];
      for (unsigned tile = 0; tile < form.length; ++tile) {
        const Source<Lanes, double> a(registers, uop,
                                      aFragment + 2 * aTiling.indexOf(element / 2, tile));
        const Source<Lanes, double> b(registers, uop, bFragment + 2 * tile);
        for (unsigned lane = 0; lane < kWarpSize; ++lane) {
          const unsigned column = lane % 4 * 2 + element % 2;
          for (unsigned k = 0; k < 4; ++k)
            sums[lane] = std::fma(a[lane / 4 * 4 + k], b[4 * column + k], sums[lane]);
        }
      }
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        const auto bits = std::bit_cast<uint64_t>(withNanOf(sums[lane]));
        results[2 * element][lane] = static_cast<uint32_t>(bits);
        results[2 * element + 1][lane] = static_cast<uint32_t>(bits >> 32);
      }
    }
    writeResults<Lanes>(registers, uop, results, lanes);
  }
};

MaybeBinding bindDoubles(const BindRequest& request) {
  const isa::MatrixShape shape = request.operation.shape;
  const DoubleForm form{roundingOf(request.operation), static_cast<uint8_t>(shape.m / kTileLines),
                        static_cast<uint16_t>(shape.k / 4)};
  const unsigned resultRows = 4 * form.blocks;
  if (resultRows > kMaxResultRows) return {};
  return bindIfShaped(request, resultRows, 2 * (form.blocks + 1) * form.length + resultRows,
                      handlerFor<MultiplyDoubles>(request.level), toDetail(form));
}

// Volta's m8n8k4 on halves: lanes 4i to 4i + 3 and the four 16 above them make product i.
struct QuadForm {
  using IsDetail = void;
  bool aByColumn;
  bool bByRow;
  bool halfAddend;
  bool halfResult;
};

struct Place {
  unsigned row;
  unsigned column;
};
Place placeOfAccumulator(unsigned lane, unsigned i, bool isHalf) {
  const unsigned upper = lane / 16 * 4;
  if (isHalf) return {upper + lane % 4, i};
  return {upper + (lane & 1) + (i & 2), (i & 4) + (lane & 2) + (i & 1)};
}

void multiplyInQuads(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  const auto form = fromDetail<QuadForm>(uop.detail);
  const auto half = [&](unsigned firstSource, unsigned lane, unsigned i) {
    return Half::widen(registers.row(uop.source(firstSource + i / 2))[lane] >> (i % 2 * 16));
  };
  struct {
    float a[8][4];
    float b[8][4];
    float c[8][8];
  } products[4];
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    auto& [a, b, c] = products[lane / 4 % 4];
    const unsigned upper = lane / 16 * 4;
    for (unsigned i = 0; i < 4; ++i) {
      (form.aByColumn ? a[upper + i][lane % 4] : a[upper + lane % 4][i]) = half(0, lane, i);
      (form.bByRow ? b[upper + i][lane % 4] : b[upper + lane % 4][i]) = half(2, lane, i);
    }
    for (unsigned i = 0; i < 8; ++i) {
      const auto [row, column] = placeOfAccumulator(lane, i, form.halfAddend);
      c[row][column] =
          form.halfAddend ? half(4, lane, i) : floatOf(registers.row(uop.source(4 + i))[lane]);
    }
  }
  Row results[kMaxResultRows] = {};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const auto& [a, b, c] = products[lane / 4 % 4];
    for (unsigned i = 0; i < 8; ++i) {
      const auto [row, column] = placeOfAccumulator(lane, i, form.halfResult);
      float sum = 0;
      for (unsigned k = 0; k < 4; ++k) sum += a[row][k] * b[column][k];
      sum += c[row][column];
      if (form.halfResult) {
        results[i / 2][lane] |= Half::narrow(sum) << (i % 2 * 16);
      } else {
        results[i][lane] = wordOf(canonical(sum));
      }
    }
  }
  writeResults<PortableLanes>(registers, uop, results, lanes);
}

MaybeBinding bindQuads(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  const QuadForm form{.aByColumn = operation.layouts[0] == Modifier::Col,
                      .bByRow = operation.layouts[1] == Modifier::Row,
                      .halfAddend = operation.types[3] == Type::F16,
                      .halfResult = operation.types[0] == Type::F16};
  return bindIfShaped(request, form.halfResult ? 4 : 8, form.halfAddend ? 8 : 12, multiplyInQuads,
                      toDetail(form));
}

}  // namespace

MaybeBinding bindMatrixProduct(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  const bool isWmma = operation.opcode == isa::Opcode::WmmaMma;
  auto [d, a, b, c, scale] = operation.types;
  // wmma on halves names only the accumulators' types.
  if (b == Type::None) {
    c = a;
    a = b = Type::F16;
  }
  if (a == Type::F64) return bindDoubles(request);
  if (a == Type::F16 && operation.shape.k == 4) return bindQuads(request);

  isa::MatrixShape shape = operation.shape;
  const bool swapped = shape.n > shape.m;
  if (swapped) {
    std::swap(shape.m, shape.n);
    std::swap(a, b);
  }
  std::optional<Multiplication> form = multiplicationOf(request, shape, d, a, b, c);
  if (!form || form->aBlocks > kMaxBlocks || form->resultRows() > kMaxResultRows) return {};
  form->swapped = swapped;
  const unsigned sources = fragmentRows(form->aTiling(), *form, isWmma) +
                           fragmentRows(form->bTiling(), *form, isWmma) + form->addendRows() +
                           (form->sparse ? 2 : 0);
  return bindIfShaped(request, form->resultRows(), sources, handlerOf(*form, isWmma, request.level),
                      toDetail(*form));
}

}  // namespace heddle::sim
