// The HTTP requests of one tab: see server/api_routes.py.
import { FileStore } from "./file_store.js";
import { readMessages } from "./messages.js";
import { createToken, readStorage } from "./web_storage.js";

export class ApiClient {
  #headers = { "X-Explorer-Tab": createToken() };
  #apiUrl;
  files = new FileStore();

  /** @param {URL} apiUrl */
  constructor(apiUrl) {
    this.#apiUrl = apiUrl;
    // The server then drops its copies of this tab's files at once, without waiting for their timeout.
    addEventListener("pagehide", () => this.send("tab", { method: "DELETE", keepalive: true }).catch(() => {}));
  }

  /** @param {string} path */
  getUrl(path) {
    return new URL(path, this.#apiUrl).href;
  }

  /** Sends a request, by default a POST. A gateway's error counts as a lost connection. @param {string} path @param {RequestInit} options */
  async send(path, options) {
    const response = await fetch(this.getUrl(path), {
      method: "POST",
      headers: this.#headers,
      referrerPolicy: "no-referrer",
      ...options,
    });
    if (response.status > 500) throw new TypeError(`The server is unavailable (${response.status}).`);
    return response;
  }

  /** Gives the server a copy of a file, and resolves to its fingerprint. @param {StoredFile} file @returns {Promise<string>} */
  async uploadFile({ name, is_tidy, content }) {
    const parameters = new URLSearchParams({ name, ...(is_tidy ? { is_tidy: "1" } : {}) });
    return (await (await this.send(`files?${parameters}`, { body: content })).json()).fingerprint;
  }

  /** Resolves to the server's copy of a file, or to undefined if it has dropped that. @param {string} fingerprint */
  async #fetchFile(fingerprint) {
    const response = await this.send(`files/${fingerprint}`, { method: "GET" });
    return response.ok ? response.arrayBuffer() : undefined;
  }

  /** Keeps the files that an answer names. Resolves to whether all will survive a reload. @param {PageMessage} message */
  async saveFiles({ file_writes, file_deletions }) {
    let areAllStored = true;
    for (const { fingerprint, scope, ...fields } of file_writes) {
      const content = (await this.files.get(fingerprint))?.content ?? (await this.#fetchFile(fingerprint));
      if (!(content && (await this.files.put(fingerprint, { ...fields, content }, scope)))) areAllStored = false;
    }
    for (const fingerprint of file_deletions) await this.files.delete(fingerprint);
    return areAllStored;
  }

  /**
   * Requests a page, and repeats the request with each storage entry or file that the server asks for.
   * @param {object} fields @param {string[]} storageNames @param {AbortSignal} signal
   * @param {Parameters<typeof readMessages>[1]} onStatus
   */
  async requestPage(fields, storageNames, signal, onStatus) {
    const names = [...storageNames];
    /** @type {string[]} */
    const absentFiles = [];
    for (;;) {
      const storage = Object.fromEntries(names.map((name) => [name, readStorage("localStorage", name)]));
      const body = JSON.stringify({ ...fields, storage, absent_files: absentFiles });
      const response = await this.send("page", { body, signal });
      if (!response.ok) throw new RangeError(`The server refused the request (${response.status}).`);
      const answer = await readMessages(response, onStatus);
      const { needs_storage: storageName, needs_file: fingerprint } = answer.message;
      if (storageName !== undefined) names.push(storageName);
      else if (fingerprint === undefined) return answer;
      else if (!(await this.#supplyFile(fingerprint))) absentFiles.push(fingerprint);
    }
  }

  /**
   * Has the server start a download, supplying the files that it asks for.
   * @param {string} pageId @param {string} name
   * @returns {Promise<{path?: string, failure?: string}>}
   */
  async requestDownload(pageId, name) {
    /** @type {string[]} */
    const absentFiles = [];
    for (;;) {
      const body = JSON.stringify({ page_id: pageId, name, absent_files: absentFiles });
      const response = await this.send("downloads", { body });
      const answer = response.ok ? await response.json() : { failure: `HTTP ${response.status}` };
      if (answer.needs_file === undefined) return answer;
      if (!(await this.#supplyFile(answer.needs_file))) absentFiles.push(answer.needs_file);
    }
  }

  /** Uploads a stored file. Resolves to whether the browser had it. @param {string} fingerprint */
  async #supplyFile(fingerprint) {
    const file = await this.files.get(fingerprint);
    return file !== undefined && (await this.uploadFile(file)) === fingerprint;
  }
}
