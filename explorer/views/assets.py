"""The files that the renderer loads: its own, and those built from installed packages."""

import io
from collections.abc import Callable
from functools import cache
from importlib import metadata
from pathlib import Path
from threading import Lock
from typing import NamedTuple

lazy import vl_convert
lazy from fontTools import subset, ttLib

from explorer.views.palette import build_stylesheet

WEB_DIRECTORY = Path(__file__).parents[1] / "web"
# The distributions whose versions determine the built assets.
ASSET_DISTRIBUTIONS = ("plotly", "vl-convert-python", "ziamath")

_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".png": "image/png"}
_MEDIA_TYPES |= {".woff": "font/woff", ".webp": "image/webp"}
# Latin, Greek, accents, punctuation, arrows, operators, brackets, and the italic, bold and script alphabets.
_MATH_CODE_POINTS = (
    (0x20, 0x17F),
    (0x2C6, 0x332),
    (0x391, 0x3F5),
    (0x2010, 0x2064),
    (0x20D7, 0x21D4),
    (0x2200, 0x230B),
    (0x23B4, 0x23E1),
    (0x27E8, 0x27FA),
    (0x1D400, 0x1D4CF),
    (0x1D538, 0x1D550),
    (0x1D6A8, 0x1D755),
)


class Asset(NamedTuple):
    """The content of a file, and its media type."""

    content: bytes
    media_type: str


def _locate_package_file(distribution: str, path: str) -> Path:
    """Return the path of an installed file, without importing its package."""
    return Path(str(metadata.distribution(distribution).locate_file(path)))


@cache
def build_styles() -> bytes:
    """Join the palette and every stylesheet. Those in styles/ come first, so that the others override them."""
    paths = sorted(WEB_DIRECTORY.rglob("*.css"), key=lambda path: (path.parent.name != "styles", path))
    return b"\n".join([build_stylesheet().encode(), *(path.read_bytes() for path in paths)])


def _build_math_font() -> bytes:
    """Return the part of STIX Two Math that formulas use: 200 kB of its 1.5 MB."""
    font = ttLib.TTFont(_locate_package_file("ziamath", "ziamath/fonts/STIXTwoMath-Regular.ttf"), recalcTimestamp=False)
    subsetter = subset.Subsetter(subset.Options(layout_features=["ssty", "kern", "dtls", "flac"], hinting=False))
    subsetter.populate(unicodes=[code for first, last in _MATH_CODE_POINTS for code in range(first, last + 1)])
    subsetter.subset(font)
    font.flavor, output = "woff", io.BytesIO()
    font.save(output)
    return output.getvalue()


def _build_vega() -> bytes:
    """Return Vega, Vega-Lite and vega-embed as one script that defines no global but their three names."""
    source = vl_convert.javascript_bundle()  # type: ignore[call-arg]  # the stub omits the default of `snippet`
    return f"(()=>{{{source}}})();".encode()


_BUILDERS: dict[str, Callable[[], bytes]] = {
    "styles.css": build_styles,
    "math.woff": cache(_build_math_font),
    "vega.js": cache(_build_vega),
    "plotly.js": lambda: _locate_package_file("plotly", "plotly/package_data/plotly.min.js").read_bytes(),
}
# Concurrent requests wait for one build.
_BUILD_LOCKS = {path: Lock() for path in _BUILDERS}


@cache
def list_web_files() -> dict[str, Path]:
    """Return the files under web/ that a browser may load, by relative path."""
    paths = sorted(path for path in WEB_DIRECTORY.rglob("*") if path.suffix in _MEDIA_TYPES)
    return {path.relative_to(WEB_DIRECTORY).as_posix(): path for path in paths}


def get_asset(path: str) -> Asset | None:
    """Return "styles.css", "math.woff", "vega.js", "plotly.js" or a file under web/. Return None for any other path."""
    if path in _BUILDERS:
        with _BUILD_LOCKS[path]:
            return Asset(_BUILDERS[path](), _MEDIA_TYPES[Path(path).suffix])
    file = list_web_files().get(path)
    return Asset(file.read_bytes(), _MEDIA_TYPES[file.suffix]) if file else None
