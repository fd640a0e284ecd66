// Launches and activity over time, on one axis that the reader can zoom.
import { activityLabels, activityTracks, drawActivity, TRACK_HEIGHT } from "./activity.js";
import { bottomAxis, chart, clippedTo, linearScale } from "./chart.js";
import { el, svg } from "./dom.js";
import { counted, duration, share, shortened } from "./format.js";
import { card, seriesColor, withTooltip } from "./widgets.js";

const OWN_LANES = 8;
const LANE_HEIGHT = 26;
const LABEL_WIDTH = 176;
const LONGEST_LABEL = 23;

export function kernelColor(index) {
  return index < OWN_LANES ? seriesColor(index) : "var(--bar)";
}

function drawBar(run, bar, x, y, openKernel) {
  const name = run.kernels[bar.kernel]?.name ?? "Another kernel";
  const alone = bar.launches === 1;
  const span = (selector, from, to, attributes) =>
    svg(selector, { x: x(from), width: Math.max(x(to) - x(from), 1), ...attributes });
  const opacity = 0.35 + 0.65 * Math.min(1, share(bar.busy, bar.end - bar.start));
  const node = svg(
    "g.launch",
    { onclick: () => run.kernels[bar.kernel] && openKernel(bar.kernel) },
    alone && span("rect.overhead", bar.start - bar.overhead, bar.start, { y: y + 10, height: 4 }),
    span("rect", bar.start, bar.end, {
      y: y + 3,
      height: 18,
      rx: alone ? 2 : 0,
      opacity,
      fill: kernelColor(bar.kernel),
    }),
  );
  return withTooltip(node, () => [
    shortened(name, 80),
    alone
      ? ["Launch", String(bar.launch)]
      : [`From launch ${bar.launch}`, counted(bar.launches, "launch", "launches")],
    ["Start", duration(bar.start, 5)],
    ["Time", duration(bar.busy)],
    alone && ["Launch overhead", duration(bar.overhead)],
  ]);
}

function drawLanes(run, x, area, openKernel) {
  const isShown = (bar) => x(bar.end) >= area.left && x(bar.start - bar.overhead) <= area.right;
  const clamped = (time) => Math.max(0, Math.min(area.right + 4, x(time)));
  return run.timeline.map((lane, i) =>
    lane.filter(isShown).map((bar) => drawBar(run, bar, clamped, i * LANE_HEIGHT, openKernel)),
  );
}

function laneLabels(run) {
  return run.timeline.map((_, lane) => {
    const { name, bareName } = run.kernels[lane];
    const own = name.length <= LONGEST_LABEL ? name : shortened(bareName, LONGEST_LABEL);
    const label = lane < OWN_LANES ? own : "other kernels";
    return svg("text.lane.mono", { y: lane * LANE_HEIGHT + 16 }, label);
  });
}

// Calls `onRange(from, to)` with the pixels that the reader drags over.
function selectByDragging(holder, onRange) {
  holder.addEventListener("pointerdown", (down) => {
    const { left } = holder.getBoundingClientRect();
    const pixel = (event) => Math.max(LABEL_WIDTH, event.clientX - left);
    const range = (event) => [pixel(down), pixel(event)].sort((a, b) => a - b);
    const shade = holder.firstChild.appendChild(svg("rect.selection", { height: "100%" }));
    const stretch = (event) => {
      const [from, to] = range(event);
      shade.setAttribute("x", from);
      shade.setAttribute("width", to - from);
    };
    const finish = (event) => {
      removeEventListener("pointermove", stretch);
      shade.remove();
      const [from, to] = range(event);
      if (to - from > 4) onRange(from, to);
    };
    addEventListener("pointermove", stretch);
    addEventListener("pointerup", finish, { once: true });
  });
}

export function timelineSection(run, openKernel) {
  const bars = run.timeline.flat();
  const whole = [
    Math.min(...bars.map((bar) => bar.start - bar.overhead)),
    Math.max(...bars.map((bar) => bar.end)),
  ];
  const tracks = activityTracks(run);
  const tracksTop = run.timeline.length * LANE_HEIGHT + 10;
  const bottom = tracksTop + tracks.length * TRACK_HEIGHT;
  let shown = whole;
  let x;

  const plot = chart("Launches and activity over time", bottom + 42, (width) => {
    const area = { left: LABEL_WIDTH, right: width - 24, top: 0, bottom };
    x = linearScale(shown, [area.left, area.right], (area.right - area.left) / 90);
    const activity = drawActivity(run.activity, tracks, x, { ...area, top: tracksTop });
    return [
      laneLabels(run),
      activityLabels(tracks, tracksTop),
      bottomAxis(area, x, (time) => duration(time, 9), "Simulated time"),
      clippedTo(area, drawLanes(run, x, area, openKernel), activity),
    ];
  });

  const reset = el("button.quiet.corner", { hidden: true }, "Show the whole run");
  function zoom(range) {
    shown = range;
    reset.hidden = range === whole;
    plot.redraw();
  }
  reset.addEventListener("click", () => zoom(whole));
  selectByDragging(plot, (from, to) => {
    if (x.invert(to) - x.invert(from) >= 1) zoom([x.invert(from), x.invert(to)]);
  });

  const title = tracks.length > 0 ? "Launches and activity" : "Launches";
  const hint = bars.some((bar) => bar.launches > 1)
    ? "Neighbouring launches share a bar."
    : "Thin lines are launch overhead.";
  return card("launches", title, `${hint} Drag to zoom.`, reset, plot);
}
