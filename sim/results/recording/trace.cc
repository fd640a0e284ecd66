#include "sim/results/recording/trace.h"

#include <algorithm>
#include <utility>

#include "sim/model/kernel_name.h"
#include "sim/results/json/json_object.h"

namespace heddle::sim {
namespace {

constexpr size_t kHeldBytes = 1 << 18;
constexpr unsigned kFirstWarpThread = 500;
constexpr unsigned kThreadsPerProcess = 1000;

// Viewers keep whole nanoseconds, and would round a start and a duration apart.
std::string microseconds(uint64_t nanoseconds) {
  return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

std::string naming(const char* what, unsigned process, unsigned thread, const std::string& name) {
  return fmt::format(R"({{"ph": "M", "name": "{}_name", "pid": {}, "tid": {}, "args": {}}})", what,
                     process + 1, (process + 1) * kThreadsPerProcess + thread,
                     JsonObject().add("name", jsonString(name)).text());
}

std::string nameOf(const WarpId& warp) {
  return fmt::format("warp {} of block {}", warp.index, toString(warp.block.index));
}

}  // namespace

std::string traceHead(const GpuConfig& config) {
  return R"({"displayTimeUnit": "ns", "otherData": {"format": 1}, "traceEvents": [)"
         "\n" +
         naming("process", 0, 0, config.name + ", simulated");
}

Tracer::Tracer(const GpuConfig& config, TraceOptions options,
               std::function<void(std::string_view)> write)
    : clock_(config.sm.clock), options_(std::move(options)), write_(std::move(write)) {
  for (unsigned sm = 0; sm < config.sm.count; ++sm)
    sms_.push_back({{sm + 1, 0, "blocks"}, {sm + 1, kFirstWarpThread, "warps"}});
}

bool Tracer::follows(const BlockId& block) const {
  return (options_.sms.empty() || contains(options_.sms, block.sm)) &&
         (options_.launches.empty() || contains(options_.launches, block.launch));
}

bool Tracer::followsWarps(const BlockId& block) const {
  return options_.detail != TraceDetail::Blocks && events_ <= options_.maxEvents && follows(block);
}

bool Tracer::hasRoom() {
  if (events_ == options_.maxEvents) {
    fmt::print(stderr,
               "heddle: warning: the trace stops at {} events; choose fewer with --trace-sm, "
               "--trace-launch and --trace-detail, or raise --trace-events\n",
               events_);
  }
  return events_++ < options_.maxEvents;
}

unsigned Tracer::take(Tracks& tracks, uint64_t start, uint64_t end) {
  const unsigned track =
      std::ranges::find_if(tracks.freeAt, [&](uint64_t freeAt) { return freeAt <= start; }) -
      tracks.freeAt.begin();
  if (track == tracks.freeAt.size()) {
    if (track == 0 && tracks.process != 0)
      held_ +=
          ",\n" + naming("process", tracks.process, 0, fmt::format("SM {}", tracks.process - 1));
    held_ += ",\n" + naming("thread", tracks.process, tracks.firstThread + track + 1, tracks.name);
    tracks.freeAt.emplace_back();
  }
  tracks.freeAt[track] = end;
  return track;
}

void Tracer::addSlice(const Tracks& tracks, unsigned track, const std::string& name,
                      Picoseconds start, std::optional<Picoseconds> end,
                      const std::string& arguments) {
  const unsigned process = tracks.process + 1;
  fmt::format_to(std::back_inserter(held_),
                 ",\n"
                 R"({{"ph": "{}", "cat": "{}", "name": {}, "pid": {}, "tid": {}, "ts": {}, )"
                 R"({}"args": {}}})",
                 end ? 'X' : 'B', tracks.name, jsonString(name), process,
                 process * kThreadsPerProcess + tracks.firstThread + track + 1,
                 microseconds(start / 1000),
                 end ? fmt::format(R"("dur": {}, )", microseconds(*end / 1000 - start / 1000)) : "",
                 arguments);
  if (held_.size() >= kHeldBytes) flush();
}

void Tracer::flush() {
  if (!held_.empty()) write_(std::exchange(held_, {}));
}

void Tracer::stop() {
  for (SmTracks& sm : sms_) {
    for (LiveWarp& live : sm.live) {
      const std::optional<WarpId> warp = std::exchange(live.id, std::nullopt);
      if (!warp) continue;
      addSlice(sm.warps, live.track, nameOf(*warp), clock_.timeOf(live.start), std::nullopt,
               JsonObject().add("launch", warp->block.launch).text());
    }
  }
  flush();
}

void Tracer::launchEnded(const LaunchResult& result) {
  if (result.timed && (options_.launches.empty() || contains(options_.launches, result.id))) {
    const Picoseconds end = result.start + result.duration;
    addSlice(launches_, take(launches_, result.start / 1000, end / 1000),
             shortKernelName(result.launch.program->name), result.start, end,
             JsonObject()
                 .add("launch", result.id)
                 .add("grid", jsonExtents(result.launch.grid))
                 .add("block", jsonExtents(result.launch.block))
                 .add("cycles", result.cycles)
                 .text());
  }
  flush();
}

void Tracer::warpStarted(const WarpId& warp, uint64_t cycle) {
  if (!followsWarps(warp.block)) return;
  SmTracks& sm = sms_[warp.block.sm];
  sm.live[warp.slot] = {take(sm.warps, cycle, kNever), cycle, cycle, warp};
}

void Tracer::issued(const Issue& issue) {
  if (!followsWarps(issue.warp.block) || !hasRoom()) return;
  SmTracks& sm = sms_[issue.warp.block.sm];
  LiveWarp& live = sm.live[issue.warp.slot];
  const auto& states = issue.states.values;
  const Cycle start = std::exchange(live.lastIssue, issue.cycle + 1);
  JsonObject arguments;
  arguments.add("cycle", issue.cycle).add("ptx_line", issue.origin.ptxLine);
  if (issue.origin.sourceLine != 0) arguments.add("source_line", issue.origin.sourceLine);
  for (size_t i = 0; i < states.size(); ++i) {
    if (states[i] != 0) arguments.add(kWarpStateNames[i].key, states[i]);
  }
  addSlice(sm.warps, live.track, std::string(issue.machineOp), clock_.timeOf(start),
           clock_.timeOf(live.lastIssue), arguments.text());
}

void Tracer::warpEnded(const WarpId& warp, uint64_t cycle) {
  SmTracks& sm = sms_[warp.block.sm];
  sm.live[warp.slot].id.reset();
  if (!followsWarps(warp.block) || !hasRoom()) return;
  const LiveWarp& live = sm.live[warp.slot];
  sm.warps.freeAt[live.track] = cycle;
  addSlice(sm.warps, live.track, nameOf(warp), clock_.timeOf(live.start), clock_.timeOf(cycle),
           JsonObject().add("launch", warp.block.launch).add("cycles", cycle - live.start).text());
}

void Tracer::blockEnded(const BlockId& block, uint64_t start, uint64_t end) {
  if (!follows(block) || !hasRoom()) return;
  Tracks& tracks = sms_[block.sm].blocks;
  addSlice(tracks, take(tracks, start, end), "block " + toString(block.index), clock_.timeOf(start),
           clock_.timeOf(end),
           JsonObject().add("launch", block.launch).add("cycles", end - start).text());
}

}  // namespace heddle::sim
