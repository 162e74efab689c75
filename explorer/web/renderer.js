// Draws the pages that views/serialization.py packs. It reaches its host only through the transport.

import { loadStyles } from "./assets.js";
import { createComponent } from "./components.js";
import { RenderContext } from "./context.js";
import { handleShortcut } from "./controls/shortcuts.js";
import { createElement, replaceClasses } from "./dom.js";
import { createNavigation } from "./elements/navigation.js";
import { createStatusBar } from "./elements/status_bar.js";
import { ChildList } from "./tree.js";
import { unpack } from "./unpack.js";

const REGIONS = /** @type {const} */ (["header", "body", "overlays"]);

/** @param {ElementSpec[]} specs @returns {ElementSpec[]} */
const flattenSpecs = (specs) => specs.flatMap((spec) => [spec, ...flattenSpecs(spec.children ?? [])]);

/**
 * Text whose box loses the focus to a button is sent with the click. An earlier answer could move the button away.
 * @param {RenderContext} context @param {AbortSignal} signal
 */
function trackPresses(context, signal) {
  const startPress = (/** @type {Event} */ { target }) => {
    context.isPressing = Boolean(/** @type {Element} */ (target).closest("button, a, summary, label"));
  };
  const endPress = () => {
    if (!context.isPressing) return;
    context.isPressing = false;
    context.schedule(() => {
      for (const input of context.blurredInputs.splice(0)) input.commit();
    }, 0);
  };
  context.root.addEventListener("pointerdown", startPress, { signal, capture: true });
  for (const type of ["pointerup", "pointercancel"]) addEventListener(type, endPress, { signal });
}

/** @param {HTMLElement} root @param {RendererTransport} transport */
export function createRenderer(root, transport) {
  const context = new RenderContext(root, transport, createComponent);
  const listeners = new AbortController();
  const navigation = createNavigation(context, listeners.signal);
  const statusBar = createStatusBar(context);
  const nodes = {
    header: createElement("div", { class: "be-header" }),
    body: createElement("div", { class: "be-body" }),
    overlays: createElement("div", { class: "be-overlays" }),
  };
  const main = createElement(transport.isInline ? "div" : "main", { class: "be-main", tabindex: "-1" });
  main.append(nodes.header, nodes.body, nodes.overlays);
  const lists = Object.fromEntries(REGIONS.map((region) => [region, new ChildList(nodes[region], context)]));
  /** The blobs of the page on show, and of the one before, which a request in flight may have named. @type {Map<string, Uint8Array>[]} */
  let blobs = [new Map(), new Map()];
  /** @type {PageSpec | undefined} */
  let page;
  /** @type {ElementSpec[]} */
  let specs = [];
  /** @type {string | undefined} */
  let scrollKey;
  let hasStyles = false;

  root.classList.add("be-root");
  root.classList.toggle("be-inline", Boolean(transport.isInline));
  trackPresses(context, listeners.signal);
  const keyTarget = /** @type {HTMLElement} */ (transport.isInline ? root : document);
  keyTarget.addEventListener("keydown", (event) => handleShortcut(context, event), { signal: listeners.signal });
  context.trackTask(
    loadStyles(transport).finally(() => {
      hasStyles = true;
      if (listeners.signal.aborted) return;
      root.append(navigation.node, main, statusBar.node);
      drawPage();
    }),
  );

  /** Give the focus back to a control that was rebuilt. @param {Element | null} focused */
  function restoreFocus(focused) {
    const name = focused?.getAttribute("name");
    if (!name || focused?.isConnected || document.activeElement !== document.body) return;
    const replacement = root.querySelector(`[name="${CSS.escape(name)}"]:not([type=radio]:not(:checked))`);
    if (replacement instanceof HTMLElement) replacement.focus({ preventScroll: true });
  }

  function drawPage() {
    if (!page || !hasStyles) return;
    const isNewPage = scrollKey !== undefined && scrollKey !== page.scroll_key;
    const focused = root.contains(document.activeElement) ? document.activeElement : null;
    scrollKey = page.scroll_key;
    context.labels = page.labels;
    root.lang = page.language;
    replaceClasses(root, "style", page.style);
    if (!transport.isInline) [document.title, document.documentElement.lang] = [page.title, page.language];
    if (isNewPage) {
      lists.body.dispose();
      context.folds.clear();
    }
    navigation.update(page.navigation);
    for (const region of REGIONS) lists[region].update(page[region]);
    if (isNewPage && !transport.isInline) {
      root.scrollIntoView({ behavior: "instant" });
      // A bar that turns the pages keeps the focus.
      if (!nodes.overlays.contains(document.activeElement)) main.focus({ preventScroll: true });
    } else restoreFocus(focused);
    root.dataset.ready = "true";
  }

  return {
    /** Draw a packed page. @param {Uint8Array} bytes */
    update(bytes) {
      const next = /** @type {PageSpec} */ (unpack(bytes));
      const contents = Object.entries(next.blobs).map(([id, packed]) => {
        const content = blobs[0].get(id) ?? blobs[1].get(id) ?? packed?.codes;
        return /** @type {[string, Uint8Array]} */ ([id, content]);
      });
      blobs = [new Map(contents), blobs[0]];
      specs = flattenSpecs(REGIONS.flatMap((region) => next[region]));
      for (const spec of specs) {
        if (spec.blob) spec[spec.type === "Player" ? "run" : "content"] = blobs[0].get(spec.blob);
      }
      page = next;
      drawPage();
    },

    /** Return the JSON for PackOptions. @param {boolean} isDrag whether sliders keep their ranges */
    getOptions(isDrag) {
      const sliders = isDrag ? specs.filter((spec) => spec.type === "Slider") : [];
      return {
        folds: Object.fromEntries(context.folds),
        slider_ranges: Object.fromEntries(sliders.map((spec) => [spec.key, spec.range])),
        known_blobs: [...blobs[0].keys()],
      };
    },

    collectPending: () => context.commitPending(),
    setStatus: statusBar.update,

    dispose() {
      listeners.abort();
      for (const list of Object.values(lists)) list.dispose();
      root.replaceChildren();
    },
  };
}
