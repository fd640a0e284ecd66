#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/model/observer.h"
#include "sim/results/run_options.h"
#include "sim/timing/clock.h"

// A timeline in Chrome's Trace Event Format, which Perfetto opens. Each SM is shown as a process,
// and each of its slots for a block or a warp as a thread. Every event starts with the comma that
// separates it.
namespace heddle::sim {

std::string traceHead(const GpuConfig& config);
inline constexpr std::string_view kTraceTail = "\n]}\n";

class Tracer final : public Observer {
 public:
  Tracer(const GpuConfig& config, TraceOptions options,
         std::function<void(std::string_view events)> write);

  // Adds the launch itself, and writes all that is held back.
  void launchEnded(const LaunchResult& result);
  // Call this after a fault. It adds the warps that are still running, as slices without an end.
  void stop();

  bool wantsInstructions() const override { return options_.detail == TraceDetail::Instructions; }
  void warpStarted(const WarpId& warp, uint64_t cycle) override;
  void issued(const Issue& issue) override;
  void warpEnded(const WarpId& warp, uint64_t cycle) override;
  void blockEnded(const BlockId& block, uint64_t start, uint64_t end) override;

 private:
  // Slices on one track must not overlap.
  struct Tracks {
    unsigned process = 0;
    unsigned firstThread = 0;
    const char* name = "";
    std::vector<uint64_t> freeAt;
  };
  struct LiveWarp {
    unsigned track = 0;
    uint64_t start = 0;
    uint64_t lastIssue = 0;
    std::optional<WarpId> id;  // until it ends
  };
  struct SmTracks {
    Tracks blocks;
    Tracks warps;
    std::array<LiveWarp, kMaxSubCores * kMaxWarpsPerSubCore> live;  // by slot
  };

  bool follows(const BlockId& block) const;
  bool followsWarps(const BlockId& block) const;
  bool hasRoom();
  void flush();
  unsigned take(Tracks& tracks, uint64_t start, uint64_t end);
  void addSlice(const Tracks& tracks, unsigned track, const std::string& name, Picoseconds start,
                std::optional<Picoseconds> end, const std::string& arguments);

  SmClock clock_;
  TraceOptions options_;
  std::function<void(std::string_view)> write_;
  Tracks launches_{.name = "launches"};
  std::vector<SmTracks> sms_;
  std::string held_;
  uint64_t events_ = 0;
};

}  // namespace heddle::sim
