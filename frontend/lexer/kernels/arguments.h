#pragma once

// What the host and the lexing kernels agree on. Each kernel takes one of these structures.
//
// A window is cut into chunks, one for each thread. A thread reads its chunk in rows of 16 cells,
// and a block's chunks make a tile. A cell is a byte of text or an output of a transducer.

#include <cstdint>

#include "frontend/lexer/tables/encoding.h"
#include "frontend/lexer/tables/tokens.h"

namespace heddle::frontend {

inline constexpr uint32_t kWarpLanes = 32;
inline constexpr uint32_t kRowCells = 16;
inline constexpr uint32_t kScanValuesPerThread = 4;
inline constexpr uint32_t kMergeFanIn = 8;

// A Transducer in device memory.
struct DeviceTransducer {
  const uint16_t* symbolOf;  // Null if the cells are symbols already.
  const uint32_t* steps;
  const uint16_t* stateOf;
  const uint16_t* slotOf;
  uint32_t states;
  uint32_t symbols;
  uint32_t width;
};

// One transducer's run over one window. Chunks are numbered in the order that it reads them.
struct Pass {
  DeviceTransducer machine;
  const void* input;
  void* output;
  uint32_t* exitState;
  uint32_t size;  // Cells from here on read as the edge symbol.
  uint32_t chunkCells;
  uint32_t chunks;
  // The state before the first chunk, as a slot of some symbol.
  uint32_t entrySymbol;
  uint32_t entrySlot;
};

// What a stretch of marks contributes to the tokens after it.
struct alignas(8) Tally {
  uint32_t tokens;
  uint32_t afterLastBoundary;  // Its position plus one, or 0 if there is no boundary.
};

// A row's marks in two bits for each cell: kMarkNothing, kMarkSkipped or, for any token, 2.
using RowBits = uint32_t;
inline constexpr RowBits kTokenEndBits = 0xaaaaaaaa;

// What the forward pass leaves for writeTokens, besides the marks.
struct MarkIndex {
  RowBits* rows;
  Tally* chunkTallies;  // Of the earlier chunks in the tile.
  Tally* tileTallies;   // Of the tile itself; after the scan, of all earlier tiles.
};

// A narrow summary is eight 4-bit slots: the one that each starting slot leads to.
inline constexpr uint32_t kIdentitySummary = 0x76543210;

// A table to copy into shared memory: 256 bytes that give each cell's symbol, then the entries.
struct SharedTable {
  const void* source;
  uint32_t bytes;  // A multiple of 16.
};

struct NarrowArguments {
  Pass pass;
  // For summarising, [previous symbol][symbol]: a summary. One more column holds the identity.
  // For running, [symbol][state]: the next state and the output, a byte each.
  SharedTable table;
  uint32_t* chunkSummaries;  // Of the earlier chunks in the tile.
  uint32_t* tileSummaries;   // Of the tile itself; after the scan, of all earlier tiles.
  MarkIndex index;
};

struct WideArguments {
  Pass pass;
  uint16_t* summaries;  // [chunk][slot]
  uint16_t* entrySlots;
  MarkIndex index;
};

// Two levels of the tree of wide summaries.
struct MergeArguments {
  const uint16_t* childSummaries;
  uint16_t* childEntrySlots;
  uint16_t* summaries;
  const uint16_t* entrySlots;  // Null at the root, which starts in `rootSlot`.
  uint32_t children;
  uint32_t width;
  uint32_t rootSlot;
};

struct ScanArguments {
  void* values;
  void* blockTotals;
  uint32_t count;
};

struct TokenColumns {
  TokenKind* kind;
  uint32_t* offset;
  uint32_t* length;
};

struct WriteArguments {
  const void* marks;
  MarkIndex index;
  TokenColumns tokens;
  uint32_t rows;
  uint32_t chunkShift;  // A position's chunk is the position shifted right by this.
  uint32_t tileShift;
  uint32_t origin;
  uint32_t carriedStart;
};

struct SequentialArguments {
  DeviceTransducer backward;  // Without states if the spec has no lookahead.
  DeviceTransducer forward;
  const uint8_t* text;
  uint16_t* symbols;
  TokenColumns tokens;
  struct Result {
    uint32_t backwardState;
    uint32_t state;
    uint32_t tokenStart;
    uint32_t tokens;
  };
  Result* result;
  Result start;
  uint32_t size;
  uint32_t origin;
  uint32_t isLast;
};

struct FillArguments {
  uint32_t* words;  // With room up to a multiple of 4.
  uint32_t count;
  uint32_t value;
};

}  // namespace heddle::frontend
