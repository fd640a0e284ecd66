// One statistic of one workload against an axis: lines over numbers, or bars over names.
import {
  bottomAxis,
  CHARACTER_WIDTH,
  chart,
  leftAxis,
  linearScale,
  logScale,
  pathThrough,
  scaleFromZero,
} from "./chart.js";
import { svg } from "./dom.js";
import { shortened } from "./format.js";
import { growsGeometrically } from "./sweep_values.js";
import { withTooltip } from "./widgets.js";

const PLOT_HEIGHT = 250;

// From the index of a value to its pixel.
function placeValues({ texts, numbers }, area) {
  const range = [area.left + 18, area.right - 18];
  const slot = (area.right - area.left) / texts.length;
  let scale = (index) => area.left + (index + 0.5) * slot;
  if (numbers?.length > 1) {
    const place = (growsGeometrically(numbers) ? logScale : linearScale)(
      [numbers[0], numbers.at(-1)],
      range,
    );
    scale = (index) => place(numbers[index]);
  }
  return Object.assign(scale, { ticks: [...texts.keys()], slot });
}

function drawFailure(point, x, y, color) {
  const cross = svg("path.failed", { d: `M${x - 4} ${y - 12}l8 8m0 -8l-8 8`, stroke: color });
  return withTooltip(cross, point.describe);
}

// A point without a value breaks the line.
function drawLine({ points, color, dashes }, x, y, linesAbove) {
  const runs = [[]];
  for (const point of points) {
    if (point.value === null) runs.push([]);
    else runs.at(-1).push([x(point.index), y(point.value)]);
  }
  // Larger underneath, so that lines which coincide all show.
  const radius = points.length > 30 ? 2 : 3 + 1.5 * Math.min(linesAbove, 2);
  return [
    svg("path.line", {
      d: runs.map(pathThrough).join(""),
      stroke: color,
      "stroke-dasharray": dashes,
    }),
    points
      .filter((point) => point.value !== null)
      .map((point) =>
        withTooltip(
          svg("circle.point", { cx: x(point.index), cy: y(point.value), r: radius, fill: color }),
          point.describe,
        ),
      ),
  ];
}

function drawBars({ points, color }, x, y, width) {
  return points
    .filter((point) => point.value !== null)
    .map((point) => {
      const [top, bottom] = [y(point.value), y(0)].sort((a, b) => a - b);
      const box = {
        x: x(point.index) - width / 2,
        y: top,
        width: Math.max(width - 2, 1),
        height: Math.max(bottom - top, 1),
      };
      return withTooltip(svg("rect.point", { ...box, rx: 2, fill: color }), point.describe);
    });
}

// `series` are {color, dashes, points}, and a point is {index into axis.texts, value or null,
// failed, describe}. `style` is the statistic's {format, unit}.
export function sweepPlot(label, axis, series, style) {
  const values = series.flatMap(({ points }) => points.map((point) => point.value ?? 0));
  return chart(label, PLOT_HEIGHT, (width) => {
    const area = { left: 62, right: width - 12, top: 10, bottom: PLOT_HEIGHT - 42 };
    const x = placeValues(axis, area);
    const y = scaleFromZero(values, [area.bottom, area.top], style.unit(Math.max(...values)));
    const barWidth = Math.min(44, (0.8 * x.slot) / series.length);
    const room = axis.numbers ? 20 : Math.max(6, Math.floor((x.slot - 6) / CHARACTER_WIDTH));
    const isLog = axis.numbers && growsGeometrically(axis.numbers);
    return [
      leftAxis(area, y, (value) => style.format(value, 4), ""),
      bottomAxis(
        area,
        x,
        (index) => shortened(axis.texts[index], room),
        shortened(axis.name, 40) + (isLog ? " (log scale)" : ""),
        false,
      ),
      series.map((each, i) => {
        const shift = (i - (series.length - 1) / 2) * (axis.numbers ? 0 : barWidth);
        const shifted = (index) => x(index) + shift;
        return [
          axis.numbers
            ? drawLine(each, x, y, series.length - 1 - i)
            : drawBars(each, shifted, y, barWidth),
          each.points
            .filter((point) => point.failed)
            .map((point) => drawFailure(point, shifted(point.index), area.bottom, each.color)),
        ];
      }),
    ];
  });
}
