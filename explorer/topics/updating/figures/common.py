"""The parts that all figures of prior, likelihood and posterior share."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from explorer.core.arrays import Array, Real, Values
from explorer.core.errors import truncate_text
from explorer.i18n.number_format import format_exact_numbers, format_numbers, format_percents
from explorer.i18n.translator import Translator
from explorer.stats.distributions.continuous import Distribution
from explorer.stats.summaries import Interval, compute_equal_tailed_interval, compute_highest_density_region
from explorer.topics.shared.problem.config import Problem
from explorer.topics.updating.config import UpdatingConfig, get_first_marginal
from explorer.topics.updating.formulas import fill_update_rule
from explorer.views.densities import compute_axis_height, compute_axis_range, compute_extent
from explorer.views.figure import Mark, Panel, RichText, Scene, fill_template, make_label, make_rectangle, stack_columns

ROLES = ("prior", "likelihood", "posterior")
# A prior this many times wider than the posterior and the likelihood does not widen an automatic axis.
_DIFFUSE_PRIOR_RATIO = 3
# The fraction of a figure's height above the bar of weights.
BODY_HEIGHT = 0.91
WEIGHT_PANEL = Panel((0, 1), (0, 1), cell=(0, BODY_HEIGHT, 1, 1 - BODY_HEIGHT), padding=(58, 4, 14, 4), ticks="")


def get_parameter_name(problem: Problem, translate: Translator) -> str:
    """Return the symbol or name of the parameter that a range refers to."""
    category = truncate_text(next(iter(problem.compute_statistics().counts), ""))
    return translate(f"models.{problem.model.name}.symbol", category=category)


def find_shaded_intervals(config: UpdatingConfig, posterior: Distribution, values: Values) -> list[Interval]:
    """Return the range, or the pieces of the credible region, to shade."""
    if config.shade == "range":
        return [(values["lower"], values["upper"])]
    if config.shade == "hdi":
        return list(compute_highest_density_region(posterior, values["level"]))
    return [compute_equal_tailed_interval(posterior, values["level"])]


def build_density_panel(
    marginals: Mapping[str, Distribution], zoom: str, title: str, headroom: float, *, is_neutral: bool
) -> Panel:
    """Return a panel that fits the marginals, by role. With `is_neutral`, it ignores the posterior."""
    clues = [marginals["prior"], marginals["likelihood"]]
    if is_neutral:
        span = compute_axis_range(clues[0], clues[1:], "whole")
        return Panel(span, (0, compute_axis_height(clues, span, headroom)), title)
    span = compute_axis_range(marginals["posterior"], clues, zoom)
    data_span = compute_axis_range(marginals["posterior"], clues[1:], "whole")
    is_prior_diffuse = np.ptp(compute_extent(clues[0], 0.01)) > _DIFFUSE_PRIOR_RATIO * np.ptp(data_span)
    # Where the data cut the support off, the axis must still show the part that they rule out.
    is_truncated = marginals["posterior"].support[0] > marginals["prior"].support[0]
    if zoom == "auto" and is_prior_diffuse and not is_truncated and np.ptp(span) > np.ptp(data_span):
        span = data_span
    return Panel(span, (0, compute_axis_height(marginals.values(), span, headroom)), title)


def make_density_marks(traces: Mapping[str, tuple[Array, Array]], intervals: list[Interval], panel: int) -> list[Mark]:
    """Return a curve for each role, and the shading of `intervals` under the posterior."""
    return [
        *(Mark("area", "posterior", *traces["posterior"], panel, between=stack_columns(*ends)) for ends in intervals),
        *(Mark("curve", role, *trace, panel, trails=role == "posterior") for role, trace in traces.items()),
    ]


def _compute_center(distribution: Distribution) -> Real:
    """Return the mean, or the median where there is no mean."""
    has_mean = np.isfinite(distribution.mean)
    return distribution.mean if has_mean.all() else np.where(has_mean, distribution.mean, distribution.ppf(0.5))


def _format_intervals(intervals: list[Interval], spread: float, translate: Translator) -> list[str]:
    """Return one text for each frame, which joins the pieces that exist in it."""
    frame_count = max(np.size(end) for ends in intervals for end in ends)
    template, piece_texts = translate.get_template("common.span"), []
    for ends in intervals:
        lows, highs = (format_numbers(end, spread) * (frame_count // np.size(end)) for end in ends)
        piece_texts.append([template.format(low=low, high=high) for low, high in zip(lows, highs, strict=True)])
    separator = translate("common.or")
    return [
        separator.join(text for text in texts if "—" not in text) or "—" for texts in zip(*piece_texts, strict=True)
    ]


def _describe_posterior(
    config: UpdatingConfig, stages: Mapping[str, Any], intervals: list[Interval], values: Values, translate: Translator
) -> RichText:
    problem = config.problem
    prior, posterior = (get_first_marginal(problem.model, stages[role]) for role in ("prior", "posterior"))
    spread = float(np.min(posterior.sd))
    probability = posterior.compute_interval_probability(*intervals[0]) if config.shade == "range" else values["level"]
    return fill_template(
        translate.get_template("updating.sentence.shift")
        + translate("common.space")
        + translate.get_template(f"updating.sentence.{config.shade}"),
        n=format_exact_numbers(problem.compute_statistics(values).n),
        parameter=get_parameter_name(problem, translate),
        prior=format_numbers(_compute_center(prior), spread),
        posterior=format_numbers(_compute_center(posterior), spread),
        probability=format_percents(probability),
        interval=_format_intervals(intervals, spread, translate),
    )


def _make_weight_marks(data_weight: Real, panel: int, translate: Translator) -> list[Mark]:
    marks = []
    for role, ends, x in (("prior", (0, 1 - data_weight), 0), ("likelihood", (1 - data_weight, 1), 1)):
        template = translate.get_template(f"updating.weight.{role}")
        text = fill_template(template, weight=format_percents(ends[1] - ends[0]))
        marks += [make_rectangle(role, ends, (0, 0.3), panel, "solid"), make_label(role, x, 0.3, text, panel, "small")]
    # With the centres of the prior and the likelihood, the weights determine the posterior mean.
    return [replace(mark, reveals=True) for mark in marks]


def complete_scene(
    config: UpdatingConfig,
    values: Values,
    marks: list[Mark],
    stages: Mapping[str, Any],
    intervals: list[Interval],
    weight_panel: int,
    translate: Translator,
) -> Scene:
    """Return `marks` with the bar of weights in panel `weight_panel`, the sentence and the formula."""
    model, stats = config.problem.model, config.problem.compute_statistics(values)
    return Scene(
        marks + _make_weight_marks(model.compute_data_weight(values, stats), weight_panel, translate),
        _describe_posterior(config, stages, intervals, values, translate),
        fill_update_rule(model, values, stats, translate),
    )
