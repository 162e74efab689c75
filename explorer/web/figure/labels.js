// Positions labels near their anchors, so that they cover neither each other nor the lines of the figure.

import { clamp } from "../dom.js";
import { intersects } from "./axes.js";

const CELL_SIZE = 3;
// Costs are in pixels of displacement: a label moves up to this far to uncover a line.
const COVER_COST = 70;
const BLOCKED_LEADER_COST = 50;
// A label that ends up farther than this from its anchor is joined to it by a leader line.
const MIN_LEADER_LENGTH = 22;
const COST_PER_COVERED_CELL = 1.5;

/** Candidate displacements with their lengths, shortest first. */
const OFFSETS = (() => {
  const steps = [0, 4, 8, 13, 19, 26, 34, 43, 54, 66, 80, 96, 115, 140, 170].flatMap((step) =>
    step ? [-step, step] : 0,
  );
  const offsets = steps.flatMap((dx) =>
    steps.map((dy) => ({ dx, dy, distance: Math.hypot(dx, dy > 0 ? 1.2 * dy : dy) })),
  );
  return offsets.sort((first, second) => first.distance - second.distance);
})();

/** The cells of a coarse grid that lines pass through, with constant-time counts over a rectangle. */
export class OccupancyGrid {
  /** @param {number} width @param {number} height in pixels */
  constructor(width, height) {
    this.columnCount = Math.ceil(width / CELL_SIZE) + 2;
    this.rowCount = Math.ceil(height / CELL_SIZE) + 2;
    /** Row and column 0 stay empty, so that `accumulate` can make this a summed-area table. */
    this.cells = new Int32Array(this.columnCount * this.rowCount);
  }

  /** Mark the part of a segment that lies in `clip`. @param {Pixel} start @param {Pixel} end @param {Rect} clip */
  addSegment([startX, startY], [endX, endY], { left, top, width, height }) {
    const stepCount = Math.ceil(Math.max(Math.abs(endX - startX), Math.abs(endY - startY)) / CELL_SIZE) || 1;
    for (let step = 0; step <= stepCount; step++) {
      const x = startX + ((endX - startX) * step) / stepCount;
      const y = startY + ((endY - startY) * step) / stepCount;
      if (x < left || x > left + width || y < top || y > top + height) continue;
      this.cells[(Math.floor(y / CELL_SIZE) + 1) * this.columnCount + Math.floor(x / CELL_SIZE) + 1] = 1;
    }
  }

  /** Call once, after the last segment. */
  accumulate() {
    const { cells, columnCount } = this;
    for (let start = columnCount; start < cells.length; start += columnCount) {
      for (let index = start + 1, rowSum = 0; index < start + columnCount; index++) {
        rowSum += cells[index];
        cells[index] = rowSum + cells[index - columnCount];
      }
    }
  }

  /** @param {Rect} box */
  countCells({ left, top, width, height }) {
    const { cells, columnCount, rowCount } = this;
    const getColumn = (/** @type {number} */ x) => clamp(Math.round(x / CELL_SIZE), 0, columnCount - 1);
    const getRowStart = (/** @type {number} */ y) => clamp(Math.round(y / CELL_SIZE), 0, rowCount - 1) * columnCount;
    const [first, last] = [getColumn(left), getColumn(left + width)];
    const [upper, lower] = [getRowStart(top), getRowStart(top + height)];
    return cells[lower + last] - cells[lower + first] - cells[upper + last] + cells[upper + first];
  }
}

/** Return the point of `box` at which the leader line from `anchor` ends, if it needs one. @param {Pixel} anchor @param {Rect} box @returns {Pixel | undefined} */
export function findLeaderEnd([x, y], { left, top, width, height }) {
  const [endX, endY] = [clamp(x, left, left + width), clamp(y, top, top + height)];
  return Math.hypot(endX - x, endY - y) > MIN_LEADER_LENGTH ? [endX, endY] : undefined;
}

/** @param {Pixel} anchor @param {Rect} box @param {Rect[]} occupied */
function isLeaderBlocked([x, y], box, occupied) {
  const end = findLeaderEnd([x, y], box);
  if (!end) return false;
  return [0.3, 0.5, 0.7, 0.9].some((fraction) => {
    const point = { left: x + fraction * (end[0] - x), top: y + fraction * (end[1] - y), width: 0, height: 0 };
    return occupied.some((other) => intersects(point, other));
  });
}

/**
 * Return the cheapest box near `preferred` that lies in `bounds` and touches none of `occupied`, if there is one.
 * @param {Pixel} anchor @param {Rect} preferred @param {Rect} bounds @param {Rect[]} occupied @param {OccupancyGrid} [grid] the lines to avoid
 */
export function findLabelBox(anchor, preferred, bounds, occupied, grid) {
  const { width, height } = preferred;
  const [maxLeft, maxTop] = [bounds.left + bounds.width - width, bounds.top + bounds.height - height];
  const [left, top] = [clamp(preferred.left, bounds.left, maxLeft), clamp(preferred.top, bounds.top, maxTop)];
  /** @type {Rect | undefined} */
  let best;
  let bestCost = Number.POSITIVE_INFINITY;
  for (const { dx, dy, distance } of OFFSETS) {
    if (distance >= bestCost) break;
    const box = { left: left + dx, top: top + dy, width, height };
    if ((dx && (box.left < bounds.left || box.left > maxLeft)) || (dy && (box.top < bounds.top || box.top > maxTop))) {
      continue;
    }
    const coveredCount = grid?.countCells(box) ?? 0;
    const cost =
      distance + (coveredCount ? COVER_COST + Math.min(COST_PER_COVERED_CELL * coveredCount, COVER_COST) : 0);
    if (cost >= bestCost || occupied.some((other) => intersects(box, other))) continue;
    const totalCost = cost + (isLeaderBlocked(anchor, box, occupied) ? BLOCKED_LEADER_COST : 0);
    if (totalCost < bestCost) [best, bestCost] = [box, totalCost];
  }
  return best;
}
