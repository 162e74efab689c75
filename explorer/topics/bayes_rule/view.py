"""The views of a list of hypotheses: the evidence, and the decision under a loss matrix."""

import math
from dataclasses import replace

import numpy as np

from explorer.core.lists import join_entries
from explorer.core.number_text import parse_number
from explorer.core.parameters import Number
from explorer.i18n.number_format import format_from_log, format_latex, format_number, format_probability
from explorer.i18n.translator import Translator
from explorer.topics.bayes_rule import edits
from explorer.topics.bayes_rule.analysis import EvidenceResult
from explorer.topics.bayes_rule.config import (
    EXAMPLE,
    FOCUS_KEY,
    LIST_KEYS,
    MAX_HYPOTHESIS_COUNT,
    MAX_RESULT_COUNT,
    OWN_EXAMPLE,
    RESULTS,
    VIEW,
    EvidenceConfig,
)
from explorer.topics.bayes_rule.decision_figure import build_decision_figure
from explorer.topics.bayes_rule.evidence_figure import build_evidence_figure, choose_population, format_frequency
from explorer.topics.bayes_rule.forms.analysis import FormResult
from explorer.topics.bayes_rule.forms.view import build_form_view
from explorer.topics.shared.decisions.config import LOSS
from explorer.topics.shared.decisions.controls import build_loss_controls, build_risk_elements
from explorer.topics.shared.decisions.figures import shorten_label
from explorer.views.controls import Button, Select, Slider, make_select, make_slider, make_text_box
from explorer.views.elements import DataTable, Element, Fold, Formula, Group, Link, Plot, Text
from explorer.views.view import View

# A sum of more terms than this is written as its value.
_MAX_TERM_COUNT = 3
# So is a denominator whose LaTeX is longer than this, which would not fit on a phone.
_MAX_SUM_LENGTH = 70
# A typed entry up to this length, such as 1/3, is shown in its slider's box as it was typed.
_MAX_ENTRY_LENGTH = 8


def _build_entry_slider(config: EvidenceConfig, slider_key: str, translate: Translator) -> Slider:
    (key, index), value = config.slider_entries[slider_key], config.values[slider_key]
    # A rare disease needs a slider that can tell 1 in 1000 from 1 in 100.
    is_logarithmic = key == "prior" and config.example == "screening"
    parameter = Number(slider_key, 0, 0, 1, slider=(0.001 if is_logarithmic else 0, 1), logarithmic=is_logarithmic)
    label_key = f"bayes-rule.{config.example}.{key}"
    label_key += str(index + 1) if translate.has(f"{label_key}{index + 1}") else ""
    label = translate(label_key, name=shorten_label(config.translate_names(translate)[index]))
    entry = config.entries[key][index]
    is_entry_shown = len(entry) <= _MAX_ENTRY_LENGTH and math.isclose(parse_number(entry), value)
    return replace(
        make_slider(parameter, value, translate, label=label), text=entry if is_entry_shown else f"{value:.4g}"
    )


def _build_probability_controls(config: EvidenceConfig, translate: Translator) -> Group:
    """Return the sliders of the prior and the likelihood. Lessons know this group as "chances"."""
    names, children = config.translate_names(translate), list[Element]()
    if len(names) > 2 or config.focus:
        options = {str(number): translate("bayes-rule.focus", name=name) for number, name in enumerate(names, 1)}
        label = translate("params.focus")
        children.append(Select(FOCUS_KEY, label, options, text=str(config.focus + 1), hides_label=True))
    for role in ("prior", "likelihood"):
        slider_keys = [slider for slider, (key, _) in config.slider_entries.items() if key == role]
        sliders = [_build_entry_slider(config, slider, translate) for slider in slider_keys]
        children.append(
            Group([Text(translate(f"bayes-rule.column.{role}"), "heading", role), *sliders], style=f"role-{role}")
        )
    if np.ptp(config.likelihood) == 0:
        children.append(Text(translate("bayes-rule.uninformative"), "aside", name="uninformative"))
    return Group(children, name="chances")


def _build_next_controls(config: EvidenceConfig, names_argument: str, translate: Translator) -> list[Element]:
    """Return the buttons that make the posterior the prior of a repeated test, or of other evidence."""
    is_full = len(config.outcomes) == MAX_RESULT_COUNT
    label_keys = {result: f"bayes-rule.{config.example}.again_{result}" for result in ("yes", "no")}
    buttons = [
        Button(translate(key), action=f"{edits.ADD_RESULT}:{result}", is_disabled=is_full)
        for result, key in label_keys.items()
        if translate.has(key)
    ]
    if config.outcomes.tolist() != [True]:
        buttons.append(Button(translate("bayes-rule.undo"), action=edits.UNDO_RESULT))
    buttons.append(Button(translate("bayes-rule.adopt"), action=f"{edits.ADOPT_POSTERIOR}:{names_argument}"))
    return [Text(translate("bayes-rule.next"), "heading", "posterior"), Group(buttons, "row")]


def _build_list_editor(config: EvidenceConfig, names_argument: str, translate: Translator) -> Fold:
    children: list[Element] = [
        make_text_box(key, translate, label_key=f"rule_{key}") for key in (*LIST_KEYS, RESULTS.name)
    ]
    if config.has_decision and config.view != "decide":
        children.append(make_text_box(LOSS.name, translate, label_key="loss_matrix"))
    is_full = len(config.names) == MAX_HYPOTHESIS_COUNT
    children.append(
        Button(translate("bayes-rule.add"), action=f"{edits.ADD_HYPOTHESIS}:{names_argument}", is_disabled=is_full)
    )
    return Fold(translate("bayes-rule.edit_lists"), children, config.example == OWN_EXAMPLE, name="lists")


def _build_formula(result: EvidenceResult) -> Formula:
    prior, likelihood, focus = result.last_prior, result.last_likelihood, result.config.focus
    terms = [
        rf"{format_latex(first, 4)} \times {format_latex(second, 4)}"
        for first, second in zip(prior, likelihood, strict=True)
    ]
    total = " + ".join(terms)
    if len(terms) > _MAX_TERM_COUNT or len(total) > _MAX_SUM_LENGTH:
        total = format_latex(float(prior @ likelihood), 4)
    return Formula(
        r"P(H \mid E) = \frac{P(H)\, P(E \mid H)}{P(E)}"
        rf" = \frac{{{terms[focus]}}}{{{total}}} = {format_latex(result.posterior[focus], 4)}",
        reveals=True,
    )


def _build_risk_formula(result: EvidenceResult, translate: Translator) -> Formula:
    """Return the sum that gives the least conditional risk of deciding for a hypothesis, and that of abstaining."""
    risks = list(result.decision.risk.values())
    losses = result.config.costs.matrix.losses[:, np.argmin(risks)]
    terms = [
        rf"{format_latex(probability, 4)} \times "
        + (f"({format_latex(loss, 4)})" if loss < 0 else format_latex(loss, 4))
        for probability, loss in zip(result.posterior, losses, strict=True)
    ]
    steps = [r"\min_a R(a \mid x)", r"\min_a \sum_c P(c \mid x)\, L(c, a)"]
    if len(terms) <= _MAX_TERM_COUNT:
        steps.append(" + ".join(terms))
    latex = " = ".join([*steps, format_latex(min(risks), 4)])
    if not math.isnan(reject := result.config.costs.matrix.reject):
        latex += rf", \quad R(\text{{{translate('decisions.abstain')}}} \mid x) = {format_latex(reject, 4)}"
    return Formula(latex, reveals=True)


def _build_table(result: EvidenceResult, translate: Translator) -> list[Element]:
    config, population = result.config, choose_population(result)
    kernel = result.last_prior * result.last_likelihood
    columns = (result.last_prior, result.last_likelihood, kernel)
    rows = [
        [
            name,
            *(format_probability(column[index]) for column in columns),
            format_frequency(population * kernel[index]),
            format_probability(result.posterior[index]),
        ]
        for index, name in enumerate(config.translate_names(translate))
    ]
    totals = format_number(kernel.sum(), digits=4), format_frequency(population * kernel.sum())
    rows.append([translate("bayes-rule.total"), "1", "", *totals, "1"])
    header = [
        translate(f"bayes-rule.column.{column}", population=format_frequency(population))
        for column in ("hypothesis", "prior", "likelihood", "kernel", "count", "posterior")
    ]
    elements: list[Element] = [
        Text(translate("common.numbers"), "heading"),
        DataTable(header, rows, name="numbers", reveals=True),
        Text(translate("bayes-rule.table_note"), "aside"),
    ]
    if len(config.outcomes) > 1:
        total = format_from_log(result.log_evidence)
        elements.append(Text(translate("bayes-rule.repeats_note", count=len(config.outcomes), total=total), "aside"))
    return elements


def build_view(result: EvidenceResult | FormResult, translate: Translator) -> View:
    """Return the view that the config selects."""
    view = "forms" if isinstance(result, FormResult) else result.config.view
    view_select = make_select(VIEW, view, "bayes-rule.view.{}", translate, layout="buttons", hides_label=True)
    if isinstance(result, FormResult):
        return build_form_view(result, view_select, translate)
    config, names = result.config, result.config.translate_names(translate)
    names_argument = "" if config.example == OWN_EXAMPLE else join_entries(names)
    selects = [view_select, make_select(EXAMPLE, config.example, "bayes-rule.{}.title", translate, hides_label=True)]
    loss_controls = build_loss_controls(config.costs, names, translate)
    hypothesis_controls = [
        _build_probability_controls(config, translate),
        *_build_next_controls(config, names_argument, translate),
        _build_list_editor(config, names_argument, translate),
    ]
    if view == "decide":
        risk_elements = build_risk_elements(config.costs, names, result.posterior, translate)
        return View(
            [Plot(build_decision_figure(result, translate), name="figure"), _build_risk_formula(result, translate)],
            [*selects, loss_controls, *hypothesis_controls],
            [
                *risk_elements,
                *_build_table(result, translate),
                Link(translate("bayes-rule.on_to.naive-bayes"), "naive-bayes"),
            ],
            main_sliders=[*config.costs.slider_cells, next(iter(config.values))],
        )
    return View(
        [Plot(build_evidence_figure(result, translate), name="figure"), _build_formula(result)],
        [*selects, Text(translate(f"bayes-rule.{config.example}.story"), "aside"), *hypothesis_controls],
        [*_build_table(result, translate), Link(translate("bayes-rule.on_to.updating"), "updating")],
        extras=[loss_controls],
        main_sliders=list(config.values)[:3],
    )
