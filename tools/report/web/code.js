// CUDA source beside PTX, linked both ways, under the hottest lines.
import { el, refill } from "./dom.js";
import { fileName } from "./format.js";
import { groupByLine, linesOf, stalledCycles, textAt } from "./lines.js";
import { columnsFor, costCells, headingCells, Listing } from "./listing.js";
import { stallsIn } from "./states.js";
import { highlighted } from "./syntax.js";
import { card, dropDown, legend, segmented } from "./widgets.js";

const HOT_LINES = 4;

function costliest(items, column) {
  return items.toSorted((a, b) => column.cost(b) - column.cost(a));
}

function whyNoCode(kernel) {
  if (kernel.wasProfiled) {
    return "Only the longest kernels have their code here. Choose this one with --time-kernel.";
  }
  if (kernel.timedLaunches === 0)
    return "Time this kernel, with --profile, to see the costs of each line.";
  return "Run with --profile or --report to see the costs of each line, and activity over time.";
}

class CodeView {
  constructor(run, kernel) {
    this.run = run;
    this.instructions = kernel.code.instructions;
    this.lines = groupByLine(run, this.instructions);
    this.columns = columnsFor(this.lines);
    this.files = [...new Set(this.lines.map((line) => line.source))].filter(
      (file) => file !== undefined,
    );
    this.cuda = new Listing("cuda", this.columns, (line) => this.selectLine(line));
    this.ptx = new Listing("ptx", columnsFor(this.instructions), (item) => this.select(item));
    this.hotLines = el("div.hot-lines");
    this.fillPtx(kernel.code.ptxFile);

    const rankings = this.columns.filter((column) => column.all > 0);
    const byCause = {
      "shared-memory bank conflicts": "conflicts",
      "uncoalesced accesses": "sectors",
    };
    const column = (key) => rankings.find((each) => each.key === key);
    this.rankBy(column(byCause[kernel.bound?.cause]) ?? column("stalls") ?? this.columns[0]);
    this.selectLine(costliest(this.lines, this.ranking)[0]);

    const panes = el("div.panes", this.files.length > 0 && this.cuda.node, this.ptx.node);
    const layouts = [
      ["both", "Both"],
      ["cuda", "CUDA"],
      ["ptx", "PTX"],
    ];
    const showPanes = (layout) => {
      this.cuda.node.hidden = layout === "ptx";
      this.ptx.node.hidden = layout === "cuda";
      this.select(this.selected);
    };
    const subtitle =
      this.files.length > 0
        ? "Pick a line on one side to see it on the other. " +
          "A stall counts where a warp waits, which is often just after its cause."
        : "Compile with nvcc -lineinfo to see the CUDA source here too.";
    this.node = card(
      "code",
      this.files.length > 0 ? "Source and PTX" : "PTX",
      subtitle,
      el(
        "div.controls",
        el("span", "Hottest lines by"),
        segmented(
          "Rank lines by",
          rankings.map((each) => [each, each.ranking]),
          this.ranking,
          (each) => this.rankBy(each),
        ),
        this.files.length > 0 && segmented("Panes", layouts, "both", showPanes),
      ),
      this.hotLines,
      panes,
      stalledCycles(kernel) > 0 &&
        legend(stallsIn(kernel.states).map(({ color, name }) => [color, name])),
    );
    // The panes can scroll only once they are on the page.
    requestAnimationFrame(() => this.select(this.selected));
  }

  rankBy(column) {
    this.ranking = column;
    const hottest = costliest(this.lines, column)
      .slice(0, HOT_LINES)
      .filter((line) => column.cost(line) > 0);
    refill(
      this.hotLines,
      el("div.row.headings", headingCells(this.columns)),
      hottest.map((line) =>
        el(
          "button.row",
          { onclick: () => this.selectLine(line) },
          costCells(this.columns, line),
          el("span.place", line.place),
          el("code.text", highlighted(textAt(this.run, this.instructions[line.indices[0]]))),
        ),
      ),
    );
  }

  fillPtx(path) {
    const rows = this.instructions.flatMap((instruction, index) => [
      ...(index > 0 && instruction.function ? [el("div.function", instruction.function)] : []),
      ...(instruction.labels ?? []).map((label) =>
        this.ptx.row(null, { text: `${label}:`, isPtx: true }),
      ),
      this.ptx.row(instruction.line, { text: instruction.ptx, isPtx: true }, instruction),
    ]);
    this.ptx.fill(el("span", { title: path }, "PTX"), rows);
  }

  showFile(file) {
    if (file === this.file) return;
    this.file = file;
    const source = this.run.sources[file];
    const texts = linesOf(source) ?? [];
    const costs = new Map(
      this.lines.filter((line) => line.source === file).map((line) => [line.sourceLine, line]),
    );
    const numbers = [...new Set([...texts.map((_, i) => i + 1), ...costs.keys()])].sort(
      (a, b) => a - b,
    );
    const choices = this.files.map((each) => [each, fileName(this.run.sources[each].path)]);
    const pick = (each) =>
      this.selectLine(
        costliest(
          this.lines.filter((line) => line.source === each),
          this.ranking,
        )[0],
      );
    const title =
      choices.length > 1 ? dropDown("File", choices, file, pick) : fileName(source.path);
    this.cuda.fill(
      el("span", { title: source.path }, title, source.text === null && " (could not be read)"),
      numbers.map((number) =>
        this.cuda.row(number, { text: texts[number - 1] ?? "" }, costs.get(number)),
      ),
    );
  }

  selectLine(line) {
    this.select(
      costliest(
        line.indices.map((index) => this.instructions[index]),
        this.ranking,
      )[0],
    );
  }

  select(instruction) {
    const line = instruction.owner;
    this.selected = instruction;
    if (this.files.length > 0) this.showFile(line.source ?? this.file ?? this.files[0]);
    this.cuda.mark([line], line);
    this.ptx.mark(
      line.indices.map((index) => this.instructions[index]),
      instruction,
    );
  }
}

// Gives the section's `node`, and `select(index of an instruction)` if there is code.
export function codeSection(run, kernel) {
  if (!kernel.code?.instructions.length)
    return { node: card("code", "Source and PTX", whyNoCode(kernel)) };
  const view = new CodeView(run, kernel);
  return { node: view.node, select: (index) => view.select(view.instructions[index]) };
}
