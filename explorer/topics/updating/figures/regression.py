"""Regression: lines drawn from the prior and the posterior over the data, beside the density of the slope."""

from dataclasses import replace

import numpy as np

from explorer.core.arrays import Array, Span, Values
from explorer.core.errors import truncate_text
from explorer.i18n.translator import Translator
from explorer.stats.conjugate.regression import LineDistribution
from explorer.topics.shared.problem.config import COLUMN, PREDICTOR
from explorer.topics.shared.problem.edits import POINT_KEY
from explorer.topics.updating.config import UpdatingConfig
from explorer.topics.updating.figures.common import (
    BODY_HEIGHT,
    WEIGHT_PANEL,
    build_density_panel,
    complete_scene,
    find_shaded_intervals,
    make_density_marks,
)
from explorer.views.axes import round_span
from explorer.views.densities import make_curve_label, trace_density
from explorer.views.figure import Figure, Mark, Panel, Scene, join_shapes

_MAX_POINT_COUNT = 300
_LINE_COUNTS = {"prior": 6, "posterior": 24}
_LABEL_SIDES = {"posterior": "", "likelihood": "after", "prior": "before"}
# The same uniforms in every frame, so that the lines move smoothly.
_LINE_UNIFORMS = np.random.default_rng(0).uniform(0.002, 0.998, (3, max(_LINE_COUNTS.values())))


def _fit_axis(values: Array, default: Span) -> Span:
    low, high = (values.min(), values.max()) if len(values) else default
    margin = 0.2 * (high - low) or max(abs(low) / 2, 1)
    return round_span(low - margin, high + margin)


def _make_sampled_lines(role: str, distribution: LineDistribution, panel: Panel) -> Mark:
    """Return lines drawn from `distribution`, omitting points too far outside `panel` to be encoded."""
    line_count, grid = _LINE_COUNTS[role], np.linspace(*panel.x, 5)
    intercepts, slopes = distribution.draw_lines(_LINE_UNIFORMS[:, :line_count])
    heights = [intercepts + slopes * (x - distribution.centre) for x in grid]
    heights = [np.where(np.abs(panel.to_fractions(1, y) - 0.5) < 1, y, np.nan) for y in heights]
    return Mark(
        "line", role, join_shapes(*(np.full(line_count, x) for x in grid)), join_shapes(*heights), style="faint"
    )


def build_regression_figure(
    config: UpdatingConfig, final_stages: dict[str, LineDistribution], translate: Translator, is_neutral: bool
) -> Figure:
    """Return the scatter plot with its lines, and the prior, likelihood and posterior of the slope."""
    problem = config.problem
    assert problem.observations is not None
    rows = problem.observations.in_arrival_order
    assert rows.x is not None
    subset = np.s_[:: len(rows.x) // _MAX_POINT_COUNT + 1]
    x, y, arrivals = rows.x[subset], rows.values[subset], np.cumsum(rows.weights)[subset]
    is_editable = problem.source != "file" and rows.n <= _MAX_POINT_COUNT
    scatter_panel = Panel(
        _fit_axis(x, (0, 10)),
        _fit_axis(y, (-4, 4)),
        truncate_text(config.problem_keys.get(PREDICTOR.name, "x")),
        truncate_text(config.problem_keys.get(COLUMN.name, "y")),
        (0, 0, 0.62, BODY_HEIGHT),
        (0, 0, 1, 0.53),
        (58, 24, 14, 46),
        title=translate("updating.panel.editable_lines" if is_editable else "updating.panel.lines"),
        picks=POINT_KEY if is_editable else "",
    )
    final_slopes = {role: line.slope_marginal for role, line in final_stages.items()}
    slope_panel = replace(
        build_density_panel(final_slopes, config.zoom, translate("updating.slope_axis"), 1.3, is_neutral=is_neutral),
        cell=(0.62, 0, 0.38, BODY_HEIGHT),
        phone_cell=(0, 0.53, 1, BODY_HEIGHT - 0.53),
        padding=(14, 24, 14, 46),
        ticks="x",
        title=translate("updating.panel.slope"),
    )
    grid = np.linspace(*scatter_panel.x, 5)

    def get_heights(values: Values) -> Array:
        if problem.source != "simulate":
            return y
        truths = zip(*np.broadcast_arrays(np.ravel(values["truth"]), np.ravel(values["truth_tau"])), strict=True)
        samples = (
            problem.sample.get_observations({**config.values, "truth": slope, "truth_tau": tau})
            for slope, tau in truths
        )
        return np.array([sample.values[subset] for sample in samples if sample])

    def draw(values: Values) -> Scene:
        stages = config.compute_stages(values)
        slopes = {role: line.slope_marginal for role, line in stages.items()}
        traces = {role: trace_density(slope, slope_panel.x) for role, slope in slopes.items()}
        intervals = find_shaded_intervals(config, slopes["posterior"], values)
        is_seen = arrivals <= np.minimum(values["seen"], values.get("simulate", np.inf))
        point_style = "small" if len(x) > 40 else ""
        marks = [
            *(_make_sampled_lines(role, stages[role], scatter_panel) for role in _LINE_COUNTS),
            *(Mark("line", role, grid, stages[role].predict_mean(grid).centre) for role in ("likelihood", "posterior")),
            Mark(
                "points", "guess", x, np.where(is_seen, get_heights(values), np.nan), style=point_style, reveals=False
            ),
            *make_density_marks(traces, intervals, 1),
            *(
                make_curve_label(role, *traces[role], slope_panel, translate(f"common.{role}"), 1, side)
                for role, side in _LABEL_SIDES.items()
            ),
        ]
        return complete_scene(config, values, marks, stages, intervals, 2, translate)

    return Figure([scatter_panel, slope_panel, WEIGHT_PANEL], draw, config.values, 440, 580)
