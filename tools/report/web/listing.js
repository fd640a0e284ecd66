// A pane of code with a column for each cost.
import { el, refill } from "./dom.js";
import { share } from "./format.js";
import { COLUMNS, detailsOf, stalledCycles } from "./lines.js";
import { stackedBar, stallsIn } from "./states.js";
import { highlighted } from "./syntax.js";
import { withTooltip } from "./widgets.js";

// Of a long listing, the browser lays out only the groups of rows that are in view.
const LONG_LISTING = 1500;
const ROWS_IN_A_GROUP = 100;

// The columns that apply to any of the items, with the sum and the largest of their costs.
export function columnsFor(items) {
  return COLUMNS.map((column) => {
    const costs = items.map(column.cost);
    const all = costs.reduce((sum, cost) => sum + cost, 0);
    return { ...column, all, most: costs.reduce((most, cost) => Math.max(most, cost), 0) };
  }).filter((column) => items.some((item) => column.text(item, column.all)));
}

export function headingCells(columns) {
  return columns.map(({ key, heading, meaning }) =>
    el(`span.cell.${key}`, { title: meaning }, heading),
  );
}

export function costCells(columns, item) {
  return columns.map((column) => {
    const selector = `span.cell.${column.key}`;
    if (!item) return el(selector);
    const text = column.text(item, column.all);
    if (column.key === "stalls") {
      return el(
        selector,
        stalledCycles(item) > 0 && stackedBar(stallsIn(item.states), column.most),
        text,
      );
    }
    if (column.isBad) return el(column.isBad(item) ? `${selector}.bad` : selector, text);
    return el(
      selector,
      { style: `--heat:${share(column.cost(item), column.most).toFixed(2)}` },
      text,
    );
  });
}

function indentOf(text) {
  return Math.min(24, /^\s*/.exec(text)[0].replaceAll("\t", "    ").length);
}

function inGroups(rows) {
  return Array.from({ length: Math.ceil(rows.length / ROWS_IN_A_GROUP) }, (_, i) =>
    el("div.group", rows.slice(i * ROWS_IN_A_GROUP, (i + 1) * ROWS_IN_A_GROUP)),
  );
}

export class Listing {
  #rows = new Map();
  #marked = [];

  // `onChoice(item)` is called when the reader picks a row.
  constructor(kind, columns, onChoice) {
    this.columns = columns;
    this.onChoice = onChoice;
    this.title = el("span.text");
    this.body = el("div.rows");
    const heading = el(
      "div.row.headings",
      headingCells(columns),
      el("span.line-number"),
      this.title,
    );
    this.node = el(`div.listing.${kind}`, heading, this.body);
  }

  // A row of `code` ({text, isPtx}). Without an item, it has no costs and cannot be picked.
  row(number, code, item) {
    const cells = costCells(this.columns, item);
    const row = el(
      "div.row",
      { "data-line": number },
      cells,
      el("span.line-number", number),
      el("code.text", { style: `--indent:${indentOf(code.text)}ch` }, highlighted(code)),
    );
    if (!item) return row;
    this.#rows.set(item, row);
    row.tabIndex = 0;
    row.addEventListener("click", () => this.onChoice(item));
    row.addEventListener("keydown", (event) => event.key === "Enter" && this.onChoice(item));
    for (const cell of cells) withTooltip(cell, () => [`Line ${number}`, ...detailsOf(item)]);
    return row;
  }

  fill(title, rows) {
    refill(this.title, title);
    refill(this.body, rows.length > LONG_LISTING ? inGroups(rows) : rows);
  }

  // Marks the items' rows, and scrolls to that of `focus` unless it is in view.
  mark(items, focus) {
    for (const row of this.#marked) row.classList.remove("marked", "focus");
    this.#marked = items.map((item) => this.#rows.get(item)).filter(Boolean);
    for (const row of this.#marked) row.classList.add("marked");
    const row = this.#rows.get(focus);
    if (!row) return;
    row.classList.add("focus");
    const top = row.getBoundingClientRect().top - this.body.getBoundingClientRect().top;
    if (top < 0 || top + row.offsetHeight > this.body.clientHeight) {
      this.body.scrollTop += top - this.body.clientHeight / 3;
    }
  }
}
