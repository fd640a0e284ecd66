#include <algorithm>
#include <vector>

#include "sim/timing/policies.h"

namespace heddle::sim {
namespace {

// A fully associative TLB that evicts its least recently used page. A miss takes a fixed time, for
// the shared TLBs and the page walk behind it, and any number of misses can be under way. A hit on
// a page whose miss is under way waits for that.
struct Tlb : AddressTranslation {
  struct Entry {
    uint64_t page = 0;
    uint64_t readyAt = 0;
  };

  size_t capacity = parameter("entries", 16, 1, 4096);
  uint64_t pageBytes = sizeParameter("page_size", 2 << 20, 128, uint64_t{1} << 40);
  uint64_t missLatency = parameter("miss_latency", 200, 0, 100'000);
  PolicyCounter hits = counter("hits");
  PolicyCounter misses = counter("misses");
  std::vector<Entry> entries;  // The most recently used comes first.

  uint64_t translate(const MemoryAccess& access) override {
    auto entry = std::ranges::find(entries, access.page(pageBytes), &Entry::page);
    ++(entry != entries.end() ? hits : misses);
    if (entry == entries.end()) {
      if (entries.size() == capacity) entries.pop_back();
      entry = entries.insert(entries.end(), {access.page(pageBytes), access.cycle + missLatency});
    }
    std::rotate(entries.begin(), entry, entry + 1);
    return std::max(entries.front().readyAt, access.cycle) - access.cycle;
  }
};

const PolicyRegistration<AddressTranslation, Tlb> kTlb{"tlb"};

}  // namespace
}  // namespace heddle::sim
