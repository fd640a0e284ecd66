// Runs a narrow transducer in parallel: one in which at most eight states, its slots, are possible
// after any symbol.
//
// A thread cannot run its chunk until it knows the state that the earlier chunks end in. The way
// out is a prefix scan under the composition of transition functions, which is associative:
//
// 1. `summarise` finds each chunk's summary, the function from its starting slot to its final slot.
//    It then scans the summaries within each tile.
// 2. `scanSummaries` and `carrySummaries` scan the summaries of the tiles.
// 3. `mark` applies the two prefixes to the window's starting slot. That gives each chunk its true
//    starting slot, from which its thread runs it and writes the outputs.
//
// The backward pass does the same from right to left, with `summariseBackward` and `annotate`. A
// summary fits in one register, and the tables fit in shared memory.

#include <cstdint>

#include "frontend/lexer/kernels/chunk.cuh"

namespace heddle::frontend {

// Makes four lookups in a table of eight bytes, with one byte permute. `low` holds entries 0 to 3,
// and `high` entries 4 to 7. Byte i of the result is the entry that nibble i of `selector` names.
__device__ inline uint32_t pickBytes(uint32_t low, uint32_t high, uint32_t selector) {
  uint32_t result;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selector));
  return result;
}

// A summary with a byte for each slot. In this form it can be the table of pickBytes, while a
// packed summary, with a nibble for each slot, can be the selector.
struct UnpackedSummary {
  // Separates the even nibbles from the odd ones, and interleaves them again as bytes:
  //
  //   summary   0x76543210
  //   even      0x06040200   odd    0x07050301
  //   low       0x03020100   high   0x07060504
  __device__ explicit UnpackedSummary(uint32_t summary) {
    const uint32_t even = summary & 0x0f0f0f0f;
    const uint32_t odd = summary >> 4 & 0x0f0f0f0f;
    low = pickBytes(even, odd, 0x5140);
    high = pickBytes(even, odd, 0x7362);
  }

  // Composes this function with that of the stretch before it, so that slot s maps to
  // this[earlier[s]]. Two permutes make all eight lookups. With four slots, for example:
  //
  //   s         0 1 2 3
  //   earlier   2 0 0 1
  //   this      3 3 1 0
  //   result    1 3 3 3
  __device__ void prepend(uint32_t earlier) {
    const uint32_t newLow = pickBytes(low, high, earlier);
    high = pickBytes(low, high, earlier >> 16);
    low = newLow;
  }

  // The bytes of the even slots become the low nibbles, and those of the odd slots the high ones.
  __device__ uint32_t pack() const {
    return pickBytes(low, high, 0x6420) | pickBytes(low, high, 0x7531) << 4;
  }

  uint32_t low;
  uint32_t high;
};

struct ComposeSummaries {
  using Value = uint32_t;
  __device__ static uint32_t identity() { return kIdentitySummary; }
  __device__ static uint32_t combine(uint32_t earlier, uint32_t later) {
    UnpackedSummary both(later);
    both.prepend(earlier);
    return both.pack();
  }
};

extern __shared__ uint4 sharedTable[];

// The Machine of chunk.cuh, over a SharedTable. A kernel has only one of the two tables that
// NarrowArguments describes, so it calls either `summaryOf` or `step`.
class NarrowMachine {
 public:
  using Cell = uint8_t;

  // The block's threads copy the table together, so all of them must get here.
  __device__ explicit NarrowMachine(const NarrowArguments& arguments) : pass_(arguments.pass) {
    const auto* source = static_cast<const uint4*>(arguments.table.source);
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < arguments.table.bytes / 16; i += blockDim.x) {
      sharedTable[i] = __ldg(source + i);
    }
    __syncthreads();
  }

  __device__ void readRow(uint32_t position, Row& symbols) const {
    loadRow<uint8_t>(pass_.input, position, symbols);
#pragma unroll
    for (uint32_t& cell : symbols) cell = symbolOf(cell);
  }
  __device__ uint32_t symbolAt(uint32_t position) const {
    return symbolOf(static_cast<const uint8_t*>(pass_.input)[position]);
  }
  __device__ uint32_t step(uint32_t symbol, uint32_t& state) const {
    const uint32_t entry = entries<uint16_t>()[symbol * pass_.machine.states + state];
    state = entry & 0xff;
    return entry >> 8;
  }
  __device__ uint32_t summaryOf(uint32_t previous, uint32_t symbol) const {
    return entries<uint32_t>()[previous * (pass_.machine.symbols + 1) + symbol];
  }

 private:
  __device__ static uint32_t symbolOf(uint32_t cell) {
    return reinterpret_cast<const uint8_t*>(sharedTable)[cell];
  }
  template <class Entry>
  __device__ static const Entry* entries() {
    return reinterpret_cast<const Entry*>(sharedTable + 256 / 16);
  }

  const Pass& pass_;
};

// Composes the summaries of a chunk's symbols, and so runs the chunk from all slots at once. It
// goes from the last symbol to the first. That way the running result is always the permutes'
// table, and each summary from shared memory serves as their selector without being unpacked.
template <Direction direction>
__device__ uint32_t summariseChunk(const NarrowMachine& machine, const Pass& pass, uint32_t chunk) {
  UnpackedSummary summary(kIdentitySummary);
  uint32_t later = pass.machine.symbols;  // Nothing follows yet, so this picks the identity.
#pragma unroll 1
  for (uint32_t row = pass.chunkCells / kRowCells; row-- > 0;) {
    Row symbols;
    readSymbols(machine, pass, rowPosition<direction>(pass, chunk, row), symbols);
#pragma unroll
    for (int i = kRowCells - 1; i >= 0; --i) {
      const uint32_t symbol = symbols[inMemoryOrder<direction>(i, kRowCells)];
      summary.prepend(machine.summaryOf(symbol, later));
      later = symbol;
    }
  }
  summary.prepend(machine.summaryOf(symbolBefore<direction>(machine, pass, chunk), later));
  return summary.pack();
}

template <Direction direction>
__device__ void summariseTile(const NarrowArguments& arguments) {
  const NarrowMachine machine(arguments);
  const uint32_t chunk = threadIndex();
  const bool present = chunk < arguments.pass.chunks;
  const uint32_t summary =
      present ? summariseChunk<direction>(machine, arguments.pass, chunk) : kIdentitySummary;
  const uint32_t earlier =
      scanBlock<ComposeSummaries>(summary, &arguments.tileSummaries[blockIdx.x]);
  if (present) arguments.chunkSummaries[chunk] = earlier;
}

// This is where a chunk learns its start. The window's starting slot goes through the summary of
// all earlier tiles, and then through that of the earlier chunks in this tile. Applying a summary
// to slot s is reading its nibble s.
__device__ inline uint32_t startingSlot(const NarrowArguments& arguments) {
  if (threadIndex() >= arguments.pass.chunks) return 0;
  const uint32_t atTile = arguments.tileSummaries[blockIdx.x] >> (4 * arguments.pass.entrySlot) & 7;
  return arguments.chunkSummaries[threadIndex()] >> (4 * atTile) & 7;
}

HEDDLE_KERNEL summarise(NarrowArguments arguments) { summariseTile<kForward>(arguments); }
HEDDLE_KERNEL summariseBackward(NarrowArguments arguments) { summariseTile<kBackward>(arguments); }

HEDDLE_KERNEL scanSummaries(ScanArguments arguments) { scanTile<ComposeSummaries>(arguments); }
HEDDLE_KERNEL carrySummaries(ScanArguments arguments) {
  carryIntoTile<ComposeSummaries>(arguments);
}

HEDDLE_KERNEL annotate(NarrowArguments arguments) {
  const uint32_t slot = startingSlot(arguments);
  const NarrowMachine machine(arguments);
  if (threadIndex() < arguments.pass.chunks)
    annotateChunk(machine, arguments.pass, threadIndex(), slot);
}

HEDDLE_KERNEL mark(NarrowArguments arguments) {
  const uint32_t slot = startingSlot(arguments);
  markChunk(NarrowMachine(arguments), arguments.pass, arguments.index, threadIndex(), slot);
}

}  // namespace heddle::frontend
