// Helpers that create DOM nodes and change them only where they differ.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | null>} attributes
 * @param {(Node | string)[]} children
 */
export function createElement(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  setAttributes(node, attributes);
  node.append(...children);
  return node;
}

/** @param {string} tag @param {Record<string, string | number | null>} attributes */
export function createSvgElement(tag, attributes = {}) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  setAttributes(node, attributes);
  return node;
}

/** Null removes an attribute. @param {Element} node @param {Record<string, string | number | null>} attributes */
export function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null) node.removeAttribute(name);
    else if (node.getAttribute(name) !== String(value)) node.setAttribute(name, String(value));
  }
}

/** @param {Node} node @param {string} text */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** @type {WeakMap<Element, Map<string, string[]>>} */
const assignedClasses = new WeakMap();

/**
 * Replace the classes that were last set on `node` under the same `slot`, and keep all others.
 * @param {Element} node @param {string} slot @param {string} classNames separated by spaces
 */
export function replaceClasses(node, slot, classNames) {
  const slots = assignedClasses.get(node) ?? new Map();
  const [previous, next] = [slots.get(slot) ?? [], classNames.split(/\s+/).filter(Boolean)];
  if (previous.join() === next.join()) return;
  node.classList.remove(...previous);
  node.classList.add(...next);
  assignedClasses.set(node, slots.set(slot, next));
}

/** Add or remove trailing children until there are `count`. @param {Element} parent @param {number} count @param {(index: number) => Element} create */
export function setChildCount(parent, count, create) {
  for (let index = parent.childElementCount; index < count; index++) parent.append(create(index));
  for (let index = parent.childElementCount; index > count; index--) parent.lastElementChild?.remove();
}

const ID_PREFIX = `be-${Math.random().toString(36).slice(2, 7)}-`;
let idCount = 0;

/** Return an id that is unique in the document, also if it holds several copies of this module. */
export const createId = () => ID_PREFIX + idCount++;

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.max(Math.min(value, high), low);

export const prefersReducedMotion = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

/**
 * Return the color of the custom property `--<name>` as rgba(), which a canvas and Plotly can take.
 * @param {HTMLElement} node @param {string} name
 */
export function resolveColor(node, name, alpha = 1) {
  const probe = node.appendChild(createElement("span", { style: `color: var(--${name})` }));
  const [red = 0, green = 0, blue = 0] = getComputedStyle(probe).color.match(/[\d.]+/g) ?? [];
  probe.remove();
  return `rgba(${red},${green},${blue},${alpha})`;
}

/** Offer `blob` as a download. @param {Blob} blob @param {string} fileName */
export function saveBlob(blob, fileName) {
  const link = createElement("a", { href: URL.createObjectURL(blob), download: fileName });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
