// The key of each member of the model, in the order of the file. The writer, the reader and the
// list of metrics all walk these functions with a visitor. A key that other code also names is a
// constant in metrics.h, so each is spelt only once.
//
//   visit(key, member)           A file must have the key, unless the member is a std::optional.
//   visit.optional(key, member)  A file may lack it. Any key that is added to a released format
//                                needs this. If a third argument is false, it is not written.
//   visit.each(names, tally)     Each row of a table in counters.h is a key, which a file may lack.
#pragma once

#include <concepts>
#include <type_traits>

#include "sim/results/model/metrics.h"
#include "sim/results/model/statistics.h"

namespace heddle::sim::results {

// The reader needs members that it can change, and the other visitors have constant ones.
template <class T, class Model>
concept MaybeConst = std::same_as<std::remove_const_t<T>, Model>;

void describe(auto& visit, MaybeConst<RecordedWarpStates> auto& states) {
  visit.each(kWarpStateNames, states);
}

void describeCounts(auto& visit, auto& counts) {
  visit.each(kCounterNames, counts.counters);
  visit(key::kWarpStates, counts.warpStates);
}

void describeFigures(auto& visit, auto& figures) {
  visit(key::kCycles, figures.cycles);
  visit(key::kTime, figures.time);
  visit(key::kOverhead, figures.overhead);
  visit(key::kIpc, figures.ratios.ipc);
  visit(key::kOccupancy, figures.ratios.occupancy);
  visit(key::kL1HitRate, figures.ratios.l1HitRate);
  visit(key::kL2HitRate, figures.ratios.l2HitRate);
  describeCounts(visit, figures);
}

void describe(auto& visit, MaybeConst<CubinComparison> auto& cubin) {
  visit("code_bytes", cubin.codeBytes);
  visit("frame_bytes", cubin.frameBytes);
  visit("decoded_code_bytes", cubin.decodedCodeBytes);
  visit("decoded_frame_bytes", cubin.decodedFrameBytes);
  visit("differs", cubin.differs);
}

void describe(auto& visit, MaybeConst<LaunchShape> auto& shape) {
  visit("grid", shape.grid);
  visit("block", shape.block);
  visit("cluster", shape.cluster);
  visit("registers_per_thread", shape.registersPerThread);
  visit("registers_from", shape.registersFrom);
  visit("shared_bytes_per_block", shape.sharedBytesPerBlock);
  visit("blocks_per_sm", shape.blocksPerSm);
  visit("max_occupancy", shape.maxOccupancy);
  visit("occupancy_limit", shape.occupancyLimit);
  visit("cubin", shape.cubin);
}

void describeName(auto& visit, auto& kernel) {
  visit("name", kernel.name);
  visit.optional("demangled_name", kernel.demangledName);
}

void describe(auto& visit, MaybeConst<LaunchEntry> auto& launch) {
  visit("launch", launch.number);
  describeName(visit, launch);
  visit.optional("ptx_target", launch.ptxTarget);
  visit("timed", launch.timed);
  visit("estimated", launch.estimated);
  describe(visit, launch.shape);
  visit(key::kStart, launch.start);
  visit("profile", launch.profile);
  visit("unit_cycles", launch.unitCycles);
  describeFigures(visit, launch);
}

void describe(auto& visit, MaybeConst<Copies> auto& copies) {
  visit("copies", copies.count);
  visit("copy_time_ns", copies.time);
  visit("host_to_device_bytes", copies.hostToDeviceBytes);
  visit("device_to_host_bytes", copies.deviceToHostBytes);
  visit("device_to_device_bytes", copies.deviceToDeviceBytes);
  visit("filled_bytes", copies.filledBytes);
}

void describe(auto& visit, MaybeConst<Total> auto& total) {
  visit(key::kLaunches, total.launches.all);
  visit("timed_launches", total.launches.timed);
  visit("estimated_launches", total.launches.estimated);
  describeFigures(visit, total);
  describe(visit, total.copies);
}

void describe(auto& visit, MaybeConst<Peaks> auto& peaks) {
  visit("fp16_flop_per_second", peaks.fp16Flop);
  visit("fp32_flop_per_second", peaks.fp32Flop);
  visit("fp64_flop_per_second", peaks.fp64Flop);
  visit("tensor_flop_per_second", peaks.tensorFlop);
  visit("l1_bytes_per_second", peaks.l1Bytes);
  visit("l2_bytes_per_second", peaks.l2Bytes);
  visit.optional("request_bytes_per_second", peaks.requestBytes);
  visit.optional("reply_bytes_per_second", peaks.replyBytes);
  visit("dram_bytes_per_second", peaks.dramBytes);
  visit("issued_uops_per_sm_cycle", peaks.issuesPerSmCycle);
  visit("sm_count", peaks.smCount);
  visit("sm_clock_hz", peaks.smClockHz);
  visit("warps_per_sm", peaks.warpsPerSm);
}

void describe(auto& visit, MaybeConst<ProfiledInstruction> auto& instruction) {
  visit("function", instruction.function);
  visit("ptx_line", instruction.ptxLine);
  visit("ptx", instruction.ptx);
  visit.optional("labels", instruction.labels, !instruction.labels.empty());
  visit("source", instruction.source);
  if (instruction.source) visit("source_line", instruction.sourceLine);
  visit.each(kCounterNames, instruction.counters);
  visit.optional(key::kWarpStates, instruction.warpStates);
}

void describe(auto& visit, MaybeConst<Profile> auto& profile) {
  describeName(visit, profile);
  visit("ptx_file", profile.ptxFile);
  visit(key::kLaunches, profile.launches);
  visit("instructions", profile.instructions);
}

void describe(auto& visit, MaybeConst<SourceFile> auto& source) {
  visit("path", source.path);
  visit("text", source.text);
}

void describe(auto& visit, MaybeConst<ActivitySeries> auto& activity) {
  visit("interval_ns", activity.intervalNs);
  visit(key::kStart, activity.startNs);
  for (size_t i = 0; i < kActivityNames.size(); ++i)
    visit(kActivityNames[i].key, activity.amounts[i]);
}

// People often delete these from a file, since they alone vary from run to run.
void describe(auto& visit, MaybeConst<HostCost> auto& host) {
  visit.optional("heddle_version", host.heddleVersion);
  visit.optional("threads", host.threads);
  visit.optional("simulation_cpu_seconds", host.simulationCpuSeconds);
  visit.optional("timing_seconds", host.timingSeconds);
  visit.optional("parallel_seconds", host.parallelSeconds);
  visit.optional("cpu_seconds", host.cpuSeconds);
  visit.optional("wall_seconds", host.wallSeconds);
  visit.optional("peak_memory_bytes", host.peakMemoryBytes);
}

void describe(auto& visit, MaybeConst<Statistics> auto& run) {
  visit(key::kFormat, run.format);
  visit(key::kConfig, run.config);
  visit("peaks", run.peaks);
  visit(key::kKernels, run.kernels);
  visit(key::kTotal, run.total);
  visit("devices", run.devices);
  visit("partial", run.partial);
  if (run.partial) visit("partial_reason", run.partialReason);
  visit("stopped_after", run.stoppedAfter);
  visit.optional("allowed_overrun_bytes", run.allowedOverrunBytes, run.allowedOverrunBytes > 0);
  visit.optional("skipped_tensor_math", run.skippedTensorMath, run.skippedTensorMath);
  visit.optional("faults", run.faults);
  visit.optional("findings", run.findings);
  visit.optional("refusals", run.refusals);
  visit.optional("substitute_ptx", run.substitutePtx);
  visit.optional("profiles", run.profiles, run.activity.has_value());
  visit.optional("sources", run.sources, run.activity.has_value());
  visit("activity", run.activity);
  visit.optional("host", run.host);
}

}  // namespace heddle::sim::results
