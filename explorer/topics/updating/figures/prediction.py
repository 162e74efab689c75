"""The posterior predictive distribution beside the plug-in prediction."""

from functools import partial

import numpy as np

from explorer.core.arrays import Array, Values
from explorer.core.errors import truncate_text
from explorer.i18n.number_format import format_exact_numbers, format_numbers
from explorer.i18n.translator import Translator
from explorer.stats.conjugate.base import Prediction
from explorer.stats.distributions.continuous import Distribution
from explorer.topics.updating.config import UpdatingConfig
from explorer.topics.updating.formulas import fill_update_rule
from explorer.views.axes import round_span, round_up
from explorer.views.densities import (
    compute_axis_height,
    compute_count_range,
    compute_extent,
    list_integers,
    make_curve_label,
    trace_density,
)
from explorer.views.figure import Figure, Mark, Panel, Scene, fill_template, make_label

_MAX_COUNT_POINTS, _MAX_BAR_COUNT = 61, 44


def name_predicted_quantity(config: UpdatingConfig, translate: Translator) -> str:
    """Return what is predicted, such as "Successes in the future trials"."""
    category = truncate_text(next(iter(config.problem.compute_statistics().counts), ""))
    return translate(f"models.{config.problem.model.name}.next", category=category)


def _compute_prediction(config: UpdatingConfig, values: Values) -> Prediction:
    predictions = config.problem.model.compute_predictions(values, config.problem.compute_statistics(values))
    return next(iter(predictions.values()))


def _build_panel(distributions: list[Distribution], title: str, translate: Translator) -> Panel:
    if distributions[0].is_discrete:
        span = compute_count_range(distributions)
        peak = np.nanmax([one.pdf(list_integers(span, _MAX_COUNT_POINTS)) for one in distributions])
        return Panel(span, (0, round_up(1.3 * peak)), title, translate("updating.probability_axis"), integer_axes="x")
    extents = [compute_extent(distribution, 0.004) for distribution in distributions]
    span = round_span(np.nanmin(extents), np.nanmax(extents))
    return Panel(span, (0, compute_axis_height(distributions, span)), title, translate("common.density"))


def _make_discrete_marks(role: str, distribution: Distribution, counts: Array, panel: Panel, label: str) -> list[Mark]:
    probabilities = np.atleast_2d(distribution.pdf(counts))
    peak_indices = np.nan_to_num(probabilities).argmax(axis=1)[:, None]
    height = np.minimum(np.take_along_axis(probabilities, peak_indices, 1) + 0.02 * panel.y[1], 0.95 * panel.y[1])
    if role == "posterior":
        mark = Mark("stems", role, counts, probabilities, style="bars" if len(counts) <= _MAX_BAR_COUNT else "")
    else:
        mark = Mark("points", "mle", counts, probabilities)
    return [
        mark,
        make_label(role, counts[peak_indices], height, label, style="after" if role == "posterior" else "before"),
    ]


def _make_continuous_marks(role: str, distribution: Distribution, panel: Panel, label: str) -> list[Mark]:
    trace = trace_density(distribution, panel.x)
    if role == "posterior":
        return [
            Mark("area", role, *trace),
            Mark("curve", role, *trace),
            make_curve_label(role, *trace, panel, label, side="after"),
        ]
    return [Mark("curve", role, *trace), make_curve_label(role, *trace, panel, label)]


def build_prediction_figure(config: UpdatingConfig, translate: Translator, is_neutral: bool = False) -> Figure:
    """Return both predictions of the future observations. With `is_neutral`, the axes fit the prior predictive."""
    final = _compute_prediction(config, {**config.values, "seen": np.inf})
    predictive = (
        _compute_prediction(config, {**config.values, "seen": 0}).predictive if is_neutral else final.predictive
    )
    panel = _build_panel([predictive, final.plug_in], name_predicted_quantity(config, translate), translate)
    labels = {"posterior": translate("updating.predictive"), "likelihood": translate("updating.plug_in")}

    def draw(values: Values) -> Scene:
        prediction, marks = _compute_prediction(config, values), []
        for (role, label), distribution in zip(
            labels.items(), (prediction.predictive, prediction.plug_in), strict=True
        ):
            if predictive.is_discrete:
                counts = list_integers(panel.x, _MAX_COUNT_POINTS)
                marks += _make_discrete_marks(role, distribution, counts, panel, label)
            else:
                marks += _make_continuous_marks(role, distribution, panel, label)
        sentence = fill_template(
            translate.get_template("updating.sentence.prediction"),
            future=format_exact_numbers(values["future"]),
            mean=format_numbers(prediction.predictive.mean, float(np.min(prediction.predictive.sd))),
            sd=format_numbers(prediction.predictive.sd),
            plug_in_sd=format_numbers(prediction.plug_in.sd),
        )
        stats = config.problem.compute_statistics(values)
        return Scene(marks, sentence, fill_update_rule(config.problem.model, values, stats, translate))

    build_neutral = None if is_neutral else partial(build_prediction_figure, config, translate, True)
    return Figure([panel], draw, config.values, 440, 320, build_neutral=build_neutral)
