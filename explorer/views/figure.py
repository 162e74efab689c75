"""A figure as panels and marks. A coordinate is (points,), or (frames, points) when a slider moves it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from string import Formatter
from typing import Literal

import numpy as np

from explorer.core.arrays import Array, Real, Span, Values

Rect = tuple[float, float, float, float]
# Literal text and highlighted fields by turns. A field that a slider changes has one string for each frame.
RichText = list[str | list[str]]

# The roles that a class may see while it predicts the posterior.
NON_REVEALING_ROLES = ("prior", "likelihood", "mle", "guide")
# Where a curve is evaluated between its two ends: densest near them, where a density may turn sharply.
SPACING = (1 - np.cos(np.linspace(0, np.pi, 81))) / 2
_FORMATTER = Formatter()


@dataclass(frozen=True)
class Panel:
    """One pair of axes: their ranges and titles, and their position in the figure."""

    x: Span
    y: Span
    x_title: str = ""
    y_title: str = ""
    cell: Rect = (0, 0, 1, 1)  # left, top, width and height, as fractions of the figure
    phone_cell: Rect | None = None
    padding: Rect = (58, 10, 14, 46)  # left, top, right and bottom, in pixels
    ticks: str = "xy"
    title: str = ""
    drags: str = ""  # the key of the slider that dragging along x moves
    picks: str = ""  # the key that a click sets to the point "x,y"
    sketches: str = ""  # the key that takes the heights of the mark styled "sketched", when the pointer redraws it
    z_title: str = ""  # makes the panel three-dimensional, with heights from 0 to 1
    x_labels: tuple[str, ...] = ()  # names for x = 0, 1, …
    revealing_axes: str = ""  # "x", "y" or both: axes fitted to the posterior, whose ticks lecture mode hides
    has_equal_scale: bool = False  # one unit is as long on x as on y; the renderer shrinks the panel to keep it so
    integer_axes: str = ""  # "x", "y" or both: axes whose ticks are integers

    def to_fractions(self, axis: int, values: Real) -> Array:
        """Return `values` as fractions of the range of `axis` (0 for x, 1 for y)."""
        low, high = (self.x, self.y)[axis]
        return (np.asarray(values, float) - low) / (high - low)


@dataclass(frozen=True)
class Mark:
    """A curve may give only the two ends of one coordinate; its points then lie at SPACING between them.

    A NaN point breaks a mark into pieces. `cells` paints a square grid of opacities between two corners.
    """

    shape: Literal[
        "curve", "area", "line", "region", "arrow", "points", "stems", "label", "cells", "contour", "surface"
    ]
    role: str
    x: Real
    y: Real
    panel: int = 0
    text: RichText | None = None
    between: Real = None  # the part of x that an area fills
    z: Real = None  # from 0 to 1: a grid's values, x varying fastest, or the heights of points
    style: str = ""  # classes of the stylesheet, such as "thin"
    trails: bool = False  # draws fading copies of earlier frames while a slider plays
    first: Real = None  # how many of its points are drawn, if not all
    reveals: bool | None = None  # whether it gives the posterior away; None derives it from `role`

    @property
    def is_revealing(self) -> bool:
        """Whether lecture mode hides this mark. A role that is not a known clue is hidden unless declared."""
        return self.role not in NON_REVEALING_ROLES if self.reveals is None else self.reveals


NUMERIC_FIELDS = ("x", "y", "z", "between", "first")


@dataclass(frozen=True)
class Scene:
    """What a figure shows at given values."""

    marks: list[Mark]
    sentence: RichText = field(default_factory=list)  # the sentence under the picture
    formula: RichText = field(default_factory=list)  # LaTeX that the Formula named "live-formula" shows during a drag


@dataclass(frozen=True)
class Figure:
    """Fixed panels, and the function that draws their marks for the current `values` or a slider's stops."""

    panels: list[Panel]
    draw: Callable[[Values], Scene]  # gives the same marks in the same order for any values
    values: Values
    height: int = 400
    phone_height: int = 320
    # Its frames are slow to draw, and state no number that would mislead if the frame were a neighbouring stop's.
    is_costly: bool = False
    # Builds the same figure with axis ranges that do not depend on the posterior, for lecture mode to hide marks in.
    build_neutral: Callable[[], Figure] | None = None


def fill_template(template: str, **fields: str | list[str]) -> RichText:
    """Return `template` as RichText. A field is one string, or a list with a string for each frame."""
    parts: RichText = []
    for literal, name, _, _ in _FORMATTER.parse(template):
        value = fields[name] if name else ""
        parts += [literal, value[0] if isinstance(value, list) and len(value) == 1 else value]
    return parts


def stack_columns(*columns: Real) -> Array:
    """Return scalars or (frames, 1) columns side by side, as a (frames, points) coordinate."""
    flat_columns = [np.asarray(column).ravel() for column in columns]
    points = np.empty((max(map(len, flat_columns)), len(columns)))
    for index, column in enumerate(flat_columns):
        points[:, index] = column
    return points


def interpolate_ends(ends: Array) -> Array:
    """Return the points at SPACING between the two `ends` of each row."""
    return ends[:, :1] + (ends[:, 1:] - ends[:, :1]) * SPACING


def make_label(role: str, x: Real, y: Real, text: RichText | str, panel: int = 0, style: str = "") -> Mark:
    """Return a label anchored at (x, y). The renderer moves it off other labels and lines unless it is "fixed"."""
    return Mark("label", role, x, y, panel, [text] if isinstance(text, str) else text, style=style)


def make_rectangle(role: str, x: tuple[Real, Real], y: tuple[Real, Real], panel: int = 0, style: str = "") -> Mark:
    """Return a filled rectangle between two x and two y values."""
    return Mark(
        "region", role, stack_columns(x[0], x[1], x[1], x[0]), stack_columns(y[0], y[0], y[1], y[1]), panel, style=style
    )


def _stack_frames(frames: list[Real]) -> Real:
    """Return one numeric field of a mark for all frames: its constant value, or a row for each frame."""
    if all(frame is frames[0] for frame in frames):
        return frames[0]
    flat_frames = [np.asarray(frame, float).ravel() for frame in frames]
    if len({frame.tobytes() for frame in flat_frames}) == 1:
        return frames[0]
    # A contour has more points in some frames than in others.
    rows = np.full((len(flat_frames), max(map(len, flat_frames))), np.nan)
    for row, frame in zip(rows, flat_frames, strict=True):
        row[: len(frame)] = frame
    return rows


def _merge_texts(texts: list[RichText]) -> RichText:
    return [parts[0] if len(set(parts)) == 1 else list(map(str, parts)) for parts in zip(*texts, strict=True)]


def _merge_marks(frames: tuple[Mark, ...]) -> Mark:
    fields = {name: _stack_frames([getattr(mark, name) for mark in frames]) for name in NUMERIC_FIELDS}
    return replace(frames[0], **fields, text=frames[0].text and _merge_texts([mark.text or [] for mark in frames]))


def vectorize_draw(draw: Callable[[Values], Scene]) -> Callable[[Values], Scene]:
    """Adapt a `draw` that takes only scalars, by calling it once for each row of a slider's stops."""

    def draw_frames(values: Values) -> Scene:
        frame_count = max(map(np.size, values.values()), default=1)
        columns = {key: np.broadcast_to(np.ravel(value), frame_count).tolist() for key, value in values.items()}
        scenes = [draw({key: column[frame] for key, column in columns.items()}) for frame in range(frame_count)]
        if frame_count == 1:
            return scenes[0]
        return Scene(
            [_merge_marks(frames) for frames in zip(*(scene.marks for scene in scenes), strict=True)],
            _merge_texts([scene.sentence for scene in scenes]),
            _merge_texts([scene.formula for scene in scenes]),
        )

    return draw_frames


def join_shapes(*corners: Real) -> Array:
    """Return one coordinate of many polygons, separated by NaN. Each corner is (shapes,) or (frames, shapes)."""
    points = np.full((*(np.broadcast(*corners).shape or (1,)), len(corners) + 1), np.nan)
    for index, corner in enumerate(corners):
        points[..., index] = corner
    return points.reshape(*points.shape[:-2], -1)


def make_bars(role: str, x: tuple[Real, Real], y: tuple[Real, Real], panel: int, style: str = "solid") -> Mark:
    """Return many rectangles as one mark. In `x` and in `y`, at least one end needs a value for each."""
    return Mark(
        "region", role, join_shapes(x[0], x[1], x[1], x[0]), join_shapes(y[0], y[0], y[1], y[1]), panel, style=style
    )
