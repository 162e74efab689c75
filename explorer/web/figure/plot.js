// A live figure with its sentence. During a drag it shows the frame that Python drew for the slider's stop.

import { createElement, setAttributes } from "../dom.js";
import { findNearestIndex, getMark, getMarks, getTextParts, unpack } from "../unpack.js";
import { FrameCache } from "./frame_cache.js";
import { SketchPad } from "./sketch.js";
import { Stage } from "./stage.js";

const TRAIL_LENGTH = 12;

/** @typedef {{content: Uint8Array, header: FigureHeader, cache: FrameCache}} Version */

/** Return fading copies of the marks with trails, at the frames before `frame`. @param {FigureHeader} header @param {Sweep} sweep @param {number} frame @returns {Mark[]} */
function getTrailMarks(header, sweep, frame) {
  const ages = Array.from({ length: Math.min(frame, TRAIL_LENGTH) }, (_, index) => index + 1);
  return header.marks.flatMap((mark, index) =>
    mark.trails
      ? ages.map((age) => ({ ...getMark(header, index, sweep, frame - age), style: "thin", opacity: 0.6 * 0.8 ** age }))
      : [],
  );
}

/** Return the key of the slider whose earlier frames are drawn as trails, or "". @param {Version} version @param {string | undefined} movedKey */
function findTrailKey({ header, cache }, movedKey) {
  if (!header.marks.some((mark) => mark.trails)) return "";
  const { sliders } = cache.context.dragState;
  if (movedKey === undefined) return cache.source.play_key;
  return sliders.get(movedKey)?.spec.plays ? movedKey : "";
}

export class Plot {
  /** @param {RenderContext} context */
  constructor(context) {
    this.context = context;
    /** The version on screen. It lags behind `latest` while the frames that the latter needs are loading. @type {Version | undefined} */
    this.shown = undefined;
    /** @type {Version | undefined} */
    this.latest = undefined;
    this.showsFormula = false;
    this.sentence = createElement("p", { class: "be-reading" });
    this.stage = new Stage(context, {
      onResize: () => this.layOut(),
      onPick: (key, point) => context.sendEdit({ changes: { [key]: point } }),
    });
    this.sketchPad = new SketchPad(context, () => this.draw());
    this.stage.node.append(this.sketchPad.node);
    const caption = createElement("div", { class: "be-caption" }, this.sentence, this.stage.toolbar);
    this.node = createElement("div", { class: "be-plot" }, this.stage.node, caption);
    this.unsubscribe = context.dragState.subscribe(() => this.draw());
  }

  /** Return the slider values to show: those of the latest answer, then the unanswered ones. */
  getSliderValues() {
    const { values } = this.context.dragState;
    if (this.shown === this.latest) return values;
    const answered = this.latest?.cache.source.values ?? {};
    const keys = Object.keys(answered).filter((key) => this.shown?.cache.sweeps.get(key) && !values.has(key));
    return new Map([...keys.map((key) => /** @type {const} */ ([key, answered[key]])), ...values]);
  }

  draw() {
    if (!this.shown) return;
    const { header, cache } = this.shown;
    const { key, sweep, frame = 0 } = cache.getActiveFrame(this.getSliderValues()) ?? {};
    const trailKey = findTrailKey(this.shown, key);
    const trailSweep = cache.sweeps.get(trailKey);
    const trailFrame = sweep ? frame : findNearestIndex(trailSweep?.stops ?? [], cache.source.values[trailKey]);
    const trails = trailSweep ? getTrailMarks(header, trailSweep, trailFrame) : [];
    this.stage.draw([...trails, ...this.sketchPad.applyStroke(getMarks(header, sweep, frame))]);
    const formula = sweep?.formula ? getTextParts(sweep.formula, frame).join("") : undefined;
    if (formula || this.showsFormula) this.context.showLiveFormula?.(formula);
    this.showsFormula = Boolean(formula);
    const parts = getTextParts(sweep?.sentence ?? header.sentence, frame);
    const text = parts.join("");
    if (this.sentence.textContent !== text) {
      this.sentence.replaceChildren(
        ...parts.map((part, index) => (index % 2 ? createElement("strong", {}, part) : part)),
      );
    }
    const titles = header.panels.flatMap((panel) => [panel.title, panel.x_title, panel.y_title]).filter(Boolean);
    setAttributes(this.stage.node, {
      "aria-label": text || titles.join(", ") || this.context.labels.figure,
      "aria-busy": String(cache.isLoading),
    });
  }

  layOut() {
    if (!this.shown) return;
    this.stage.layOut(this.shown.header);
    this.sketchPad.layOut(this.stage);
    this.draw();
  }

  /**
   * Return the keys whose frames `version` needs before it replaces the picture on screen: those of a slider in
   * mid-drag, of the trails, and of a slider that the keyboard has just moved.
   * @param {Version} version
   */
  listRequiredKeys(version) {
    const { cache } = version;
    const { keyboardKey } = this.context.dragState;
    const [previous, value] = [this.shown?.cache, cache.source.values[keyboardKey]];
    const isStepped =
      previous?.sweeps.get(keyboardKey)?.stops.includes(value) && previous.source.values[keyboardKey] !== value;
    const movedKey = cache.findMovedKey();
    return [movedKey ?? "", findTrailKey(version, movedKey), isStepped ? keyboardKey : ""];
  }

  /** @param {PlotSpec} spec */
  async update({ content, source }) {
    const header = content === this.latest?.content ? this.latest.header : unpack(content);
    this.latest?.cache.dispose();
    const version = { content, header, cache: new FrameCache(this.context, source, () => this.draw()) };
    this.latest = version;
    const requests = this.listRequiredKeys(version).flatMap((key) => version.cache.fetchSweep(key) ?? []);
    if (this.shown && requests.length > 0) await Promise.all(requests);
    if (version.cache.isDisposed) return;
    this.shown = version;
    this.layOut();
  }

  dispose() {
    this.latest?.cache.dispose();
    this.unsubscribe();
    this.stage.dispose();
  }
}
