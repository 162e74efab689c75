// Buttons that send an edit or save a file.

import { createElement, replaceClasses, setAttributes } from "../dom.js";
import { scrollFigureIntoView } from "../figure/peek.js";
import { setButtonIcon } from "../icons.js";

/** The actions that the browser performs itself. @type {Map<string, (context: RenderContext) => unknown>} */
const BROWSER_ACTIONS = new Map([
  ["print", (/** @type {RenderContext} */ context) => context.commitPending().then(() => print())],
  [
    "fullscreen",
    () => (document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen?.()),
  ],
]);

/** @param {RenderContext} context @param {ElementSpec} spec @returns {Component} */
export function createButton(context, spec) {
  const node = createElement("button", { type: "button", class: "be-button" });
  node.onclick = async (event) => {
    const { action, changes } = spec;
    if (action && event.detail === 2 && !node.classList.contains("repeatable")) return;
    const browserAction = BROWSER_ACTIONS.get(action);
    if (browserAction) return void context.trackTask(browserAction(context));
    const isPreset = Boolean(node.closest('[data-name="presets"]'));
    await context.sendEdit({ changes, action });
    if (isPreset) scrollFigureIntoView(context.root);
  };
  return {
    node,
    isStatic: true,
    update(next) {
      spec = next;
      replaceClasses(node, "kind", `kind-${spec.kind}`);
      setButtonIcon(node, spec.icon, spec.label, spec.kind !== "icon");
      setAttributes(node, {
        "data-action": spec.action || null,
        "aria-pressed": spec.is_pressed === null ? null : String(spec.is_pressed),
        "aria-keyshortcuts": spec.shortcuts.map((/** @type {string} */ key) => key.trim() || "Space").join(" ") || null,
      });
      node.disabled = spec.is_disabled;
      context.shortcuts.set(node, spec.shortcuts);
    },
    dispose: () => void context.shortcuts.delete(node),
  };
}

/** @param {RenderContext} context @param {ElementSpec} spec @returns {Component} */
export function createDownload(context, spec) {
  const node = createElement("button", { type: "button", class: "be-button kind-secondary be-download" });
  async function download() {
    // An empty edit carries the fields, which the file may include.
    await (context.fields.size > 0 ? context.sendEdit({}) : context.commitPending());
    await context.transport.download(spec.name || spec.file_name);
  }
  node.onclick = (event) => void (event.detail === 2 || context.trackTask(download()));
  return {
    node,
    isStatic: true,
    update(next) {
      spec = next;
      setButtonIcon(node, "download", spec.label, true);
      node.disabled = spec.is_disabled;
    },
  };
}
