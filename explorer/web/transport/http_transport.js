// The served app's transport. It owns the tab's state: the address, its history, and the drafts in sessionStorage.
// Steps are sent one request at a time, so each starts from the answer to the one before.
import { ApiClient } from "./api_client.js";
import { readStorage, writeStorage } from "./web_storage.js";

const TAB_STATE_NAME = "bayes-explorer.state";
const RETRY_DELAY_MS = 700;
const IDLE_STATUS = { progress: null, isWaiting: false, isOffline: false };
// Keys that stay in the address on a change of page.
const PERSISTENT_KEYS = ["lang", "lecture", "embed"];

export class HttpTransport {
  #baseUrl;
  #assetUrl;
  #client;
  /** @type {TransportClient | undefined} */
  #renderer;
  /** The state of the last answer. @type {PageLocation} */
  #location = { page: "", keys: {} };
  /** @type {object} */
  #tabState = JSON.parse(readStorage("sessionStorage", TAB_STATE_NAME) ?? "{}");
  /** @type {string[]} */
  #storageNames = [];
  #pageId = "";
  /** Unanswered steps, oldest first. @type {Step[]} */
  #steps = [];
  #isProcessing = false;
  /** The request in flight, once it has turned out to be slow. @type {AbortController | undefined} */
  #slowRequest;
  #isCanceling = false;

  /** @param {URL} baseUrl the home page @param {URL} assetUrl the directory of the renderer's files */
  constructor(baseUrl, assetUrl) {
    this.#baseUrl = baseUrl;
    this.#assetUrl = assetUrl;
    this.#client = new ApiClient(new URL("explorer-api/", baseUrl));
  }

  /** Opens the page in the address bar. @param {TransportClient} renderer */
  start(renderer) {
    this.#renderer = renderer;
    addEventListener("storage", ({ key }) => {
      if (key === null || this.#storageNames.includes(key)) this.refresh();
    });
    return this.#enqueue({ location: this.#readLocation(), history: "replace" });
  }

  /** Opens the history entry that Back or Forward has reached. Unanswered edits still reach the drafts. */
  openHistoryEntry() {
    const target = this.#readLocation();
    this.#renderer?.collectPending();
    for (const step of this.#steps) step.history = "none";
    return this.#enqueue({ location: target, history: "replace" });
  }

  /** @returns {PageLocation} */
  #readLocation() {
    const page = decodeURIComponent(location.pathname.slice(this.#baseUrl.pathname.length)).replace(/\/+$/, "");
    // An entry holds its keys itself, because they may be too long for the address.
    const keys = history.state?.href === location.href ? history.state.keys : undefined;
    return { page, keys: keys ?? Object.fromEntries(new URLSearchParams(location.search)) };
  }

  /** @param {object} edit @param {{replacesHistory?: boolean}} [options] */
  sendEdit(edit, { replacesHistory = false } = {}) {
    return this.#enqueue({ edit, page: this.#location.page, history: replacesHistory ? "replace" : "push" });
  }

  refresh() {
    return this.#enqueue({ history: "replace" });
  }

  /** @param {string} page @param {Record<string, string> | null} keys */
  navigate(page, keys) {
    return this.#enqueue({ location: { page, keys: this.#addPersistentKeys(keys) }, history: "push" });
  }

  /** @param {string} page @param {Record<string, string> | null} keys */
  getHref(page, keys) {
    const query = new URLSearchParams(this.#addPersistentKeys(keys));
    return new URL(`${page === "home" ? "" : page}?${query}`, this.#baseUrl).href;
  }

  /** @param {Record<string, string> | null} keys */
  #addPersistentKeys(keys) {
    const persistent = Object.entries(this.#location.keys).filter(([key]) => PERSISTENT_KEYS.includes(key));
    return { ...Object.fromEntries(persistent), ...keys };
  }

  /** @param {string} path */
  getAssetUrl(path) {
    return new URL(path, this.#assetUrl).href;
  }

  /** @param {string} plot @param {string} slider */
  async fetchFrames(plot, slider) {
    const body = JSON.stringify({ page_id: this.#pageId, plot, slider });
    const response = await this.#client.send("frames", { body }).catch(() => undefined);
    // The server has dropped its copy of the page. The renderer asks again once it has the new one.
    if (response?.status === 410 && !this.#steps.length && body.includes(this.#pageId)) this.refresh();
    return response?.status === 200 ? new Uint8Array(await response.arrayBuffer()) : null;
  }

  /** Saves a file of the page, after every earlier edit has been applied. @param {string} name */
  async download(name) {
    await this.refresh();
    this.#renderer?.setStatus({ ...IDLE_STATUS, progress: 0 });
    const { path, failure } = await this.#retryWhileOffline(() => this.#client.requestDownload(this.#pageId, name));
    this.#renderer?.setStatus({ ...IDLE_STATUS, message: failure });
    if (!path) return;
    const link = document.createElement("a");
    link.href = this.#client.getUrl(path);
    link.download = "";
    link.click();
  }

  /** @param {File} file */
  async storeFile(file) {
    const stored = { name: file.name, is_tidy: false, content: await file.arrayBuffer() };
    const fingerprint = await this.#retryWhileOffline(() => this.#client.uploadFile(stored));
    await this.#client.files.put(fingerprint, stored, "tab");
    return fingerprint;
  }

  /** @template T @param {() => Promise<T>} request @returns {Promise<T>} */
  async #retryWhileOffline(request) {
    for (;;) {
      try {
        return await request();
      } catch (error) {
        // fetch reports a network failure as a TypeError.
        if (!(error instanceof TypeError)) throw error;
        this.#renderer?.setStatus({ ...IDLE_STATUS, isOffline: true });
        await new Promise((resolve) => setTimeout(resolve, RETRY_DELAY_MS));
      }
    }
  }

  /** @param {Omit<Step, "resolve">} step @returns {Promise<void>} */
  #enqueue(step) {
    return new Promise((resolve) => {
      this.#steps.push({ ...step, resolve });
      if (step.location && this.#slowRequest) this.#isCanceling = true;
      if (step.location || step.edit) this.#slowRequest?.abort();
      if (!this.#isProcessing) this.#processSteps();
    });
  }

  async #processSteps() {
    this.#isProcessing = true;
    document.documentElement.dataset.explorerBusy = "true";
    // Uncommitted text and the click that follows it arrive in one task, and share one request.
    await Promise.resolve();
    while (this.#steps.length) {
      const nextLocationIndex = this.#steps.findIndex((step, index) => index > 0 && step.location);
      const batch = this.#steps.slice(0, nextLocationIndex < 0 ? undefined : nextLocationIndex);
      try {
        await this.#sendBatch(batch);
      } catch (error) {
        // An aborted batch goes again, with the steps that overtook it.
        if (error instanceof DOMException && error.name === "AbortError") continue;
        this.#renderer?.setStatus({ ...IDLE_STATUS, message: String(error) });
        reportError(error);
      }
      this.#steps.splice(0, batch.length);
      for (const step of batch) step.resolve();
    }
    this.#isProcessing = false;
    document.documentElement.dataset.explorerBusy = "false";
  }

  /** @param {Step[]} batch */
  async #sendBatch(batch) {
    const renderer = /** @type {TransportClient} */ (this.#renderer);
    const { page, keys } = batch[0].location ?? this.#location;
    // A control of the page that was just left must not change the next one. A clicker's action applies to any page.
    const edits = batch.flatMap(({ edit, ...step }) =>
      edit && (step.page === page || ("action" in edit && String(edit.action).startsWith("lecture:"))) ? [edit] : [],
    );
    const fields = {
      page,
      keys,
      edits,
      cancel: this.#isCanceling,
      language: this.#location.keys.lang ?? navigator.language.slice(0, 2),
      origin: this.#baseUrl.href.replace(/\/$/, ""),
      tab_state: this.#tabState,
      options: renderer.getOptions(!batch[0].location && edits.every((edit) => "is_drag" in edit && edit.is_drag)),
    };
    this.#isCanceling = false;
    const controller = new AbortController();
    const cancel = () => {
      this.#isCanceling = true;
      controller.abort();
    };
    /** @param {{progress: number, is_waiting: boolean}} status */
    const showStatus = ({ progress, is_waiting }) => {
      this.#slowRequest = controller;
      const laterSteps = this.#steps.slice(batch.length);
      if (!fields.cancel && laterSteps.some((step) => step.location)) cancel();
      else if (laterSteps[0]?.edit) controller.abort();
      else renderer.setStatus({ ...IDLE_STATUS, progress, isWaiting: is_waiting, cancel });
    };
    const { message, packedPage } = await this.#retryWhileOffline(() =>
      this.#client.requestPage(fields, this.#storageNames, controller.signal, showStatus),
    ).finally(() => {
      this.#slowRequest = undefined;
    });
    if (message.failure) return renderer.setStatus({ ...IDLE_STATUS, message: message.failure });
    const isStored = await this.#saveState(message, batch);
    renderer.setStatus({ ...IDLE_STATUS, message: isStored ? undefined : message.storage_failure });
    await renderer.update(packedPage);
  }

  /** Adopts an answer's state. Resolves to whether the browser stored all of it. @param {PageMessage} message @param {Step[]} batch */
  async #saveState(message, batch) {
    const { page, keys } = message;
    const results = [await this.#retryWhileOffline(() => this.#client.saveFiles(message))];
    this.#location = { page, keys };
    this.#tabState = message.tab_state;
    this.#storageNames = message.storage_reads;
    this.#pageId = message.page_id;
    writeStorage("sessionStorage", TAB_STATE_NAME, JSON.stringify(message.tab_state));
    for (const [name, text] of Object.entries(message.storage_writes))
      results.push(writeStorage("localStorage", name, text));
    if (batch.some((step) => step.history !== "none")) {
      const entry = { href: new URL(message.address, this.#baseUrl).href, keys };
      const isChanged = entry.href !== location.href || JSON.stringify(history.state?.keys) !== JSON.stringify(keys);
      const isPushed = batch.some((step) => step.history === "push");
      if (isChanged) history[isPushed ? "pushState" : "replaceState"](entry, "", entry.href);
    }
    return results.every(Boolean);
  }
}
