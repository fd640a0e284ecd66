// The page of `heddle diff --report`: simulated launches against those of a profile.
import { bottomAxis, chart, leftAxis, logScale, pathThrough } from "./chart.js";
import { el, pageData, refill, svg } from "./dom.js";
import { bytes, compact, counted, duration, exact, shortened } from "./format.js";
import { card, segmented, table, tiles, topBar, withTooltip } from "./widgets.js";

const SCATTER_HEIGHT = 480;
const MOST_POINTS = 5000;
const MOST_ROWS = 200;
const CLOSE = 1.2;

function formatOf(key) {
  if (key === "time_ns") return duration;
  return key.endsWith("_bytes") ? bytes : compact;
}

function tenths(error, signed = false) {
  return `${signed && error >= 0 ? "+" : ""}${(100 * error).toFixed(1)}%`;
}

// The launch with the largest error comes first.
function pointsOf(launches, index) {
  return launches
    .filter((launch) => launch.values[index])
    .map((launch) => {
      const [measured, simulated] = launch.values[index];
      return { ...launch, measured, simulated, error: simulated / measured - 1 };
    })
    .sort((a, b) => Math.abs(b.error) - Math.abs(a.error));
}

// Both axes cover the same whole decades. A simulated 0 is drawn on the lower edge.
function scatterPlot(points, key) {
  const format = formatOf(key);
  const tick = key === "time_ns" ? (value) => duration(value) : (value) => compact(value);
  const values = points.flatMap((point) => [point.measured, point.simulated]).filter(Boolean);
  const low = 10 ** Math.floor(Math.log10(Math.min(...values) / CLOSE));
  const high = 10 ** Math.ceil(Math.log10(Math.max(...values) * CLOSE));
  return chart("Simulated against measured", SCATTER_HEIGHT, (width) => {
    const right = Math.min(width - 28, 1.5 * SCATTER_HEIGHT);
    const area = { left: 56, right, top: 22, bottom: SCATTER_HEIGHT - 42 };
    const x = logScale([low, high], [area.left, area.right]);
    const y = logScale([low, high], [area.bottom, area.top]);
    const through = (...corners) => pathThrough(corners.map(([a, b]) => [x(a), y(b)]));
    const [near, far] = [low * CLOSE, high / CLOSE];
    const band = through(
      [low, low],
      [near, low],
      [high, far],
      [high, high],
      [far, high],
      [low, near],
    );
    const draw = (point) => {
      const at = { cx: x(point.measured), cy: y(Math.max(point.simulated, low)), r: 5 };
      return withTooltip(svg("circle.point", { ...at, fill: "var(--series-0)" }), () => [
        shortened(point.kernel, 80),
        ["ID in the profile", String(point.id)],
        ["Measured", format(point.measured)],
        ["Simulated", format(point.simulated)],
        ["Error", tenths(point.error, true)],
      ]);
    };
    return [
      svg("path.band", { d: band }),
      leftAxis(area, y, tick, "Simulated"),
      bottomAxis(area, x, tick, "Measured"),
      svg("path.roof", { d: through([low, low], [high, high]), stroke: "var(--bar)" }),
      points.map(draw),
    ];
  });
}

function onlyTheWorst(points, most) {
  return points.length > most ? `These are the ${exact(most)} with the largest errors.` : "";
}

function statisticView({ summaries, launches }, index) {
  const { key, mean, median, worst, ofSum } = summaries[index];
  const points = pointsOf(launches, index);
  const format = formatOf(key);
  const numbers = ["ID", "Launch", "Measured", "Simulated", "Error"].map((name) => [
    name,
    "number",
  ]);
  const row = (point) => [
    shortened(point.kernel, 80),
    String(point.id),
    String(point.launch),
    format(point.measured),
    format(point.simulated),
    tenths(point.error, true),
  ];
  return [
    tiles([
      ["Launches", exact(points.length)],
      ["Mean error", tenths(mean)],
      ["Median error", tenths(median)],
      ["Worst error", tenths(worst)],
      ["Error of the sum", tenths(ofSum, true)],
    ]),
    card(
      "scatter",
      "Simulated against measured",
      `Each point is a launch. In the band they differ by under ${CLOSE} times. ${onlyTheWorst(points, MOST_POINTS)}`,
      scatterPlot(points.slice(0, MOST_POINTS), key),
    ),
    card(
      "errors",
      "Launches",
      onlyTheWorst(points, MOST_ROWS),
      table([["Kernel", "mono"], ...numbers], points.slice(0, MOST_ROWS).map(row)),
    ),
  ];
}

function unmatchedCard(unmatched) {
  const row = ({ kernel, count, reason }) => [shortened(kernel, 80), exact(count), reason];
  const columns = [["Kernel", "mono"], ["Launches", "number"], ["Why"]];
  return card("unmatched", "Not compared", "", table(columns, unmatched.map(row)));
}

function showErrors(data) {
  const view = el("section");
  const show = (index) => refill(view, statisticView(data, index));
  const choices = data.summaries.map(({ key }, index) => [index, key]);
  const matched = `${exact(data.launches.length)} of the profile's ${counted(data.profiledLaunches, "launch", "launches")}`;
  document.body.append(
    topBar([], "Only the figures called measured come from a GPU"),
    el(
      "main.page",
      el(
        "header.heading",
        el("h1", data.title),
        el("p", `Matched ${matched} with the simulated ${data.gpu}`),
      ),
      data.notes.map((note) => el("p.notice", note)),
      choices.length > 1 && el("div.controls", segmented("Statistic", choices, 0, show)),
      view,
      data.unmatched.length > 0 && unmatchedCard(data.unmatched),
      el("footer", "The measured figures are Nsight Compute's, and the simulated ones Heddle's."),
    ),
  );
  show(0);
}

showErrors(pageData());
