// On a phone the controls lie below their figure. These functions bring the figure back into view.

import { prefersReducedMotion } from "../dom.js";

const MIN_VISIBLE_FRACTION = 0.7;
const SLIDER_CLEARANCE = 36;

/** @param {Element} root */
const findMainStage = (root) =>
  /** @type {HTMLElement | null} */ (
    root.querySelector('[data-name="main"] .be-stage') ?? root.querySelector(".be-stage")
  );

/** Return how much of `box` is in the window, as a fraction of what could be. @param {DOMRect} box */
const getVisibleFraction = ({ top, bottom, height }) =>
  (Math.min(bottom, innerHeight) - Math.max(top, 0)) / Math.min(height, innerHeight);

/** @param {HTMLElement} root */
export function scrollFigureIntoView(root) {
  const stage = findMainStage(root);
  if (!stage || getVisibleFraction(stage.getBoundingClientRect()) > MIN_VISIBLE_FRACTION) return;
  // A player's transport is above its stage on a phone, and being sticky would otherwise cover the stage's top.
  (stage.closest(".be-player") ?? stage).scrollIntoView({ behavior: prefersReducedMotion() ? "instant" : "smooth" });
}

/** Float a figure that has scrolled away beside `slider`, until the pointer is released. @param {HTMLElement} root @param {HTMLElement} slider */
export function floatFigureDuringDrag(root, slider) {
  const stage = findMainStage(root);
  if (!stage?.clientHeight || stage.classList.contains("is-floating") || slider.closest("dialog")) return;
  const [figureBox, sliderBox] = [stage.getBoundingClientRect(), slider.getBoundingClientRect()];
  const isBeside = figureBox.right <= sliderBox.left;
  if (getVisibleFraction(figureBox) > (isBeside ? 0 : MIN_VISIBLE_FRACTION)) return;
  const [spaceAbove, spaceBelow] = [sliderBox.top, innerHeight - sliderBox.bottom].map((gap) => gap - SLIDER_CLEARANCE);
  const scale = Math.min(Math.max(spaceAbove, spaceBelow) / figureBox.height, 1);
  const top = spaceAbove >= spaceBelow ? 0 : innerHeight - scale * figureBox.height;
  stage.style.transform = `translateY(${top - figureBox.top}px) scale(${scale})`;
  stage.classList.add("is-floating");
  const listeners = new AbortController();
  const restoreFigure = () => {
    stage.style.transform = "";
    stage.classList.remove("is-floating");
    listeners.abort();
  };
  for (const type of ["pointerup", "pointercancel"])
    addEventListener(type, restoreFigure, { signal: listeners.signal });
}
