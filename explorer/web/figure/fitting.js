// Sizes a page's main figure to the window: magnified while presenting, reduced in an embedded frame.

const MIN_WINDOW_WIDTH = 640;
const MIN_FITTED_WIDTH = 400;
// The figure is laid out at least this wide, in its own pixels, and then scaled.
const MIN_PRESENTED_WIDTH = 800;
const MIN_EMBEDDED_WIDTH = 660;
// How far the figure may be flattened, as a fraction of its normal height.
const MIN_PRESENTED_HEIGHT = 0.8;
const MIN_EMBEDDED_HEIGHT = 0.55;
const BOTTOM_GAP = 10;

/** Return the group that shares the window with `stage`, if `stage` is the main figure. @param {HTMLElement} stage */
export function findFittedGroup(stage) {
  const group = stage.closest('[data-name="main"]');
  return group?.querySelector(".be-stage") === stage ? group : undefined;
}

/**
 * Return the scale of a stage and its height before scaling, or undefined if it keeps its normal size.
 * @param {HTMLElement} root @param {HTMLElement} stage @param {number} normalHeight
 */
export function fitToWindow(root, stage, normalHeight) {
  const isPresenting = root.classList.contains("presenting");
  const group = (isPresenting || root.classList.contains("embed")) && findFittedGroup(stage);
  if (!group || innerWidth < MIN_WINDOW_WIDTH || stage.clientWidth < MIN_FITTED_WIDTH) return undefined;
  const reservedHeight = Number.parseFloat(getComputedStyle(stage).getPropertyValue("--be-reserved-height")) || 0;
  const otherHeight = group.getBoundingClientRect().bottom - root.getBoundingClientRect().top - stage.offsetHeight;
  const freeHeight = innerHeight - reservedHeight - BOTTOM_GAP - otherHeight;
  if (!isPresenting) {
    const zoom = Math.min(stage.clientWidth / MIN_EMBEDDED_WIDTH, 1);
    if (root.classList.contains("be-inline")) return { zoom, height: normalHeight };
    const height = Math.max(freeHeight / zoom, MIN_EMBEDDED_HEIGHT * normalHeight);
    return { zoom, height: Math.floor(Math.min(height, 1.5 * normalHeight)) };
  }
  const minHeight = MIN_PRESENTED_HEIGHT * normalHeight;
  const zoom = Math.max(Math.min(freeHeight / minHeight, stage.clientWidth / MIN_PRESENTED_WIDTH), 1);
  return { zoom, height: Math.floor(Math.max(freeHeight, minHeight) / zoom) };
}
