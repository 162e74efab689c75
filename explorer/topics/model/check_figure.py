"""Prior and posterior predictive distributions over the data, and a statistic of the replicated data."""

from dataclasses import replace

import numpy as np

from explorer.core.arrays import Array
from explorer.i18n.number_format import format_number, format_percent
from explorer.i18n.translator import Translator
from explorer.modeling.checks import SHOWN_REPLICATE_COUNT, PredictiveCheck
from explorer.topics.model.analysis import ModelResult
from explorer.topics.model.densities import (
    compute_histogram,
    estimate_density,
    find_extent,
    find_peak,
    get_grid_cell,
    has_bars,
    is_integer_valued,
    pad_range,
)
from explorer.views.axes import round_up
from explorer.views.figure import Figure, Mark, Panel, Scene, fill_template, make_bars, make_label

# With fewer observations, one replicated data set has no shape to compare, so all replicates are pooled.
_MIN_COUNT_FOR_OVERLAY = 20
_PADDING = (14, 30, 14, 46)


def _draw_predictive(
    result: ModelResult, replicates: Array, role: str, panel: int, translate: Translator
) -> tuple[Panel, list[Mark]]:
    observation = result.observation
    data, is_discrete = observation.node.payload.ravel(), observation.law.is_discrete
    is_available = bool(np.isfinite(replicates).any())
    start, end = find_extent(replicates, 0.005) if is_available else (data.min(), data.max())
    x_range = pad_range(min(start, data.min()), max(end, data.max()), is_discrete)
    marks = []
    if len(data) >= _MIN_COUNT_FOR_OVERLAY:
        curves = [
            estimate_density(one, x_range, is_discrete, reflects=False) for one in replicates.T[:SHOWN_REPLICATE_COUNT]
        ]
        x, y = (np.concatenate([np.append(curve[axis], np.nan) for curve in curves]) for axis in (0, 1))
        points, density = estimate_density(data, x_range, is_discrete, reflects=False)
        peak = find_peak(density)
        top = round_up(1.2 * max(peak, min(find_peak(y), 2 * peak)))
        marks += [
            Mark("line", role, x, y, panel, style="faint"),
            Mark("line", "plain", points, density, panel, reveals=False),
        ]
        label_point = points[np.nan_to_num(density).argmax()], peak
    else:
        points, density = estimate_density(replicates.ravel(), x_range, is_discrete)
        top = round_up(1.25 * find_peak(density))
        if has_bars(x_range, is_discrete):
            marks.append(make_bars(role, (points - 0.4, points + 0.4), (0, density), panel, "half"))
        else:
            marks += [Mark(shape, role, points, density, panel) for shape in ("area", "curve")]
        marks.append(Mark("points", "plain", data, np.full(len(data), 0.04 * top), panel, reveals=False))
        label_point = data[0], 0.06 * top
    marks.append(replace(make_label("plain", *label_point, translate("common.data"), panel, "small"), reveals=False))
    if not is_available:
        note = make_label(
            "guide", sum(x_range) / 2, 0.92 * top, translate("model.check.improper"), panel, "small middle"
        )
        marks.append(note)
    title = translate(f"model.check.{role}")
    revealing_axes = "xy" if role == "posterior" else ""
    return Panel(
        x_range, (0, top), observation.name, title=title, ticks="x", padding=_PADDING, revealing_axes=revealing_axes
    ), marks


def _draw_statistic(check: PredictiveCheck, name: str, panel: int, translate: Translator) -> tuple[Panel, list[Mark]]:
    statistics, observed = check.replicated_statistics, check.observed_statistic
    low, high = find_extent(statistics, 0.002)
    is_discrete, margin = is_integer_valued(statistics), 0.05 * (max(high, observed) - min(low, observed))
    margin = 0 if is_discrete else margin
    x_range = pad_range(min(low, observed - margin), max(high, observed + margin), is_discrete)
    edges, density = compute_histogram(statistics, x_range, is_discrete, 30)
    top = round_up(1.25 * density.max())
    marks = [
        make_bars("posterior", (edges[:-1], edges[1:]), (0, density), panel, "half"),
        Mark("stems", "plain", observed, 0.85 * top, panel),
        make_label("plain", observed, 0.85 * top, translate("common.data"), panel, "small"),
    ]
    title = translate("model.check.statistic")
    return Panel(x_range, (0, top), name, title=title, ticks="x", padding=_PADDING, revealing_axes="xy"), marks


def build_check_figure(result: ModelResult, translate: Translator) -> Figure:
    """Return the predictive checks of the observed variable on show."""
    check, name = result.check_predictions(), translate(f"model.statistics.{result.config.statistic}")
    parts = [
        _draw_predictive(result, result.check_predictions(is_prior=True).replicates, "prior", 0, translate),
        _draw_predictive(result, check.replicates, "posterior", 1, translate),
        _draw_statistic(check, name, 2, translate),
    ]
    panels = [
        replace(panel, cell=get_grid_cell(index, 3, 3), phone_cell=get_grid_cell(index, 3, 1))
        for index, (panel, _) in enumerate(parts)
    ]
    sentence = fill_template(
        translate.get_template("model.sentence.check"),
        statistic=name,
        observed=format_number(check.observed_statistic),
        p=format_percent(round(check.p_value, 3)),
        count=f"{len(check.replicated_statistics):,}",
    )
    scene = Scene([mark for _, marks in parts for mark in marks], sentence)
    return Figure(panels, lambda values: scene, {}, 340, 570)
