// Elements that hold other elements: groups, tabs, folds, dialogs and links.

import { createElement, createId, setAttributes, setChildCount, setText } from "../dom.js";
import { setButtonIcon } from "../icons.js";
import { ChildList } from "../tree.js";

/** Whether a click should open a link in this tab. @param {MouseEvent} event */
export const isPlainClick = (event) =>
  event.button === 0 && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);

/** Return the first error of a control in `spec`, or "". @param {ElementSpec} spec @returns {string} */
const findError = (spec) => spec.error || spec.children?.map(findError).find(Boolean) || "";

/** @param {RenderContext} context @param {ElementSpec} spec @returns {Component} */
export function createGroup(context, { layout }) {
  const node = createElement("div", { class: `be-group layout-${layout}` });
  const list = new ChildList(node, context);
  return {
    node,
    /** @param {ContainerSpec} spec */
    update({ children, widths }) {
      if (layout === "columns") {
        const tracks = children.map((_, index) => `minmax(0, ${widths[index] ?? 1}fr)`);
        node.style.setProperty("--columns", tracks.join(" "));
      }
      list.update(children);
    },
    dispose: () => list.dispose(),
  };
}

/** @param {RenderContext} context @returns {Component} */
export function createTabs(context) {
  const panelId = createId();
  const bar = createElement("div", { class: "be-tab-bar", role: "tablist" });
  const panel = createElement("div", { class: "be-tab-panel", role: "tabpanel", id: panelId });
  const list = new ChildList(panel, context);
  let selectedIndex = 0;
  let shownError = "";

  /** @param {number} index */
  function selectTab(index) {
    selectedIndex = index;
    for (const [position, tab] of [...bar.children].entries()) {
      const isSelected = position === index;
      setAttributes(tab, { "aria-selected": String(isSelected), tabindex: isSelected ? 0 : -1 });
      panel.children[position]?.toggleAttribute("hidden", !isSelected);
    }
    setAttributes(panel, { "aria-labelledby": `${panelId}-${index}` });
  }

  /** @param {number} index */
  function createTab(index) {
    const attributes = { type: "button", role: "tab", id: `${panelId}-${index}`, "aria-controls": panelId };
    return Object.assign(createElement("button", attributes), { onclick: () => selectTab(index) });
  }

  bar.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    selectTab((selectedIndex + step + bar.children.length) % bar.children.length);
    /** @type {HTMLElement} */ (bar.children[selectedIndex]).focus();
  };
  return {
    node: createElement("div", { class: "be-group layout-tabs" }, bar, panel),
    /** @param {ContainerSpec} spec */
    update(spec) {
      setChildCount(bar, spec.children.length, createTab);
      for (const [index, tab] of [...bar.children].entries()) setText(tab, spec.titles[index] ?? "");
      list.update(spec.children);
      const error = findError(spec);
      const hasNewError = error && error !== shownError;
      selectTab(hasNewError ? spec.children.findIndex(findError) : Math.min(selectedIndex, spec.children.length - 1));
      shownError = error;
    },
    dispose: () => list.dispose(),
  };
}

/** A fold opens by itself to show a new error. @param {RenderContext} context @returns {Component} */
export function createFold(context) {
  const summary = createElement("summary");
  const content = createElement("div", { class: "be-fold-content" });
  const node = createElement("details", { class: "be-fold" }, summary, content);
  const list = new ChildList(content, context);
  /** @type {ContainerSpec | undefined} */
  let shown;
  let isLoading = false;

  async function recordState() {
    if (!shown || !node.isConnected) return;
    if (node.open !== shown.is_open || context.folds.has(shown.name)) context.folds.set(shown.name, node.open);
    if (!node.open || shown.is_loaded || isLoading) return;
    isLoading = true;
    context.commitPending();
    await context.trackTask(context.transport.refresh());
    isLoading = false;
  }

  node.ontoggle = recordState;
  // The toggle event is asynchronous. This keeps the page busy from the click on.
  summary.onclick = () => context.schedule(recordState, 0);
  return {
    node,
    /** @param {ContainerSpec} spec */
    update(spec) {
      const error = findError(spec);
      if (!shown) node.open = (spec.name ? context.folds.get(spec.name) : undefined) ?? spec.is_open;
      // An answer that closes the fold must not take a control from under the user.
      else if (spec.is_open !== shown.is_open) node.open = spec.is_open || content.matches(":focus-within, :hover");
      if (error && error !== (shown && findError(shown))) node.open = true;
      shown = spec;
      setText(summary, spec.title);
      list.update(spec.children);
      recordState();
    },
    dispose: () => list.dispose(),
  };
}

/** @param {RenderContext} context @param {ElementSpec} spec @returns {Component} */
export function createDialog(context, { is_modal }) {
  const title = createElement("h2", { id: createId() });
  const closeButton = createElement("button", { type: "button", class: "be-button kind-icon be-close" });
  const content = createElement("div", { class: "be-dialog-content" });
  const attributes = { class: is_modal ? "be-dialog" : "be-dialog side", "aria-labelledby": title.id };
  const node = createElement(
    "dialog",
    attributes,
    createElement("div", { class: "be-dialog-title" }, title, closeButton),
  );
  node.append(content);
  const list = new ChildList(content, context);
  const opener = document.activeElement;
  let closeAction = "";

  /** @param {Event} event */
  function requestClose(event) {
    event.preventDefault();
    context.sendEdit({ action: closeAction });
  }

  closeButton.onclick = node.oncancel = requestClose;
  return {
    node,
    /** @param {ContainerSpec} spec */
    update(spec) {
      closeAction = spec.close_action;
      setText(title, spec.title);
      setButtonIcon(closeButton, "close", context.labels.close);
      if (!is_modal) node.open = true;
      else if (!node.open) node.showModal();
      list.update(spec.children);
    },
    dispose() {
      const hasFocus = node.contains(document.activeElement);
      list.dispose();
      node.close();
      if (hasFocus && opener instanceof HTMLElement) opener.focus({ preventScroll: true });
    },
  };
}

/** @param {RenderContext} context @returns {Component} */
export function createLink(context) {
  const label = createElement("span", { class: "be-link-label" });
  const content = createElement("div", { class: "be-link-content" });
  const node = createElement("a", { class: "be-link" }, label, content);
  const list = new ChildList(content, context);
  return {
    node,
    /** @param {ContainerSpec} spec */
    update({ label: text, page, keys, children, is_current }) {
      setAttributes(node, { href: context.transport.getHref(page, keys), "aria-current": is_current ? "page" : null });
      setText(label, text);
      node.classList.toggle("is-card", children.length > 0);
      node.onclick = (event) => {
        if (!isPlainClick(event)) return;
        event.preventDefault();
        context.navigate(page, keys);
      };
      list.update(children);
    },
    dispose: () => list.dispose(),
  };
}
