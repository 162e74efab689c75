"""The changepoint player: the counts with one chain's state, and the draws over the exact posterior."""

from dataclasses import replace

import numpy as np
from scipy import special

from explorer.core.arrays import Array, Span, Values
from explorer.core.shared_results import get_cached
from explorer.i18n.number_format import format_exact, format_number, format_percent
from explorer.i18n.translator import Translator
from explorer.topics.gibbs.changepoint.analysis import SYMBOLS, ChangepointResult
from explorer.topics.gibbs.changepoint.sampler import ChangepointModel, compute_gamma_density
from explorer.views.axes import round_span, round_up
from explorer.views.elements import Player
from explorer.views.figure import Figure, Mark, Panel, Scene, make_label, stack_columns
from explorer.views.player import (
    Histogram,
    Lane,
    PackedPhase,
    Playback,
    PlayerLabels,
    Series,
    Trace,
    build_player,
    compute_frame_stops,
    compute_run_id,
    pack_phase,
    pack_run,
)

# Each frame of a prior slider needs the exact posterior again, which is too slow for a longer series.
_MAX_LENGTH_WITH_PRIOR_FRAMES = 20_000
_MAX_FRAMES = 4000
_RATE_BIN_COUNT = 30
_MAX_SWITCH_BINS = 130
_MAX_STEMS = 400

_RATE_NAMES = ("before", "after")
_RATE_ROLES = ("class-0", "class-1")
_COUNTS_PANEL, _SWITCH_PANEL = 0, 1
_TRACE_PANELS = (2, 3, 4)
_RATE_PANELS = (5, 6)
_SMALL_PADDING = (48, 26, 14, 24)
_LABELS = PlayerLabels("gibbs.changepoint.picture", "gibbs.changepoint.hint", "gibbs.count_sweeps", "gibbs.per_second")


class ChangepointFigure:
    """The panels, marks and step annotations of one run."""

    def __init__(self, result: ChangepointResult, translate: Translator) -> None:
        self._run, self._config, self._model, self._translate = result.run, result.config, result.run.model, translate
        # On the time axis, the first count is at 1 or at its year.
        self._time_offset = max(self._config.first_year - 1, 0)
        self._bin_edges = self._compute_switch_bins()
        self._rate_grids = [np.linspace(*self._compute_rate_span(index), 121) for index in (0, 1)]
        self._stems = self._compute_stems()
        self._panels = get_cached(self._run, ("panels", self._time_offset, translate), self._build_panels)

    def _compute_switch_bins(self) -> Array:
        """Return bin edges around the probable switches, with a whole number of switches in each bin."""
        low, high = map(int, np.searchsorted(np.cumsum(self._model.switch_probabilities), [0.001, 0.999]) + 1)
        margin = max((high - low) // 3, 4)
        low, high = max(low - margin, 1), min(high + margin, len(self._model.switches))
        width = (high - low) // _MAX_SWITCH_BINS + 1
        return np.arange(low, high + width + 1, width) - 0.5

    def _sum_by_bin(self, probabilities: Array) -> Array:
        cumulative = np.append(0, np.cumsum(probabilities))
        return np.diff(cumulative[np.minimum(self._bin_edges.astype(int), len(probabilities))])

    def _make_switch_outline(self, role: str, distributions: list[Array]) -> Mark:
        heights = np.array([np.repeat(self._sum_by_bin(probabilities), 2) for probabilities in distributions])
        return Mark("line", role, np.repeat(self._bin_edges, 2)[1:-1], heights, _SWITCH_PANEL, style="thin")

    def _compute_rate_span(self, index: int) -> Span:
        mean, sd = (values[index] for values in self._model.moments)
        return round_span(max(mean - 4.5 * sd, 0), mean + 4.5 * sd)

    def _compute_stems(self) -> tuple[Array, Array]:
        """Return the times and heights of the stems. A long series is shown as the means of equal segments."""
        size = len(self._model.counts)
        cuts = np.append(np.arange(0, size, (size - 1) // _MAX_STEMS + 1), size)
        means = np.diff(self._model.cumulative_counts[cuts]) / np.diff(cuts)
        return self._time_offset + (cuts[1:] + cuts[:-1] + 1) / 2, means

    def _build_panels(self) -> list[Panel]:
        translate, size = self._translate, len(self._model.counts)
        counts = Panel(
            (self._time_offset + 0.5, self._time_offset + size + 0.5),
            (0, round_up(1.15 * max(self._stems[1].max(), 1))),
            translate("gibbs.year" if self._time_offset else "gibbs.observation"),
            translate("gibbs.count"),
            cell=(0, 0, 0.54, 0.54),
            phone_cell=(0, 0, 1, 0.27),
        )
        switches = Panel(
            (self._bin_edges[0], self._bin_edges[-1]),
            (0, round_up(1.5 * self._sum_by_bin(self._model.switch_probabilities).max())),
            translate("gibbs.switch_axis"),
            translate("gibbs.probability"),
            cell=(0, 0.54, 0.54, 0.46),
            phone_cell=(0, 0.27, 1, 0.25),
            revealing_axes="xy",
        )
        spans = [*((grid[0], grid[-1]) for grid in self._rate_grids), (0, size)]
        traces = [
            Panel(
                (0, self._config.sizes.step_count),
                span,
                cell=(0.54, row / 3, 0.46 if row == 2 else 0.28, 1 / 3),
                phone_cell=(0, 0.52 + 0.16 * row, 1 if row == 2 else 0.62, 0.16),
                padding=_SMALL_PADDING,
                title=translate("gibbs.trace_title", name=symbol),
                drags="burn",
                revealing_axes="y",
            )
            for row, (symbol, span) in enumerate(zip(SYMBOLS.values(), spans, strict=True))
        ]
        densities = (self._model.compute_rate_density(index, grid) for index, grid in enumerate(self._rate_grids))
        histograms = [
            Panel(
                spans[row],
                (0, 1.6 * np.quantile(np.nan_to_num(density, posinf=0), 0.98) or 1),
                cell=(0.82, row / 3, 0.18, 1 / 3),
                phone_cell=(0.62, 0.52 + 0.16 * row, 0.38, 0.16),
                padding=(12, *_SMALL_PADDING[1:]),
                ticks="x",
                title=translate("runs.panel.histogram", name=SYMBOLS[_RATE_NAMES[row]]),
                revealing_axes="x",
            )
            for row, density in enumerate(densities)
        ]
        return [counts, switches, *traces, *histograms]

    def _make_state_marks(self, before: Array, after: Array, switch: Array) -> list[Mark]:
        panel, change = self._panels[_COUNTS_PANEL], self._time_offset + switch + 0.5
        marks = [Mark("line", "guide", stack_columns(change, change), np.array(panel.y), _COUNTS_PANEL, reveals=True)]
        segments = (panel.x[0], change), (change, panel.x[1])
        for role, name, rate, (start, end) in zip(_RATE_ROLES, _RATE_NAMES, (before, after), segments, strict=True):
            marks += [
                Mark("line", role, stack_columns(start, end), stack_columns(rate, rate), _COUNTS_PANEL),
                make_label(role, stack_columns((start + end) / 2), stack_columns(rate), SYMBOLS[name], _COUNTS_PANEL),
            ]
        return marks

    def _make_exact_marks(self, models: list[ChangepointModel]) -> list[Mark]:
        marks = [self._make_switch_outline("posterior", [model.switch_probabilities for model in models])]
        for index, grid in enumerate(self._rate_grids):
            densities = np.array([model.compute_rate_density(index, grid, 150) for model in models])
            marks.append(Mark("line", "posterior", grid, densities, _RATE_PANELS[index], style="thin"))
        return marks

    def _draw(self, values: Values) -> Scene:
        model, panel = self._model, self._panels[_SWITCH_PANEL]
        shapes, rates = np.broadcast_arrays(
            np.ravel(values.get("shape", model.shape)), np.ravel(values.get("rate", model.rate))
        )
        models = [
            model if (shape, rate) == (model.shape, model.rate) else replace(model, shape=shape, rate=rate)
            for shape, rate in zip(shapes, rates, strict=True)
        ]
        legend = self._translate("gibbs.exact_key")
        return Scene(
            [
                Mark("stems", "muted", *self._stems, _COUNTS_PANEL, reveals=False),
                *self._make_state_marks(*self._run.path[:, np.ravel(values["at"]), 0]),
                *self._make_exact_marks(models),
                make_label("posterior", panel.x[1], 0.93 * panel.y[1], legend, _SWITCH_PANEL, "small middle before"),
            ]
        )

    def _build_figure(self) -> Figure:
        is_short = len(self._model.counts) <= _MAX_LENGTH_WITH_PRIOR_FRAMES
        prior = {"shape": self._model.shape, "rate": self._model.rate} if is_short else {}
        return Figure(self._panels, self._draw, {"at": 0, **prior}, 460, 760, is_costly=True)

    def _pack(self, frame_stops: tuple[int, ...]) -> bytes:
        panels, path, translate = self._panels, self._run.path, self._translate
        series = [Series(panels[panel], 1, values) for panel, values in zip(_TRACE_PANELS, path, strict=True)]
        series.append(Series(panels[_SWITCH_PANEL], 0, path[2]))
        histograms = [
            Histogram(index, panel, _RATE_BIN_COUNT, _RATE_BIN_COUNT / np.ptp(panels[panel].x) / panels[panel].y[1])
            for index, panel in enumerate(_RATE_PANELS)
        ]
        histograms.append(Histogram(3, _SWITCH_PANEL, len(self._bin_edges) - 1, 1 / panels[_SWITCH_PANEL].y[1]))
        pseudocode = translate("gibbs.changepoint.code").splitlines()[: 4 if self._config.has_jumps else 3]
        traces = [Trace(index, panel) for index, panel in enumerate(_TRACE_PANELS)]
        return pack_run(
            self._build_figure(),
            [Lane(series, pseudocode, traces=traces, histograms=histograms)],
            self._config.sizes.step_count,
            compute_run_id(*self._config.run_key),
            translate,
            frame_stops=frame_stops,
            labels=_LABELS,
        )

    def _annotate_rate(self, step: int, index: int) -> PackedPhase:
        model, path, switch = self._model, self._run.path[:, :, 0], int(self._run.carried_switches[step - 1])
        shape, rate = (parameters[index] for parameters in model.compute_rate_conditionals(switch))
        grid, panel, role = self._rate_grids[index][::2], _RATE_PANELS[index], _RATE_ROLES[index]
        marks = [
            Mark("line", role, grid, compute_gamma_density(grid, shape, rate), panel),
            Mark("points", role, path[index, step], 0, panel),
            *self._make_state_marks(path[0, step], path[1, step - 1 + index], np.array(switch)),
        ]
        text = self._translate(
            f"gibbs.changepoint.phase.{_RATE_NAMES[index]}",
            switch=switch,
            size=format_exact(round(rate - model.rate)),
            total=format_exact(round(shape - model.shape)),
            shape=format_exact(shape),
            rate=format_exact(rate),
            value=format_number(path[index, step]),
        )
        return pack_phase(index + 1, text, marks, self._panels, [_COUNTS_PANEL])

    def _annotate_step(self, step: int) -> list[PackedPhase]:
        before, after = self._run.path[:2, step, 0]
        switch, carried_switch = int(self._run.path[2, step, 0]), int(self._run.carried_switches[step])
        probabilities = special.softmax(self._model.compute_switch_scores(before, after, self._model.switches))
        marks = [
            self._make_switch_outline("proposal", [probabilities]),
            Mark("points", "proposal", switch, 0, _SWITCH_PANEL),
        ]
        text = self._translate(
            "gibbs.changepoint.phase.switch",
            switch=switch,
            before=format_number(before),
            after=format_number(after),
            probability=format_percent(probabilities[switch - 1]),
        )
        phases = [self._annotate_rate(step, 0), self._annotate_rate(step, 1), pack_phase(3, text, marks, self._panels)]
        if carried_switch != switch:
            height = 0.08 * self._panels[_SWITCH_PANEL].y[1]
            arrow = Mark("arrow", "proposal", np.array([switch, carried_switch]), height, _SWITCH_PANEL)
            text = self._translate("gibbs.changepoint.phase.jump", start=switch, end=carried_switch)
            phases.append(pack_phase(4, text, [arrow], self._panels))
        return phases

    def build_player(self, playback: Playback) -> Player:
        """Return the player. Its packed run is cached for as long as the run lives."""
        sizes = self._config.sizes
        stops = compute_frame_stops(sizes.step_count, playback.step, _MAX_FRAMES)
        content = get_cached(self._run, (stops, self._time_offset, self._translate), lambda: self._pack(stops))
        return build_player(
            content, playback, sizes.step_count, self._annotate_step, burn=sizes.burn, figure=self._build_figure()
        )
