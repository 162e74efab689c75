// The player's buttons, scrubber and speed, and the text under them: captions, pseudocode and verdicts.

import { createElement, setAttributes, setChildCount, setText } from "../dom.js";
import { setButtonIcon } from "../icons.js";

/** @param {string} className */
const createButton = (className) => createElement("button", { type: "button", class: `be-button ${className}` });

export class PlaybackControls {
  /** @param {import("./playhead.js").Playhead} playhead */
  constructor(playhead) {
    this.playhead = playhead;
    this.playButton = createButton("kind-primary be-play");
    this.stepButtons = {
      restart: createButton("kind-icon"),
      back: createButton("kind-icon"),
      forward: createButton("kind-icon"),
    };
    this.scrubber = createElement("input", { type: "range", name: "at", min: 0, step: 1 });
    this.counter = createElement("span", { class: "be-counter" });
    this.speedSelect = createElement("select", { name: "speed" });
    this.bar = createElement("div", { class: "be-transport" }, this.playButton, ...Object.values(this.stepButtons));
    this.bar.append(this.scrubber, this.counter, this.speedSelect);
    this.captions = createElement("div", { class: "be-captions" });
    this.verdicts = createElement("div", { class: "be-verdicts" });
    this.text = createElement("div", { class: "be-player-text" }, this.captions, this.verdicts);
    /** @type {{caption: HTMLElement, pseudocode: HTMLElement}[]} */
    this.lanes = [];
    /** @type {Record<string, string>} */
    this.labels = {};

    this.playButton.onclick = () => (playhead.isPlaying ? playhead.pause() : playhead.play());
    this.stepButtons.restart.onclick = () => playhead.seek(0);
    this.stepButtons.back.onclick = () => playhead.queueStep(-1);
    this.stepButtons.forward.onclick = () => playhead.queueStep(1);
    this.scrubber.oninput = () => playhead.seek(this.scrubber.valueAsNumber);
    this.speedSelect.onchange = () => playhead.setSpeed(this.speedSelect.value);
  }

  /** @param {RunHeader} header @param {string[]} speeds */
  setRun({ labels, step_count, lanes }, speeds) {
    this.labels = labels;
    for (const [name, button] of Object.entries(this.stepButtons)) setButtonIcon(button, name, labels[name]);
    setAttributes(this.scrubber, { max: step_count, "aria-label": labels.scrubber });
    setAttributes(this.speedSelect, { "aria-label": labels.speed });
    const createOption = (/** @type {string} */ speed) =>
      createElement("option", { value: speed }, labels[speed] ?? labels.per_second.replace("{count}", speed));
    this.speedSelect.replaceChildren(...speeds.map(createOption));
    this.lanes = lanes.map(({ pseudocode }) => ({
      caption: createElement("p", { class: "be-reading" }),
      pseudocode: createElement(
        "ol",
        { class: "be-pseudocode" },
        ...pseudocode.map((line) => createElement("li", {}, line)),
      ),
    }));
    this.captions.replaceChildren(...this.lanes.map((lane) => createElement("div", {}, lane.caption, lane.pseudocode)));
  }

  /** @param {number} burn */
  drawBar(burn) {
    const { step, stepCount, isPlaying, speed } = this.playhead;
    const icon = isPlaying ? "pause" : "play";
    setButtonIcon(this.playButton, icon, this.labels[icon]);
    this.scrubber.value = String(step);
    this.scrubber.style.cssText = `--filled:${(100 * step) / stepCount}%;--marked:${(100 * burn) / stepCount}%`;
    if (this.speedSelect.value !== speed) this.speedSelect.value = speed;
    const format = (/** @type {number} */ count) => count.toLocaleString("en");
    setText(this.counter, this.labels.count.replace("{step}", format(step)).replace("{steps}", format(stepCount)));
  }

  /** Show each lane's phase with its line of pseudocode, or else `sentence`. @param {Phase[]} phases @param {string} sentence */
  drawCaptions(phases, sentence) {
    this.text.classList.toggle("explaining", phases.length > 0);
    for (const [index, { caption, pseudocode }] of this.lanes.entries()) {
      setText(caption, phases[index]?.text ?? (index ? "" : sentence));
      for (const [line, item] of [...pseudocode.children].entries()) {
        item.classList.toggle("current", line + 1 === phases[index]?.line);
      }
    }
  }

  /** @param {VerdictNote[]} notes */
  drawVerdicts(notes) {
    setChildCount(this.verdicts, notes.length, () =>
      createElement("p", {}, createElement("strong"), " ", createElement("span")),
    );
    for (const [index, { lead, text, role }] of notes.entries()) {
      const node = this.verdicts.children[index];
      setAttributes(node, { class: `be-note role-${role}` });
      setText(node.children[0], lead);
      setText(node.children[1], text);
    }
  }
}
