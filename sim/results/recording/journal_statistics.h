#pragma once

#include <cstdint>
#include <map>

#include "sim/results/json/statistics_file.h"
#include "sim/results/recording/journal.h"

namespace heddle::sim {

// Turns a run's journal into its statistics. Each function reads the journal again, so that the
// launches are never all in memory.
class JournalStatistics {
 public:
  JournalStatistics(JournalReader& journal, const GpuConfig& config)
      : journal_(journal), config_(config), peaks_(results::peaksOf(config)) {}

  // Gives the peaks, the kernels, the total, and what the journal knows of the host's costs.
  results::Statistics addUp();
  // Adds the profiles and the activity, and the source files as they are now.
  void addProfiles(results::Statistics& run);
  // The launches refer to their profiles if addProfiles came first.
  void forEachLaunch(const results::LaunchVisitor& visit);

 private:
  results::LaunchEntry entryOf(const LaunchRecord& record, const std::string& text) const;

  JournalReader& journal_;
  const GpuConfig& config_;
  results::Peaks peaks_;
  // From the place of each ProfileRecord in the journal to an index in Statistics::profiles.
  std::map<uint64_t, size_t> profileAt_;
};

}  // namespace heddle::sim
