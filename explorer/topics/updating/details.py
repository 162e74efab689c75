"""The tables, explanations and links under the Updating page's figure."""

import numpy as np

from explorer.core.errors import truncate_text
from explorer.core.number_text import serialize_number
from explorer.core.query import apply_changes
from explorer.i18n.number_format import format_exact, format_number, format_probability
from explorer.i18n.translator import Translator
from explorer.stats.conjugate.base import ScalarModel
from explorer.stats.conjugate.normal import NormalGammaModel
from explorer.stats.summaries import summarize_distribution
from explorer.topics.shared.problem.config import MODEL, SEEN
from explorer.topics.shared.problem.summary_table import build_summary_table
from explorer.topics.updating.analysis import UpdatingResult
from explorer.topics.updating.figures.common import get_parameter_name
from explorer.topics.updating.figures.prediction import name_predicted_quantity
from explorer.topics.updating.groups import Groups
from explorer.topics.updating.model_link import build_open_as_model_link
from explorer.views.elements import DataTable, Element, Formula, Group, Link, Markdown, Note, Text

_MAX_CATEGORY_COUNT = 12


def _build_posterior_table(result: UpdatingResult, translate: Translator) -> list[Element]:
    config, level = result.config, result.config.values["level"]
    marginals = result.get_marginals(result.posterior)
    if result.stats.counts:
        columns = {truncate_text(name): marginals[name] for name in list(marginals)[:_MAX_CATEGORY_COUNT]}
    elif isinstance(config.problem.model, ScalarModel):
        columns = {translate("common.prior"): result.prior, translate("common.posterior"): result.posterior}
        columns |= {
            translate("updating.posterior_of", parameter=translate(f"updating.parameter.{name}")): marginals[name]
            for name in list(marginals)[1:]
        }
    else:
        priors = {} if result.stats.predictor else config.problem.model.get_marginals(result.prior)
        columns = {
            translate(key, parameter=translate(f"updating.parameter.{name}")): marginal
            for key, distributions in (("updating.posterior_of", marginals), ("updating.prior_of", priors))
            for name, marginal in distributions.items()
        }
    summaries = {heading: summarize_distribution(marginal, level) for heading, marginal in columns.items()}
    elements = build_summary_table(summaries, level, translate)
    if len(marginals) > len(columns) and result.stats.counts:
        elements.append(Text(translate("updating.first_categories", count=len(columns), total=len(marginals)), "aside"))
    return elements


def _build_range_note(result: UpdatingResult, translate: Translator) -> list[Element]:
    config = result.config
    if not config.has_range:
        return []
    ends = {end: format_exact(config.values[end], 12).replace("inf", "∞") for end in ("lower", "upper")}
    parameter, probability = get_parameter_name(config.problem, translate), format_probability(result.probability)
    text = translate("updating.range_probability", parameter=parameter, probability=probability, **ends)
    return [Note(text, name="probability", reveals=True)]


def _build_prediction_heading(result: UpdatingResult, translate: Translator) -> Text:
    future = format_exact(result.config.values["future"])
    if result.stats.counts:
        return Text(translate("updating.predicted_counts", future=future), "heading")
    quantity = name_predicted_quantity(result.config, translate)
    return Text(translate("updating.predicted", quantity=quantity, future=future), "heading")


def _build_prediction_tables(result: UpdatingResult, translate: Translator) -> list[Element]:
    level, predictions = result.config.values["level"], dict(list(result.predictions.items())[:_MAX_CATEGORY_COUNT])
    summaries = {
        truncate_text(name) or translate("updating.predictive"): result.summarize_predictive(prediction.predictive)
        for name, prediction in predictions.items()
    }
    plug_in_rows = [
        [
            truncate_text(name),
            format_number(one.plug_in.mean, one.plug_in.sd, 4),
            format_number(one.plug_in.sd, digits=4),
        ]
        for name, one in predictions.items()
    ]
    header = [translate("updating.plug_in"), translate("common.summary.mean"), translate("common.summary.sd")]
    is_integer = next(iter(predictions.values())).predictive.is_discrete
    return [
        _build_prediction_heading(result, translate),
        *build_summary_table(
            summaries, level, translate, name="predictive", label_pattern="updating.interval.{}", is_integer=is_integer
        ),
        DataTable(header, plug_in_rows, name="plug-in"),
    ]


def _build_comparison_tables(result: UpdatingResult, groups: Groups, translate: Translator) -> list[Element]:
    comparison, level = result.comparison, result.config.values["level"]
    assert comparison is not None
    first, second = map(truncate_text, comparison.names)
    posteriors = {first: comparison.first, second: comparison.second, f"{second} − {first}": comparison.difference}
    predictives = {
        name: result.summarize_group_predictive(group)
        for name, group in ((first, groups.first), (second, groups.second))
    }
    if np.isnan(comparison.probability):
        note = Note(translate("updating.not_converged"), "rejected")
    else:
        note = Note(
            f"P({second} > {first}) = {format_probability(comparison.probability)}", name="probability", reveals=True
        )
    return [
        *build_summary_table(posteriors, level, translate),
        note,
        _build_prediction_heading(result, translate),
        *build_summary_table(
            predictives,
            level,
            translate,
            name="predictive",
            label_pattern="updating.interval.{}",
            is_integer=result.config.problem.model.kind.is_discrete,
        ),
    ]


def _build_links(result: UpdatingResult, translate: Translator) -> list[Element]:
    config, model = result.config, result.config.problem.model
    if isinstance(model, ScalarModel):
        return [Link(translate(f"updating.on_to.{page}"), page) for page in ("priors", "estimates")]
    if not isinstance(model, NormalGammaModel):
        return []
    seen = config.values[SEEN.name]
    changes = {MODEL.name: None, "target": model.name, SEEN.name: serialize_number(seen) if np.isfinite(seen) else None}
    keys = apply_changes(config.problem_keys, changes)
    return [Link(translate(f"updating.on_to.{page}"), page, keys) for page in ("landscape", "mcmc")]


def build_details(result: UpdatingResult, translate: Translator) -> list[Element]:
    """Return the numbers, the general update rule and the links to the pages that continue this problem."""
    config, name = result.config, result.config.problem.model.name
    numbers: list[Element] = [Text(translate("common.numbers"), "heading")]
    if config.groups:
        numbers += _build_comparison_tables(result, config.groups, translate)
    else:
        evidence = translate("updating.log_evidence", value=format_number(result.log_evidence, 0.01, 4))
        numbers += [*_build_posterior_table(result, translate), *_build_range_note(result, translate)]
        numbers += [Text(translate("updating.intervals"), "aside")]
        numbers += [Text(evidence, "aside", reveals=True)] if np.isfinite(result.log_evidence) else []
    if config.view == "prediction":
        numbers += _build_prediction_tables(result, translate)
    if config.view != "posterior" and not result.has_predictive_quantiles:
        numbers.append(Text(translate("updating.too_many_future"), "aside"))
    rule: list[Element] = [
        Text(translate("updating.rule"), "heading"),
        Markdown(translate(f"models.{name}.rule_in_words")),
        Formula(translate.get_template(f"models.{name}.general_rule")),
    ]
    if config.view == "posterior":
        weights_key = f"models.{name}.weights"
        rule.append(Text(translate(weights_key if translate.has(weights_key) else "updating.weight.meaning"), "aside"))
    if not config.groups:
        rule += [*_build_links(result, translate), *build_open_as_model_link(result, translate)]
    return [Group([Group(numbers, name="numbers"), Group(rule, name="rule")], "columns", (3, 2))]
