"""Curves of the mean over the data, drawn from the posterior or from the prior."""

import numpy as np

from explorer.core.arrays import Array
from explorer.core.errors import InputError
from explorer.i18n.number_format import format_percent
from explorer.i18n.translator import Translator
from explorer.modeling.curves import build_curve_law, compute_law_mean, find_grouping, get_trial_counts, list_predictors
from explorer.modeling.laws import Law
from explorer.modeling.simulation import Draws, evaluate_nodes, thin_draws
from explorer.topics.model.analysis import PRIOR_DRAW_COUNT, ModelResult
from explorer.topics.model.densities import find_extent, pad_range
from explorer.views.figure import Figure, Mark, Panel, Scene, fill_template, make_label
from explorer.views.palette import CLASSES, get_class_role

_GRID_SIZE = 50
_CURVE_COUNT = 30
_DRAW_COUNT = 2000
_MAX_POINT_COUNT = 1500


def _join_curves(grid: Array, curves: Array) -> tuple[Array, Array]:
    """Return (points, curves) as the coordinates of one mark."""
    padded = np.vstack([curves, np.full(curves.shape[1], np.nan)])
    return np.tile(np.append(grid, np.nan), curves.shape[1]), padded.T.ravel()


def _evaluate_means(result: ModelResult, law: Law, draws: Draws, draw_count: int) -> Array:
    values = evaluate_nodes(result.posterior.model, law.arguments, draws, draw_count)
    means = values[1] if get_trial_counts(result.observation) is not None else compute_law_mean(law, iter(values))
    return np.broadcast_to(means, (_GRID_SIZE, draw_count))


def _draw_predictive_band(result: ModelResult, law: Law, grid: Array, draws: Draws, draw_count: int, role: str) -> Mark:
    values, level = evaluate_nodes(result.posterior.model, law.arguments, draws, draw_count), result.config.level
    # Each point of the grid reuses one random stream, which keeps the band smooth.
    replicates = [
        law.draw(np.random.default_rng(0), (value[min(index, len(value) - 1)] for value in values), (draw_count,))
        for index in range(_GRID_SIZE)
    ]
    low, high = np.quantile(replicates, [(1 - level) / 2, (1 + level) / 2], axis=1, method="inverted_cdf")
    return Mark("region", role, np.concatenate([grid, grid[::-1]]), np.concatenate([low, high[::-1]]))


def build_fit_figure(result: ModelResult, translate: Translator) -> Figure:
    """Return the data against one predictor, with draws of the mean and, for continuous data, a predictive band."""
    config, model, observation = result.config, result.posterior.model, result.observation
    predictor, role = config.selections["predictor"].value, config.curves
    x, y = model.variables[predictor].node.payload[:, 0], observation.node.payload[:, 0]
    y_title = observation.name
    if (trial_counts := get_trial_counts(observation)) is not None:
        y, y_title = y / trial_counts, translate("model.fit.proportion", name=observation.name)
    source = (
        (result.prior_draws, PRIOR_DRAW_COUNT)
        if role == "prior"
        else (result.posterior.draws, result.posterior.draw_count)
    )
    draws, draw_count = thin_draws(*source, _DRAW_COUNT)
    grid, marks = np.linspace(x.min(), x.max(), _GRID_SIZE), list[Mark]()
    try:
        law = build_curve_law(model, observation, predictor, grid, np.ones(len(x), bool))
    except InputError:
        # The mean uses a vector of another length, which has no average over these rows.
        law = None
    means = _evaluate_means(result, law, draws, draw_count) if law else np.full((_GRID_SIZE, draw_count), np.nan)
    has_band = bool(law and not law.is_discrete and np.isfinite(means).any())
    if law and has_band:
        marks.append(_draw_predictive_band(result, law, grid, draws, draw_count, role))
    curves = means[:, np.linspace(0, draw_count - 1, _CURVE_COUNT).astype(int)]
    marks.append(Mark("line", role, *_join_curves(grid, curves), style="faint"))
    median = np.median(means, axis=1)
    marks.append(Mark("line", role, grid, median))
    shown = np.linspace(0, len(x) - 1, min(len(x), _MAX_POINT_COUNT)).astype(int)
    grouping, style = find_grouping(model, observation), "small" if len(x) > 60 else ""
    if law and grouping and grouping.groups and grouping.size <= len(CLASSES) and role == "posterior":
        for code, name in enumerate(grouping.groups.names):
            is_member, color = grouping.groups.codes == code, get_class_role(code)
            group_law = build_curve_law(model, observation, predictor, grid, is_member)
            curve, rows = (
                np.median(_evaluate_means(result, group_law, draws, draw_count), axis=1),
                shown[is_member[shown]],
            )
            marks += [
                Mark("points", color, x[rows], y[rows], style=style, reveals=False),
                Mark("line", color, grid, curve, style="thin"),
                make_label(color, grid[-4], curve[-4], name, style="small"),
            ]
    else:
        marks.append(Mark("points", "likelihood", x[shown], y[shown], style=style))
    marks.append(make_label(role, grid[_GRID_SIZE // 4], median[_GRID_SIZE // 4], translate(f"common.{role}")))
    low, high = find_extent(y, 0) if np.isnan(y).any() else (y.min(), y.max())
    if role == "prior" and np.isfinite(curves).any():
        start, end = find_extent(curves, 0.05)
        low, high = min(low, start), max(high, end)
    margin = (0.15 if has_band else 0.04) * (high - low)
    x_margin = 0.02 * np.ptp(x)
    panel = Panel((x.min() - x_margin, x.max() + x_margin), pad_range(low - margin, high + margin), predictor, y_title)
    parts = [f"model.sentence.fit_{role}" if np.isfinite(means).any() else "model.sentence.no_curves"]
    parts += ["model.sentence.band"] if has_band else []
    parts += ["model.sentence.averaged"] if grouping or len(list_predictors(model, observation)) > 1 else []
    template = translate("common.space").join(map(translate.get_template, parts))
    fields = {"name": observation.name, "count": str(_CURVE_COUNT), "level": format_percent(config.level)}
    scene = Scene(marks, fill_template(template, **fields))
    return Figure([panel], lambda values: scene, {}, 400, 330)
