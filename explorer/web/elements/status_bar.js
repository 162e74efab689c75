// The floating message for a run in progress, a wait for the server, or a lost connection.

import { createElement, setAttributes, setText } from "../dom.js";

/** @param {RenderContext} context */
export function createStatusBar(context) {
  const message = createElement("span", { role: "status" });
  const bar = createElement("progress", { max: 1 });
  const cancelButton = createElement("button", { type: "button", class: "be-button kind-secondary" });
  const node = createElement("div", { class: "be-status", hidden: "" }, message, bar, cancelButton);
  return {
    node,
    /** @param {RendererStatus} status */
    update({ message: failure = "", progress = null, isWaiting = false, isOffline = false, cancel = null }) {
      const { labels } = context;
      const text = (isOffline ? labels.offline : isWaiting ? labels.waiting : labels.running) ?? "";
      node.hidden = progress === null && !isWaiting && !isOffline && !failure;
      setAttributes(message, { role: failure ? "alert" : "status", class: failure ? "be-error" : null });
      setText(message, node.hidden ? "" : failure || text);
      setAttributes(bar, { value: isWaiting ? null : progress, "aria-label": text });
      bar.hidden = isOffline || failure !== "";
      cancelButton.hidden = isOffline || !cancel;
      cancelButton.onclick = () => cancel?.();
      setText(cancelButton, labels.cancel ?? "");
    },
  };
}
