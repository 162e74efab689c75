"""Draws the home page's gallery from the running app: `python -m benchmarks.harness.gallery [NAME...]`."""

import io
import sys

from PIL import Image, ImageOps

from explorer.core.parameters import LANGUAGE
from explorer.core.query import build_link
from explorer.topics.home.gallery import list_gallery_entries
from tests.browser import driving

_WEB_DIRECTORY = driving.ROOT / "explorer" / "web"
_IMAGE_SIZE = (560, 320)
# A narrow window makes the text large in relation to the picture.
_WINDOW_WIDTH = 1180


def save_thumbnail(screenshot: bytes, relative_path: str) -> None:
    """Scale a PNG to fit the gallery's size, and save it as WebP under the renderer's files."""
    image = Image.open(io.BytesIO(screenshot)).convert("RGB")
    path = _WEB_DIRECTORY / relative_path
    path.parent.mkdir(exist_ok=True)
    ImageOps.pad(image, _IMAGE_SIZE, Image.Resampling.LANCZOS, "white").save(path, quality=80, method=6)


def draw_gallery(names: list[str]) -> None:
    """Save the opening figure of each entry in `names`, or of all entries if it is empty, in each language."""
    with driving.run_server() as address, driving.launch_chromium("--disable-gpu-compositing") as browser:
        tab = driving.Tab(browser, address, _WINDOW_WIDTH, 1000, browser.pages[0])
        for entry in list_gallery_entries():
            for language in LANGUAGE.options if not names or entry.name in names else ():
                # With reduced motion, a player opens at the end of its run.
                tab.page.emulate_media(reduced_motion="reduce")
                tab.open(build_link(entry.page, {**(entry.keys or {}), LANGUAGE.name: language}))
                save_thumbnail(tab.page.locator(".be-stage").first.screenshot(), entry.get_image_path(language))
                tab.release()


if __name__ == "__main__":
    draw_gallery(sys.argv[1:])
