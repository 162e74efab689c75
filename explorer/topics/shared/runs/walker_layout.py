"""The panels of the walker player: a map, with traces, histograms and diagnostics beside it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy import ndimage

from explorer.core.arrays import Array, Span, Values
from explorer.i18n.translator import Translator
from explorer.sampling.grid import Grid, Point
from explorer.sampling.runner import Run
from explorer.topics.shared.runs.charts import choose_max_lag
from explorer.topics.shared.targets.maps import make_region_marks
from explorer.views.axes import round_span, round_up
from explorer.views.figure import Mark, Panel, Rect

HISTOGRAM_BIN_COUNT = 40
STAGE_HEIGHT = 534

_MAP_WIDTH = 0.53
# The part of a row that its first panel takes.
_WIDE_FRACTION = 0.62
_PHONE_MAP_HEIGHT = 350
_PHONE_ROW_HEIGHT = 125
_DENSITY_CELL_COUNT = 64


@dataclass(frozen=True)
class Plane:
    """The two parameters on show: their indices in the run, their axis titles and, if shorter, their names."""

    axes: tuple[int, int]
    titles: tuple[str, str]
    short_names: tuple[str, str] | None = None

    @property
    def names(self) -> tuple[str, str]:
        """The names for the titles of small panels."""
        return self.short_names or self.titles


@dataclass(frozen=True)
class LanePanels:
    """The indices of one run's panels. `traces` and `histograms` are by axis of the plane."""

    map: int
    traces: Sequence[int]
    histograms: Sequence[int]
    autocorrelation: int
    numbers: int
    data: int | None = None
    ladder: int | None = None


@dataclass(frozen=True)
class Landscape:
    """What the walkers are drawn over. It must not reference a run.

    Attributes:
        map_panel: The map's ranges and behaviour. The layout sets its cell and titles.
        spans: The range of each parameter in its trace and histogram.
        peak_densities: The greatest marginal density of each parameter, which scales its histogram.
        draw: Returns one lane's marks, given the slider values, the lane's panel indices and all panels.
        values: The slider values that `draw` follows.
        data_panel: A panel for the data, in which each walker is a curve.
        pack_curves: Returns the arrays of those curves.
    """

    map_panel: Panel
    spans: Sequence[Span]
    peak_densities: Sequence[float]
    draw: Callable[[Values, LanePanels, Sequence[Panel]], list[Mark]]
    values: Values = field(default_factory=dict)
    data_panel: Panel | None = None
    pack_curves: Callable[[Run], Mapping[str, Array]] | None = None


def _select_settled_draws(run: Run, plane: Plane) -> Array:
    """Return the second half of the run as (2, chains, draws). Axes fitted to it do not move with the burn-in."""
    return run.path[list(plane.axes), (run.step_count + 1) // 2 :].transpose(0, 2, 1)


def estimate_landscape(run: Run, plane: Plane) -> Landscape:
    """Return the contours of a smoothed histogram of the draws, for a target with no exact marginals."""
    draws = _select_settled_draws(run, plane).reshape(2, -1)
    lows, highs = np.quantile(draws, [0.002, 0.998], axis=1)
    margins = np.where(highs > lows, 0.15 * (highs - lows), 0.5)
    x_span, y_span = map(round_span, lows - margins, highs + margins, strict=True)
    counts, *edges = np.histogram2d(draws[0], draws[1], _DENSITY_CELL_COUNT, (x_span, y_span))
    log_density = np.log(ndimage.gaussian_filter(counts, 1.5) + 1e-12)

    def look_up_log_density(position: Point) -> Array:
        x, y = (np.digitize(position[axis], edges[axis][1:-1]) for axis in (0, 1))
        return np.asarray(log_density[x, y])

    grid = Grid.from_box(look_up_log_density, (x_span, y_span), _DENSITY_CELL_COUNT)
    peaks = [
        np.histogram(values, HISTOGRAM_BIN_COUNT, span)[0].max() * HISTOGRAM_BIN_COUNT / len(values) / np.ptp(span)
        for values, span in zip(draws, (x_span, y_span), strict=True)
    ]
    return Landscape(
        Panel(x_span, y_span, revealing_axes="xy"),
        (x_span, y_span),
        peaks,
        lambda values, lane, panels: make_region_marks(grid, lane.map),
    )


def _extend_to_starts(span: Span, starts: Array) -> Span:
    """Return `span`, widened if necessary to hold every start."""
    low, high = min(span[0], starts.min()), max(span[1], starts.max())
    return span if (low, high) == span else round_span(low, high)


def _split_row(cell: Rect, fraction: float = _WIDE_FRACTION) -> list[Rect]:
    left, top, width, height = cell
    return [(left, top, fraction * width, height), (left + fraction * width, top, (1 - fraction) * width, height)]


class WalkerLayout:
    """The panels of one run, or of two that race side by side."""

    def __init__(self, runs: Sequence[Run], plane: Plane, landscape: Landscape, translate: Translator) -> None:
        self._plane, self._landscape, self._translate = plane, landscape, translate
        self.panels: list[Panel] = []
        lags = [choose_max_lag(chains) for run in runs for chains in _select_settled_draws(run, plane)]
        self.max_lag = int(round_up(max(lags), (1, 2, 3, 4, 6, 10)))
        if len(runs) == 1:
            self.lanes, self.phone_height = self._lay_out_single(runs[0])
        else:
            self.lanes = [self._lay_out_race_lane(run, index) for index, run in enumerate(runs)]
            self.phone_height = 2 * (_PHONE_MAP_HEIGHT + 2 * _PHONE_ROW_HEIGHT)

    def _add(self, panel: Panel, cell: Rect, phone_cell: Rect) -> int:
        self.panels.append(replace(panel, cell=cell, phone_cell=phone_cell))
        return len(self.panels) - 1

    def _mark_revealing(self, axis: str) -> str:
        """Return `axis` if the map's ranges reveal the posterior, and so do those of traces and histograms."""
        return axis if self._landscape.map_panel.revealing_axes else ""

    def _make_map(self, title: str = "") -> Panel:
        x_title, y_title = self._plane.titles
        padding = (54, 26 if title else 8, 8, 44)
        return replace(self._landscape.map_panel, x_title=x_title, y_title=y_title, title=title, padding=padding)

    def _make_trace(self, run: Run, axis: int) -> Panel:
        span = _extend_to_starts(self._landscape.spans[axis], run.path[self._plane.axes[axis], 0])
        title = self._translate("runs.panel.trace", name=self._plane.names[axis])
        return Panel(
            (0, run.step_count),
            span,
            padding=(46, 26, 20, 24),
            title=title,
            drags="burn",
            revealing_axes=self._mark_revealing("y"),
        )

    def _make_histogram(self, axis: int) -> Panel:
        title = self._translate("runs.panel.histogram", name=self._plane.names[axis])
        top = 1.5 * float(self._landscape.peak_densities[axis]) or 1
        return Panel(
            self._landscape.spans[axis],
            (0, top),
            padding=(14, 26, 10, 24),
            ticks="x",
            title=title,
            revealing_axes=self._mark_revealing("x"),
        )

    def _make_autocorrelation(self) -> Panel:
        title = self._translate("runs.panel.autocorrelation")
        return Panel((0, self.max_lag), (-0.25, 1), padding=(46, 26, 20, 24), title=title)

    def _make_numbers(self) -> Panel:
        return Panel((0, 1), (0, 1), padding=(12, 4, 2, 4), ticks="")

    def _lay_out_single(self, run: Run) -> tuple[list[LanePanels], int]:
        extra_panels: dict[str, Panel] = {}
        if self._landscape.data_panel:
            extra_panels["data"] = replace(self._landscape.data_panel, padding=(46, 26, 20, 24))
        if run.sampler.name == "tempering":
            title = self._translate("runs.panel.ladder")
            extra_panels["ladder"] = Panel((0, 1), (0, 1), padding=(8, 26, 10, 4), ticks="", title=title)
        row_count = 4 if extra_panels else 3
        phone_height = _PHONE_MAP_HEIGHT + row_count * _PHONE_ROW_HEIGHT
        map_fraction, row_fraction = _PHONE_MAP_HEIGHT / phone_height, _PHONE_ROW_HEIGHT / phone_height

        def add_row(row: int, panels: Sequence[Panel], fraction: float = _WIDE_FRACTION) -> list[int]:
            cells = _split_row((_MAP_WIDTH, row / row_count, 1 - _MAP_WIDTH, 1 / row_count), fraction)
            phone_cells = _split_row((0, map_fraction + row * row_fraction, 1, row_fraction), fraction)
            return list(map(self._add, panels, cells, phone_cells, strict=False))

        map_index = self._add(self._make_map(), (0, 0, _MAP_WIDTH, 1), (0, 0, 1, map_fraction))
        extra_indices = add_row(0, list(extra_panels.values()), 1 / max(len(extra_panels), 1))
        rows = [
            add_row(row_count - 3 + axis, [self._make_trace(run, axis), self._make_histogram(axis)]) for axis in (0, 1)
        ]
        autocorrelation, numbers = add_row(row_count - 1, [self._make_autocorrelation(), self._make_numbers()])
        traces, histograms = zip(*rows, strict=True)
        extras = dict(zip(extra_panels, extra_indices, strict=True))
        return [LanePanels(map_index, traces, histograms, autocorrelation, numbers, **extras)], phone_height

    def _lay_out_race_lane(self, run: Run, index: int) -> LanePanels:
        offset, map_height = index / 2, 0.7
        phone_map_height = _PHONE_MAP_HEIGHT / (_PHONE_MAP_HEIGHT + 2 * _PHONE_ROW_HEIGHT) / 2
        phone_row_height = (0.5 - phone_map_height) / 2
        phone_trace, phone_histogram, phone_autocorrelation, phone_numbers = (
            cell
            for row in (0, 1)
            for cell in _split_row((0, offset + phone_map_height + row * phone_row_height, 1, phone_row_height))
        )
        trace, autocorrelation = _split_row((offset, map_height, 0.5, 1 - map_height), 0.55)
        map_panel = self._make_map(self._translate(f"samplers.{run.sampler.name}.name"))
        return LanePanels(
            self._add(map_panel, (offset, 0, 0.35, map_height), (0, offset, 1, phone_map_height)),
            [self._add(self._make_trace(run, 0), trace, phone_trace)],
            [self._add(self._make_histogram(0), (offset + 0.35, 0.35, 0.15, 0.31), phone_histogram)],
            self._add(self._make_autocorrelation(), autocorrelation, phone_autocorrelation),
            self._add(self._make_numbers(), (offset + 0.35, 0.04, 0.15, 0.28), phone_numbers),
        )
