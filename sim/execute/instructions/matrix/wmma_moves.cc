#include <algorithm>
#include <cstring>

#include "sim/execute/instructions/each_lane.h"
#include "sim/execute/instructions/families.h"
#include "sim/execute/instructions/matrix/fragment.h"
#include "sim/execute/instructions/memory/thread_access.h"

// wmma.load and wmma.store.
namespace heddle::sim {
namespace {

using isa::Modifier;
using isa::Opcode;
using isa::StateSpace;

// A wmma fragment, in the layout that ptxas gives it from sm_80 on. A lane may hold several
// neighbouring words of a tile's line, which then takes as many rows.
struct Fragment {
  using IsDetail = void;
  StateSpace space;
  uint8_t elementBits;
  uint8_t blocks : 3;
  uint8_t length : 2;
  uint8_t laneWords : 3;
  bool paired : 1;
  bool across : 1;  // memory runs across the lines
  bool hasStride : 1;
  uint8_t unused : 5;

  Tiling tiling() const { return {blocks, length, paired}; }
  unsigned rows() const { return tiling().count() * laneWords; }
  unsigned lines() const { return blocks * kTileLines; }
  unsigned lineWords() const { return length * laneWords * kTileLineWords; }
  // A run is a row of the matrix in memory, or a column.
  unsigned runs() const { return across ? lineWords() * 32 / elementBits : lines(); }
  unsigned runBytes() const { return across ? lines() * elementBits / 8 : lineWords() * 4; }

  // Calls visit(row, lane, index of the word in the matrix's lines).
  template <class Visit>
  void forEachWord(Visit visit) const {
    for (unsigned block = 0; block < blocks; ++block) {
      for (unsigned along = 0; along < length; ++along) {
        const unsigned firstRow = tiling().indexOf(block, along) * laneWords;
        const unsigned corner =
            block * kTileLines * lineWords() + along * kTileLineWords * laneWords;
        for (unsigned i = 0; i < laneWords; ++i) {
          for (unsigned lane = 0; lane < kWarpSize; ++lane) {
            visit(firstRow + i, lane, corner + lane / 4 * lineWords() + lane % 4 * laneWords + i);
          }
        }
      }
    }
  }
};

constexpr unsigned kMaxFragmentRows = 8;
using Matrix = std::array<uint32_t, kMaxFragmentRows * kWarpSize>;

template <class Element>
void transposeElements(Matrix& to, const Matrix& from, unsigned rows, unsigned columns) {
  for (size_t row = 0; row < rows; ++row) {
    for (size_t column = 0; column < columns; ++column) {
      std::memcpy(reinterpret_cast<std::byte*>(to.data()) + (column * rows + row) * sizeof(Element),
                  reinterpret_cast<const std::byte*>(from.data()) +
                      (row * columns + column) * sizeof(Element),
                  sizeof(Element));
    }
  }
}

void transpose(Matrix& matrix, unsigned rows, unsigned columns, unsigned elementBits) {
  const Matrix from = matrix;
  switch (elementBits) {
    case 8:
      return transposeElements<uint8_t>(matrix, from, rows, columns);
    case 16:
      return transposeElements<uint16_t>(matrix, from, rows, columns);
    case 32:
      return transposeElements<uint32_t>(matrix, from, rows, columns);
    default:
      return transposeElements<uint64_t>(matrix, from, rows, columns);
  }
}

// Charged as ldmatrix would be, which takes 16 bytes from each of 8 runs at a time.
void chargeShared(const ThreadAccess& memory, Fragment form, uint32_t start, uint32_t stride) {
  const unsigned bytes = std::min(form.runBytes(), kTileLineBytes);
  const unsigned pieces = form.runs() * form.runBytes() / bytes;
  for (unsigned first = 0; first < pieces; first += kWarpSize) {
    Row addresses;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const unsigned piece = first + lane;
      addresses[lane] = start + piece % form.runs() * stride + piece / form.runs() * bytes;
    }
    memory.chargeShared(addresses, firstLanes(std::min(pieces - first, kWarpSize)), bytes);
  }
}

// A run is a few pieces of 8 bytes, for which a memcpy of any size takes long to start.
void copyRun(std::byte* to, const std::byte* from, unsigned bytes) {
  constexpr unsigned kPieceBytes = 8;
  for (unsigned at = 0; at < bytes; at += kPieceBytes) std::memcpy(to + at, from + at, kPieceBytes);
}

template <bool kStores>
void copyRuns(WarpRegisters& registers, const Uop& uop, LaneMask lanes, Matrix& matrix) {
  const auto form = fromDetail<Fragment>(uop.detail);
  const ThreadAccess memory(registers, uop);
  const unsigned lane = std::countr_zero(lanes);
  const Address start = memory.address(lane, form.space, 0);
  const unsigned bytes = form.runBytes();
  const uint64_t stride =
      form.hasStride
          ? uint64_t{registers.row(uop.source(uop.sourceCount - 1))[lane]} * form.elementBits / 8
          : bytes;
  // The manual asks for more, but hardware does not always, and programs rely on that.
  const unsigned alignment = std::max(form.elementBits / 8U, form.across ? 1U : 4U);
  memory.requireAlignment(lane, start, alignment);
  memory.requireAlignment(lane, start + stride, alignment);
  const bool isShared = start - kSharedWindow < kWindowBytes;
  for (unsigned run = 0; run < form.runs(); ++run) {
    std::byte* held = reinterpret_cast<std::byte*>(matrix.data()) + run * bytes;
    const Address address = start + run * stride;
    if (isShared) {
      std::byte* stored = memory.shared(lane, address, bytes, kStores).data();
      copyRun(kStores ? stored : held, kStores ? held : stored, bytes);
    } else if (kStores) {
      memory.write(lane, address, held, bytes);
    } else {
      memory.read(lane, address, held, bytes);
    }
  }
  if (isShared) chargeShared(memory, form, start - kSharedWindow, stride);
}

void loadFragment(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  const auto form = fromDetail<Fragment>(uop.detail);
  Matrix matrix{};
  copyRuns<false>(registers, uop, lanes, matrix);
  if (form.across) transpose(matrix, form.runs(), form.lines(), form.elementBits);
  Row rows[kMaxFragmentRows];
  form.forEachWord(
      [&](unsigned row, unsigned lane, unsigned word) { rows[row][lane] = matrix[word]; });
  // A fragment of halves repeats its rows until it has eight.
  for (unsigned i = 0; i < uop.destinationCount; ++i) {
    writeLanes<PortableLanes>(registers.row(uop.destination(i)), rows[i % form.rows()], lanes);
  }
}

void storeFragment(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  const auto form = fromDetail<Fragment>(uop.detail);
  const unsigned first = ThreadAccess::addressWidth(form.space);
  Matrix matrix{};
  form.forEachWord([&](unsigned row, unsigned lane, unsigned word) {
    matrix[word] = registers.row(uop.source(first + row))[lane];
  });
  if (form.across) transpose(matrix, form.lines(), form.runs(), form.elementBits);
  copyRuns<true>(registers, uop, lanes, matrix);
}

}  // namespace

MaybeBinding bindFragmentMove(const BindRequest& request) {
  const isa::Operation& operation = request.operation;
  const auto [m, n, k] = operation.shape;
  const bool isA = operation.opcode == Opcode::WmmaLoadA;
  const bool isB = operation.opcode == Opcode::WmmaLoadB;
  const bool isAccumulator = !isA && !isB;
  const bool stores = operation.opcode == Opcode::WmmaStoreD;
  // A wide product is computed as its transpose.
  const bool swapped = n > m;
  const bool linesAreColumns = isAccumulator ? swapped : isB;
  const unsigned bits = bitsOf(operation.type());
  const unsigned lineBits = bits * (isAccumulator ? std::min(m, n) : k);
  const unsigned laneWords = std::max(bits * (isAccumulator ? 2 : 1) / 32, 1U);
  Fragment form{.space = operation.space(),
                .elementBits = static_cast<uint8_t>(bits),
                .blocks = static_cast<uint8_t>((linesAreColumns ? n : m) / kTileLines),
                .length = static_cast<uint8_t>(lineBits / kTileLineBits / laneWords),
                .laneWords = static_cast<uint8_t>(laneWords),
                .paired = isAccumulator || isA != swapped,
                .across = operation.has(Modifier::Col) != linesAreColumns,
                .hasStride = false,
                .unused = 0};
  if (form.rows() == 0 || form.rows() > kMaxFragmentRows || (form.across && bits < 8)) return {};
  const unsigned rows =
      !isAccumulator && operation.type() == isa::Type::F16 ? kMaxFragmentRows : form.rows();
  const unsigned required = ThreadAccess::addressWidth(form.space) + (stores ? rows : 0);
  form.hasStride = request.sources.size() > required;
  return touchingMemory(bindIfShaped(request, stores ? 0 : rows,
                                     required + (form.hasStride ? 1 : 0),
                                     stores ? storeFragment : loadFragment, toDetail(form)));
}

}  // namespace heddle::sim
