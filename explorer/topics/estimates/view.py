"""The layout of the Estimates page."""

from dataclasses import replace

from explorer.core.parameters import LEVEL
from explorer.i18n.translator import Translator
from explorer.topics.estimates.analysis import EstimatesResult
from explorer.topics.estimates.config import (
    DRAWN_LOSS,
    FORMULA,
    GUESS,
    LOSS,
    MAX_ERROR_KEY,
    REDRAW_ACTION,
    TRUTH_KEY,
    VIEW,
    EstimatesConfig,
    G,
    Inference,
    define_truth,
)
from explorer.topics.estimates.figures import build_decision_figure, compute_guess_range
from explorer.topics.estimates.repeated_figure import build_repeated_figure
from explorer.topics.estimates.repeated_sampling import RepeatedSampling, SampleGrid
from explorer.topics.estimates.tables import (
    build_growth_section,
    build_risk_section,
    build_scores_section,
    build_transformation_section,
)
from explorer.topics.shared.prior_forms.controls import build_exclusion_note, build_prior_form_controls
from explorer.topics.shared.problem.config import SCALAR_MODEL
from explorer.topics.shared.problem.controls import build_data_controls, build_model_select
from explorer.views.controls import Button, make_select, make_slider, make_sliders, make_text_box
from explorer.views.elements import Element, Group, Link, Markdown, Note, Plot, Text, make_formula
from explorer.views.view import View

_LOSS_TEXT_KEYS = {"formula": (FORMULA.name,), "drawn": (DRAWN_LOSS.name, MAX_ERROR_KEY)}


def _build_loss_controls(config: EstimatesConfig, translate: Translator) -> Group:
    children = [
        make_select(LOSS, config.loss.name, "losses.{}.name", translate, hides_label=True),
        *make_sliders(config.loss_parameters, config.values, translate),
        *(make_text_box(key, translate) for key in _LOSS_TEXT_KEYS.get(config.loss.name, ())),
    ]
    return Group(children, name="loss")


def _build_controls(config: EstimatesConfig, sliders: list[Element], translate: Translator) -> list[Element]:
    """Return the controls, with the view's own `sliders` under the loss."""
    decision = [_build_loss_controls(config, translate), *sliders]
    if (inference := config.inference) is None:
        return [
            *decision,
            Text(translate("estimates.from_draws"), "aside"),
            Link(translate("estimates.back_to_model"), "model"),
            Link(translate("estimates.own_problem"), "estimates", {SCALAR_MODEL.name: SCALAR_MODEL.default}),
        ]
    return [
        make_select(VIEW, config.view, "estimates.view.{}", translate, layout="buttons", hides_label=True),
        *decision,
        build_model_select(SCALAR_MODEL, inference.problem, translate),
        Text(translate("common.prior"), "heading", "prior"),
        build_prior_form_controls(inference.spec, inference.problem, config.values, translate),
        *build_data_controls(inference.problem, translate),
        make_text_box(G.name, translate),
    ]


def _build_decision_view(result: EstimatesResult, translate: Translator) -> View:
    config, inference, span = result.config, result.config.inference, compute_guess_range(result)
    # Unless it is the whole of (0, 1), the slider's range is fitted to the posterior.
    guess = make_slider(
        GUESS.with_slider(*span),
        config.values["guess"],
        translate,
        is_steady=False,
        reveals=span != (0, 1) or config.has_default_guess,
    )
    values = config.values | {"best": result.estimates["bayes"]}
    main: list[Element] = [
        Plot(build_decision_figure(result, translate), name="figure"),
        replace(make_formula(translate, f"losses.{config.loss.name}.formula", values), name="working"),
        Markdown(translate(f"losses.{config.loss.name}.in_words"), name="explanation", reveals=True),
    ]
    if not result.is_converged:
        main.append(Note(translate("estimates.not_converged"), "rejected", name="not-converged"))
    details = build_scores_section(result, translate)
    if inference:
        main += build_exclusion_note(inference.spec, inference.problem, config.values, translate)
        details = [
            *(build_transformation_section(result, inference, translate) if inference.g else []),
            *details,
            *build_growth_section(config, inference, translate),
        ]
    parameters = (GUESS, *config.loss_parameters, *(inference.spec.parameters if inference else ()))
    sliders = [parameter.name for parameter in parameters[:3]]
    return View(main, _build_controls(config, [guess], translate), details, main_sliders=sliders)


def _build_repeated_view(
    config: EstimatesConfig, inference: Inference, repeated: RepeatedSampling, grid: SampleGrid, translate: Translator
) -> View:
    # The data set only the size of the samples, and tabulated estimators are too slow to follow a drag.
    moving_keys = [TRUTH_KEY]
    if not grid.rules:
        moving_keys += [parameter.name for parameter in (*inference.spec.parameters, *config.loss_parameters, LEVEL)]
    sliders: list[Element] = [make_slider(LEVEL, config.values[LEVEL.name], translate)]
    if inference.problem.source != "simulate":
        truth = define_truth(inference).with_linear_slider(*grid.truth_range)
        sliders.insert(0, make_slider(truth, config.values[TRUTH_KEY], translate, is_steady=False))
    main = [
        Plot(build_repeated_figure(config, repeated, grid, moving_keys, translate), name="figure"),
        *build_risk_section(repeated, config.values[LEVEL.name], translate),
    ]
    sliders.append(Button(translate("estimates.redraw"), action=REDRAW_ACTION))
    details = [Markdown(translate("estimates.risk_note"))]
    return View(main, _build_controls(config, sliders, translate), details, main_sliders=moving_keys[:3])


def build_view(result: EstimatesResult, translate: Translator) -> View:
    """Return the page."""
    config, repeated = result.config, result.repeated
    if config.inference and repeated and repeated.grid:
        return _build_repeated_view(config, config.inference, repeated, repeated.grid, translate)
    return _build_decision_view(result, translate)
