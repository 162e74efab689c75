// The navigation bar: a menu for each group of pages, or one menu of all pages in a narrow window.

import { createElement, setAttributes } from "../dom.js";
import { setButtonIcon } from "../icons.js";
import { ChildList } from "../tree.js";

/** @param {RenderContext} context @param {AbortSignal} signal removes the listeners */
export function createNavigation(context, signal) {
  const toggle = createElement("button", { type: "button", class: "be-button kind-quiet be-menu-toggle" });
  const links = createElement("div", { class: "be-menu" });
  const node = createElement("nav", { class: "be-navigation" }, toggle, links);
  const list = new ChildList(links, context);
  const isExpanded = () => toggle.ariaExpanded === "true";

  /** @param {boolean} expands whether to show all pages @param {Element | null} [except] a menu to leave as it is */
  function setMenus(expands, except) {
    setAttributes(toggle, { "aria-expanded": String(expands) });
    for (const menu of links.querySelectorAll("details")) if (menu !== except) menu.open = expands;
  }

  /** @param {Event} event */
  function closeOtherMenus(event) {
    const target = /** @type {Element} */ (event.target);
    if (event.composedPath().includes(toggle)) return;
    if (!node.contains(target) || (event.type === "click" && target.closest("a"))) setMenus(false);
    else if (!isExpanded()) setMenus(false, target.closest("details"));
  }

  setMenus(false);
  toggle.onclick = () => setMenus(!isExpanded());
  for (const type of ["click", "focusin"]) document.addEventListener(type, closeOtherMenus, { signal });
  node.onkeydown = (event) => {
    const opener = isExpanded() ? toggle : links.querySelector("details[open] > summary");
    if (event.key !== "Escape" || !(opener instanceof HTMLElement)) return;
    event.preventDefault();
    setMenus(false);
    opener.focus();
  };
  return {
    node,
    /** @param {ElementSpec[]} specs */
    update(specs) {
      node.hidden = specs.length === 0;
      setAttributes(node, { "aria-label": context.labels.navigation });
      list.update(specs);
      const currentTitle = links.querySelector("[aria-current]")?.textContent;
      setButtonIcon(toggle, "menu", [context.labels.menu, currentTitle].filter(Boolean).join(" · "), true);
    },
  };
}
