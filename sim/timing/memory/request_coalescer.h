#pragma once

#include <vector>

#include "sim/timing/memory/packets.h"

namespace heddle::sim {

// The L2 request coalescer (LRC) in front of a slice, as on Hopper. It remembers the reads that the
// slice has not yet answered, in a direct-mapped table. A further read of the same sectors from the
// same GPC joins the first, and takes none of the slice's bandwidth.
class RequestCoalescer {
 public:
  // A reply leaves `answerTime` after the slice starts to serve its read.
  RequestCoalescer(size_t entries, Tick answerTime)
      : entries_(entries),
        entryOf_(HashKind::Multiplicative, entries, kGoldenRatio32),
        answerTime_(answerTime) {}

  // Returns true if the read joins an earlier one. If not, it is remembered as starting at `start`.
  bool joins(const L2Request& request, Tick start) {
    if (entries_.empty()) return false;
    Entry& entry = entries_[indexOf(request)];
    if (entry.line == request.line && entry.gpc == request.gpc &&
        (request.sectors & ~entry.sectors) == 0 && request.arrival < entry.answeredAt) {
      return true;
    }
    entry = {start + answerTime_, request.line, request.gpc, request.sectors};
    return false;
  }
  // This only tunes the host.
  void prefetch(const L2Request& request) const {
    prefetchOnHost(entries_.data() + indexOf(request));
  }

 private:
  // The factor keeps one GPC's entries for adjacent lines apart from those of the next GPC.
  uint32_t indexOf(const L2Request& request) const {
    return entryOf_(request.line * 61 + request.gpc);
  }

  struct Entry {
    Tick answeredAt = 0;
    LineNumber line = 0;
    uint16_t gpc = 0;
    uint8_t sectors = 0;
  };

  std::vector<Entry> entries_;
  IndexHash entryOf_;
  Tick answerTime_;
};

}  // namespace heddle::sim
