// Loads the stylesheet, the math font and the large scripts, each once and only when needed.

import { createElement } from "./dom.js";

/** @type {Map<string, Promise<unknown>>} */
const loads = new Map();

/** A failed load is tried again on the next call. @param {string} path @param {() => Promise<unknown>} load */
function loadOnce(path, load) {
  const promise = loads.get(path) ?? load();
  loads.set(path, promise);
  promise.catch(() => loads.delete(path));
  return promise;
}

/** @param {HTMLElement} node a script or a link */
const appendToHead = (node) =>
  new Promise((resolve, reject) => {
    node.onload = resolve;
    node.onerror = () => reject(new Error(`Could not load ${node.outerHTML.slice(0, 200)}`));
    document.head.append(node);
  });

/** @param {RendererTransport} transport @param {string} path */
const resolveUrl = (transport, path) => transport.loadAsset?.(path) ?? transport.getAssetUrl(path);

/** @param {RendererTransport} transport @param {"plotly.js" | "vega.js"} path */
export const loadScript = (transport, path) =>
  loadOnce(path, async () => appendToHead(createElement("script", { src: await resolveUrl(transport, path) })));

/** @param {RendererTransport} transport */
export const loadStyles = (transport) =>
  loadOnce("styles.css", () =>
    appendToHead(createElement("link", { rel: "stylesheet", href: transport.getAssetUrl("styles.css") })),
  );

/** Formulas fall back to the system's math font if this fails. @param {RendererTransport} transport */
export const loadMathFont = (transport) =>
  loadOnce("math.woff", async () => {
    const font = new FontFace("Explorer Math", `url("${await resolveUrl(transport, "math.woff")}")`, {
      display: "swap",
    });
    document.fonts.add(font);
    return font.load();
  }).catch(() => {});
