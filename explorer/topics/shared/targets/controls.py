"""The controls of a target, and the notes on its exact answers."""

from dataclasses import replace

import numpy as np

from explorer.core.parameters import Choice
from explorer.i18n.number_format import format_exact
from explorer.i18n.translator import Translator
from explorer.topics.shared.problem import controls as problem_controls
from explorer.topics.shared.problem.config import SEEN
from explorer.topics.shared.targets.config import (
    BOUNDS,
    FORMULA,
    LOGP,
    is_integration_converged,
    list_piled_bounds,
)
from explorer.topics.shared.targets.posteriors import (
    LOGISTIC,
    LOGISTIC_SOURCE,
    RATE_DATA,
    RATE_PRIOR,
    RATE_PRIOR_PARAMETERS,
    RATE_SAMPLE_SIZE,
    RATE_SOURCE,
    TRUE_RATES,
    TWO_RATES,
)
from explorer.topics.shared.targets.spec import TargetSpec
from explorer.views.controls import Select, Slider, make_select, make_slider, make_sliders, make_text_box
from explorer.views.elements import Element, Group, Note, TableSlot, Text, map_elements

# A frame of a two-dimensional density is costly, so its sliders have few stops.
MAX_TARGET_STOPS = 51


def build_target_select(choice: Choice, spec: TargetSpec, translate: Translator) -> Select:
    """Return the select of the targets in `choice`."""
    return make_select(choice, spec.name, "targets.{}.name", translate)


def build_seen_slider(spec: TargetSpec, translate: Translator) -> list[Slider]:
    """Return the slider that plays the observations in, or nothing if there are none."""
    seen = spec.values.get(SEEN.name, np.inf)
    return problem_controls.build_seen_slider(seen, spec.observation_count, translate, max_stops=MAX_TARGET_STOPS)


def _build_prior_group(spec: TargetSpec, translate: Translator) -> Group:
    children: list[Element] = [Text(translate("common.prior"), "heading", "prior")]
    if spec.name == TWO_RATES:
        prior = next(name for name, parameters in RATE_PRIOR_PARAMETERS.items() if parameters == spec.parameters)
        children.append(
            make_select(RATE_PRIOR, prior, "targets.prior.{}", translate, layout="buttons", hides_label=True)
        )
    children += make_sliders(spec.parameters, spec.values, translate)
    if spec.scaled_keys:
        children.append(Text(translate("targets.scaled"), "aside"))
    return Group(children, name="prior", style="role-prior")


def _build_data_group(spec: TargetSpec, translate: Translator) -> Group:
    choice = RATE_SOURCE if spec.name == TWO_RATES else LOGISTIC_SOURCE
    children: list[Element] = [
        Text(translate("common.data"), "heading", "likelihood"),
        make_select(choice, spec.source, "problem.source.{}", translate, layout="buttons", hides_label=True),
    ]
    if spec.source == "file":
        children.append(TableSlot())
    elif spec.source == "typed":
        children += [make_text_box(one.name, translate, label_key=f"counts{k}") for k, one in enumerate(RATE_DATA, 1)]
    elif spec.name == TWO_RATES:
        size = spec.values[RATE_SAMPLE_SIZE.name]
        children += make_sliders(TRUE_RATES, spec.values, translate)
        children.append(make_slider(RATE_SAMPLE_SIZE, size, translate, link_values=lambda _: {SEEN.name: np.inf}))
    return Group(children, name="data-controls", style="role-likelihood")


def _limit_stops(element: Element) -> Element:
    if isinstance(element, Slider):
        return replace(element, max_stops=min(element.max_stops, MAX_TARGET_STOPS))
    return element


def build_target_controls(spec: TargetSpec, translate: Translator, *, shows_seen: bool = True) -> list[Element]:
    """Return the controls of the target's shape, or of its prior and data, with `seen` if the link has it."""
    controls: list[Element]
    if spec.problem:
        controls = problem_controls.build_prior_controls(spec.problem, translate)
        controls += problem_controls.build_data_controls(spec.problem, translate)
    elif spec.name in (TWO_RATES, LOGISTIC):
        controls = [_build_prior_group(spec, translate), _build_data_group(spec, translate)]
    elif spec.name == FORMULA:
        controls = [
            make_text_box(LOGP.name, translate, label_key="planar_logp", line_count=2),
            make_text_box(BOUNDS.name, translate, label_key="planar_bounds"),
        ]
    else:
        controls = [*make_sliders(spec.parameters, spec.values, translate)]
    if shows_seen and SEEN.name in spec.values:
        controls += [replace(slider, plays=False) for slider in build_seen_slider(spec, translate)]
    return map_elements(controls, _limit_stops)


def build_target_notes(spec: TargetSpec, translate: Translator) -> list[Element]:
    """Return a note if the integration did not converge, and one if the bounds cut a typed density off."""
    target, notes = spec.target, list[Element]()
    if not is_integration_converged(target):
        notes.append(Note(translate("targets.not_converged"), "mle", name="not_converged"))
    if bounds := list_piled_bounds(target):
        sides = (f"{target.parameter_names[axis]} = {format_exact(bound)}" for axis, bound in bounds)
        text = translate("targets.piled", bounds=translate("targets.comma").join(sides))
        notes.append(Note(text, "mle", name="piled_bounds"))
    return notes
