// A table of editable cells.

import { createElement, setAttributes, setChildCount, setText } from "../dom.js";
import { ControlFrame, TextBinding } from "./field.js";

const [MIN_COLUMN_CHARACTERS, MAX_COLUMN_CHARACTERS] = [4, 30];

/** @param {RenderContext} context @param {ControlSpec} spec @returns {Component} */
export function createCellGrid(context, spec) {
  const frame = new ControlFrame("be-grid", "fieldset");
  const [headerRow, body] = [createElement("tr"), createElement("tbody")];
  const table = createElement("table", {}, createElement("thead", {}, headerRow), body);
  frame.node.append(createElement("div", { class: "be-grid-scroller" }, table));
  /** @type {Map<string, TextBinding>} */
  const bindings = new Map();
  /** @param {number} row @param {number} column */
  const getCellKey = (row, column) => `${spec.key}:${row}:${column}`;

  /** Send a block from a spreadsheet as one edit. @param {ClipboardEvent} event @param {number} row @param {number} column */
  function pasteBlock(event, row, column) {
    const text = event.clipboardData?.getData("text/plain").replace(/\r?\n$/, "") ?? "";
    if (!/[\t\n]/.test(text)) return;
    event.preventDefault();
    const lines = text.split(/\r?\n/).slice(0, spec.can_grow ? undefined : spec.rows.length - row);
    const cells = lines.flatMap((line, rowOffset) =>
      line
        .split("\t")
        .slice(0, spec.header.length - column)
        .map((cell, columnOffset) => [getCellKey(row + rowOffset, column + columnOffset), cell]),
    );
    context.sendEdit({ changes: Object.fromEntries(cells) });
  }

  /** @param {number} row @param {number} column */
  function createCell(row, column) {
    const key = getCellKey(row, column);
    const input = createElement("input", { type: "text", name: key, autocomplete: "off", spellcheck: "false" });
    bindings.set(key, new TextBinding(context, input, key));
    input.onpaste = (event) => pasteBlock(event, row, column);
    input.onkeydown = (event) => {
      const step = { ArrowUp: -1, ArrowDown: 1, Enter: 1 }[event.key];
      const next = step && !event.isComposing ? bindings.get(getCellKey(row + step, column))?.input : undefined;
      if (!next) return;
      event.preventDefault();
      next.focus();
      next.select();
    };
    return createElement("td", {}, input);
  }

  /** @param {number} row @param {number[]} widths of the columns, in characters */
  function updateRow(row, widths) {
    const [node, texts] = [body.children[row], spec.rows[row]];
    const rowLabel = texts ? (spec.row_labels[row] ?? String(row + 1)) : context.labels.new_row;
    setChildCount(node, widths.length + 1, (index) =>
      index ? createCell(row, index - 1) : createElement("th", { scope: "row" }),
    );
    setText(node.children[0], texts ? rowLabel : "+");
    for (const [column, size] of widths.entries()) {
      const binding = /** @type {TextBinding} */ (bindings.get(getCellKey(row, column)));
      setAttributes(binding.input, { "aria-label": `${rowLabel}, ${spec.header[column]}`, size });
      binding.update(texts?.[column] ?? "");
    }
  }

  return {
    node: frame.node,
    /** @param {ControlSpec & {header: string[], rows: string[][]}} next */
    update(next) {
      spec = next;
      frame.update(spec, frame.node);
      setChildCount(headerRow, next.header.length + 1, (index) =>
        index ? createElement("th", { scope: "col" }) : createElement("td"),
      );
      const widths = next.header.map((title, column) => {
        setText(headerRow.children[column + 1], title);
        const longest = next.rows.reduce((length, row) => Math.max(length, row[column]?.length ?? 0), 0);
        return Math.min(Math.max(longest, MIN_COLUMN_CHARACTERS), MAX_COLUMN_CHARACTERS);
      });
      setChildCount(body, next.rows.length + (spec.can_grow ? 1 : 0), () => createElement("tr"));
      for (let row = 0; row < body.childElementCount; row++) updateRow(row, widths);
      for (const [key, binding] of bindings) {
        if (body.contains(binding.input)) continue;
        binding.discard();
        bindings.delete(key);
      }
    },
    dispose() {
      for (const binding of bindings.values()) binding.discard();
    },
  };
}
