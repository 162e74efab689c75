// The script of an exported file or site.
import { createRenderer } from "../renderer.js";
import { createAssetUrls } from "./files.js";
import { StaticTransport } from "./static_transport.js";

/** Has the service worker store the site in the reader's language, for use offline. @param {StaticTransport} transport */
async function enableOfflineUse(transport) {
  await navigator.serviceWorker.register("service_worker.js");
  const { active } = await navigator.serviceWorker.ready;
  const requestDownload = () => active?.postMessage(transport.language);
  navigator.serviceWorker.onmessage = ({ data }) => {
    document.documentElement.dataset.offlineLanguage = data;
  };
  addEventListener("routechange", requestDownload);
  requestDownload();
}

async function start() {
  /** @type {Manifest} */
  const manifest = JSON.parse(document.getElementById("manifest")?.textContent ?? "");
  const transport = new StaticTransport(manifest, await createAssetUrls());
  await transport.start(createRenderer(document.body.appendChild(document.createElement("div")), transport));
  // Browsers offer service workers only on HTTPS and on loopback.
  if (manifest.data_directory && "serviceWorker" in navigator) await enableOfflineUse(transport);
}

start();
