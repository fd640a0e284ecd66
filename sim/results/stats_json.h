#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "sim/results/profile_json.h"
#include "sim/results/totals.h"

namespace heddle::sim {

inline constexpr unsigned kStatsFormat = 1;

// The statistics as JSON, made an entry of the journal at a time.
class StatsJson {
 public:
  StatsJson(const RunOptions& options, std::function<void(std::string_view)> write);

  // `end` is where the entry ends in the journal.
  void add(const JournalEntry& entry, const std::string& text, uint64_t end);
  void finish(const RunTotals& run);

 private:
  struct Profiled {
    KernelListing listing;
    std::vector<InstructionProfile> costs;
    uint64_t launches = 0;
  };

  void addProfile(std::string_view packed, uint64_t end);
  void addLaunch(const std::string& kernel, const LaunchRecord& launch);
  void writeProfiles();

  const RunOptions& options_;
  std::function<void(std::string_view)> write_;
  std::vector<std::string> unitKeys_;
  bool empty_ = true;
  std::vector<Profiled> profiles_;
  // Indices in those. Several processes, or loads of a module, can each have one kernel's profile.
  std::map<std::string, size_t> byListing_;
  std::map<uint64_t, size_t> byPlaceInJournal_;
  ActivityTimeline activity_;
};

}  // namespace heddle::sim
