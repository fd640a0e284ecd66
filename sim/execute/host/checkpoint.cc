#include "sim/execute/host/checkpoint.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <thread>

#include "sim/execute/warps/out_of_turn.h"

namespace heddle::sim {
namespace {

// A page is saved in parts, so that scattered writes do not copy much more than they change.
constexpr size_t kPartBytes = 256;
constexpr size_t kPartsInPage = Checkpoint::kPageBytes / kPartBytes;
// A page's word has a bit for each saved part, then this lock, and the batch in its upper half.
constexpr uint64_t kLocked = 1 << kPartsInPage;
constexpr unsigned kBatchShift = 32;

// With room made first, nothing can throw while a page is locked.
void makeRoom(auto& list, size_t more) {
  if (list.capacity() - list.size() < more) list.reserve(2 * list.size() + more);
}

}  // namespace

void Checkpoint::Share::restore() const {
  const std::byte* saved = bytes_.data();
  for (const Part& part : parts_) {
    std::memcpy(part.host, saved, part.bytes);
    saved += part.bytes;
  }
}

void Checkpoint::Share::clear() {
  parts_.clear();
  bytes_.clear();
}

Checkpoint::Region* Checkpoint::regionAt(const std::byte* host) {
  const Allocation* allocation = memory_.findByHost(host);
  if (allocation == nullptr) return nullptr;
  const std::scoped_lock lock(mutex_);
  const auto [found, isNew] = regions_.try_emplace(allocation->host);
  Region& region = found->second;
  if (isNew) {
    region.begin = allocation->host;
    region.end = allocation->host + memory_.reachableBytes(*allocation);
    region.isHosts = allocation->address != allocation->physical;
    region.isManaged = allocation->isManaged;
  }
  return &region;
}

void Checkpoint::prepareToWrite(Region& region) {
  if (!region.isHosts && region.isWritten.load(std::memory_order_acquire)) return;
  const std::scoped_lock lock(mutex_);
  if (region.isHosts) {
    // Another process may share pinned memory.
    if (!region.isManaged) throw OutOfTurn();
    if (!hostIsStopped_) hostIsStopped_ = !hostMayWrite_ || !hostMayWrite_();
    if (!*hostIsStopped_) throw OutOfTurn();
  }
  if (region.pages) return;
  const size_t pages = (region.end - region.begin) / kPageBytes + 1;
  region.pages.reset(static_cast<uint64_t*>(std::calloc(pages, sizeof(uint64_t))));
  if (!region.pages) throw OutOfTurn();
  region.isWritten.store(true, std::memory_order_release);
}

std::byte* Checkpoint::save(Region& region, std::byte* begin, std::byte* end, bool toPageEnd,
                            Share& share) {
  size_t first = (begin - region.begin) / kPartBytes;
  size_t last = (end - 1 - region.begin) / kPartBytes;
  if (toPageEnd) last |= kPartsInPage - 1;
  last = std::min<size_t>(last, (region.end - 1 - region.begin) / kPartBytes);
  while (first <= last) {
    const size_t count = std::min(last, first | (kPartsInPage - 1)) + 1 - first;
    saveParts(region, std::max(begin, region.begin + first * kPartBytes),
              ((1U << count) - 1) << first % kPartsInPage, share);
    first += count;
  }
  return region.begin + std::min<size_t>(first * kPartBytes, region.end - region.begin);
}

void Checkpoint::saveParts(Region& region, std::byte* written, uint32_t parts, Share& share) const {
  const size_t page = (written - region.begin) / kPageBytes;
  const std::atomic_ref word(region.pages[page]);
  const uint64_t batch = uint64_t{batch_} << kBatchShift;
  uint32_t saved = 0;
  for (uint64_t seen = 0;; std::this_thread::yield()) {
    seen = word.load(std::memory_order_acquire);
    saved = seen >> kBatchShift == batch_ ? seen & (kLocked - 1) : 0;
    if ((parts & ~saved) == 0) return;
    makeRoom(share.parts_, kPartsInPage);
    makeRoom(share.bytes_, kPageBytes);
    if ((seen & kLocked) == 0 &&
        word.compare_exchange_strong(seen, batch | kLocked | saved, std::memory_order_acquire)) {
      break;
    }
  }
  // If the host has yet to commit the page, reading it first would take two faults in place of one.
  if (saved == 0) __atomic_fetch_or(reinterpret_cast<uint8_t*>(written), 0, __ATOMIC_RELAXED);
  // Adding the lowest bit of a run of ones carries through the run, so the `and` clears it.
  for (uint32_t rest = parts & ~saved; rest != 0; rest &= rest + (rest & -rest)) {
    const unsigned first = std::countr_zero(rest);
    std::byte* host = region.begin + page * kPageBytes + first * kPartBytes;
    const size_t bytes =
        std::min<size_t>(std::countr_one(rest >> first) * kPartBytes, region.end - host);
    share.parts_.push_back({host, bytes});
    share.bytes_.insert(share.bytes_.end(), host, host + bytes);
  }
  word.store(batch | saved | parts, std::memory_order_release);
}

}  // namespace heddle::sim
