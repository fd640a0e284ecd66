// Highway includes this file once for each instruction set.
#include "frontend/lexer/cpu/vector_passes.h"

#include <array>
#include <bit>

#include "frontend/lexer/tables/encoding.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "frontend/lexer/cpu/vector_passes.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace heddle::frontend::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Words = hn::CappedTag<int32_t, 16>;

static_assert(std::endian::native == std::endian::little);
constexpr int kPositionShift = 16;
HWY_INLINE int32_t* asWords(Boundary* list) { return reinterpret_cast<int32_t*>(list); }

template <class Tag, class Narrower>
HWY_INLINE auto loadWidened(Tag tag, const Narrower* from) {
  return hn::PromoteTo(tag, hn::LoadU(hn::Rebind<Narrower, Tag>(), from));
}

// compress() moves the lanes that a mask selects to the front of a vector.
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_SSE4
// These targets have no such instruction, and Highway 1.0 copies its table on every call. So here
// is a permutation for each mask: that of 0b1010, for example, starts with lanes 1 and 3.
constexpr auto kPackingOrders = [] {
  std::array<std::array<uint8_t, 8>, 256> orders{};
  for (size_t bits = 0; bits < orders.size(); ++bits) {
    for (uint8_t lane = 0, kept = 0; lane < 8; ++lane) {
      if (bits >> lane & 1) orders[bits][kept++] = lane;
    }
  }
  return orders;
}();

HWY_INLINE hn::Vec<Words> compress(hn::Vec<Words> values, hn::Mask<Words> keep) {
  uint8_t bits[8];
  hn::StoreMaskBits(Words(), keep, bits);
  const auto order = loadWidened(Words(), kPackingOrders[bits[0]].data());
  return hn::TableLookupLanes(values, hn::IndicesFromVec(Words(), order));
}
#else
HWY_INLINE hn::Vec<Words> compress(hn::Vec<Words> values, hn::Mask<Words> keep) {
  return hn::Compress(values, keep);
}
#endif

// findBoundariesByShifts has three stages, which follow. Each takes a block of cells at a time.
constexpr size_t kBlock = kVectorSlack;

// Stage 1 computes pairKey for every cell.
HWY_INLINE void computePairKeys(const uint8_t* cells, uint16_t* keys) {
  const hn::CappedTag<uint16_t, 32> d;
#pragma GCC unroll 8
  for (size_t i = 0; i < kBlock; i += hn::Lanes(d)) {
    const auto cell = loadWidened(d, cells + i);
    const auto spread = hn::And(hn::ShiftLeft<3>(cell), hn::Set(d, 0xff));
    hn::Store(hn::Or(hn::ShiftLeft<8>(cell), hn::Xor(loadWidened(d, cells + i - 1), spread)), d,
              keys + i);
  }
}

// Stage 2 runs the shift-based DFA, and records its byte after each cell. This is the only serial
// work: a load, a shift and a store for each cell. `slots` is volatile to keep the compiler from
// gathering the bytes into vectors, which costs more than the stores.
HWY_INLINE uint64_t walk(const uint64_t* pairs, const uint16_t* keys, uint64_t slot,
                         volatile uint8_t* slots) {
#pragma GCC unroll 64
  for (size_t i = 0; i < kBlock; ++i) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2
    // GCC would load the word separately, which is one more instruction for every cell.
    asm("shrx %0, %1, %0" : "+r"(slot) : "m"(pairs[keys[i]]));
#else
    slot = pairs[keys[i]] >> (slot & 63);
#endif
    slots[i] = uint8_t(slot);
  }
  return slot;
}

// Stage 3 appends a Boundary for each cell whose byte has kBoundaryBit. The mark depends on the
// cell and slot before the boundary, and for now the entry holds their endMarkKey in its place.
HWY_INLINE int32_t* listBoundaries(const uint8_t* cells, const uint8_t* slots,
                                   hn::Vec<Words>& positions, int32_t* entries) {
  const Words d;
#pragma GCC unroll 8
  for (size_t i = 0; i < kBlock; i += hn::Lanes(d)) {
    const auto keys =
        hn::Or(hn::ShiftLeft<5>(loadWidened(d, slots + i - 1)), loadWidened(d, cells + i - 1));
    const auto keep = hn::Gt(loadWidened(d, slots + i), hn::Set(d, kBoundaryBit - 1));
    hn::StoreU(compress(hn::Or(positions, keys), keep), d, entries);
    entries += hn::CountTrue(d, keep);
    positions = hn::Add(positions, hn::Set(d, int32_t(hn::Lanes(d) << kPositionShift)));
  }
  return entries;
}

uint32_t findBoundariesByShifts(const ShiftTables& tables, const uint8_t* cells, size_t count,
                                uint32_t slot, Boundaries& boundaries) {
  HWY_ALIGN uint16_t pairKeys[kPassLength];
  uint8_t slotBytes[1 + kPassLength];
  uint8_t* slots = slotBytes + 1;
  uint64_t shift = slots[-1] = slot << kSlotShift;
  const uint64_t* pairs = tables.pairs;
  auto positions = hn::ShiftLeft<kPositionShift>(hn::Iota(Words(), 0));
  int32_t* entries = asWords(boundaries.list);
  // The loop is software-pipelined: later stages work on earlier blocks, so that vector work fills
  // the units that the serial walk leaves idle. Until a stage's turn comes, its index wraps around
  // and fails the test.
  for (size_t at = 0; at < count + 3 * kBlock; at += kBlock) {
    if (at < count) {
      __builtin_prefetch(cells + at + kPassLength / 2);
      computePairKeys(cells + at, pairKeys + at);
    }
    if (const size_t i = at - kBlock; i < count)
      shift = walk(pairs, pairKeys + i, shift, slots + i);
    if (const size_t i = at - 3 * kBlock; i < count)
      entries = listBoundaries(cells + i, slots + i, positions, entries);
  }
  const size_t found = boundaries.count = entries - asWords(boundaries.list);
  const uint16_t* endMarks = tables.endMarks;
#pragma GCC unroll 8
  for (size_t i = 0; i < found; ++i) boundaries.list[i].mark = endMarks[boundaries.list[i].mark];
  return (slots[count - 1] & ~kBoundaryBit) >> kSlotShift;
}

// A token runs from boundary i - 1 to boundary i. So two loads, one entry apart, give a vector of
// starts and one of ends, and compressing both by the same mask drops the skipped text.
size_t writeTokens(Boundaries& boundaries, uint32_t origin, TokenCursor out) {
  const Words d;
  const hn::RebindToUnsigned<Words> du;
  const hn::Rebind<TokenKind, Words> dk;
  const size_t count = boundaries.count;
  int32_t* list = asWords(boundaries.list);
  // Pad the list with kMarkNothing, so that the last vector yields no extra tokens.
  hn::StoreU(hn::Zero(d), d, list + count);
  const auto markBits = hn::Set(d, 0xffff);
  size_t written = 0;
  for (size_t i = 1; i < count; i += hn::Lanes(d)) {
    const auto all = hn::LoadU(d, list + i);
    const auto keep = hn::Gt(hn::And(all, markBits), hn::Set(d, kMarkSkipped));
    const auto kept = compress(all, keep);
    const auto kinds = hn::Sub(hn::And(kept, markBits), hn::Set(d, kMarkFirstKind));
    const auto starts = hn::ShiftRight<kPositionShift>(compress(hn::LoadU(d, list + i - 1), keep));
    const auto ends = hn::ShiftRight<kPositionShift>(kept);
    // Prefetch the places where the next pass will write.
    __builtin_prefetch(out.kind + written + kPassLength / 4);
    __builtin_prefetch(out.offset + written + kPassLength / 4);
    __builtin_prefetch(out.length + written + kPassLength / 4);
    hn::StoreU(hn::DemoteTo(dk, kinds), dk, out.kind + written);
    hn::StoreU(hn::Add(hn::BitCast(du, starts), hn::Set(du, origin)), du, out.offset + written);
    hn::StoreU(hn::BitCast(du, hn::Sub(ends, starts)), du, out.length + written);
    written += hn::CountTrue(d, keep);
  }
  return written;
}

constexpr VectorPasses passesNamed(const char* name) {
  return {name, findBoundariesByShifts, writeTokens};
}

}  // namespace heddle::frontend::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace heddle::frontend {

// Highway's own dispatch needs its shared library, which takes milliseconds to load.
std::vector<VectorPasses> usableVectorPasses() {
  std::vector<VectorPasses> usable;
#if HWY_TARGETS & HWY_AVX3
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq")) {
    if (__builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2")) {
      usable.push_back(N_AVX3::passesNamed("avx512vbmi2"));
      usable.back().takesDoubleSteps = true;
    }
    usable.push_back(N_AVX3::passesNamed("avx512"));
  }
#endif
#if HWY_TARGETS & HWY_AVX2
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
    usable.push_back(N_AVX2::passesNamed("avx2"));
#endif
#if HWY_TARGETS & HWY_SSE4
  if (__builtin_cpu_supports("sse4.2")) usable.push_back(N_SSE4::passesNamed("sse4"));
#endif
  usable.push_back(HWY_STATIC_DISPATCH(passesNamed)("portable"));
  return usable;
}

}  // namespace heddle::frontend
#endif
