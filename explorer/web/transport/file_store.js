// The user's files, kept in the browser by fingerprint.
// A small "tab" file is in sessionStorage while there is room, and so ends with its tab. Other files are in IndexedDB.
import { countStoredCharacters, createToken, readStorage, writeStorage } from "./web_storage.js";

const PREFIX = "bayes-explorer.file.";
const TAB_ID_NAME = "bayes-explorer.tab";
const OBJECT_STORE = "files";
const MAX_SESSION_FILE_BYTES = 500_000;
// Browsers allow about 5 million characters, and the drafts must still fit.
const MAX_SESSION_CHARACTERS = 2_000_000;
// IndexedDB cannot tell when a tab has closed, so a "tab" file there is deleted once it has gone unused for this long.
const TAB_FILE_LIFETIME_MS = 3 * 24 * 3600 * 1000;

/** @template T @param {IDBRequest<T>} request @returns {Promise<T>} */
const awaitRequest = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** @type {Promise<IDBDatabase> | undefined} */
let database;

/**
 * Runs `operation` in a transaction, and resolves to its result once that has been committed.
 * @param {(store: IDBObjectStore) => IDBRequest} operation
 */
async function runTransaction(operation) {
  if (!database) {
    const request = indexedDB.open("bayes-explorer", 1);
    request.onupgradeneeded = () => request.result.createObjectStore(OBJECT_STORE).createIndex("expiry", "expiry");
    database = awaitRequest(request);
  }
  const transaction = (await database).transaction(OBJECT_STORE, "readwrite");
  const request = operation(transaction.objectStore(OBJECT_STORE));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

/** @param {ArrayBuffer} content */
const encodeBase64 = (content) =>
  btoa(Array.from(new Uint8Array(content), (byte) => String.fromCharCode(byte)).join(""));
/** @param {string} text */
const decodeBase64 = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0)).buffer;

export class FileStore {
  /** This page's own copies, which also serve when storage is refused. @type {Map<string, StoredFile>} */
  #files = new Map();
  #tabId = readStorage("sessionStorage", TAB_ID_NAME) ?? createToken();

  constructor() {
    writeStorage("sessionStorage", TAB_ID_NAME, this.#tabId);
    this.#deleteExpired().catch(() => {});
  }

  async #deleteExpired() {
    /** @type {string[]} */
    const keys = await runTransaction((store) => store.index("expiry").getAllKeys(IDBKeyRange.upperBound(Date.now())));
    for (const key of keys) if (!key.startsWith(this.#tabId)) await runTransaction((store) => store.delete(key));
  }

  /**
   * Keeps a file. Resolves to whether it will survive a reload.
   * @param {string} fingerprint @param {StoredFile} file @param {"tab" | "browser"} scope
   */
  async put(fingerprint, { name, is_tidy, content }, scope) {
    const file = { name, is_tidy, content };
    this.#files.set(fingerprint, file);
    if (scope === "tab" && content.byteLength <= MAX_SESSION_FILE_BYTES) {
      const text = JSON.stringify({ ...file, content: encodeBase64(content) });
      const hasRoom = countStoredCharacters("sessionStorage") + text.length <= MAX_SESSION_CHARACTERS;
      if (hasRoom && writeStorage("sessionStorage", PREFIX + fingerprint, text)) return true;
    }
    const record = scope === "tab" ? { ...file, expiry: Date.now() + TAB_FILE_LIFETIME_MS } : file;
    const key = `${scope === "tab" ? this.#tabId : scope}/${fingerprint}`;
    return runTransaction((store) => store.put(record, key)).then(
      () => true,
      () => false,
    );
  }

  /** @param {string} fingerprint @returns {Promise<StoredFile | undefined>} */
  async get(fingerprint) {
    if (this.#files.has(fingerprint)) return this.#files.get(fingerprint);
    const stored = JSON.parse(readStorage("sessionStorage", PREFIX + fingerprint) ?? "null");
    if (stored) return { ...stored, content: decodeBase64(stored.content) };
    /** @param {string} owner */
    const read = (owner) => runTransaction((store) => store.get(`${owner}/${fingerprint}`)).catch(() => undefined);
    const tabFile = await read(this.#tabId);
    if (tabFile) await this.put(fingerprint, tabFile, "tab");
    return tabFile ?? read("browser");
  }

  /** Deletes a "browser" file. @param {string} fingerprint */
  async delete(fingerprint) {
    await runTransaction((store) => store.delete(`browser/${fingerprint}`)).catch(() => {});
  }
}
