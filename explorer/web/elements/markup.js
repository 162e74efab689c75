// Markdown and formulas, which Python has converted to HTML and MathML.

import { loadMathFont } from "../assets.js";
import { createElement } from "../dom.js";
import { isPlainClick } from "./containers.js";

const MIN_FORMULA_SCALE = 0.55;

/** Shrink each part of a formula that is wider than its line, as it cannot wrap. @param {HTMLElement} node */
function fitFormulas(node) {
  const parts = [...node.querySelectorAll("math")];
  for (const part of parts) part.style.fontSize = "";
  const scales = parts.map((part) => {
    const line = part.closest(".be-formula, p, li") ?? node;
    return (line.clientWidth - 4) / part.getBoundingClientRect().width;
  });
  for (const [index, scale] of scales.entries()) {
    if (scale > 0 && scale < 1) parts[index].style.fontSize = `${Math.max(scale, MIN_FORMULA_SCALE) * 98}%`;
  }
}

/** @param {RenderContext} context @param {HTMLElement} node @returns {Component} */
function createHtmlComponent(context, node) {
  let fittedWidth = 0;
  const observer = new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width === fittedWidth) return;
    fittedWidth = contentRect.width;
    // In the next frame, because it may resize the observed node.
    requestAnimationFrame(() => fitFormulas(node));
  });
  return {
    node,
    isStatic: true,
    update({ html }) {
      node.innerHTML = html;
      for (const link of node.querySelectorAll("a[href^='http']")) {
        Object.assign(link, { target: "_blank", rel: "noreferrer" });
      }
      if (!html.includes("<math")) return;
      observer.observe(node);
      loadMathFont(context.transport).then(() => fitFormulas(node));
    },
    dispose: () => observer.disconnect(),
  };
}

/** The formula named "live-formula" follows the frames of a figure. @param {RenderContext} context @param {ElementSpec} spec @returns {Component} */
export function createFormula(context, { name }) {
  const component = createHtmlComponent(context, createElement("div", { class: "be-formula" }));
  if (name !== "live-formula") return component;
  /** @type {{own?: string, frame?: string, shown?: string}} */
  const html = {};
  /** @param {string} [frameHtml] */
  function showFormula(frameHtml) {
    html.frame = frameHtml;
    if ((html.frame ?? html.own) === html.shown) return;
    html.shown = html.frame ?? html.own;
    component.update({ html: html.shown });
  }
  context.showLiveFormula = showFormula;
  return {
    ...component,
    update(spec) {
      html.own = spec.html;
      showFormula(html.frame);
    },
    dispose() {
      if (context.showLiveFormula === showFormula) context.showLiveFormula = undefined;
      component.dispose?.();
    },
  };
}

/** A relative link opens its page in the app, and a tag with data-action sends that action. @param {RenderContext} context */
export function createMarkdown(context) {
  const node = createElement("div", { class: "be-markdown" });
  node.onclick = (event) => {
    const target = /** @type {Element} */ (event.target).closest("[data-action], a[href]");
    const action = target?.getAttribute("data-action");
    const address = /^(?:\.?\/)?([\w-]*)(?:\?([^#]*))?$/.exec(target?.getAttribute("href") ?? "#");
    if (action) context.sendEdit({ action });
    else if (address && isPlainClick(event)) {
      const [, page, query] = address;
      context.navigate(page, query ? Object.fromEntries(new URLSearchParams(query)) : null);
    } else return;
    event.preventDefault();
  };
  return createHtmlComponent(context, node);
}
