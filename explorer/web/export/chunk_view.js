// The state of one route: which node and slider position it shows, and the packed page for that.

const ENTRY_TOKEN = "⟦entry⟧";
const REGIONS = ["navigation", "header", "body", "overlays"];
// The steps around the playhead whose explanations go to the player.
const [STEPS_BEFORE, STEPS_AFTER] = [2, 12];

/** Reads a decimal, a fraction or a percentage. @param {string} text */
function parseEntry(text) {
  const decimal = String.raw`[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?`;
  const pattern = new RegExp(String.raw`^(${decimal})\s*(?:(%)|/\s*(${decimal}))?$`, "i");
  const match = pattern.exec(text.normalize("NFKC").replaceAll("−", "-").trim());
  return match ? Number(match[1]) / (match[2] ? 100 : Number(match[3] ?? 1)) : Number.NaN;
}

/** @param {EntryRule[]} rules @param {string} text */
export function findTransition(rules, text) {
  const entry = parseEntry(text);
  const isMatch = (/** @type {EntryRule} */ { low, high, accepts_text }) =>
    accepts_text || (Number.isFinite(entry) && entry >= (low ?? -Infinity) && entry <= (high ?? Infinity));
  return rules.find(isMatch)?.transition;
}

/** Returns the message that the renderer takes: see views/packing.py. @param {object} page @param {[string, Uint8Array][]} blobs */
function packPage(page, blobs) {
  let byteCount = 0;
  const arrays = blobs.map(([id, { length }]) => {
    byteCount += length;
    return /** @type {const} */ ([id, { offset: byteCount - length, rows: 1, columns: length, type: "uint8" }]);
  });
  const header = new TextEncoder().encode(JSON.stringify({ ...page, blobs: Object.fromEntries(arrays) }));
  const bytes = new Uint8Array(4 + header.length + byteCount);
  new DataView(bytes.buffer).setUint32(0, header.length, true);
  bytes.set(header, 4);
  for (const [index, [, blob]] of blobs.entries()) bytes.set(blob, 4 + header.length + arrays[index][1].offset);
  return bytes;
}

export class ChunkView {
  /** Elements that replace those of the same name. @type {Map<string, number>} */
  #patches = new Map();
  /** The player's keys, once it has moved. @type {Record<string, string>} */
  #playback = {};
  #searchText = "";
  entry = "";

  /** @param {Chunk} chunk */
  constructor(chunk) {
    this.chunk = chunk;
    this.node = chunk.nodes[0];
    this.state = this.node.states[0];
  }

  /** @param {Transition} transition */
  apply({ node, patches, clears_entry, resets_sliders }) {
    if (node !== null) {
      const values = this.node.slider_keys.map((key, index) => /** @type {const} */ ([key, this.state.values[index]]));
      this.node = this.chunk.nodes[node];
      this.state = this.node.states[0];
      this.#playback = {};
      if (!resets_sliders && !clears_entry) for (const [key, value] of values) this.#moveSlider(key, value);
    }
    for (const index of patches) this.#patches.set(this.chunk.elements[index].name, index);
    if (clears_entry) this.entry = "";
  }

  /** Shows the state nearest to `value` on this slider, and nearest to the current one on the others. @param {string} key @param {number} value */
  #moveSlider(key, value) {
    const movedIndex = this.node.slider_keys.indexOf(key);
    if (movedIndex < 0 || !Number.isFinite(value)) return;
    const getGap = (/** @type {GridState} */ { values }) => Math.abs(values[movedIndex] - value);
    const getShift = (/** @type {GridState} */ { values }) =>
      values.reduce((total, other, index) => {
        const current = this.state.values[index];
        return (
          total +
          (index === movedIndex || other === current
            ? 0
            : 1 + Math.abs(other - current) / (1 + Math.abs(other) + Math.abs(current)))
        );
      }, 0);
    this.state = this.node.states.reduce((best, state) =>
      (getGap(state) - getGap(best) || getShift(state) - getShift(best)) < 0 ? state : best,
    );
  }

  /** Applies the changes of sliders, of the search box and of the player. @param {Record<string, string | null>} changes */
  applyChanges(changes) {
    for (const [key, text] of Object.entries(changes)) {
      if (key === this.chunk.search_key) this.#searchText = text ?? "";
      else if (this.node.slider_keys.includes(key)) this.#moveSlider(key, parseEntry(text ?? ""));
      else this.#playback[key] = text ?? "";
    }
  }

  /** @param {Record<string, any>} player */
  #buildCue({ cue, blob }) {
    const at = Number(this.#playback.at ?? cue.at);
    const stored = this.chunk.annotations[blob] ?? {};
    let firstStep = Math.max(at - STEPS_BEFORE, 1);
    while (firstStep <= at && !stored[firstStep]) firstStep++;
    const annotations = [];
    for (let step = firstStep; step <= at + STEPS_AFTER && stored[step]; step++) annotations.push(stored[step]);
    return { ...cue, at, speed: this.#playback.speed ?? cue.speed, first_step: firstStep, annotations };
  }

  /** @param {Record<string, string>} progress */
  pack(progress) {
    const { chunk } = this;
    const needle = this.#searchText
      .normalize("NFKC")
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]/gu, "");
    /** @type {Map<string, Uint8Array>} */
    const blobs = new Map();
    /** @param {string} token */
    const fillToken = (token) => {
      const placeholder = chunk.placeholders[token];
      if (!placeholder) return token === ENTRY_TOKEN ? this.entry : token;
      return placeholder.texts[placeholder.task_keys.filter((key) => key in progress).length];
    };
    /** @param {any} value @returns {any} */
    const fillText = (value) => (Array.isArray(value) ? value.map(fillText) : value?.replace(/⟦[^⟧]*⟧/g, fillToken));
    /** @param {number} index @returns {Record<string, any>[]} */
    const expand = (index) => {
      const element = { ...chunk.elements[this.#patches.get(chunk.elements[index].name) ?? index] };
      if (chunk.search_texts[element.name]?.includes(needle) === false) return [];
      // These fields are always drawn as plain text.
      for (const field of ["text", "label", "options"]) if (element[field]) element[field] = fillText(element[field]);
      if (element.key && element.key === chunk.search_key) element.text = this.#searchText;
      if (element.children) element.children = element.children.flatMap(expand);
      if (element.blob) blobs.set(element.blob, /** @type {Uint8Array} */ (chunk.blobs.get(element.blob)));
      if (element.cue) element.cue = this.#buildCue(element);
      return [element];
    };
    const regions = Object.fromEntries(REGIONS.map((region) => [region, this.state.page[region].flatMap(expand)]));
    return packPage({ ...this.state.page, ...regions, labels: chunk.labels }, [...blobs]);
  }
}
