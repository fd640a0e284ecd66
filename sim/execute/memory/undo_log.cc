#include "sim/execute/memory/undo_log.h"

#include <cstring>
#include <ranges>
#include <utility>

#include "sim/model/fibonacci_hash.h"

namespace heddle::sim {
namespace {

constexpr size_t kMostBytes = size_t{256} << 20;

}  // namespace

void UndoLog::beforeKernelWrite(std::byte* host, size_t bytes, bool isStrong) {
  const auto address = reinterpret_cast<uintptr_t>(host);
  // Only the host's own memory has the same address on both sides.
  const Allocation* hosts = memory_.find(address);
  if (hosts != nullptr && (isStrong || !hosts->isManaged)) throw Refusal();
  const Range range{host, bytes};
  Range& recent = recent_[fibonacciHash<8>(address)];
  if (std::exchange(recent, range) != range) save(host, bytes);
}

void UndoLog::save(std::byte* host, size_t bytes) {
  if (saved_.size() + ranges_.size() * sizeof(Range) + bytes > kMostBytes) throw Refusal();
  ranges_.push_back({host, bytes});
  saved_.insert(saved_.end(), host, host + bytes);
}

void UndoLog::undo() {
  const std::byte* end = saved_.data() + saved_.size();
  for (const Range& range : std::views::reverse(ranges_))
    std::memcpy(range.host, end -= range.bytes, range.bytes);
  forget();
}

void UndoLog::forget() {
  ranges_.clear();
  saved_.clear();
  recent_ = {};
  ++generation_;
}

}  // namespace heddle::sim
