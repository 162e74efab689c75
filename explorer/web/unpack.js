// Reads what views/packing.py writes.

const ARRAY_TYPES = { uint8: Uint8Array, uint16: Uint16Array, float32: Float32Array };

/** Return the fraction of a panel that a 16-bit code stands for. @param {number} code */
export const decodeFraction = (code) => (code === 65535 ? Number.NaN : code / 32766 - 0.5);

/** Return the header of a message, with the `codes` of each array filled in. @param {Uint8Array} bytes */
export function unpack(bytes) {
  // A copy starts at offset 0, so that wider types are aligned.
  const { buffer } = new Uint8Array(bytes);
  const headerLength = new DataView(buffer).getUint32(0, true);
  // Several times faster than a reviver, which is called for every number.
  const attachArrays = (/** @type {any} */ value) => {
    if (typeof value.offset === "number" && Object.hasOwn(ARRAY_TYPES, value.type)) {
      const ArrayType = ARRAY_TYPES[/** @type {keyof typeof ARRAY_TYPES} */ (value.type)];
      value.codes = new ArrayType(buffer, 4 + headerLength + value.offset, value.rows * value.columns);
    } else {
      for (const child of Object.values(value)) if (child instanceof Object) attachArrays(child);
    }
    return value;
  };
  return attachArrays(JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, headerLength))));
}

/** @param {Packed | undefined} packed @param {number} frame */
function decodeRow(packed, frame) {
  if (!packed) return undefined;
  const start = packed.rows > 1 ? frame * packed.columns : 0;
  const codes = packed.codes.subarray(start, start + packed.columns);
  return Array.from(codes, packed.type === "uint8" ? (code) => code / 255 : decodeFraction);
}

/** Return one mark, at a frame of `sweep` if given. @param {FigureHeader} header @param {number} index @param {Sweep} [sweep] @returns {Mark} */
export function getMark(header, index, sweep, frame = 0) {
  const mark = { ...header.marks[index], ...sweep?.marks[index] };
  const [x = [], y = [], z, between] = [mark.x, mark.y, mark.z, mark.between].map((part) => decodeRow(part, frame));
  /** A coordinate may be one constant, or the two ends of a curve. @param {number[]} own @param {number[]} other */
  const expand = (own, other) => {
    if (own.length >= other.length || z) return own;
    return own.length === 1
      ? other.map(() => own[0])
      : Array.from(header.spacing.codes, (fraction) => own[0] + fraction * (own[1] - own[0]));
  };
  const text = mark.text && getTextParts(mark.text, frame).join("");
  const pointCount = mark.first?.[frame] ?? mark.first?.[0];
  return { ...mark, x: expand(x, y).slice(0, pointCount), y: expand(y, x).slice(0, pointCount), z, between, text };
}

/** @param {FigureHeader} header @param {Sweep} [sweep] */
export const getMarks = (header, sweep, frame = 0) =>
  header.marks.map((_, index) => getMark(header, index, sweep, frame));

/** @param {RichText} text @param {number} frame */
export const getTextParts = (text, frame) => text.map((part) => (typeof part === "string" ? part : part[frame]));

/** @param {number[]} stops in increasing order @param {number} value */
export function findNearestIndex(stops, value) {
  const above = stops.findIndex((stop) => stop >= value);
  if (above < 0) return stops.length - 1;
  return above > 0 && value - stops[above - 1] < stops[above] - value ? above - 1 : above;
}
