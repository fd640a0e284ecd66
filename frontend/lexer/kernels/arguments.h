#pragma once

// The arguments of the lexing kernels, shared with the host code. Each kernel takes one of these
// structures by value. The input is divided as follows:
//
//   cell     one byte of text, or the output of a transducer for that byte
//   row      16 cells, which a thread loads and stores as vectors
//   chunk    the rows that one thread takes (64 cells by default)
//   tile     the chunks that one thread block takes
//   window   the part of the input that is in device memory at one time

#include <cstdint>

#include "frontend/lexer/tables/encoding.h"
#include "frontend/lexer/tables/tokens.h"

namespace heddle::frontend {

inline constexpr uint32_t kWarpLanes = 32;
inline constexpr uint32_t kRowCells = 16;
inline constexpr uint32_t kScanValuesPerThread = 4;
inline constexpr uint32_t kMergeFanIn = 8;  // The children of a node in wide.cu's tree.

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

// One run of one transducer over one window. Chunks are numbered in reading order, so chunk 0 of a
// backward pass is the rightmost.
struct Pass {
  DeviceTransducer machine;
  const void* input;
  void* output;
  uint32_t* exitState;  // Receives the state after the last chunk.
  uint32_t size;        // Cells from here on read as the edge symbol.
  uint32_t chunkCells;
  uint32_t chunks;
  // The state before the first chunk is stateOf[entrySymbol][entrySlot].
  uint32_t entrySymbol;
  uint32_t entrySlot;
};

// What a later token needs to know about a stretch of marks: how many tokens end in it, and where
// its last boundary is. A boundary is the end of a token or of skipped text.
struct alignas(8) Tally {
  uint32_t tokens;
  uint32_t afterLastBoundary;  // The boundary's position plus one, or 0 if there is none.
};

// A row's marks in two bits for each cell, with cell 0 lowest: 00 if nothing ends before the cell,
// 01 if skipped text does, and 10 if a token does. So the odd bits are the ends of tokens.
using RowBits = uint32_t;
inline constexpr RowBits kTokenEndBits = 0xaaaaaaaa;

// The forward pass leaves this beside the marks, so that writeTokens never has to search them.
struct MarkIndex {
  RowBits* rows;
  Tally* chunkTallies;  // For each chunk, the total of the earlier chunks in its tile.
  // Each tile's own total, which the scan replaces by the total of all earlier tiles.
  Tally* tileTallies;
};

// The summary of a stretch of input is its transition function: for each slot that the stretch may
// start in, the slot that it then ends in. The narrow kernels keep the result for slot s in nibble
// s of a word, so this one maps every slot to itself.
inline constexpr uint32_t kIdentitySummary = 0x76543210;

// A table that each block copies into shared memory. Its first 256 bytes give the symbol for each
// value of a cell, and the entries follow.
struct SharedTable {
  const void* source;
  uint32_t bytes;  // A multiple of 16.
};

struct NarrowArguments {
  Pass pass;
  // For `summarise`, entry [previous symbol][symbol] is the 32-bit summary of that one symbol, and
  // an extra last column holds the identity. For `mark` and `annotate`, entry [symbol][state] has
  // the next state in its low byte and the output in its high byte.
  SharedTable table;
  // For each chunk, the composition of the earlier chunks in its tile.
  uint32_t* chunkSummaries;
  // Each tile's own summary, which the scan replaces by the composition of all earlier tiles.
  uint32_t* tileSummaries;
  MarkIndex index;
};

struct WideArguments {
  Pass pass;
  uint16_t* summaries;   // [chunk][slot]
  uint16_t* entrySlots;  // The slot that each chunk truly starts in.
  MarkIndex index;
};

// One level of the tree of wide summaries, and the level of its children.
struct MergeArguments {
  const uint16_t* childSummaries;
  uint16_t* childEntrySlots;
  uint16_t* summaries;
  const uint16_t* entrySlots;  // Null at the root, which starts in `rootSlot`.
  uint32_t children;           // How many nodes the children's level has.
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
  uint32_t chunkShift;  // The base-2 logarithms of the cells in a chunk and in a tile.
  uint32_t tileShift;
  uint32_t origin;        // The offset of the window's first byte.
  uint32_t carriedStart;  // The offset of the token that runs into the window.
};

struct SequentialArguments {
  DeviceTransducer backward;  // It has no states if the spec has no lookahead.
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
  uint32_t* words;  // It must have room for `count` rounded up to a multiple of 4.
  uint32_t count;
  uint32_t value;
};

}  // namespace heddle::frontend
