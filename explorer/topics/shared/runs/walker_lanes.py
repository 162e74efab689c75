"""A sampler's run as a lane of the player: its draws, zoom levels, divergences, ladder and step annotations."""

from collections.abc import Mapping, Sequence

import numpy as np

from explorer.core.arrays import Array
from explorer.i18n.number_format import format_exact, format_number
from explorer.i18n.translator import Translator
from explorer.sampling.runner import Run
from explorer.sampling.samplers.tempering import get_ladder
from explorer.sampling.step_annotations import Phase
from explorer.topics.shared.runs.walker_layout import HISTOGRAM_BIN_COUNT, Landscape, LanePanels, Plane
from explorer.views.figure import Mark, Panel, make_label
from explorer.views.player import Histogram, Lane, PackedPhase, Series, Trace, pack_phase

_ZOOM_RATIO = 1.25
_MAX_ZOOM = 500
_MAX_DIVERGENCE_MARKS = 3000


def _to_map_fractions(map_panel: Panel, positions: Array) -> Array:
    """Return (2, ...) `positions` as single-precision fractions of the map."""
    fractions = [map_panel.to_fractions(axis, values) for axis, values in enumerate(positions)]
    return np.nan_to_num(np.clip(fractions, -1e6, 1e6)).astype(np.float32)


def compute_zoom_levels(map_panel: Panel, path: Array) -> list[tuple[int, float]]:
    """Return the `Lane.zoom_levels` that keep each chain in view until it first enters the map's own ranges.

    `path` is (2, steps + 1, chains).
    """
    distances = np.abs(2 * _to_map_fractions(map_panel, path) - 1).max(axis=0)
    is_approaching = np.logical_and.accumulate(distances > 1, axis=0)
    required_zooms = np.where(is_approaching, np.minimum(1.05 * distances, _MAX_ZOOM), 1).max(axis=1)
    exponents = np.ceil(np.log(np.maximum.accumulate(required_zooms[::-1])[::-1]) / np.log(_ZOOM_RATIO))
    last_steps = np.flatnonzero(np.diff(exponents, append=0))
    return [(int(step) + 1, round(_ZOOM_RATIO ** float(exponents[step]), 3)) for step in last_steps]


def _pack_divergences(run: Run, plane: Plane, map_panel: Panel) -> dict[str, Array]:
    steps = np.nonzero(run.is_divergent)[0] + 1
    shown = np.s_[:: len(steps) // _MAX_DIVERGENCE_MARKS + 1]
    x, y = _to_map_fractions(map_panel, run.divergence_positions[list(plane.axes)][:, shown])
    return {"steps": steps[shown].astype(np.float32), "x": x, "y": y}


def track_replicas(is_swapped: Array) -> Array:
    """Return which replica is at each temperature after each step, given the (steps, temperatures - 1) swaps."""
    replicas = list(range(is_swapped.shape[1] + 1))
    history = [replicas.copy()]
    for swaps in is_swapped.tolist():
        for index, is_pair_swapped in enumerate(swaps):
            if is_pair_swapped:
                replicas[index], replicas[index + 1] = replicas[index + 1], replicas[index]
        history.append(replicas.copy())
    return np.array(history, np.uint8)


def make_ladder_labels(run: Run, panel: int) -> list[Mark]:
    """Return the labels of the coldest and the hottest temperature."""
    temperatures = get_ladder(run).temperatures
    return [
        make_label("muted", 0, height, f"T = {format_exact(temperature, 3)}", panel, "small middle after fixed")
        for temperature, height in ((temperatures[0], 0.08), (temperatures[-1], 0.92))
    ]


def build_lane(
    run: Run, plane: Plane, landscape: Landscape, indices: LanePanels, panels: Sequence[Panel], translate: Translator
) -> Lane:
    """Return the lane that shows `run` in the panels at `indices`."""
    map_panel, path = panels[indices.map], run.path[list(plane.axes)]
    zoom_levels = [] if map_panel.z_title else compute_zoom_levels(map_panel, path)
    series = [Series(map_panel, axis, values, is_unbounded=bool(zoom_levels)) for axis, values in enumerate(path)]
    series += [Series(panels[panel], 1, path[axis]) for axis, panel in enumerate(indices.traces)]
    series += [Series(panels[panel], 0, path[axis]) for axis, panel in enumerate(indices.histograms)]
    histograms = [
        Histogram(
            2 + len(indices.traces) + axis,
            panel,
            HISTOGRAM_BIN_COUNT,
            HISTOGRAM_BIN_COUNT / np.ptp(panels[panel].x) / panels[panel].y[1],
        )
        for axis, panel in enumerate(indices.histograms)
    ]
    arrays: dict[str, Mapping[str, Array | int]] = {"moves": {"flags": run.has_moved.astype(np.uint8)}}
    if run.is_divergent.any():
        arrays["divergences"] = _pack_divergences(run, plane, map_panel)
    if indices.data is not None and landscape.pack_curves:
        arrays["curves"] = {"panel": indices.data, **landscape.pack_curves(run)}
    if indices.ladder is not None:
        ladder = get_ladder(run)
        x, y = _to_map_fractions(map_panel, ladder.path[list(plane.axes)])
        arrays["ladder"] = {"panel": indices.ladder, "replicas": track_replicas(ladder.is_swapped), "x": x, "y": y}
    return Lane(
        series,
        translate(f"samplers.{run.sampler.name}.code").splitlines(),
        indices.map,
        [Trace(2 + axis, panel) for axis, panel in enumerate(indices.traces)],
        histograms,
        zoom_levels=zoom_levels,
        arrays=arrays,
    )


def _format_field(value: float | str) -> str:
    if isinstance(value, str):
        return value
    return format_exact(value) if isinstance(value, int) else format_number(value)


def _pack_sampler_phase(phase: Phase, map_index: int, panels: Sequence[Panel], translate: Translator) -> PackedPhase:
    fields = {name: _format_field(value) for name, value in phase.values.items()}
    marks = [
        Mark("line" if mark.shape == "path" else mark.shape, mark.role, mark.points[0], mark.points[1], map_index)
        for mark in phase.marks
    ]
    return pack_phase(phase.line, translate(f"player.phase.{phase.code}", **fields), marks, panels)


def annotate_lane(
    run: Run, steps: range, plane: Plane, map_index: int, panels: Sequence[Panel], translate: Translator
) -> list[list[PackedPhase]]:
    """Return the phases of the first chain at each of `steps`, counted from 1."""
    return [
        [_pack_sampler_phase(phase, map_index, panels, translate) for phase in phases]
        for phases in run.annotate_steps(steps.start - 1, steps.stop - 1, axes=plane.axes)
    ]
