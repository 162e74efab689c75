// The renderer's icons, as strokes on a 24 × 24 grid.

import { createElement, createSvgElement, setAttributes } from "./dom.js";

const EYE = "M2 12c5-9 15-9 20 0c-5 9-15 9-20 0zM9 12a3 3 0 1 0 6 0a3 3 0 1 0-6 0";
const FILLED_ICONS = ["play", "pause", "back", "forward"];
/** @type {WeakMap<HTMLElement, string>} */
const contents = new WeakMap();

/** @type {Record<string, string>} */
const ICON_PATHS = {
  play: "M8 5v14l11-7z",
  pause: "M7 5h2.5v14H7zM14.5 5H17v14h-2.5z",
  back: "M18 6v12l-9-6zM6 6v12",
  forward: "M6 6v12l9-6zM18 6v12",
  restart: "M4 4v5h5M4.5 9a8 8 0 1 1-.3 5",
  undo: "M9 5L4 10l5 5M4 10h11a5 5 0 0 1 0 10h-3",
  close: "M6 6l12 12M18 6L6 18",
  add: "M12 5v14M5 12h14",
  delete: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  up: "M6 15l6-6l6 6",
  down: "M6 9l6 6l6-6",
  left: "M15 6l-6 6l6 6",
  right: "M9 6l6 6l-6 6",
  download: "M12 4v11M7 10l5 5l5-5M5 20h14",
  upload: "M12 15V4M7 9l5-5l5 5M5 20h14",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  print: "M7 8V3h10v5M7 17H4V8h16v9h-3M7 13h10v8H7z",
  eye: EYE,
  "eye-off": `${EYE}M4 3l16 18`,
  lock: "M5 11h14v10H5zM8 11V7a4 4 0 0 1 8 0v4",
  pin: "M8 3h8M10 3v6l-4 6h12l-4-6V3M12 15v7",
  qr: "M4 4h6v6H4zM14 4h6v6h-6zM4 14h6v6H4zM14 14h2v2h-2zM20 14v2M14 20h2M19 19h1v1h-1z",
  fullscreen: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  settings: "M4 7h16M4 17h16M9 4v6M15 14v6",
  menu: "M4 6h16M4 12h16M4 18h16",
  check: "M5 13l4 4L19 7",
  list: "M9 6h11M9 12h11M9 18h11M4 6h1M4 12h1M4 18h1",
  shuffle: "M3 7h4l9 10h5M3 17h4l9-10h5M18 4l3 3l-3 3M18 14l3 3l-3 3",
};

/**
 * Fill `button` with an icon and its label. The label is visible if `showsLabel`, or if there is no such icon.
 * @param {HTMLElement} button @param {string} icon @param {string} label
 */
export function setButtonIcon(button, icon, label, showsLabel = false) {
  const content = JSON.stringify([icon, label, showsLabel]);
  if (contents.get(button) === content) return;
  contents.set(button, content);
  const isLabelVisible = showsLabel || !Object.hasOwn(ICON_PATHS, icon);
  button.replaceChildren(...(isLabelVisible ? [createElement("span", {}, label)] : []));
  setAttributes(button, { title: isLabelVisible ? null : label, "aria-label": isLabelVisible ? null : label });
  if (!Object.hasOwn(ICON_PATHS, icon)) return;
  const fill = FILLED_ICONS.includes(icon) ? "currentColor" : "none";
  const image = createSvgElement("svg", { class: "be-icon", viewBox: "0 0 24 24", "aria-hidden": "true", fill });
  image.append(createSvgElement("path", { d: ICON_PATHS[icon] }));
  button.prepend(image);
}
