"""The states of one route, and the transitions between them. web/export/types.d.ts describes the result."""

import gzip
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from explorer.core.execution import Progress
from explorer.topics.report import replace_non_finite
from explorer.views.elements import Element, Player
from explorer.views.packing import read_array, read_header
from explorer.views.page import REGIONS, Page
from explorer.views.serialization import pack_page

# The browser replaces this with the student's entry, in plain-text fields only.
ENTRY_TOKEN = "⟦entry⟧"


class GridState(NamedTuple):
    """The page for one combination of slider values."""

    values: tuple[float, ...]
    page: Page


@dataclass(frozen=True)
class Transition:
    """What an edit does.

    Attributes:
        node: The index of the node to show, or None to stay.
        routes: Routes with their task keys. The first opens, or once a task is completed, the first incomplete one.
        patches: Elements that replace those of the same name.
        progress: Progress entries to write. None deletes one.
        clears_entry: Empties the student's entry.
        resets_sliders: Opens the node on its first state, rather than at the current slider values.
    """

    node: int | None = None
    routes: Sequence[tuple[str, str]] = ()
    patches: Sequence[Element] = ()
    progress: Mapping[str, str | None] = field(default_factory=dict)
    clears_entry: bool = False
    resets_sliders: bool = False


class Rule(NamedTuple):
    """The transition for an entry in [low, high]. The first matching rule applies; NaN ends match any text."""

    low: float
    high: float
    transition: Transition


@dataclass
class Node:
    """A page with a grid of slider positions. The first state is the opening one.

    Attributes:
        transitions: By the edit's action, or else by its changes as `key=text`, joined by `&`.
        rules: They mark the entry when `submit_action` is sent: a field's text, or else the first slider's value.
    """

    slider_keys: Sequence[str]
    states: Sequence[GridState]
    transitions: dict[str, Transition] = field(default_factory=dict)
    rules: Sequence[Rule] = ()
    submit_action: str = ""


@dataclass(frozen=True)
class Placeholder:
    """A text that follows the student's progress: `texts[n]` if n of `task_keys` are completed."""

    task_keys: Sequence[str]
    texts: Sequence[str]


@dataclass
class Chunk:
    """The nodes of a route. It opens on the first, then applies `restore_rules` to the stored entry of `task_key`.

    Attributes:
        annotated_step_count: How many steps of each run keep their explanation, from the start and from the playhead.
        placeholders: By the token, in ⟦ ⟧, that stands for each in plain-text fields.
        search_texts: For the search box `search_key`, the normalized text of each element that it filters, by name.
    """

    nodes: list[Node]
    task_key: str = ""
    restore_rules: Sequence[Rule] = ()
    annotated_step_count: float = math.inf
    placeholders: Mapping[str, Placeholder] = field(default_factory=dict)
    search_key: str = ""
    search_texts: Mapping[str, str] = field(default_factory=dict)


class _ChunkEncoder:
    """Stores each distinct element, blob and run annotation once."""

    def __init__(self, annotated_step_count: float, progress: Progress | None) -> None:
        self.element_indices: dict[str, int] = {}
        self.blobs: dict[str, bytes] = {}
        self.annotations: dict[str, dict[int, Any]] = {}
        self.labels: Mapping[str, str] = {}
        self._annotated_step_count, self._progress = annotated_step_count, progress

    def _intern_element(self, element: dict[str, Any]) -> int:
        if "children" in element:
            element = element | {"children": [self._intern_element(child) for child in element["children"]]}
        text = json.dumps(element, ensure_ascii=False, separators=(",", ":"))
        return self.element_indices.setdefault(text, len(self.element_indices))

    def _add_annotations(self, blob_id: str, player: Player) -> None:
        if player.annotate is None or blob_id in self.annotations:
            return
        annotations = self.annotations[blob_id] = {}
        for step in range(1, player.cue["step_count"] + 1):
            is_included = (
                step <= self._annotated_step_count or 0 <= step - player.cue["at"] < self._annotated_step_count
            )
            if is_included and step not in annotations:
                if self._progress:
                    self._progress(step / player.cue["step_count"])
                window = player.annotate(step)
                annotations.update(enumerate(window["annotations"], window["first_step"]))

    def encode_page(self, page: Page) -> dict[str, Any]:
        packed = pack_page(page)
        header = read_header(packed)
        for blob_id, array in header.pop("blobs").items():
            self.blobs[blob_id] = blob = read_array(packed, array).tobytes()
            for element in page.iterate():
                if isinstance(element, Player) and element.run == blob:
                    self._add_annotations(blob_id, element)
        self.labels = header.pop("labels")
        return header | {region: [self._intern_element(element) for element in header[region]] for region in REGIONS}

    def encode_transition(self, transition: Transition) -> dict[str, Any]:
        patches = self.encode_page(Page("", "en", body=transition.patches))["body"] if transition.patches else []
        return vars(transition) | {"patches": patches}

    def encode_rules(self, rules: Sequence[Rule]) -> list[dict[str, Any]]:
        return [
            {
                "low": low,
                "high": high,
                "accepts_text": math.isnan(low),
                "transition": self.encode_transition(transition),
            }
            for low, high, transition in rules
        ]

    def encode_node(self, node: Node) -> dict[str, Any]:
        transitions = {name: self.encode_transition(transition) for name, transition in node.transitions.items()}
        fields = {"transitions": transitions, "rules": self.encode_rules(node.rules)}
        states = [{"values": values, "page": self.encode_page(page)} for values, page in node.states]
        return vars(node) | fields | {"states": states}


def encode_chunk(chunk: Chunk, progress: Progress | None = None) -> bytes:
    """Return `chunk` gzipped: a 4-byte length, a JSON header of that length, then the blobs."""
    encoder = _ChunkEncoder(chunk.annotated_step_count, progress)
    # The nodes come last, so that `labels` are those of a page rather than of a patch.
    header = vars(chunk) | {"restore_rules": encoder.encode_rules(chunk.restore_rules)}
    header["placeholders"] = {token: vars(placeholder) for token, placeholder in chunk.placeholders.items()}
    header["nodes"] = [encoder.encode_node(node) for node in chunk.nodes]
    header = replace_non_finite(header) | {
        "elements": json.loads(f"[{','.join(encoder.element_indices)}]"),
        "blob_lengths": [(blob_id, len(blob)) for blob_id, blob in encoder.blobs.items()],
        "annotations": encoder.annotations,
        "labels": encoder.labels,
    }
    text = json.dumps(header, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    return gzip.compress(b"".join([len(text).to_bytes(4, "little"), text, *encoder.blobs.values()]), 6, mtime=0)
