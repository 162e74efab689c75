// Elements that only show something: text, notes, tables, code and images.

import { createElement, replaceClasses, setAttributes, setText } from "../dom.js";
import { setButtonIcon } from "../icons.js";

const COPIED_DURATION_MS = 1500;
/** @type {Record<string, "h1" | "h2">} */
const HEADING_TAGS = { title: "h1", heading: "h2" };

/** @param {RenderContext} _context @param {ElementSpec} spec @returns {Component} */
export function createText(_context, { kind }) {
  const node = createElement(HEADING_TAGS[kind] ?? "p", { class: `be-text kind-${kind}` });
  return {
    node,
    isStatic: true,
    update({ text, role }) {
      replaceClasses(node, "role", role === "plain" ? "" : `has-role role-${role}`);
      setText(node, text);
    },
  };
}

/** @returns {Component} */
export function createNote() {
  const node = createElement("p", { class: "be-note" });
  return {
    node,
    isStatic: true,
    update({ text, role, lead }) {
      replaceClasses(node, "role", `role-${role}`);
      setAttributes(node, { role: role === "rejected" && !lead ? "alert" : null });
      node.replaceChildren(...(lead ? [createElement("strong", {}, lead), " "] : []), text);
    },
  };
}

/** @returns {Component} */
export function createDataTable() {
  // It may scroll, so the keyboard must reach it.
  const node = createElement("div", { class: "be-table", tabindex: "0" });
  return {
    node,
    isStatic: true,
    /** @param {{header: string[], rows: string[][], best: number[][], row_styles: string[]}} spec */
    update({ header, rows, best, row_styles }) {
      const starred = new Set(best.map(String));
      const hasRowNames = row_styles.length === 0;
      /** @param {string} text @param {number} row @param {number} column */
      const createCell = (text, row, column) => {
        if (hasRowNames && column === 0) return createElement("th", { scope: "row" }, text);
        const isBest = starred.has(`${row},${column - 1}`);
        return isBest ? createElement("td", { class: "best" }, `★ ${text}`) : createElement("td", {}, text);
      };
      const titles = header.map((text) => (text ? createElement("th", { scope: "col" }, text) : createElement("td")));
      const body = createElement("tbody");
      for (const [row, texts] of rows.entries()) {
        const cells = texts.map((text, column) => createCell(text, row, column));
        body.append(createElement("tr", { class: row_styles[row] || null }, ...cells));
      }
      const head = header.some(Boolean) ? [createElement("thead", {}, createElement("tr", {}, ...titles))] : [];
      node.classList.toggle("be-sheet", !hasRowNames);
      node.replaceChildren(createElement("table", {}, ...head, body));
    },
  };
}

/** The clipboard API is absent on plain HTTP, as in a classroom's network. @param {HTMLElement} node */
async function copyText(node) {
  try {
    await navigator.clipboard.writeText(node.textContent ?? "");
  } catch {
    getSelection()?.selectAllChildren(node);
    document.execCommand("copy");
  }
}

/** @param {RenderContext} context @returns {Component} */
export function createCode(context) {
  const code = createElement("code");
  const button = createElement("button", { type: "button", class: "be-button kind-icon no-print" });
  const showCopyLabel = () => setButtonIcon(button, "copy", context.labels.copy);
  let shownHtml = "";
  button.onclick = async () => {
    await copyText(code);
    setButtonIcon(button, "check", context.labels.copied);
    setTimeout(showCopyLabel, COPIED_DURATION_MS);
  };
  return {
    node: createElement("div", { class: "be-source" }, button, createElement("pre", { tabindex: "0" }, code)),
    update({ html }) {
      showCopyLabel();
      if (html !== shownHtml) code.innerHTML = shownHtml = html;
    },
  };
}

/** @param {RenderContext} context @returns {Component} */
export function createImage({ transport }) {
  const node = createElement("img", { class: "be-image" });
  return {
    node,
    isStatic: true,
    update({ source, description }) {
      setAttributes(node, {
        src: source.startsWith("data:") ? source : transport.getAssetUrl(source),
        alt: description,
      });
    },
  };
}
