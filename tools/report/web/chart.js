// Scales and axes. A scale maps a value to a pixel, and has `ticks`.
import { el, svg } from "./dom.js";

function roundStep(least) {
  const decade = 10 ** Math.floor(Math.log10(least));
  return decade * [1, 2, 5, 10].find((factor) => factor * decade >= least * 0.999);
}

// Ticks fall on round multiples of `unit`.
export function linearScale([low, high], [from, to], tickCount = 5, unit = 1) {
  const span = high - low || 1;
  const scale = (value) => from + ((value - low) / span) * (to - from);
  const step = unit * roundStep(span / unit / tickCount);
  const first = Math.ceil(low / step) || 0;
  const length = Math.floor(high / step + 1e-9) - first + 1;
  scale.ticks = Array.from({ length }, (_, i) => (first + i) * step);
  scale.step = step;
  scale.invert = (pixel) => low + ((pixel - from) / (to - from)) * span;
  return scale;
}

// Takes in 0 and the values, and ends on a tick.
export function scaleFromZero(values, range, unit = 1) {
  const low = Math.min(0, ...values);
  const high = Math.max(0, ...values) || (low < 0 ? 0 : 1);
  const { step } = linearScale([low, high], range, 5, unit);
  const ends = [Math.floor(low / step) * step, Math.ceil(high / step - 1e-9) * step];
  const scale = linearScale(ends, range, 5, unit);
  if (values.every((value) => value === 0)) scale.ticks = [0];
  return scale;
}

export function logScale([low, high], range) {
  const exponents = linearScale([Math.log10(low), Math.log10(high)], range, 8);
  const scale = (value) => exponents(Math.log10(value));
  const first = Math.ceil(Math.log10(low) - 1e-9);
  const length = Math.floor(Math.log10(high) + 1e-9) - first + 1;
  scale.ticks = Array.from({ length }, (_, i) => 10 ** (first + i));
  return scale;
}

export const CHARACTER_WIDTH = 6.8;

// Labels that would overlap the one before are left out. `area` is {left, right, top, bottom}.
export function bottomAxis(area, scale, format, title, hasGrid = true) {
  const axis = svg("g.axis.x", svg("path", { d: `M${area.left} ${area.bottom}H${area.right}` }));
  let takenUntil = -Infinity;
  for (const tick of scale.ticks) {
    const x = scale(tick);
    const label = format(tick);
    const halfWidth = (label.length * CHARACTER_WIDTH) / 2;
    if (hasGrid) axis.append(svg("path.grid", { d: `M${x} ${area.top}V${area.bottom}` }));
    axis.append(svg("path", { d: `M${x} ${area.bottom}v4` }));
    if (x - halfWidth < takenUntil + 4) continue;
    takenUntil = x + halfWidth;
    axis.append(svg("text.tick.middle", { x, y: area.bottom + 17 }, label));
  }
  const middle = (area.left + area.right) / 2;
  axis.append(svg("text.title.middle", { x: middle, y: area.bottom + 36 }, title));
  return axis;
}

export function leftAxis(area, scale, format, title) {
  return svg(
    "g.axis.y",
    scale.ticks.map((tick) => [
      svg("path.grid", { d: `M${area.left} ${scale(tick)}H${area.right}` }),
      svg("text.tick.end", { x: area.left - 7, y: scale(tick) + 4 }, format(tick)),
    ]),
    svg("text.title", { x: 0, y: 11 }, title),
  );
}

export function clippedTo({ left, right, top, bottom }, ...content) {
  const box = { x: left, y: top, width: right - left, height: bottom - top };
  return svg("svg", { ...box, viewBox: Object.values(box).join(" ") }, content);
}

export function pathThrough(points) {
  return points.map(([x, y], i) => `${i ? "L" : "M"}${x.toFixed(1)} ${y.toFixed(1)}`).join("");
}

// Drawn at its real width, so that text keeps its size. `draw(width)` gives the content.
export function chart(label, height, draw) {
  const holder = el("div.chart", { style: `height:${height}px` });
  holder.redraw = () => {
    const width = holder.clientWidth;
    if (width === 0) return;
    const attributes = { width, height, role: "img", "aria-label": label };
    holder.replaceChildren(svg("svg", attributes, draw(width)));
  };
  new ResizeObserver(holder.redraw).observe(holder);
  return holder;
}
