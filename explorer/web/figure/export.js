// Saves a figure as SVG or PNG. The file has the page's background, and needs no stylesheet or web font.

import { createElement, createSvgElement, resolveColor, saveBlob, setAttributes } from "../dom.js";

export const PORTABLE_FONT = 'Arial, Helvetica, "Microsoft YaHei", "PingFang SC", "Noto Sans CJK SC", sans-serif';
const MARGIN = 16;
const PNG_WIDTH = 2400;
const COLOR_PROPERTIES = ["fill", "stroke"];
const STYLE_PROPERTIES = [
  "fill-opacity",
  "fill-rule",
  "stroke-opacity",
  "stroke-width",
  "stroke-linecap",
  "stroke-linejoin",
  "stroke-dasharray",
  "opacity",
];

/** @typedef {{layers: Element[], width: number, height: number}} Picture */

/** @type {CanvasRenderingContext2D | undefined} */
let colorContext;

/** Convert any CSS color to rgb(), the only function that slide programs read. @param {string} color */
function convertToRgb(color) {
  if (!color.includes("(") || color.startsWith("url")) return color;
  colorContext ??= /** @type {CanvasRenderingContext2D} */ (
    document.createElement("canvas").getContext("2d", { willReadFrequently: true })
  );
  colorContext.clearRect(0, 0, 1, 1);
  colorContext.fillStyle = color;
  colorContext.fillRect(0, 0, 1, 1);
  const [red, green, blue, alpha] = colorContext.getImageData(0, 0, 1, 1).data;
  return alpha ? `rgb(${red},${green},${blue})` : "none";
}

/** Return a copy of an SVG layer with its computed styles as attributes. @param {Element} layer @param {{width: number, height: number}} size */
export function inlineStyles(layer, size) {
  const layerCopy = /** @type {Element} */ (layer.cloneNode(true));
  const copies = layerCopy.querySelectorAll("path, text");
  setAttributes(layerCopy, size);
  for (const [index, node] of layer.querySelectorAll("path, text").entries()) {
    const [style, copy] = [getComputedStyle(node), copies[index]];
    for (const name of COLOR_PROPERTIES) copy.setAttribute(name, convertToRgb(style.getPropertyValue(name)));
    for (const name of STYLE_PROPERTIES) copy.setAttribute(name, style.getPropertyValue(name).replaceAll("px", ""));
    if (node.tagName !== "text") continue;
    setAttributes(copy, {
      "font-family": PORTABLE_FONT,
      "font-weight": Number(style.fontWeight) > 500 ? "bold" : null,
    });
    // The outline is a second copy underneath, because slide programs ignore paint-order.
    if (style.stroke !== "none") copy.before(copy.cloneNode(true));
    copy.setAttribute("stroke", "none");
  }
  return layerCopy;
}

/** @param {Picture} picture @param {string} background @param {number} scale */
function serializeSvg({ layers, ...size }, background, scale) {
  const [width, height] = [size.width + 2 * MARGIN, size.height + 2 * MARGIN];
  const svg = createSvgElement("svg", {
    width: Math.round(width * scale),
    height: Math.round(height * scale),
    viewBox: `0 0 ${width} ${height}`,
  });
  // The background extends past the edges, where rounding would leave a transparent line.
  svg.append(createSvgElement("rect", { x: -1, y: -1, width: width + 2, height: height + 2, fill: background }));
  svg.appendChild(createSvgElement("g", { transform: `translate(${MARGIN} ${MARGIN})` })).append(...layers);
  return new XMLSerializer().serializeToString(svg);
}

/** @param {Picture} picture @param {string} background @returns {Promise<Blob>} */
async function renderPng(picture, background) {
  const image = new Image();
  const source = serializeSvg(picture, background, PNG_WIDTH / (picture.width + 2 * MARGIN));
  image.src = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(source)}`;
  await image.decode();
  const canvas = createElement("canvas", { width: PNG_WIDTH, height: image.height });
  canvas.getContext("2d")?.drawImage(image, 0, 0);
  return new Promise((resolve) => canvas.toBlob((blob) => resolve(/** @type {Blob} */ (blob))));
}

/** Return the PNG and SVG buttons of a figure. @param {RenderContext} context @param {() => Promise<Picture>} capturePicture */
export function createExportToolbar(context, capturePicture) {
  /** @param {string} format */
  async function savePicture(format) {
    await context.commitPending();
    const picture = await capturePicture();
    const background = convertToRgb(resolveColor(context.root, "be-background"));
    const blob =
      format === "PNG"
        ? await renderPng(picture, background)
        : new Blob([serializeSvg(picture, background, 1)], { type: "image/svg+xml" });
    const pageName = location.pathname.split("/").pop()?.split(".")[0];
    saveBlob(blob, `${pageName || "bayes-explorer"}.${format.toLowerCase()}`);
  }

  const buttons = ["PNG", "SVG"].map((format) =>
    Object.assign(createElement("button", { type: "button" }, format), {
      onclick: () => context.trackTask(savePicture(format)),
    }),
  );
  return {
    node: createElement("div", { class: "be-save no-print" }, ...buttons),
    updateLabels() {
      for (const button of buttons) {
        setAttributes(button, { title: context.labels.save_picture.replace("{format}", button.textContent ?? "") });
      }
    },
  };
}
