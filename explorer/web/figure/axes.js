// Positions the panels of a figure, and draws their grid lines, ticks and titles.

import { clamp, createSvgElement } from "../dom.js";
import { fitText, measureText } from "./text.js";
import { computeTicks } from "./ticks.js";

const TITLE_HEIGHT = 22;
const TICK_GAP = 5;
const X_TICK_OFFSET = 7;
const [X_TICK_SPACING, Y_TICK_SPACING] = [62, 36];
// Closer than this, the last tick of one panel and the first of the next read as one axis.
const MIN_PANEL_TICK_GAP = 24;
const MIN_CATEGORY_WIDTH = 26;

/** @typedef {{width: number, height: number, isNarrow: boolean, fontFamily: string, hidesRevealing: boolean}} Geometry */

/** @param {Rect} first @param {Rect} second */
export const intersects = (first, second) =>
  first.left < second.left + second.width &&
  second.left < first.left + first.width &&
  first.top < second.top + second.height &&
  second.top < first.top + first.height;

/** Shrink `rect` about its center until a unit is as long on x as on y. @param {Rect} rect @param {Panel} panel */
function applyEqualScale(rect, { x, y }) {
  const aspectRatio = Math.abs((x[1] - x[0]) / (y[1] - y[0]));
  const width = Math.min(rect.width, rect.height * aspectRatio);
  const height = width / aspectRatio;
  return { left: rect.left + (rect.width - width) / 2, top: rect.top + (rect.height - height) / 2, width, height };
}

/** The SVG of the axes of all panels, with the pixel rectangle of each panel and of each text. */
export class Axes {
  /** @param {Panel[]} panels @param {Geometry} geometry */
  constructor(panels, geometry) {
    this.geometry = geometry;
    this.tickFont = { family: geometry.fontFamily, size: geometry.isNarrow ? 12 : 13.5 };
    this.titleFont = { family: geometry.fontFamily, size: geometry.isNarrow ? 13 : 15 };
    /** @type {SVGElement[]} */
    this.nodes = [];
    /** @type {Rect[]} */
    this.textBoxes = [];
    /** The numeric x ticks of the panels drawn so far, each widened by MIN_PANEL_TICK_GAP. @type {Rect[]} */
    this.tickMargins = [];
    const layouts = panels.map((panel) => this.layOutPanel(panel));
    this.rects = layouts.map(({ rect }) => rect);
    // Titles come first, because a tick gives way to any text that it would touch.
    for (const [index, panel] of panels.entries()) this.drawTitles(panel, layouts[index]);
    for (const [index, panel] of panels.entries()) if (!panel.z_title) this.drawTicks(panel, this.rects[index]);
  }

  /** @param {Panel} panel @param {"x" | "y"} axis */
  hasTicks(panel, axis) {
    return panel.ticks.includes(axis) && !(this.geometry.hidesRevealing && panel.revealing_axes.includes(axis));
  }

  /** @param {Panel} panel @param {number} height */
  computeYTicks(panel, height) {
    if (!this.hasTicks(panel, "y")) return [];
    const isInteger = panel.integer_axes.includes("y");
    const ticks = computeTicks(panel.y, Math.max(height / Y_TICK_SPACING, 2.5), isInteger);
    // One tick gives no scale.
    return ticks.length > 1 ? ticks : computeTicks(panel.y, 5, isInteger);
  }

  /** Return the densest ticks whose labels neither touch nor run into another panel's. @param {Panel} panel @param {Rect} rect */
  computeXTicks(panel, { left, top, width, height }) {
    /** @param {import("./ticks.js").Tick} tick */
    const isClear = ({ fraction, text }) => {
      const textWidth = measureText(text, this.tickFont);
      const box = {
        left: left + fraction * width - textWidth / 2,
        top: top + height + X_TICK_OFFSET,
        width: textWidth,
        height: this.tickFont.size,
      };
      return !this.tickMargins.some((margin) => intersects(box, margin));
    };
    /** @param {number} maxIntervalCount */
    const listTicks = (maxIntervalCount) =>
      computeTicks(panel.x, maxIntervalCount, panel.integer_axes.includes("x")).filter(isClear);
    const sparse = listTicks(Math.max(width / X_TICK_SPACING, width > 150 ? 5.5 : 4));
    // One tick gives no scale.
    const ticks = sparse.length > 1 ? sparse : listTicks(8);
    if (ticks.length < 2) return ticks;
    const spacing = Math.max(...ticks.map(({ text }) => measureText(text, this.tickFont))) + 12;
    const step = Math.abs(ticks[1].fraction - ticks[0].fraction) * width;
    if (step >= spacing) return ticks;
    const coarse = listTicks(Math.max(width / spacing, 1.5));
    const thinned = ticks.filter((_, index) => index % Math.ceil(spacing / step) === 0);
    return coarse.length < 2 && thinned.length > 1 ? thinned : coarse;
  }

  /** @param {Panel} panel */
  layOutPanel(panel) {
    const { width, height, isNarrow } = this.geometry;
    const [x, y, cellWidth, cellHeight] = (isNarrow && panel.phone_cell) || panel.cell;
    const cell = { left: x * width, top: y * height, width: cellWidth * width, height: cellHeight * height };
    const [paddingLeft, paddingTop, right, bottom] = panel.z_title ? [0, 0, 0, 0] : panel.padding;
    const top = Math.max(paddingTop, panel.title ? TITLE_HEIGHT : 0);
    const innerHeight = Math.max(cell.height - top - bottom, 1);
    const ticks = panel.z_title ? [] : this.computeYTicks(panel, innerHeight);
    const tickWidth = Math.max(0, ...ticks.map(({ text }) => measureText(text, this.tickFont) + TICK_GAP));
    const hasYTitle = panel.y_title && panel.ticks.includes("y") && !panel.z_title;
    const left = Math.max(paddingLeft, tickWidth + (hasYTitle ? this.titleFont.size + 6 : 0));
    const innerWidth = Math.max(cell.width - left - right, 1);
    const rect = { left: cell.left + left, top: cell.top + top, width: innerWidth, height: innerHeight };
    return { cell, tickWidth, rect: panel.has_equal_scale && !panel.z_title ? applyEqualScale(rect, panel) : rect };
  }

  /** @param {string} className @param {string} path */
  addPath(className, path) {
    this.nodes.push(createSvgElement("path", { class: className, d: path }));
  }

  /** Draw text that fills `box`. It is upright if `isVertical`. @param {string} className @param {{text: string, size: number}} content @param {Rect} box */
  addText(className, { text, size }, box, isVertical = false) {
    const [x, y] = [box.left + box.width / 2, box.top + box.height / 2];
    const transform = isVertical ? `rotate(-90 ${x} ${y})` : null;
    const position = { x, y: y + 0.35 * size, transform, "text-anchor": "middle" };
    const node = createSvgElement("text", { class: className, "font-size": size, ...position });
    node.textContent = text;
    this.nodes.push(node);
    this.textBoxes.push(box);
  }

  /** @param {Panel} panel @param {{cell: Rect, rect: Rect, tickWidth: number}} layout */
  drawTitles(panel, { cell, rect, tickWidth }) {
    /** @param {string} className @param {string} text @param {number} top @param {number} weight */
    const addCentered = (className, text, top, weight) => {
      const fitted = fitText(text, { ...this.titleFont, weight }, cell.width - 6);
      const centered = rect.left + (rect.width - fitted.width) / 2;
      const left = clamp(centered, cell.left + 3, cell.left + cell.width - 3 - fitted.width);
      this.addText(className, fitted, { left, top, width: fitted.width, height: this.titleFont.size + 2 });
    };
    if (panel.title) addCentered("be-panel-title", panel.title, rect.top - TITLE_HEIGHT + 1, 600);
    if (panel.z_title) return;
    if (panel.x_title && panel.ticks.includes("x")) {
      const top = Math.min(
        rect.top + rect.height + this.tickFont.size + 11,
        this.geometry.height - this.titleFont.size - 3,
      );
      addCentered("be-axis-title", panel.x_title, top, 400);
    }
    if (panel.y_title && panel.ticks.includes("y")) {
      const fitted = fitText(panel.y_title, this.titleFont, cell.height - 6);
      const width = this.titleFont.size + 2;
      const left = Math.max(rect.left - Math.max(tickWidth, 28) - width - 6, cell.left);
      const centered = rect.top + (rect.height - fitted.width) / 2;
      const top = clamp(centered, cell.top + 3, cell.top + cell.height - 3 - fitted.width);
      this.addText("be-axis-title", fitted, { left, top, width, height: fitted.width }, true);
    }
  }

  /** @param {{text: string, size: number, width: number}} content @param {number} left @param {number} top */
  addTick(content, left, top) {
    const { width, size } = content;
    const box = {
      left: clamp(left, 0, this.geometry.width - width),
      top: clamp(top, 0, this.geometry.height - size),
      width,
      height: size,
    };
    const padded = { ...box, left: box.left - 1, width: width + 2 };
    if (!this.textBoxes.some((other) => intersects(padded, other))) this.addText("be-tick", content, box);
  }

  /** Return the names of x = 0, 1, …, fitted to their slots. Narrow slots leave some out. @param {Panel} panel @param {number} width */
  fitCategories({ x: [low, high], x_labels }, width) {
    const slotWidth = width / (high - low);
    const longest = Math.max(...x_labels.map((text) => measureText(text, this.tickFont)));
    const stride = Math.ceil(Math.min(longest + 4, MIN_CATEGORY_WIDTH) / slotWidth);
    return x_labels
      .map((text, index) => ({ fraction: (index - low) / (high - low), text }))
      .filter(({ fraction }, index) => index % stride === 0 && fraction >= 0 && fraction <= 1)
      .map(({ fraction, text }) => ({ fraction, ...fitText(text, this.tickFont, stride * slotWidth - 4) }));
  }

  /** @param {Panel} panel @param {Rect} rect */
  drawTicks(panel, { left, top, width, height }) {
    const { size } = this.tickFont;
    const bottom = top + height;
    /** @param {import("./ticks.js").Tick} tick */
    const measureTick = (tick) => ({ ...tick, size, width: measureText(tick.text, this.tickFont) });
    if (panel.ticks.includes("x")) this.addPath("be-axis-line", `M${left} ${bottom}h${width}`);
    if (this.hasTicks(panel, "x")) {
      const isNamed = panel.x_labels.length > 0;
      const ticks = isNamed
        ? this.fitCategories(panel, width)
        : this.computeXTicks(panel, { left, top, width, height }).map(measureTick);
      const firstIndex = this.textBoxes.length;
      for (const tick of ticks)
        this.addTick(tick, left + tick.fraction * width - tick.width / 2, bottom + X_TICK_OFFSET);
      for (const box of isNamed ? [] : this.textBoxes.slice(firstIndex))
        this.tickMargins.push({
          ...box,
          left: box.left - MIN_PANEL_TICK_GAP,
          width: box.width + 2 * MIN_PANEL_TICK_GAP,
        });
      this.addPath("be-axis-line", ticks.map(({ fraction }) => `M${left + fraction * width} ${bottom}v4`).join(""));
    }
    const yTicks = this.computeYTicks(panel, height).map(measureTick);
    for (const tick of yTicks)
      this.addTick(tick, left - TICK_GAP - tick.width, bottom - tick.fraction * height - size / 2);
    this.addPath(
      "be-grid-line",
      yTicks.map(({ fraction }) => `M${left} ${bottom - fraction * height}h${width}`).join(""),
    );
  }
}
