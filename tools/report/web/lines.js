// A profile's costs by line of source, and the columns that show them.
import { compact, exact, fileName, percent, rounded, share, sumOf } from "./format.js";
import { stallsIn } from "./states.js";

// Nothing if the file could not be read.
export function linesOf(source) {
  source.lines ??= source.text
    ?.replace(/^\uFEFF/, "")
    .replace(/\r?\n$/, "")
    .split(/\r?\n/);
  return source.lines;
}

// The instruction's line of source, or else its PTX.
export function textAt(run, { source, sourceLine, ptx }) {
  const text = source === undefined ? undefined : linesOf(run.sources[source])?.[sourceLine - 1];
  return text === undefined ? { text: ptx, isPtx: true } : { text: text.trim(), isPtx: false };
}

function addInto(sums, values) {
  for (const [key, value] of Object.entries(values)) sums[key] = (sums[key] ?? 0) + value;
}

// Adds up the instructions of each line, and gives each instruction its `owner`. One without line
// information is a line of its own.
export function groupByLine(run, instructions) {
  const lines = new Map();
  instructions.forEach((instruction, index) => {
    const { source, sourceLine } = instruction;
    const key = source === undefined ? index : `${source}:${sourceLine}`;
    if (!lines.has(key)) {
      const place =
        source === undefined
          ? `PTX line ${instruction.line}`
          : `${fileName(run.sources[source].path)}:${sourceLine}`;
      lines.set(key, { source, sourceLine, place, indices: [], counts: {}, states: {} });
    }
    const line = lines.get(key);
    line.indices.push(index);
    addInto(line.counts, instruction.counts);
    addInto(line.states, instruction.states);
    instruction.owner = line;
  });
  return [...lines.values()];
}

function total(item, ...keys) {
  return sumOf(keys.map((key) => item.counts[key] ?? 0));
}

export function stalledCycles(item) {
  item.stalled ??= sumOf(Object.values(item.states)) - (item.states.issuing ?? 0);
  return item.stalled;
}

const sectorsOf = (item) => total(item, "load_sectors", "store_sectors");
const requestsOf = (item) => total(item, "load_requests", "store_requests");

// An item is a line or an instruction. Hot lines are ranked by a column's `cost`. Its `text` also
// gets the kernel's cost, and is empty where the column does not apply.
export const COLUMNS = [
  {
    key: "executions",
    heading: "Executed",
    ranking: "Executions",
    meaning: "PTX instructions executed, once for each warp",
    cost: (item) => total(item, "warp_instructions"),
    text: (item) => compact(total(item, "warp_instructions")),
  },
  {
    key: "stalls",
    heading: "Stalls",
    ranking: "Stalls",
    meaning: "The share of the kernel's stalled cycles in which warps waited to issue this",
    cost: stalledCycles,
    text: (item, all) => (stalledCycles(item) > 0 ? percent(stalledCycles(item) / all) : ""),
  },
  {
    key: "conflicts",
    heading: "Bank conflicts",
    ranking: "Bank conflicts",
    meaning: "Extra passes over the shared-memory banks",
    cost: (item) => total(item, "shared_bank_conflicts"),
    text: (item) =>
      item.counts.shared_requests ? compact(total(item, "shared_bank_conflicts")) : "",
    isBad: (item) => total(item, "shared_bank_conflicts") > 0.1 * total(item, "shared_passes"),
  },
  {
    key: "sectors",
    heading: "Sectors / request",
    ranking: "Wasted sectors",
    meaning: "32-byte sectors for each load or store of a warp; adjacent 4-byte values take 4",
    cost: (item) => sectorsOf(item) - total(item, "needed_sectors"),
    text: (item) => (requestsOf(item) > 0 ? rounded(sectorsOf(item) / requestsOf(item)) : ""),
    isBad: (item) => share(sectorsOf(item), total(item, "needed_sectors")) >= 2,
  },
];

// All that is known of an item, as [label, value] pairs.
export function detailsOf(item) {
  const executed = total(item, "warp_instructions");
  const shared = total(item, "shared_requests");
  const perRequest = (count, requests) => rounded(share(count, requests));
  const sectors = perRequest(sectorsOf(item), requestsOf(item));
  const needed = perRequest(total(item, "needed_sectors"), requestsOf(item));
  return [
    ["Warp instructions", exact(executed)],
    executed > 0 && ["Threads active", perRequest(total(item, "thread_instructions"), executed)],
    shared > 0 && ["Shared passes a request", perRequest(total(item, "shared_passes"), shared)],
    shared > 0 && ["Bank conflicts", exact(total(item, "shared_bank_conflicts"))],
    requestsOf(item) > 0 && ["Sectors a request", `${sectors} (needs ${needed})`],
    item.counts.atomic_requests > 0 && ["Atomics", exact(item.counts.atomic_requests)],
    ...stallsIn(item.states).map(({ name, cycles }) => [name, `${compact(cycles)} cycles`]),
  ].filter(Boolean);
}
