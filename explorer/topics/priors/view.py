"""The layout of the Priors page."""

import math
from dataclasses import replace

from explorer.core.parameters import LEVEL
from explorer.i18n.number_format import format_from_log, format_number, format_percent, format_probability
from explorer.i18n.translator import Translator
from explorer.topics.priors.analysis import PriorsResult
from explorer.topics.priors.charts import build_predictive_chart
from explorer.topics.priors.config import AXIS, PRIOR_COUNT, PriorsConfig
from explorer.topics.priors.figures import ROLES, build_priors_figure, get_scale_name, list_prior_names
from explorer.topics.shared.prior_forms.controls import MAX_PRIOR_STOPS, build_exclusion_note, build_prior_form_controls
from explorer.topics.shared.problem.config import SCALAR_MODEL
from explorer.topics.shared.problem.controls import build_data_controls, build_model_select, build_seen_slider
from explorer.topics.shared.problem.summary_table import build_summary_table
from explorer.views.controls import Select, make_slider
from explorer.views.elements import ChartPlot, DataTable, Element, Group, Link, Markdown, Note, Plot, Text, make_formula
from explorer.views.view import View

# Smaller p-values are near the limit of floating-point numbers, and are shown as a bound.
_MIN_SHOWN_P_VALUE = 1e-12
_MAX_LOG_FLOAT = 700


def _format_p_value(p_value: float) -> str:
    return (
        f"< {_MIN_SHOWN_P_VALUE:.0e}".replace("-", "−") if p_value < _MIN_SHOWN_P_VALUE else format_probability(p_value)
    )


def _build_axis_select(config: PriorsConfig, translate: Translator) -> list[Element]:
    if config.model.support[0] != 0:
        return []
    options = {option: translate(f"priors.axis.{get_scale_name(config, option)}") for option in AXIS.options}
    return [Select(AXIS.name, translate("params.axis"), options, "buttons", text=config.axis, hides_label=True)]


def _build_controls(config: PriorsConfig, translate: Translator) -> list[Element]:
    numbers = range(1, len(config.specs) + 1)
    tabs = [
        build_prior_form_controls(
            spec, config.problem, config.values, translate, name="prior" if number == 1 else f"prior_{number}"
        )
        for number, spec in zip(numbers, config.specs, strict=True)
    ]
    titles = [translate("priors.numbered", number=number) for number in numbers]
    counts = {str(count): str(count) for count in range(1, len(ROLES) + 1)}
    return [
        build_model_select(SCALAR_MODEL, config.problem, translate),
        Select(PRIOR_COUNT.name, translate("params.priors"), counts, "buttons", text=str(len(tabs))),
        Group(tabs, "tabs", titles=titles, name="prior-tabs"),
        *build_data_controls(config.problem, translate, max_stops=MAX_PRIOR_STOPS),
    ]


def _build_working(result: PriorsResult, translate: Translator) -> list[Element]:
    """Return the Bayes factor of the second prior, or else the first one's marginal likelihood, if either exists."""
    log_factor = result.log_bayes_factors[1] if len(result.evaluations) > 1 else math.nan
    if abs(log_factor) < _MAX_LOG_FLOAT:
        key, value = "priors.factor_working", math.exp(log_factor)
    else:
        key, value = "priors.evidence_working", result.evaluations[0].log_evidence
    return [replace(make_formula(translate, key, {"value": value}), name="working")] if math.isfinite(value) else []


def _build_notes(result: PriorsResult, translate: Translator) -> list[Element]:
    config = result.config
    notes = build_exclusion_note(config.specs[0], config.problem, config.values, translate)
    if result.mixture_weights:
        weights = translate("prior-forms.separator").join(map(format_percent, result.mixture_weights))
        notes.append(Note(translate("priors.new_weights", weights=weights), name="weights", reveals=True))
    for name, evaluation in zip(list_prior_names(config, translate), result.evaluations, strict=True):
        if evaluation.conflict:
            text = translate("priors.conflict", name=name, p_value=_format_p_value(evaluation.surprise))
            notes.append(Note(text, "likelihood", reveals=True))
        if evaluation.posterior is None:
            notes.append(Note(translate("priors.no_posterior_yet", name=name), "likelihood"))
        if not evaluation.converged:
            notes.append(Note(translate("priors.not_converged", name=name), "rejected"))
    return notes


def _build_predictions(result: PriorsResult, translate: Translator) -> Group:
    chart, heading = build_predictive_chart(result, translate), translate("priors.predictive")
    children = [
        Text(heading, "heading"),
        *([ChartPlot(chart, heading, name="predictive")] if chart else []),
        Markdown(translate("priors.predictive_note")),
        Link(translate("priors.on_to_estimates"), "estimates"),
    ]
    return Group(children)


def _build_numbers(result: PriorsResult, translate: Translator) -> Group:
    names, level = list_prior_names(result.config, translate), result.config.values[LEVEL.name]
    summaries = {name: one.posterior for name, one in zip(names, result.evaluations, strict=True) if one.posterior}
    cells = {
        "evidence": [format_number(evaluation.log_evidence, 0.1) for evaluation in result.evaluations],
        "bayes_factor": ["—" if math.isnan(one) else format_from_log(one) for one in result.log_bayes_factors],
        "p_value": [_format_p_value(evaluation.surprise) for evaluation in result.evaluations],
    }
    rows = [[translate(f"priors.row.{key}"), *row] for key, row in cells.items()]
    children = [
        Text(translate("priors.posteriors"), "heading"),
        *(build_summary_table(summaries, level, translate) if summaries else []),
        make_slider(LEVEL, level, translate, has_frames=False),
        DataTable(["", *names], rows, name="evidence", reveals=True),
        Text(translate("priors.evidence_note"), "aside"),
    ]
    return Group(children)


def build_view(result: PriorsResult, translate: Translator) -> View:
    """Return the page."""
    config = result.config
    n = float(config.problem.compute_statistics().n)
    main = [
        Plot(build_priors_figure(result, translate), name="figure"),
        *build_seen_slider(config.values["seen"], n, translate, max_stops=MAX_PRIOR_STOPS),
        *_build_axis_select(config, translate),
        *_build_notes(result, translate),
        *_build_working(result, translate),
    ]
    details = [Group([_build_predictions(result, translate), _build_numbers(result, translate)], "columns", (1, 1))]
    sliders = [*(["seen"] if n else []), *(parameter.name for parameter in config.specs[0].parameters[:2])]
    return View(main, _build_controls(config, translate), details, main_sliders=sliders)
