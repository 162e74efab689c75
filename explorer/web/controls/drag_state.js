// The slider movements that Python has not answered yet, shared between the sliders and the figures that they move.

export class DragState {
  constructor() {
    /** The unanswered value of each moved slider, the latest last. @type {Map<string, number>} */
    this.values = new Map();
    /** The sliders on the page, so that a figure can drag one. @type {Map<string, import("./slider.js").Slider>} */
    this.sliders = new Map();
    /** The key of the slider that the keyboard is moving, which may move again without warning. */
    this.keyboardKey = "";
    /** @type {Set<() => void>} */
    this.moveListeners = new Set();
    /** @type {Set<(key: string) => void>} */
    this.approachListeners = new Set();
  }

  /** Call `listener` whenever `values` changes. @param {() => void} listener @returns {() => void} unsubscribes */
  subscribe(listener) {
    this.moveListeners.add(listener);
    return () => this.moveListeners.delete(listener);
  }

  /** @param {string} key @param {number} [value] omitted once Python has answered */
  setValue(key, value) {
    const wasMoved = this.values.delete(key);
    if (value !== undefined) this.values.set(key, value);
    else if (!wasMoved) return;
    for (const listener of this.moveListeners) listener();
  }

  /**
   * Tell the figures when the slider `key` is about to be moved through `node`, so that they fetch its frames.
   * @param {HTMLElement} node @param {string} key
   */
  watchApproach(node, key) {
    for (const type of ["pointerenter", "pointerdown", "focus", "keydown"]) {
      node.addEventListener(type, () => {
        if (type === "keydown") this.keyboardKey = key;
        else if (type === "pointerdown") this.keyboardKey = "";
        for (const listener of this.approachListeners) listener(key);
      });
    }
    node.addEventListener("blur", () => {
      this.keyboardKey = "";
    });
  }
}
