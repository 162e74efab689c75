// Plays a run that Python has already sampled. It knows marks, frames and phases, and no sampler or model.

import { createElement, setAttributes } from "../dom.js";
import { FrameCache } from "../figure/frame_cache.js";
import { Stage } from "../figure/stage.js";
import { findNearestIndex, getMark, getMarks, unpack } from "../unpack.js";
import { ChainRenderer } from "./chain_renderer.js";
import { zoomFraction } from "./lane_painter.js";
import { PlaybackControls } from "./playback_controls.js";
import { Playhead } from "./playhead.js";

const AXIS_END_MANTISSAS = [1, 1.5, 2, 3, 5, 7, 10];
const MIN_AXIS_END = 20;
const PLACEHOLDER = { shape: "label", role: "muted", style: "middle huge", text: "?", x: [0.5], y: [0.5] };

/** Return the round number at which the traces' axis ends when they reach `position`. @param {number} position */
function chooseAxisEnd(position) {
  const length = Math.max(position, MIN_AXIS_END);
  const unit = 10 ** Math.floor(Math.log10(length));
  return unit * (AXIS_END_MANTISSAS.find((mantissa) => mantissa * unit >= length) ?? 10);
}

/** @param {Span} span @param {number} zoom @returns {Span} */
const zoomSpan = ([low, high], zoom) => [low + ((1 - zoom) * (high - low)) / 2, low + ((1 + zoom) * (high - low)) / 2];

/** @param {CueMark} mark @returns {Mark} */
const decodeCueMark = (mark) => ({
  ...mark,
  x: mark.x.map((fraction) => fraction ?? Number.NaN),
  y: mark.y.map((fraction) => fraction ?? Number.NaN),
});

/** @param {Sweep} sweep @param {number} index of a mark */
const isMovedBy = (sweep, index) => Object.keys(sweep.marks[index]).length > 0;

class Player {
  /** @param {RenderContext} context */
  constructor(context) {
    this.context = context;
    this.playhead = new Playhead(context, () => this.draw());
    this.controls = new PlaybackControls(this.playhead);
    this.stage = new Stage(context, {
      onResize: () => this.draw(true),
      onPick: (key, point) => context.sendEdit({ changes: { [key]: point } }),
      onCameraChange: () => this.draw(),
    });
    this.chains = new ChainRenderer(this.stage);
    this.checkpointLayer = this.stage.addMarkLayer("be-checkpoint");
    this.annotationLayer = this.stage.addMarkLayer("be-annotation");
    this.stage.addCanvases(this.chains.historyContext.canvas);
    this.annotationLayer.node.before(this.chains.frameContext.canvas);
    this.controls.bar.append(this.stage.toolbar);
    this.node = createElement("div", { class: "be-player" }, this.stage.node, this.controls.bar, this.controls.text);
    /** @type {PlayerSpec | undefined} */
    this.spec = undefined;
    /** @type {RunHeader | undefined} */
    this.header = undefined;
    /** @type {FrameCache | undefined} */
    this.frames = undefined;
    /** @type {Mark[]} */
    this.marks = [];
    /** The zoom of each lane's map. @type {number[]} */
    this.zooms = [];
    /** What each layer was last drawn from, so that it is not drawn again at every frame. @type {Map<string, unknown[]>} */
    this.drawnInputs = new Map();
    this.unsubscribe = context.dragState.subscribe(() => this.draw());
  }

  /** @param {PlayerSpec} spec */
  update(spec) {
    const previousRunId = this.header?.run_id;
    if (!this.header || spec.run !== this.spec?.run) {
      this.header = /** @type {RunHeader} */ (unpack(spec.run));
      this.marks = getMarks(this.header);
      this.chains.setRun(this.header, this.marks);
      this.controls.setRun(this.header, spec.cue.speeds);
      this.playhead.annotations.clear();
      setAttributes(this.stage.node, { "aria-label": this.header.labels.picture });
      this.node.dataset.run = this.header.run_id;
    }
    this.spec = spec;
    this.stage.hidesRevealing = Boolean(spec.cue.hides_revealing);
    this.frames?.dispose();
    this.frames = new FrameCache(this.context, spec.source, () => this.draw());
    this.playhead.applyCue(spec.cue, this.header.step_count, this.header.run_id !== previousRunId);
    this.draw(true);
  }

  /** Return whether `inputs` differ from those last given for `layer`. @param {string} layer @param {unknown[]} inputs */
  hasChanged(layer, inputs) {
    const previous = this.drawnInputs.get(layer);
    this.drawnInputs.set(layer, inputs);
    return previous?.length !== inputs.length || inputs.some((input, index) => input !== previous[index]);
  }

  /** Fit the traces to the steps so far, and the maps to walkers that are still outside them. @param {RunHeader} header @param {boolean} isForced */
  layOut(header, isForced) {
    const { position, walkerPosition } = this.playhead;
    const axisEnd = Math.min(chooseAxisEnd(position), header.step_count);
    this.zooms = header.lanes.map((lane) => lane.zoom_levels.find(([step]) => walkerPosition < step)?.[1] ?? 1);
    if (!this.hasChanged("layout", [axisEnd, ...this.zooms]) && !isForced) return;
    const panels = [...header.panels];
    for (const [index, { traces, map_panel }] of header.lanes.entries()) {
      for (const { panel } of traces) panels[panel] = { ...panels[panel], x: [0, axisEnd], integer_axes: "x" };
      const zoom = this.zooms[index];
      if (map_panel === null || zoom === 1) continue;
      const { x, y } = panels[map_panel];
      panels[map_panel] = { ...panels[map_panel], x: zoomSpan(x, zoom), y: zoomSpan(y, zoom) };
    }
    this.stage.layOut({ ...header, panels });
    this.chains.layOut(this.zooms);
    for (const layer of ["figure", "annotation", "checkpoint"]) this.drawnInputs.delete(layer);
  }

  /** @param {RunHeader} header @param {Mark} mark @returns {Mark} */
  zoomMark(header, mark) {
    const zoom = this.zooms[header.lanes.findIndex((lane) => lane.map_panel === mark.panel)] ?? 1;
    if (zoom === 1) return mark;
    const [x, y] = [mark.x, mark.y].map((fractions) => fractions.map((fraction) => zoomFraction(fraction, zoom)));
    return { ...mark, x, y };
  }

  /** Draw the figure's marks where the playhead or a dragged slider puts them. @param {RunHeader} header @param {number[]} coveredPanels */
  drawFigure(header, coveredPanels) {
    const { playhead: sweep } = header;
    const dragged = this.frames?.getActiveFrame();
    const frame = sweep ? findNearestIndex(sweep.stops, Math.round(this.playhead.walkerPosition)) : 0;
    this.stage.node.classList.toggle("outdated", Boolean(dragged));
    setAttributes(this.stage.node, { "aria-busy": String(Boolean(this.frames?.isLoading)) });
    if (!this.hasChanged("figure", [dragged?.sweep, dragged?.frame, frame, ...coveredPanels])) return;
    const marks = this.marks.flatMap((mark, index) => {
      if (dragged && isMovedBy(dragged.sweep, index)) return [getMark(header, index, dragged.sweep, dragged.frame)];
      if (!sweep || !isMovedBy(sweep, index)) return [mark];
      return coveredPanels.includes(mark.panel) ? [] : [getMark(header, index, sweep, frame)];
    });
    this.stage.draw([...marks.map((mark) => this.zoomMark(header, mark)), ...this.listPlaceholders(header, marks)]);
  }

  /** Return a question mark for each titled panel that concealment has left empty. @param {RunHeader} header @param {Mark[]} marks @returns {Mark[]} */
  listPlaceholders({ panels, lanes }, marks) {
    if (!this.stage.hidesRevealing || lanes[0].map_panel !== null) return [];
    const usedPanels = new Set(marks.filter((mark) => this.stage.isVisible(mark)).map((mark) => mark.panel));
    return panels.flatMap(({ title, x_title }, panel) =>
      (title || x_title) && !usedPanels.has(panel) ? [{ ...PLACEHOLDER, panel }] : [],
    );
  }

  /** Draw the diagnostics of the last checkpoint that the playhead has passed. @param {Cue} cue @param {DrawFilter} filter */
  drawCheckpoint(cue, filter) {
    const checkpoint = cue.checkpoints.findLast(({ step }) => step <= this.playhead.step);
    this.node.classList.toggle("awaiting-diagnostics", filter.burn !== cue.burn || filter.thin !== cue.thin);
    if (!this.hasChanged("checkpoint", [checkpoint])) return;
    this.checkpointLayer.draw([...(checkpoint?.marks ?? []), ...(checkpoint?.number_marks ?? [])].map(decodeCueMark));
    this.controls.drawVerdicts(checkpoint?.notes ?? []);
  }

  /** @param {boolean} isLayoutStale whether the stage's size, its theme or the run may have changed */
  draw(isLayoutStale = false) {
    const { header, spec, playhead } = this;
    if (!header || !spec) return;
    /** @type {Cue} */
    const cue = spec.cue;
    const { values } = this.context.dragState;
    const filter = {
      burn: values.get("burn") ?? cue.burn,
      thin: values.get("thin") ?? cue.thin,
      drops_rejections: cue.drops_rejections,
    };
    const hidesDraws = cue.hides_revealing && header.lanes[0].map_panel === null;
    const phases = hidesDraws ? [] : playhead.phases;
    this.controls.drawBar(filter.burn);
    this.controls.drawCaptions(phases, cue.prompt ?? header.labels.hint);
    this.layOut(header, isLayoutStale);
    if (!this.stage.width) return;
    this.drawFigure(header, phases[0]?.covers ?? []);
    this.drawCheckpoint(cue, filter);
    this.chains.paint(playhead.walkerPosition, filter);
    if (this.hasChanged("annotation", phases)) {
      const marks = phases.flatMap((phase) => phase.marks.map((mark) => this.zoomMark(header, decodeCueMark(mark))));
      this.annotationLayer.draw(marks);
    }
  }

  dispose() {
    this.header = undefined;
    this.playhead.dispose();
    this.frames?.dispose();
    this.unsubscribe();
    this.stage.dispose();
  }
}

/** Return the component of a Player element. @param {RenderContext} context @returns {Component} */
export const createPlayer = (context) => new Player(context);
