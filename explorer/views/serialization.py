"""A page as bytes for the renderer. web/types.d.ts describes the result."""

import hashlib
import json
import math
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Self

import numpy as np

from explorer.core.arrays import Span, suppress_float_warnings
from explorer.core.errors import InputError
from explorer.core.lists import join_entries, split_entries
from explorer.core.parameters import MAX_MAGNITUDE
from explorer.i18n.translator import load_strings
from explorer.views.controls import MultiSelect, Select, Slider
from explorer.views.elements import (
    ChartPlot,
    Code,
    DataTable,
    Dialog,
    Download,
    Element,
    Fold,
    Formula,
    Group,
    Link,
    Markdown,
    Player,
    Plot,
    TableSlot,
    map_elements,
)
from explorer.views.figure import Figure
from explorer.views.formulas import render_display_formula
from explorer.views.markup import render_code, render_markdown
from explorer.views.packing import Packer, pack_figure, pack_sweep
from explorer.views.page import REGIONS, Page
from explorer.views.sweeps import build_sweep, list_stops, resolve_range

# Fields that stay in Python, or that the encoder replaces.
_OMITTED_FIELDS = frozenset(
    ["reveals", "error_key", "parameter", "value", "max_stops", "link_values", "figure", "chart", "run", "annotate"]
) | {"build", "load", "latex", "is_steady", "has_frames"}
# JSON has no infinity.
_INFINITY = 1e300
_BUSY_FRAME_COUNT = 13


def _parse_range(entry: Any) -> Span | None:
    match entry:
        case [int() | float() as low, int() | float() as high] if (
            -10 * MAX_MAGNITUDE <= low < high <= 10 * MAX_MAGNITUDE
        ):
            return float(low), float(high)
    return None


@dataclass(frozen=True)
class PackOptions:
    """What the renderer already shows.

    Attributes:
        folds: Whether the user has opened or closed each named Fold.
        slider_ranges: The range on screen of each slider, during a series of drags.
        known_blobs: The ids of the figures and runs that the renderer holds, which are not sent again.
    """

    folds: Mapping[str, bool] = field(default_factory=dict)
    slider_ranges: Mapping[str, Span] = field(default_factory=dict)
    known_blobs: Collection[str] = ()

    @classmethod
    def from_json(cls, options: Any) -> Self:
        """Read the renderer's `getOptions()`. Malformed entries are ignored."""

        def get_entry[T](name: str, kind: type[T]) -> T:
            entry = options.get(name) if isinstance(options, dict) else None
            return entry if isinstance(entry, kind) else kind()

        ranges = {key: _parse_range(entry) for key, entry in get_entry("slider_ranges", dict).items()}
        return cls(
            {name: is_open is True for name, is_open in get_entry("folds", dict).items()},
            {key: span for key, span in ranges.items() if span},
            frozenset(blob_id for blob_id in get_entry("known_blobs", list) if isinstance(blob_id, str)),
        )


DEFAULT_OPTIONS = PackOptions()


def resolve_page(page: Page, options: PackOptions) -> Page:
    """Return `page` with its open lazy folds loaded, its slider ranges final, and no TableSlot."""

    def resolve_element(element: Element) -> Element | None:
        if isinstance(element, Slider):
            return resolve_range(element, options.slider_ranges.get(element.key))
        if isinstance(element, Fold) and element.load and options.folds.get(element.name, element.is_open):
            children = [*element.children, *map_elements(element.load(), resolve_element)]
            return replace(element, children=children, load=None)
        return None if isinstance(element, TableSlot) else element

    return page.map(resolve_element)


@cache
def _load_labels(language: str) -> dict[str, str]:
    prefix = "renderer."
    return {key.removeprefix(prefix): text for key, text in load_strings(language).items() if key.startswith(prefix)}


class _PageEncoder:
    """Turns elements into JSON values, in the order of `Page.iterate`."""

    def __init__(self, sliders: Mapping[str, Slider], known_blobs: Collection[str]) -> None:
        self.packer = Packer()
        self.blobs: dict[str, dict[str, Any] | None] = {}
        self._sliders, self._known_blobs = sliders, known_blobs
        self._picture_count = 0

    def _add_blob(self, content: bytes) -> str:
        blob_id = hashlib.sha256(content).hexdigest()[:20]
        is_known = blob_id in self._known_blobs
        self.blobs[blob_id] = None if is_known else self.packer.add_array(np.frombuffer(content, np.uint8))
        return blob_id

    def _encode_frame_source(self, figure: Figure | None) -> dict[str, Any] | None:
        """Return the name by which `pack_frames` finds this picture, and its value for each slider that moves it."""
        self._picture_count += 1
        if figure is None:
            return None
        sliders = [slider for key, slider in self._sliders.items() if slider.has_frames and key in figure.values]
        values = {slider.key: float(figure.values[slider.key]) for slider in sliders}
        return {
            "plot": str(self._picture_count - 1),
            "values": {key: value if math.isfinite(value) else _INFINITY for key, value in values.items()},
            "play_key": next((one.key for one in sliders if one.plays and math.isfinite(values[one.key])), ""),
        }

    def _encode_computed_fields(self, element: Element) -> dict[str, Any]:
        match element:
            case Group() | Dialog() | Link():
                return {"children": self.encode_elements(element.children)}
            case Fold():
                return {"children": self.encode_elements(element.children), "is_loaded": element.load is None}
            case Markdown():
                return {"source": None, "html": render_markdown(element.source)}
            case Formula():
                return {"html": render_display_formula(element.latex)}
            case Code():
                return {"text": None, "html": render_code(element.text, element.language)}
            case DataTable():
                return {"best": sorted([int(row), int(column)] for row, column in element.best)}
            case Plot():
                source = self._encode_frame_source(element.figure)
                return {"blob": self._add_blob(pack_figure(element.figure)), "source": source}
            case Player():
                return {"blob": self._add_blob(element.run), "source": self._encode_frame_source(element.figure)}
            case ChartPlot():
                return {"blob": self._add_blob(json.dumps(vars(element.chart)).encode())}
            case Slider():
                stops = list_stops(element)
                index = min(bisect_left(stops, element.value), len(stops) - 1)
                return {"stops": stops, "index": index, "range": element.parameter.slider}
            case Select():
                # JavaScript would reorder the keys of an object that look like integers.
                return {"options": list(element.options.items())}
            case MultiSelect():
                chosen = [join_entries([option]) for option in split_entries(element.text)]
                options = [(join_entries([option]), label) for option, label in element.options.items()]
                return {"options": options, "chosen": chosen}
        return {}

    def encode_elements(self, elements: Iterable[Element]) -> list[dict[str, Any]]:
        return [
            {name: value for name, value in vars(element).items() if name not in _OMITTED_FIELDS}
            | {"type": type(element).__name__}
            | self._encode_computed_fields(element)
            for element in elements
        ]


def pack_page(page: Page, options: PackOptions = DEFAULT_OPTIONS) -> bytes:
    """Return the message that the renderer's `update` takes."""
    with suppress_float_warnings():
        page = resolve_page(page, options)
        encoder = _PageEncoder(page.index_sliders(), options.known_blobs)
        regions = {region: encoder.encode_elements(getattr(page, region)) for region in REGIONS}
    labels = _load_labels(page.language) | dict(page.labels)
    return encoder.packer.finish(vars(page) | regions | {"labels": labels, "blobs": encoder.blobs})


def pack_frames(
    page: Page, plot_name: str, slider_key: str, options: PackOptions = DEFAULT_OPTIONS, *, is_busy: bool = False
) -> bytes:
    """Return a picture's frames for one slider, or b"" if it has none or one of the stops is refused.

    `plot_name` is the `plot` of the picture's frame source. If `is_busy`, a costly figure gets only a few frames.
    """
    with suppress_float_warnings():
        page = resolve_page(page, options)
        pictures = (element for element in page.iterate() if isinstance(element, Plot | Player))
        figure = next((picture.figure for index, picture in enumerate(pictures) if str(index) == plot_name), None)
        sliders = page.index_sliders()
        slider = sliders.get(slider_key)
        if figure is None or slider is None or not slider.has_frames or slider_key not in figure.values:
            return b""
        if is_busy and figure.is_costly:
            slider = replace(slider, max_stops=min(slider.max_stops, _BUSY_FRAME_COUNT))
        try:
            changes = build_sweep(slider, sliders)
            return pack_sweep(figure, slider_key, changes) if np.size(changes[slider_key]) > 1 else b""
        except InputError:
            return b""


def find_download(page: Page, name: str, options: PackOptions = DEFAULT_OPTIONS) -> Download | None:
    """Return the enabled Download called `name`. One without a name goes by its file name."""
    downloads = (element for element in resolve_page(page, options).iterate() if isinstance(element, Download))
    return next((one for one in downloads if name == (one.name or one.file_name) and not one.is_disabled), None)
