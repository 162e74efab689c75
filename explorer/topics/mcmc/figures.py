"""The MCMC page's player: the target's contours and marginals, the Laplace approximation, and any data."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from explorer.core.arrays import Array, Span, Values
from explorer.i18n.translator import Translator
from explorer.sampling.grid import Grid
from explorer.sampling.laplace import LaplaceApproximation
from explorer.sampling.runner import Run
from explorer.sampling.targets.logistic import Logistic
from explorer.sampling.targets.planar import NumericalTarget, PlanarTarget, PosteriorTarget
from explorer.topics.mcmc.analysis import McmcResult
from explorer.topics.mcmc.config import PICK_KEY, McmcConfig
from explorer.topics.shared.runs.walker_layout import Landscape, LanePanels, Plane
from explorer.topics.shared.runs.walker_player import WalkerOptions, build_race_player
from explorer.topics.shared.targets.maps import get_axis_titles, make_region_marks, make_surface_mark
from explorer.views.elements import Player
from explorer.views.figure import Mark, Panel, make_label
from explorer.views.player import compute_run_id

_LAPLACE_PROBABILITIES = (0.5, 0.95)
_MARGINAL_POINT_COUNT = 241
_FINE_CELL_COUNT = 160
_COARSE_CELL_COUNT = 64
_MAX_DATA_POINTS = 400
# Ranges that differ by more than this factor would leave the density a sliver at equal scales.
_MAX_EQUAL_SCALE_RATIO = 5
_LOGITS = np.concatenate([[-1e4], np.linspace(-7, 7, 29), [1e4]])


def _widen_span(span: Span, length: float) -> Span:
    centre = (span[0] + span[1]) / 2
    return centre - length / 2, centre + length / 2


def _build_map_panel(config: McmcConfig, translate: Translator) -> Panel:
    """Return the map, which is square with equal scales if both parameters have the same unit."""
    target, (x, y) = config.spec.target, config.spec.target.view
    is_posterior = isinstance(target, PosteriorTarget)
    panel = Panel(x, y, picks=PICK_KEY, revealing_axes="xy" if is_posterior else "")
    if config.view == "surface":
        return replace(panel, z_title=translate("common.density"))
    shorter, longer = sorted((x[1] - x[0], y[1] - y[0]))
    has_one_unit = not is_posterior or config.spec.name == "two-rates"
    if has_one_unit and longer <= _MAX_EQUAL_SCALE_RATIO * shorter:
        return replace(panel, x=_widen_span(x, longer), y=_widen_span(y, longer), has_equal_scale=True)
    return panel


def _build_data_panel(target: Logistic, translate: Translator) -> Panel:
    x = target.data.x
    margin = 0.08 * np.ptp(x) or 1
    title = translate("mcmc.dose_title" if np.isinf(target.prior_sd) else "mcmc.predictor_title")
    return Panel((x[0] - margin, x[-1] + margin), (-0.08, 1.08), title=title)


def _pack_logistic_curves(target: Logistic, panel: Panel, run: Run) -> dict[str, Array]:
    """Return each draw's curve as a shift and a stretch of the logistic function."""
    intercepts, slopes = run.path[0], np.where(run.path[1] == 0, 1e-9, run.path[1])
    arrays = {
        "x": _LOGITS,
        "y": panel.to_fractions(1, special.expit(_LOGITS)),
        "shift": panel.to_fractions(0, target.data.centre - intercepts / slopes),
        "stretch": 1 / slopes / (panel.x[1] - panel.x[0]),
    }
    return {name: np.clip(values, -1e30, 1e30).astype(np.float32) for name, values in arrays.items()}


def _make_laplace_marks(
    laplace: LaplaceApproximation | None, lane: LanePanels, panels: Sequence[Panel], label: str
) -> list[Mark]:
    """Return the approximation's ellipses and marginal densities. Without one, the same marks are empty."""
    empty = np.full((2, 1), np.nan)
    ellipses = [laplace.trace_contour(level) if laplace else empty for level in _LAPLACE_PROBABILITIES]
    marks: list[Mark] = []
    if not panels[lane.map].z_title:
        marks += [Mark("line", "map", x, y, lane.map) for x, y in ellipses]
        label_x, label_y = ellipses[-1][:, ellipses[-1][0].argmax()]
        marks.append(make_label("map", label_x, label_y, label, lane.map, "small middle after"))
    for axis, panel in enumerate(lane.histograms):
        values = np.linspace(*panels[panel].x, _MARGINAL_POINT_COUNT)
        density = laplace.compute_marginal_density(axis, values) if laplace else np.full(len(values), np.nan)
        marks.append(Mark("line", "map", values, density, panel, style="thin"))
    return marks


def _draw_target(
    config: McmcConfig, translate: Translator, values: Values, lane: LanePanels, panels: Sequence[Panel]
) -> list[Mark]:
    """Return one lane's background. The frames of a dragged slider use a coarse grid, which is quick."""
    spec, map_panel = config.spec, panels[lane.map]
    is_current = values == spec.values
    target = spec.target if is_current else spec.build(values)
    cell_count = _FINE_CELL_COUNT if is_current and not map_panel.z_title else _COARSE_CELL_COUNT
    grid = Grid.from_box(target.compute_log_density, (map_panel.x, map_panel.y), cell_count)
    marks = [make_surface_mark(grid, lane.map)] if map_panel.z_title else make_region_marks(grid, lane.map)
    for axis, panel in enumerate(lane.histograms):
        points = np.linspace(*panels[panel].x, _MARGINAL_POINT_COUNT)
        source = grid if isinstance(target, NumericalTarget) and not is_current else target
        marks.append(
            Mark("line", "posterior", points, source.compute_marginal_density(axis, points), panel, style="thin")
        )
    first_panel = panels[lane.histograms[0]]
    if np.isfinite(spec.target.moments[0]).all():
        # The label takes the corner that is farther from the mass.
        (low, high), y = first_panel.x, 0.9 * first_panel.y[1]
        x, side = (low, "after") if spec.target.location[0] > 0.45 * low + 0.55 * high else (high, "before")
        marks.append(make_label("posterior", x, y, translate("runs.exact"), lane.histograms[0], f"small middle {side}"))
    if config.shows_laplace:
        marks += _make_laplace_marks(
            target.laplace if is_current else None, lane, panels, translate("mcmc.laplace_mark")
        )
    if lane.data is not None and isinstance(spec.target, Logistic):
        data, shown = spec.target.data, np.s_[:: len(spec.target.data.x) // _MAX_DATA_POINTS + 1]
        rates = (data.successes / data.trials)[shown]
        marks.append(Mark("points", "guess", data.x[shown], rates, lane.data, style="small", reveals=False))
    return marks


def _compute_peak_density(target: PlanarTarget, axis: int, span: Span) -> float:
    """Return the greatest marginal density, smoothed over about one bin of the histogram."""
    points = np.linspace(*span, _MARGINAL_POINT_COUNT)
    density = target.compute_marginal_density(axis, points)
    if np.isnan(density).all():
        density = target.grid.compute_marginal_density(axis, points)
    return float(np.convolve(np.nan_to_num(density, posinf=0), np.ones(6) / 6).max())


def _build_landscape(config: McmcConfig, translate: Translator) -> Landscape:
    target, panel = config.spec.target, _build_map_panel(config, translate)
    peaks = [_compute_peak_density(target, axis, span) for axis, span in enumerate(target.view)]
    if config.shows_laplace and target.laplace:
        peaks = np.maximum(peaks, 0.8 / (np.sqrt(2 * np.pi) * target.laplace.sd)).tolist()
    landscape = Landscape(panel, target.view, peaks, partial(_draw_target, config, translate), config.spec.values)
    if not isinstance(target, Logistic) or not len(target.data.x):
        return landscape
    data_panel = _build_data_panel(target, translate)
    return replace(landscape, data_panel=data_panel, pack_curves=partial(_pack_logistic_curves, target, data_panel))


def build_mcmc_player(result: McmcResult, translate: Translator) -> Player:
    """Return the player of the page's run, or of its race."""
    config, runs = result.config, [assessment.run for assessment in result.assessments]
    target = config.spec.target
    (x_title, y_title), (x_name, y_name) = get_axis_titles(target, translate), target.parameter_names
    run_id = compute_run_id(*((run.sampler.name, run.step_count, run.path[:, [0, -1]].tobytes()) for run in runs))
    options = WalkerOptions(
        partial(_build_landscape, config, translate),
        landscape_key=(
            config.view,
            config.shows_laplace,
            config.spec.name,
            config.spec.source,
            *config.spec.values.items(),
        ),
        states_verdict=True,
        exact_moments=target.moments,
        executor=result.executor,
    )
    plane = Plane((0, 1), (x_title, y_title), (x_name, y_name))
    return build_race_player(runs, config.draw_filter, plane, config.playback, translate, run_id, options)
