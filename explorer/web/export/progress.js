// The course progress of a site, in the same storage entry and file format as in the app: see course/progress.py.
import { saveBlob } from "../dom.js";
import { readStorage, writeStorage } from "../transport/web_storage.js";

/** @param {string} text @returns {any} */
function parseJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

/** @param {unknown} entries @returns {Record<string, string>} */
const selectValidEntries = (entries) =>
  Object.fromEntries(Object.entries(entries ?? {}).filter(([, text]) => typeof text === "string" && text));

export class ProgressStore {
  /** @param {ProgressFormat | undefined} format undefined for a file without a course */
  constructor(format) {
    this.format = format;
  }

  read() {
    const text = this.format && readStorage("localStorage", this.format.storage_name);
    return selectValidEntries(parseJson(text ?? "{}"));
  }

  /** Replaces the stored entries. A null entry is omitted. @param {Record<string, string | null>} entries */
  write(entries) {
    if (this.format)
      writeStorage("localStorage", this.format.storage_name, JSON.stringify(selectValidEntries(entries)));
  }

  saveFile() {
    const { format, version, file_name } = /** @type {ProgressFormat} */ (this.format);
    const text = JSON.stringify({ format, version, entries: this.read() }, null, 2);
    saveBlob(new Blob([text], { type: "application/json" }), file_name);
  }

  /** Merges a progress file into the stored entries, which take precedence. Returns whether it was one. @param {string} text */
  restoreFile(text) {
    const content = parseJson(text);
    const isValid = content?.format === this.format?.format && content?.version === this.format?.version;
    if (isValid) this.write({ ...selectValidEntries(content.entries), ...this.read() });
    return isValid;
  }
}
