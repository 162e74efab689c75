// Measures text, and fits it to a width.

const MAX_CACHED_WIDTHS = 5000;
const MIN_FONT_SIZE = 10;

/** @type {Map<string, number>} */
const widths = new Map();
/** @type {CanvasRenderingContext2D | undefined} */
let canvasContext;

/** @typedef {{family: string, size: number, weight?: number}} Font */

/** Return the width of `text` in pixels. @param {string} text @param {Font} font */
export function measureText(text, { family, size, weight = 400 }) {
  const font = `${weight} ${size}px ${family}`;
  let width = widths.get(font + text);
  if (width === undefined) {
    canvasContext ??= /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
    canvasContext.font = font;
    width = canvasContext.measureText(text).width;
    if (widths.size >= MAX_CACHED_WIDTHS) widths.clear();
    widths.set(font + text, width);
  }
  return width;
}

/** Shrink `text` to `maxWidth`, and shorten it if the smallest size is too wide. @param {string} text @param {Font} font @param {number} maxWidth */
export function fitText(text, font, maxWidth) {
  const scale = Math.min(maxWidth / measureText(text, font), 1);
  const size = scale < 1 ? Math.max(Math.floor(2 * font.size * scale) / 2, MIN_FONT_SIZE) : font.size;
  const characters = [...text];
  let width = measureText(text, { ...font, size });
  while (width > maxWidth + 1 && characters.length > 1) {
    characters.length = Math.max(Math.min(Math.ceil((characters.length * maxWidth) / width), characters.length - 1), 1);
    text = `${characters.join("")}…`;
    width = measureText(text, { ...font, size });
  }
  return { text, size, width };
}
