"""A model's directed graph, with a plate around the variables that repeat. Coordinates are about one pixel."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from explorer.core.arrays import Array
from explorer.core.parameters import parse_numbers
from explorer.modeling.model import ROW, Model, Variable
from explorer.views.figure import Figure, Mark, Panel, RichText, Scene, make_label

# The key that a click on the graph sends, with the point.
PICK_KEY = "node_point"
MAX_NODE_COUNT = 40

_WIDTH = 340
_RADIUS = 15
_LAYER_HEIGHT = 56
_PLATE_MARGIN = 12
_MIN_GAP = 10
_MAX_LABEL_LENGTH = 12


@dataclass(frozen=True)
class _Box:
    """A node's label, centre, and half of its width."""

    label: str
    center: complex
    half_width: float

    def trace_outline(self, is_rounded: bool) -> Array:
        if not is_rounded:
            return (
                self.center
                + self.half_width * np.array([1, -1, -1, 1, 1])
                + 0.8j * _RADIUS * np.array([1, 1, -1, -1, 1])
            )
        circle = np.exp(2j * np.pi * (np.arange(33) + 0.5) / 32)
        return self.center + _RADIUS * circle + np.sign(circle.real) * (self.half_width - _RADIUS)

    def find_exit(self, towards: complex) -> complex:
        """Return where the line to `towards` leaves an ellipse just outside the node."""
        offset = towards - self.center
        return self.center + offset / abs(complex(offset.real / (self.half_width + 4), offset.imag / (_RADIUS + 4)))


@dataclass(frozen=True)
class _Layout:
    boxes: dict[str, _Box]
    parents: dict[str, list[str]]
    plates: list[tuple[str, list[str]]]
    height: float


def _get_plate(variable: Variable) -> str:
    """Return the label of the plate around `variable`, or "" for a scalar."""
    column = variable.statement.index if variable.statement and variable.groups else ROW
    return f"{column[:_MAX_LABEL_LENGTH]} × {variable.size:,}" if variable.size else ""


def _list_shown_parents(model: Model) -> dict[str, list[str]]:
    """Return the parents of each shown node. Scalar constants, and columns that only index, are left out."""
    referenced: dict[str, dict[str, None]] = {}
    for statement in model.statements:
        parts = list(statement.expression.walk())
        indices = {id(part.children[0]) for part in parts if part.kind == "index"}
        names = (part.text for part in parts if part.kind in ("name", "index") and id(part) not in indices)
        referenced.setdefault(statement.name, {}).update(dict.fromkeys(names))
    shown = [name for name, one in model.variables.items() if one.role != "data"]
    used = {parent for name in shown for parent in referenced.get(name, ())}
    shown += [name for name, one in model.variables.items() if one.role == "data" and one.size and name in used]
    # Observed data can also be a constant in a prior, which is no dependence between random variables.
    return {
        name: [
            parent
            for parent in referenced.get(name, ())
            if parent in shown and model.variables[parent].role != "observed"
        ]
        if model.variables[name].role != "data"
        else []
        for name in shown
    }


def _measure_half_width(label: str) -> float:
    width = sum(14 if unicodedata.east_asian_width(character) in "WF" else 8 for character in label)
    return max(width / 2 + 7, _RADIUS)


def _assign_layers(model: Model, parents: dict[str, list[str]]) -> list[tuple[str, list[str]]]:
    """Return the plate and the nodes of each layer, from the top. A plate's layers are consecutive."""
    variables, children = model.variables, {name: [one for one in parents if name in parents[one]] for name in parents}
    # Parents come first: data have none here, and observations have no children.
    ranks = {"data": 0, "observed": 2}
    order = sorted((name for name in variables if name in parents), key=lambda name: ranks.get(variables[name].role, 1))
    bands: dict[str, tuple[bool, int, str]] = {}
    heights: dict[str, int] = {}
    for name in reversed(order):
        variable = variables[name]
        # A derived scalar that no plate needs goes below the plates if it depends on one.
        is_below = not variable.size and any(variables[parent].size for parent in parents[name])
        is_below = is_below and variable.role != "parameter" and all(bands[one][0] for one in children[name])
        bands[name] = is_below, variable.size, _get_plate(variable)
        heights[name] = 1 + max((heights[one] for one in children[name] if bands[one] == bands[name]), default=0)
    keys = {name: (bands[name], -heights[name]) for name in order}
    layers = groupby(sorted(order, key=keys.__getitem__), keys.__getitem__)
    return [(band[2], list(names)) for (band, _), names in layers]


def _count_crossings(boxes: dict[str, _Box], parents: dict[str, list[str]]) -> int:
    """Return how often an edge passes through a node that is not one of its ends."""
    indices = {name: index for index, name in enumerate(boxes)}
    edges = np.array([(indices[parent], indices[name]) for name in boxes for parent in parents[name]], int).reshape(
        -1, 2
    )
    centers = np.array([box.center for box in boxes.values()])
    offsets = np.linspace(centers[edges[:, 0]], centers[edges[:, 1]], 20)[:, :, None] - centers
    half_widths = np.array([box.half_width for box in boxes.values()])
    is_inside = (np.abs(offsets.real) < half_widths + 3) & (np.abs(offsets.imag) < _RADIUS + 3)
    return int(is_inside.any(axis=0).sum()) - 2 * len(edges)


def _list_placements(names: list[str], y: float) -> list[dict[str, _Box]]:
    """Return evenly spaced boxes at several sideways shifts, the centred one first."""
    labels = [_shorten(name) for name in names]
    half_widths = np.array([_measure_half_width(label) for label in labels])
    gap = min((_WIDTH - 4 * _PLATE_MARGIN - 2 * half_widths.sum()) / max(len(names) - 1, 1), 55)
    ends = np.cumsum(2 * half_widths + gap) - gap
    centers, slack = ends - half_widths + (_WIDTH - ends[-1]) / 2, (_WIDTH - ends[-1]) / 2 - 2 * _PLATE_MARGIN
    row = list(zip(names, labels, centers, half_widths, strict=True))
    return [
        {name: _Box(label, complex(x + shift, y), half_width) for name, label, x, half_width in row}
        for shift in slack * np.array([0, 0.3, -0.3, 0.6, -0.6, 1, -1])
    ]


def _shorten(name: str) -> str:
    return name if len(name) <= _MAX_LABEL_LENGTH else name[: _MAX_LABEL_LENGTH - 1] + "…"


def _lay_out(model: Model) -> _Layout | None:
    """Return the positions of the nodes, with y falling from 0, or None if there are more than MAX_NODE_COUNT."""
    if len(parents := _list_shown_parents(model)) > MAX_NODE_COUNT:
        return None
    boxes: dict[str, _Box] = {}
    placements: list[list[dict[str, _Box]]] = []
    plates, y = [], _LAYER_HEIGHT - _RADIUS - _PLATE_MARGIN
    for plate, layers in groupby(_assign_layers(model, parents), lambda layer: layer[0]):
        members = []
        for _, names in layers:
            members += names
            rows: list[list[str]] = [[]]
            for name in sorted(
                names, key=lambda name: _get_mean_x([boxes[one] for one in parents[name] if one in boxes])
            ):
                width = sum(2 * _measure_half_width(_shorten(one)) + _MIN_GAP for one in (*rows[-1], name))
                if rows[-1] and width > _WIDTH - 4 * _PLATE_MARGIN:
                    rows.append([])
                rows[-1].append(name)
            for row in rows:
                y -= _LAYER_HEIGHT
                placements.append(_list_placements(row, y))
                boxes |= placements[-1][0]
        if plate:
            plates.append((plate, members))
            y -= _PLATE_MARGIN
    for options in 2 * placements:
        if _count_crossings(boxes, parents):
            boxes = min((boxes | option for option in options), key=lambda moved: _count_crossings(moved, parents))
    return _Layout(boxes, parents, plates, _RADIUS + _PLATE_MARGIN - y)


def _get_mean_x(boxes: list[_Box]) -> float:
    return sum(box.center.real for box in boxes) / len(boxes) if boxes else _WIDTH


def find_picked_parameter(model: Model, point_text: str) -> str | None:
    """Return the parameter whose node is nearest to the clicked point, if the model has one."""
    point, layout = complex(*parse_numbers(PICK_KEY, point_text, 2)), _lay_out(model)
    if not layout or not model.parameters:
        return None
    return min((one.name for one in model.parameters), key=lambda name: abs(layout.boxes[name].center - point))


def _draw_plate(label: str, boxes: list[_Box]) -> list[Mark]:
    left = min(box.center.real - box.half_width for box in boxes) - _PLATE_MARGIN
    right = min(max(box.center.real + box.half_width for box in boxes) + _PLATE_MARGIN, _WIDTH - 1)
    left = max(min(left, right - 2 * _measure_half_width(label)), 1)
    top, bottom = boxes[0].center.imag + _RADIUS + 6, boxes[-1].center.imag - _RADIUS - 22
    return [
        Mark("line", "muted", [left, right, right, left, left], [top, top, bottom, bottom, top], style="faint"),
        make_label("muted", right + 4, bottom + 10, label, style="small middle before fixed"),
    ]


def build_graph_figure(
    model: Model, sentence: RichText, selected: str = "", factors: Collection[str] = (), magnification: float = 1
) -> Figure | None:
    """Return the graph, with the node `selected` and its `factors` highlighted, or None if it is too large.

    An observed node is shaded. A rectangle is data or a function of other nodes.
    """
    if not (layout := _lay_out(model)):
        return None
    marks = [
        mark for label, names in layout.plates for mark in _draw_plate(label, [layout.boxes[one] for one in names])
    ]
    for name, box in layout.boxes.items():
        variable, role = model.variables[name], "posterior" if name in factors else "muted"
        for parent in (layout.boxes[one] for one in layout.parents[name]):
            ends = np.array([parent.find_exit(box.center), box.find_exit(parent.center)])
            marks.append(Mark("arrow", role, ends.real, ends.imag, style="thin"))
        outline = box.trace_outline(is_rounded=variable.law is not None)
        if variable.role == "observed" or name == selected:
            marks.append(
                Mark("region", role if name == selected else "muted", outline.real, outline.imag, style="half")
            )
        marks += [
            Mark("line", role, outline.real, outline.imag, style="" if name in factors else "thin"),
            make_label("plain", box.center.real, box.center.imag, box.label, style="small middle fixed"),
        ]
    scene = Scene([replace(mark, reveals=False) for mark in marks], sentence)
    panel = Panel(
        (0, _WIDTH), (-layout.height, 0), padding=(2, 2, 2, 2), ticks="", picks=PICK_KEY, has_equal_scale=True
    )
    return Figure([panel], lambda values: scene, {}, round(magnification * layout.height) + 4, round(layout.height) + 4)
