// Paints a run on two canvases: one accumulates past draws and traces, and the other is repainted at every frame.

import { createElement, resolveColor } from "../dom.js";
import { LanePainter } from "./lane_painter.js";

const WALKER_COLOR_COUNT = 8;

const createContext = () =>
  /** @type {CanvasRenderingContext2D} */ (createElement("canvas", { class: "be-layer" }).getContext("2d"));

/** @param {HTMLElement} node */
const resolvePalette = (node) => ({
  walkers: Array.from({ length: WALKER_COLOR_COUNT }, (_, index) => resolveColor(node, `walker-${index}`)),
  draw: resolveColor(node, "be-text", 0.2),
  bar: resolveColor(node, "be-text", 0.25),
  burnIn: resolveColor(node, "likelihood", 0.8),
  burnInDraw: resolveColor(node, "likelihood", 0.45),
  burnInBand: resolveColor(node, "likelihood", 0.16),
  divergence: resolveColor(node, "rejected"),
  text: resolveColor(node, "be-text"),
  background: resolveColor(node, "be-background"),
});

/** @typedef {ReturnType<typeof resolvePalette>} Palette */

export class ChainRenderer {
  /** @param {import("../figure/stage.js").Stage} stage */
  constructor(stage) {
    this.stage = stage;
    this.historyContext = createContext();
    this.frameContext = createContext();
    /** @type {LanePainter[]} */
    this.painters = [];
    this.paintedStep = 0;
    /** The draw filter that the history was painted with. */
    this.filterState = "";
  }

  /** @param {RunHeader} header @param {Mark[]} marks the figure's, among which is any surface */
  setRun(header, marks) {
    this.painters = header.lanes.map((lane) => {
      const surface = marks.find((mark) => mark.shape === "surface" && mark.panel === lane.map_panel);
      return new LanePainter(lane, this.stage, surface, header.labels.burn_in);
    });
  }

  /** Fit the canvases to the stage, which erases them. @param {number[]} zooms of each lane's map */
  layOut(zooms) {
    const { width, height, pixelRatio, node } = this.stage;
    for (const context of [this.historyContext, this.frameContext]) {
      Object.assign(context.canvas, { width: width * pixelRatio, height: height * pixelRatio });
      context.scale(pixelRatio, pixelRatio);
    }
    const palette = resolvePalette(node);
    for (const [index, painter] of this.painters.entries()) painter.setAppearance(palette, zooms[index]);
    this.filterState = "";
  }

  /** @param {number} position the steps taken, with a fraction while the walkers move @param {DrawFilter} filter */
  paint(position, filter) {
    const { width, height, hidesRevealing } = this.stage;
    const [step, filterState] = [Math.floor(position), JSON.stringify(filter)];
    if (step < this.paintedStep || filterState !== this.filterState) {
      this.historyContext.clearRect(0, 0, width, height);
      for (const painter of this.painters) painter.resetHistory();
      [this.paintedStep, this.filterState] = [0, filterState];
    }
    this.frameContext.clearRect(0, 0, width, height);
    for (const painter of this.painters) {
      if (hidesRevealing && painter.lane.map_panel === null) continue;
      if (step > this.paintedStep) painter.extendHistory(this.historyContext, this.paintedStep, step, filter);
      painter.paintFrame(this.frameContext, position, filter);
    }
    this.paintedStep = step;
  }
}
