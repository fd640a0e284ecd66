// The report's opening: what bounds each kernel.
import { el } from "./dom.js";
import { counted, duration, exact, percent, share, shortened } from "./format.js";
import { textAt } from "./lines.js";
import { highlighted } from "./syntax.js";
import { kernelColor } from "./timeline.js";

const FINDINGS_AT_FIRST = 5;

function quotedLine(run, kernel, finding, open) {
  if (finding.instruction === null || !kernel.code) return null;
  const text = textAt(run, kernel.code.instructions[finding.instruction]);
  return el(
    "button.quote",
    { title: "Show this line", onclick: () => open(finding.instruction) },
    el("span.place", finding.place),
    el("code", highlighted(text)),
    el("span.go", "Show →"),
  );
}

function explanation(run, kernel, finding, open) {
  return [
    el("p.evidence", finding.evidence),
    quotedLine(run, kernel, finding, open),
    finding.advice && el("p.advice", finding.advice),
  ];
}

function costOf(run, kernel, index) {
  const launches = el("span", counted(kernel.launches, "launch", "launches"));
  if (!kernel.bound) return el("div.cost", el("b", "Not timed"), launches);
  const part = share(kernel.counts.time_ns, run.total.time_ns);
  const fill = `width:${100 * part}%;background:${kernelColor(index)}`;
  return el(
    "div.cost",
    el("b", (kernel.estimatedLaunches > 0 ? "≈ " : "") + duration(kernel.counts.time_ns)),
    el("span.track", el("i", { style: fill })),
    el("span", `${percent(part)} of kernel time`),
    launches,
  );
}

function kernelFindings(run, index, openKernel) {
  const kernel = run.kernels[index];
  const open = (instruction) => openKernel(index, instruction);
  const name = el(
    "button.name",
    { title: kernel.signature, onclick: () => open(null) },
    shortened(kernel.name, 60),
  );
  const verdict = kernel.bound
    ? [" is bound by ", el("em", kernel.bound.cause), "."]
    : ` ran ${exact(kernel.counts.warp_instructions)} warp instructions.`;
  return el(
    "article.card.finding",
    costOf(run, kernel, index),
    el(
      "div.reasons",
      el("h3", name, verdict),
      kernel.bound && explanation(run, kernel, kernel.bound, open),
      kernel.others.map((finding) =>
        el(
          "details",
          { open: Boolean(finding.place) && !kernel.bound?.place && index === 0 },
          el("summary", "Also: ", el("b", finding.cause), finding.place && ` at ${finding.place}`),
          explanation(run, kernel, finding, open),
        ),
      ),
    ),
  );
}

// `openKernel(index, instruction)` shows a kernel, and a line of it unless that is null.
export function findingsSection(run, openKernel) {
  const cards = (from, to) =>
    [...run.kernels.keys()].slice(from, to).map((index) => kernelFindings(run, index, openKernel));
  const rest = run.kernels.length - FINDINGS_AT_FIRST;
  const showRest = (event) => event.target.replaceWith(...cards(FINDINGS_AT_FIRST));
  return el(
    "section",
    { id: "findings" },
    cards(0, FINDINGS_AT_FIRST),
    rest > 0 && el("button.more", { onclick: showRest }, `Show ${counted(rest, "more kernel")}`),
  );
}
