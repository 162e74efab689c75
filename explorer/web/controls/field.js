// What all controls share: a label, an error message, and the rule for when an answer may overwrite the input.

import { createElement, createId, setAttributes, setText } from "../dom.js";

/** The label and the error message of a control. */
export class ControlFrame {
  /** @param {string} className @param {"div" | "fieldset"} tag a fieldset if the control has several inputs */
  constructor(className, tag = "div") {
    this.inputId = createId();
    this.label = createElement(tag === "fieldset" ? "legend" : "label", { class: "be-label" });
    if (tag === "div") setAttributes(this.label, { for: this.inputId });
    this.error = createElement("p", { class: "be-error", role: "alert", id: createId() });
    /** @type {HTMLElement} */
    this.node = createElement(tag, { class: `be-control ${className}` }, this.label);
  }

  /** @param {ControlSpec} spec @param {Element} input which the error describes */
  update({ key, label, error, hides_label }, input) {
    setAttributes(this.node, { "data-key": key });
    setText(this.label, label);
    this.label.classList.toggle("be-visually-hidden", hides_label);
    setText(this.error, error);
    if (!error) this.error.remove();
    else if (!this.error.isConnected) this.showError();
    setAttributes(input, { "aria-invalid": error ? "true" : null, "aria-describedby": error ? this.error.id : null });
  }

  /** Add the message. If the window's bottom edge cuts it off from its control, scroll just enough to show it. */
  showError() {
    const { top, height } = this.node.getBoundingClientRect();
    this.node.append(this.error);
    const isInView = height > 0 && top > 0 && top < innerHeight;
    // A scroll during a press would move its target from under the pointer.
    if (isInView && !document.querySelector(":active")) this.error.scrollIntoView({ block: "nearest" });
  }
}

/** Sends a control's edits, and shows Python's value only while none is unanswered. */
export class EditSender {
  /** @param {RenderContext} context @param {() => void} showValue writes the latest spec into the input */
  constructor(context, showValue) {
    this.context = context;
    this.showValue = showValue;
    this.unansweredCount = 0;
  }

  /** @param {Partial<Edit>} edit @param {EditOptions} [options] */
  async send(edit, options) {
    this.unansweredCount++;
    await this.context.sendEdit(edit, options);
    this.unansweredCount--;
    this.synchronize();
  }

  synchronize() {
    if (this.unansweredCount === 0) this.showValue();
  }
}

/** Binds a text input to a key. Its text is sent on Enter or blur, and before any other action. */
export class TextBinding {
  /** @param {RenderContext} context @param {HTMLInputElement | HTMLTextAreaElement} input @param {string} key @param {() => void} [onShow] called after an answer changes the text */
  constructor(context, input, key, onShow) {
    this.context = context;
    this.input = input;
    this.key = key;
    this.text = "";
    this.isDirty = false;
    this.sender = new EditSender(context, () => {
      if (this.isDirty || input.value === this.text) return;
      const { selectionStart, selectionEnd } = input;
      const isAllSelected = selectionStart === 0 && selectionEnd === input.value.length;
      input.value = this.text;
      if (input === document.activeElement) {
        input.setSelectionRange(selectionStart, isAllSelected ? this.text.length : selectionEnd);
      }
      onShow?.();
    });
    /** @type {HTMLElement} */
    const node = input;
    node.addEventListener("input", () => this.markDirty());
    node.addEventListener("blur", () => (context.isPressing ? context.blurredInputs.push(this) : this.commit()));
    node.addEventListener("keydown", (event) => {
      const isSubmit = input instanceof HTMLInputElement || event.ctrlKey || event.metaKey;
      if (event.key === "Enter" && isSubmit && !event.isComposing) this.commit();
    });
  }

  markDirty() {
    this.isDirty = true;
    this.context.pendingInputs.add(this);
  }

  /** Return the unsent change, if any, and treat it as sent. @returns {Keys | undefined} */
  takeChanges() {
    const isChanged = this.isDirty && (this.input.value !== this.text || this.sender.unansweredCount > 0);
    this.discard();
    return isChanged ? { [this.key]: this.input.value } : undefined;
  }

  /** @param {EditOptions} [options] */
  commit(options) {
    const changes = this.takeChanges();
    return changes && this.sender.send({ changes }, options);
  }

  /** Forget text that has not been sent. */
  discard() {
    this.isDirty = false;
    this.context.pendingInputs.delete(this);
  }

  /** Show Python's text, unless the user's is newer. @param {string} text */
  update(text) {
    this.text = text;
    this.sender.synchronize();
  }
}
