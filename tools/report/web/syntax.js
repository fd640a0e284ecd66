// Colours one line of CUDA or PTX.
import { el } from "./dom.js";

const KEYWORDS = `auto bool break case char const constexpr continue do double else float for if int
  long return short sizeof static struct switch template typename uint\\d+_t unsigned void volatile
  while __[a-z]+__ (?:threadIdx|blockIdx|blockDim|gridDim)`
  .split(/\s+/)
  .join("|");

// Each group is named after its class.
const CUDA_TOKEN = new RegExp(
  `(?<comment>//.*|/\\*.*?\\*/)|(?<literal>"[^"]*"|\\b\\d[\\w.]*)|` +
    `(?<keyword>\\b(?:${KEYWORDS})\\b|^\\s*#\\w+)`,
  "g",
);
const PTX_TOKEN = /(?<keyword>(?<=^|^@\S+\s+)[a-z][\w.:]*)|(?<literal>(?<![\w%$.])-?\d\w*)/g;

// `code` is {text, isPtx}.
export function highlighted({ text, isPtx }) {
  const parts = [];
  let done = 0;
  for (const match of text.matchAll(isPtx ? PTX_TOKEN : CUDA_TOKEN)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name] !== undefined);
    parts.push(text.slice(done, match.index), el(`span.${kind}`, match[0]));
    done = match.index + match[0].length;
  }
  return [parts, text.slice(done)];
}
