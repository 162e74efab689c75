// Paints the chains of one lane. Its data are fractions of panels, which Python has computed.

import { clamp } from "../dom.js";
import { decodeFraction } from "../unpack.js";

const MAX_DOT_COUNT = 12000;
const MAX_TRACE_POINT_COUNT = 700;
// The traces take turns in segments of this many points, so that the last one does not cover the others.
const TRACE_SEGMENT_LENGTH = 4;
const TAIL_STEP_COUNT = 6;
const MAX_CHAINS_WITH_TAILS = 16;
const LADDER_STEP_COUNT = 24;
const LADDER_LABEL_WIDTH = 66;

/** @typedef {CanvasRenderingContext2D} Context */

/** Return a fraction of a panel after its range is multiplied by `zoom`. @param {number} fraction @param {number} zoom */
export const zoomFraction = (fraction, zoom) => 0.5 + (fraction - 0.5) / zoom;

/** @param {Context} context @param {Rect} rect @param {() => void} paint */
function paintClipped(context, { left, top, width, height }, paint) {
  context.save();
  context.beginPath();
  context.rect(left, top, width, height);
  context.clip();
  paint();
  context.restore();
}

/** @param {Context} context @param {Pixel[]} pixels */
function strokePolyline(context, pixels) {
  context.beginPath();
  for (const pixel of pixels) context.lineTo(...pixel);
  context.stroke();
}

export class LanePainter {
  /** @param {Lane} lane @param {import("../figure/stage.js").Stage} stage @param {Mark | undefined} surface @param {string} burnInLabel */
  constructor(lane, stage, surface, burnInLabel) {
    this.lane = lane;
    this.stage = stage;
    this.surface = surface;
    this.burnInLabel = burnInLabel;
    this.chainCount = lane.series[0].columns;
    this.series = lane.series.map(({ codes, type }) =>
      type === "float32" ? codes : Float32Array.from(codes, decodeFraction),
    );
    /** Each histogram's counts, with one more bin at each end for the draws outside its range. */
    this.binCounts = lane.histograms.map((histogram) => new Uint32Array(histogram.bin_count + 2));
    this.drawCount = 0;
    this.palette = /** @type {import("./chain_renderer.js").Palette} */ ({});
    this.zoom = 1;
  }

  /** @param {import("./chain_renderer.js").Palette} palette @param {number} zoom */
  setAppearance(palette, zoom) {
    [this.palette, this.zoom] = [palette, zoom];
  }

  /** The last step on the traces' axis. */
  get axisEnd() {
    return this.stage.panels[this.lane.traces[0]?.panel]?.x[1] ?? this.lane.series[0].rows;
  }

  /** @param {number} chain */
  getChainColor(chain) {
    return this.palette.walkers[chain % this.palette.walkers.length];
  }

  /** Return the pixel of a point of the map, on the surface if there is one. @param {number} x @param {number} y @returns {Pixel} */
  getMapPixel(x, y) {
    const panel = this.lane.map_panel ?? 0;
    if (this.surface?.z) {
      const side = this.surface.x.length;
      const [column, row] = [x, y].map((fraction) => clamp(Math.floor(fraction * side), 0, side - 1));
      return this.stage.project(panel, clamp(x, 0, 1), clamp(y, 0, 1), this.surface.z[row * side + column]);
    }
    const { left, top, width, height } = this.stage.rects[panel];
    return [left + zoomFraction(x, this.zoom) * width, top + (1 - zoomFraction(y, this.zoom)) * height];
  }

  /** @param {number} position between two steps while the walker moves @param {number} chain */
  getWalkerPixel(position, chain) {
    const step = Math.floor(position);
    const [start, end] = [step * this.chainCount + chain, Math.ceil(position) * this.chainCount + chain];
    const [x, y] = this.series;
    const weight = position - step;
    return this.getMapPixel(x[start] + weight * (x[end] - x[start]), y[start] + weight * (y[end] - y[start]));
  }

  resetHistory() {
    for (const counts of this.binCounts) counts.fill(0);
    this.drawCount = 0;
  }

  /** Add the steps after `first`, up to `last`. @param {Context} context @param {number} first @param {number} last @param {DrawFilter} filter */
  extendHistory(context, first, last, filter) {
    const { lane, stage } = this;
    this.countDraws(first, last, filter);
    if (lane.map_panel !== null && lane.shows_history && !this.surface) {
      paintClipped(context, stage.rects[lane.map_panel], () => this.paintDots(context, first, last, filter));
    }
    for (const trace of lane.traces) {
      paintClipped(context, stage.rects[trace.panel], () => this.paintTrace(context, first, last, trace));
    }
  }

  /** @param {number} first @param {number} last @param {DrawFilter} filter */
  countDraws(first, last, { burn, thin, drops_rejections }) {
    const { chainCount, lane } = this;
    const moves = drops_rejections ? lane.moves?.flags.codes : undefined;
    for (let step = Math.max(first, burn) + 1; step <= last; step++) {
      if ((step - burn - 1) % thin) continue;
      for (let index = step * chainCount; index < (step + 1) * chainCount; index++) {
        if (moves && !moves[index - chainCount]) continue;
        this.drawCount++;
        for (let histogram = 0; histogram < this.binCounts.length; histogram++) {
          const { series, bin_count } = lane.histograms[histogram];
          this.binCounts[histogram][clamp(Math.floor(this.series[series][index] * bin_count), -1, bin_count) + 1]++;
        }
      }
    }
  }

  /** @param {Context} context @param {number} first @param {number} last @param {DrawFilter} filter */
  paintDots(context, first, last, { burn, thin }) {
    const stride = Math.ceil((this.axisEnd * this.chainCount) / thin / MAX_DOT_COUNT);
    const size = this.axisEnd * this.chainCount < MAX_DOT_COUNT / 10 ? 3 : 2;
    for (let step = first + 1; step <= last; step++) {
      const drawIndex = (step - burn - 1) / thin;
      context.fillStyle = step > burn ? this.palette.draw : this.palette.burnInDraw;
      for (let chain = 0; chain < this.chainCount; chain++) {
        if ((drawIndex + chain) % stride) continue;
        const [x, y] = this.getWalkerPixel(step, chain);
        context.fillRect(x - size / 2, y - size / 2, size, size);
      }
    }
  }

  /** @param {Context} context @param {number} first @param {number} last @param {Trace} trace */
  paintTrace(context, first, last, { series, panel }) {
    const { left, top, width, height } = this.stage.rects[panel];
    const { axisEnd, chainCount } = this;
    const stride = Math.ceil(axisEnd / MAX_TRACE_POINT_COUNT);
    const shownCount = Math.min(chainCount, this.palette.walkers.length);
    const segmentSteps = TRACE_SEGMENT_LENGTH * stride;
    context.lineWidth = axisEnd < 200 ? 1.4 : 0.8;
    context.globalAlpha = 0.8;
    for (let start = first - (first % stride); start + stride <= last; start += segmentSteps) {
      for (let turn = 0; turn < shownCount; turn++) {
        const chain = (turn + Math.floor(start / segmentSteps)) % shownCount;
        context.strokeStyle = this.getChainColor(chain);
        context.beginPath();
        for (let step = start; step <= Math.min(start + segmentSteps, last); step += stride) {
          const fraction = this.series[series][step * chainCount + chain];
          context.lineTo(left + (step / axisEnd) * width, top + (1 - fraction) * height);
        }
        context.stroke();
      }
    }
  }

  /** Paint what changes at every frame. @param {Context} context @param {number} position @param {DrawFilter} filter */
  paintFrame(context, position, { burn }) {
    const { lane, stage } = this;
    for (const { panel } of lane.traces) this.paintBurnIn(context, stage.rects[panel], burn);
    for (const [index, histogram] of lane.histograms.entries()) this.paintBars(context, histogram, index);
    if (lane.map_panel !== null) {
      paintClipped(context, stage.rects[lane.map_panel], () => {
        this.paintDivergences(context, burn, position);
        this.paintReplicas(context, Math.round(position));
        this.paintWalkers(context, position);
      });
    }
    this.paintCurves(context, Math.round(position));
    this.paintLadder(context, Math.round(position));
  }

  /** @param {Context} context @param {Rect} rect @param {number} burn */
  paintBurnIn(context, { left, top, width, height }, burn) {
    const bandWidth = Math.min(burn / this.axisEnd, 1) * width;
    context.fillStyle = this.palette.burnInBand;
    context.fillRect(left, top, bandWidth, height);
    context.fillStyle = this.palette.burnIn;
    if (burn <= this.axisEnd) {
      context.fillRect(left + bandWidth - 1, top, 2, height);
      context.beginPath();
      context.roundRect(left + bandWidth - 4, top, 8, 16, 3);
      context.fill();
    }
    context.font = `600 12px ${this.stage.fontFamily}`;
    const labelWidth = context.measureText(this.burnInLabel).width;
    const isInside = bandWidth > labelWidth + 16;
    const labelLeft = left + bandWidth + (isInside ? -labelWidth - 8 : 8);
    context.strokeStyle = this.palette.background;
    context.lineWidth = 3;
    context.lineJoin = "round";
    context.strokeText(this.burnInLabel, labelLeft, top + 12);
    context.fillStyle = this.palette.text;
    context.fillText(this.burnInLabel, labelLeft, top + 12);
  }

  /** @param {Context} context @param {Histogram} histogram @param {number} index */
  paintBars(context, { panel, bin_count, unit_height }, index) {
    const { left, top, width, height } = this.stage.rects[panel];
    const binWidth = width / bin_count;
    for (const [bin, count] of this.binCounts[index].entries()) {
      // Only after a start outside the range do the draws out there need to be seen.
      const isOutside = bin === 0 || bin > bin_count;
      if (isOutside && this.lane.zoom_levels.length === 0) continue;
      const barHeight = Math.min((count / Math.max(this.drawCount, 1)) * unit_height, 1) * height;
      context.fillStyle = isOutside ? this.palette.burnIn : this.palette.bar;
      context.fillRect(left + (bin - 1) * binWidth, top + height - barHeight, binWidth - 0.5, barHeight);
    }
  }

  /** @param {Context} context @param {number} burn @param {number} position */
  paintDivergences(context, burn, position) {
    if (!this.lane.divergences) return;
    const { steps, x, y } = this.lane.divergences;
    context.strokeStyle = this.palette.divergence;
    context.lineWidth = 1.25;
    context.beginPath();
    for (let index = 0; steps.codes[index] <= position; index++) {
      if (steps.codes[index] <= burn) continue;
      const [pixelX, pixelY] = this.getMapPixel(x.codes[index], y.codes[index]);
      context.rect(pixelX - 3, pixelY - 3, 6, 6);
    }
    context.stroke();
  }

  /** @param {Context} context @param {number} position */
  paintWalkers(context, position) {
    for (let chain = this.chainCount - 1; chain >= 0; chain--) {
      const isFirst = chain === 0;
      const pixel = this.getWalkerPixel(position, chain);
      context.strokeStyle = context.fillStyle = this.getChainColor(chain);
      if (this.lane.shows_history) {
        const tailLength = isFirst || this.chainCount <= MAX_CHAINS_WITH_TAILS ? TAIL_STEP_COUNT : 1;
        const tail = [pixel];
        for (let step = Math.floor(position); step >= Math.max(position - tailLength, 0); step--) {
          tail.push(this.getWalkerPixel(step, chain));
        }
        context.globalAlpha = isFirst ? 0.85 : 0.5;
        context.lineWidth = isFirst ? 2 : 1.25;
        strokePolyline(context, tail);
      }
      context.globalAlpha = 1;
      context.lineWidth = 1.5;
      context.strokeStyle = isFirst ? this.palette.text : this.palette.background;
      context.beginPath();
      context.arc(...pixel, (isFirst ? 8 : 5.5) - (this.chainCount > MAX_CHAINS_WITH_TAILS ? 1 : 0), 0, 2 * Math.PI);
      context.fill();
      context.stroke();
    }
  }

  /** Paint the first chain's hotter replicas as rings that grow with the temperature. @param {Context} context @param {number} step */
  paintReplicas(context, step) {
    if (!this.lane.ladder) return;
    const { replicas, x, y } = this.lane.ladder;
    context.lineWidth = 2;
    for (let rung = 1; rung < replicas.columns; rung++) {
      const index = step * replicas.columns + rung;
      context.strokeStyle = this.getChainColor(replicas.codes[index]);
      context.beginPath();
      context.arc(
        ...this.getMapPixel(x.codes[index], y.codes[index]),
        6 + (10 * rung) / replicas.columns,
        0,
        2 * Math.PI,
      );
      context.stroke();
    }
  }

  /** Paint each replica's temperature over the last steps. Lines cross at an accepted swap. @param {Context} context @param {number} step */
  paintLadder(context, step) {
    if (!this.lane.ladder) return;
    const { panel, replicas } = this.lane.ladder;
    const { left, top, width, height } = this.stage.rects[panel];
    const firstStep = Math.max(step - LADDER_STEP_COUNT, 0);
    const stepWidth = (width - LADDER_LABEL_WIDTH - 4) / LADDER_STEP_COUNT;
    /** @type {Pixel[][]} */
    const paths = Array.from({ length: replicas.columns }, () => []);
    for (let index = firstStep * replicas.columns; index < (step + 1) * replicas.columns; index++) {
      const [offset, rung] = [Math.floor(index / replicas.columns) - firstStep, index % replicas.columns];
      const y = top + height * (0.92 - (0.84 * rung) / (replicas.columns - 1));
      paths[replicas.codes[index]].push([left + LADDER_LABEL_WIDTH + offset * stepWidth, y]);
    }
    context.lineWidth = 2;
    for (const [replica, path] of paths.entries()) {
      context.strokeStyle = context.fillStyle = this.getChainColor(replica);
      strokePolyline(context, path);
      context.beginPath();
      context.arc(...path[path.length - 1], 3.5, 0, 2 * Math.PI);
      context.fill();
    }
  }

  /** @param {Context} context @param {number} step */
  paintCurves(context, step) {
    if (!this.lane.curves) return;
    const { panel, x, y, shift, stretch } = this.lane.curves;
    const rect = this.stage.rects[panel];
    paintClipped(context, rect, () => {
      for (let chain = this.chainCount - 1; chain >= 0; chain--) {
        const index = step * this.chainCount + chain;
        /** @returns {Pixel} */
        const getPixel = (/** @type {number} */ value, /** @type {number} */ point) => [
          rect.left + clamp(shift.codes[index] + stretch.codes[index] * value, -200, 200) * rect.width,
          rect.top + (1 - y.codes[point]) * rect.height,
        ];
        context.strokeStyle = this.getChainColor(chain);
        context.lineWidth = chain ? 1 : 2.5;
        strokePolyline(context, Array.from(x.codes, getPixel));
      }
    });
  }
}
