// A text box of one or more lines, which may be a code editor or a field outside the link.

import { createElement, setAttributes, setChildCount, setText } from "../dom.js";
import { ControlFrame, TextBinding } from "./field.js";

const CODE_DEBOUNCE_MS = 700;
const MAX_EDITOR_ROWS = 24;

/** A field keeps the user's text until Python's text changes, and sends no edit of its own. */
class FieldBinding {
  /** @param {RenderContext} context @param {HTMLInputElement | HTMLTextAreaElement} input @param {string} key */
  constructor(context, input, key) {
    this.context = context;
    this.input = input;
    this.key = key;
    this.text = "";
    /** The text that the last edit carried. Anything else in the input is newer than any answer. */
    this.sentText = "";
    context.fields.add(this);
  }

  readText() {
    this.sentText = this.input.value;
    return this.sentText;
  }

  commit() {}

  discard() {
    this.context.fields.delete(this);
  }

  /** @param {string} text */
  update(text) {
    if (text !== this.text && this.input.value === this.sentText && text !== this.sentText) {
      this.input.value = this.sentText = text;
    }
    this.text = text;
  }
}

/**
 * Once `update` has changed the height of the results above `input`, as on a phone, scroll `input` back to where it
 * was, unless the user has scrolled meanwhile.
 * @param {HTMLElement} input @param {unknown} update
 */
async function keepInPlace(input, update) {
  const [startTop, startScroll] = [input.getBoundingClientRect().top, scrollY];
  // `scrollY` cannot tell the user's scrolling from the browser's own scroll anchoring.
  const userScroll = new AbortController();
  for (const type of ["wheel", "touchmove"])
    addEventListener(type, () => userScroll.abort(), { passive: true, signal: userScroll.signal });
  await update;
  const shift = input.getBoundingClientRect().top - startTop;
  const hasMoved = Math.abs(shift + scrollY - startScroll) > 1;
  if (hasMoved && input === document.activeElement && !userScroll.signal.aborted)
    scrollBy({ top: shift, behavior: "instant" });
  userScroll.abort();
}

/** Return the line numbers beside a code editor, and the function that redraws them. @param {HTMLTextAreaElement} input */
function createGutter(input) {
  const node = createElement("div", { class: "be-gutter", "aria-hidden": "true" });
  input.onscroll = () => node.scrollTo(0, input.scrollTop);
  /** @param {ElementSpec} spec */
  const update = ({ line_count, error_line }) => {
    const lineCount = input.value.split("\n").length;
    input.rows = Math.max(Math.min(lineCount + 1, MAX_EDITOR_ROWS), line_count);
    setChildCount(node, lineCount, (index) => createElement("div", {}, String(index + 1)));
    for (const [index, line] of [...node.children].entries()) line.classList.toggle("error", index + 1 === error_line);
  };
  return { node, update };
}

/** Return buttons that insert their text at the cursor. @param {HTMLInputElement | HTMLTextAreaElement} input */
function createInsertionBar(input) {
  const node = createElement("div", { class: "be-insertions" });
  function createButton() {
    const button = createElement("button", { type: "button", class: "be-button kind-secondary" });
    // The input keeps the focus, so that half a line is not sent.
    button.onmousedown = (event) => event.preventDefault();
    button.onclick = () => {
      const text = button.textContent ?? "";
      input.focus();
      // Unlike setRangeText, this command can be undone.
      if (document.execCommand("insertText", false, text)) return;
      input.setRangeText(text, input.selectionStart ?? 0, input.selectionEnd ?? 0, "end");
      input.dispatchEvent(new Event("input"));
    };
    return button;
  }
  /** @param {string[]} texts @param {string} labelTemplate */
  function update(texts, labelTemplate) {
    node.hidden = texts.length === 0;
    setChildCount(node, texts.length, createButton);
    for (const [index, text] of texts.entries()) {
      setText(node.children[index], text);
      setAttributes(node.children[index], { title: labelTemplate.replace("{text}", () => text) });
    }
  }
  return { node, update };
}

/** @param {RenderContext} context @param {ControlSpec} spec @returns {Component} */
export function createTextBox(context, spec) {
  const frame = new ControlFrame("be-textbox");
  const attributes = {
    id: frame.inputId,
    name: spec.key,
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
  };
  const input =
    spec.is_code || spec.line_count > 1
      ? createElement("textarea", { ...attributes, wrap: spec.is_code ? "off" : "soft" })
      : createElement("input", { ...attributes, type: "text" });
  const gutter = spec.is_code ? createGutter(/** @type {HTMLTextAreaElement} */ (input)) : undefined;
  const insertionBar = createInsertionBar(input);
  const binding = spec.is_field
    ? new FieldBinding(context, input, spec.key)
    : new TextBinding(context, input, spec.key, () => gutter?.update(spec));
  let cancelCommit = () => {};
  // All typing between a focus and a blur is one entry in the history.
  let hasHistoryEntry = false;
  input.onblur = () => {
    hasHistoryEntry = false;
  };
  frame.node.append(gutter ? createElement("div", { class: "be-editor" }, gutter.node, input) : input);

  input.oninput = () => {
    if (!gutter) return;
    gutter.update(spec);
    cancelCommit();
    // An empty key means its default, which would refill an editor that was cleared in order to write in it.
    if (!input.value.trim()) return;
    cancelCommit = context.schedule(() => {
      keepInPlace(input, binding.commit({ replacesHistory: hasHistoryEntry }));
      hasHistoryEntry = true;
    }, CODE_DEBOUNCE_MS);
  };
  frame.node.onkeydown = (event) => {
    const isSubmit = input instanceof HTMLInputElement || event.ctrlKey || event.metaKey;
    if (event.key !== "Enter" || event.isComposing || event.repeat || event.target !== input) return;
    if (isSubmit && spec.submit_action) context.sendEdit({ action: spec.submit_action });
  };
  return {
    node: frame.node,
    update(next) {
      spec = next;
      frame.update(spec, input);
      // Only a field has a maxlength, which cuts pasted text silently. Python refuses other long text with a message.
      setAttributes(input, {
        placeholder: spec.placeholder || null,
        maxlength: spec.is_field ? spec.max_length : null,
      });
      if (!gutter && input instanceof HTMLTextAreaElement) input.rows = spec.line_count;
      binding.update(spec.text);
      gutter?.update(spec);
      insertionBar.update(spec.insertions, context.labels.insert);
      if (spec.insertions.length > 0 && frame.node.lastChild !== insertionBar.node)
        frame.node.append(insertionBar.node);
    },
    dispose() {
      cancelCommit();
      binding.discard();
    },
  };
}
