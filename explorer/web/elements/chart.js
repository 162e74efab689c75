// An Altair chart, drawn by Vega. The script loads only for a page that has a chart.

import { loadScript } from "../assets.js";
import { createElement, resolveColor, setAttributes, setText } from "../dom.js";
import { createExportToolbar, PORTABLE_FONT } from "../figure/export.js";

const DEFAULT_HEIGHT = 260;
const PRELOAD_MARGIN = "600px";
const OFFSCREEN_DELAY_MS = 2500;

/** Return the chart's spec with the page's width, font and colors. @param {any} spec @param {HTMLElement} node */
function applyTheme(spec, node) {
  const [text, grid, line] = [0.85, 0.08, 0.35].map((alpha) => resolveColor(node, "be-text", alpha));
  const { axis, legend, title, ...config } = spec.config ?? {};
  const textColors = { labelColor: text, titleColor: text, titleFontWeight: "normal" };
  const width = node.clientWidth;
  const fitToWidth = (/** @type {object} */ chart) => ({ height: DEFAULT_HEIGHT, ...chart, width });
  return {
    ...(spec.vconcat ? { ...spec, vconcat: spec.vconcat.map(fitToWidth) } : fitToWidth(spec)),
    autosize: { type: "fit-x", contains: "padding", resize: true },
    background: "transparent",
    config: {
      text: { color: text },
      ...config,
      font: getComputedStyle(node).fontFamily,
      view: { stroke: null },
      axis: { ...textColors, gridColor: grid, domainColor: line, tickColor: line, labelOverlap: true, ...axis },
      legend: { ...textColors, labelLimit: width - 60, ...legend, ...(width < 480 ? { columns: 1 } : {}) },
      title: { color: text, limit: width, ...title },
    },
  };
}

/** @param {RenderContext} context @returns {Component} */
export function createChart(context) {
  const canvas = createElement("div", { class: "be-chart-canvas" });
  // Vega overwrites the role and the label of the node that it draws in.
  const figure = createElement("div", { role: "img" }, canvas);
  const colorScheme = matchMedia("(prefers-color-scheme: dark)");
  /** @type {{template: string, datasets: Record<string, object[]>} | undefined} */
  let chart;
  /** @type {any} */
  let view;
  let drawn = { layout: "", chart };
  let isNearWindow = false;
  let drawTimer = 0;
  let queue = Promise.resolve();

  async function drawChart() {
    if (!canvas.isConnected || !canvas.clientWidth || !chart) return;
    await loadScript(context.transport, "vega.js");
    const layout = [chart.template, canvas.clientWidth, colorScheme.matches].join();
    const previous = drawn;
    drawn = { layout, chart };
    if (layout !== previous.layout) {
      const spec = JSON.parse(chart.template);
      view?.finalize();
      const themed = applyTheme({ ...spec, datasets: { ...spec.datasets, ...chart.datasets } }, canvas);
      ({ view } = await window.vegaEmbed(canvas, themed, { actions: false, renderer: "svg", defaultStyle: false }));
    } else if (chart !== previous.chart) {
      const usedNames = Object.keys(chart.datasets).filter((name) => chart?.template.includes(JSON.stringify(name)));
      for (const name of usedNames) view.data(name, chart.datasets[name]);
      await view.runAsync();
    }
    canvas.dataset.ready = "true";
  }

  /** A chart far from the window waits until the page is quiet. It is still drawn, for printing. */
  function requestDraw() {
    clearTimeout(drawTimer);
    if (isNearWindow) enqueueDraw();
    else drawTimer = setTimeout(enqueueDraw, OFFSCREEN_DELAY_MS);
  }

  function enqueueDraw() {
    queue = queue.then(drawChart).catch((error) => {
      drawn.layout = "";
      setText(canvas, context.labels.drawing_failed);
      reportError(error);
    });
    context.trackTask(queue);
  }

  async function capturePicture() {
    await queue;
    const image = /** @type {SVGSVGElement} */ (canvas.querySelector("svg"));
    const copy = /** @type {Element} */ (image.cloneNode(true));
    for (const text of copy.querySelectorAll("text")) text.setAttribute("font-family", PORTABLE_FONT);
    copy.setAttribute("overflow", "visible");
    return { layers: [copy], width: image.width.baseVal.value, height: image.height.baseVal.value };
  }

  const toolbar = createExportToolbar(context, capturePicture);
  const resizeObserver = new ResizeObserver(requestDraw);
  const intersectionObserver = new IntersectionObserver(
    (entries) => {
      isNearWindow = entries[entries.length - 1].isIntersecting;
      requestDraw();
    },
    { rootMargin: PRELOAD_MARGIN },
  );
  resizeObserver.observe(canvas);
  intersectionObserver.observe(canvas);
  colorScheme.addEventListener("change", requestDraw);
  return {
    node: createElement("div", { class: "be-chart" }, figure, toolbar.node),
    isStatic: true,
    update({ content, description }) {
      chart = JSON.parse(new TextDecoder().decode(content));
      setAttributes(figure, { "aria-label": description });
      toolbar.updateLabels();
      requestDraw();
    },
    dispose() {
      clearTimeout(drawTimer);
      resizeObserver.disconnect();
      intersectionObserver.disconnect();
      colorScheme.removeEventListener("change", requestDraw);
      view?.finalize();
    },
  };
}
