// Keeps the children of one DOM node in step with a list of element specs.

import { replaceClasses, setAttributes } from "./dom.js";

/** @param {any} first @param {any} second @returns {boolean} */
function isDeepEqual(first, second) {
  if (first === second) return true;
  if (!(first instanceof Object && second instanceof Object) || ArrayBuffer.isView(first)) return false;
  const keys = Object.keys(first);
  return keys.length === Object.keys(second).length && keys.every((key) => isDeepEqual(first[key], second[key]));
}

/** Return the name or key of an element, or else of its first descendant that has one. @param {ElementSpec} spec @returns {string} */
function findLabel(spec) {
  if (spec.name || spec.key) return `${spec.name}/${spec.key ?? ""}`;
  if (spec.type === "Plot" || spec.type === "Player") return spec.type;
  for (const child of spec.children ?? []) {
    const label = findLabel(child);
    if (label) return label;
  }
  return "";
}

/** Specs with the same identity share a component. It includes the fields that decide the DOM structure. @param {ElementSpec} spec */
function getIdentity(spec) {
  const kind = spec.type === "Text" ? spec.kind : "";
  const structure = [kind, spec.layout, spec.is_code, spec.is_field, spec.line_count > 1, spec.is_modal];
  return `${spec.type}:${structure.join()}:${findLabel(spec)}`;
}

export class ChildList {
  /** @param {HTMLElement} parent which holds no other children @param {RenderContext} context */
  constructor(parent, context) {
    this.parent = parent;
    this.context = context;
    /** @type {Map<string, {component: Component, spec?: ElementSpec}>} */
    this.entries = new Map();
  }

  /** Nodes that remain keep their position in the DOM, and so their focus and pointer capture. @param {ElementSpec[]} specs */
  update(specs) {
    const previous = this.entries;
    this.entries = new Map();
    /** @type {Map<string, number>} */
    const counts = new Map();
    const entries = specs.map((spec) => {
      const identity = getIdentity(spec);
      counts.set(identity, (counts.get(identity) ?? 0) + 1);
      const id = `${identity}#${counts.get(identity)}`;
      const entry = previous.get(id) ?? { component: this.context.createComponent(spec, this.context) };
      previous.delete(id);
      this.entries.set(id, entry);
      return entry;
    });
    for (const { component } of previous.values()) removeComponent(component);
    let cursor = this.parent.firstChild;
    for (const { component } of entries) {
      if (component.node === cursor) cursor = cursor.nextSibling;
      else this.parent.insertBefore(component.node, cursor);
    }
    for (const [index, entry] of entries.entries()) {
      const [{ component }, spec] = [entry, specs[index]];
      if (component.isStatic && isDeepEqual(entry.spec, spec)) continue;
      entry.spec = spec;
      replaceClasses(component.node, "style", spec.style);
      setAttributes(component.node, { "data-name": spec.name || null });
      try {
        component.update(spec);
      } catch (error) {
        // One element that fails must not leave the rest of the page undrawn.
        reportError(error);
      }
    }
  }

  dispose() {
    for (const { component } of this.entries.values()) removeComponent(component);
    this.entries.clear();
  }
}

/** @param {Component} component */
function removeComponent(component) {
  component.dispose?.();
  component.node.remove();
}
