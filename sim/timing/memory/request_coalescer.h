#pragma once

#include <vector>

#include "sim/timing/memory/interconnect.h"

namespace heddle::sim {

// In front of an L2 slice, lets a read join an unanswered one from its GPC for the same sectors.
class RequestCoalescer {
 public:
  // `answerTime` is from the start of a read's service to its reply's leaving.
  RequestCoalescer(size_t entries, Tick answerTime)
      : entries_(entries),
        entryOf_(HashKind::Multiplicative, entries, kGoldenRatio32),
        answerTime_(answerTime) {}

  // True if the read joins another. Otherwise later ones can join it, given that it starts then.
  bool joins(const L2Request& request, Tick start) {
    if (entries_.empty()) return false;
    // The factor keeps one GPC's entries for adjacent lines apart from those of the next GPC.
    Entry& entry = entries_[entryOf_(request.line * 61 + request.gpc)];
    if (entry.line == request.line && entry.gpc == request.gpc &&
        (request.sectors & ~entry.sectors) == 0 && request.arrival < entry.answeredAt) {
      return true;
    }
    entry = {start + answerTime_, request.line, request.gpc, request.sectors};
    return false;
  }

 private:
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
