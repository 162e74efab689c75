// The transport of an exported file or site. It looks up states that Python computed; the route is in the URL's hash.
import { ChunkView, findTransition } from "./chunk_view.js";
import { loadChunk } from "./files.js";
import { ProgressStore } from "./progress.js";

const ERASE_ACTION = "course:erase";
const IDLE_STATUS = { progress: null, isWaiting: false, isOffline: false };

export class StaticTransport {
  sendsDuringDrag = true;
  #manifest;
  #assetUrls;
  #progress;
  /** @type {Pick<TransportClient, "update" | "setStatus"> | undefined} */
  #renderer;
  /** @type {ChunkView | undefined} */
  #view;
  #route = "";
  /** Each action waits for the one before, so that quick clicker presses all count. @type {Promise<unknown>} */
  #queue = Promise.resolve();
  language = "";

  /** @param {Manifest} manifest @param {Map<string, string>} assetUrls */
  constructor(manifest, assetUrls) {
    this.#manifest = manifest;
    this.#assetUrls = assetUrls;
    this.#progress = new ProgressStore(manifest.progress);
  }

  /** @param {Pick<TransportClient, "update" | "setStatus">} renderer */
  start(renderer) {
    this.#renderer = renderer;
    const openHash = () => {
      const [language, ...path] = location.hash.slice(1).split("/");
      // Unlike decodeURIComponent, this accepts a stray "%".
      const route = new URLSearchParams(`route=${path.join("/").replaceAll("+", "%2B")}`).get("route") ?? "";
      return this.#enqueue(() => this.#open(route, language, false));
    };
    addEventListener("popstate", openHash);
    addEventListener("storage", () => this.refresh());
    return openHash();
  }

  /** @param {() => unknown} action */
  #enqueue(action) {
    this.#queue = this.#queue.then(action).then(
      () => this.#view && this.#renderer?.update(this.#view.pack(this.#progress.read())),
      (error) => this.#showMessage("load_failure", String(error)),
    );
    return this.#queue;
  }

  /** @param {"invalid_progress" | "load_failure"} name @param {string} [fallback] */
  #showMessage(name, fallback) {
    const messages = this.#manifest.messages?.[this.language || this.#manifest.languages[0]];
    this.#renderer?.setStatus({ ...IDLE_STATUS, message: messages?.[name] ?? fallback });
  }

  /** @param {string} requestedRoute @param {string} requestedLanguage @param {boolean} addsHistory */
  async #open(requestedRoute, requestedLanguage, addsHistory) {
    const { languages, routes, data_directory = "" } = this.#manifest;
    const preferred = [requestedLanguage, navigator.language.slice(0, 2)];
    const language = preferred.find((code) => languages.includes(code)) ?? languages[0];
    const route = routes.includes(requestedRoute) ? requestedRoute : routes[0];
    const view = new ChunkView(await loadChunk(`${language}/${route}.bin`, data_directory));
    view.entry = this.#progress.read()[view.chunk.task_key] ?? "";
    const transition = view.entry && findTransition(view.chunk.restore_rules, view.entry);
    if (transition) view.apply({ ...transition, resets_sliders: true });
    [this.#view, this.#route, this.language] = [view, route, language];
    this.#renderer?.setStatus(IDLE_STATUS);
    dispatchEvent(new Event("routechange"));
    if (addsHistory) history.pushState(null, "", `#${language}/${route}`);
  }

  /** @param {Edit} edit */
  async #applyEdit({ action, changes, fields, file_id: fileText }) {
    const view = /** @type {ChunkView} */ (this.#view);
    const signature =
      action ||
      Object.entries(changes)
        .map(([key, text]) => `${key}=${text ?? ""}`)
        .join("&");
    let transition = Object.hasOwn(view.node.transitions, signature) ? view.node.transitions[signature] : undefined;
    if (action && action === view.node.submit_action) {
      view.entry = Object.values(fields)[0] ?? String(view.state.values[0]);
      transition = findTransition(view.node.rules, view.entry);
    }
    if (changes.lang) return this.#open(this.#route, changes.lang, true);
    if (action === ERASE_ACTION) return this.#progress.write({});
    if (fileText) return this.#progress.restoreFile(fileText) || this.#showMessage("invalid_progress");
    if (!transition) return view.applyChanges(changes);
    const progress = this.#progress.read();
    const entries = Object.entries(transition.progress).map(([key, text]) => [
      key,
      text?.replace("⟦entry⟧", () => view.entry),
    ]);
    if (entries.length) this.#progress.write({ ...progress, ...Object.fromEntries(entries) });
    const [route] =
      transition.routes.find(([, taskKey]) => taskKey && !(taskKey in progress)) ?? transition.routes[0] ?? [];
    const isBegun = transition.routes.some(([, taskKey]) => taskKey in progress);
    if (route === undefined) return view.apply(transition);
    return this.#open(isBegun ? route : transition.routes[0][0], this.language, true);
  }

  /** @param {Edit} edit */
  sendEdit(edit) {
    return this.#enqueue(() => this.#applyEdit(edit));
  }

  refresh() {
    return this.#enqueue(() => {});
  }

  /** A link to a lesson names it by keys, and any other link by its route alone. @param {string} page @param {Keys | null} keys */
  #getRoute(page, keys) {
    return keys?.lesson ? `${page}/${keys.lesson}/${keys.step ?? 1}` : page;
  }

  /** @param {string} page @param {Keys | null} keys */
  navigate(page, keys) {
    return this.#enqueue(() => this.#open(this.#getRoute(page, keys), this.language, true));
  }

  /** @param {string} page @param {Keys | null} keys */
  getHref(page, keys) {
    return `#${this.language}/${this.#getRoute(page, keys)}`;
  }

  /** @param {string} path */
  getAssetUrl(path) {
    return this.#assetUrls.get(path) ?? `${this.#manifest.data_directory}/${path}`;
  }

  /** Every state is a whole page, so there are no frames. */
  async fetchFrames() {
    return null;
  }

  /** The only download is the progress file. */
  download() {
    this.#progress.saveFile();
  }

  /** The only upload is the progress file, whose text stands for its id. @param {File} file */
  async storeFile(file) {
    return (await file.text()) || " ";
  }
}
