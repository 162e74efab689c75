// A file chooser that is also a drop target.

import { createElement, setAttributes } from "../dom.js";
import { setButtonIcon } from "../icons.js";
import { ControlFrame } from "./field.js";

/** @param {RenderContext} context @param {ControlSpec} spec @returns {Component} */
export function createFileInput(context, spec) {
  const frame = new ControlFrame("be-file");
  const input = createElement("input", { type: "file", id: frame.inputId, class: "be-visually-hidden" });
  const dropTarget = createElement("label", { for: frame.inputId, class: "be-drop-target" });
  frame.label.remove();
  frame.node.append(input, dropTarget);
  /** @param {string} error */
  const showError = (error) => frame.update({ ...spec, error }, input);

  /** @param {File | undefined} file */
  async function sendFile(file) {
    if (!file) return;
    if (file.size > spec.max_bytes) return showError(spec.too_large_message);
    try {
      await context.sendEdit({ action: spec.key, file_id: await context.transport.storeFile(file) });
    } catch {
      showError(context.labels.file_unreadable);
    }
  }

  input.onchange = async () => {
    await context.trackTask(sendFile(input.files?.[0]));
    // Choosing the same file again is then a change.
    input.value = "";
  };
  dropTarget.ondragover = (event) => {
    event.preventDefault();
    dropTarget.classList.add("is-active");
  };
  dropTarget.ondragleave = () => dropTarget.classList.remove("is-active");
  dropTarget.ondrop = (event) => {
    event.preventDefault();
    dropTarget.classList.remove("is-active");
    context.trackTask(sendFile(event.dataTransfer?.files[0]));
  };
  return {
    node: frame.node,
    update(next) {
      spec = next;
      setAttributes(input, { name: spec.key });
      setButtonIcon(dropTarget, "upload", spec.label, true);
      showError(spec.error);
    },
  };
}
