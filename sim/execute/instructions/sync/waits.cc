#include <algorithm>

#include "sim/execute/check/checker.h"
#include "sim/execute/instructions/handlers.h"
#include "sim/execute/warps/pending_copies.h"

// Instructions that order or delay: fences, sleeps, and the groups of asynchronous operations.
namespace heddle::sim {
namespace {

using isa::Modifier;
using isa::Opcode;

constexpr uint32_t kLongestSleepNs = 1'000'000;

struct GroupDetail {
  AsyncKind kind = AsyncKind::None;
  bool commits = false;
  bool waits = false;
  bool onlyForSources = false;
};

void fenceBlock(WarpRegisters& /*registers*/, const Uop& /*uop*/, LaneMask /*lanes*/) {}

void fenceDevice(WarpRegisters& registers, const Uop& /*uop*/, LaneMask /*lanes*/) {
  const Warp& warp = Warp::of(registers);
  warp.processor->request.wait = TimingRequest::Wait::Fence;
  if (warp.processor->checks) noteFence(warp);
}

void checkGroups(const Warp& warp, const GroupDetail& detail, unsigned newest) {
  using Queue = Checker::Queue;
  const auto apply = [&](Queue queue) {
    if (detail.commits) Checker::of(warp).commit(warp, queue);
    if (detail.waits) Checker::of(warp).wait(warp, queue, newest);
  };
  apply(detail.kind == AsyncKind::Copy   ? Queue::Copies
        : detail.kind == AsyncKind::Bulk ? Queue::BulkReads
                                         : Queue::Matrices);
  if (detail.kind == AsyncKind::Bulk && !detail.onlyForSources) apply(Queue::BulkWrites);
}

void commitOrWait(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  const auto detail = detailOf<GroupDetail>(uop);
  TimingRequest& request = warp.processor->request;
  request.group = detail.kind;
  request.commitsGroup = detail.commits;
  const uint32_t newest = uop.sourceCount == 0 ? 0 : sourceWord(warp, uop, 0, firstLane(lanes));
  if (detail.waits) {
    request.wait =
        detail.onlyForSources ? TimingRequest::Wait::Sources : TimingRequest::Wait::Group;
    request.amount = newest;
  }
  if (warp.processor->checks) checkGroups(warp, detail, newest);

  PendingCopies* copies = warp.block->copies.get();
  if (copies == nullptr || detail.kind == AsyncKind::Matrix) return;
  if (detail.commits) copies->commit(warp, detail.kind, lanes);
  if (detail.onlyForSources) {
    copies->waitForSources(warp, lanes, newest);
  } else if (detail.waits) {
    copies->wait(warp, detail.kind, lanes, newest);
  }
}

void sleep(WarpRegisters& registers, const Uop& uop, LaneMask lanes) {
  Warp& warp = Warp::of(registers);
  // The manual lets a sleep be as short as nothing, and the other lanes must not wait for it.
  if (warp.othersCanRun()) return;
  Processor& processor = *warp.processor;
  processor.request.wait = TimingRequest::Wait::Sleep;
  processor.request.amount = std::min(sourceWord(warp, uop, 0, firstLane(lanes)), kLongestSleepNs);
  processor.wantsTurn = true;
  // A kernel may sleep until its clock shows some time.
  if (!processor.timed)
    processor.now += processor.request.amount * warp.block->grid->config().sm.clock / 1'000'000'000;
}

Binding bindFence(const isa::Operation& operation) {
  // These order only what is always in order here: shared memory, and an SM's view of itself.
  const bool restricted =
      operation.modifiers.hasAny({Modifier::MbarrierInit, Modifier::SyncRestrictSharedCta,
                                  Modifier::SyncRestrictSharedCluster, Modifier::Acquire});
  return {scopeExceedsBlock(operation) && !restricted ? fenceDevice : fenceBlock, Effect::Control};
}

}  // namespace

MaybeBinding bindWait(const BindRequest& request) {
  const auto group = [](const GroupDetail& detail) {
    return Binding{commitOrWait, Effect::Control, packDetail(detail)};
  };
  switch (request.operation.opcode) {
    case Opcode::CpAsyncCommitGroup:
      return group({.kind = AsyncKind::Copy, .commits = true});
    case Opcode::CpAsyncWaitGroup:
      return group({.kind = AsyncKind::Copy, .waits = true});
    case Opcode::CpAsyncWaitAll:
      return group({.kind = AsyncKind::Copy, .commits = true, .waits = true});
    case Opcode::CpAsyncBulkCommitGroup:
      return group({.kind = AsyncKind::Bulk, .commits = true});
    case Opcode::CpAsyncBulkWaitGroup:
      return group({.kind = AsyncKind::Bulk,
                    .waits = true,
                    .onlyForSources = request.operation.has(Modifier::Read)});
    case Opcode::WgmmaWaitGroup:
      return group({.kind = AsyncKind::Matrix, .waits = true});
    case Opcode::Nanosleep:
      return Binding{sleep, Effect::Control};
    default:
      return bindFence(request.operation);
  }
}

}  // namespace heddle::sim
