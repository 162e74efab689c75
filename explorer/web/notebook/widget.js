// The front end of notebook/widget.py: a transport over the widget's message channel.

import { createElement, createId, saveBlob } from "../dom.js";
import { createRenderer } from "../renderer.js";

/** @typedef {{get(name: string): any, send(content: object, callbacks?: undefined, buffers?: ArrayBuffer[]): void, on(event: string, listener: Function): void, off(event: string, listener: Function): void}} WidgetModel */

/** @param {DataView<ArrayBuffer>} view */
const toBytes = (view) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

class WidgetTransport {
  isInline = true;
  /** @type {ReturnType<typeof createRenderer> | undefined} */
  renderer;
  #model;
  #viewId = createId();
  #requestCount = 0;
  /** @type {Map<number, (reply: any) => void>} */
  #resolvers = new Map();
  /** Page requests go one at a time, so that each names the blobs and ranges of the answer before. @type {Promise<unknown>} */
  #queue = Promise.resolve();

  /** @param {WidgetModel} model */
  constructor(model) {
    this.#model = model;
    model.on("msg:custom", this.#receiveReply);
  }

  /** @param {any} reply @param {DataView<ArrayBuffer>[]} buffers */
  #receiveReply = (reply, [buffer]) => {
    if (reply.view_id !== this.#viewId) return;
    this.#resolvers.get(reply.request_id)?.({ ...reply, content: buffer ? toBytes(buffer) : new Uint8Array() });
    this.#resolvers.delete(reply.request_id);
  };

  /** Resolve to the reply, or show its failure and reject. @param {object} request @param {ArrayBuffer[]} buffers */
  async #sendRequest(request, buffers = []) {
    const requestId = this.#requestCount++;
    const { promise, resolve } = Promise.withResolvers();
    this.#resolvers.set(requestId, resolve);
    this.#model.send({ ...request, view_id: this.#viewId, request_id: requestId }, undefined, buffers);
    const reply = /** @type {any} */ (await promise);
    if (!reply.failure) return reply;
    this.renderer?.setStatus({ message: reply.failure });
    throw new Error(reply.failure);
  }

  /** @param {Edit[]} edits @param {{page: string, keys: Keys | null}} [location] */
  #requestPage(edits, location) {
    const request = this.#queue.then(async () => {
      const options = this.renderer?.getOptions(!location && edits.every((edit) => edit.is_drag));
      const { content } = await this.#sendRequest({ type: "page", edits, location, options });
      this.renderer?.setStatus({});
      this.renderer?.update(content);
    });
    this.#queue = request.catch(() => {});
    return request;
  }

  /** @param {Edit} edit */
  sendEdit(edit) {
    return this.#requestPage([edit]);
  }

  refresh() {
    return this.#requestPage([]);
  }

  /** @param {string} page @param {Keys | null} keys */
  navigate(page, keys) {
    return this.#requestPage([], { page, keys });
  }

  getHref() {
    return "#";
  }

  /** @param {string} plot @param {string} slider */
  async fetchFrames(plot, slider) {
    return (await this.#sendRequest({ type: "frames", plot, slider })).content;
  }

  /** @param {string} name */
  async download(name) {
    await this.#queue;
    const { content, file_name, media_type } = await this.#sendRequest({ type: "download", name });
    if (file_name) saveBlob(new Blob([content], { type: media_type }), file_name);
  }

  /** @param {File} file */
  async storeFile(file) {
    return (await this.#sendRequest({ type: "upload", name: file.name }, [await file.arrayBuffer()])).fingerprint;
  }

  /** anywidget loads the stylesheet itself, and `loadAsset` serves all else. */
  getAssetUrl() {
    return "data:text/css,";
  }

  /** @param {string} path */
  async loadAsset(path) {
    const { content, media_type } = await this.#sendRequest({ type: "asset", path });
    return URL.createObjectURL(new Blob([content], { type: media_type }));
  }

  dispose() {
    this.#model.off("msg:custom", this.#receiveReply);
    this.#model.send({ type: "close", view_id: this.#viewId });
    this.renderer?.dispose();
  }
}

export default {
  /** @param {{model: WidgetModel, el: HTMLElement}} widget */
  render({ model, el }) {
    const root = createElement("div");
    // The attribute keeps JupyterLab's own shortcuts from taking the keys of the controls.
    el.append(createElement("div", { class: "be-widget", "data-lm-suppress-shortcuts": "true" }, root));
    const transport = new WidgetTransport(model);
    transport.renderer = createRenderer(root, transport);
    transport.renderer.update(toBytes(model.get("_first_page")));
    // After a reload of the notebook's page, the kernel's state is newer than the first page.
    transport.refresh().catch(console.warn);
    return () => transport.dispose();
  },
};
