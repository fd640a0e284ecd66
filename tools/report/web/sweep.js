// A sweep's page, from the data that sweep_page.cc writes.
import { el, pageData, refill } from "./dom.js";
import { counted, exact, rounded, shortened } from "./format.js";
import { sweepPlot } from "./sweep_plot.js";
import { styleOf, valuesOn } from "./sweep_values.js";
import {
  card,
  disclosure,
  dropDown,
  legend,
  segmented,
  seriesColor,
  table,
  topBar,
} from "./widgets.js";

const DASHES = [undefined, "6 4", "2 3"];
const COLORS_BEFORE_DASHES = 8;
const RATIO_STYLE = { format: (ratio, digits) => `${rounded(ratio, digits)}×`, unit: () => 1 };

class SweepView {
  controls = el("div.controls.sticky");
  plots = el("div", { id: "plots" });
  isRelative = false;

  constructor(sweep) {
    this.sweep = sweep;
    this.values = sweep.axes.map((_, axis) => valuesOn(axis, sweep.rows).texts);
    this.varied = [...sweep.axes.keys()].filter((axis) => this.values[axis].length > 1);
    // Either may be undefined. Every other axis is held at one value.
    [this.across, this.lines] = this.varied;
    this.held = this.values.map((texts) => texts[0]);
    this.workloads = [...new Set(sweep.rows.map((row) => row.workload))];
    this.draw();
  }

  // An axis that has the other role takes this one's old place.
  assign(role, axis) {
    const other = role === "across" ? "lines" : "across";
    if (this[other] === axis) this[other] = this[role];
    this[role] = axis;
    this.draw();
  }

  drawControls() {
    const { axes } = this.sweep;
    const choices = this.varied.map((axis) => [axis, axes[axis]]);
    const hold = (axis) => (text) => {
      this.held[axis] = text;
      this.drawPlots();
    };
    const rescale = (isRelative) => {
      this.isRelative = isRelative;
      this.drawPlots();
    };
    refill(
      this.controls,
      choices.length > 1 &&
        dropDown("Across", choices, this.across, (axis) => this.assign("across", axis)),
      choices.length > 1 &&
        dropDown("Lines", choices, this.lines, (axis) => this.assign("lines", axis)),
      this.varied
        .filter((axis) => axis !== this.across && axis !== this.lines)
        .map((axis) =>
          dropDown(
            axes[axis],
            this.values[axis].map((text) => [text, text]),
            this.held[axis],
            hold(axis),
          ),
        ),
      segmented(
        "Scale",
        [
          [false, "Values"],
          [true, "Relative to the first point"],
        ],
        this.isRelative,
        rescale,
      ),
    );
  }

  // A workload's rows, and its horizontal axis: the chosen one, if the workload has it.
  sliceFor(workload) {
    const all = this.sweep.rows.filter((row) => row.workload === workload);
    const has = (axis) => all.some((row) => row.at[axis]);
    const across = [this.across, this.lines, ...this.varied].find(has);
    const lines = this.lines !== across && has(this.lines) ? this.lines : undefined;
    const held = this.varied.filter((axis) => axis !== across && axis !== lines && has(axis));
    const heldAt = (axis) =>
      all.some((row) => row.at[axis] === this.held[axis]) ? this.held[axis] : all[0].at[axis];
    const settings = held.map((axis) => [axis, heldAt(axis)]);
    const rows = all.filter((row) => settings.every(([axis, text]) => row.at[axis] === text));
    return { rows, across, lines, settings };
  }

  describe(row, statistic) {
    const { axes, statistics } = this.sweep;
    const value = row.values[statistic] ?? null;
    return [
      row.workload,
      ...axes.map((name, axis) => row.at[axis] && [name, row.at[axis]]),
      row.failure
        ? ["Failed", shortened(row.failure, 200)]
        : [statistics[statistic], value === null ? "none" : exact(value)],
    ];
  }

  panel(workload, { rows, across, lines, settings }, statistic) {
    const { axes, statistics } = this.sweep;
    const axis =
      across === undefined
        ? { name: "", texts: [""] }
        : { name: axes[across], ...valuesOn(across, rows) };
    const pointOf = (row) => ({
      index: Math.max(0, axis.texts.indexOf(row.at[across])),
      value: row.failure ? null : (row.values[statistic] ?? null),
      failed: Boolean(row.failure),
      describe: () => this.describe(row, statistic),
    });
    const series = (lines === undefined ? [undefined] : this.values[lines])
      .map((text, i) => ({
        text,
        color: seriesColor(i),
        dashes: DASHES[Math.floor(i / COLORS_BEFORE_DASHES) % DASHES.length],
        points: rows
          .filter((row) => row.at[lines] === text)
          .map(pointOf)
          .sort((a, b) => a.index - b.index),
      }))
      .filter(({ points }) => points.length > 0);

    const measured = series.flatMap(({ points }) => points).filter((point) => point.value !== null);
    const base = this.isRelative && measured[0]?.value;
    if (base) for (const point of measured) point.value /= base;
    const style = base ? RATIO_STYLE : styleOf(statistics[statistic]);
    const subtitle = settings.map(([held, text]) => `${axes[held]} = ${text}`).join(", ");
    if (measured.length === 0)
      return card(undefined, workload, subtitle, el("p.aside", "No point has a value."));
    const key = lines !== undefined && legend(series.map(({ color, text }) => [color, text]));
    if (key) key.prepend(el("b", axes[lines]));
    return card(
      undefined,
      workload,
      subtitle,
      sweepPlot(`${statistics[statistic]} of ${workload}`, axis, series, style),
      key,
    );
  }

  drawPlots() {
    const slices = this.workloads.map((workload) => this.sliceFor(workload));
    refill(
      this.plots,
      this.sweep.statistics.map((name, statistic) =>
        el(
          "section.statistic",
          el("h2.name", name),
          el(
            "div.panels",
            this.workloads.map((workload, i) => this.panel(workload, slices[i], statistic)),
          ),
        ),
      ),
    );
  }

  draw() {
    this.drawControls();
    this.drawPlots();
  }
}

function pointsTable({ axes }, rows, columns, cellsOf) {
  return table(
    [["Workload"], ...axes.map((name) => [name]), ...columns],
    rows.map((row) => [row.workload, ...axes.map((_, axis) => row.at[axis]), ...cellsOf(row)]),
  );
}

function showSweep(sweep) {
  const view = new SweepView(sweep);
  const failed = sweep.rows.filter((row) => row.failure);
  const points = counted(sweep.rows.length, "simulated point");
  const grid = sweep.axes.length > 0 ? `, over ${sweep.axes.join(" × ")}` : "";
  const valuesOf = (row) =>
    sweep.statistics.map((_, i) => {
      if (row.failure) return "failed";
      return (row.values[i] ?? null) === null ? "" : exact(row.values[i]);
    });
  document.body.append(
    topBar([
      ["plots", "Plots"],
      ...(failed.length ? [["failures", "Failures"]] : []),
      ["results", "Table"],
    ]),
    el(
      "main.page",
      el(
        "header.heading",
        el("h1", sweep.title),
        el("p", `${points} of ${counted(view.workloads.length, "workload")}${grid}`),
      ),
      failed.length > 0 &&
        el(
          "p.notice",
          el("b", `${counted(failed.length, "point")} failed.`),
          " The plots mark failures with ×. ",
          el("a", { href: "#failures" }, "See why"),
        ),
      view.controls,
      view.plots,
      failed.length > 0 &&
        card(
          "failures",
          "Failed points",
          null,
          pointsTable(sweep, failed, [["Cause", "cause"]], (row) => [row.failure]),
        ),
      disclosure("results", "All results", () =>
        pointsTable(
          sweep,
          sweep.rows,
          sweep.statistics.map((name) => [name, "number"]),
          valuesOf,
        ),
      ),
      el("footer", "Every figure on this page was simulated by Heddle, not measured on a GPU."),
    ),
  );
}

showSweep(pageData());
