// What moves between the levels of memory.
import { el } from "./dom.js";
import { bytes, compact, counted, percent, rounded, share, withPrefix } from "./format.js";
import { card } from "./widgets.js";

function memoryBox(area, name, lines, load) {
  const fill = load && el("span.track", el("i", { style: `width:${100 * load.ofPeak}%` }));
  return el(
    "div.level",
    { style: `grid-area:${area}`, "data-level": area },
    el("b", name),
    lines.filter(Boolean).map((line) => el("span", line)),
    fill,
    load && el("span", `${percent(load.ofPeak)} of peak`),
  );
}

// `weight` is from 0 to 1.
function arrow(direction, weight, text, remark) {
  return el(
    weight > 0 ? `div.flow.${direction}` : `div.flow.${direction}.idle`,
    el("b", text),
    el("i", { style: `--thickness:${weight > 0 ? 2 + 7 * weight : 1}px` }),
    el("span", weight > 0 && remark),
  );
}

export function trafficCard({ counts, loads }) {
  const moved = {
    l1: [32 * counts.load_sectors, 32 * counts.store_sectors],
    l2: [
      32 * (counts.l2_read_sectors + counts.l2_merged_sectors),
      32 * (counts.l2_write_sectors + counts.l2_atomic_sectors),
    ],
    dram: [counts.dram_read_bytes, counts.dram_write_bytes],
  };
  const most = Math.max(...Object.values(moved).flat());
  const flow = (direction, count, verb, remark) =>
    arrow(
      direction,
      share(count, most),
      count > 0 ? `${bytes(count)} ${verb}` : `Nothing ${verb}`,
      remark ?? withPrefix(share(count, counts.time_ns / 1e9), "B/s"),
    );
  const link = (level, ...arrows) =>
    el("div.link", { style: `grid-area:to-${level}`, "data-link": level }, arrows);
  const levelLink = (level) =>
    link(level, flow("back", moved[level][0], "read"), flow("forth", moved[level][1], "written"));
  const perRequest = (kind) =>
    `${rounded(share(counts[`${kind}_sectors`], counts[`${kind}_requests`]))} sectors a request`;
  const hits = (hit, all) => (all > 0 ? `${percent(hit / all)} of reads hit` : "No reads");
  const loadOn = (name) => loads.find((load) => load.name === name);
  const {
    shared_requests: requests,
    shared_passes: passes,
    shared_bank_conflicts: conflicts,
  } = counts;
  const rows = counts.dram_row_hits + counts.dram_row_misses;

  return card(
    "traffic",
    "Memory traffic",
    "Sectors are 32 bytes. Thicker arrows carry more.",
    el(
      "div.scrolls",
      el(
        "div.levels",
        memoryBox("sm", "Warps", [
          `${compact(counts.load_requests)} loads`,
          `${compact(counts.store_requests)} stores`,
          counts.atomic_requests > 0 && `${compact(counts.atomic_requests)} atomics`,
        ]),
        link(
          "l1",
          flow("back", moved.l1[0], "loaded", perRequest("load")),
          flow("forth", moved.l1[1], "stored", perRequest("store")),
        ),
        memoryBox("l1", "L1", [
          hits(counts.l1_hit_sectors, counts.l1_hit_sectors + counts.l1_miss_sectors),
        ]),
        link(
          "shared",
          arrow(
            "both",
            requests > 0 ? 0.3 : 0,
            `${compact(requests)} requests`,
            `${counted(Number(share(passes, requests).toFixed(1)), "pass", "passes")} a request`,
          ),
        ),
        memoryBox("shared", "Shared memory", [
          requests > 0 ? `${compact(conflicts)} bank conflicts` : "Not used",
        ]),
        levelLink("l2"),
        memoryBox(
          "l2",
          "L2",
          [
            hits(counts.l2_read_hit_sectors, counts.l2_read_sectors),
            counts.l2_merged_sectors > 0 &&
              `${bytes(32 * counts.l2_merged_sectors)} in merged reads`,
          ],
          loadOn("L2"),
        ),
        levelLink("dram"),
        memoryBox(
          "dram",
          "DRAM",
          [rows > 0 && `${percent(counts.dram_row_hits / rows)} row hits`],
          loadOn("DRAM"),
        ),
      ),
    ),
    moved.l2[0] > 0 &&
      moved.dram[0] === 0 &&
      el(
        "p.aside",
        "All that it read was already in the L2. With --flush-caches, each launch starts cold.",
      ),
  );
}
