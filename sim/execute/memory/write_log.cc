#include "sim/execute/memory/write_log.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace heddle::sim {
namespace {

// This only tunes the host, which prefetches room for so many entries.
constexpr size_t kAhead = 8;
static_assert(sizeof(Row) == kLineBytes);

// The bits of bytes [offset, offset + bytes) that fall in one half of a line.
uint64_t bitsInHalf(unsigned half, unsigned offset, unsigned bytes) {
  const unsigned first = std::clamp(offset, half * 64, half * 64 + 64) - half * 64;
  const unsigned end = std::clamp(offset + bytes, half * 64, half * 64 + 64) - half * 64;
  return end == first ? 0 : ~uint64_t{0} >> (64 - (end - first)) << first;
}

}  // namespace

void WriteLog::forgetEntries() {
  if (bucketBits_ > kLeastBucketBits && 8 * used_ < latest_.size()) --bucketBits_;
  latest_.assign(size_t{1} << bucketBits_, kNone);
  used_ = usedRows_ = usedUpdates_ = 1;
  holdsAtomics_ = false;
  results_.clear();
  // This window is likely to write too.
  prefetchOnHost<kAhead * sizeof(Line)>(&lines_[1]);
  prefetchOnHost<kAhead / 2 * sizeof(Row)>(rows_.data() + 1);
}

void WriteLog::link(Entry entry) {
  lines_[entry].earlier = std::exchange(latest_[bucketOf(lines_[entry].line)], entry);
}

WriteLog::Entry WriteLog::open(uint64_t line, std::byte* host) {
  if (used_ >= lines_.size()) [[unlikely]]
    lines_.resize(used_ + 2 * kAhead);
  if (2 * used_ > latest_.size()) [[unlikely]] {
    bucketBits_ += 2;
    latest_.assign(size_t{1} << bucketBits_, kNone);
    for (Entry entry = 1; entry < used_; ++entry) link(entry);
  }
  prefetchOnHost(&lines_[used_] + kAhead);
  // The host is slow to copy a record that it has only just put together, so this one is filled in.
  Line& opened = lines_[used_] = {};
  opened.line = line;
  opened.host = host;
  link(used_);
  return used_++;
}

uint32_t WriteLog::takeRows(size_t count) {
  if (usedRows_ + count > rows_.size()) [[unlikely]]
    rows_.resize(usedRows_ + count + kAhead);
  prefetchOnHost<sizeof(Row)>(&rows_[usedRows_] + kAhead / 2);
  return std::exchange(usedRows_, usedRows_ + count);
}

void WriteLog::touch(Line& line, unsigned offset, unsigned bytes) {
  for (unsigned half = 0; half < 2; ++half) line.touched[half] |= bitsInHalf(half, offset, bytes);
}

void WriteLog::storeAny(Line& line, std::byte* to, unsigned offset, const void* from,
                        unsigned bytes) {
  if (bytes == kLineBytes) {
    std::memcpy(to, from, kLineBytes);
    line.touched.fill(~uint64_t{0});
    return;
  }
  std::memcpy(to, from, bytes);
  touch(line, offset, bytes);
}

WriteLog::Atomic WriteLog::keep(AtomicFunction function, unsigned bytes,
                                std::span<const Row> inputs, std::span<Row* const> results) {
  const Atomic atomic{function, takeRows(inputs.size()), static_cast<uint32_t>(results_.size()),
                      static_cast<uint16_t>(results.size()), static_cast<uint16_t>(bytes)};
  std::ranges::copy(inputs, &rows_[atomic.inputs]);
  for (Row* result : results) results_.push_back(result);
  holdsAtomics_ = true;
  return atomic;
}

void WriteLog::update(Entry entry, const Atomic& atomic, LaneMask lanes) {
  if (usedUpdates_ >= updates_.size()) [[unlikely]]
    updates_.resize(usedUpdates_ + 2 * kAhead);
  Line& line = lines_[entry];
  (line.firstUpdate == 0 ? line.firstUpdate : updates_[line.lastUpdate].next) = usedUpdates_;
  line.lastUpdate = usedUpdates_;
  line.rows = atomic.inputs;
  line.touched = {};
  prefetchOnHost(&updates_[usedUpdates_] + kAhead);
  updates_[usedUpdates_++] = {atomic, lanes};
}

bool WriteLog::awaitsAtomic(uint64_t line, unsigned offset, unsigned bytes) {
  for (Entry entry = latest_[bucketOf(line)]; entry != kNone; entry = lines_[entry].earlier) {
    Line& written = lines_[entry];
    if (written.line != line || written.firstUpdate == 0) continue;
    const bool isKnown = (written.touched[0] | written.touched[1]) != 0;
    for (uint32_t index = isKnown ? 0 : written.firstUpdate; index != 0;
         index = updates_[index].next) {
      const Atomic& atomic = updates_[index].atomic;
      for (LaneMask lanes = updates_[index].lanes; lanes != 0; lanes &= lanes - 1)
        touch(written, rows_[atomic.inputs][firstLane(lanes)], atomic.bytes);
    }
    if ((written.touched[0] & bitsInHalf(0, offset, bytes)) != 0 ||
        (written.touched[1] & bitsInHalf(1, offset, bytes)) != 0) {
      return true;
    }
  }
  return false;
}

void WriteLog::apply(const Line& line, std::byte* bytes, bool deliversResults) const {
  for (uint32_t index = line.firstUpdate; index != 0; index = updates_[index].next) {
    const Atomic& atomic = updates_[index].atomic;
    atomic.function.forLanes(
        bytes, updates_[index].lanes, &rows_[atomic.inputs],
        std::span(results_).subspan(atomic.results, deliversResults ? atomic.resultCount : 0));
  }
  if (line.firstUpdate != 0) return;
  const auto* data = reinterpret_cast<const std::byte*>(rows_.data() + line.rows);
  if ((line.touched[0] & line.touched[1]) == ~uint64_t{0}) {
    std::memcpy(bytes, data, kLineBytes);
    return;
  }
  for (unsigned half = 0; half < 2; ++half) {
    // Each trip copies the lowest run of touched bytes. Adding its lowest bit carries through it.
    for (uint64_t rest = line.touched[half]; rest != 0;) {
      const unsigned first = std::countr_zero(rest);
      const unsigned at = half * 64 + first;
      std::memcpy(bytes + at, data + at, std::countr_one(rest >> first));
      rest &= rest + (uint64_t{1} << first);
    }
  }
}

void WriteLog::replay(Entry entry, uint64_t line, std::byte* bytes) const {
  if (entry == kNone) return;
  replay(lines_[entry].earlier, line, bytes);
  if (lines_[entry].line == line) apply(lines_[entry], bytes, false);
}

void WriteLog::commit(Entry entry) const {
  if (!lines_[entry].isCommitted) apply(lines_[entry], lines_[entry].host, true);
}

void WriteLog::commitUnsent() {
  std::vector<Entry> newestFirst;
  for (const Entry unsent : unsent_) {
    for (Entry entry = unsent; entry != kNone; entry = lines_[entry].earlier) {
      if (lines_[entry].line != lines_[unsent].line) continue;
      if (lines_[entry].isCommitted) break;
      newestFirst.push_back(entry);
    }
    for (; !newestFirst.empty(); newestFirst.pop_back()) {
      commit(newestFirst.back());
      lines_[newestFirst.back()].isCommitted = true;
    }
  }
  unsent_.clear();
}

}  // namespace heddle::sim
