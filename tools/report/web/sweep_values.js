// What a sweep's axis values and statistics mean as numbers.
import { bytes, compact, duration, rounded } from "./format.js";

const DECIMAL_PREFIXES = {
  p: 1e-12,
  n: 1e-9,
  u: 1e-6,
  µ: 1e-6,
  m: 1e-3,
  k: 1e3,
  K: 1e3,
  M: 1e6,
  G: 1e9,
  T: 1e12,
};
const QUANTITY =
  /^([-+]?[\d_]*\.?\d+(?:e[-+]?\d+)?)\s*(?:([pnuµmkKMGT]?)(i?)(B\/s|B|Hz|s|cycles?))?$/;

// NaN unless the text is a number, with or without a unit.
function magnitude(text) {
  const [, digits, prefix, binary] = QUANTITY.exec(text.trim()) ?? [];
  const factor = binary
    ? 1024 ** ("KMGT".indexOf(prefix.toUpperCase()) + 1)
    : (DECIMAL_PREFIXES[prefix] ?? 1);
  return Number(digits?.replaceAll("_", "")) * factor;
}

// The values that the rows have on an axis. If all are different numbers they are sorted, and
// `numbers` holds them; otherwise they keep their order.
export function valuesOn(axis, rows) {
  const texts = [...new Set(rows.map((row) => row.at[axis]).filter(Boolean))];
  const magnitudes = texts.map(magnitude);
  if (!magnitudes.every(Number.isFinite) || new Set(magnitudes).size < texts.length)
    return { texts };
  texts.sort((a, b) => magnitude(a) - magnitude(b));
  return { texts, numbers: texts.map(magnitude) };
}

// Whether a logarithmic axis spaces the ascending numbers more evenly than a linear one.
export function growsGeometrically(numbers) {
  if (numbers.length < 3 || numbers[0] <= 0) return false;
  const narrowestGap = (places) =>
    Math.min(...places.slice(1).map((place, i) => place - places[i])) / (places.at(-1) - places[0]);
  return narrowestGap(numbers.map(Math.log)) > narrowestGap(numbers);
}

// How to write a statistic, and the `unit(largest value)` whose multiples are round in it.
export function styleOf(statistic) {
  const plain = { format: compact, unit: () => 1 };
  if (statistic.endsWith("_ns")) return { ...plain, format: duration };
  if (/(_rate|occupancy)$/.test(statistic)) {
    return { ...plain, format: (part, digits) => `${rounded(100 * part, digits)}%` };
  }
  if (!statistic.endsWith("_bytes")) return plain;
  return { format: bytes, unit: (most) => 1024 ** Math.floor(Math.log2(Math.max(most, 1)) / 10) };
}
