// Turns the marks of the forward pass into the columns of tokens. This is a stream compaction: a
// prefix sum of the numbers of tokens gives each token its index. `scanTallies` and `carryTallies`
// finish that sum over the tiles, and `writeTokens` stores the tokens.

#include <cstdint>

#include "frontend/lexer/kernels/chunk.cuh"

namespace heddle::frontend {

HEDDLE_KERNEL scanTallies(ScanArguments arguments) { scanTile<AddTallies>(arguments); }
HEDDLE_KERNEL carryTallies(ScanArguments arguments) { carryIntoTile<AddTallies>(arguments); }

struct AddCounts {
  using Value = uint32_t;
  __device__ static uint32_t combine(uint32_t earlier, uint32_t later) { return earlier + later; }
};

extern __shared__ uint16_t listedEnds[];  // It has room for 16 token ends for each thread.

// A warp takes 32 rows, which are always whole chunks of one tile. If each lane stored its own
// row's tokens, the stores would be scattered. So the lanes first list where their rows' tokens
// end. Then each takes a token from that list, and neighbouring lanes store neighbouring tokens.
//
// A token starts at the last boundary before its end. Here is one row, with _ for a blank:
//
//   text      s a y _ " t o _ b e " _ o r _ x
//   RowBits   0 0 0 2 1 0 0 0 0 0 0 2 1 0 2 1
//
// The listed ends are 3, 11 and 14. The last two tokens start at 4 and 12. The first has no
// boundary before it in this row, so its start comes from an earlier one.
template <class Mark>
__device__ void writeWarpTokens(const WriteArguments& arguments) {
  const uint32_t lane = laneIndex();
  // The first blocks take the last rows, whose marks are the likeliest to be in the L2 still.
  const uint32_t row = (gridDim.x - 1 - blockIdx.x) * blockDim.x + threadIdx.x;
  if (row - lane >= arguments.rows) return;
  const uint32_t warpStart = (row - lane) * kRowCells;
  const RowBits bits = row < arguments.rows ? arguments.index.rows[row] : 0;
  const Tally beforeWarp =
      AddTallies::combine(arguments.index.tileTallies[warpStart >> arguments.tileShift],
                          arguments.index.chunkTallies[warpStart >> arguments.chunkShift]);

  // A prefix sum of the rows' token counts says where each lane's part of the list ends. The lane
  // fills its part backwards, since it finds the highest bit first.
  const uint32_t throughRow = scanWarp<AddCounts>(__popc(bits & kTokenEndBits));
  const uint32_t count = fromLane(throughRow, kWarpLanes - 1);
  uint16_t* ends = listedEnds + (threadIdx.x - lane) * kRowCells;
  uint16_t* next = ends + throughRow;
  for (RowBits rest = bits & kTokenEndBits; rest != 0; rest ^= 1u << highestBit(rest)) {
    *--next = lane * kRowCells + lastCell(rest);
  }
  __syncwarp();

  // Find the start of the token that runs into this lane's row. The ballot has a bit for each row
  // with a boundary, so its highest bit below this lane names the nearest such row. If there is
  // none, the token began before this warp's rows, or even before the window.
  const uint32_t warpOrigin = arguments.origin + warpStart;
  const uint32_t earlierLanes = __ballot_sync(kAllLanes, bits != 0) & ((1u << lane) - 1);
  uint32_t openStart =
      fromLane(warpOrigin + lane * kRowCells + lastCell(bits), highestBit(earlierLanes));
  if (earlierLanes == 0) {
    const uint32_t after = beforeWarp.afterLastBoundary;
    openStart = after != 0 ? arguments.origin + after - 1 : arguments.carriedStart;
  }

  const Mark* marks = static_cast<const Mark*>(arguments.marks) + warpStart;
  const uint32_t token = beforeWarp.tokens + lane;
  const TokenColumns mine{arguments.tokens.kind + token, arguments.tokens.offset + token,
                          arguments.tokens.length + token};
#pragma unroll
  for (uint32_t first = 0; first < kWarpLanes * kRowCells; first += kWarpLanes) {
    if (first >= count) break;
    // Lanes past the end of the list still shuffle, but store nothing.
    const bool present = first + lane < count;
    const uint32_t end = present ? ends[first + lane] : 0;
    const uint32_t mark = __ldg(marks + end);
    // The token ends in the row of lane `owner`. Mask that row's bits to the cells before the end.
    const uint32_t owner = end / kRowCells;
    const RowBits earlierInRow = fromLane(bits, owner) & ((1u << end % kRowCells * 2) - 1);
    uint32_t start = fromLane(openStart, owner);
    if (earlierInRow != 0) start = warpOrigin + owner * kRowCells + lastCell(earlierInRow);
    if (present) {
      mine.offset[first] = start;
      mine.length[first] = warpOrigin + end - start;
      mine.kind[first] = mark - kMarkFirstKind;
    }
  }
}

HEDDLE_KERNEL writeTokens(WriteArguments arguments) { writeWarpTokens<uint8_t>(arguments); }
HEDDLE_KERNEL writeTokensWide(WriteArguments arguments) { writeWarpTokens<uint16_t>(arguments); }

// Sets an array of words to one value, with a 16-byte store for each thread.
HEDDLE_KERNEL fillWords(FillArguments fill) {
  if (threadIndex() >= (fill.count + 3) / 4) return;
  reinterpret_cast<uint4*>(fill.words)[threadIndex()] = {fill.value, fill.value, fill.value,
                                                         fill.value};
}

}  // namespace heddle::frontend
