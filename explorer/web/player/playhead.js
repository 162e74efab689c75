// The position in a run, its clock, and the annotations that stepping needs. It draws nothing.

import { clamp, prefersReducedMotion } from "../dom.js";

const SLOW_MOTION = "slow";
const PHASE_SECONDS = 1.5;
const GLIDE_SECONDS = 0.35;
const MAX_TICK_SECONDS = 0.25;
const REPORT_DELAY_MS = 250;
// Annotations are requested when fewer than this many steps ahead have them.
const PREFETCH_STEP_COUNT = 5;

export class Playhead {
  /** @param {RenderContext} context @param {() => void} redraw */
  constructor(context, redraw) {
    this.context = context;
    this.redraw = redraw;
    this.stepCount = 0;
    /** The steps taken, with a fraction while playing. While a phase is shown, it is the step being explained. */
    this.position = 0;
    /** The phase on show, or undefined if no step is being explained. @type {number | undefined} */
    this.phase = undefined;
    this.phaseSeconds = PHASE_SECONDS;
    this.speed = "";
    /** The phases of each lane, by step. @type {Map<number, Phase[][]>} */
    this.annotations = new Map();
    /** Presses of the step buttons that wait for annotations. @type {number[]} */
    this.queuedDirections = [];
    /** The reports that are unanswered. Their echoes must not move the playhead. @type {Set<Keys>} */
    this.pendingReports = new Set();
    /** @type {Cue | undefined} */
    this.cue = undefined;
    this.animationFrame = this.reportTimer = 0;
  }

  get step() {
    return Math.floor(this.position);
  }

  get isPlaying() {
    return this.animationFrame !== 0;
  }

  /** The phase on show in each lane. A lane with fewer phases stays on its last. */
  get phases() {
    const { phase } = this;
    if (phase === undefined) return [];
    return this.annotations.get(this.step)?.map((phases) => phases[Math.min(phase, phases.length - 1)]) ?? [];
  }

  /** Where the walkers are. They move during the last phase of the step being explained. */
  get walkerPosition() {
    if (this.phase === undefined) return this.position;
    const isLastPhase = this.phase >= this.countPhases(this.step) - 1;
    return this.step - 1 + (isLastPhase ? Math.min(this.phaseSeconds / GLIDE_SECONDS, 1) : 0);
  }

  /** @param {number} step */
  countPhases(step) {
    return Math.max(...(this.annotations.get(step)?.map((phases) => phases.length) ?? [1]));
  }

  /** Take in Python's answer. @param {Cue} cue @param {number} stepCount @param {boolean} isNewRun */
  applyCue(cue, stepCount, isNewRun) {
    const previous = this.cue;
    const isEcho = (/** @type {string} */ key, /** @type {string} */ text) =>
      [...this.pendingReports].some((report) => report[key] === text);
    [this.cue, this.stepCount] = [cue, stepCount];
    if (isNewRun) this.annotations.clear();
    for (const [index, lanes] of cue.annotations.entries()) this.annotations.set(cue.first_step + index, lanes);
    if (cue.speed !== previous?.speed && !isEcho("speed", cue.speed)) this.speed = cue.speed;

    if (previous && isNewRun && cue.autoplays && !prefersReducedMotion()) {
      this.moveTo(0);
      this.play();
    } else if (cue.at !== previous?.at && !isEcho("at", String(cue.at))) {
      this.stopClock();
      this.moveTo(cue.at);
    } else if (isNewRun) {
      this.moveTo(this.isPlaying ? this.step : cue.at);
    }
    this.applyQueuedSteps();
  }

  /** Jump to the end of `step`, dropping whatever was waiting. @param {number} step */
  moveTo(step) {
    clearTimeout(this.reportTimer);
    this.queuedDirections = [];
    this.position = clamp(step, 0, this.stepCount);
    [this.phase, this.phaseSeconds] = [undefined, PHASE_SECONDS];
  }

  /** @param {number} step */
  seek(step) {
    this.moveTo(step);
    this.scheduleReport();
    this.redraw();
  }

  /** @param {string} speed */
  setSpeed(speed) {
    this.speed = speed;
    this.seek(this.step);
  }

  /** Move one phase forward (1) or back (-1), as soon as that phase's annotation is here. @param {number} direction */
  queueStep(direction) {
    this.stopClock();
    [this.position, this.phaseSeconds] = [this.step, PHASE_SECONDS];
    this.queuedDirections.push(direction);
    this.applyQueuedSteps();
    this.scheduleReport();
    this.redraw();
  }

  applyQueuedSteps() {
    while (this.queuedDirections.length > 0 && this.movePhase(this.queuedDirections[0])) this.queuedDirections.shift();
  }

  /** Move by one phase. Return false if an annotation is missing, which is then requested. @param {number} direction */
  movePhase(direction) {
    const { step, phase } = this;
    if (phase !== undefined && phase + direction >= 0 && phase + direction < this.countPhases(step)) {
      this.phase = phase + direction;
      return true;
    }
    const nextStep = step + direction;
    if (nextStep > this.stepCount) return true;
    if (nextStep < 1) {
      [this.position, this.phase] = [0, undefined];
      return true;
    }
    const isAnnotated = this.annotations.has(nextStep);
    if (isAnnotated) [this.position, this.phase] = [nextStep, direction > 0 ? 0 : this.countPhases(nextStep) - 1];
    const prefetchStep = clamp(nextStep + (direction > 0 ? PREFETCH_STEP_COUNT : -1), 1, this.stepCount);
    if (!(isAnnotated && this.annotations.has(prefetchStep)) && this.pendingReports.size === 0) this.report();
    return isAnnotated;
  }

  scheduleReport() {
    clearTimeout(this.reportTimer);
    this.reportTimer = setTimeout(() => this.report(), REPORT_DELAY_MS);
  }

  /** Send the playhead, for the address and for the annotations around it. It adds no history entry. */
  async report() {
    clearTimeout(this.reportTimer);
    const { step, speed } = this;
    const changes = { at: String(step), speed };
    this.pendingReports.add(changes);
    await this.context.sendEdit({ changes }, { replacesHistory: true });
    this.pendingReports.delete(changes);
    if (this.annotations.has(Math.min(step + 1, this.stepCount))) {
      this.applyQueuedSteps();
    } else {
      // The host gave no annotations, so asking again at once would not either.
      this.queuedDirections = [];
      if (this.speed === SLOW_MOTION) this.stopClock();
    }
    this.redraw();
  }

  play() {
    this.stopClock();
    if (this.position >= this.stepCount) this.moveTo(0);
    let previousTime = performance.now();
    const tick = (/** @type {number} */ time) => {
      this.animationFrame = requestAnimationFrame(tick);
      this.advance(clamp((time - previousTime) / 1000, 0, MAX_TICK_SECONDS));
      previousTime = time;
      this.redraw();
    };
    this.animationFrame = requestAnimationFrame(tick);
  }

  /** @param {number} seconds */
  advance(seconds) {
    if (this.speed !== SLOW_MOTION) {
      this.phase = undefined;
      this.position = Math.min(this.position + seconds * Number(this.speed), this.stepCount);
      if (this.position === this.stepCount) this.pause();
      return;
    }
    this.phaseSeconds += seconds;
    if (this.phaseSeconds < PHASE_SECONDS) return;
    const isStepComplete = this.phase === undefined || this.phase >= this.countPhases(this.step) - 1;
    if (isStepComplete && this.step === this.stepCount) this.pause();
    else if (this.movePhase(1)) this.phaseSeconds = 0;
  }

  pause() {
    this.stopClock();
    [this.position, this.phaseSeconds] = [this.step, PHASE_SECONDS];
    this.report();
    this.redraw();
  }

  stopClock() {
    cancelAnimationFrame(this.animationFrame);
    this.animationFrame = 0;
  }

  dispose() {
    this.stopClock();
    this.moveTo(this.step);
  }
}
