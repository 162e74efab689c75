"""The prior against the posterior of each quantity."""

import math
from dataclasses import replace
from typing import Literal

import numpy as np

from explorer.core.arrays import Array, Span
from explorer.i18n.number_format import format_number, format_percent
from explorer.i18n.translator import Translator
from explorer.modeling.laws import FamilyLaw
from explorer.modeling.model import Variable
from explorer.stats.distributions.continuous import Distribution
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
from explorer.views.figure import Figure, Mark, Panel, RichText, Scene, fill_template, make_bars, make_label

# The axis includes the prior if that leaves the posterior at least this fraction of it.
_MIN_POSTERIOR_FRACTION = 0.15
# The height at which an improper flat prior is drawn, as a fraction of the panel.
_FLAT_HEIGHT = 0.08


def _get_prior_distribution(variable: Variable, index: int) -> Distribution | None:
    """Return the prior of an element if its arguments are constants."""
    law = variable.law
    if not isinstance(law, FamilyLaw) or not law.family.make_distribution:
        return None
    if not all(argument.is_constant for argument in law.arguments):
        return None
    return law.family.make_distribution(*(node.payload.flat[index if node.size else 0] for node in law.arguments))


def _trace_prior(variable: Variable, index: int, draws: Array, x_range: Span, is_discrete: bool) -> tuple[Array, Array]:
    if not (distribution := _get_prior_distribution(variable, index)):
        return estimate_density(draws, x_range, is_discrete)
    points = np.linspace(*x_range, 201)
    points = np.unique(np.round(points)) if is_discrete else points
    density = distribution.pdf(points)
    return points, np.where(np.isfinite(density), density, np.nan)


def _choose_range(draws: Array, prior_draws: Array, is_discrete: bool, is_neutral: bool) -> Span:
    low, high = find_extent(draws)
    if np.isnan(prior_draws).all():
        return pad_range(-10, 10) if is_neutral else pad_range(low, high, is_discrete)
    start, end = find_extent(prior_draws, 0.005)
    if is_neutral:
        return pad_range(start, end, is_discrete)
    if high - low > _MIN_POSTERIOR_FRACTION * (max(high, end) - min(low, start)) or (is_discrete and end - start < 20):
        low, high = min(low, start), max(high, end)
    return pad_range(low, high, is_discrete)


def _make_peak_label(role: str, points: Array, density: Array, top: float, text: str, panel: int) -> list[Mark]:
    if np.isnan(density).all():
        return []
    heights = np.minimum(np.nan_to_num(density), 0.85 * top)
    # A prior's label goes towards an end, where the posterior is usually low.
    fraction, position = (0.6, 0.05) if role == "prior" else (0.99, 0.5)
    candidates = np.flatnonzero(heights >= fraction * heights.max())
    index = int(candidates[int(position * len(candidates))])
    return [make_label(role, points[index], heights[index], text, panel, "small")]


def _draw_panel(
    result: ModelResult, name: str, panel: int, translate: Translator, is_neutral: bool
) -> tuple[Panel, list[Mark]]:
    variable = next(one for one in result.posterior.variables if name in one.element_names)
    index, exact = variable.element_names.index(name), result.config.exact.get(name)
    draws, prior_draws = result.posterior.chains[name].ravel(), result.prior_draws[variable.name][index]
    is_discrete = is_integer_valued(draws) and (is_integer_valued(prior_draws) or bool(np.isnan(prior_draws).all()))
    x_range = _choose_range(draws, prior_draws, is_discrete, is_neutral)
    prior_points, prior_density = _trace_prior(variable, index, prior_draws, x_range, is_discrete)
    if exact or has_bars(x_range, is_discrete):
        edges, density = compute_histogram(draws, x_range, is_discrete, 50)
        points, half_width = (edges[:-1] + edges[1:]) / 2, 0.42 * (edges[1] - edges[0])
        marks = [make_bars("posterior", (points - half_width, points + half_width), (0, density), panel, "half")]
    else:
        points, density = estimate_density(draws, x_range, is_discrete)
        marks = [Mark("area", "posterior", points, density, panel), Mark("curve", "posterior", points, density, panel)]
    # A density may be unbounded at an end of its support.
    prior_peak, peak = find_peak(prior_density if is_discrete else prior_density[2:-2]), find_peak(density)
    top = round_up(2.5 * prior_peak if is_neutral else 1.2 * max(peak, min(prior_peak, 2 * peak)))
    prior_label = translate("common.prior")
    if variable.law and not variable.law.is_proper:
        start = max(x_range[0], 0) if variable.law.get_bounds(variable.node)[0] else x_range[0]
        prior_points, prior_density = np.linspace(start, x_range[1], 40), np.full(40, _FLAT_HEIGHT * top)
        prior_label = translate("model.flat_prior")
    shape: Literal["points", "line"] = "points" if has_bars(x_range, is_discrete) else "line"
    style = "small" if shape == "points" else "thin"
    marks.append(Mark(shape, "prior", prior_points, prior_density, panel, style=style))
    if exact:
        marks.append(Mark(shape, "plain", *exact, panel, style=style))
    if panel == 0:
        marks += _make_peak_label("posterior", points, density, top, translate("common.posterior"), panel)
        marks += _make_peak_label("prior", prior_points, prior_density, top, prior_label, panel)
    if exact and name == next(one for one in result.config.shown_names if one in result.config.exact):
        slope = np.flatnonzero(exact[1] >= exact[1].max() / 2)[-1]
        marks.append(
            make_label("plain", exact[0][slope], exact[1][slope], translate("model.exact"), panel, "small after")
        )
    axes = Panel(x_range, (0, top), title=name, ticks="x", padding=(20, 28, 20, 30))
    x_labels = ("0", "1") if x_range == pad_range(0, 1, True) else ()
    return replace(axes, revealing_axes="" if is_neutral else "xy", x_labels=x_labels), marks


def describe_quantity(result: ModelResult, name: str, translate: Translator) -> RichText:
    """Return a sentence with the posterior mean and credible interval of the element `name`."""
    diagnosis, level = result.posterior.diagnoses[name], result.config.level
    low, high = (format_number(end, diagnosis.sd) for end in result.posterior.summarize(name, level).eti)
    template = translate.get_template("model.sentence.posterior" if result.posterior.fit else "model.sentence.forward")
    mean = format_number(diagnosis.mean, diagnosis.sd)
    return fill_template(template, name=name, mean=mean, level=format_percent(level), low=low, high=high)


def build_marginals_figure(result: ModelResult, translate: Translator, *, is_neutral: bool = False) -> Figure:
    """Return one panel for each shown quantity. With `is_neutral`, the axes follow the priors alone."""
    names, panels, marks = result.config.shown_names, [], []
    count = len(names)
    column_count, phone_column_count = 2 if count == 4 else min(count, 3), 1 if count < 3 else 2
    for index, name in enumerate(names):
        panel, panel_marks = _draw_panel(result, name, index, translate, is_neutral)
        cells = (get_grid_cell(index, count, columns) for columns in (column_count, phone_column_count))
        panels.append(replace(panel, cell=next(cells), phone_cell=next(cells)))
        marks += panel_marks
    scene = Scene(marks, describe_quantity(result, names[0], translate))
    return Figure(
        panels,
        lambda values: scene,
        {},
        height=400 if count <= 6 else 450,
        phone_height=max(280, 150 * math.ceil(count / phone_column_count)),
        build_neutral=None if is_neutral else lambda: build_marginals_figure(result, translate, is_neutral=True),
    )
