// The frames of one figure's sliders. They are fetched when the pointer or the focus reaches a slider.

import { findNearestIndex, unpack } from "../unpack.js";

export class FrameCache {
  /** @param {RenderContext} context @param {FrameSource | null} source @param {() => void} redraw called when frames arrive */
  constructor(context, source, redraw) {
    this.context = context;
    this.source = (context.transport.sendsDuringDrag ? null : source) ?? { plot: "", values: {}, play_key: "" };
    this.redraw = redraw;
    /** Null for a slider without frames. @type {Map<string, Sweep | null>} */
    this.sweeps = new Map();
    /** @type {Map<string, Promise<void>>} */
    this.requests = new Map();
    this.isDisposed = false;
    this.prefetch = (/** @type {string} */ key) => void this.fetchSweep(key);
    context.dragState.approachListeners.add(this.prefetch);
    this.fetchSweep(context.dragState.keyboardKey);
  }

  /** Start loading the frames of the slider `key`, if it moves this figure. @param {string} key */
  fetchSweep(key) {
    if (!this.isDisposed && Object.hasOwn(this.source.values, key) && !this.requests.has(key)) {
      this.requests.set(key, this.context.trackTask(this.loadSweep(key)));
    }
    return this.requests.get(key);
  }

  /** @param {string} key */
  async loadSweep(key) {
    // The transport finishes taking in the page that is being drawn, and its frames are the ones to ask for.
    await undefined;
    // Without frames, the figure changes when the slider is released.
    const bytes = await this.context.transport.fetchFrames(this.source.plot, key).catch(() => null);
    this.sweeps.set(key, bytes?.length ? unpack(bytes) : null);
    if (!this.isDisposed) this.redraw();
  }

  /** Return the key of the last slider in `values` that differs from the figure. @param {Map<string, number>} values */
  findMovedKey(values = this.context.dragState.values) {
    const figureValues = this.source.values;
    return [...values.keys()].findLast(
      (key) => Object.hasOwn(figureValues, key) && values.get(key) !== figureValues[key],
    );
  }

  /** Whether a slider has moved whose frames have not arrived. */
  get isLoading() {
    const key = this.findMovedKey();
    return key !== undefined && !this.sweeps.has(key);
  }

  /** Return the frame for the moved slider, once it has arrived. @param {Map<string, number>} values */
  getActiveFrame(values = this.context.dragState.values) {
    const key = this.findMovedKey(values);
    if (key === undefined) return undefined;
    this.fetchSweep(key);
    const sweep = this.sweeps.get(key);
    return sweep ? { key, sweep, frame: findNearestIndex(sweep.stops, values.get(key) ?? 0) } : undefined;
  }

  /** Stop fetching. The frames that have arrived stay usable. */
  dispose() {
    this.isDisposed = true;
    this.context.dragState.approachListeners.delete(this.prefetch);
  }
}
