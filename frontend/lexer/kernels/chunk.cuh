#pragma once

// How one thread runs a transducer over its chunk. narrow.cu and wide.cu share this code, and each
// supplies a `Machine` that knows where its own tables are:
//
//   Cell                     the type of an output
//   readRow(position, row)   reads 16 cells, and turns them into symbols
//   symbolAt(position)       does the same for one cell
//   step(symbol, state)      advances `state`, and returns the output

#include <cstdint>

#include "frontend/lexer/kernels/scan.cuh"

namespace heddle::frontend {

enum Direction { kForward, kBackward };
using Row = uint32_t[kRowCells];  // Loops over a row are unrolled, so that it stays in registers.

// Turns an index in reading order into an index in memory, among `count` items.
template <Direction direction>
__device__ uint32_t inMemoryOrder(uint32_t index, uint32_t count) {
  return direction == kForward ? index : count - 1 - index;
}

template <Direction direction>
__device__ uint32_t rowPosition(const Pass& pass, uint32_t chunk, uint32_t row) {
  return inMemoryOrder<direction>(chunk, pass.chunks) * pass.chunkCells +
         inMemoryOrder<direction>(row, pass.chunkCells / kRowCells) * kRowCells;
}

// Loads a row with 16-byte vector loads, and gives each cell a register of its own.
template <class Cell>
__device__ void loadRow(const void* cells, uint32_t position, Row& row) {
  const auto* vectors = reinterpret_cast<const uint4*>(static_cast<const Cell*>(cells) + position);
  constexpr uint32_t kPerWord = 4 / sizeof(Cell);
#pragma unroll
  for (uint32_t v = 0; v < sizeof(Cell); ++v) {
    const uint4 vector = __ldg(vectors + v);
    const uint32_t words[] = {vector.x, vector.y, vector.z, vector.w};
#pragma unroll
    for (uint32_t i = 0; i < 4 * kPerWord; ++i) {
      // Each nibble of the selector, lowest first, picks a byte of the result. 0 to 3 are the
      // word's bytes, and 4 is a zero. So 0x4442 extracts byte 2, and 0x4432 the upper half.
      const uint32_t selector = sizeof(Cell) == 1 ? 0x4440 + i % 4 : 0x4410 + i % 2 * 0x22;
      row[v * 4 * kPerWord + i] = __byte_perm(words[i / kPerWord], 0, selector);
    }
  }
}

// Packs a row's cells into words again, and stores them with 16-byte vector stores.
template <class Cell>
__device__ void storeRow(void* cells, uint32_t position, const Row& row) {
  auto* vectors = reinterpret_cast<uint4*>(static_cast<Cell*>(cells) + position);
  constexpr uint32_t kPerWord = 4 / sizeof(Cell);
#pragma unroll
  for (uint32_t v = 0; v < sizeof(Cell); ++v) {
    uint32_t words[4] = {};
#pragma unroll
    for (uint32_t i = 0; i < 4 * kPerWord; ++i) {
      words[i / kPerWord] += row[v * 4 * kPerWord + i] << (i % kPerWord * 8 * sizeof(Cell));
    }
    vectors[v] = {words[0], words[1], words[2], words[3]};
  }
}

// Reads a row's symbols. Past the end of the text they are the edge symbol, which is the last one.
template <class Machine>
__device__ void readSymbols(const Machine& machine, const Pass& pass, uint32_t position,
                            Row& symbols) {
  if (position + kRowCells <= pass.size) return machine.readRow(position, symbols);
#pragma unroll
  for (uint32_t i = 0; i < kRowCells; ++i) {
    symbols[i] =
        position + i < pass.size ? machine.symbolAt(position + i) : edgeSymbolOf(pass.machine);
  }
}

// Returns the symbol that is read just before a chunk. The chunk starts in one of its slots.
template <Direction direction, class Machine>
__device__ uint32_t symbolBefore(const Machine& machine, const Pass& pass, uint32_t chunk) {
  if (chunk == 0) return pass.entrySymbol;
  const uint32_t position =
      inMemoryOrder<direction>(chunk * pass.chunkCells - 1, pass.chunks * pass.chunkCells);
  return position < pass.size ? machine.symbolAt(position) : edgeSymbolOf(pass.machine);
}

// Turns the slot that a chunk starts in into a state.
template <Direction direction, class Machine>
__device__ uint32_t stateBefore(const Machine& machine, const Pass& pass, uint32_t chunk,
                                uint32_t slot) {
  return pass.machine
      .stateOf[symbolBefore<direction>(machine, pass, chunk) * pass.machine.width + slot];
}

// Runs over a chunk from `state`, hands each row of outputs to `visit`, and returns the last state.
template <Direction direction, class Machine, class Visit>
__device__ uint32_t runChunk(const Machine& machine, const Pass& pass, uint32_t chunk,
                             uint32_t state, Visit visit) {
#pragma unroll 1
  for (uint32_t row = 0; row < pass.chunkCells / kRowCells; ++row) {
    const uint32_t position = rowPosition<direction>(pass, chunk, row);
    Row cells;
    readSymbols(machine, pass, position, cells);
#pragma unroll
    for (uint32_t i = 0; i < kRowCells; ++i) {
      uint32_t& cell = cells[inMemoryOrder<direction>(i, kRowCells)];
      cell = machine.step(cell, state);
    }
    visit(position, cells);
  }
  return state;
}

// The last stage of the backward pass. It runs a chunk from its true starting slot, and writes for
// each byte the symbol that the forward pass will read.
template <class Machine>
__device__ void annotateChunk(const Machine& machine, const Pass& pass, uint32_t chunk,
                              uint32_t slot) {
  uint32_t state = stateBefore<kBackward>(machine, pass, chunk, slot);
  state =
      runChunk<kBackward>(machine, pass, chunk, state, [&](uint32_t position, const Row& symbols) {
        storeRow<typename Machine::Cell>(pass.output, position, symbols);
      });
  if (chunk == pass.chunks - 1) *pass.exitState = state;
}

// Returns the last cell of a row that has a boundary before it. `bits` must have one.
__device__ inline uint32_t lastCell(RowBits bits) { return highestBit(bits) / 2; }

// Counts add up, and the later of two boundaries has the larger position.
struct AddTallies {
  using Value = Tally;
  __device__ static Tally identity() { return {0, 0}; }
  __device__ static Tally combine(Tally earlier, Tally later) {
    return {earlier.tokens + later.tokens, max(earlier.afterLastBoundary, later.afterLastBoundary)};
  }
};

// The last stage of the forward pass. It runs a chunk from its true starting slot, writes the
// marks, and fills in the MarkIndex. It ends in a scan over the block, so even a thread that has no
// chunk must call it.
template <class Machine>
__device__ void markChunk(const Machine& machine, const Pass& pass, const MarkIndex& index,
                          uint32_t chunk, uint32_t slot) {
  Tally tally = AddTallies::identity();
  if (chunk < pass.chunks) {
    uint32_t state = stateBefore<kForward>(machine, pass, chunk, slot);
    state =
        runChunk<kForward>(machine, pass, chunk, state, [&](uint32_t position, const Row& marks) {
          RowBits bits = 0;
#pragma unroll
          for (uint32_t i = 0; i < kRowCells; ++i) bits += min(marks[i], kMarkFirstKind) << 2 * i;
          index.rows[position / kRowCells] = bits;
          storeRow<typename Machine::Cell>(pass.output, position, marks);
          tally.tokens += __popc(bits & kTokenEndBits);
          if (bits != 0) tally.afterLastBoundary = position + lastCell(bits) + 1;
        });
    if (chunk == pass.chunks - 1) *pass.exitState = state;
  }
  const Tally earlier = scanBlock<AddTallies>(tally, &index.tileTallies[blockIdx.x]);
  if (chunk < pass.chunks) index.chunkTallies[chunk] = earlier;
}

}  // namespace heddle::frontend
