// How busy the GPU's parts are over time: a track for each, under the timeline's lanes.
import { pathThrough } from "./chart.js";
import { svg } from "./dom.js";
import { duration, percent, rounded, share, withPrefix } from "./format.js";
import { withTooltip } from "./widgets.js";

export const TRACK_HEIGHT = 42;

// Work is counted as it joins a queue, so what an interval has no room for is done in the next.
function served(arrivals, capacity) {
  let queued = 0;
  return arrivals.map((arrived) => {
    const done = Math.min(queued + arrived, capacity);
    queued += arrived - done;
    return done;
  });
}

// Each has a value for every interval, and the `top` of its axis.
export function activityTracks({ activity, gpu: { peaks } }) {
  if (!activity?.start_ns.length) return [];
  const seconds = activity.interval_ns / 1e9;
  const smCycles = seconds * peaks.sm_clock_hz * peaks.sm_count;
  const bandwidth = (value) => withPrefix(value, "B/s");
  const perCycle = (value) => `${rounded(value)} IPC`;
  return [
    ["Active SMs", "active_sm_cycles", 1 / smCycles, 1, percent],
    ["Warp slots in use", "warp_cycles", 1 / smCycles / peaks.warps_per_sm, 1, percent],
    ["Issue", "issued_uops", 1 / smCycles, peaks.issued_uops_per_sm_cycle, perCycle],
    activity.tensor_cycles?.some((cycles) => cycles > 0)
      ? ["Tensor cores", "tensor_cycles", 1 / smCycles / peaks.issued_uops_per_sm_cycle, 1, percent]
      : [],
    activity.load_store_passes
      ? ["L1 and shared", "load_store_passes", 1 / smCycles, 1, percent]
      : ["Shared memory", "shared_passes", 1 / smCycles, 1, percent],
    ["L2", "l2_sectors", 32 / seconds, peaks.l2_bytes_per_second, bandwidth],
    ["DRAM", "dram_bytes", 1 / seconds, peaks.dram_bytes_per_second, bandwidth],
  ]
    .filter(([, key]) => activity[key])
    .map(([name, key, factor, top, format]) => ({
      name,
      top,
      format,
      values: served(
        activity[key].map((count) => count * factor),
        top,
      ),
    }));
}

function drawTrack({ start_ns: starts, interval_ns: interval }, track, x, area, top) {
  const bottom = top + TRACK_HEIGHT - 8;
  const y = (value) => bottom - share(value, track.top) * (bottom - top);
  const touchesNext = (i) => starts[i + 1] - starts[i] < 1.5 * interval;
  const outline = starts.flatMap((start, i) => {
    const [from, to, level] = [x(start), x(start + interval), y(track.values[i])];
    const step = [
      [from, level],
      [to, level],
    ];
    if (!touchesNext(i - 1)) step.unshift([from, bottom]);
    if (!touchesNext(i)) step.push([to, bottom]);
    return step;
  });
  return [
    svg("rect.band", { x: area.left, width: "100%", y: top, height: bottom - top }),
    svg("path.activity", { d: pathThrough(outline) }),
  ];
}

// A strip that gives the tracks' values under the pointer.
function activityProbe(activity, tracks, x, area) {
  const strip = svg("rect.probe", {
    x: area.left,
    y: area.top,
    width: area.right - area.left,
    height: area.bottom - area.top,
  });
  return withTooltip(strip, (event) => {
    const time = x.invert(event.clientX - strip.getBoundingClientRect().left + area.left);
    const i = activity.start_ns.findLastIndex((start) => start <= time);
    const isActive = i >= 0 && time < activity.start_ns[i] + activity.interval_ns;
    const values = tracks.map((track) => [
      track.name,
      track.format(isActive ? track.values[i] : 0),
    ]);
    return [`At ${duration(time, 5)}`, ...values];
  });
}

export function drawActivity(activity, tracks, x, area) {
  const clamped = (time) => Math.max(0, Math.min(area.right + 2, x(time)));
  return [
    tracks.map((track, i) =>
      drawTrack(activity, track, clamped, area, area.top + i * TRACK_HEIGHT),
    ),
    tracks.length > 0 && activityProbe(activity, tracks, x, area),
  ];
}

export function activityLabels(tracks, top) {
  return tracks.map((track, i) => {
    const y = top + i * TRACK_HEIGHT + 14;
    const range = `0 to ${track.format(track.top)}`;
    return [svg("text", { y }, track.name), svg("text.tick", { y: y + 15 }, range)];
  });
}
