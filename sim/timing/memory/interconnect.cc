#include "sim/timing/memory/interconnect.h"

#include "sim/model/gpc_layout.h"
#include "sim/timing/memory/slice_hash.h"
#include "sim/timing/policies/registry.h"

namespace heddle::sim {
namespace {

unsigned partitionsOf(const GpuConfig& config) {
  return std::min(config.l2.slices, config.dram.channels) / config.l2.halves;
}

}  // namespace

Interconnect::Interconnect(const GpuConfig& config, unsigned threads, bool isObserved)
    : latency(ticksOf(config.interconnect.latency)),
      partitions_(partitionsOf(config)),
      roundTrip_(std::max<Cycle>(
          (2 * latency + SmClock(config.sm.clock).ticksIn(config.l2.latency, l2ClockOf(config))) /
              kTicksPerCycle,
          1)),
      sliceOf_(compileSliceHash(config.l2)),
      ports_(threads),
      requests_(partitions_, threads),
      replies_(threads, threads),
      inboxes_(config.sm.count) {
  if (isObserved || config.l2.replacement.name != builtInPolicy(PolicyKind::Replacement) ||
      config.l2.prefetcher.name != builtInPolicy(PolicyKind::Prefetcher)) {
    descriptions_.resize(config.sm.count);
  }
  // With two halves, slices 2n and 2n + 1 are twins. Such pairs are dealt to the partitions in
  // turn, and a slice's lowest bit still gives its half there.
  const unsigned halves = config.l2.halves;
  for (unsigned slice = 0; slice < config.l2.slices; ++slice) {
    const unsigned pair = slice / halves;
    homes_.push_back({static_cast<uint16_t>(pair % partitions_),
                      static_cast<uint16_t>(pair / partitions_ * halves + slice % halves)});
  }
  // A cluster's SMs are all in one GPC. So if it can, each GPC has one thread or some adjacent
  // ones.
  const GpcLayout layout(config.sm);
  const unsigned gpcs = layout.count();
  if (gpcs % threads == 0 || threads % gpcs == 0) threadsPerGpc_ = std::max(threads / gpcs, 1U);
  std::vector<unsigned> dealt(gpcs);
  for (const unsigned gpc : layout.gpcOfEachSm()) {
    const size_t turn = threadsPerGpc_ ? gpc * *threadsPerGpc_ + dealt[gpc]++ % *threadsPerGpc_
                                       : threadOfSm_.size();
    threadOfSm_.push_back(turn % threads);
  }
}

void Interconnect::describe(uint32_t l1Mshr, const MemoryAccess& access) {
  std::vector<MemoryAccess>& ofSm = descriptions_[access.sm];
  ofSm.resize(std::max<size_t>(ofSm.size(), l1Mshr + 1));
  ofSm[l1Mshr] = access;
}

void Interconnect::prefetchHome(unsigned sm, LineNumber line) {
  Port& port = ports_[threadOfSm_[sm]];
  const Home home = homes_[sliceOf_(int64_t{line} * kLineBytes)];
  port.expectsOne = false;
  port.expected = {line, home};
  if (prefetchTags) prefetchTags(home, line, sm);
}

void Interconnect::route(unsigned thread) {
  Port& port = ports_[thread];
  if (port.unroutedCount == 0) return;
  const auto post = [&](size_t i, Home home) {
    requests_.post(thread, home.partition, port.unrouted[i]).slice = home.slice;
  };
  const size_t count = std::exchange(port.unroutedCount, 0);
  port.expectsOne = count == 1;
  if (count == 1 && port.expected && port.expected->first == port.unrouted[0].line)
    return post(0, port.expected->second);
  forEachHome(count, [&](size_t i) { return port.unrouted[i].line; }, post);
}

std::span<const L2Request> Interconnect::takeRequests(unsigned thread, unsigned partition) {
  const std::span<const L2Request> sorted = ports_[thread].requestSorter.sort(
      [&](auto visit) { requests_.forEachBatch(partition, visit); });
  requests_.clear(partition);
  return sorted;
}

void Interconnect::deliverReplies(unsigned thread, Tick end) {
  Calendar<L2Reply>& later = ports_[thread].laterReplies;
  const auto deliver = [&](const L2Reply& reply) { inboxes_[reply.sm].replies.push_back(reply); };
  later.takeBefore(end, deliver);
  if (!threadsWithReplies_.contains(thread)) return;
  replies_.forEachBatch(thread, [&](std::span<const L2Reply> batch) {
    for (const L2Reply& reply : batch) {
      if (reply.arrival < end) {
        deliver(reply);
      } else {
        later.add(reply);
      }
    }
  });
  replies_.clear(thread);
}

std::span<const L2Reply> Interconnect::takeReplies(unsigned sm) {
  std::vector<L2Reply>& replies = inboxes_[sm].replies;
  const std::span<const L2Reply> sorted =
      ports_[threadOfSm_[sm]].replySorter.sort([&](auto visit) { visit(std::span(replies)); });
  replies.clear();
  return sorted;
}

}  // namespace heddle::sim
