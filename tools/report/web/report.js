// The report of one run, from the data that report_page.cc writes.
import { codeSection } from "./code.js";
import { el, pageData, refill } from "./dom.js";
import { findingsSection } from "./findings.js";
import { bytes, counted, duration, exact, rounded, shortened, withPrefix } from "./format.js";
import { kernelCards, kernelStatistics, kernelTiles } from "./kernel.js";
import { timelineSection } from "./timeline.js";
import { disclosure, dropDown, table, tiles, topBar } from "./widgets.js";

function runHeading({ title, gpu }) {
  const { sm_count: sms, sm_clock_hz: clock } = gpu.peaks;
  return el(
    "header.heading",
    el("h1", title),
    el("p", `Simulated ${gpu.name}, with ${counted(sms, "SM")} at ${withPrefix(clock, "Hz", 4)}`),
  );
}

function notices({ total, partialReason, skippedTensorMath, kernels, kernelCount }) {
  const { launches, timed_launches: timed, estimated_launches: estimated } = total;
  const ofAll = (count) => `${exact(count)} of the ${counted(launches, "launch", "launches")}`;
  const found = [];
  const add = (title, text) => found.push(el("p.notice", el("b", title), " ", text));
  if (partialReason !== null) add("Partial.", `The run ended early: ${partialReason}`);
  if (skippedTensorMath) {
    add("Results not valid.", "Tensor products were timed, but not computed.");
  }
  if (launches === 0) {
    add("No launches.", "No kernel ran to its end, so there is nothing to plot.");
  } else if (timed === 0) {
    add("Not timed.", "Run without --functional to see times, stalls and what bounds each kernel.");
  } else if (timed < launches) {
    add("Partly timed.", `Times and stalls cover ${ofAll(timed)}.`);
  }
  if (estimated > 0) add("Estimated.", `Timing comes from samples for ${ofAll(estimated)}.`);
  if (kernelCount > kernels.length) {
    add("Shortened.", `These are the longest ${kernels.length} of ${exact(kernelCount)} kernels.`);
  }
  return found;
}

function runTiles({ total, kernelCount }) {
  const timed = total.timed_launches > 0;
  const copied =
    total.host_to_device_bytes +
    total.device_to_host_bytes +
    total.device_to_device_bytes +
    total.filled_bytes;
  return tiles([
    ["Launches", exact(total.launches), `of ${counted(kernelCount, "kernel")}`],
    timed && ["Time in kernels", duration(total.time_ns), counted(total.cycles, "cycle")],
    timed && ["Launch overhead", duration(total.launch_overhead_ns), "outside the kernels' time"],
    total.copies > 0 && [
      "Copies and fills",
      duration(total.copy_time_ns),
      `${bytes(copied)} in ${counted(total.copies, "call")}`,
    ],
    [
      "Warp instructions",
      exact(total.warp_instructions),
      total.warp_instructions > 0 &&
        `${rounded(total.thread_instructions / total.warp_instructions)} of 32 threads active`,
    ],
  ]);
}

// All about one kernel, which `show` changes.
function kernelView(run) {
  const node = el("section", { id: "kernel" });
  const choices = run.kernels.map((kernel, i) => [i, shortened(kernel.name, 70)]);
  let shown;
  let code;

  function show(index) {
    if (index === shown) return;
    shown = index;
    const kernel = run.kernels[index];
    code = codeSection(run, kernel);
    refill(
      node,
      el(
        "div.title-row",
        el("h2.name", { title: kernel.name }, kernel.name),
        choices.length > 1 && dropDown("Kernel", choices, index, show),
      ),
      kernel.signature !== kernel.name && el("p.signature", kernel.signature),
      kernelTiles(run, kernel),
      kernel.timedLaunches > 0 && kernelCards(run, kernel, open),
      code.node,
      kernelStatistics(run, kernel),
    );
  }

  function open(index, instruction = null) {
    show(index);
    const hasLine = instruction !== null && code.select;
    (hasLine ? code.node : node).scrollIntoView();
    if (hasLine) code.select(instruction);
  }

  show(0);
  return { node, open };
}

function showReport(run) {
  const view = run.kernels.length > 0 && kernelView(run);
  const hasTimeline = run.timeline.length > 0;
  const links = [
    view && ["findings", "Findings"],
    hasTimeline && ["timeline", "Timeline"],
    view && ["kernel", "Kernel"],
    view && ["code", "Source"],
  ];
  document.body.append(
    topBar(links.filter(Boolean)),
    el(
      "main.page",
      runHeading(run),
      notices(run),
      view && findingsSection(run, view.open),
      el(
        "section",
        { id: "timeline" },
        el("h2", "The run"),
        runTiles(run),
        hasTimeline && timelineSection(run, view.open),
      ),
      view.node,
      disclosure("config", "The GPU's config", () =>
        table([["Key", "mono"], ["Value"]], run.gpu.settings),
      ),
      el("footer", "Every figure on this page was simulated by Heddle, not measured on a GPU."),
    ),
  );
}

showReport(pageData());
