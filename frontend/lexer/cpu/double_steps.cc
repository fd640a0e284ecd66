#include "frontend/lexer/cpu/double_steps.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#ifdef __x86_64__
#include <immintrin.h>

#define HEDDLE_VBMI2 \
  __attribute__((target("avx512bw,avx512vl,avx512dq,avx512vbmi,avx512vbmi2,bmi2,lzcnt,popcnt")))

// This uses intrinsics because Highway 1.0 has no byte permutes across a vector.
namespace heddle::frontend {
namespace {

constexpr uint32_t kMaxClasses = 40;  // Its cube must fit in a 16-bit key.
constexpr size_t kBlock = 64;
static_assert(kBlock == kVectorSlack);

// Packs the marks of every symbol's slots into one table of 256 bytes, if they fit.
bool fillEndMarks(const Transducer& machine, std::span<const uint16_t> symbolOfCell,
                  DoubleSteps& tables) {
  std::vector<uint8_t> offsetOfSymbol;
  size_t used = 0;
  for (uint32_t symbol = 0; symbol < machine.symbols; ++symbol) {
    offsetOfSymbol.push_back(used);
    for (uint32_t slot = 0; slot < machine.width; ++slot) {
      const uint32_t state = machine.stateAt(symbol, slot);
      if (machine.slotAt(symbol, state) != slot) break;  // The rest are padding.
      const uint32_t mark = outputOf(machine.step(machine.edge(), state));
      if (used == tables.endMarks.size() || mark > UINT8_MAX) return false;
      tables.endMarks[used++] = mark;
    }
  }
  for (size_t cell = 0; cell < symbolOfCell.size(); ++cell)
    tables.endMarkOffset[cell] = offsetOfSymbol[symbolOfCell[cell]];
  return true;
}

// Composes two words of ShiftTables::pairs into one of DoubleSteps::steps. The bytes of `first`
// give the middle slots, and one byte shuffle looks all eight of those up in `second`. The boundary
// bit of `first` moves down from bit 7 to bit 6.
HEDDLE_VBMI2 uint64_t joinSteps(uint64_t first, uint64_t second) {
  constexpr uint64_t kEachByte = 0x0101010101010101;
  const uint64_t middle = first >> kSlotShift & kEachByte * DoubleSteps::kMiddleSlotBits;
  const uint64_t after =
      _mm_cvtsi128_si64(_mm_shuffle_epi8(_mm_cvtsi64_si128(second), _mm_cvtsi64_si128(middle)));
  static_assert(kBoundaryBit == DoubleSteps::kEndsBeforeSecond);
  return after | middle | (first >> 1 & kEachByte * DoubleSteps::kEndsBeforeFirst);
}

// Sorts the symbols into classes, and builds the word for each triple of classes, if they fit.
HEDDLE_VBMI2 bool fillSteps(const Transducer& machine, std::span<const uint16_t> symbolOfCell,
                            DoubleSteps& tables) {
  const uint32_t symbols = machine.edge();
  std::vector<uint64_t> shifts(symbols * symbols);
  for (uint32_t i = 0; i < shifts.size(); ++i)
    shifts[i] = shiftsFor(machine, i / symbols, i % symbols);
  const auto between = [&](uint32_t a, uint32_t b) { return shifts[a * symbols + b]; };
  const auto actAlike = [&](uint32_t a, uint32_t b) {
    for (uint32_t other = 0; other < symbols; ++other) {
      if (between(a, other) != between(b, other) || between(other, a) != between(other, b))
        return false;
    }
    return true;
  };

  std::vector<uint32_t> representatives;  // One symbol of each class.
  std::vector<uint8_t> classOfSymbol(machine.symbols);
  for (uint32_t symbol = 0; symbol < symbols; ++symbol) {
    const auto same =
        std::ranges::find_if(representatives, [&](uint32_t e) { return actAlike(e, symbol); });
    classOfSymbol[symbol] = same - representatives.begin();
    if (same == representatives.end()) representatives.push_back(symbol);
  }
  const uint32_t classes = tables.classes = representatives.size();
  if (classes > kMaxClasses) return false;
  for (size_t cell = 0; cell < symbolOfCell.size(); ++cell)
    tables.classOf[cell] = classOfSymbol[symbolOfCell[cell]];
  tables.steps.resize(classes * classes * classes);
  uint64_t* step = tables.steps.data();
  for (const uint32_t before : representatives) {
    for (const uint32_t first : representatives) {
      for (const uint32_t second : representatives)
        *step++ = joinSteps(between(before, first), between(first, second));
    }
  }
  return true;
}

HEDDLE_VBMI2 inline __m512i load(const void* from) { return _mm512_loadu_si512(from); }

// A ByteTable in four registers, for 64 lookups at once. A permute covers 128 entries by the low
// seven bits of each index, and the top bit chooses between the results of two permutes.
class VectorTable {
 public:
  HEDDLE_VBMI2 explicit VectorTable(const DoubleSteps::ByteTable& table)
      : parts_{load(&table[0]), load(&table[64]), load(&table[128]), load(&table[192])} {}

  HEDDLE_VBMI2 __m512i operator[](__m512i indices) const {
    return _mm512_mask_blend_epi8(_mm512_movepi8_mask(indices),
                                  _mm512_permutex2var_epi8(parts_[0], indices, parts_[1]),
                                  _mm512_permutex2var_epi8(parts_[2], indices, parts_[3]));
  }

 private:
  __m512i parts_[4];
};

// Indices for permutes. Byte i is first + i / repeats, so kCounting<4, 2> is 4 4 5 5 6 6 and so on.
template <int first, int repeats = 1>
constexpr std::array<uint8_t, kBlock> kCounting = [] {
  std::array<uint8_t, kBlock> bytes{};
  for (size_t i = 0; i < kBlock; ++i) bytes[i] = first + i / repeats;
  return bytes;
}();

// lexPass has three stages, which follow. Each takes a block of 64 cells at a time.

// Stage 1 computes the index into `steps` for each of the block's 32 pairs of cells, in a 16-bit
// lane: before * radix^2 + first * radix + second, where `radix` is the number of classes.
// `classes` comes in with the previous block's classes, and leaves with this block's.
HEDDLE_VBMI2 inline void computeKeys(const VectorTable& classOf, const uint8_t* cells,
                                     __m512i radix, __m512i& classes, uint16_t* keys) {
  const __m512i last = classes;
  classes = classOf[load(cells)];
  // Lane k gets the class of cell 2k - 1, which for lane 0 is the last of the previous block.
  const __m512i before =
      _mm512_maskz_permutex2var_epi8(0x5555555555555555, last, load(&kCounting<63>), classes);
  // This multiplies a lane's two bytes by `radix` and by 1, and adds the products.
  const __m512i pairs =
      _mm512_maddubs_epi16(classes, _mm512_or_si512(radix, _mm512_set1_epi16(0x100)));
  _mm512_store_si512(
      keys, _mm512_add_epi16(pairs, _mm512_mullo_epi16(before, _mm512_mullo_epi16(radix, radix))));
}

// Stage 2 is the only serial work. It takes a step for each pair of cells, and records the step's
// byte in `taken`. It is in assembly because GCC's code has half as many instructions again.
HEDDLE_VBMI2 inline uint64_t walk(const uint64_t* steps, const uint16_t* keys, uint64_t step,
                                  uint8_t* taken) {
#pragma GCC unroll 32
  for (size_t i = 0; i < kBlock / 2; ++i) {
    step &= DoubleSteps::kNextSlotBits;
    asm("shrx %0, %2, %0; movb %b0, %1" : "+r"(step), "=m"(taken[i]) : "m"(steps[keys[i]]));
  }
  return step;
}

// Stage 3 starts here. This puts the byte of each of a block's 32 steps in a 16-bit lane, so that
// the lane's two bytes line up with the step's two cells.
HEDDLE_VBMI2 inline __m512i loadSteps(const uint8_t* taken) {
  return _mm512_cvtepu8_epi16(_mm256_loadu_si256(reinterpret_cast<const __m256i*>(taken)));
}

// Returns, for each cell, the mark that a token would have if it ended just before that cell. The
// slot before a step's first cell is the previous step's final slot, and the slot before its second
// cell is its own middle slot.
HEDDLE_VBMI2 inline __m512i findMarks(const VectorTable& endMarkOffset, const VectorTable& endMarks,
                                      const uint8_t* cells, const uint8_t* taken) {
  const __m512i slots = _mm512_or_si512(_mm512_srli_epi16(loadSteps(taken - 1), kSlotShift),
                                        _mm512_slli_epi16(loadSteps(taken), 8));
  return endMarks[_mm512_add_epi8(endMarkOffset[load(cells - 1)],
                                  _mm512_and_si512(slots, _mm512_set1_epi8(kNarrowWidth - 1)))];
}

// Returns a bit for each cell that has a boundary before it. Each step is copied into both bytes of
// its lane, and each of the two is tested for its own bit.
HEDDLE_VBMI2 inline uint64_t findBoundaries(const uint8_t* taken) {
  const __m512i steps = loadSteps(taken);
  constexpr auto kBits =
      int16_t(DoubleSteps::kEndsBeforeSecond << 8 | DoubleSteps::kEndsBeforeFirst);
  return _mm512_test_epi8_mask(_mm512_or_si512(steps, _mm512_slli_epi16(steps, 8)),
                               _mm512_set1_epi16(kBits));
}

// Zero-extends the bytes from index `first` on to `width` bytes each. The mask has every `width`th
// bit set (0x1111... for a width of 4), so only the lowest byte of each lane is filled.
template <int first, int width>
HEDDLE_VBMI2 inline __m512i widen(__m512i bytes) {
  constexpr uint64_t kLowBytes = UINT64_MAX / ((1 << width) - 1);
  return _mm512_maskz_permutexvar_epi8(kLowBytes, load(&kCounting<first, width>), bytes);
}

// A block's tokens, with a byte for each at the front of each vector. `starts` and `ends` count
// from the start of the block, whose offset is `origin`. The first token may have begun in an
// earlier block, at `carriedStart`.
struct BlockTokens {
  __m512i kinds, starts, ends;
  __m512i origin;
  uint32_t carriedStart;
  bool firstIsCarried;

  // Stores 16 tokens from index `first` on. Kinds are half as wide, so they go 32 at a time.
  template <int first>
  HEDDLE_VBMI2 void write16(TokenCursor out) const {
    __m512i offsets = _mm512_add_epi32(widen<first, 4>(starts), origin);
    if (first == 0) offsets = _mm512_mask_set1_epi32(offsets, firstIsCarried, int(carriedStart));
    const __m512i afters = _mm512_add_epi32(widen<first, 4>(ends), origin);
    _mm512_storeu_si512(out.offset + first, offsets);
    _mm512_storeu_si512(out.length + first, _mm512_sub_epi32(afters, offsets));
    if (first % 32 == 0) _mm512_storeu_si512(out.kind + first, widen<first, 2>(kinds));
    constexpr size_t kAhead = 512;
    __builtin_prefetch(out.offset + first + kAhead);
    __builtin_prefetch(out.length + first + kAhead);
    if (first % 32 == 0) __builtin_prefetch(out.kind + first + kAhead);
  }
};

HEDDLE_VBMI2 inline size_t writeTokens(__m512i marks, uint64_t boundaries,
                                       DoubleSteps::Progress& progress, TokenCursor out) {
  const uint64_t ends =
      _mm512_mask_cmpgt_epu8_mask(boundaries, marks, _mm512_set1_epi8(kMarkSkipped));
  // A token starts at the boundary before the one that ends it. pext squeezes `ends` to one bit for
  // each boundary, a shift moves every bit to the previous boundary, and pdep spreads them out
  // again. With bit 0 on the left, and _ for a blank:
  //
  //   text         s a y _ " t o _ b e " _ o r _ x
  //   boundaries   . . . 1 1 . . . . . . 1 1 . 1 1
  //   ends         . . . 1 . . . . . . . 1 . . 1 .
  //   kept               1 0             1 0   1 0
  //   kept >> 1          0 1             0 1   0 0
  //   pdep         . . . . 1 . . . . . . . 1 . . .
  //
  // The bit that is shifted out is a token that began in an earlier block. It becomes bit 0 of
  // `starts`, and the others move up by one, which kCounting<-1> undoes.
  const uint64_t kept = _pext_u64(ends, boundaries);
  const uint64_t starts = _pdep_u64(kept >> 1, boundaries) << 1 | (kept & 1);
  const BlockTokens tokens{
      _mm512_maskz_compress_epi8(ends, _mm512_sub_epi8(marks, _mm512_set1_epi8(kMarkFirstKind))),
      _mm512_maskz_compress_epi8(starts, load(&kCounting<-1>)),
      _mm512_maskz_compress_epi8(ends, load(&kCounting<0>)),
      _mm512_set1_epi32(int(progress.position)),
      progress.tokenStart,
      (kept & 1) != 0};
  const size_t count = _mm_popcnt_u64(ends);
  // A block of source code often has more than 16 tokens but seldom more than 32. So the first 32
  // are always stored, and the branch is predictable.
  tokens.write16<0>(out);
  tokens.write16<16>(out);
  if (count > 32) {
    tokens.write16<32>(out);
    tokens.write16<48>(out);
  }
  if (boundaries != 0) progress.tokenStart = progress.position + 63 - _lzcnt_u64(boundaries);
  progress.position += kBlock;
  return count;
}

HEDDLE_VBMI2 size_t lexPass(const DoubleSteps& tables, const uint8_t* cells, size_t count,
                            DoubleSteps::Progress& result, TokenCursor out) {
  alignas(64) uint16_t keys[DoubleSteps::kPassLength / 2];
  alignas(64) uint8_t takenBytes[32 + DoubleSteps::kPassLength / 2];
  uint8_t* taken = takenBytes + 32;
  DoubleSteps::Progress progress = result;
  const uint64_t* steps = tables.steps.data();
  const VectorTable classOf(tables.classOf), endMarkOffset(tables.endMarkOffset),
      endMarks(tables.endMarks);
  const __m512i radix = _mm512_set1_epi16(int16_t(tables.classes));
  __m512i classes = _mm512_set1_epi8(char(tables.classOf[cells[-1]]));
  uint64_t step = taken[-1] = progress.slot << kSlotShift;
  size_t written = 0;
  // The loop is software-pipelined, like that of findBoundariesByShifts.
  for (size_t at = 0; at < count + 4 * kBlock; at += kBlock) {
    if (at < count) {
      __builtin_prefetch(cells + at + 1024);
      computeKeys(classOf, cells + at, radix, classes, keys + at / 2);
    }
    if (const size_t i = at - 2 * kBlock; i < count)
      step = walk(steps, keys + i / 2, step, taken + i / 2);
    if (const size_t i = at - 4 * kBlock; i < count) {
      written += writeTokens(findMarks(endMarkOffset, endMarks, cells + i, taken + i / 2),
                             findBoundaries(taken + i / 2), progress,
                             {out.kind + written, out.offset + written, out.length + written});
    }
  }
  progress.slot = (step & DoubleSteps::kNextSlotBits) >> kSlotShift;
  result = progress;
  return written;
}

}  // namespace

std::optional<DoubleSteps> DoubleSteps::build(const Transducer& machine,
                                              std::span<const uint16_t> symbolOfCell) {
  DoubleSteps tables;
  if (!fillEndMarks(machine, symbolOfCell, tables) || !fillSteps(machine, symbolOfCell, tables))
    return std::nullopt;
  return tables;
}

size_t DoubleSteps::lex(const uint8_t* cells, size_t count, Progress& progress,
                        TokenCursor out) const {
  return lexPass(*this, cells, count, progress, out);
}

}  // namespace heddle::frontend
#else
namespace heddle::frontend {

std::optional<DoubleSteps> DoubleSteps::build(const Transducer&, std::span<const uint16_t>) {
  return std::nullopt;
}
size_t DoubleSteps::lex(const uint8_t*, size_t, Progress&, TokenCursor) const { std::abort(); }

}  // namespace heddle::frontend
#endif
