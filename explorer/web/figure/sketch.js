// Lets the pointer redraw the mark styled "sketched".

import { clamp, createElement } from "../dom.js";

const SEND_INTERVAL_MS = 200;
// A height below this fraction of the panel is taken as zero.
const ZERO_THRESHOLD = 0.02;

export class SketchPad {
  /** @param {RenderContext} context @param {() => void} redraw */
  constructor(context, redraw) {
    this.context = context;
    this.redraw = redraw;
    this.node = createElement("div", { class: "be-sketch", hidden: "" });
    /** @type {Panel | undefined} */
    this.panel = undefined;
    /** The mark as Python last sent it. @type {Mark | undefined} */
    this.mark = undefined;
    /** The heights drawn since then, as fractions of the panel. @type {number[] | undefined} */
    this.stroke = undefined;
    /** The last position of a pointer that is down. @type {number[] | undefined} */
    this.pointer = undefined;
    this.sentAt = 0;
    this.hasHistoryEntry = false;
    this.unansweredCount = 0;
    this.node.onpointerdown = (event) => {
      this.hasHistoryEntry = false;
      this.node.setPointerCapture(event.pointerId);
      this.extendStroke(event);
    };
    this.node.onpointermove = (event) => this.pointer && this.extendStroke(event);
    this.node.onlostpointercapture = () => {
      this.pointer = undefined;
      this.sendStroke();
    };
  }

  async sendStroke() {
    const { panel, stroke } = this;
    if (panel && stroke?.some(Boolean)) {
      const heights = stroke.map((fraction) => Number((fraction * panel.y[1]).toPrecision(2)));
      this.sentAt = performance.now();
      this.unansweredCount++;
      const replacesHistory = this.hasHistoryEntry;
      this.hasHistoryEntry = true;
      await this.context.sendEdit(
        { changes: { [panel.sketches]: heights.join() }, is_drag: true },
        { replacesHistory },
      );
      this.unansweredCount--;
    }
    if (this.pointer || this.unansweredCount > 0) return;
    this.stroke = undefined;
    this.redraw();
  }

  /** Set the heights between the last pointer position and this one. @param {PointerEvent} event */
  extendStroke({ offsetX, offsetY }) {
    const position = [offsetX / this.node.clientWidth, 1 - offsetY / this.node.clientHeight];
    const [start, end] = [position, this.pointer ?? position].sort((first, second) => first[0] - second[0]);
    const xs = this.mark?.x ?? [];
    const halfSpacing = (xs[1] - xs[0]) / 2;
    this.stroke = (this.stroke ?? this.mark?.y)?.map((height, index) => {
      if (xs[index] < start[0] - halfSpacing || xs[index] > end[0] + halfSpacing) return height;
      const weight = clamp((xs[index] - start[0]) / (end[0] - start[0]) || 0, 0, 1);
      const fraction = Math.min(start[1] + weight * (end[1] - start[1]), 1);
      return fraction < ZERO_THRESHOLD ? 0 : fraction;
    });
    this.pointer = position;
    this.redraw();
    if (performance.now() - this.sentAt > SEND_INTERVAL_MS && this.unansweredCount === 0) this.sendStroke();
  }

  /** @param {import("./stage.js").Stage} stage */
  layOut(stage) {
    const index = stage.panels.findIndex((panel) => panel.sketches);
    this.panel = stage.panels[index];
    this.node.hidden = index < 0;
    if (index >= 0) stage.coverPanel(this.node, index);
  }

  /** Return `marks` with the unanswered stroke as the heights of the sketched one. @param {Mark[]} marks */
  applyStroke(marks) {
    this.mark = marks.find((mark) => mark.style?.includes("sketched"));
    return marks.map((mark) => (mark === this.mark && this.stroke ? { ...mark, y: this.stroke } : mark));
  }
}
