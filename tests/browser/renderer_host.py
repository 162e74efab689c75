"""A host without a server, for testing the renderer on pages that a test builds."""

import base64

from explorer.views.assets import get_asset
from explorer.views.bundling import bundle_modules
from explorer.views.controls import Edit
from explorer.views.serialization import PackOptions, pack_frames, pack_page
from tests.browser.driving import IS_IDLE

# Answers wait for `window.gate`, so that a test can act between a request and its answer.
_MOUNT = """async ({ source, styles }) => {
  const createUrl = (content, type) => URL.createObjectURL(new Blob([content], { type }));
  const decode = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const { createRenderer } = await import(createUrl(source, "text/javascript"));
  let queue = Promise.resolve();
  const request = (edit) => (queue = queue.then(async () => {
    const answer = await answerEdit(edit, renderer.getOptions(!edit || edit.is_drag));
    await window.gate;
    renderer.update(decode(answer));
  }));
  document.body.style.margin = "0";
  window.renderer = createRenderer(document.body.appendChild(document.createElement("div")), {
    sendEdit: request,
    refresh: () => request(null),
    navigate: (page) => request({ action: `navigate:${page}` }),
    getHref: (page) => `#${page}`,
    fetchFrames: async (plot, slider) => {
      const answer = await answerFrames(plot, slider);
      await window.frameGate;
      return decode(answer);
    },
    storeFile: async (file) => file.name,
    getAssetUrl: () => createUrl(styles, "text/css"),
    loadAsset: async (path) => createUrl(decode(await readAsset(path)), "text/javascript"),
  });
  await request(null);
}"""


def _encode(content):
    return base64.b64encode(content).decode()


class RendererHost:
    """Shows `build_page(keys)` in a browser page, applies each edit's changes to `keys`, and records `edits`."""

    def __init__(self, page):
        self.page, self.keys, self.edits, self.frame_requests, self.asset_requests = page, {}, [], [], []
        page.expose_function("answerEdit", self._answer_edit)
        page.expose_function("answerFrames", self._answer_frames)
        page.expose_function("readAsset", self._read_asset)

    def mount(self, build_page, width=1366, height=768, **keys):
        self._build_page, self.keys = build_page, keys
        self.edits, self.frame_requests, self.asset_requests = [], [], []
        self.page.set_viewport_size({"width": width, "height": height})
        self.page.goto("about:blank")
        self.page.set_content("<!doctype html><meta name=viewport content='width=device-width'>")
        sources = {"source": bundle_modules("renderer.js"), "styles": get_asset("styles.css").content.decode()}
        self.page.evaluate(_MOUNT, sources)
        return self.wait_until_idle()

    def _answer_edit(self, edit, options):
        if edit:
            self.edits.append(Edit(**edit))
            self.keys |= self.edits[-1].changes
        self._shown, self._options = self._build_page(self.keys), PackOptions.from_json(options)
        return _encode(pack_page(self._shown, self._options))

    def _answer_frames(self, plot, slider):
        self.frame_requests.append(slider)
        return _encode(pack_frames(self._shown, plot, slider, self._options))

    def _read_asset(self, path):
        self.asset_requests.append(path)
        return _encode(get_asset(path).content)

    def wait_until_idle(self):
        self.page.wait_for_function(IS_IDLE)
        return self

    def refresh(self, **keys):
        """Draw the page for other keys, as if another control had changed them."""
        self.keys |= keys
        self.page.evaluate("bytes => renderer.update(Uint8Array.from(bytes))", list(pack_page(self._rebuild())))

    def _rebuild(self):
        self._shown = self._build_page(self.keys)
        return self._shown

    def close_gate(self, name="gate"):
        self.page.evaluate("name => { window[name] = new Promise((resolve) => { window.openGate = resolve; }); }", name)

    def open_gate(self):
        self.page.evaluate("openGate()")
        return self.wait_until_idle()
