// Controls that choose among options: a menu, a radio group, checkboxes and a switch.

import { createElement, setAttributes, setChildCount, setText } from "../dom.js";
import { ControlFrame, EditSender } from "./field.js";

/** Return the id of the option that the control's text names, in any letter case. @param {SelectSpec} spec */
function findChosenId({ options, text }) {
  const ids = options.map(([id]) => id);
  return ids.includes(text) ? text : ids.find((id) => id.toLowerCase() === text.trim().toLowerCase());
}

/** @param {RenderContext} context @returns {Component} */
export function createMenu(context) {
  const frame = new ControlFrame("be-select");
  const select = frame.node.appendChild(createElement("select", { id: frame.inputId }));
  /** @type {SelectSpec} */
  let spec;
  const sender = new EditSender(context, () => {
    const chosenId = findChosenId(spec);
    const options = chosenId === undefined ? [["", context.labels.choose], ...spec.options] : spec.options;
    setChildCount(select, options.length, () => createElement("option"));
    for (const [index, [id, label]] of options.entries()) {
      setAttributes(select.options[index], { value: id, disabled: chosenId === undefined && index === 0 ? "" : null });
      setText(select.options[index], label);
    }
    select.selectedIndex = options.findIndex(([id]) => id === (chosenId ?? ""));
  });
  select.onchange = () => sender.send({ changes: { [spec.key]: select.value } });
  return {
    node: frame.node,
    update(next) {
      spec = next;
      setAttributes(select, { name: spec.key });
      frame.update(spec, select);
      sender.synchronize();
    },
  };
}

/**
 * @param {RenderContext} context @param {"radio" | "checkbox"} type @param {string} className
 * @param {(spec: SelectSpec) => (string | undefined)[]} listChosenIds @returns {Component}
 */
function createInputGroup(context, type, className, listChosenIds) {
  const frame = new ControlFrame(className, "fieldset");
  // A form of its own keeps these radio buttons apart from others of the same name.
  const form = frame.node.appendChild(createElement("form", { class: "be-options" }));
  /** @type {SelectSpec} */
  let spec;
  const sender = new EditSender(context, () => {
    const chosenIds = listChosenIds(spec);
    const createOption = () => createElement("label", {}, createElement("input", { type }), createElement("span"));
    setChildCount(form, spec.options.length, createOption);
    for (const [index, [id, label]] of spec.options.entries()) {
      const [input, text] = form.children[index].children;
      setAttributes(input, { name: spec.key, value: id });
      /** @type {HTMLInputElement} */ (input).checked = chosenIds.includes(id);
      setText(text, label);
    }
  });
  form.onsubmit = (event) => event.preventDefault();
  form.onchange = () => {
    const checked = [...form.querySelectorAll("input")].filter((input) => input.checked);
    sender.send({ changes: { [spec.key]: checked.map((input) => input.value).join() } });
  };
  return {
    node: frame.node,
    update(next) {
      spec = next;
      frame.update(spec, frame.node);
      sender.synchronize();
    },
  };
}

/** @param {RenderContext} context */
export const createRadioGroup = (context) =>
  createInputGroup(context, "radio", "be-select be-segments", (spec) => [findChosenId(spec)]);

/** @param {RenderContext} context */
export const createMultiSelect = (context) =>
  createInputGroup(context, "checkbox", "be-multiselect", (spec) => spec.chosen);

/** @param {RenderContext} context @returns {Component} */
export function createToggle(context) {
  const frame = new ControlFrame("be-toggle");
  const input = createElement("input", { type: "checkbox", role: "switch", id: frame.inputId });
  frame.node.prepend(input);
  /** @type {ControlSpec} */
  let spec;
  const sender = new EditSender(context, () => {
    input.checked = spec.text === "on";
  });
  input.onchange = () => sender.send({ changes: { [spec.key]: input.checked ? "on" : "" } });
  return {
    node: frame.node,
    update(next) {
      spec = next;
      setAttributes(input, { name: spec.key });
      frame.update(spec, input);
      sender.synchronize();
    },
  };
}
