"""The controls of a prior in any of its forms, and the notes on what it does."""

from dataclasses import replace

from explorer.core.arrays import Values
from explorer.core.number_text import serialize_number
from explorer.i18n.number_format import format_exact
from explorer.i18n.translator import Translator
from explorer.stats.prior_predictive import is_likelihood_excluded
from explorer.stats.priors import DensityPrior, IntervalPrior
from explorer.topics.shared.prior_forms.config import FORM, OVER, PriorSpec, compute_drawing_span
from explorer.topics.shared.problem.config import Problem
from explorer.topics.shared.problem.controls import build_scaled_note
from explorer.views.controls import Button, make_select, make_slider, make_text_box
from explorer.views.elements import Element, Group, Note, Text

MAX_PRIOR_STOPS = 80
# The link key whose errors each of these sliders shows.
_ERROR_KEYS = {"between_low": "between"}
_TEXT_KEYS = {"mixture": ("mixture",), "density": ("density",), "drawn": ("drawn", OVER.name)}


def _describe_form(spec: PriorSpec, translate: Translator) -> list[Element]:
    labels = [translate(f"params.{one.label or one.name}") for one in spec.prior.model.prior_params]
    if isinstance(spec.prior, IntervalPrior):
        fitted = dict(spec.prior.fitted)
        numbers = (
            translate("prior-forms.assignment", label=label, value=format_exact(fitted[parameter.name], 4))
            for label, parameter in zip(labels, spec.prior.model.prior_params, strict=True)
        )
        return [
            Text(translate("prior-forms.fitted", numbers=translate("prior-forms.separator").join(numbers)), "aside")
        ]
    if spec.form == "mixture":
        return [Text(translate("prior-forms.mixture_note", first=labels[0], second=labels[1]), "aside")]
    return []


def build_prior_form_controls(
    spec: PriorSpec, problem: Problem, values: Values, translate: Translator, *, name: str = "prior"
) -> Group:
    """Return the menu of the prior's forms and the controls of the chosen one, as a group called `name`."""
    label = translate(f"params.{FORM.name}")
    sliders = (make_slider(one, values[one.name], translate, max_stops=MAX_PRIOR_STOPS) for one in spec.parameters)
    children = [
        make_select(spec.choice, spec.form, "prior-forms.choice.{}", translate, label=label, hides_label=True),
        *(replace(slider, error_key=_ERROR_KEYS.get(slider.key, "")) for slider in sliders),
        *(make_text_box(key, translate) for key in _TEXT_KEYS.get(spec.form, ())),
        *_describe_form(spec, translate),
        *build_scaled_note(problem, spec.parameters, translate),
    ]
    return Group(children, name=name, style="role-prior")


def build_exclusion_note(spec: PriorSpec, problem: Problem, values: Values, translate: Translator) -> list[Element]:
    """Return a warning if the prior is zero where the likelihood is high, with a remedy for a drawing's range."""
    if not is_likelihood_excluded(spec.prior, values, problem.compute_statistics(values)):
        return []
    elements: list[Element] = [Note(translate("prior-forms.excluded"), "likelihood", name="excluded", reveals=True)]
    if isinstance(spec.prior, DensityPrior) and spec.form == "drawn":
        span = compute_drawing_span(problem, spec.prior.model)
        if span != tuple(spec.prior.knots[[0, -1]]):
            changes = {OVER.name: ",".join(map(serialize_number, span))}
            elements.append(Button(translate("prior-forms.cover_data"), changes, reveals=True))
    return elements
