// Work a second against work a byte, under the GPU's peaks.
import { bottomAxis, chart, leftAxis, logScale, pathThrough } from "./chart.js";
import { el, refill, svg } from "./dom.js";
import { compact, percent, rounded, share, shortened, withPrefix } from "./format.js";
import { card, legend, segmented, withTooltip } from "./widgets.js";

const ROOFLINE_HEIGHT = 270;
const OTHERS_PLOTTED = 20;

function kindsOfWork(peaks, kernel) {
  const arithmetic = (name, key) => ({ name, key, unit: "FLOP", peak: peaks[`${key}_per_second`] });
  const issuePeak = peaks.issued_uops_per_sm_cycle * peaks.sm_count * peaks.sm_clock_hz;
  return [
    arithmetic("FP32", "fp32_flop"),
    arithmetic("FP64", "fp64_flop"),
    arithmetic("FP16", "fp16_flop"),
    { ...arithmetic("Tensor", "tensor_flop"), peak: kernel.tensorPeak },
    { name: "Instructions", key: "issued_uops", unit: "inst", peak: issuePeak },
  ];
}

function memoryLevels(peaks) {
  return [
    {
      name: "DRAM",
      color: "var(--series-0)",
      peak: peaks.dram_bytes_per_second,
      moved: (counts) =>
        counts.dram_read_bytes + counts.dram_write_bytes - counts.dram_queued_bytes,
    },
    {
      name: "L2",
      color: "var(--series-1)",
      peak: peaks.l2_bytes_per_second,
      moved: (counts) =>
        32 * (counts.l2_read_sectors + counts.l2_write_sectors + counts.l2_atomic_sectors),
    },
  ];
}

// Nothing if the kernel does none of the work, or moves nothing at that level.
function pointOf(kernel, work, level) {
  const done = kernel.counts[work.key];
  const intensity = share(done, level.moved(kernel.counts));
  const rate = share(done, kernel.counts.time_ns / 1e9);
  return intensity > 0 && rate > 0 ? [{ kernel, level, intensity, rate }] : [];
}

function drawPoint({ kernel, level, intensity, rate }, work, selector, attributes) {
  const peak = work.key === "tensor_flop" ? kernel.tensorPeak : work.peak;
  return withTooltip(svg(selector, attributes), () => [
    shortened(kernel.name, 80),
    ["Rate", withPrefix(rate, `${work.unit}/s`)],
    [`${work.unit} a byte of ${level.name} traffic`, rounded(intensity)],
    ["Of its roof", percent(rate / Math.min(peak, intensity * level.peak))],
  ]);
}

function drawRoof(level, work, x, y, [leftmost, lowest], right) {
  const from = Math.max(leftmost, lowest / level.peak);
  const ridge = [x(work.peak / level.peak), y(work.peak)];
  const d = pathThrough([[x(from), y(from * level.peak)], ridge, [right, ridge[1]]]);
  return svg("path.roof", { d, stroke: level.color });
}

function rooflineChart(run, kernel, work, openKernel) {
  const levels = memoryLevels(run.gpu.peaks);
  const own = levels.flatMap((level) => pointOf(kernel, work, level));
  const others = run.kernels
    .slice(0, OTHERS_PLOTTED)
    .filter((other) => other !== kernel)
    .flatMap((other) => pointOf(other, work, levels[0]));
  const points = [...own, ...others];
  const intensities = [
    ...points.map((point) => point.intensity),
    ...levels.map((level) => work.peak / level.peak),
  ];
  const decadeUnder = (value) => 10 ** Math.floor(Math.log10(value));
  const corner = [
    decadeUnder(Math.min(...intensities) / 3),
    decadeUnder(Math.min(work.peak / 20, ...points.map((point) => point.rate / 1.5))),
  ];
  const plot = chart("Roofline", ROOFLINE_HEIGHT, (width) => {
    const area = { left: 46, right: width - 16, top: 22, bottom: ROOFLINE_HEIGHT - 42 };
    const x = logScale([corner[0], Math.max(...intensities) * 8], [area.left, area.right]);
    const y = logScale(
      [corner[1], 2.5 * Math.max(work.peak, ...points.map((point) => point.rate))],
      [area.bottom, area.top],
    );
    const at = (point) => ({ cx: x(point.intensity), cy: y(point.rate) });
    return [
      leftAxis(area, y, (value) => compact(value), `${work.unit}/s`),
      bottomAxis(area, x, (value) => compact(value), `${work.unit} a byte`),
      levels.toReversed().map((level) => drawRoof(level, work, x, y, corner, area.right)),
      svg(
        "text.tick.end",
        { x: area.right, y: y(work.peak) - 7 },
        `Peak ${withPrefix(work.peak, `${work.unit}/s`)}`,
      ),
      others.map((point) =>
        drawPoint(point, work, "circle.point.other", {
          ...at(point),
          r: 4,
          onclick: () => openKernel(run.kernels.indexOf(point.kernel)),
        }),
      ),
      own.map((point) =>
        drawPoint(point, work, "circle.point", { ...at(point), r: 6, fill: point.level.color }),
      ),
    ];
  });
  const entries = levels.map((level) => {
    const unused = own.some((point) => point.level === level) ? "" : " (no traffic)";
    return [level.color, `${level.name}, ${withPrefix(level.peak, "B/s")}${unused}`];
  });
  return [
    plot,
    legend(others.length ? [...entries, ["var(--bar)", "Other kernels, at DRAM"]] : entries),
  ];
}

export function rooflineCard(run, kernel, openKernel) {
  const kinds = kindsOfWork(run.gpu.peaks, kernel).filter(
    (work) => work.peak > 0 && kernel.counts[work.key] > 0,
  );
  if (kinds.length === 0) return card("roofline", "Roofline", "The kernel issued no instructions.");
  const weight = (work) => (work.unit === "FLOP" ? kernel.counts[work.key] / work.peak : 0);
  const heaviest = kinds.reduce((best, work) => (weight(work) > weight(best) ? work : best));
  const subtitle = el("span");
  const holder = el("div");
  const show = (work) => {
    const rate = share(kernel.counts[work.key], kernel.counts.time_ns / 1e9);
    const what = work.unit === "FLOP" ? `of ${work.name}` : "counted by the warp";
    refill(
      subtitle,
      `${withPrefix(rate, `${work.unit}/s`)} ${what}, ${percent(rate / work.peak)} of the peak`,
    );
    refill(holder, rooflineChart(run, kernel, work, openKernel));
  };
  show(heaviest);
  const choices = kinds.map((work) => [work, work.name]);
  return card(
    "roofline",
    "Roofline",
    subtitle,
    kinds.length > 1 && el("div.corner", segmented("Kind of work", choices, heaviest, show)),
    holder,
  );
}
