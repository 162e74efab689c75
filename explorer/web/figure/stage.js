// The layers of a figure, from the bottom up: surfaces, axes, canvases, marks, and the areas that take the pointer.

import { clamp, createElement, createSvgElement, setAttributes } from "../dom.js";
import { Axes } from "./axes.js";
import { createExportToolbar, inlineStyles, PORTABLE_FONT } from "./export.js";
import { findFittedGroup, fitToWindow } from "./fitting.js";
import { MarkLayer } from "./marks.js";
import { interpolate, SurfaceLayer } from "./surface.js";

const NARROW_WIDTH = 560;
const EXPORT_WIDTH = 900;

/** Format a point of an axis to about a thousandth of its length. @param {Span} span @param {number} fraction */
const formatCoordinate = (span, fraction) =>
  interpolate(span, fraction).toFixed(clamp(3 - Math.log10(Math.abs(span[1] - span[0])), 0, 60));

export class Stage {
  /**
   * @param {RenderContext} context
   * @param {{onResize(): void, onPick(key: string, point: string): unknown, onCameraChange?(): void}} callbacks
   *   `onResize` must call `layOut` and `draw`.
   */
  constructor(context, callbacks) {
    this.context = context;
    this.callbacks = callbacks;
    this.axesLayer = createSvgElement("svg", { class: "be-layer be-axes", "aria-hidden": "true" });
    this.layer = new MarkLayer(this);
    /** @type {SurfaceLayer | undefined} */
    this.surface = undefined;
    this.pointerAreas = createElement("div");
    this.node = createElement("div", { class: "be-stage", role: "img" });
    this.node.append(this.axesLayer, this.layer.node, this.pointerAreas);
    this.exportToolbar = createExportToolbar(context, () => this.capturePicture());
    this.toolbar = this.exportToolbar.node;
    /** @type {Panel[]} */
    this.panels = [];
    /** In the stage's own pixels, which are CSS pixels divided by `zoom`. @type {Rect[]} */
    this.rects = [];
    /** @type {Rect[]} */
    this.textBoxes = [];
    this.width = this.height = this.normalHeight = 0;
    this.zoom = this.pixelRatio = 1;
    this.isNarrow = this.isFitted = this.isExporting = this.hidesRevealing = false;
    this.fontFamily = "";
    /** Everything that the axes depend on, as a string. */
    this.layoutState = "";
    this.pointerState = "";
    this.listeners = new AbortController();
    this.colorScheme = matchMedia("(prefers-color-scheme: dark)");
    this.colorScheme.addEventListener("change", callbacks.onResize, { signal: this.listeners.signal });
    // In the next frame, because a new layout resizes the observed nodes.
    const checkSize = () => void requestAnimationFrame(() => this.hasWrongSize() && callbacks.onResize());
    addEventListener("resize", checkSize, { signal: this.listeners.signal });
    this.observer = new ResizeObserver(checkSize);
    this.observer.observe(this.node);
  }

  hasWrongSize() {
    if (!this.node.isConnected || this.isExporting) return false;
    if (Math.abs(this.node.clientWidth - this.width * this.zoom) > 0.5) return true;
    // The sentence may wrap differently from frame to frame, and the axes must hold still.
    if (this.context.dragState.values.size > 0) return false;
    const fit = fitToWindow(this.context.root, this.node, this.normalHeight);
    return fit ? Math.abs(fit.height * fit.zoom - this.height * this.zoom) > 4 : this.isFitted;
  }

  /** Size the stage and draw the axes. @param {FigureLayout} figure */
  layOut({ panels, height, phone_height }) {
    const fit = this.isExporting ? undefined : fitToWindow(this.context.root, this.node, height);
    const fittedGroup = fit && findFittedGroup(this.node);
    if (fittedGroup && !this.isFitted) for (const node of [fittedGroup, this.context.root]) this.observer.observe(node);
    this.panels = panels;
    this.normalHeight = height;
    this.isFitted = Boolean(fit);
    this.zoom = fit?.zoom ?? 1;
    this.pixelRatio = this.isExporting ? 3 : Math.min(devicePixelRatio * this.zoom, fit ? 3 : 2);
    this.width = this.isExporting ? EXPORT_WIDTH : this.node.clientWidth / this.zoom;
    this.isNarrow = this.width < NARROW_WIDTH;
    this.height = fit?.height ?? (this.isNarrow ? phone_height : height);
    this.fontFamily = this.isExporting ? PORTABLE_FONT : getComputedStyle(this.node).fontFamily;
    if (!this.isExporting) this.node.style.height = `${this.height * this.zoom}px`;
    this.exportToolbar.updateLabels();
    const { width, zoom, fontFamily, hidesRevealing, colorScheme } = this;
    const state = JSON.stringify([panels, width, this.height, zoom, fontFamily, hidesRevealing, colorScheme.matches]);
    if (state === this.layoutState) return;
    this.layoutState = state;
    const axes = new Axes(panels, this);
    [this.rects, this.textBoxes] = [axes.rects, axes.textBoxes];
    setAttributes(this.axesLayer, { viewBox: `0 0 ${width} ${this.height}` });
    this.axesLayer.replaceChildren(...axes.nodes);
    this.layOutSurface();
    this.layOutPointerAreas();
  }

  layOutSurface() {
    if (!this.panels.some((panel) => panel.z_title)) {
      this.surface?.dispose();
      this.surface = undefined;
    } else if (!this.surface) {
      this.surface = new SurfaceLayer(this, this.callbacks.onCameraChange);
      this.node.prepend(this.surface.node);
      delete this.node.dataset.ready;
    }
  }

  layOutPointerAreas() {
    const indices = [...this.panels.keys()].filter((index) => {
      const { z_title, drags, picks } = this.panels[index];
      return !z_title && (drags || picks);
    });
    // Replacing an area would end a drag in progress.
    const state = JSON.stringify(indices.map((index) => [index, this.panels[index].drags, this.panels[index].picks]));
    if (state !== this.pointerState) {
      this.pointerAreas.replaceChildren(...indices.map((index) => this.createPointerArea(index)));
    }
    this.pointerState = state;
    for (const [position, index] of indices.entries()) {
      this.coverPanel(/** @type {HTMLElement} */ (this.pointerAreas.children[position]), index);
    }
  }

  /** Position `node`, a descendant of the stage, over a panel. @param {HTMLElement} node @param {number} index */
  coverPanel(node, index) {
    for (const [name, pixels] of Object.entries(this.rects[index]))
      node.style.setProperty(name, `${pixels * this.zoom}px`);
  }

  /** @param {number} index */
  createPointerArea(index) {
    const { drags, picks } = this.panels[index];
    const { dragState } = this.context;
    const area = createElement("div", { class: picks ? "be-pick" : "be-drag" });
    if (picks) {
      area.onclick = ({ offsetX, offsetY }) => {
        const x = formatCoordinate(this.panels[index].x, offsetX / area.clientWidth);
        const y = formatCoordinate(this.panels[index].y, 1 - offsetY / area.clientHeight);
        this.callbacks.onPick(picks, `${x},${y}`);
      };
      return area;
    }
    /** @param {PointerEvent} event */
    const moveSlider = ({ offsetX }) =>
      dragState.sliders.get(drags)?.moveToValue(interpolate(this.panels[index].x, offsetX / area.clientWidth));
    dragState.watchApproach(area, drags);
    area.onpointerdown = (event) => {
      area.setPointerCapture(event.pointerId);
      // A touch may turn out to be a scroll.
      if (event.pointerType === "mouse") moveSlider(event);
    };
    area.onpointermove = (event) => area.hasPointerCapture(event.pointerId) && moveSlider(event);
    area.onpointerup = (event) => area.hasPointerCapture(event.pointerId) && moveSlider(event);
    area.onlostpointercapture = () => dragState.sliders.get(drags)?.commit();
    return area;
  }

  /** @param {Mark} mark */
  isVisible(mark) {
    return !(this.hidesRevealing && mark.is_revealing);
  }

  /** @param {Panel} panel @param {"x" | "y"} axis */
  hidesAxis(panel, axis) {
    return this.hidesRevealing && panel.revealing_axes.includes(axis);
  }

  /** @param {Mark[]} marks */
  draw(marks) {
    if (!this.width) return;
    this.layer.draw(marks);
    if (this.surface)
      this.surface.draw(marks.filter((mark) => this.isVisible(mark) && this.panels[mark.panel].z_title));
    else setAttributes(this.node, { "data-ready": "true" });
  }

  /** Add canvases between the axes and the marks. @param {HTMLCanvasElement[]} canvases */
  addCanvases(...canvases) {
    this.layer.node.before(...canvases);
  }

  /** Add a layer above the marks. @param {string} className */
  addMarkLayer(className) {
    const layer = new MarkLayer(this, this.layer);
    layer.node.classList.add("be-overlay", className);
    this.pointerAreas.before(layer.node);
    return layer;
  }

  /** Return the pixel of a point given as fractions of a 3D panel. @param {number} panelIndex @param {number} x @param {number} y @param {number} z @returns {Pixel} */
  project(panelIndex, x, y, z) {
    return this.surface?.project(panelIndex, x, y, z) ?? [Number.NaN, Number.NaN];
  }

  /** Return every layer as SVG, laid out for a slide whatever the window's size. */
  async capturePicture() {
    this.isExporting = true;
    try {
      this.callbacks.onResize();
      const size = { width: this.width, height: this.height };
      const surfaces = this.surface ? [await this.surface.exportSvg()] : [];
      const layers = [...this.node.children].flatMap((layer) => {
        if (layer instanceof HTMLCanvasElement) return createSvgElement("image", { ...size, href: layer.toDataURL() });
        return layer instanceof SVGElement ? inlineStyles(layer, size) : [];
      });
      return { layers: [...surfaces, ...layers], ...size };
    } finally {
      this.isExporting = false;
      this.callbacks.onResize();
    }
  }

  dispose() {
    this.listeners.abort();
    this.observer.disconnect();
    this.surface?.dispose();
  }
}
