// Draws marks as SVG over the panels of a stage.

import { clamp, createSvgElement, setAttributes, setChildCount, setText } from "../dom.js";
import { findLabelBox, findLeaderEnd, OccupancyGrid } from "./labels.js";
import { getSymbolRadius, OUTLINES, splitIntoRuns } from "./outlines.js";
import { fitText } from "./text.js";

const LINE_SHAPES = ["curve", "line", "arrow", "contour"];
// Labels may cover a cloud of more points than this.
const MAX_AVOIDED_POINTS = 150;
const LABEL_SCALES = [1, 0.9, 0.8];

/** @type {CanvasRenderingContext2D | undefined} */
let cellContext;

/** @param {Mark} mark @param {string} name */
const hasStyle = (mark, name) => Boolean(mark.style?.split(" ").includes(name));

/** A label is pinned if it is "fixed", or centered on its anchor as the text of a cell is. @param {Mark} mark */
const isPinned = (mark) =>
  hasStyle(mark, "fixed") || (hasStyle(mark, "middle") && !hasStyle(mark, "before") && !hasStyle(mark, "after"));

/** @param {Rect} box @param {Rect} preferred */
const isFarFrom = (box, preferred) => Math.abs(box.top - preferred.top) > box.height / 2;

/** Return a data URL of a square grid of opacities, whose first row is at the bottom. @param {number[]} opacities @param {string} color */
function paintCells(opacities, color) {
  const side = Math.round(Math.sqrt(opacities.length));
  const image = new ImageData(side, side);
  for (let index = 0; index < opacities.length; index++) {
    image.data[4 * ((side - 1 - Math.floor(index / side)) * side + (index % side)) + 3] = 255 * opacities[index];
  }
  cellContext ??= /** @type {CanvasRenderingContext2D} */ (
    document.createElement("canvas").getContext("2d", { willReadFrequently: true })
  );
  cellContext.canvas.width = cellContext.canvas.height = side;
  cellContext.putImageData(image, 0, 0);
  cellContext.globalCompositeOperation = "source-in";
  cellContext.fillStyle = color;
  cellContext.fillRect(0, 0, side, side);
  return cellContext.canvas.toDataURL();
}

/** Record what labels should not cover. @param {OccupancyGrid} grid @param {Mark} mark @param {Pixel[][]} runs @param {Rect} rect */
function addObstacles(grid, mark, runs, rect) {
  if (mark.opacity !== undefined || hasStyle(mark, "faint")) return;
  for (const run of runs) {
    for (const [index, [x, y]] of run.entries()) {
      if (LINE_SHAPES.includes(mark.shape)) grid.addSegment(run[Math.max(index - 1, 0)], [x, y], rect);
      else if (mark.shape === "stems") grid.addSegment([x, y], [x, rect.top + rect.height], rect);
      else if (mark.shape === "points" && mark.x.length <= MAX_AVOIDED_POINTS) {
        const radius = getSymbolRadius(mark) - 1;
        grid.addSegment([x - radius, y], [x + radius, y], rect);
        grid.addSegment([x, y - radius], [x, y + radius], rect);
      }
    }
  }
}

export class MarkLayer {
  /** @param {import("./stage.js").Stage} stage @param {MarkLayer} [base] a layer whose labels this one avoids */
  constructor(stage, base) {
    this.stage = stage;
    this.base = base;
    this.node = createSvgElement("svg", { class: "be-layer be-marks", "aria-hidden": "true" });
    this.cells = this.node.appendChild(createSvgElement("g"));
    this.shapes = this.node.appendChild(createSvgElement("g"));
    this.leaders = this.node.appendChild(createSvgElement("path", { class: "be-leader" }));
    this.labels = this.node.appendChild(createSvgElement("g"));
    /** @type {Rect[]} */
    this.labelBoxes = [];
  }

  /** @param {Mark[]} marks */
  draw(marks) {
    const { stage } = this;
    const visible = marks.filter((mark) => stage.isVisible(mark) && !stage.panels[mark.panel].z_title);
    const shapes = visible.filter((mark) => mark.shape in OUTLINES);
    const grids = visible.filter((mark) => mark.shape === "cells");
    const isInPanel = (/** @type {number} */ fraction) => fraction > -0.01 && fraction < 1.01;
    const labels = visible.filter(
      (mark) => mark.shape === "label" && mark.text && isInPanel(mark.x[0]) && isInPanel(mark.y[0]),
    );
    setAttributes(this.node, { viewBox: `0 0 ${stage.width} ${stage.height}` });
    setChildCount(this.cells, grids.length, () => createSvgElement("image", { preserveAspectRatio: "none" }));
    for (const [index, mark] of grids.entries()) this.drawCells(this.cells.children[index], mark);
    setChildCount(this.shapes, shapes.length, () => {
      const viewport = createSvgElement("svg");
      viewport.append(createSvgElement("path"));
      return viewport;
    });
    const grid = labels.every(isPinned) ? undefined : new OccupancyGrid(stage.width, stage.height);
    for (const [index, mark] of shapes.entries()) {
      const runs = splitIntoRuns(mark, stage.rects[mark.panel]);
      this.drawShape(this.shapes.children[index], mark, runs);
      if (grid) addObstacles(grid, mark, runs, stage.rects[mark.panel]);
    }
    grid?.accumulate();
    this.drawLabels([...labels.filter(isPinned), ...labels.filter((mark) => !isPinned(mark))], grid);
  }

  /** @param {Element} node @param {Mark} mark */
  drawCells(node, mark) {
    const corners = splitIntoRuns(mark, this.stage.rects[mark.panel]).flat();
    if (corners.length < 2 || !mark.z?.length) return setAttributes(node, { href: null });
    const [[left, bottom], [right, top]] = corners;
    setAttributes(node, { class: `role-${mark.role}`, x: left, y: top, width: right - left, height: bottom - top });
    setAttributes(node, { href: paintCells(mark.z, getComputedStyle(node).color) });
  }

  /** A nested svg element clips the mark to its panel. @param {Element} viewport @param {Mark} mark @param {Pixel[][]} runs */
  drawShape(viewport, mark, runs) {
    const rect = this.stage.rects[mark.panel];
    const [start, end] = (mark.between ?? [0, 1]).map((fraction) => clamp(fraction, 0, 1) || 0);
    const margin = mark.between ? 0 : mark.shape === "points" ? 11 : 2;
    const [x, y] = [rect.left + start * rect.width - margin, rect.top - margin];
    const [width, height] = [Math.max(end - start, 0) * rect.width + 2 * margin, rect.height + 2 * margin];
    setAttributes(viewport, { x, y, width, height, viewBox: `${x} ${y} ${width} ${height}` });
    setAttributes(viewport.children[0], {
      class: `shape-${mark.shape} role-${mark.role} ${mark.style ?? ""}`,
      d: runs.map((run) => OUTLINES[mark.shape](run, mark, rect.top + rect.height)).join(""),
      opacity: mark.opacity ?? 1,
    });
  }

  /** Return a label's text, font size and anchor, and the box that it takes if nothing is in the way. @param {Mark} mark @param {number} scale of the font */
  measureLabel(mark, scale) {
    const { stage } = this;
    const [[anchor]] = splitIntoRuns(mark, stage.rects[mark.panel]);
    const [x, y] = anchor;
    const normalSize = (hasStyle(mark, "huge") ? 44 : hasStyle(mark, "small") ? 14 : 16) - (stage.isNarrow ? 2 : 0);
    const font = { family: stage.fontFamily, size: Math.round(2 * scale * normalSize) / 2, weight: 600 };
    const { text, size, width: textWidth } = fitText(mark.text ?? "", font, stage.width - 8);
    const [width, height] = [textWidth + 6, size + 2];
    const isMiddle = hasStyle(mark, "middle");
    const gap = isMiddle ? 7 : 2;
    const left = hasStyle(mark, "before") ? x - width - gap : hasStyle(mark, "after") ? x + gap : x - width / 2;
    const top = isMiddle ? y - height / 2 : y - height - (mark.role === "guess" ? 10 : 4);
    return { text, size, anchor, preferred: { left, top, width, height } };
  }

  /**
   * Return a box for each label of one panel, or undefined for one without a free position.
   * @param {Mark[]} marks @param {number} scale of the font @param {Rect[]} occupied @param {OccupancyGrid} [grid]
   */
  placeLabels(marks, scale, occupied, grid) {
    const { stage } = this;
    const rect = stage.rects[marks[0].panel];
    const top = Math.max(rect.top - 6, 0);
    const bounds = { ...rect, top, height: rect.top + rect.height - top };
    const wholeStage = { left: 0, top: 0, width: stage.width, height: stage.height };
    const boxes = [...occupied];
    return marks.map((mark) => {
      const label = this.measureLabel(mark, scale);
      const { anchor, preferred } = label;
      const lines = isPinned(mark) ? undefined : grid;
      const fitsPanel = preferred.width <= bounds.width && preferred.height <= bounds.height;
      let box = findLabelBox(anchor, preferred, fitsPanel ? bounds : wholeStage, boxes, lines);
      if (!box && scale === LABEL_SCALES.at(-1)) box = findLabelBox(anchor, preferred, wholeStage, boxes, lines);
      if (box) boxes.push(box);
      return { ...label, role: mark.role, box, isDisplaced: !box || (isPinned(mark) && isFarFrom(box, preferred)) };
    });
  }

  /** The labels of a crowded panel shrink together. One that still has no free position is left out. @param {Mark[]} marks @param {OccupancyGrid} [grid] */
  drawLabels(marks, grid) {
    const obstacles = [...this.stage.textBoxes, ...(this.base?.labelBoxes ?? [])];
    /** @type {ReturnType<MarkLayer["placeLabels"]>} */
    const labels = [];
    this.labelBoxes = [];
    for (const panelMarks of Map.groupBy(marks, (mark) => mark.panel).values()) {
      /** @type {typeof labels} */
      let placed = [];
      for (const scale of LABEL_SCALES) {
        placed = this.placeLabels(panelMarks, scale, [...obstacles, ...this.labelBoxes], grid);
        if (!placed.some((label) => label.isDisplaced)) break;
      }
      labels.push(...placed);
      this.labelBoxes.push(...placed.flatMap(({ box }) => box ?? []));
    }
    const leaders = [];
    setChildCount(this.labels, labels.length, () => createSvgElement("text"));
    for (const [index, { text, size, anchor, role, box }] of labels.entries()) {
      const node = this.labels.children[index];
      setText(node, box ? text : "");
      if (!box) continue;
      const position = { x: box.left + 3, y: box.top + box.height / 2 + 0.35 * size };
      setAttributes(node, { class: `role-${role}`, "font-size": size, ...position });
      const leaderEnd = findLeaderEnd(anchor, box);
      if (leaderEnd) leaders.push(`M${anchor}L${leaderEnd}`);
    }
    setAttributes(this.leaders, { d: leaders.join("") });
  }
}
