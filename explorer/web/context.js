// The state that the components of one renderer share, and the single path by which they send edits.

import { DragState } from "./controls/drag_state.js";
import { setAttributes } from "./dom.js";

export class RenderContext {
  /** @param {HTMLElement} root @param {RendererTransport} transport @param {(spec: ElementSpec, context: RenderContext) => Component} createComponent */
  constructor(root, transport, createComponent) {
    this.root = root;
    this.transport = transport;
    this.createComponent = createComponent;
    this.dragState = new DragState();
    /** @type {Record<string, string>} */
    this.labels = {};
    /** Whether the user has opened or closed each named fold. @type {Map<string, boolean>} */
    this.folds = new Map();
    /** The inputs whose text is sent with every edit, and on no edit of their own. @type {Set<{key: string, readText(): string}>} */
    this.fields = new Set();
    /** The keys that press each button. @type {Map<HTMLButtonElement, string[]>} */
    this.shortcuts = new Map();
    /** In the order in which they were first changed. @type {Set<PendingInput>} */
    this.pendingInputs = new Set();
    /** Whether a pointer is down on something that a click activates. */
    this.isPressing = false;
    /** The inputs that lost the focus during that press, and are committed after it. @type {PendingInput[]} */
    this.blurredInputs = [];
    this.taskCount = 0;
    /** Shows a frame's formula in the element named "live-formula", or its own if given none. @type {((html?: string) => void) | undefined} */
    this.showLiveFormula = undefined;
  }

  /** Set data-busy on the root until `promise` settles. The result never rejects. @param {unknown} promise */
  async trackTask(promise) {
    this.taskCount++;
    this.showBusy();
    try {
      await promise;
    } catch (error) {
      console.warn(error);
    } finally {
      this.taskCount--;
      this.showBusy();
    }
  }

  showBusy() {
    setAttributes(this.root, { "data-busy": String(this.taskCount > 0) });
  }

  /** Call `callback` after `delay` milliseconds, as a tracked task. @param {() => void} callback @param {number} delay @returns {() => void} cancels it */
  schedule(callback, delay) {
    const { promise, resolve } = Promise.withResolvers();
    const timer = setTimeout(() => resolve(callback()), delay);
    this.trackTask(promise);
    return () => resolve(clearTimeout(timer));
  }

  /** Send every input that has not been sent, each as its own edit. */
  commitPending() {
    const inputs = [...this.pendingInputs];
    this.pendingInputs.clear();
    return Promise.all(inputs.map((input) => input.commit()));
  }

  /** Send pending input, then `edit`. Resolves after the answer is drawn. @param {Partial<Edit>} edit @param {EditOptions} [options] */
  sendEdit(edit, options) {
    this.commitPending();
    const fields = Object.fromEntries([...this.fields].map((field) => [field.key, field.readText()]));
    const defaults = { changes: {}, action: "", is_drag: false, file_id: "" };
    return this.trackTask(this.transport.sendEdit({ ...defaults, ...edit, fields }, options));
  }

  /** @param {string} page @param {Keys | null} keys */
  navigate(page, keys) {
    this.commitPending();
    return this.trackTask(this.transport.navigate(page, keys));
  }
}
