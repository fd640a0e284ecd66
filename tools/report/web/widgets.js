// The parts that all the pages are made of.
import { el, refill, svg } from "./dom.js";

const SERIES_COLORS = 8;

export function seriesColor(index) {
  return `var(--series-${index % SERIES_COLORS})`;
}

function switchTheme() {
  const root = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? preferred) === "dark" ? "light" : "dark";
}

// `links` are [id, text] pairs.
export function topBar(links, caveat = "No figure here was measured on a GPU") {
  const threads = svg("path", { d: "M4 2v16M10 2v4M10 14v4M16 2v16M10 6q-5 4 0 8q5-4 0-8" });
  return el(
    "nav",
    el(
      "div.page",
      el("span.brand", svg("svg", { width: 20, height: 20 }, threads), "Heddle"),
      links.map(([id, text]) => el("a", { href: `#${id}` }, text)),
      el("span.badge", { title: caveat }, "Simulated"),
      el("button.quiet", { id: "theme", onclick: switchTheme }, "Light / dark"),
    ),
  );
}

export function card(id, title, subtitle, ...content) {
  return el(
    "section.card",
    { id },
    el("header", el("h3", title), subtitle && el("p", subtitle)),
    content,
  );
}

// `entries` are [label, value, remark]; the remark may be left out.
export function tiles(entries) {
  return el(
    "dl.tiles",
    entries
      .filter(Boolean)
      .map(([label, value, remark]) =>
        el("div", el("dt", label), el("dd", value), remark && el("dd.remark", remark)),
      ),
  );
}

// A label, a bar filled to `part` of its length, and a figure.
export function meter({ label, part, figure, color, hint, strong }) {
  const fill = `width:${100 * Math.min(part, 1)}%;background:${color ?? "var(--bar)"}`;
  return el(
    strong ? "div.meter.strong" : "div.meter",
    { title: hint },
    el("span.label", label),
    el("span.track", el("i", { style: fill })),
    el("span.figure", figure),
  );
}

// A row of buttons of which one is pressed. `choices` are [value, text] pairs.
export function segmented(label, choices, chosen, onChoice) {
  const buttons = choices.map(([value, text]) => {
    const press = (event) => {
      for (const button of buttons) button.ariaPressed = button === event.currentTarget;
      onChoice(value);
    };
    return el("button", { "aria-pressed": String(value === chosen), onclick: press }, text);
  });
  return el("div.segmented", { role: "group", "aria-label": label }, buttons);
}

export function dropDown(label, choices, chosen, onChoice) {
  const onchange = (event) => onChoice(choices[event.target.selectedIndex][0]);
  const options = choices.map(([value, text]) =>
    el("option", { selected: value === chosen }, text),
  );
  return el("label.choice", el("span", label), el("select", { onchange }, options));
}

// `columns` are [heading, class] pairs; the class may be left out.
export function table(columns, rows) {
  const row = (tag, cells) =>
    el(
      "tr",
      cells.map((cell, i) => el(tag, { class: columns[i][1] }, cell)),
    );
  return el(
    "div.scrolls",
    el(
      "table",
      el(
        "thead",
        row(
          "th",
          columns.map(([heading]) => heading),
        ),
      ),
      el(
        "tbody",
        rows.map((cells) => row("td", cells)),
      ),
    ),
  );
}

// Its content is made when it is first opened.
export function disclosure(id, title, makeContent) {
  const details = el("details.card", { id }, el("summary", title));
  details.addEventListener("toggle", () => details.append(makeContent()), { once: true });
  return details;
}

function swatch(color) {
  return el("i.swatch", { style: `background:${color}` });
}

export function legend(entries) {
  return el(
    "div.legend",
    entries.map(([color, text]) => el("span", swatch(color), text)),
  );
}

// `describe(event)` gives a title and [label, value] pairs, or nothing.
export function withTooltip(node, describe) {
  node.addEventListener("pointermove", (event) => {
    const tip = document.getElementById("tooltip") ?? el("div", { id: "tooltip", role: "tooltip" });
    const [title, ...pairs] = describe(event) ?? [];
    if (!title) return tip.remove();
    const rows = pairs
      .filter(Boolean)
      .map(([label, value]) => el("div", el("span", label), el("b", value)));
    document.body.append(refill(tip, el("strong", title), rows));
    const { clientWidth, clientHeight } = document.documentElement;
    const below = event.clientY + 16 + tip.offsetHeight < clientHeight;
    const left = Math.min(event.clientX + 14, clientWidth - tip.offsetWidth - 8);
    tip.style.left = `${Math.max(0, left)}px`;
    tip.style.top = `${event.clientY + (below ? 16 : -12 - tip.offsetHeight)}px`;
  });
  node.addEventListener("pointerleave", hideTooltip);
  return node;
}

function hideTooltip() {
  document.getElementById("tooltip")?.remove();
}

// These can take away what the pointer is on, which then never hears it leave.
for (const type of ["pointerup", "change"]) addEventListener(type, hideTooltip, true);
