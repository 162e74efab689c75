// Mounts the renderer in Streamlit's page. Everything that the JavaScript assumes of Streamlit is in this file, and
// tests/browser/test_streamlit_contract.py checks it.
import { createRenderer } from "./renderer.js";
import { HttpTransport } from "./transport/http_transport.js";

// Streamlit's frame is a fixed box that scrolls inside itself. The page needs the whole window and the document's own
// scrolling, which printing and a phone's address bar depend on. It also reports a lost connection by itself.
// Plotly draws the copy that it exports in a child of the body, which must keep its size.
const FRAME_STYLE = `
  body > :not(.be-host, .js-plotly-plot) { display: none !important; }
  html, body { height: auto !important; overflow: visible !important; }`;

let isMounted = false;

/**
 * Streamlit calls this for the component, and again on each rerun. No await may be at a module's top level: WebKit
 * fails when several importers wait on one (WebKit bug 242740).
 * @param {{data: {base_path: string}}} component
 */
export async function mountApp({ data }) {
  if (isMounted) return;
  isMounted = true;
  document.head.appendChild(document.createElement("style")).textContent = FRAME_STYLE;
  const host = document.body.appendChild(document.createElement("div"));
  host.className = "be-host";
  const root = host.appendChild(document.createElement("div"));
  const transport = new HttpTransport(new URL(data.base_path, location.href), new URL(".", import.meta.url));
  // Streamlit would answer Back with a rerun, and then rewrite the address. A capturing listener runs before its own.
  addEventListener(
    "popstate",
    (event) => {
      event.stopImmediatePropagation();
      transport.openHistoryEntry();
    },
    { capture: true },
  );
  await transport.start(await createRenderer(root, transport));
}
