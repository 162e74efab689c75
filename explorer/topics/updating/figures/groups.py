"""The posteriors of two groups, and the posterior of their difference."""

from dataclasses import replace
from functools import partial

import numpy as np

from explorer.core.arrays import Span, Values
from explorer.i18n.number_format import format_exact_numbers, format_numbers, format_percents
from explorer.i18n.translator import Translator
from explorer.stats.distributions.continuous import Distribution
from explorer.stats.distributions.difference import Difference
from explorer.topics.updating.config import UpdatingConfig
from explorer.topics.updating.figures.common import get_parameter_name
from explorer.topics.updating.groups import Groups
from explorer.views.axes import round_span
from explorer.views.densities import (
    choose_label_sides,
    compute_axis_height,
    compute_axis_range,
    make_curve_label,
    trace_density,
)
from explorer.views.figure import Figure, Mark, Panel, Scene, fill_template, stack_columns
from explorer.views.palette import get_class_role

_MAX_NAME_LENGTH = 20


def _estimate_difference_range(first: Distribution, second: Distribution) -> Span:
    """Return a range that holds 0 and the bulk of second − first, by adding their spreads in quadrature."""
    (a_low, a, a_high), (b_low, b, b_high) = (one.ppf(np.array([0.0005, 0.5, 0.9995])) for one in (first, second))
    low, high = b - a - np.hypot(b - b_low, a_high - a), b - a + np.hypot(b_high - b, a - a_low)
    return round_span(min(low, -0.1 * (high - low)), max(high, 0.1 * (high - low)))


def build_groups_figure(
    config: UpdatingConfig, groups: Groups, translate: Translator, is_neutral: bool = False
) -> Figure:
    """Return each group's posterior, or with `is_neutral` its scaled likelihood, beside the difference."""
    pair, stage = (groups.first, groups.second), "likelihood" if is_neutral else "posterior"
    names = [group.name[:_MAX_NAME_LENGTH] for group in pair]
    posteriors = [group.compute_marginal("posterior", config.values) for group in pair]
    curves = [group.compute_marginal(stage, config.values) for group in pair]
    fitted = [*curves, *(group.compute_marginal("prior", config.values) for group in pair)] if is_neutral else curves
    spans = [compute_axis_range(one, zoom="posterior") for one in fitted if not np.isnan(one.ppf(0.5))]
    span = round_span(min(low for low, _ in spans), max(high for _, high in spans))
    group_panel = Panel(
        span,
        (0, compute_axis_height(fitted, span)),
        translate(f"models.{config.problem.model.name}.axis"),
        translate("common.density"),
        (0, 0, 0.52, 1),
        (0, 0, 1, 0.5),
        (58, 24, 14, 46),
        title=translate("updating.panel.clues" if is_neutral else "updating.panel.groups"),
    )
    difference_span = _estimate_difference_range(*posteriors)
    difference_panel = replace(
        group_panel,
        x=difference_span,
        y=(0, compute_axis_height([Difference(posteriors[0], posteriors[1])], difference_span)),
        x_title=f"{names[1]} − {names[0]}",
        cell=(0.52, 0, 0.48, 1),
        phone_cell=(0, 0.5, 1, 0.5),
        title=translate("updating.panel.difference"),
        revealing_axes="xy",
    )
    sides = choose_label_sides(*(float(curve.ppf(0.5)) for curve in curves))
    prior_labels = (
        [translate("updating.group_prior", name=name) for name in names]
        if groups.prior_params
        else [translate("common.prior")]
    )

    def draw(values: Values) -> Scene:
        marks = []
        for group, label, side in zip(pair, prior_labels, ("before", "after"), strict=False):
            trace = trace_density(group.compute_marginal("prior", values), span)
            marks += [
                Mark("curve", "prior", *trace, style="thin"),
                make_curve_label("prior", *trace, group_panel, label, side=side),
            ]
        for index, (group, name) in enumerate(zip(pair, names, strict=True)):
            role = "likelihood" if is_neutral else get_class_role(index)
            trace = trace_density(group.compute_marginal(stage, values), span)
            marks.append(Mark("curve", role, *trace, style="dashed" if index else ""))
            marks.append(make_curve_label(role, *trace, group_panel, name, side=sides[index]))
        difference = Difference(*(group.compute_marginal("posterior", values) for group in pair))
        trace = trace_density(difference, difference_span)
        marks += [
            Mark("area", "posterior", *trace, 1, between=stack_columns(0, difference_span[1])),
            Mark("curve", "posterior", *trace, 1),
            Mark("stems", "muted", 0, difference_panel.y[1], 1),
        ]
        first_n, second_n = (format_exact_numbers(group.compute_statistics(values).n) for group in pair)
        sentence = fill_template(
            translate.get_template("updating.sentence.groups"),
            parameter=get_parameter_name(config.problem, translate),
            first=names[0],
            second=names[1],
            first_n=first_n,
            second_n=second_n,
            probability=format_percents(difference.sf(0.0)),
            difference=format_numbers(difference.mean),
        )
        return Scene(marks, sentence)

    build_neutral = None if is_neutral else partial(build_groups_figure, config, groups, translate, True)
    return Figure([group_panel, difference_panel], draw, config.values, 440, 520, build_neutral=build_neutral)
