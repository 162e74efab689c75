// The SVG path of each shape of mark.

/** @param {Pixel} pixel */
const formatPoint = ([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`;

/** @param {Pixel[]} pixels */
const tracePolyline = (pixels) => `M${pixels.map(formatPoint).join("L")}`;

/** Quadratic curves through the midpoints of the segments, which never overshoot. @param {Pixel[]} pixels */
function traceCurve(pixels) {
  const segments = pixels.slice(1, -1).map(([x, y], index) => {
    const [nextX, nextY] = pixels[index + 2];
    return `Q${formatPoint([x, y])} ${formatPoint([(x + nextX) / 2, (y + nextY) / 2])}`;
  });
  return `M${formatPoint(pixels[0])}${segments.join("")}L${formatPoint(pixels[pixels.length - 1])}`;
}

/** @param {Pixel[]} pixels */
function traceArrow([start, end]) {
  if (!end) return "";
  const [dx, dy] = [end[0] - start[0], end[1] - start[1]];
  const [angle, headLength] = [Math.atan2(dy, dx), Math.min(11, Math.hypot(dx, dy) / 2)];
  /** @param {number} rotation @returns {Pixel} */
  const getHeadCorner = (rotation) => [
    end[0] - headLength * Math.cos(angle + rotation),
    end[1] - headLength * Math.sin(angle + rotation),
  ];
  return tracePolyline([start, end]) + tracePolyline([getHeadCorner(0.45), end, getHeadCorner(-0.45)]);
}

/** @param {Mark} mark */
export function getSymbolRadius({ role, style = "" }) {
  if (style.includes("handle")) return 9;
  return style.includes("small") || role === "guide" ? 3.2 : 6;
}

/** Each role has its own symbol, so that color is never the only sign. @param {Mark} mark */
function traceSymbol(mark) {
  const r = getSymbolRadius(mark);
  const symbols = /** @type {Record<string, string>} */ ({
    rejected: `m${-r} ${-r}l${2 * r} ${2 * r}m0 ${-2 * r}l${-2 * r} ${2 * r}`,
    truth: `m${-r - 2} 0h${2 * r + 4}m${-r - 2} ${-r - 2}v${2 * r + 4}`,
    map: `m0 ${-r - 1}l${r + 1} ${2 * r}h${-2 * r - 2}z`,
    mle: `m${1 - r} ${1 - r}h${2 * r - 2}v${2 * r - 2}h${2 - 2 * r}z`,
  });
  return symbols[mark.role] ?? `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
}

/** Each takes an unbroken run of points, and the pixel row of the panel's bottom. @type {Record<string, (pixels: Pixel[], mark: Mark, baseline: number) => string>} */
export const OUTLINES = {
  curve: traceCurve,
  line: tracePolyline,
  contour: tracePolyline,
  arrow: traceArrow,
  region: (pixels) => `${tracePolyline(pixels)}Z`,
  area: (pixels, _, baseline) => `${traceCurve(pixels)}V${baseline}H${pixels[0][0].toFixed(1)}Z`,
  stems: (pixels, _, baseline) => pixels.map((pixel) => `M${formatPoint(pixel)}V${baseline}`).join(""),
  points(pixels, mark) {
    const symbol = traceSymbol(mark);
    return pixels.map((pixel) => `M${formatPoint(pixel)}${symbol}`).join("");
  },
};

/** Return the runs of a mark's points between its NaNs, in pixels. @param {Mark} mark @param {Rect} rect @returns {Pixel[][]} */
export function splitIntoRuns({ x, y }, { left, top, width, height }) {
  /** @type {Pixel[][]} */
  const runs = [[]];
  for (let index = 0; index < x.length; index++) {
    if (Number.isNaN(x[index] + y[index])) runs.push([]);
    else runs[runs.length - 1].push([left + x[index] * width, top + (1 - y[index]) * height]);
  }
  return runs.filter((run) => run.length > 0);
}
