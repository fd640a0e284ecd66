// How the warp states are shown.
import { el } from "./dom.js";
import { share } from "./format.js";

// A state that is not listed here is named after its key, and is drawn in a neutral colour.
const STATE_LOOKS = {
  issuing: ["Issuing", "var(--series-2)"],
  not_selected: ["Ready, not selected", "var(--ready)"],
  unit_busy: ["Unit busy", "var(--series-5)"],
  dependency: ["Arithmetic result", "var(--series-6)"],
  short_scoreboard: ["Shared memory, slow unit", "var(--series-3)"],
  long_scoreboard: ["Global memory", "var(--series-0)"],
  memory_throttle: ["Memory queue full", "var(--series-1)"],
  branch: ["Branch", "var(--series-7)"],
  fetch: ["Code or constants", "var(--bar)"],
  barrier: ["Barrier", "var(--series-4)"],
  fence: ["Fence", "var(--bar)"],
  sleeping: ["Sleeping", "var(--bar)"],
};

// Gives the states that have any cycles, the commonest first.
export function statesIn(cyclesByState) {
  return Object.entries(cyclesByState)
    .filter(([, cycles]) => cycles > 0)
    .sort((a, b) => b[1] - a[1])
    .map(([key, cycles]) => {
      const [name, color] = Object.hasOwn(STATE_LOOKS, key)
        ? STATE_LOOKS[key]
        : [key.charAt(0).toUpperCase() + key.slice(1).replaceAll("_", " "), "var(--bar)"];
      return { key, cycles, name, color };
    });
}

export function stallsIn(cyclesByState) {
  return statesIn(cyclesByState).filter(({ key }) => key !== "issuing");
}

// `full` is the number of cycles that would fill it.
export function stackedBar(states, full) {
  return el(
    "span.stack",
    states.map(({ cycles, color }) =>
      el("i", { style: `width:${100 * share(cycles, full)}%;background:${color}` }),
    ),
  );
}
