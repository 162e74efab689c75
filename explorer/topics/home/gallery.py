"""The entries of the home page's gallery. `python -m benchmarks.harness.gallery` draws their pictures."""

from collections.abc import Mapping
from dataclasses import dataclass

from explorer.topics.registry import TOPICS
from explorer.topics.updating.presets import PRESETS


@dataclass(frozen=True)
class GalleryEntry:
    """A card that opens `page`, with `keys` if it has any. Its strings are `<prefix>.title` and `<prefix>.summary`."""

    name: str
    prefix: str
    page: str
    keys: Mapping[str, str] | None = None

    def get_image_path(self, language: str) -> str:
        """Return the path of the card's picture under the renderer's files."""
        return f"gallery/{self.name}.{language}.webp"


def list_gallery_entries() -> list[GalleryEntry]:
    """Return an entry for each page of the registry, with Updating's two best-known uses after that page."""
    ab_test = next(preset for preset in PRESETS["beta-binomial"] if preset.name == "ab_test")
    entries = []
    for slug in TOPICS:
        entries.append(GalleryEntry(slug, slug, slug))
        if slug == "updating":
            entries.append(GalleryEntry("ab-test", "home.ab-test", slug, ab_test.keys))
            entries.append(GalleryEntry("regression", "home.regression", slug, {"model": "regression"}))
    return entries
