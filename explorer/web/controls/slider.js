// A slider over the stops that Python chose, with a box for an exact value and an optional play button.

import { clamp, createElement, setAttributes } from "../dom.js";
import { floatFigureDuringDrag } from "../figure/peek.js";
import { setButtonIcon } from "../icons.js";
import { findNearestIndex } from "../unpack.js";
import { ControlFrame, EditSender, TextBinding } from "./field.js";

// A series of key presses is sent as one edit, after this pause.
const KEY_DEBOUNCE_MS = 200;
const PLAY_DURATION_MS = 9000;
const [MIN_PLAY_INTERVAL_MS, MAX_PLAY_INTERVAL_MS] = [90, 700];

export class Slider {
  /** @param {RenderContext} context @param {SliderSpec} spec */
  constructor(context, spec) {
    this.context = context;
    this.spec = spec;
    /** The stops on screen. They do not change during a drag. */
    this.stops = spec.stops;
    this.isMoved = false;
    this.isPointerDown = false;
    this.playTimer = 0;
    this.cancelCommit = () => {};
    this.frame = new ControlFrame("be-slider");
    this.node = this.frame.node;
    this.range = createElement("input", { type: "range", id: this.frame.inputId, name: spec.key, min: 0, step: 1 });
    const boxAttributes = { type: "text", name: `${spec.key}-exact`, autocomplete: "off", spellcheck: "false" };
    this.box = createElement("input", boxAttributes);
    this.playButton = createElement("button", { type: "button", class: "be-button kind-primary be-play" });
    this.binding = new TextBinding(context, this.box, spec.key);
    this.sender = new EditSender(context, () => this.showAnswer());
    this.node.append(this.range, this.box);
    for (const node of [this.range, this.playButton]) context.dragState.watchApproach(node, spec.key);
    this.addListeners();
  }

  addListeners() {
    const { range, context } = this;
    const releasePointer = () => {
      if (!this.isPointerDown) return;
      this.isPointerDown = false;
      this.scheduleCommit(0);
    };
    range.onpointerdown = () => {
      this.isPointerDown = true;
      this.stopPlaying();
      this.cancelCommit();
      context.commitPending();
      floatFigureDuringDrag(context.root, range);
    };
    range.oninput = () => {
      this.moveToIndex(range.valueAsNumber);
      if (!this.isPointerDown) this.scheduleCommit(KEY_DEBOUNCE_MS);
    };
    // A drag back to its start fires no change event, and a touch may be cancelled while it still moves the thumb.
    range.onchange = range.onpointerup = range.onpointercancel = range.onblur = releasePointer;
    this.playButton.onclick = () => (this.playTimer ? this.commit() : this.startPlaying());
  }

  /** @param {number} delay in milliseconds */
  scheduleCommit(delay) {
    this.cancelCommit();
    this.cancelCommit = this.context.schedule(() => void this.commit(), delay);
  }

  /** @param {number} index */
  moveToIndex(index) {
    this.isMoved = true;
    this.binding.discard();
    this.showIndex(index);
    this.box.value = String(this.stops[index]);
    if (this.context.transport.sendsDuringDrag) {
      this.sender.send({ changes: { [this.spec.key]: this.box.value }, is_drag: true });
      return;
    }
    this.context.pendingInputs.add(this);
    this.context.dragState.setValue(this.spec.key, this.stops[index]);
  }

  /** @param {number} value */
  moveToValue(value) {
    this.moveToIndex(findNearestIndex(this.stops, value));
  }

  /** @param {number} index */
  showIndex(index) {
    setAttributes(this.range, { max: this.stops.length - 1, "aria-valuetext": this.stops[index] ?? "" });
    this.range.value = String(index);
    this.range.style.setProperty("--filled", `${(100 * index) / Math.max(this.stops.length - 1, 1)}%`);
  }

  commit() {
    this.stopPlaying();
    this.cancelCommit();
    this.context.pendingInputs.delete(this);
    const isUnsent = this.isMoved && !this.context.transport.sendsDuringDrag;
    this.isMoved = false;
    if (!isUnsent) return this.sender.synchronize();
    const changes = { [this.spec.key]: String(this.stops[this.range.valueAsNumber]) };
    return this.sender.send({ changes, is_drag: true });
  }

  startPlaying() {
    const lastIndex = this.stops.length - 1;
    this.context.commitPending();
    this.moveToIndex(this.range.valueAsNumber >= lastIndex ? 0 : this.range.valueAsNumber);
    const advance = () =>
      this.range.valueAsNumber < lastIndex ? this.moveToIndex(this.range.valueAsNumber + 1) : this.commit();
    const interval = clamp(PLAY_DURATION_MS / this.stops.length, MIN_PLAY_INTERVAL_MS, MAX_PLAY_INTERVAL_MS);
    this.playTimer = setInterval(advance, interval);
    this.showPlayButton();
  }

  stopPlaying() {
    clearInterval(this.playTimer);
    this.playTimer = 0;
    this.showPlayButton();
  }

  showPlayButton() {
    const icon = this.playTimer ? "pause" : "play";
    if (this.spec.plays) setButtonIcon(this.playButton, icon, this.context.labels[icon], true);
  }

  showAnswer() {
    if (this.isMoved) return;
    this.stops = this.spec.stops;
    this.showIndex(this.spec.index);
    this.binding.update(this.spec.text);
    this.context.dragState.setValue(this.spec.key);
  }

  /** @param {SliderSpec} spec */
  update(spec) {
    this.spec = spec;
    this.context.dragState.sliders.set(spec.key, this);
    this.frame.update(spec, this.box);
    setAttributes(this.box, { "aria-label": this.context.labels.exact_value.replace("{name}", () => spec.label) });
    this.node.classList.toggle("with-play", spec.plays);
    if (!spec.plays) this.playButton.remove();
    else if (!this.playButton.isConnected) this.node.prepend(this.playButton);
    this.showPlayButton();
    this.sender.synchronize();
  }

  dispose() {
    const { dragState, pendingInputs } = this.context;
    this.stopPlaying();
    this.cancelCommit();
    this.binding.discard();
    this.isMoved = false;
    pendingInputs.delete(this);
    if (dragState.sliders.get(this.spec.key) === this) dragState.sliders.delete(this.spec.key);
    dragState.values.delete(this.spec.key);
  }
}
