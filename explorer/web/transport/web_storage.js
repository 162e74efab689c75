// sessionStorage and localStorage, which a browser may refuse or fill up.

/** Refused writes, which last until the page is closed. @type {Map<string, string | null>} */
const unstoredEntries = new Map();

/** @param {"sessionStorage" | "localStorage"} area @param {string} name */
export function readStorage(area, name) {
  const unstored = unstoredEntries.get(`${area}/${name}`);
  if (unstored !== undefined) return unstored;
  try {
    return window[area].getItem(name);
  } catch {
    return null;
  }
}

/**
 * Writes an entry, or deletes it if `text` is null. Returns whether that succeeded.
 * @param {"sessionStorage" | "localStorage"} area @param {string} name @param {string | null} text
 */
export function writeStorage(area, name, text) {
  try {
    if (text === null) window[area].removeItem(name);
    else window[area].setItem(name, text);
    unstoredEntries.delete(`${area}/${name}`);
    return true;
  } catch {
    unstoredEntries.set(`${area}/${name}`, text);
    return false;
  }
}

/** Returns the total length of the entries. @param {"sessionStorage" | "localStorage"} area */
export function countStoredCharacters(area) {
  try {
    return Object.values(window[area]).reduce((count, text) => count + text.length, 0);
  } catch {
    return 0;
  }
}

/** Returns a random token. crypto.randomUUID is not available on plain HTTP. */
export const createToken = () =>
  crypto.getRandomValues(new Uint32Array(4)).reduce((text, part) => text + part.toString(16).padStart(8, "0"), "");
