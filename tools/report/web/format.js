// Numbers for people. Each function takes the significant digits to show as a last argument.

export function share(part, whole) {
  return whole > 0 ? part / whole : 0;
}

export function sumOf(values) {
  return values.reduce((total, value) => total + value, 0);
}

const numberFormats = new Map();

function localised(value, option, digits) {
  const key = option + digits;
  if (!numberFormats.has(key)) {
    numberFormats.set(key, new Intl.NumberFormat("en-US", { [option]: digits }));
  }
  return numberFormats.get(key).format(value);
}

export function rounded(value, digits = 3) {
  return localised(value, "maximumSignificantDigits", digits);
}

export function exact(value) {
  return localised(value, "maximumFractionDigits", 6);
}

function inUnits(value, step, units, digits) {
  let scaled = value;
  let index = 0;
  for (; index + 1 < units.length && Math.abs(scaled) >= step - 0.5; index++) scaled /= step;
  return rounded(scaled, Math.abs(scaled) >= 1000 ? Math.max(digits, 4) : digits) + units[index];
}

export function compact(value, digits = 3) {
  return inUnits(value, 1000, ["", "k", "M", "G", "T", "P"], digits);
}

export function duration(ns, digits = 3) {
  return inUnits(ns, 1000, [" ns", " µs", " ms", " s"], digits);
}

export function bytes(count, digits = 3) {
  return inUnits(count, 1024, [" B", " KiB", " MiB", " GiB", " TiB"], digits);
}

// "1.5 TB/s" for the unit "B/s".
export function withPrefix(value, unit, digits = 3) {
  const units = ["", "k", "M", "G", "T", "P"].map((prefix) => ` ${prefix}${unit}`);
  return inUnits(value, 1000, units, digits);
}

export function percent(part) {
  return part > 0 && part < 0.005 ? "<1%" : `${Math.round(100 * part)}%`;
}

export function counted(count, one, many = `${one}s`) {
  return `${exact(count)} ${count === 1 ? one : many}`;
}

export function shortened(text, most) {
  return text.length <= most ? text : `${text.slice(0, most - 1)}…`;
}

export function fileName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}
