// Chooses and formats the ticks of an axis.

const SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹";
const MAX_TICK_COUNT = 40;

/** @typedef {{fraction: number, text: string}} Tick */

/** @param {number} value @param {number} step @param {number} magnitude the largest absolute value on the axis */
function formatTick(value, step, magnitude) {
  if (value === 0) return "0";
  const isPlain = magnitude < 1e6 && magnitude >= 1e-3;
  const digitCount = Math.floor(Math.log10(Math.abs(value)) + 1e-9) - Math.floor(Math.log10(step) + 1e-9) + 1;
  const rounded = Number(value.toPrecision(Math.min(Math.max(digitCount, 1), 17)));
  const [mantissa, exponent] = (isPlain ? String(rounded) : rounded.toExponential()).split("e");
  const power = exponent
    ?.replace("+", "")
    .replace("-", "⁻")
    .replace(/\d/g, (digit) => SUPERSCRIPTS[Number(digit)]);
  return (power ? `${mantissa}×10${power}` : mantissa).replace("-", "−");
}

/**
 * Return ticks at multiples of 1, 2 or 5 times a power of ten.
 * @param {Span} span @param {number} maxIntervalCount @param {boolean} isInteger @returns {Tick[]}
 */
export function computeTicks([start, end], maxIntervalCount, isInteger) {
  const [low, high] = [Math.min(start, end), Math.max(start, end)];
  const minStep = Math.max((high - low) / maxIntervalCount, isInteger ? 1 : 0);
  const unit = 10 ** Math.floor(Math.log10(minStep));
  const step = unit * ([1, 2, 5].find((mantissa) => mantissa * unit >= minStep * (1 - 1e-9)) ?? 10);
  const firstMultiple = Math.ceil(low / step - 1e-6);
  const count = Math.floor(high / step + 1e-6) - firstMultiple + 1;
  if (!(count > 0 && count <= MAX_TICK_COUNT)) return [];
  return Array.from({ length: count }, (_, index) => {
    const value = (firstMultiple + index) * step;
    return { fraction: (value - start) / (end - start), text: formatTick(value, step, Math.max(-low, high)) };
  });
}
