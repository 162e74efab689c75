"""The HTML document around the renderer: with everything inside it, or for a site, with its files beside it."""

import base64
import gzip
import json
from collections.abc import Iterable, Mapping
from functools import cache
from html import escape
from typing import Any

from explorer.export.chunk import Chunk
from explorer.views.assets import get_asset
from explorer.views.bundling import bundle_modules
from explorer.views.elements import ChartPlot, Element, Formula, Markdown, Player, Plot

_ENTRY_MODULE = "export/main.js"
# Nothing may be requested from a network. Vega and Plotly compile expressions, which needs 'unsafe-eval'.
_FILE_POLICY = "default-src 'unsafe-inline' 'unsafe-eval' blob: data:"


def _list_element_assets(element: Element) -> list[str]:
    if isinstance(element, Plot | Player) and element.figure:
        return ["plotly.js"] if any(panel.z_title for panel in element.figure.panels) else []
    if isinstance(element, Formula) or (isinstance(element, Markdown) and "$" in element.source):
        return ["math.woff"]
    return ["vega.js"] if isinstance(element, ChartPlot) else []


def list_assets(chunk: Chunk) -> set[str]:
    """Return the paths of the assets that the chunk's pages load."""
    pages = (node.states[0].page for node in chunk.nodes)
    return {
        "styles.css",
        *(path for page in pages for element in page.iterate() for path in _list_element_assets(element)),
    }


def read_asset(path: str) -> bytes:
    """Return the content of one of the renderer's assets."""
    if (asset := get_asset(path)) is None:
        raise FileNotFoundError(path)
    return asset.content


@cache
def compress_asset(path: str) -> bytes:
    """Return an asset, gzipped."""
    return gzip.compress(read_asset(path), 6, mtime=0)


def build_document(
    title: str, language: str, manifest: Mapping[str, Any], files: Mapping[str, bytes], head: Iterable[str] = ()
) -> str:
    """Return the document. `files` are gzipped contents to embed by path; the page requests any others."""
    # "<" is escaped so that a user's text cannot end the script element.
    manifest_text = json.dumps(manifest, separators=(",", ":")).replace("<", "\\u003c")
    script = bundle_modules(_ENTRY_MODULE).replace("</script", "<\\/script")
    lines = [
        f'<!doctype html>\n<html lang="{language}">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title>",
        f'<link rel="icon" href="data:image/svg+xml;base64,{base64.b64encode(read_asset("icon.svg")).decode()}">',
        *head,
        '</head>\n<body style="margin: 0">',
        f'<script type="application/json" id="manifest">{manifest_text}</script>',
        *(
            f'<script type="application/gzip" data-path="{path}">{base64.b64encode(content).decode()}</script>'
            for path, content in files.items()
        ),
        f'<script type="module">{script}</script>',
        "</body>\n</html>\n",
    ]
    return "\n".join(lines)


def build_standalone_document(title: str, language: str, chunks: Mapping[str, bytes], assets: Iterable[str]) -> str:
    """Return one file that holds the encoded `chunks` by route, and makes no request. It opens on the first route."""
    files = {f"{language}/{route}.bin": content for route, content in chunks.items()}
    files |= {path: compress_asset(path) for path in sorted(assets)}
    policy = f'<meta http-equiv="Content-Security-Policy" content="{_FILE_POLICY}">'
    return build_document(title, language, {"languages": [language], "routes": list(chunks)}, files, [policy])
