// The three-dimensional panels of a figure, drawn by Plotly. The script loads when the first one is shown.

import { loadScript } from "../assets.js";
import { createElement, resolveColor } from "../dom.js";

const TRANSPARENT = "rgba(0,0,0,0)";
const Z_AXIS_END = 1.08;
const ASPECT_RATIO = { x: 1, y: 1, z: 0.6 };
const DEFAULT_CAMERA = { eye: { x: -1.05, y: -1.35, z: 0.85 }, center: { x: 0, y: 0, z: -0.17 } };
// The narrowest panel that the default camera fits.
const MIN_PANEL_ASPECT_RATIO = 1.16;
// Plotly's camera has a vertical field of view of 45°.
const FOCAL_LENGTH = 1 / Math.tan(Math.PI / 8);

/** Plotly reads a few HTML tags in any text. @param {string} text */
const escapeHtml = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Return the value at a fraction of an axis. @param {Span} span @param {number} fraction */
export const interpolate = ([low, high], fraction) => low + fraction * (high - low);

/** @param {number} panelIndex */
const getSceneName = (panelIndex) => (panelIndex ? `scene${panelIndex + 1}` : "scene");

export class SurfaceLayer {
  /** @param {import("./stage.js").Stage} stage @param {() => void} [onCameraChange] */
  constructor(stage, onCameraChange) {
    this.stage = stage;
    this.onCameraChange = onCameraChange;
    this.node = createElement("div", { class: "be-layer be-surface" });
    /** The cameras that the user has moved, by scene name. @type {Map<string, typeof DEFAULT_CAMERA>} */
    this.cameras = new Map();
    /** The marks to draw next. Frames that arrive while Plotly is busy replace them. @type {Mark[] | undefined} */
    this.queuedMarks = undefined;
    this.drawnState = "";
    this.isPlotted = false;
    this.drawing = Promise.resolve();
  }

  /** @param {Mark[]} marks those of the three-dimensional panels */
  draw(marks) {
    const state = this.stage.layoutState + JSON.stringify(marks);
    if (state === this.drawnState) return;
    this.drawnState = state;
    if (!this.queuedMarks) this.drawing = this.stage.context.trackTask(this.plotQueuedMarks());
    this.queuedMarks = marks;
  }

  async plotQueuedMarks() {
    const { stage } = this;
    try {
      await loadScript(stage.context.transport, "plotly.js");
      await new Promise(requestAnimationFrame);
      if (!this.node.isConnected) return;
      const traces = (this.queuedMarks ?? []).map((mark) => this.buildTrace(mark));
      this.queuedMarks = undefined;
      await window.Plotly.react(this.node, traces, this.buildLayout(), { displayModeBar: false, scrollZoom: false });
    } catch (error) {
      [this.queuedMarks, this.drawnState] = [undefined, ""];
      throw error;
    }
    if (!this.isPlotted) this.watchCameras();
    this.isPlotted = true;
    stage.node.dataset.ready = "true";
  }

  watchCameras() {
    /** @param {Record<string, any>} changes */
    const recordCameras = (changes) => {
      for (const [path, camera] of Object.entries(changes)) {
        if (path.endsWith(".camera")) this.cameras.set(path.split(".")[0], camera);
      }
      this.onCameraChange?.();
    };
    const emitter = /** @type {any} */ (this.node);
    for (const type of ["plotly_relayouting", "plotly_relayout"]) emitter.on(type, recordCameras);
  }

  /** Return the user's camera, or else the default one, moved back until a narrow panel shows all axes. @param {number} panelIndex */
  getCamera(panelIndex) {
    const { width, height } = this.stage.rects[panelIndex];
    const { eye, center } = DEFAULT_CAMERA;
    const scale = Math.max((MIN_PANEL_ASPECT_RATIO * height) / width, 1);
    const fitted = { eye: { x: scale * eye.x, y: scale * eye.y, z: scale * eye.z }, center };
    return this.cameras.get(getSceneName(panelIndex)) ?? fitted;
  }

  buildLayout() {
    const { node, panels, rects, width, height, zoom, fontFamily } = this.stage;
    const [color, gridcolor] = [0.85, 0.3].map((alpha) => resolveColor(node, "be-text", alpha));
    /** @param {string} title @param {number[]} range */
    const buildAxis = (title, range, showticklabels = true) => ({
      range: [...range],
      title: { text: escapeHtml(title), font: { size: 13 * zoom } },
      tickfont: { size: 11 * zoom },
      nticks: 5,
      zeroline: false,
      showspikes: false,
      exponentformat: "power",
      gridcolor,
      showticklabels,
    });
    const scenes = [...panels.entries()]
      .filter(([, panel]) => panel.z_title)
      .map(([index, panel]) => {
        const rect = rects[index];
        const scene = {
          domain: {
            x: [rect.left / width, Math.min((rect.left + rect.width) / width, 1)],
            y: [Math.max(1 - (rect.top + rect.height) / height, 0), 1 - rect.top / height],
          },
          xaxis: buildAxis(panel.x_title, panel.x, !this.stage.hidesAxis(panel, "x")),
          yaxis: buildAxis(panel.y_title, panel.y, !this.stage.hidesAxis(panel, "y")),
          zaxis: buildAxis(panel.z_title, [0, Z_AXIS_END], false),
          aspectratio: { ...ASPECT_RATIO },
          camera: structuredClone(this.getCamera(index)),
          dragmode: "turntable",
        };
        return [getSceneName(index), scene];
      });
    return {
      width: width * zoom,
      height: height * zoom,
      margin: { l: 0, t: 0, r: 0, b: 0 },
      paper_bgcolor: TRANSPARENT,
      plot_bgcolor: TRANSPARENT,
      font: { family: fontFamily, color },
      xaxis: { visible: false },
      yaxis: { visible: false },
      showlegend: false,
      hovermode: false,
      uirevision: "camera",
      ...Object.fromEntries(scenes),
    };
  }

  /** @param {Mark} mark */
  buildTrace(mark) {
    const { node, panels } = this.stage;
    const x = mark.x.map((fraction) => interpolate(panels[mark.panel].x, fraction));
    const y = mark.y.map((fraction) => interpolate(panels[mark.panel].y, fraction));
    const heights = mark.z ?? [];
    const color = resolveColor(node, mark.role === "truth" ? "be-text" : mark.role);
    const trace = { scene: getSceneName(mark.panel), hoverinfo: "skip", x, y };
    if (mark.shape === "points") {
      const symbol = { mle: "square", map: "diamond", truth: "cross" }[mark.role] ?? "circle";
      const z = heights.map((height) => height + 0.02);
      return { ...trace, type: "scatter3d", mode: "markers", z, marker: { color, symbol, size: 5 } };
    }
    const z = y.map((_, row) => heights.slice(row * x.length, (row + 1) * x.length));
    const colorscale = [
      [0, resolveColor(node, "be-surface")],
      [0.12, "#8fcdb9"],
      [0.55, color],
      [1, "#00543d"],
    ];
    const lighting = { ambient: 0.75, diffuse: 0.45, specular: 0.05 };
    const contours = Object.fromEntries(["x", "y", "z"].map((axis) => [axis, { highlight: false }]));
    return { ...trace, type: "surface", z, colorscale, cmin: 0, cmax: 1, showscale: false, lighting, contours };
  }

  /**
   * Return the pixel at which a turntable camera shows a point, given as fractions of the panel's axes.
   * @param {number} panelIndex @param {number} x @param {number} y @param {number} z @returns {Pixel}
   */
  project(panelIndex, x, y, z) {
    const { eye, center } = this.getCamera(panelIndex);
    const { left, top, width, height } = this.stage.rects[panelIndex];
    const azimuth = Math.atan2(center.y - eye.y, center.x - eye.x);
    const elevation = Math.atan2(center.z - eye.z, Math.hypot(center.x - eye.x, center.y - eye.y));
    const dx = (x - 0.5) * ASPECT_RATIO.x - eye.x;
    const dy = (y - 0.5) * ASPECT_RATIO.y - eye.y;
    const dz = (z / Z_AXIS_END - 0.5) * ASPECT_RATIO.z - eye.z;
    const ahead = dx * Math.cos(azimuth) + dy * Math.sin(azimuth);
    const right = dx * Math.sin(azimuth) - dy * Math.cos(azimuth);
    const up = dz * Math.cos(elevation) - ahead * Math.sin(elevation);
    const depth = ahead * Math.cos(elevation) + dz * Math.sin(elevation);
    const scale = (FOCAL_LENGTH * height) / (2 * depth);
    return [left + width / 2 + right * scale, top + height / 2 - up * scale];
  }

  /** Return the layer as a standalone SVG element. */
  async exportSvg() {
    await this.drawing;
    const { width, height } = this.stage;
    const source = await window.Plotly.toImage(this.node, { format: "svg", imageDataOnly: true, width, height });
    return new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
  }

  dispose() {
    this.node.remove();
    if (this.isPlotted) window.Plotly.purge(this.node);
  }
}
