// One kernel's figures: throughput, stalls and occupancy.
import { el } from "./dom.js";
import { bytes, counted, duration, exact, percent, rounded, share } from "./format.js";
import { rooflineCard } from "./roofline.js";
import { stackedBar, statesIn } from "./states.js";
import { trafficCard } from "./traffic.js";
import { card, disclosure, meter, table, tiles } from "./widgets.js";

const LOADS_LISTED = 7;
const STATES_LISTED = 6;

function volume(extents) {
  return extents.reduce((product, extent) => product * extent);
}

function extentsOf(extents) {
  return extents
    .slice(0, Math.max(1, extents.findLastIndex((extent) => extent > 1) + 1))
    .join(" × ");
}

export function kernelTiles(
  { gpu },
  { counts, shape, launches, timedLaunches, estimatedLaunches },
) {
  const timed = timedLaunches > 0;
  const perLaunch =
    timedLaunches > 1
      ? `${exact(timedLaunches)} × ${duration(counts.time_ns / timedLaunches)}`
      : counted(counts.cycles, "cycle");
  const which = timed ? "longest" : "first";
  return tiles([
    timed && [
      estimatedLaunches > 0 ? "Estimated time" : "Time",
      duration(counts.time_ns),
      perLaunch,
    ],
    [
      launches > 1 ? `Grid (${which} launch)` : "Grid",
      extentsOf(shape.grid),
      counted(volume(shape.grid), "block"),
    ],
    ["Block", extentsOf(shape.block), counted(volume(shape.block), "thread")],
    [
      "Registers",
      exact(shape.registersPerThread),
      shape.registersAreExact ? "a thread" : "a thread, estimated",
    ],
    ["Shared memory", bytes(shape.sharedBytesPerBlock), "a block, with any reserve"],
    timed && [
      "IPC",
      share(counts.issued_uops, counts.active_sm_cycles).toFixed(2),
      `of ${gpu.peaks.issued_uops_per_sm_cycle} on an active SM`,
    ],
  ]);
}

function throughputCard({ gpu }, { loads, counts }) {
  const active = share(counts.active_sm_cycles, counts.cycles * gpu.peaks.sm_count);
  return card(
    "throughput",
    "Throughput",
    "Shares of the GPU's peaks, over the kernel's time",
    loads.slice(0, LOADS_LISTED).map(({ name, ofPeak }, i) =>
      meter({
        label: name[0].toUpperCase() + name.slice(1),
        part: ofPeak,
        figure: percent(ofPeak),
        strong: i === 0,
        color: i === 0 ? "var(--accent)" : undefined,
      }),
    ),
    el("p.aside", `SMs hold a block for ${percent(active)} of that time.`),
  );
}

function stallsCard(run, { states, counts }) {
  const meanings = new Map(run.warpStates);
  const sorted = statesIn(states);
  const rest = sorted
    .slice(STATES_LISTED)
    .map(({ name, cycles }) => `${name} ${percent(share(cycles, counts.warp_cycles))}`);
  const cyclesPerIssue = rounded(share(counts.warp_cycles, counts.issued_uops));
  return card(
    "stalls",
    "Stalls",
    `What warps do in the ${cyclesPerIssue} cycles between two of their instructions`,
    stackedBar(sorted, counts.warp_cycles),
    sorted.slice(0, STATES_LISTED).map(({ key, name, cycles, color }, i) => {
      const part = share(cycles, counts.warp_cycles);
      const hint = `${key}: ${meanings.get(key) ?? ""}`;
      return meter({ label: name, part, figure: percent(part), color, hint, strong: i === 0 });
    }),
    rest.length > 0 && el("p.aside", rest.join(" · ")),
  );
}

function occupancyLimit({ shape, occupancy }) {
  const fit = `An SM has room for ${counted(shape.blocksPerSm, "block")}`;
  if (occupancy.limit === "grid") {
    return `${fit}, but the grid has only ${counted(volume(shape.grid), "block")} for all SMs.`;
  }
  if (occupancy.reachable >= 1) return `${fit}, which fill its warp slots.`;
  const limits = { threads: "its warp slots", blocks: "its block slots" };
  return `${fit}, limited by ${limits[occupancy.limit] ?? occupancy.limit}.`;
}

function occupancyCard({ gpu }, kernel) {
  const { shape, occupancy } = kernel;
  const warps = shape.blocksPerSm * Math.ceil(volume(shape.block) / 32);
  const registers =
    Math.ceil(share(shape.registersPerThread, gpu.registerGranule)) * gpu.registerGranule;
  const resources = [
    ["threads", "Warp slots", warps, gpu.peaks.warps_per_sm, exact],
    ["registers", "Registers", warps * 32 * registers, gpu.registers, exact],
    [
      "shared memory",
      "Shared memory",
      shape.blocksPerSm * shape.sharedBytesPerBlock,
      gpu.sharedBytes,
      bytes,
    ],
    ["blocks", "Block slots", shape.blocksPerSm, gpu.maxBlocks, exact],
  ];
  const level = (label, part, color) => meter({ label, part, color, figure: percent(part) });
  return card(
    "occupancy",
    "Occupancy",
    "The share of an active SM's warp slots in use",
    level("Achieved", occupancy.achieved, "var(--accent)"),
    level("Reachable", occupancy.reachable),
    el("p.limit", occupancyLimit(kernel)),
    el("h4", `What ${counted(shape.blocksPerSm, "block")} would take of an SM`),
    resources.map(([key, label, used, available, format]) => {
      const strong = key === shape.limit;
      const figure = `${format(used)} of ${format(available)}`;
      return meter({
        label,
        figure,
        strong,
        part: share(used, available),
        color: strong ? "var(--series-1)" : undefined,
      });
    }),
  );
}

export function kernelCards(run, kernel, openKernel) {
  return [
    el(
      "div.pair",
      throughputCard(run, kernel),
      stallsCard(run, kernel),
      rooflineCard(run, kernel, openKernel),
      occupancyCard(run, kernel),
    ),
    trafficCard(kernel),
  ];
}

export function kernelStatistics(run, kernel) {
  const rows = (meanings, values) =>
    meanings
      .filter(([key]) => values[key] > 0)
      .map(([key, meaning]) => [key, exact(values[key]), meaning]);
  return disclosure("statistics", "All of this kernel's statistics", () =>
    table(
      [["Statistic", "mono"], ["Value", "number"], ["Meaning"]],
      [
        ...rows([["cycles", "SM cycles of the kernel's own time"], ...run.counters], kernel.counts),
        ...rows(
          run.warpStates.map(([key, meaning]) => [key, `warp cycles spent ${meaning}`]),
          kernel.states,
        ),
      ],
    ),
  );
}
